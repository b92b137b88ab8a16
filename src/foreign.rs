//! Finds code that was written for another Lua, or spoilt on its way through a web page.
//!
//! The console reads most of it without complaint and then does something else. This goes by tokens, so that it can
//! also explain code that does not parse.

use std::ops::Range;

use logos::Logos;
use rustc_hash::FxHashSet;

use crate::builtins::{Builtin, CALLBACKS};
use crate::cart::Cart;
use crate::syntax::lexer::Token;
use crate::{p8scii, syntax};

const LIBRARIES: [&str; 9] = ["bit", "bit32", "coroutine", "debug", "io", "math", "os", "string", "table"];
const FUNCTIONS: [&str; 8] = ["dofile", "error", "loadfile", "loadstring", "pcall", "require", "tonumber", "xpcall"];
const STRING_METHODS: [&str; 12] =
    ["byte", "find", "format", "gmatch", "gsub", "len", "lower", "match", "rep", "reverse", "sub", "upper"];

/// What the console has for a name of standard Lua, where that is not a builtin of the same name.
const COUNTERPARTS: [(&str, &str); 16] = [
    ("atan", "atan2"),
    ("byte", "ord"),
    ("char", "chr"),
    ("create", "cocreate"),
    ("dofile", "#include"),
    ("error", "assert"),
    ("floor", "flr"),
    ("insert", "add"),
    ("len", "#"),
    ("random", "rnd"),
    ("randomseed", "srand"),
    ("remove", "deli"),
    ("require", "#include"),
    ("resume", "coresume"),
    ("status", "costatus"),
    ("tonumber", "tonum"),
];

/// A place that does not mean on the console what its author meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slip {
    /// Offsets in the cart's code.
    pub range: Range<usize>,
    pub message: String,
}

/// The slips of a cart, in order.
pub fn slips(cart: &Cart) -> Vec<Slip> {
    let survey = Survey::new(&cart.code);
    let slip = |(at, (token, range)): (usize, &(Token, Range<usize>))| {
        let message = match token {
            Token::Name => stray_character(cart, range).or_else(|| survey.name(at)),
            Token::Comment => survey.division(at),
            _ => None,
        };
        Some(Slip { range: range.clone(), message: message? })
    };
    survey.tokens.iter().enumerate().filter_map(slip).collect()
}

/// The bytes of an unknown character are all letters to the console, so a curly quote or a hard space joins a name.
fn stray_character(cart: &Cart, name: &Range<usize>) -> Option<String> {
    if cart.code[name.clone()].is_ascii() {
        return None;
    }
    let (file, written) = cart.sources.range(name.clone())?;
    let text = &file.text[written];
    let offsets: Vec<usize> = p8scii::encode_indices(text).map(|(at, _)| at).collect();
    let unknown = offsets.windows(2).filter(|pair| pair[0] == pair[1]);
    let stray = unknown.filter_map(|pair| text[pair[0]..].chars().next()).find(|ch| !ch.is_alphanumeric())?;
    let remedy = match stray {
        '‘' | '’' | '“' | '”' => "write a straight quote",
        '–' | '—' | '−' => "write `-` or `--`",
        _ if stray.is_whitespace() => "write a plain space",
        _ => "delete it",
    };
    Some(format!(
        "U+{:04X} is not one of the console's characters, and is read as part of a name; {remedy}",
        stray as u32
    ))
}

fn advice(name: &str) -> String {
    let counterpart = COUNTERPARTS.iter().find(|pair| pair.0 == name).map(|pair| pair.1);
    let builtin = || Builtin::from_name(name.as_bytes()).map(Builtin::name);
    counterpart.or_else(builtin).map(|own| format!("; use `{own}`")).unwrap_or_default()
}

struct Survey<'a> {
    code: &'a [u8],
    tokens: Vec<(Token, Range<usize>)>,
    /// The names that the cart may give a value: all but those that it only ever calls or looks into.
    own: FxHashSet<&'a [u8]>,
}

impl<'a> Survey<'a> {
    fn new(code: &'a [u8]) -> Self {
        let tokens = Token::lexer(code).spanned().filter_map(|(token, span)| Some((token.ok()?, span))).collect();
        let mut survey = Self { code, tokens, own: FxHashSet::default() };
        let mut names_function = false;
        for at in 0..survey.tokens.len() {
            match survey.token(at) {
                Token::Function => names_function = true,
                Token::OpenParen => names_function = false,
                Token::Name if names_function || !survey.is_called(at) && survey.token(at + 1) != Token::Dot => {
                    survey.own.insert(survey.text(at));
                }
                _ => {}
            }
        }
        survey
    }

    /// There is a line break before and after the code.
    fn token(&self, at: usize) -> Token {
        self.tokens.get(at).map_or(Token::Newline, |token| token.0)
    }

    fn text(&self, at: usize) -> &'a [u8] {
        self.tokens.get(at).map_or(&[], |token| &self.code[token.1.clone()])
    }

    fn is_called(&self, at: usize) -> bool {
        matches!(self.token(at + 1), Token::OpenParen | Token::OpenBrace | Token::Str)
    }

    fn name(&self, at: usize) -> Option<String> {
        let (name, before) = (str::from_utf8(self.text(at)).ok()?, self.token(at.wrapping_sub(1)));
        let is_own = self.own.contains(name.as_bytes());
        let small = name.to_ascii_lowercase();
        let in_capitals = || syntax::not_in_capitals(name);
        match before {
            Token::Function if CALLBACKS.contains(&&*small) && !self.own.contains(small.as_bytes()) => {
                Some(in_capitals())
            }
            _ if is_own => None,
            Token::Dot => None,
            Token::Colon => {
                STRING_METHODS.contains(&name).then(|| format!("the console's strings have no methods{}", advice(name)))
            }
            _ if LIBRARIES.contains(&name) && !self.is_called(at) => {
                let member = p8scii::decode(self.text(at + 2));
                Some(format!("the console has no `{name}` library{}", advice(&member)))
            }
            _ if !self.is_called(at) => None,
            _ if FUNCTIONS.contains(&name) => Some(format!("the console has no `{name}`{}", advice(name))),
            _ => (name.len() > 1 && small != name && Builtin::from_name(small.as_bytes()).is_some()).then(in_capitals),
        }
    }

    /// A `//` comment that follows a value, and reads as the rest of an expression rather than as prose.
    fn division(&self, at: usize) -> Option<String> {
        use Token::*;
        let rest = self.text(at).strip_prefix(b"//")?;
        let rest: Vec<_> = Token::lexer(rest)
            .spanned()
            .map(|(token, span)| Some((token.ok()?, &rest[span])))
            .collect::<Option<_>>()?;
        let line = || self.tokens[..at].iter().rev().map(|token| token.0).take_while(|&token| token != Newline);
        let count = |wanted| line().filter(|&token| token == wanted).count();
        let in_expression = count(OpenParen) > count(CloseParen)
            || line()
                .any(|token| matches!(token, Assign | Compound(_) | Comparison(_) | Return | Question | If | While));
        let starts_well = match (line().next()?, rest.first()?.0) {
            (Name | CloseBracket, Assign) => true,
            // As in `x=64 // x`.
            (Number, Name) if (at - line().count()..at).any(|earlier| self.text(earlier) == rest[0].1) => false,
            (Name | Number | CloseParen | CloseBracket, Name | Number | OpenParen) => in_expression,
            _ => false,
        };
        let is_unknown = |&(token, text): &(Token, &[u8])| token == Name && !self.knows(text);
        let is_prose = rest.iter().any(is_unknown)
            || rest.windows(2).any(|pair| pair.iter().all(|it| matches!(it.0, Name | Number)));
        (starts_well && !is_prose)
            .then(|| "`//` starts a comment on the console; to divide and round down, write `\\`".to_owned())
    }

    fn knows(&self, name: &[u8]) -> bool {
        self.own.contains(name) || Builtin::from_name(name).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(code: &str) -> Vec<&str> {
        slips(&Cart::from_code(code)).into_iter().map(|slip| &code[slip.range]).collect()
    }

    #[test]
    fn a_cart_may_define_these_names_itself() {
        assert_eq!(marked("x=math.pi y=CLS() s:len() function _DRAW() end"), ["math", "CLS", "len", "_DRAW"]);
        for code in [
            "math={floor=flr} x=math.floor(1)",
            "function f(table) return table.x end",
            "function error(s) end error'no'",
            "function v:len() end v:len()",
            "CLS=cls CLS()",
            "game.math.tick()",
            "function _DRAW() end _draw=_DRAW",
        ] {
            assert_eq!(marked(code), [""; 0], "{code}");
        }
    }

    #[test]
    fn division_is_told_from_a_remark() {
        for code in
            ["n=2 x=y//n", "x=7 // 2", "f(a//2,a)", "n=2\nx=9//n", "x//=2", "if a//2==1 then", "return t[i]//(1+1)"]
        {
            assert_eq!(marked(code).len(), 1, "{code}");
        }
        for code in ["// 2", "w=8 // 8 pixels", "x=64 // x", "x=y // speed", "f() // 1", "x=y // what!", "x=y //"] {
            assert_eq!(marked(code), [""; 0], "{code}");
        }
    }
}
