//! Splits P8SCII text into tokens.

use logos::{Lexer, Logos};

use super::BinOp;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LexError {
    #[default]
    StrayCharacter,
    UnfinishedString,
    UnfinishedComment,
}

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(utf8 = false, error = LexError)]
#[logos(skip br"[ \t\r\x0b\x0c]+")]
pub enum Token {
    #[token(b"\n")]
    Newline,
    #[token(b"--", comment)]
    #[token(b"//", line_comment)]
    Comment,
    #[regex(br"(?-u)[A-Za-z_\x1e\x1f\x80-\xff][A-Za-z0-9_\x1e\x1f\x80-\xff]*")]
    Name,
    #[regex(br"[0-9][0-9.]*|\.[0-9][0-9.]*|0[xX][0-9a-fA-F.]*|0[bB][01.]*")]
    Number,
    #[token(b"\"", quoted)]
    #[token(b"'", quoted)]
    #[regex(br"\[=*\[", long_string)]
    Str,

    #[token(b"and")]
    And,
    #[token(b"break")]
    Break,
    #[token(b"do")]
    Do,
    #[token(b"else")]
    Else,
    #[token(b"elseif")]
    Elseif,
    #[token(b"end")]
    End,
    #[token(b"false")]
    False,
    #[token(b"for")]
    For,
    #[token(b"function")]
    Function,
    #[token(b"goto")]
    Goto,
    #[token(b"if")]
    If,
    #[token(b"in")]
    In,
    #[token(b"local")]
    Local,
    #[token(b"nil")]
    Nil,
    #[token(b"not")]
    Not,
    #[token(b"or")]
    Or,
    #[token(b"repeat")]
    Repeat,
    #[token(b"return")]
    Return,
    #[token(b"then")]
    Then,
    #[token(b"true")]
    True,
    #[token(b"until")]
    Until,
    #[token(b"while")]
    While,

    #[token(b"<", |_| BinOp::Lt)]
    #[token(b">", |_| BinOp::Gt)]
    #[token(b"<=", |_| BinOp::Le)]
    #[token(b">=", |_| BinOp::Ge)]
    #[token(b"==", |_| BinOp::Eq)]
    #[token(b"~=", |_| BinOp::Ne)]
    #[token(b"!=", |_| BinOp::Ne)]
    Comparison(BinOp),
    #[token(b"<<", |_| BinOp::Shl)]
    #[token(b">>", |_| BinOp::Shr)]
    #[token(b">>>", |_| BinOp::Lshr)]
    #[token(b"<<>", |_| BinOp::Rotl)]
    #[token(b">><", |_| BinOp::Rotr)]
    Shift(BinOp),
    #[token(b"*", |_| BinOp::Mul)]
    #[token(b"/", |_| BinOp::Div)]
    #[token(b"\\", |_| BinOp::FloorDiv)]
    Product(BinOp),
    #[token(b"+=", |_| BinOp::Add)]
    #[token(b"-=", |_| BinOp::Sub)]
    #[token(b"*=", |_| BinOp::Mul)]
    #[token(b"/=", |_| BinOp::Div)]
    #[token(b"\\=", |_| BinOp::FloorDiv)]
    #[token(b"%=", |_| BinOp::Mod)]
    #[token(b"^=", |_| BinOp::Pow)]
    #[token(b"..=", |_| BinOp::Concat)]
    #[token(b"|=", |_| BinOp::BitOr)]
    #[token(b"&=", |_| BinOp::BitAnd)]
    #[token(b"^^=", |_| BinOp::BitXor)]
    #[token(b"<<=", |_| BinOp::Shl)]
    #[token(b">>=", |_| BinOp::Shr)]
    #[token(b">>>=", |_| BinOp::Lshr)]
    #[token(b"<<>=", |_| BinOp::Rotl)]
    #[token(b">><=", |_| BinOp::Rotr)]
    Compound(BinOp),
    #[token(b"+")]
    Plus,
    #[token(b"-")]
    Minus,
    #[token(b"%")]
    Percent,
    #[token(b"^")]
    Caret,
    #[token(b"^^")]
    DoubleCaret,
    #[token(b"~")]
    Tilde,
    #[token(b"|")]
    Bar,
    #[token(b"&")]
    Ampersand,
    #[token(b"#")]
    Hash,
    #[token(b"@")]
    At,
    #[token(b"$")]
    Dollar,
    #[token(b"..")]
    Concat,
    #[token(b"...")]
    Dots,
    #[token(b"=")]
    Assign,
    #[token(b"?")]
    Question,
    #[token(b".")]
    Dot,
    #[token(b",")]
    Comma,
    #[token(b":")]
    Colon,
    #[token(b"::")]
    DoubleColon,
    #[token(b";")]
    Semicolon,
    #[token(b"(")]
    OpenParen,
    #[token(b")")]
    CloseParen,
    #[token(b"[")]
    OpenBracket,
    #[token(b"]")]
    CloseBracket,
    #[token(b"{")]
    OpenBrace,
    #[token(b"}")]
    CloseBrace,

    /// A `(` that follows something callable. The one-line layer makes these.
    CallParen,
    /// The end of the arguments of `?`. The one-line layer makes these.
    PrintEnd,
}

/// Whether a byte can be part of a name.
pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 128 || byte == 30 || byte == 31
}

/// Whether `text` can be written as a name. Bytes 30 and 31 are read as letters but never written as such.
pub fn is_name(text: &[u8]) -> bool {
    let mut lexer = Token::lexer(text);
    lexer.next() == Some(Ok(Token::Name)) && lexer.span() == (0..text.len()) && text.iter().all(|&byte| byte > 31)
}

fn line_comment(lexer: &mut Lexer<Token>) {
    let rest = lexer.remainder();
    lexer.bump(rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len()));
}

fn comment(lexer: &mut Lexer<Token>) -> Result<(), LexError> {
    let rest = lexer.remainder();
    let level = rest.iter().skip(1).take_while(|&&byte| byte == b'=').count();
    if rest.first() == Some(&b'[') && rest.get(level + 1) == Some(&b'[') {
        lexer.bump(level + 2);
        return close_long(lexer, level).ok_or(LexError::UnfinishedComment);
    }
    line_comment(lexer);
    Ok(())
}

fn long_string(lexer: &mut Lexer<Token>) -> Result<(), LexError> {
    let level = lexer.slice().len() - 2;
    close_long(lexer, level).ok_or(LexError::UnfinishedString)
}

/// What is never closed runs to the end, so that no later bracket searches the same text again.
fn close_long(lexer: &mut Lexer<Token>, level: usize) -> Option<()> {
    let closes = |text: &[u8]| text[0] == b']' && text[level + 1] == b']' && text[1..=level].iter().all(|&b| b == b'=');
    let end = lexer.remainder().windows(level + 2).position(closes).map(|length| length + level + 2);
    lexer.bump(end.unwrap_or(lexer.remainder().len()));
    end.map(drop)
}

fn quoted(lexer: &mut Lexer<Token>) -> Result<(), LexError> {
    let (quote, rest) = (lexer.slice()[0], lexer.remainder());
    let mut at = 0;
    while let Some(&byte) = rest.get(at).filter(|&&byte| byte != b'\n') {
        at += 1;
        match byte {
            b'\\' if rest.get(at) == Some(&b'z') => {
                at += 1 + rest[at + 1..].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
            }
            b'\\' => at += 1,
            _ if byte == quote => {
                lexer.bump(at);
                return Ok(());
            }
            _ => {}
        }
    }
    lexer.bump(at.min(rest.len()));
    Err(LexError::UnfinishedString)
}
