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
