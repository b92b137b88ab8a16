-- made by kilocart pack:
--  draw_flap(frame,x,y)
--  draw_flap_at(seconds,x,y)
-- frames count from 1, and both
-- functions loop. the tiles take
-- memory from 0x8000 to 0x9fff.
do
 local side,first_page=8,0x80
 -- the colour that is not drawn
 local key=1

 -- a tile to a line: colours in hex,
 -- and g to z for 1 to 20 repeats
 local tiles=split([[
0zzzi
3u0zzm
0j7h0i7g570i7h50i7g570i57h0j5h0u
7g0k57g0j7h0j57g0j7g50j5g0zg
1jf1mf1gfj1fh1fh1f1fj1f1hfh1f1hfg1p
fh1jf1fg1ifj1gf1fi1gf1hf1fg1hfg1fg1kfg1n
1fh1ifg1f1ifi1ifh1jf1lfg1zg
1h0j1g0aj1gag0a0a1gah0ag1gag0a0a1haj1u
1m01la1la1la1zp
]],"\n",false)
 -- these get a second slot, with
 -- their rows as columns
 local transposed={}

 -- a picture to a line: how many
 -- columns, then each piece. that is
 -- 0, or 4*(slot+1), plus 1 to flip
 -- it across and 2 to flip it down
 local pictures=[[
8,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,8,8,8,8,8,8,8,8,4,4,4,12,16,4,4,4
2,20,21
2,24,28,0,0,32,36
]]

 local per_row=128\side
 local per_page=per_row*per_row

 -- makes the page that holds a
 -- slot the sprite sheet, and
 -- says where on it the slot is
 local function find(slot)
  poke(0x5f54,first_page+slot\per_page*0x20)
  return slot%per_row*side,slot%per_page\per_row*side
 end

 local function unpack_tile(slot,text,transpose)
  local left,top=find(slot)
  local at,colour=0,0
  for char in all(text) do
   local times=max(ord(char)-ord"f")
   if times==0 then
    colour,times=tonum("0x"..char),1
   end
   for i=1,times do
    local x,y=at%side,at\side
    if (transpose) x,y=y,x
    sset(left+x,top+y,colour)
    at+=1
   end
  end
 end

 local sheet=peek(0x5f54)
 for slot=0,#tiles-2 do
  unpack_tile(slot,tiles[slot+1])
 end
 for i,tile in ipairs(transposed) do
  unpack_tile(#tiles-2+i,tiles[tile+1],true)
 end
 poke(0x5f54,sheet)

 local function rows_of(text)
  local rows={}
  for row in all(split(text,"\n",false)) do
   if (row~="") add(rows,split(row))
  end
  return rows
 end
 pictures=rows_of(pictures)

 -- draws the pieces of a picture
 -- that are on the screen
 local function draw_picture(number,x,y)
  local picture=pictures[number]
  if (not picture) return
  local columns=picture[1]
  local left,top=peek2(0x5f28)-x,peek2(0x5f2a)-y
  for row=max(top\side),min((top+128)\side,(#picture-1)/columns-1) do
   for column=max(left\side),min((left+128)\side,columns-1) do
    local piece=picture[2+row*columns+column]
    if piece>0 then
     local sx,sy=find(piece\4-1)
     sspr(sx,sy,side,side,x+column*side,y+row*side,side,side,piece&1>0,piece&2>0)
    end
   end
  end
 end

 -- draws the first step whose
 -- given field is over a value
 local function draw_step(steps,field,value,x,y)
  value%=steps[#steps][field]
  local low,high=2,#steps
  while low<high do
   local middle=(low+high)\2
   if steps[middle][field]>value then
    high=middle
   else
    low=middle+1
   end
  end
  local sheet,palette=peek(0x5f54),{peek4(0x5f00,4)}
  palt(0)
  if (key) palt(key,true)
  for layer in all{steps[1],steps[low]} do
   draw_picture(layer[1],(x or 0)+layer[2],(y or 0)+layer[3])
  end
  poke(0x5f54,sheet)
  poke4(0x5f00,unpack(palette))
 end

 -- flap, 64x48 pixels. a line is a
 -- picture, its x and y, its last
 -- frame and when that ends. the
 -- first line is the background.
 do
  local steps=rows_of[[
1,0,0
2,24,25,1,0.6
3,26,24,2,1.4
2,24,17,3,1.5
2,24,11,4,1.6
2,24,7,5,1.7
2,24,5,6,1.8
2,24,7,7,1.9
2,24,11,8,2
2,24,17,9,2.1
2,24,22,10,2.2
2,24,25,11,2.3
]]
  flap_frames,flap_seconds=unpack(steps[#steps],4)
  function draw_flap(frame,x,y)
   draw_step(steps,4,frame-1,x,y)
  end
  function draw_flap_at(seconds,x,y)
   draw_step(steps,5,seconds,x,y)
  end
 end
end
