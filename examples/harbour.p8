pico-8 cartridge // http://www.pico-8.com
version 42
__lua__
-- night harbour
-- a scene that leaves some choices to the compiler

boat_x=40 --@range 30..70

function _update()
 --@any-order
 if(btn(⬅️))boat_x-=1
 if(btn(➡️))boat_x+=1
 tide=sin(t()/6)*2.5 --@range 5..9 --@range 2.0..3.0
 --@end
end

function draw_sky()
 --@any-order
 circfill(100,22,10,7) --@range 90..105 --@range 18..30 --@range 8..11
 rectfill(0,80,128,128,1) --@range 127..200 --@range 127..200
 --@end
end

function draw_scenery()
 --@interleave
 -- stars
 for star=1,40 do --@range 30..64
  pset(star*37%128,star*star%61,6) --@range 29..43 by 2 --@range 59..67 by 2
 end
 -- ripples
 for ripple=1,48 do --@range 40..64
  local x=(ripple*29+t()*5)%128 --@range 29..43 by 2 --@range 4..9
  line(x,80+ripple,x+4,80+ripple,12) --@range 3..6
 end
 -- the moon on the water
 for glint=1,44 do --@range 36..48
  local x=100+sin(glint/7+t())*4 --@range 90..105 --@range 5..9 --@range 3..6
  line(x,80+glint,x+3,80+glint,7) --@range 3..6
 end
 --@end
end

function draw_boat()
 local y=flr(80+tide) --@alt flr(80+tide) => 80+tide
 --@any-order
 line(boat_x,y,boat_x,y-20,4) --@range 20..24
 ovalfill(boat_x-12,y-2,boat_x+12,y+3,4) --@range 9..14 --@range 9..14
 --@end
 for row=1,16 do --@range 12..16
  line(boat_x+1,y-20+row,boat_x+row*0.75,y-20+row,15) --@alt row*0.75 => row => row/2
 end
end

function _draw()
 cls(0) --@alt cls(0) => cls()
 draw_sky()
 draw_scenery()
 draw_boat()
end
