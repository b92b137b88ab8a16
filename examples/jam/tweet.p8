pico-8 cartridge // http://www.pico-8.com
version 42
__lua__
-- tweet
-- a sunset in 280 characters

-- kilocart build tweet.p8 --for chars --limit 280

horizon=72
sun_radius=26
sky={1,2,8,14,9}

function _draw()
 -- the sky is bands of colour, frayed where they meet.
 for y=0,horizon do
  line(0,y,127,y,sky[mid(1,(y+y%3*4)\15+1,5)])
 end
 circfill(64,horizon-6,sun_radius,10)

 -- each row of the sea is a glint of the sun. nearer waves are wider.
 for y=horizon,127 do
  local depth=y-horizon+4
  local wave=sin(60/depth+t()/2)
  local width=sun_radius-depth/3+wave*6
  local middle=64+cos(y/5+t()/3)*depth/6
  line(0,y,127,y,1)
  line(middle-width,y,middle+width,y,wave>0 and 9 or 2)
 end
end
