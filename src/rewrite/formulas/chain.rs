//! A formula of one number: a chain of operators, each with a constant.

use smallvec::SmallVec;

use crate::rewrite::prelude::*;

#[derive(Clone, Copy)]
pub(in crate::rewrite) struct Link {
    pub op: BinOp,
    pub constant: Fixed,
    /// Whether the constant is the left operand.
    pub leads: bool,
}

impl Link {
    pub fn after(op: BinOp, constant: Fixed) -> Self {
        Self { op, constant, leads: false }
    }

    pub fn before(op: BinOp, constant: Fixed) -> Self {
        Self { op, constant, leads: true }
    }

    /// There is no result for a comparison, nor for a divisor or a count of places that is out of the ordinary.
    pub fn apply(self, number: Fixed) -> Option<Fixed> {
        let (left, right) = if self.leads { (self.constant, number) } else { (number, self.constant) };
        require(match self.op {
            BinOp::Div | BinOp::FloorDiv | BinOp::Mod => right.0 > 0,
            BinOp::Shl | BinOp::Shr => right.is_int() && (0..32).contains(&right.to_int()),
            _ => true,
        })?;
        self.op.apply(left, right)
    }
}

#[derive(Clone, Default)]
pub(in crate::rewrite) struct Chain(pub SmallVec<[Link; 5]>);

impl Chain {
    /// The shortest `base + number / divisor * factor` that turns two numbers into two others.
    pub fn through((first, second): (Fixed, Fixed), (yes, no): (Fixed, Fixed)) -> Option<Self> {
        let (run, rise) = (first - second, yes - no);
        let is_falling = (run.0 < 0) != (rise.0 < 0);
        let scales = [Link::after(BinOp::Mul, (rise / run).abs()), Link::after(BinOp::Div, (run / rise).abs().floor())];
        let lines = scales.into_iter().filter_map(|scale| {
            let scaled = scale.apply(first)?;
            let offset = match is_falling {
                true => Some(Link::before(BinOp::Sub, yes + scaled)),
                false if yes < scaled => Some(Link::after(BinOp::Sub, scaled - yes)),
                false => (yes != scaled).then(|| Link::before(BinOp::Add, yes - scaled)),
            };
            let line = Self((scale.constant != Fixed::ONE).then_some(scale).into_iter().chain(offset).collect());
            (line.apply(second)? == no).then_some((literal::number_length(scale.constant), line))
        });
        lines.min_by_key(|&(length, _)| length).map(|(_, line)| line)
    }

    pub fn apply(&self, number: Fixed) -> Option<Fixed> {
        self.0.iter().try_fold(number, |number, link| link.apply(number))
    }

    /// How many characters it adds to a name.
    pub fn length(&self) -> usize {
        let needs_brackets =
            |pair: &&[Link]| pair[0].op.precedence() < pair[1].op.precedence() + u8::from(pair[1].leads);
        let own = |link: &Link| link.op.symbol().len() + literal::number_length(link.constant);
        self.0.iter().map(own).sum::<usize>() + 2 * self.0.windows(2).filter(needs_brackets).count()
    }

    pub fn of(&self, cx: &mut Cx, number: ExprId) -> ExprId {
        self.0.iter().fold(number, |number, link| {
            let constant = cx.number(link.constant);
            if link.leads { cx.binary(link.op, constant, number) } else { cx.binary(link.op, number, constant) }
        })
    }
}
