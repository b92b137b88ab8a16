use super::{IDLE, crashes, gives, play, prints};
use crate::console::{Program, check_limits};
use crate::syntax;

#[test]
fn operands_are_read_when_lua_reads_them() {
    let bump = "function bump() x+=10 return 1 end";
    prints(&format!("x=1 {bump} say(x+bump(), x, bump(), x..bump())"), "2 11 1 211");
    prints(&format!("local x=1 {bump} say(x+bump(), x, bump(), x..bump())"), "12 11 1 211");
    prints("x=1 t=setmetatable({},{__index=function() x=5 return 0 end}) say(x+t.k, x)", "1 5");
    prints("a,b=1,2 a,b=b,a t={} i=1 i,t[i]=2,9 say(a,b,t[1],t[2])", "2 1 9 [nil]");
    prints("x=3 x={x} y=4 y=nil or y z=1 z=z<2 say(x[1],y,z)", "3 4 true");
    prints("n=0 t={5} function k() n+=1 return 1 end t[k()]*=2 say(t[1],n)", "10 1");
}

#[test]
fn lists_spread_only_at_their_end() {
    prints("function f() return 1,2 end say(f(),f()) say((f())) say(#{f(),f()})", "1 1 2|1|3");
    prints("function f() end local a,b,c=1,f() say(a,b,c) say(f()) say(f(),1)", "1 [nil] [nil]||[nil] 1");
    prints("function f(a,...) return select('#',...),... end say(f(1,nil,3,nil))", "3 [nil] 3 [nil]");
    prints("function f(a,b,c) say(a,b,c) end function g() return 2,3,4 end f(1,g()) f(1)", "1 2 3|1 [nil] [nil]");
}

#[test]
fn each_pass_of_a_loop_has_its_own_locals() {
    prints("t={} for i=1,2 do t[i]=function() i+=10 return i end end say(t[1](),t[1](),t[2]())", "11 21 12");
    prints(
        "t={} n=0 ::again:: local v=n add(t,function() return v end) n+=1 if(n<2)goto again\nsay(t[1](),t[2]())",
        "0 1",
    );
    prints("function a(x) return function() return function() x+=1 return x end end end f=a(1) f()() say(f()())", "3");
    prints("n=0 repeat local done=n>1 n+=1 until (function() return done end)() say(n)", "3");
}

#[test]
fn recursion_keeps_each_calls_locals() {
    prints("function f(n) local a=n*2 if(n>0)a+=f(n-1)\nreturn a+n end say(f(4))", "30");
    prints("function f(a,b,n) if(n==0)return a,b\nlocal x,y=f(b,a,n-1) return x,y end say(f(1,2,3))", "2 1");
    prints("function f(n,...) if(n>0)f(n-1,n,...)\nsay(...) end f(2,9)", "1 2 9|2 9|9");
    prints("function f(n) return n>0 and 1+f(n-1) or 0 end say(f(16000))", "16000");
}

#[test]
fn tail_calls_take_no_room() {
    prints("function f(a,b) if(a>0)return f(a-1,b)\nif(b>0)return f(30000,b-1)\nreturn 'done' end say(f(0,5))", "done");
}

#[test]
fn counting_stops_rather_than_wraps() {
    let passes = |range: &str, count| prints(&format!("n=0 for i={range} do n+=1 end say(n)"), count);
    passes("32764,32767", "4");
    passes("32760,32768", "0");
    passes("1,9,0", "0");
    passes("0,1,.1", "11");
    passes("'3',1,-1", "3");
    crashes("for i=1,{} do end", "must be numbers");
}

#[test]
fn metamethods_answer_operators() {
    let object = "m={} for e in all(split'add,sub,mul,div,idiv,mod,pow,unm,concat,len,and,shl,peek,call') do \
        m['__'..e]=function() return e end end o=setmetatable({},m)";
    let operators = r"o+1,1-o,o*o,o/1,o\1,o%1,o^1,-o,'a'..'b'..o,#o,o&1,1<<o,@o,o()";
    prints(&format!("{object} say({operators})"), "add sub mul div idiv mod pow unm aconcat len and shl peek call");
    let ordered = "m={__lt=function(a,b) return a.v<b.v end,__eq=function(a,b) return a.v==b.v end} \
        function o(v) return setmetatable({v=v},m) end";
    prints(
        &format!("{ordered} say(o(1)<o(2),o(2)<=o(1),o(1)>=o(1),o(1)==o(1),o(1)=={{v=1}})"),
        "true false true true false",
    );
}

#[test]
fn tables_inherit_and_intercept() {
    prints(
        "a={k=1} b=setmetatable({},{__index=a}) c=setmetatable({},{__index=b}) say(c.k) b.k=2 say(c.k,c[1])",
        "1|2 [nil]",
    );
    prints("t=setmetatable({k=1},{__newindex=function(t,k,v) rawset(t,k,v*2) end}) t.k=5 t.j=5 say(t.k,t.j)", "5 10");
    prints("o=setmetatable({},{__tostring=function() return 'me' end}) printh(o) say(o,tostring(o))", "me|me me");
    prints("o={n=2} function o:twice(k) return self.n*k end say(o:twice(4))", "8");
}

#[test]
fn env_is_a_table_when_the_cart_names_it() {
    prints("_ENV.a=1 b=2 say(a,_ENV['b'],_G,pcall,string)", "1 2 [nil] [nil] [nil]");
    prints("o={x=1} do local _ENV=o x+=flr(2.5) y=rnd end say(o.x,x,o.y)", "3 [nil] [nil]");
    prints("setmetatable(_ENV,{__index=function(_,k) return k end}) say(unset)", "unset");
    prints("flr=7 say(flr,type(_ENV.flr))", "7 function");
    prints("_ENV['_in'..'it']=function() say'ran' end", "ran");
}

#[test]
fn coroutines_pass_values_both_ways() {
    prints(
        "c=cocreate(function(a) local b,d=yield(a+1) return b*d,'end' end) \
         say(type(c),c,coresume(c,1)) say(costatus(c),coresume(c,3,4)) say(costatus(c),coresume(c))",
        "thread [thread] true 2|suspended true 12 end|dead false corolib: cannot resume dead coroutine",
    );
    prints(
        "say(coresume(cocreate(function() assert(false,'oops') end))) say((coresume(cocreate(function() f() end))))",
        "false oops|false",
    );
}

#[test]
fn coroutines_of_one_function_keep_their_own_state() {
    prints(
        "function down(n,...) if(n>0)down(n-1,...)\nyield(n,...) end a,b=cocreate(down),cocreate(down) \
         say(coresume(a,2,'a')) say(coresume(b,1,'b')) say(coresume(a)) say(coresume(b)) say(coresume(a))",
        "true 0 a|true 0 b|true 1 a|true 1 b|true 2 a",
    );
    prints(
        "c=cocreate(function() foreach({1,2},yield) flip() yield(3) end) for i=1,3 do say(coresume(c)) end",
        "true 1|true 2|true 3",
    );
    prints(
        "a=cocreate(function() coresume(cocreate(function() say(costatus(a),(coresume(a))) end)) end) coresume(a)",
        "normal false",
    );
}

#[test]
fn collection_keeps_what_is_reachable() {
    prints(
        "c=cocreate(function(...) local own={'held'..1} yield() say(own[1],(...)[1]) end) coresume(c,{'arg'..2}) \
         local function keeper() local s='cell'..3 return function() return s end end k=keeper() w=all{'walk'..4} \
         keys={[{}]='key'..5} for i=1,20000 do local junk={i,'s'..i,function() return i end} end \
         coresume(c) say(k(),w(),select(2,next(keys)),stat(0)<200)",
        "held1 arg2|cell3 walk4 key5 true",
    );
}

#[test]
fn strings_are_numbers_in_arithmetic_and_can_be_indexed() {
    gives("'2'+1,'0x10'*'2',-'3','6'&3,1 ..2,'a'<'b','10'<'9','1'==1", "3 32 -3 2 12 true true false");
    gives(
        "('cart')[2],('cart')[-1],('cart')[0],('cart')[5],('cart')['3'],('cart')[-1.5],('cart').x",
        "a t [nil] [nil] r r [nil]",
    );
    crashes("s='ab' s[1]='c'", "attempt to index a string value");
    crashes("x=1&nil", "attempt to perform arithmetic on a nil value");
    crashes("x=1<'2'", "attempt to compare number with string");
    crashes("x='a'..{}", "attempt to concatenate a table value");
    crashes("t={} t[nil]=1", "table index is nil");
}

#[test]
fn an_error_has_its_place_and_its_callers() {
    let code = "function a(p) return 1+p.x end function b() a() end b()";
    let trace = play(code, &IDLE).1.unwrap_err().trace;
    assert_eq!(trace.iter().map(|span| &code[span.range()]).collect::<Vec<_>>(), ["p.x", "a()", "b()"]);
}

#[test]
fn luas_limits_are_enforced() {
    let list = |count: usize, item: &dyn Fn(usize) -> String| (0..count).map(item).collect::<Vec<_>>().join(",");
    let names = |count, prefix: &str| list(count, &|nth| format!("{prefix}{nth}"));
    let refusal =
        |code: String| Program::new(&syntax::parse(code.as_bytes()).unwrap(), &[]).err().map(|error| error.message);
    assert_eq!(refusal(format!("local {}", names(200, "a"))), None);
    assert!(refusal(format!("local {}", names(201, "a"))).unwrap().contains("200 local"));
    assert!(refusal(format!("local {} for i=1,2 do end", names(197, "a"))).is_some());
    assert_eq!(refusal(format!("poke({}) t={{{}}}", names(248, ""), names(900, ""))), None);
    assert!(refusal(format!("poke({})", names(249, ""))).unwrap().contains("registers"));
    let [a, b] = ["a", "b"].map(|prefix| names(130, prefix));
    assert!(
        refusal(format!("local {a} function f() local {b} return function() t={{{a},{b}}} end end"))
            .unwrap()
            .contains("255")
    );

    let is_sure =
        |count| check_limits(&syntax::parse(format!("local {}", names(count, "a")).as_bytes()).unwrap()).is_ok();
    assert_eq!([is_sure(142), is_sure(143)], [true, false]);
}
