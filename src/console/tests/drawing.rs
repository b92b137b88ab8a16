use super::{draw_alike, draws, prints};

/// Fills the sheet's top half and some of the map with noise.
const ART: &str = "srand(3) for a=0,0xfff do poke(a,rnd(256)) end for i=0,63 do mset(i%8,i\\8,rnd(24)) end ";

#[test]
fn lines_step_from_their_upper_end() {
    draws("line(0,2,4,0,1)", "....1 ..11 11");
    draws("line(4,0,0,2,1)", "....1 ..11 11");
    draws("line(0,0,4,2,1)", "1 .11 ...11");
    draw_alike("line(-300,-290,500,510,7)", "for i=0,127 do pset(i,i+10,7) end");
}

#[test]
fn a_line_goes_on_from_the_last() {
    draws("line(2,0,1) line(2,2) line() line(0,2,3) line(0,1)", "111 3.1 3.1");
    prints("line(1,2,30,-4) say(%0x5f3c,%0x5f3e,@0x5f35) line() say(@0x5f35)", "30 -4 0|1");
}

#[test]
fn circles_and_ovals() {
    draws("circ(2,2,2.9,1) circ(6,0,0,2) circ(9,9,-.5,3)", ".111..2 1...1 1...1 1...1 .111");
    draws("circfill(3,3,3,1)", "..111 .11111 1111111 1111111 1111111 .11111 ..111");
    draws("ovalfill(0,0,5,3,1) oval(7,0,8,2,2)", ".1111..22 111111.22 111111.22 .1111");
    draw_alike("circ(9,9)", "circ(9,9,4,6)");
    draws("rrectfill(0,0,7,7,2,1)", "..111 .11111 1111111 1111111 1111111 .11111 ..111");
}

#[test]
fn rectangles_take_any_two_corners_rounded_down() {
    draws("rect(3.9,2,-.5,0,1) rectfill(6,1,5,0,2)", "1111.22 ...1.22 1111");
    draws("poke(0x5f34,2) clip(0,0,4,3) rectfill(1,1,2,1,0x1803)", "3333 3..3 3333");
}

#[test]
fn fills_equal_their_pixels_under_any_state() {
    for state in ["", "fillp(0x5a3c)", "fillp(0x1234.8) clip(9,3,70,50)", "camera(-7,5) poke(0x5f5e,0x53)"] {
        let boxes = |draw: &str| {
            format!(
                "cls(9) {state} srand(1) for i=1,25 do a,b,c=rnd(150)\\1-9,rnd(150)\\1-9,rnd(256) w=rnd(40)\\1 {draw} end"
            )
        };
        draw_alike(&boxes("rectfill(a,b,a+w,b+5,c)"), &boxes("for x=a,a+w do for y=b,b+5 do pset(x,y,c) end end"));
    }
}

#[test]
fn patterns_start_at_the_top_left_bit() {
    draws("fillp(0b1000010000100001) rectfill(0,0,4,3,0x21)", "21112 12111 11211 11121");
    draws("fillp(0b1010000000000000.1) line(0,0,4,0,0x21)", ".1.1");
    draws("poke(0x5f34,1) line(0,0,3,0,0x1021.4000) line(0,4,1,4,3)", "1211 . . . 3");
    draws("pal(3,0x54,2) fillp(0x4000.2) line(0,0,2,0,3)", "454");
}

#[test]
fn the_pen_stays() {
    draws("pset(0,0,3) pset(1,0) color(4) pset(2,0) color() pset(3,0) pset(3,1,nil) pset(1,0)", "3.46");
    prints("pset(-9,-9,0x4e) cls(3) say(color(2),color())", "78 2");
}

#[test]
fn palettes_map_drawing_and_display() {
    draws("pal(1,2) pset(0,0,1) pal{[3]=4} pset(1,0,3) pal(0) pset(2,0,1) pal(1,0x81,1)", "24h");
    prints(
        "pal(0,0x85) pal(1,0x85,1) pal(2,0x85,2) say(@0x5f00,@0x5f11,@0x5f62,pal(0,1)) pal(2) say(@0x5f62,@0x5f11)",
        "21 133 133 5|18 133",
    );
    prints(
        "palt(0x4001) say(@0x5f00,@0x5f01,@0x5f0f,palt(1,false)) fillp(9) pal() say(@0x5f00,@0x5f31)",
        "0 17 31 true|16 9",
    );
}

#[test]
fn the_clip_and_the_camera() {
    draws("clip(-2,1,5,9) clip(1,0,9,3,true) rectfill(0,0,9,9,1)", ". .11 .11");
    prints("camera(-2.5,4) pset(0,4,7) say(pget(0,4),camera()) say(pget(3,0))", "7 -3 4|7");
    prints("clip(1,2,3,4) cursor(5,6) cls() say(clip()) say(@0x5f26,@0x5f27)", "0 0 128 128|0 0");
}

#[test]
fn bitplanes_mask_reads_and_writes() {
    draws("rectfill(0,0,1,0,5) poke(0x5f5e,0x23) pset(0,0,15)", "65");
}

#[test]
fn sprites_equal_their_pixels() {
    for state in ["", "palt(0,false) palt(5,true) pal(3,9) clip(5,6,100,90)"] {
        let sprites = |draw: &str| {
            format!(
                "{ART} cls(1) {state} for i=0,39 do n,a,b,w,h=i*3,i*37%140-9,i*23%140-9,i%19+1,i%11+1 \
                     fx,fy=i%2>0,i%4>1 {draw} end"
            )
        };
        let by_pixel = "for x=0,w-1 do for y=0,h-1 do u,v=n%16*8+(fx and w-1-x or x),n\\16*8+(fy and h-1-y or y) \
            if(u<128 and @(0x5f00+sget(u,v))<16)pset(a+x,b+y,sget(u,v))\nend end";
        draw_alike(&sprites("spr(n,a,b,w/8+.1,h/8,fx,fy)"), &sprites(by_pixel));
    }
}

#[test]
fn stretching_samples_the_middle_of_each_pixel() {
    let sheet = "for x=0,3 do sset(x,0,x+1) end";
    draws(
        &format!("{sheet} sspr(0,0,4,1,0,0,6,2) sspr(0,0,4,1,0,2,2,1) sspr(0,0,4,1,4,3,-4,1)"),
        "112334 112334 24 4321",
    );
    draws(
        &format!("{sheet} sspr(0,0,4,1,0,0,3,1,true) sspr(0,0,129,1,0,1,9,1) sspr(-1,0,3,1,0,2,6,1)"),
        "431 . ..1122",
    );
}

#[test]
fn sprites_take_a_pattern_only_when_asked() {
    draws("sset(0,0,3) sset(1,0,3) fillp(0x4000) spr(0,0,0) pal(3,0x54,2) fillp(0x4444.4) spr(0,0,1)", "33 45");
}

#[test]
fn the_map_is_its_sprites() {
    let tiles = |test: &str| format!("for x=0,7 do for y=0,7 do n=mget(x,y) if({test})spr(n,x*8-3,y*8+5)\nend end");
    draw_alike(&format!("{ART} camera(3,-5) map()"), &format!("{ART} {}", tiles("n>0")));
    let flags = format!("{ART} for n=1,23 do fset(n,n) end");
    draw_alike(&format!("{flags} map(0,0,-3,5,nil,nil,6)"), &format!("{flags} {}", tiles("n&6>0")));
}

#[test]
fn tline_walks_the_map() {
    draw_alike(&format!("{ART} for y=0,63 do tline(0,y,63,y,0,y/8) end"), &format!("{ART} map()"));
    draw_alike(&format!("{ART} tline(16) for x=0,63 do tline(x,63,x,0,x,63,0,-1) end"), &format!("{ART} map()"));
    draw_alike(
        &format!("{ART} mset(2,3,1) poke(0x5f38,1,1,2,3) for y=0,7 do tline(0,y,15,y,0,y/8) end"),
        &format!("{ART} mset(2,3,1) map(2,3,0,0,1,1) map(2,3,8,0,1,1)"),
    );
}

#[test]
fn screen_modes_and_scanline_palettes_change_only_the_picture() {
    draws("pset(1,0,2) poke(0x5f2c,3)", "..22 ..22");
    draws("pset(127,0,2) poke(0x5f2c,129)", "2");
    draw_alike("pset(1,2,3) poke(0x5f2c,5)", "pset(1,2,3) pset(126,2)");
    draws("line(0,0,0,2,1) poke(0x5f5f,0x10) pal(1,8,2) poke(0x5f70,2)", "1 8 1");
}

#[test]
fn reset_keeps_the_cursor() {
    prints(
        "memset(0x5f00,7,128) reset() say(peek(0x5f20,10)) say(peek(0x5f54,4))",
        "0 0 128 128 7 6 7 7 0 0|0 96 32 128",
    );
}
