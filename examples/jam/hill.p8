pico-8 cartridge // http://www.pico-8.com
version 42
__lua__
-- hill
-- climb to the flag

-- ⬅️ and ➡️ walk, and ❎ jumps.
-- kilocart build hill.p8

-- each letter is two tiles of ground:
--  _ flat   u uphill   d downhill   w flat, with a walker
--  ^ a wall up to a higher flat     v a drop to a lower one
-- a slope must have a flat at each end.
level="____uu_d_^_uuw_v_^_uuu_dd_w^_uu_^wu_d_v_^_uu_wd_^_uuu_^_dw_u_^__"
grades={u=-.5,d=.5}
steps={["^"]=-16,v=16}

stretches={} -- by column: the straight piece of ground that it is in
slopes={}    -- by cell: the slope that decides its height, if any
markers={}   -- the camera's path: a height for every 8 columns
walkers={}

-- x is a body's centre, and y is its feet.
goat={x=24,y=240,dx=0,dy=0}

-- the height of a stretch at x. it levels off past both ends.
function height(stretch,x)
 return stretch.y+mid(0,x-stretch.x,stretch.width)*stretch.grade
end

function build_level()
 local y=240
 local stretch,last
 for column=0,127 do
  local letter=level[column\2+1]
  local grade=grades[letter] or 0
  if letter~=last then
   y+=steps[letter] or 0
   stretch={x=column*8,y=y,width=0,grade=grade}
   if letter=="w" then add(walkers,{x=column*8+8,y=y,dx=.5,dy=0}) end
  end
  last=letter
  stretch.width+=8
  stretches[column]=stretch
  markers[column\8]=markers[column\8] or y

  local top=(y+grade)\8
  for row=top,31 do mset(column,row,1) end
  -- a slope marks its own tile, those beside it and the three below.
  -- then its top is not a wall, and its bottom is not a hole.
  if grade~=0 then
   for i=0,5 do slopes[column-1+i%3+(top+i\3)*128]=stretch end
  end
  y+=grade*8
 end
end

-- the top of the tile at x,y if there is one, and its slope.
-- a slope gives its height at the body's centre, wherever the probe
-- is, so to that body it is a flat floor that rises and falls.
function probe(body,x,y)
 if mget(x/8,y/8)>0 then
  local slope=slopes[x\8+y\8*128]
  return slope and height(slope,body.x) or y&-8,slope
 end
end

-- moves sideways and then down. returns whether a wall was in the way.
function move(body)
 -- slopes never block the way: the second step lifts the body onto them.
 local wall,slope=probe(body,body.x+body.dx+sgn(body.dx)*3,body.y-1)
 local blocked=wall and not slope
 if not blocked then body.x+=body.dx end

 -- pressing down as far as it went keeps a body on the ground downhill.
 if body.grounded then body.y+=abs(body.dx) end
 body.dy=min(body.dy+.3,4)
 body.y+=body.dy
 body.grounded=false
 for side=-3,3,3 do
  local top=probe(body,body.x+side,body.y)
  if top and top<=body.y then
   body.y,body.dy,body.grounded=top,0,true
  end
 end
 return blocked
end

-- a walker turns at walls, and where there is no tile ahead of its feet.
function patrol(walker)
 if move(walker) or not probe(walker,walker.x+walker.dx*8,walker.y+4) then
  walker.dx*=-1
 end
end

-- the height of the camera's path, between the two nearest markers.
function path(x)
 local here=markers[x\64]
 return here+((markers[x\64+1] or here)-here)*(x%64/64)
end

function _update()
 goat.dx=goat.dx*.8+(btn()\2%2-btn()%2)*.35
 if goat.grounded and btn(❎) then goat.dy,goat.grounded=-3.8,false end
 move(goat)
 goat.x=mid(4,goat.x,1000)

 for walker in all(walkers) do
  patrol(walker)
  -- a prickle throws the goat back down the hill.
  if abs(walker.x-goat.x)+abs(walker.y-goat.y)<7 then goat.dx=-6 end
 end

 -- the camera follows the goat, but only 12 pixels from its path.
 camera_x=mid(0,goat.x\1-64,896)
 camera_y=flr(path(goat.x)+mid(-12,goat.y-path(goat.x),12))-88
end

function draw_body(body,sprite)
 spr(sprite,body.x-4,body.y-8,1,1,body.dx<0)
end

function _draw()
 cls(12)
 camera(camera_x,camera_y)
 for x=camera_x,camera_x+127 do
  -- far mountains, which scroll at a quarter of the speed
  local far=x-camera_x*.75
  local peak=camera_y*.8+66+abs(far%90-45)*.8+sin(far/31)*2
  line(x,peak,x,300,7)
  line(x,max(peak,camera_y*.8+77+far%5),x,300,13)

  local top=height(stretches[x\8],x)
  fillp(0x0208)
  line(x,top,x,300,0x24)
  fillp()
  line(x,top,x,top+5+sin(x/8),3)
  line(x,top,x,top+1,11)
 end

 local summit=height(stretches[127],0)
 rectfill(1000,summit-20,1008,summit-15,8)
 line(1000,summit-20,1000,summit,7)
 if goat.x>990 then print("summit!",980,summit-30) end
 draw_body(goat,0)
 for walker in all(walkers) do draw_body(walker,1) end
end

build_level()
__gfx__
00007700000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
00000777000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
70000707020202000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
77777777222222000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
77777707022222200000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
77777700222220220000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
70707070222222200000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
70707070020002000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
