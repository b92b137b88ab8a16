//! Any bytes give an error that points into them, or a tree that both printers write as the same program.

#![no_main]

use kilocart::p8scii;
use kilocart::syntax::{self, readable};

libfuzzer_sys::fuzz_target!(|code: &[u8]| {
    match syntax::parse(code) {
        Err(error) => assert!(code.get(error.span.range()).is_some()),
        Ok(tree) => {
            for printed in [syntax::print(&tree), readable::print(&tree, code, |_| false)] {
                let is_same = syntax::parse(&printed).map(|again| syntax::same_program(&tree, &again));
                assert_eq!(is_same, Ok(true), "{}", p8scii::decode(&printed));
            }
        }
    }
});
