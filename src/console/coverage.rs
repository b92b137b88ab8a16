//! Which code has run.

use serde::Serialize;

use super::lua::code::{Code, Opcode};
use super::{CYCLES_PER_SECOND, Program};
use crate::fixed::Fixed;
use crate::syntax::Span;

/// What the branches of a program, and the entries of its functions, have done. Each of those is a probe.
#[derive(Clone, Debug, Default)]
pub struct Trail {
    /// For each probe. The two lowest bits are its two ways. The others say how close the operands of a comparison
    /// came, by sign and power of two, so that a search can tell when it is getting nearer to a way not yet taken.
    pub bits: Vec<u64>,
    /// How often each way of each probe was taken. From here on, the cart's start-up is left out.
    pub(super) counts: Vec<[u64; 2]>,
    cycles: u64,
    heaviest: u64,
    budget: u64,
}

/// Where a cart spends its time once it has started. All of it is in cycles, by the estimate.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    /// What a frame may take.
    pub budget: u64,
    /// What the heaviest frame takes. A cart that does not flip takes its whole budget.
    pub peak: u64,
    /// How often each statement runs, on average, in `peak` cycles.
    pub runs: Vec<(Span, f32)>,
}

/// How much of a program some runs have reached.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Coverage {
    /// Each `if`, `elseif`, `while` and `until` has two branches.
    pub branches: usize,
    pub reached: usize,
    /// The statements that never ran, in order, without those inside them.
    #[serde(skip)]
    pub unreached: Vec<Span>,
}

impl Coverage {
    /// The share of the branches that were reached, from 0 to 1.
    pub fn share(&self) -> f64 {
        if self.branches == 0 { 1.0 } else { self.reached as f64 / self.branches as f64 }
    }
}

impl Trail {
    /// The bits of the two ways.
    pub const WAYS: u64 = 3;
    /// The bit of a comparison whose operands were equal.
    pub const EQUAL: u64 = 4;

    pub fn new(program: &Program) -> Self {
        let probes = program.image.code.probes;
        Self { bits: vec![0; probes], counts: vec![[0; 2]; probes], budget: CYCLES_PER_SECOND / 30, ..Self::default() }
    }

    pub(super) fn is_off(&self) -> bool {
        self.bits.is_empty()
    }

    #[inline]
    pub(super) fn note(&mut self, probe: u16, jumped: bool, closeness: u64) {
        if let Some(bits) = self.bits.get_mut(usize::from(probe)) {
            *bits |= closeness | 1 << u32::from(jumped);
            self.counts[usize::from(probe)][usize::from(jumped)] += 1;
        }
    }

    pub(super) fn add_frame(&mut self, cycles: u64, budget: u64, flipped: bool) {
        self.cycles += cycles;
        (self.heaviest, self.budget) = (self.heaviest.max(if flipped { cycles } else { budget }), budget);
    }

    #[inline]
    pub(super) fn closeness(left: Fixed, right: Fixed) -> u64 {
        let magnitude = u32::BITS - (left.0.abs_diff(right.0) >> 3 | u32::from(left != right)).leading_zeros();
        4 << (2 * magnitude + u32::from(left < right))
    }

    fn taken(&self, probe: u16) -> [u64; 2] {
        [1, 2].map(|way| self.bits[usize::from(probe)] & way)
    }

    pub fn profile(&self, program: &Program) -> Profile {
        let code = &program.image.code;
        let flow = flow(code, |probe| self.counts[usize::from(probe)]);
        let scale = self.heaviest as f64 / self.cycles.max(1) as f64;
        let runs = code.statements.iter().map(|&(pc, span)| (span, (flow[pc as usize] as f64 * scale) as f32));
        Profile { budget: self.budget, peak: self.heaviest, runs: runs.collect() }
    }

    pub fn coverage(&self, program: &Program) -> Coverage {
        let code = &program.image.code;
        let flow = flow(code, |probe| self.taken(probe));
        let taken = code.decisions.iter().map(|decision| {
            let branches = decision.ops.clone().map(|pc| (pc, &code.ops[pc as usize])).filter(|(_, op)| op.is_branch());
            let ways = branches.flat_map(|(pc, op)| [pc + 1, op.x].into_iter().zip(self.taken(op.d)));
            let ends: Vec<u32> = ways.filter(|way| way.1 != 0).map(|way| way.0).collect();
            [decision.ops.end, decision.other_way].iter().filter(|way| ends.contains(way)).count()
        });
        let mut unreached: Vec<Span> =
            code.statements.iter().filter(|(pc, _)| flow[*pc as usize] == 0).map(|&(_, span)| span).collect();
        unreached.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
        unreached.dedup_by(|inner, outer| inner.end <= outer.end);
        Coverage { branches: 2 * code.decisions.len(), reached: taken.sum(), unreached }
    }
}

/// How often each instruction runs, given how often each probe went its two ways.
fn flow(code: &Code, ways: impl Fn(u16) -> [u64; 2]) -> Vec<u64> {
    let mut flow = vec![0; code.ops.len() + 1];
    code.functions.iter().for_each(|function| flow[function.entry as usize] += ways(function.probe)[1]);
    code.ops.iter().filter(|op| op.is_branch()).for_each(|op| flow[op.x as usize] += ways(op.d)[1]);
    for (pc, op) in code.ops.iter().enumerate() {
        flow[pc + 1] += match op.code {
            _ if op.is_branch() => ways(op.d)[0],
            Opcode::Return | Opcode::ReturnOne => 0,
            _ => flow[pc],
        };
    }
    flow
}
