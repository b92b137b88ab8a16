//! Closes the one-line forms, so that the grammar sees only long ones.
//!
//! `if(c)a=1` gains its `then` and `end`, `while(c)a=1` its `do` and `end`, and `?` a token after its arguments.
//! Tokens added here are empty. A `(` that continues a call is also told from one that starts an expression.

use logos::Logos;

use super::Error;
use super::lexer::Token;

/// A token between two offsets.
pub type Spanned = (usize, Token, usize);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Open {
    Block,
    /// Whether what it closes can be called.
    Bracket {
        callable: bool,
    },
    /// After `if`, `elseif` or `while`; `bracketed` if it began with `(`.
    Condition {
        keyword: Token,
        bracketed: bool,
    },
    Short {
        takes_else: bool,
    },
    Print,
}

#[derive(Default)]
struct Closer {
    out: Vec<Spanned>,
    open: Vec<Open>,
    /// The last token ended something that `(` would call.
    callable: bool,
    /// Between `local` and the end of its names.
    declaring: bool,
    /// Between `function` and its `(`.
    naming_function: bool,
}

/// The tokens of `code` without comments and line ends, and with every one-line form closed.
pub fn close(code: &[u8]) -> Result<Vec<Spanned>, Error> {
    let mut closer = Closer::default();
    let mut new_line = false;
    for (token, span) in Token::lexer(code).spanned() {
        match token.map_err(|error| Error::lexing(error, span.clone()))? {
            Token::Newline => new_line = true,
            Token::Comment => {}
            token => closer.push((span.start, token, span.end), std::mem::take(&mut new_line)),
        }
    }
    closer.close_pending();
    Ok(closer.out)
}

impl Closer {
    fn last(&self) -> Token {
        self.out.last().map_or(Token::Semicolon, |last| last.1)
    }

    fn add(&mut self, token: Token) {
        let at = self.out.last().map_or(0, |last| last.2);
        self.out.push((at, token, at));
        (self.callable, self.declaring) = (false, false);
    }

    fn close_top(&mut self) {
        let closer = if self.open.pop() == Some(Open::Print) { Token::PrintEnd } else { Token::End };
        self.add(closer);
    }

    fn close_pending(&mut self) {
        while matches!(self.open.last(), Some(Open::Print | Open::Short { .. })) {
            self.close_top();
        }
    }

    fn push(&mut self, (start, mut token, end): Spanned, new_line: bool) {
        use Token::*;
        if new_line && !wants_more(self.last()) {
            self.close_pending();
        }
        while self.open.last() == Some(&Open::Print) && !wants_more(self.last()) && !continues(token) && token != Comma
        {
            self.close_top();
        }
        let last = self.last();
        if let Some(Open::Condition { keyword, bracketed }) = self.open.last_mut() {
            *bracketed |= last == *keyword && token == OpenParen;
            let (keyword, can_be_short) = (*keyword, *bracketed && *keyword != Elseif && last == CloseParen);
            if can_be_short && !new_line && !continues(token) && !matches!(token, Then | Do) {
                self.open.pop();
                self.open.push(Open::Short { takes_else: keyword == If });
                self.add(if keyword == If { Then } else { Do });
            }
        }

        let was_callable = std::mem::take(&mut self.callable);
        match token {
            Name => self.callable = !self.declaring && last != Goto,
            Str => self.callable = was_callable,
            OpenParen => {
                let is_parameters = std::mem::take(&mut self.naming_function);
                self.open.push(Open::Bracket { callable: !is_parameters });
                if was_callable && !is_parameters {
                    token = CallParen;
                }
            }
            OpenBracket => self.open.push(Open::Bracket { callable: true }),
            OpenBrace => self.open.push(Open::Bracket { callable: was_callable }),
            CloseParen | CloseBracket | CloseBrace => {
                self.callable = self.open.pop() == Some(Open::Bracket { callable: true });
            }
            Function | Repeat => {
                self.naming_function = token == Function;
                self.open.push(Open::Block);
            }
            If | While => self.open.push(Open::Condition { keyword: token, bracketed: false }),
            Then | Do => match self.open.last() {
                Some(&Open::Condition { keyword, .. }) => {
                    self.open.pop();
                    self.open.extend((keyword != Elseif).then_some(Open::Block));
                    if keyword != While {
                        token = Then;
                    }
                }
                _ => self.open.push(Open::Block),
            },
            Else | Elseif => {
                while self.open.last() == Some(&Open::Short { takes_else: false }) {
                    self.close_top();
                }
                if token == Elseif {
                    self.open.push(Open::Condition { keyword: token, bracketed: false });
                } else if let Some(Open::Short { takes_else }) = self.open.last_mut() {
                    *takes_else = false;
                }
            }
            End | Until => {
                self.close_pending();
                self.open.pop();
            }
            Question => self.open.push(Open::Print),
            _ => {}
        }
        self.declaring = token == Local || self.declaring && (token == Comma || token == Name && last != Name);
        // The name after the last declared one starts the next statement.
        self.callable |= token == Name && last == Name;
        self.out.push((start, token, end));
    }
}

fn is_binary(token: Token) -> bool {
    use Token::*;
    matches!(
        token,
        And | Or
            | Comparison(_)
            | Shift(_)
            | Product(_)
            | Plus
            | Minus
            | Percent
            | Caret
            | DoubleCaret
            | Tilde
            | Bar
            | Ampersand
            | Concat
    )
}

/// Whether `token` extends an expression that ends just before it.
fn continues(token: Token) -> bool {
    use Token::*;
    is_binary(token) || matches!(token, OpenParen | OpenBracket | OpenBrace | Str | Dot | Colon)
}

/// Whether a statement cannot end with `token`.
fn wants_more(token: Token) -> bool {
    use Token::*;
    is_binary(token)
        || matches!(token, Not | Hash | At | Dollar | Assign | Compound(_) | Comma | Dot | Colon | Question)
}
