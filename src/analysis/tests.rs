use super::*;
use crate::builtins::State;
use crate::fixed::Fixed;
use crate::syntax::*;

struct Probe {
    tree: Tree,
    facts: Facts,
}

fn probe(source: &str) -> Probe {
    let tree = parse(source.as_bytes()).unwrap();
    Probe { facts: Facts::of(&tree), tree }
}

impl Probe {
    fn var(&self, name: &str) -> VarId {
        let is_used = |var| self.facts.shape.usage(var).reads.len() + self.facts.shape.usage(var).writes.len() > 0;
        self.tree.vars().find(|&var| self.tree.name(var) == name.as_bytes() && is_used(var)).unwrap()
    }

    fn value(&self, name: &str) -> Value {
        self.facts.values.of_var(self.var(name))
    }

    fn clash(&self, a: &str, b: &str) -> bool {
        Interference::of(&self.tree, &self.facts).clash(self.var(a), self.var(b))
    }

    /// The effects of the last statement.
    fn effects(&self) -> Effects {
        self.facts.effects(&self.tree, (*self.tree[Tree::ROOT].last().unwrap()).into())
    }
}

#[test]
fn values_flow_through_calls_fields_and_lists() {
    let probe =
        probe("function f(p) return p.x*2 end q={} add(q,{x=3}) for e in all(q) do r=f(e) end s=q[1] u=flr(rnd(8))");
    assert_eq!(probe.value("r").number(), Some(Fixed::from_int(6)));
    assert_eq!(probe.value("s").kinds, Kinds::TABLE | Kinds::NIL);
    assert_eq!(probe.value("u").range, Range::whole(0, 7));
}

#[test]
fn a_first_nil_counts_only_where_it_can_be_read() {
    let probe = probe("function _init() a=1 end function _draw() b=a+(c or 0) c=2 local d if(b)d=1\ne=d end");
    assert!(probe.value("a").is_number());
    assert!(probe.value("c").may_be(Kinds::NIL) && probe.value("e").may_be(Kinds::NIL));
}

#[test]
fn counters_stay_whole_and_bounded_ones_stay_bounded() {
    let probe = probe("n=0 m=0 function _draw() n+=1 m=(m+1)%4 end");
    assert!(probe.value("n").is_whole() && probe.value("n").range.lo < Fixed::ZERO);
    assert_eq!(probe.value("m").range, Range::whole(0, 3));
}

#[test]
fn metamethods_are_calls() {
    let probe = probe("v=setmetatable({},{__add=function() printh(1) return 'a' end}) w=v+1");
    assert_eq!(probe.value("w").kinds, Kinds::LITERAL);
    assert!(probe.effects().state_writes.meets(State::WORLD));
}

#[test]
fn one_computed_key_spoils_only_its_table() {
    let probe = probe("a={x=1} b={x=2} a[chr(rnd(99))]='s' c=b.x d=a.x");
    assert!(probe.value("c").is_number() && !probe.value("d").is_number());
    let probe = super::tests::probe("a=1 b=2 _ENV.a=3 c=b");
    assert!(probe.facts.values.is_exposed(probe.var("a")) && !probe.facts.values.is_exposed(probe.var("b")));
}

#[test]
fn globals_clash_only_while_both_are_live() {
    let probe = probe("function f() k=rnd() printh(k) end a=rnd() printh(a) b=rnd() f() printh(b)");
    assert!(probe.clash("b", "k") && !probe.clash("a", "k") && !probe.clash("a", "b"));
}

#[test]
fn values_live_across_frames_and_yields() {
    let probe = probe("function _update() printh(a) a=1 b=2 printh(b) end function _draw() c=1 printh(c) end");
    assert!(probe.clash("a", "b") && probe.clash("a", "c") && !probe.clash("b", "c"));
    let probe =
        super::tests::probe("k=cocreate(function() a=1 yield() printh(a) end) coresume(k) b=2 printh(b) coresume(k)");
    assert!(probe.clash("a", "b"));
}

#[test]
fn a_poke_affects_only_its_addresses() {
    assert_eq!(probe("flip() poke(0x4300+t()%9,1)").effects().state_writes, State::USER);
    assert!(probe("flip() poke(rnd(-1),1)").effects().state_writes.meets(State::SCREEN));
}

#[test]
fn time_moves_in_a_loop_that_waits_without_flipping() {
    let has_frames = |source| probe(source).facts.calls.has_frames;
    assert!(has_frames("a=t() while t()<a+1 do flip() end") && has_frames("::l:: x=t() flip() goto l"));
    assert!(!has_frames("flip() a=t() while t()<a+1 do end") && !has_frames("::l:: if(btn(1))goto l\nflip()"));
}

#[test]
fn webs_follow_values() {
    let probe = probe("a=1 printh(a) a=2 if(rnd()>.5)a=3\nprinth(a)");
    assert_eq!(webs(&probe.tree, &probe.facts, probe.var("a")).iter().map(Vec::len).collect::<Vec<_>>(), [3]);
}
