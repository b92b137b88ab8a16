//! Counts tokens as the console does.

use logos::Logos;

use crate::syntax::lexer::Token;

/// The console's token count for `code`. Text that is no token counts as one.
pub fn count_tokens(code: &[u8]) -> usize {
    let mut count = 0;
    each_token(code, |_| count += 1);
    count
}

/// Calls `visit` with the offset of each token that counts.
pub fn each_token(code: &[u8], mut visit: impl FnMut(usize)) {
    use Token::*;
    let (mut lexer, mut last) = (Token::lexer(code), Semicolon);
    while let Some(token) = lexer.next() {
        let token = token.unwrap_or(Name);
        let is_free = match token {
            Newline | Comment => continue,
            Comma | Dot | Colon | DoubleColon | Semicolon | CloseParen | CloseBracket | CloseBrace | End | Local => {
                true
            }
            Minus | Tilde => {
                frees_a_sign(last) && matches!(lexer.remainder(), [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..])
            }
            _ => false,
        };
        if !is_free {
            visit(lexer.span().start);
        }
        last = token;
    }
}

/// Counts the tokens of texts that differ little from the last one accepted, by reading only what differs.
#[derive(Default)]
pub struct TokenCounter {
    base: Vec<u8>,
    /// Where the base's counted tokens start.
    starts: Vec<usize>,
    /// The last text, the range of `starts` that it replaces, and what it has instead.
    last: (Vec<u8>, std::ops::Range<usize>, Vec<usize>),
}

impl TokenCounter {
    pub fn count(&mut self, code: &[u8]) -> usize {
        let shared = |pairs: &mut dyn Iterator<Item = (&[u8], &[u8])>| 32 * pairs.take_while(|(a, b)| a == b).count();
        let head = shared(&mut self.base.chunks_exact(32).zip(code.chunks_exact(32)));
        let tail = shared(&mut self.base[head..].rchunks_exact(32).zip(code[head..].rchunks_exact(32)));
        // Start and end a token or two outside, at tokens that count the same whatever precedes them.
        let is_firm = |&at: &usize| self.base[self.starts[at]].is_ascii_alphabetic();
        let first = (0..self.starts.partition_point(|&start| start < head).saturating_sub(1)).rev().find(is_firm);
        let end =
            (self.starts.partition_point(|&start| start < self.base.len() - tail) + 1..self.starts.len()).find(is_firm);
        let from = first.map_or(0, |first| self.starts[first]);
        let to = code.len() - end.map_or(0, |end| self.base.len() - self.starts[end]);
        let (text, replaced, found) = &mut self.last;
        code.clone_into(text);
        found.clear();
        each_token(&code[from..to], |start| found.push(from + start));
        *replaced = first.unwrap_or(0)..end.unwrap_or(self.starts.len());
        self.starts.len() - replaced.len() + found.len()
    }

    /// Makes the text last counted the base.
    pub fn accept(&mut self) {
        let (text, replaced, found) = &mut self.last;
        self.starts[replaced.end..].iter_mut().for_each(|start| *start = *start + text.len() - self.base.len());
        self.starts.splice(std::mem::replace(replaced, 0..0), found.drain(..));
        self.base.clone_from(text);
    }
}

/// Whether the sign of a numeral is free after `token`. It is not after `..`, `#` or `in`, though an operand follows.
fn frees_a_sign(token: Token) -> bool {
    use Token::*;
    !matches!(
        token,
        Name | Number | Str | Nil | True | False | Dots | CloseParen | CloseBracket | CloseBrace | End | Semicolon
    ) && !matches!(token, Concat | Hash | Then | Do | Else | In)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counting_by_differences_is_exact() {
        let mut counter = TokenCounter::default();
        for step in 0..60 {
            let stmt = |at: usize| {
                ["x=-1 ", "f('a b',{2})", "y=x-1 ", "if(a)b..=c\n"][(at + usize::from(at == step * 7 % 50)) % 4]
            };
            let code: String = (0..50 + step % 3).map(stmt).collect();
            assert_eq!(counter.count(code.as_bytes()), count_tokens(code.as_bytes()));
            if step % 3 != 1 {
                counter.accept();
            }
        }
    }

    #[test]
    fn punctuation_and_comments_are_free() {
        assert_eq!(count_tokens(b"local a,b=t.x:f(1),{[2]=...} -- note\n::l:: if(a)b+=1 end;"), 20);
    }

    #[test]
    fn a_sign_is_free_where_it_touches_a_numeral_that_is_an_operand() {
        let counts = ["x=-1", "x=~.5", "x=- 1", "x=a-1", "x=a*-1", "x=a..-1"].map(|code| count_tokens(code.as_bytes()));
        assert_eq!(counts, [3, 3, 4, 5, 5, 6]);
    }
}
