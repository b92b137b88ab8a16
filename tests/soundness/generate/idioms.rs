//! Writes the patterns that particular rewrites look for, and near misses of them.

use super::Generator;

impl Generator {
    /// Code in a shape that one rewrite looks for, with random parts that may rule it out.
    pub(super) fn idiom(&mut self, name: &str) -> String {
        let (number, other, stmt) = (self.number(1), self.number(0), self.simple());
        let mut pick = |options: &[&str]| self.one_of(options).replace('@', name);
        match pick(&[
            "bits", "bits", "flag", "class", "list", "list", "text", "answer", "score", "few", "few", "cover",
            "caption", "row", "keyed", "tag", "found", "found", "lookup", "bounds", "item", "keys", "counter", "slot",
            "shapes", "bytes",
        ])
        .as_str()
        {
            "bits" => format!(
                "local {name}={} {name}{}={} printh({}) pset({},1,7)",
                pick(&["(N)%1", "(N)%256", "flr(N)", "(N)&7", "(N)%2"]).replace('N', &number),
                pick(&["+", "-", "*"]),
                pick(&["1", "3", ".5", "@", &other]),
                pick(&[
                    "sin(@)",
                    "cos(@>>7)",
                    "@%1",
                    "@%64",
                    "@<3",
                    "@>3",
                    "flr(@)",
                    "(9-@)%2<1",
                    "-@&1",
                    "1",
                    "@%3\\1",
                    "@\\3",
                    "@&b"
                ]),
                pick(&["@", "@+2", "@+@", "9-@", "1", "1"]),
            ),
            "flag" => format!(
                "local {name}={} printh({name} and {other} or 3) printh({}) if {name} then {stmt} end",
                pick(&["N&1<1", "N\\1%2==1", "N&4>0", "N\\1%3==0", "1<=N&1"]).replace('N', &format!("({number})")),
                pick(&["@ and 8 or 7", "@ and .5 or -3", "(a&2==0) and 20000 or -20000", "btn(1) and .1 or .3"]),
            ),
            "few" => format!(
                "local {name}={} printh(tostr({}))",
                pick(&["N&7", "N\\1%5+1", "mid(N\\1,-2,3)", "(N&3)/2", "N%2", "abs(N)%6"])
                    .replace('N', &format!("({number})")),
                pick(&[
                    "@<3 and 3 or 2",
                    "@>1 and 7 or -.5",
                    "@<=2 and 1 or 9",
                    "@<1 or @>4",
                    "@==2 or @==4 or @<0",
                    "max(@,2)*3-abs(@)",
                    "({4,9,1})[@%3\\1+1]",
                    "({4,9,1})[@]",
                    "({a,@*rnd(),two()})[2]",
                    "({rnd(),@})[2]",
                    "ord('\\0\\n\\0\\r\\1\\0\\0\\n',@+1)",
                ]),
            ),
            "row" => (0..4)
                .map(|pass| {
                    format!("if a>{pass} then printh({other}+{}) end ", pick(&["-1", "0", "1", "2", "7", ".5"]))
                })
                .collect(),
            "keyed" => format!(
                "local {name}={{{}}} {} printh({})",
                pick(&[
                    "N,2,a,4",
                    "[1]=N,[2]=two()",
                    "[0]=1,[1]=u,[2]=N,[3]=3",
                    "[1]=1,[-1]=N,[2]=2,[3]=3",
                    "[1]=1,[2]=N,[1]=3"
                ])
                .replace('N', &number),
                pick(&[
                    "",
                    "",
                    "@[2]=nil",
                    "@[5]=1",
                    "add(@,4)",
                    "deli(@,1)",
                    "for k in pairs(@) do printh(tonum(k)) end"
                ]),
                pick(&["#@", "@[1]", "@[3]", "count(@)", "setmetatable({},{__index=@})[2]"]),
            ),
            "tag" => format!(
                "local {name}={number}<1 and 'idle' or {} if {name}=='idle' then {stmt} {name}='busy' end printh(tostr({}))",
                pick(&["'busy'", "nil", "a&1", "mode", "0"]),
                pick(&["@=='busy'", "@~=0", "@==mode", "type(@)", "not @"]),
            ),
            "found" => format!(
                "do {} for i=1,3 do if {number}<i then {} end end {} if {} then {stmt} {} end end",
                pick(&["local @=false", "@=nil", "local @=1", ""]),
                pick(&["@=true break", "@=true printh(i) break", "@=1 goto l@", "@=false goto l@", "@=true"]),
                pick(&["::l@::", "::l@::", "@=false ::l@::", "@=1 ::l@::", "::l@:: printh(0)"]),
                pick(&["@", "not @"]),
                pick(&["", "else printh(b)"]),
            ),
            "lookup" => format!(
                "local {name}={{{}}} printh({})",
                pick(&["-1,1,0,0", "1,2,4", "3,3,5"]),
                pick(&["@[N\\1%3+1]", "@[N&3]", "@[(N&1)+1]*@[2]"]).replace('N', &format!("({number})")),
            ),
            "bounds" => format!(
                "local {name}={number} if {name}<{0} then {name}={0} elseif {name}>{1} then {name}={1} end local w{name}=false while not w{name} do w{name}=true {name}+=0 deli(q,#q) end printh({name})",
                pick(&["0", "5"]),
                pick(&["3", "5", "64"]),
            ),
            "item" => format!(
                "l{name}={{{number},2}} for i=1,#l{name} do {}=l{name}[i] {stmt} printh({name}) {} end printh({})",
                pick(&["@", "local @"]),
                pick(&["", "", "@+=1 printh(l@[i])", "kept=function() return @ end"]),
                pick(&["0", "0", "@"]),
            ),
            "keys" => format!(
                "if {} then del(q,q[1]) end printh(flr({}))",
                pick(&[
                    "btn(0) or btn(1)",
                    "flag and btn(2) and btn(0)",
                    "btnp(1) or btnp(3) or flag",
                    "btn(1) and flag or btn(0)"
                ]),
                pick(&["N+3", "2- N", "N-#q+1"]).replace('N', &number),
            ),
            "counter" => format!(
                "{name}={} for i=1,5 do {} {stmt} {} printh({name}) end",
                pick(&["0", "1", "2", "a&3", ".5", "-1"]),
                pick(&[
                    "@+=1 if @>2 then @=0 end",
                    "@+=1 if @==3 then @=1 end",
                    "@-=1 if @<0 then @=2 end",
                    "if @>0 then @-=1 end"
                ]),
                pick(&["", "", "if i==2 then @=2 end", "if i==2 then @=7 end", "@-=1 if @<=-1 then @=2 end"]),
            ),
            "slot" => format!(
                "{name}={{}} for i=1,3 do {name}[i]={{}} {} end {} for i=1,#{name} do {} end local k{name}=5 if a<1 then k{name}={other} elseif {number}<2 then k{name}=2 end printh(k{name})",
                pick(&["@[i].x=N", "@[i].x=#@", "@[i].x=i @[1].y=2", "for j=1,3 do @[i][j]=0 end @[i].x=@[i][2]"])
                    .replace('N', &number),
                pick(&["", "", "@[2]=nil", "@[5]=p"]),
                pick(&["printh(@[i].x)", "local e=@[i] printh(e and e.x)", "printh(1) d=@[i].x"]),
            ),
            "shapes" => format!(
                "rectfill(0,0,{},127,1) line(1,2,a,4,7) {} line(a,4,5,{other},8)",
                pick(&["127", "128", "99"]),
                pick(&["", "", &stmt]),
            ),
            "bytes" => format!(
                "for i=1,{} do printh(ord('\\0\\n{}\\0',i)) end",
                pick(&["4", "4", "5"]),
                pick(&["a", "\\255", "\\r"])
            ),
            "cover" => format!(
                "local {name}={number} if {other}<2 then {} else rectfill({},2,{name}+4,8,{}) {stmt} end",
                pick(&["pset(@+2,4,1)", "pset(@+5,4,1)", "rect(@,3,@+1,8,9)", "pset(@,1,3)", "pset(@,4)"]),
                pick(&["@", "@-1", "@+9"]),
                pick(&["7", "b", "pget(@,4)"]),
            ),
            "caption" => format!(
                "function {name}(y) {} {} end print({},2,2,7) {} print({})",
                pick(&["", "y*=2", "for i=1,y&1 do y-=9 end", "if a<1 then return end y=20", "if b<1 then y=3 end"]),
                pick(&["rectfill(0,y,30,y+2,8)", "circ(5,y,4,9)", "pset(3,y)", "spr(1,y,0)", "a=y"]),
                pick(&["'ab'", "a", "'x\\ny'"]),
                pick(&["@(4)", "@(8)", "@(11)", "@(30)", "for i=9,11 do @(i) end", &stmt]),
                pick(&["'c',2,30,7", "'\\f7c',20,2", "b,9,9"]),
            ),
            "answer" => format!(
                "function {name}(n) if n>1 then return {} end {stmt} return {} end u{name}=true if {name}({other}) then u{name}=false end printh({})",
                pick(&["false", "nil", "true"]),
                pick(&["true", "1"]),
                pick(&["u@ and 1 or 2", "not @(b) and u@ and 1 or 2", "tostr(u@)", "tostr(@(2))"]),
            ),
            "score" => format!(
                "{name}={} for i=1,3 do if {number}<1 then c={} else c+=1 {name}=max({name},c) end end printh({name})",
                pick(&["0", "2"]),
                pick(&["0", "1", "a"]),
            ),
            "class" => format!(
                "local c{name}={{{}}} c{name}.__index=c{name} local {name}=setmetatable({{x={number}}},c{name}) printh({})",
                pick(&["", "y=2", "5", "__len=two"]),
                pick(&["@.x", "@.y", "@[1]", "#@"]),
            ),
            "list" => format!(
                "{name}={{}} for i=1,3 do {} end for i=1,4 do {stmt} end {} for i=1,3 do if {name}[i]==0 then u=3 end end printh({})",
                pick(&["@[i]=0", "@[i]=i*2", "add(@,i%2)", &format!("add(@,{number})")]),
                pick(&["", "", "@[a\\1%5]=1", "@[4]=0", "@[2]=nil"]),
                pick(&["@[2]", "@[4]", "count(@,0)"]),
            ),
            _ => format!(
                "{} print({},2,2,7) print({},{})",
                pick(&["", "camera()", "camera(3,1)", "color(b) pset(a,3)", "color(rnd(9)) rect(1,1,rnd(9),a)"]),
                pick(&["a", "a..'x'", "'x\\ny'..b", "stat(1)", "m.lacking"]),
                pick(&["'c'", "b..'\\nc'", "stat(7)", "pget(2,2)", "d", "rnd()"]),
                pick(&["2,30", "88,2", "41,9,8"]),
            ),
        }
    }
}
