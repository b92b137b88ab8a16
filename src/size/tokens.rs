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
    use super::count_tokens;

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
