use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::{crashes, program};
use crate::builtins::Builtin;
use crate::console::{Input, Machine, Pace, Readings, Stop};

#[test]
fn runaway_recursion_is_an_error() {
    crashes("function f() f() end f()", "out of memory");
    crashes("function f(...) return 1+f(1,...) end f()", "out of memory");
    crashes("t=setmetatable({},{__index=function(t,k) return t[k] end}) x=t.x", "out of memory");
    crashes("t={} setmetatable(t,{__index=t}) x=t.x", "circle");
    crashes("tostr(setmetatable({},{__tostring=tostr}))", "without end");
    crashes("function f() assert(coresume(cocreate(f))) end f()", "stack overflow");
}

#[test]
fn hoarding_memory_is_an_error() {
    crashes("::_:: t={t} goto _", "out of memory");
    crashes("s='x' ::_:: s..=s goto _", "out of memory");
    crashes("t={} x=0 ::_:: x+=0x.0001 t[x]=x goto _", "out of memory");
    crashes(
        "t={} ::_:: c=cocreate(function(...) yield() end) coresume(c,peek(0,999)) add(t,c) goto _",
        "out of memory",
    );
}

#[test]
fn a_callback_that_never_returns_is_an_error() {
    crashes("function _draw() while true do cls() end end", "has not ended");
}

#[test]
fn every_endless_loop_runs_out_of_fuel() {
    for code in [
        "::_:: goto _",
        "repeat until false",
        "function f() return f() end f()",
        "run()",
        "t={1} for v in all(t) do add(t,#t%2) deli(t,1) end ::_:: goto _",
    ] {
        assert_eq!(
            Machine::new(&program(code), 0, Readings::Seeded).step(Input::default(), Pace::Flips, 200_000),
            Stop::OutOfFuel,
            "{code}"
        );
    }
}

/// Each call is in a coroutine, so that an error does not end the cart before the next.
#[test]
fn builtins_survive_any_arguments_and_any_memory() {
    const NUMBERS: [&str; 14] = [
        "0",
        "1",
        "-1",
        "7",
        "64",
        "127",
        "129",
        "255",
        "-.5",
        "0x7fff.ffff",
        "0x8000",
        "0x5f00",
        "rnd(300)-99",
        "rnd(-1)",
    ];
    const OTHERS: [&str; 8] = ["nil", "true", "'3'", "noise()", "noise()", "{1,2,k=3}", "cos", "cocreate(yield)"];
    const NOISE: &str = "function noise() local s='' for i=1,rnd(30) do s..=chr(rnd{6,6,rnd(16),rnd(256),97+rnd(26),48+rnd(10)}) end return s end";
    let mut random = Xoshiro256PlusPlus::seed_from_u64(5);
    let enders = ["stop", "run", "exit", "shutdown", "reboot"];
    let names: Vec<_> =
        Builtin::ALL.iter().map(|builtin| builtin.name()).filter(|name| !enders.contains(name)).collect();
    for seed in 0..60 {
        let mut code = format!(
            "{NOISE} for i=1,{seed} do poke(0x5f00+rnd(128),rnd(256)) poke(0x3100+rnd(400),rnd(256)) poke(0x5600+rnd(9),rnd(256)) end "
        );
        for name in names.iter().chain(&["print"; 30]) {
            let mut argument = |_| {
                if random.random_ratio(3, 4) {
                    NUMBERS[random.random_range(0..14)]
                } else {
                    OTHERS[random.random_range(0..8)]
                }
            };
            let mut arguments: Vec<_> = (0..11).map(&mut argument).collect();
            arguments.truncate(random.random_range(1..=11));
            if *name == "print" {
                arguments[0] = "noise()";
            }
            code += &format!("coresume(cocreate({name}),{}) ", arguments.join(","));
        }
        let mut machine = Machine::new(&program(&code), seed, Readings::Estimated);
        let stops = std::iter::repeat_with(|| machine.step(Input::default(), Pace::Changes, 1 << 24));
        let last = stops.take(100_000).find(|stop| matches!(stop, Stop::Ended | Stop::Crashed(_)));
        assert_eq!(last, Some(Stop::Ended), "{code}");
        assert_eq!(machine.picture().iter().max().map(|&colour| colour < 32), Some(true));
    }
}
