pico-8 cartridge // http://www.pico-8.com
version 42
__lua__
-- volcano
-- ride the boulders over the lava

-- ⬅️ and ➡️ walk, and ❎ jumps. it plays itself until you press one.
-- kilocart build volcano.p8

-- the attract mode: buttons, then how many frames to hold them
demo=split"2,4,34,1,2,12,0,55,1,3,0,14,1,3,0,10,1,3,0,8,1,3,0,8,1,3,0,9,1,3,0,11,1,3,0,17,34,1,2,26"
attract=true

-- the mountain is a wave on a ramp, with a valley every 160 pixels.
function ground(x)
 return -cos(x/160)*18-x/8
end

function slope(x)
 return ground(x+1)-ground(x)
end

-- the lava's surface in the valley that x is in
function lava(x)
 return -1-x\160*20
end

-- a boulder that stops turns at once to face its next roll.
function rest(boulder)
 boulder.dx=0
 boulder.facing=sgn(slope(boulder.x))
 boulder.wait=30
end

function roll(boulder)
 boulder.wait-=1
 if boulder.wait<0 then
  boulder.dx+=slope(boulder.x)/40
  boulder.x+=boulder.dx
  if boulder.dx*boulder.facing<0 then rest(boulder) end
 end
end

function start()
 x,y,dy=0,-18,0
 step,held=1,0
 boulders={}
 for valley=0,2 do
  rest(add(boulders,{x=valley*160+26}))
 end
end

function buttons()
 if attract and btn()>0 then
  attract=false
  start()
 end
 if not attract then return btn() end
 held+=1
 if held>demo[step+1] then step,held=step+2,1 end
 if step>#demo then start() end
 return demo[step]
end

function _update()
 local pressed=buttons()
 x=mid(0,x+(pressed\2%2-pressed%2)*1.5,520)
 dy+=.25
 -- the updraft lifts whoever is in it to the top.
 if x>484 and y>-150 then dy=max(dy-.5,-2) end
 y+=dy

 local floor=ground(x)
 for boulder in all(boulders) do
  roll(boulder)
  local top=ground(boulder.x)-22
  if abs(x-boulder.x)<11 and y<top+8 then
   floor=top
   -- its top moves faster than its middle, like a conveyor belt.
   if y>top-2 then x+=boulder.dx*1.4 end
  end
 end
 if y>floor-2 and dy>0 then
  y=floor
  dy=pressed>31 and -3.6 or 0
 end

 -- lava sends you back to the last ridge.
 if y>lava(x) then x=x\160*160 end
end

function draw_background()
 -- lava fills the screen. turning the pattern makes it flow.
 fillp(0x8cc4.8cc4>><t()*8\1*4&-1)
 rectfill(0,0,127,127,0x98)
 fillp()

 -- the mountain covers it, but for its cut-outs. each copy is
 -- 64 pixels along and 16 up, so the picture loops diagonally.
 for row=0,127 do
  -- heat haze: some rows move right, by one pixel and no more.
  local haze=sin(row/24+t())>.5 and 1 or 0
  for copy=-1,4 do
   sspr(0,mid(row+copy*16-x\16-20,127),64,1,copy*64-x\4+haze,row)
  end
 end
end

function _draw()
 camera()
 draw_background()
 camera(x\1-64,min(y+30,-x/8)-80)

 for column=x\1-64,x+64 do
  local top=ground(column)
  local surface=lava(column)+sin(column/16+t())
  line(column,surface,column,99,10)
  line(column,surface+2,column,99,9)
  line(column,top,column,99,0)
  line(column,top,column,top+5+sin(column/9)*2,2)
  line(column,top,column,top+1,4)
 end

 for boulder in all(boulders) do
  local middle=ground(boulder.x)-11
  circfill(boulder.x,middle,11,5)
  circfill(boulder.x-1,middle-1,9,13)
  -- a dent turns as it rolls, and its eyes look the way it will go.
  circfill(boulder.x+cos(boulder.x/69)*7,middle-sin(boulder.x/69)*7,2,5)
  print("''",boulder.x+boulder.facing*4-3,middle-2,7)
 end

 -- the updraft: wavy streaks that rise
 for i=0,199 do
  local height=(i+t()*60)%80
  pset(486+i\10%5*8+sin(height/40-t())*2,-76-height,6)
 end

 spr(8,x-4,y-8)
 if attract then print("demo",x-7,y-16,10) end
 if y<-140 then print("you made it!",x-24,-174,10) end
end

-- paint the mountain on the sprite sheet: sky, rock and cut-outs.
for column=0,63 do
 for row=0,127 do
  local depth=row+column/4+sin(column/32)*3-30
  local is_cut_out=abs(column-32+sin(row/40)*5)<depth/20
  sset(column,row,depth<0 and 2 or is_cut_out and 0 or 1)
 end
end

start()
__gfx__
00000000000000000000000000000000000000000000000000000000000000000077770000000000000000000000000000000000000000000000000000000000
00000000000000000000000000000000000000000000000000000000000000000777777000000000000000000000000000000000000000000000000000000000
00000000000000000000000000000000000000000000000000000000000000000777070700000000000000000000000000000000000000000000000000000000
00000000000000000000000000000000000000000000000000000000000000000777777700000000000000000000000000000000000000000000000000000000
00000000000000000000000000000000000000000000000000000000000000000077770000000000000000000000000000000000000000000000000000000000
00000000000000000000000000000000000000000000000000000000000000000777777000000000000000000000000000000000000000000000000000000000
00000000000000000000000000000000000000000000000000000000000000000077770000000000000000000000000000000000000000000000000000000000
00000000000000000000000000000000000000000000000000000000000000000070070000000000000000000000000000000000000000000000000000000000
