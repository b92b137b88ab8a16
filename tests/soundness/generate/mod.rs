//! Writes random programs that end, seldom fail, and print what they do.

mod idioms;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

pub struct Generator {
    rng: Xoshiro256PlusPlus,
    /// The variables in scope that hold numbers, and those of them that may be assigned.
    numbers: Vec<(String, bool)>,
    /// The variables in scope that hold records with the fields `x`, `y` and `on`.
    records: Vec<String>,
    /// The functions defined so far, with their counts of parameters. Each returns a number.
    functions: Vec<(String, usize)>,
    /// Statements and expressions to write again, which gives the sharing rewrites something to find.
    echoes: Vec<String>,
    names: usize,
    in_loop: bool,
    in_function: bool,
    can_yield: bool,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            numbers: ["a", "b", "c", "d"].map(|name| (name.to_owned(), true)).to_vec(),
            records: vec!["p".to_owned()],
            functions: Vec::new(),
            echoes: Vec::new(),
            names: 0,
            in_loop: false,
            in_function: false,
            can_yield: false,
        }
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.rng.next_u32() as usize % count
    }

    fn one_of<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.below(options.len())]
    }

    fn fresh(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn numeral(&mut self) -> &'static str {
        self.one_of(&[
            "0", "1", "1", "2", "2", "3", "4", "5", "7", "8", "16", "64", "100", "-1", "-3", ".5", ".25", "1.5", ".1",
            "20000",
        ])
    }

    fn record(&mut self) -> String {
        let at = self.below(self.records.len());
        self.records[at].clone()
    }

    fn constructor(&mut self) -> String {
        format!("{{x={},y={},on={}}}", self.number(1), self.number(0), self.one_of(&["true", "false", "nil", "btn(1)"]))
    }

    fn target(&mut self) -> String {
        match self.below(8) {
            0 | 1 => format!("{}.{}", self.record(), self.one_of(&["x", "y"])),
            2 => format!("w[{}]", 1 + self.below(3)),
            _ => {
                let assignable: Vec<&String> =
                    self.numbers.iter().filter(|(_, can)| *can).map(|(name, _)| name).collect();
                assignable[self.rng.next_u32() as usize % assignable.len()].clone()
            }
        }
    }

    fn call(&mut self, depth: usize) -> Option<String> {
        let at = self.below(self.functions.len().max(1));
        let (name, count) = self.functions.get(at)?.clone();
        Some(format!("{name}({})", (0..count).map(|_| self.number(depth)).collect::<Vec<_>>().join(",")))
    }

    fn number(&mut self, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        match self.below(if depth == 0 { 6 } else { 24 }) {
            0 | 1 => self.numeral().to_owned(),
            2..=4 => {
                let at = self.below(self.numbers.len());
                self.numbers[at].0.clone()
            }
            5 => self.target(),
            6..=10 => format!(
                "({} {} {})",
                self.number(inner),
                self.one_of(&["+", "+", "-", "-", "*", "/", "%", "\\"]),
                self.number(inner)
            ),
            11..=13 => format!(
                "({} {} {})",
                self.number(inner),
                self.one_of(&["+", "-", "*", "*", "/", "%", "\\", "&", "|", ">>", "<<"]),
                self.numeral()
            ),
            14 => format!(
                "{}({})",
                self.one_of(&["flr", "flr", "abs", "sgn", "ceil", "sin", "rnd", "- ", "peek"]),
                self.number(inner)
            ),
            15 => format!(
                "{}({},{})",
                self.one_of(&["min", "max", "band", "shr", "pget", "sget"]),
                self.number(inner),
                self.number(inner)
            ),
            16 => format!("max({},min({},{}))", self.numeral(), self.number(inner), self.numeral()),
            17 => format!("({} and {} or {})", self.test(inner), self.number(inner), self.number(inner)),
            18 => self
                .one_of(&[
                    "#q",
                    "count(q)",
                    "rnd(1)",
                    "(u or 6)",
                    "m.k",
                    "m.lacking",
                    "(m+2)",
                    "w[a\\1%3+1]",
                    "t()",
                    "select('#',two())",
                ])
                .to_owned(),
            19 => format!("sum({},two())", self.number(inner)),
            _ => self.call(inner).unwrap_or_else(|| self.number(inner)),
        }
    }

    fn test(&mut self, depth: usize) -> String {
        match self.below(if depth == 0 { 7 } else { 10 }) {
            0 | 1 => {
                format!("{}{}{}", self.number(depth), self.one_of(&["<", ">", "<=", ">=", "==", "~="]), self.number(0))
            }
            2 | 3 => {
                format!("{}{}{}", self.number(0), self.one_of(&["<", ">", "<=", ">=", "==", "~="]), self.numeral())
            }
            4 => format!("{}.on", self.record()),
            5 => self.one_of(&["flag", "flag==true", "u==nil", "mode=='menu'", "mode=='play'"]).to_owned(),
            6 => format!("btn({})", self.below(4)),
            7 => format!("not ({})", self.test(depth - 1)),
            _ => format!("({} {} {})", self.test(depth - 1), self.one_of(&["and", "or"]), self.test(depth - 1)),
        }
    }

    fn block(&mut self, depth: usize, most: usize) -> String {
        let outer = (self.numbers.len(), self.records.len(), self.functions.len(), self.echoes.len());
        let stmts: Vec<String> = (0..1 + self.below(most)).map(|_| self.stmt(depth)).collect();
        self.numbers.truncate(outer.0);
        self.records.truncate(outer.1);
        self.functions.truncate(outer.2);
        self.echoes.truncate(outer.3);
        stmts.join("\n")
    }

    fn loop_body(&mut self, depth: usize, number: Option<&str>, record: Option<&str>) -> String {
        let before = (std::mem::replace(&mut self.in_loop, true), self.numbers.len(), self.records.len());
        self.numbers.extend(number.map(|name| (name.to_owned(), false)));
        self.records.extend(record.map(str::to_owned));
        let body = self.block(depth - 1, 3);
        self.in_loop = before.0;
        self.numbers.truncate(before.1);
        self.records.truncate(before.2);
        body
    }

    /// The parameters and body of a function, and how many parameters it has.
    fn function(&mut self, depth: usize, can_yield: bool) -> (String, usize) {
        let before =
            (self.in_loop, self.in_function, self.can_yield, self.numbers.len(), std::mem::take(&mut self.echoes));
        (self.in_loop, self.in_function, self.can_yield) = (false, true, can_yield);
        let params: Vec<String> = (0..self.below(3)).map(|_| self.fresh()).collect();
        self.numbers.extend(params.iter().map(|name| (name.clone(), true)));
        let body = if self.below(3) == 0 { String::new() } else { self.block(depth, 4) };
        let text = format!("({})\n{body}\nreturn {} end", params.join(","), self.number(2));
        self.numbers.truncate(before.3);
        (self.in_loop, self.in_function, self.can_yield, _, self.echoes) = before;
        (text, params.len())
    }

    fn simple(&mut self) -> String {
        match self.below(22) {
            0..=3 => format!("{}={}", self.target(), self.number(2)),
            4 | 5 => format!("{}{}={}", self.target(), self.one_of(&["+", "-", "*", "%"]), self.number(1)),
            6 => {
                let target = self.target();
                format!("{target}={target}{}{}", self.one_of(&["+", "- ", "*"]), self.number(2))
            }
            7 => format!(
                "{},{}={}",
                self.target(),
                self.target(),
                if self.below(3) == 0 { "two()".to_owned() } else { format!("{},{}", self.number(1), self.number(1)) }
            ),
            8..=10 => format!("printh({})", self.number(2)),
            11 => format!("printh(tostr({}))", self.test(1)),
            12 => format!(
                "{}({},{},{})",
                self.one_of(&["pset", "circ", "sset", "spr"]),
                self.number(1),
                self.numeral(),
                self.numeral()
            ),
            13 => format!(
                "{}({},{},{},{},{})",
                self.one_of(&["line", "rectfill"]),
                self.number(0),
                self.numeral(),
                self.numeral(),
                self.number(0),
                self.one_of(&["7", "7", "8"])
            ),
            14 => format!(
                "print({},{},{},{})",
                self.one_of(&["'hi'", "'a b'", "'n'..a", "b"]),
                self.one_of(&["2", "9", "40"]),
                self.one_of(&["2", "8", "30"]),
                self.one_of(&["7", "7", "12"])
            ),
            15 => format!(
                "{}={}",
                self.one_of(&["flag", "p.on"]),
                if self.below(2) == 0 { self.test(0) } else { self.one_of(&["true", "false"]).to_owned() }
            ),
            16 => self
                .one_of(&[
                    "u=nil",
                    "u=a",
                    "mode='play'",
                    "mode='menu'",
                    "deli(q,1)",
                    "cls(0)",
                    "color(7)",
                    "poke(0x4300,5)",
                    "printh(mode)",
                    "m.k+=1",
                    "p=q[1] or p",
                ])
                .to_owned(),
            17 => format!("p={}", self.constructor()),
            18 => format!(
                "if #q<4 then {} end",
                if self.below(2) == 0 {
                    format!("add(q,{})", self.record())
                } else {
                    format!("q[#q+1]={}", self.constructor())
                }
            ),
            19 => {
                let (target, bound) = (self.target(), self.numeral());
                format!("if {target}{}{bound} then {target}={bound} end", self.one_of(&["<", ">", ">="]))
            }
            20 => {
                let target = self.target();
                format!("if btn(0) then {target}-=2 end if btn(1) then {target}+=2 end")
            }
            _ => self.call(1).unwrap_or_else(|| "m:bump(2)".to_owned()),
        }
    }

    fn stmt(&mut self, depth: usize) -> String {
        let name = self.fresh();
        match self.below(if depth == 0 { 12 } else { 28 }) {
            0..=6 => {
                let stmt = self.simple();
                self.echoes.push(stmt.clone());
                stmt
            }
            7 | 8 if !self.echoes.is_empty() => {
                let at = self.echoes.len() - 1 - self.below(self.echoes.len().min(2));
                let (from, to) = (self.one_of(&[",2", ",7"]), self.one_of(&[",3", ",7"]));
                self.echoes[at].replace(from, to)
            }
            7..=9 => {
                let value = self.number(2);
                self.numbers.push((name.clone(), true));
                format!("{}{name}={value}", self.one_of(&["local ", "local ", ""]))
            }
            10 => {
                let value = if self.below(3) == 0 { self.record() } else { self.constructor() };
                self.records.push(name.clone());
                format!("local {name}={value}")
            }
            11 if self.in_loop && self.below(2) == 0 => format!("if {} then break end", self.test(0)),
            11 if self.can_yield => self.one_of(&["yield()", "yield(a)", "a+=u"]).to_owned(),
            11 if self.in_function => format!("if {} then return {} end", self.test(0), self.number(1)),
            11..=14 => format!("if {} then\n{}\nend", self.test(1), self.block(depth.saturating_sub(1), 2)),
            15 | 16 => format!(
                "if {} then\n{}\nelse\n{}\nend",
                self.test(1),
                self.block(depth - 1, 2),
                self.block(depth - 1, 2)
            ),
            17 => format!(
                "if a==1 then\n{}\nelseif a==2 then\n{}\nend",
                self.block(depth - 1, 2),
                self.block(depth - 1, 2)
            ),
            18 => {
                let target = self.target();
                format!("if {} then {target}={} else {target}={} end", self.test(1), self.number(1), self.number(1))
            }
            19 | 20 => format!(
                "for {name}={} do\n{}\nend",
                self.one_of(&["1,3", "1,3", "0,2", "1,2,1", "3,1,-1", "0,1,.5", "2,2", "1,a%3"]),
                self.loop_body(depth, Some(&name), None)
            ),
            21 => {
                let body = self.loop_body(depth, None, Some(&name));
                match self.below(4) {
                    0 => format!("for i=1,#q do local {name}=q[i] or p\n{body}\nend"),
                    1 => format!("for _,{name} in ipairs({{unpack(q)}}) do\n{body}\nend"),
                    _ => {
                        format!("n{name}=0 for {name} in all(q) do n{name}+=1 if n{name}>5 then break end\n{body}\nend")
                    }
                }
            }
            22 => match self.below(3) {
                0 => format!(
                    "local {name}=0 while {name}<2 do {name}+=1\n{}\nend",
                    self.loop_body(depth, Some(&name), None)
                ),
                1 => format!(
                    "local {name}=0 repeat {name}+=1\n{}\nuntil {name}>1",
                    self.loop_body(depth, Some(&name), None)
                ),
                _ => format!(
                    "do local {name}=0 ::l{name}:: {name}+=1 do\n{}\nend if {name}<2 then goto l{name} end end",
                    self.block(depth - 1, 3)
                ),
            },
            23 => format!(
                "do if {} then goto {name} end do\n{}\nend ::{name}:: end",
                self.test(0),
                self.block(depth - 1, 3)
            ),
            24 | 25 => {
                let (body, count) = self.function(depth - 1, false);
                self.functions.push((name.clone(), count));
                let kept = if count == 0 && self.below(3) == 0 { format!(" kept={name}") } else { String::new() };
                format!("{}function {name}{body}{kept}", self.one_of(&["local ", ""]))
            }
            26 => format!(
                "local {name}=cocreate(function{}) for i=1,2 do printh(tostr(coresume({name},1,2))) {} end",
                self.function(depth - 1, true).0,
                self.simple()
            ),
            _ => match self.below(18) {
                11.. => self.idiom(&name),
                7 => format!("local {name}={{}} {name}.x={} {name}.y={} p={name}", self.number(1), self.number(1)),
                8 => format!("for i=1,3 do {} end for i=0,1 do {} end", self.simple(), self.simple()),
                9 => format!(
                    "print('ab',9,9,7) print({},{},15,8)",
                    self.one_of(&["'c'", "'n'..a"]),
                    self.one_of(&["9", "30"])
                ),
                10 => format!("function {name}(n) printh(n) return {} end {name}(1) {name}(a)", self.number(1)),
                4 => format!(
                    "local {name}={{}} for i=1,3 do {name}[i]=0 end {name}[2]={} for i=1,#w do if w[i]==1 then u=2 end end printh({name}[a\\1%3+1])",
                    self.number(0)
                ),
                5 => format!(
                    "local {name}={} for i=1,2 do printh({name}[i]{}) end",
                    ["{3,200}", "{{1,2},{3,4}}"][self.names % 2],
                    ["", "[3-i]"][self.names % 2]
                ),
                6 => self
                    .one_of(&[
                        "rectfill(0,0,127,127,2)",
                        "line(1,2,9,2,7) line(9,2,9,20,7)",
                        "for _,v in pairs(w) do printh(v) end",
                        "for i=1,#w do printh(w[i]) end",
                    ])
                    .to_owned(),
                0 => format!(
                    "function {name}(n) {}k=n+{} if n>0 then {name}(n-1) end printh(k+n) end {name}(2)",
                    self.one_of(&["local ", ""]),
                    self.number(1)
                ),
                1 => "foreach({unpack(q)},function(e) e.x+=1 printh(e.y) end)".to_owned(),
                2 => format!(
                    "for k,v in pairs({}) do {} end",
                    self.record(),
                    self.one_of(&["printh(k)", "printh(tostr(v))", "copy[k]=v"])
                ),
                _ => format!("for y=0,1 do for x=1,2 do pset(x,y,{}) end end", self.number(1)),
            },
        }
    }

    pub fn program(&mut self) -> String {
        let start = format!(
            "a={} b={} c=rnd(9) d={} w={{1,2,3}} flag=false mode='menu' p={{x=1,y=2}} q={{{{x=3,y=4,on=true}}}} copy={{}}\n\
             function two() return c,2 end\n\
             function sum(...) local s=0 for v in all({{...}}) do s+=v end return s end\n\
             m=setmetatable({{k=1,bump=function(self,by) self.k+=by end}},\
             {{__index=function() d+=1 return d end,__add=function(x,y) return x.k*y end}})\n",
            self.numeral(),
            self.numeral(),
            self.numeral()
        );
        let mut setup: Vec<String> = (0..1 + self.below(5)).map(|_| self.stmt(2)).collect();
        for _ in 0..2 {
            let name = self.fresh();
            setup.push(self.idiom(&name));
        }
        let end = format!(
            "printh({}) if kept then printh(kept()) end",
            self.one_of(&["a..b", "c..' '..d", "p.x", "copy.x or w[1]", "a..b..c..d..p.y"])
        );
        let frames = match self.below(4) {
            0 if self.below(3) == 0 => format!(
                "for i=1,3 do {} end ::top:: for i=1,3 do {} end do\n{}\n{end} end printh(mget(2,0)) flip() goto top",
                self.one_of(&["mset(i,0,i)", "mset(i,0,a)", "w[i]=i", "c=i", "b+=i"]),
                self.simple(),
                self.block(1, 2)
            ),
            0 => format!("::top:: do cls()\n{}\n{end} end flip() goto top", self.block(2, 5)),
            1 => format!(
                "function _init()\n{}\nend function _update()\n{}\nend function _draw() cls()\n{}\n{end} end",
                self.block(1, 3),
                self.block(2, 3),
                self.block(1, 3)
            ),
            2 => format!("function _draw()\n{}\n{end} end", self.block(2, 5)),
            _ => format!("{end} flip()"),
        };
        format!("{start}{}\n{frames}", setup.join("\n"))
    }
}
