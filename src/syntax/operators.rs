//! How operators are spelt and how tightly they bind.

use super::{BinOp, UnOp};

impl UnOp {
    /// Tighter than every binary operator but `^`.
    pub const PRECEDENCE: u8 = 11;

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Neg => "-",
            Self::Not => "not",
            Self::Len => "#",
            Self::BitNot => "~",
            Self::Peek => "@",
            Self::Peek2 => "%",
            Self::Peek4 => "$",
        }
    }
}

impl BinOp {
    fn row(self) -> (&'static str, u8) {
        match self {
            Self::Or => ("or", 1),
            Self::And => ("and", 2),
            Self::Lt => ("<", 3),
            Self::Gt => (">", 3),
            Self::Le => ("<=", 3),
            Self::Ge => (">=", 3),
            Self::Eq => ("==", 3),
            Self::Ne => ("~=", 3),
            Self::BitOr => ("|", 4),
            Self::BitXor => ("^^", 5),
            Self::BitAnd => ("&", 6),
            Self::Shl => ("<<", 7),
            Self::Shr => (">>", 7),
            Self::Lshr => (">>>", 7),
            Self::Rotl => ("<<>", 7),
            Self::Rotr => (">><", 7),
            Self::Concat => ("..", 8),
            Self::Add => ("+", 9),
            Self::Sub => ("-", 9),
            Self::Mul => ("*", 10),
            Self::Div => ("/", 10),
            Self::FloorDiv => ("\\", 10),
            Self::Mod => ("%", 10),
            Self::Pow => ("^", 12),
        }
    }

    pub fn symbol(self) -> &'static str {
        self.row().0
    }

    pub fn precedence(self) -> u8 {
        self.row().1
    }

    pub fn groups_right(self) -> bool {
        matches!(self, Self::Concat | Self::Pow)
    }

    pub fn is_logical(self) -> bool {
        matches!(self, Self::And | Self::Or)
    }

    pub fn is_comparison(self) -> bool {
        self.precedence() == Self::Eq.precedence()
    }

    /// Whether it takes two numbers to a number.
    pub fn is_arithmetic(self) -> bool {
        self.has_compound() && self != Self::Concat
    }

    /// Whether `a op= b` exists.
    pub fn has_compound(self) -> bool {
        !self.is_logical() && !self.is_comparison()
    }
}
