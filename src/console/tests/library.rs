use super::{crashes, gives, prints};

#[test]
fn a_missing_number_is_zero() {
    gives("min(5),max(-5),max(1,2,9),mid(4,9),sgn(0),flr(),band(3,{}),cos'0'", "0 0 2 4 1 0 0 1");
    prints("f,g=flr,max say(f(-.5),f'2.5',g(-1),g(1,nil))", "-1 2 0 1");
}

#[test]
fn rnd_follows_the_consoles_generator() {
    prints("srand(1) say(tostr(rnd(),1),tostr(rnd(1),1))", "0x0000.14b7 0x0000.fd18");
    prints("srand(0) say(rnd(0),rnd(nil),tostr(rnd'1',1))", "0 0 0x0000.8474");
    prints("srand(1) t=split'1,2,3,4,5,6,7,8,9,10' say(rnd(t),rnd(t),rnd(t),rnd{})", "3 10 8 [nil]");
    prints("srand(-500) say(tostr(rnd(),1)) srand(42) say(tostr($0x5f44,3))", "0x0000.9e93|0xb5946865");
}

#[test]
fn tostr_has_flags() {
    gives(
        "tostr(-2.5,1),tostr(-2.5,2),tostr(-2.5,3),tostr(2,true),tostr(2,4)",
        "0xfffd.8000 -163840 0xfffd8000 0x0002.0000 2",
    );
    gives(
        "#tostr(),tostr(nil),tostring(nil),tostr{},tostr(say),sub(tostr({},1),1,9)",
        "0 [nil] nil [table] [function] table: 0x",
    );
    prints("t={} say(tostr(t,1)==tostring(t),tostring(t)==tostring{})", "true false");
}

#[test]
fn tonum_has_flags() {
    gives("tonum' -7 ',tonum'3e2',tonum(true),tonum('1g',1),tonum('32768',2),tonum('18000',3)", "-7 300 1 16 0.5 1.5");
    gives("select('#',tonum'7a'),tonum('7a',4),tonum(3,2),tonum('11',true),(tonum({},4))", "0 0 3 11 [nil]");
}

#[test]
fn characters_and_substrings() {
    gives("ord(chr(321,nil,-.5),1,3)", "65 0 255");
    gives("ord('ab',2),ord('ab',3),ord(7),select('#',ord('ab',1,0))", "98 [nil] 55 0");
    gives(
        "sub('token',2,3),sub('token',-2),sub('token',2,nil),sub('token',2,true),sub(1234,3),sub(nil,1)",
        "ok en oken o 34 [nil]",
    );
    gives("sub('token',-1.5),#sub('token',4,2),sub('token',0,99)", "en 0 token");
}

#[test]
fn split_converts_numbers() {
    gives("unpack(split'7, 0b11 ,,2e1,x ')", "7 3  20 x ");
    gives(
        "type(split('1',',',false)[1]),#split('a;b:c',';:'),split('abcde',2)[3],#split('abc',''),split(12)[1]",
        "string 2 e 3 12",
    );
    gives("select('#',split(nil)),select('#',split{})", "0 0");
}

#[test]
fn lists_grow_and_shrink() {
    prints("t={1,3} say(add(t,4),add(t,2,2),add(t,5,nil)) say(unpack(t))", "4 2 5|1 2 3 4 5");
    prints(
        "t={7,8,7,9} say(del(t,7),deli(t,1),deli(t),#t) say(del(t,1)) say(deli(t,nil)) say(deli(t,2))",
        "7 8 9 1|||",
    );
    gives("count{1,2,1},count({1,2,1},1),select('#',count'abc'),select('#',add(nil,1))", "3 2 0 0");
    gives("select(-1,1,2,3),pack(nil,nil).n,unpack({1,2,3},2)", "3 2 2 3");
    crashes("add({},1,3)", "out of bounds");
    crashes("unpack(nil)", "table expected, got nil");
}

#[test]
fn all_survives_deletion() {
    prints("t={1,2,3,4} for v in all(t) do say(v) if(v<3)del(t,v)\nend", "1|2|3|4");
    prints("for v in all{1,nil,3} do say(v) end for v in all(nil) do say(v) end foreach('ab',say)", "1|3|a|b");
    prints("foreach(setmetatable({},{__len=function() return 2 end,__index={5,6}}),say)", "5|6");
    prints("for i,v in inext,{7,8,nil,9} do say(i,v) end for k in pairs(nil) do say(k) end", "1 7|2 8");
}

#[test]
fn length_finds_luas_border() {
    gives("#{1,nil,3},#{nil,nil,1,nil},#{unpack({nil,2},1,2)},#{[1]=1,[2]=2},#{[2]=1}", "3 0 2 2 0");
    prints("t={} t[1]=1 t[2]=1 t[4]=1 t[5]=1 say(#t)", "5");
}

#[test]
fn pairs_follows_the_consoles_slots_and_then_insertion() {
    let order = |keys: &str, expected| {
        prints(
            &format!(
                "t={{}} for k in all{{{keys}}} do t[k]=1 end o={{}} for k in pairs(t) do add(o,k) end say(unpack(o))"
            ),
            expected,
        );
    };
    order("100,200,300,400", "300 100 200 400");
    order("400,300,200,100", "300 400 200 100");
    order("2,4,6,8", "6 4 2 8");
    order("4,3,2,1", "1 2 3 4");
    order("'z',2,'a',1,true", "1 2 z a true");
    prints("t={a=1,b=2,c=3} for k in pairs(t) do t[k]=nil say(k) end say(next(t))", "a|b|c|[nil]");
}

#[test]
fn memory_is_little_endian_and_wraps() {
    prints("poke(0x4300,1,2,3,4) say(%0x4300,tostr($0x4300,1),peek(0x4302,2))", "513 0x0403.0201 3 4");
    prints(
        "poke2(0xffff,-2) say(@-1,@0,peek(-.5),%0xffff) poke(0,-.5) say(@0) poke(0) say(@0)",
        "254 255 254 -2|255|0",
    );
    gives("select('#',peek(0,0)),select('#',peek(0,nil)),select('#',peek2(0,3))", "0 0 3");
    prints("poke(0,1,2,3) memcpy(1,0,3) memset(0,9,1) memset(0,5,-1) say(peek(0,4))", "9 1 2 3");
}

#[test]
fn the_map_shares_memory_and_can_move() {
    prints("mset(1,32,0x5a) say(sget(2,64),sget(3,64),@0x1001,mget(1,64),mget(128,0),mget(-.5,0))", "10 5 90 0 0 0");
    prints("poke(0x5f56,0x80,0) mset(255,127,3) say(@0xffff,mget(0,128))", "3 0");
    prints("poke(0x5f36,0x10) poke(0x5f59,1,2,3) say(sget(-1,0),mget(-1,0),pget(-1,0))", "1 2 3");
    prints("fset(3,5) fset(3,1,true) fset(3,0,false) say(fget(3),fget(3,2),fget(3,0),fget(-1))", "6 true false 0");
}

#[test]
fn the_sheet_and_the_screen_can_move() {
    prints("poke(0x5f55,0) pset(0,0,7) say(@0x6000) poke(0x5f55,0x60) say(sget(0,0),pget(0,0))", "7|7 0");
    prints("poke(0x5f55,0xa0) pset(0,0,7) poke(0x5f55,0xb0) pset(0,0,8) say(@0xa000,@0xb000,@0x6000)", "7 0 8");
    prints("pset(0,0,9) poke(0x5f54,0x60) say(sget(0,0),@0)", "9 9");
}

#[test]
fn rom_is_written_and_read_up_to_its_end() {
    prints("poke(0,1,2,3) cstore(0x42fe,0,3) memset(0,9,3) reload(0,0x42fe,3) say(peek(0,3))", "1 2 9");
    prints("poke(0,5) cstore(0,0,1,'other.p8') reload() say(@0)", "0");
}

#[test]
fn saved_data_outlives_a_restart() {
    prints(
        "say(cartdata'game',dget(0),dget(64),stat(6)) if(dget(0)==0)dset(0,1.5) run'again'",
        "false 0 0 |true 1.5 0 again",
    );
}
