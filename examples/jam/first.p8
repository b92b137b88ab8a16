pico-8 cartridge // http://www.pico-8.com
version 42
__lua__
-- first
-- a ball on a string

-- ⬅️ and ➡️ move the hand.
-- kilocart build first.p8

hand_x=64
ball_x,ball_speed=20,0

function _update()
 if btn(⬅️) then hand_x-=2 end
 if btn(➡️) then hand_x+=2 end
 ball_speed=ball_speed*.98+(hand_x-ball_x)/50
 ball_x+=ball_speed
end

function _draw()
 cls(1)
 local ball_y=90-abs(hand_x-ball_x)^2/150
 line(hand_x,20,ball_x,ball_y,6)
 circfill(hand_x,20,3,15)
 circfill(ball_x,ball_y,8,8)
 circfill(ball_x-3,ball_y-3,2,14)
end
