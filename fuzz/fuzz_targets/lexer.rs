//! Any bytes split into tokens that lie in order and read the same alone, and can be counted and spelled in Unicode.

#![no_main]

use kilocart::syntax::lexer::Token;
use kilocart::{p8scii, size};
use logos::Logos;

libfuzzer_sys::fuzz_target!(|code: &[u8]| {
    let mut done = 0;
    for (token, span) in Token::lexer(code).spanned() {
        assert!(done <= span.start && span.start < span.end);
        done = span.end;
        let mut alone = Token::lexer(&code[span]);
        assert!(token.is_err() || (alone.next(), alone.next()) == (Some(token), None));
    }
    assert!(size::count_tokens(code) <= code.len());
    assert_eq!(p8scii::encode(&p8scii::decode(code)), code);
});
