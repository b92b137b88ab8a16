pico-8 cartridge // http://www.pico-8.com
version 42
__lua__
-- howto
-- how to play moth

-- flap.anim.lua is written by the first of these commands.
-- kilocart pack flap.gif
-- kilocart build howto.p8

#include flap.anim.lua

function _draw()
 cls(1)
 print("how to fly",44,16,10)
 rect(31,29,96,78,13)
 draw_flap_at(t(),32,30)
 print("hold ❎ to raise your wings",10,90,7)
 print("let go to flap",36,100)
end
