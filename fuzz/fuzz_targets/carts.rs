//! Any bytes give an error that points into a file, or a cart that survives being written and read again.
//!
//! The bytes are read in every format, and are also the content of each file that the cart names.

#![no_main]

use std::path::Path;

use kilocart::cart::{self, Cart, Format};

fn read(name: &str, bytes: &[u8]) -> Result<Cart, cart::Error> {
    cart::read(Path::new(name), &|_| Ok(bytes.to_vec()))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for name in ["a.p8", "a.p8.png", "a.p8.rom"] {
        match read(name, bytes) {
            Err(error) => assert!(error.excerpt.is_none_or(|it| it.0.text.get(it.1).is_some())),
            Ok(cart) => {
                let (file, range) = cart.sources.range(cart.code.len() / 2..cart.code.len()).unwrap();
                assert!(file.text.get(range).is_some());
                assert!(kilocart::foreign::slips(&cart).iter().all(|slip| slip.range.end <= cart.code.len()));
                // A picture that the code names would be looked for again.
                let names_picture = cart.code.windows(4).any(|ending| ending.eq_ignore_ascii_case(b".png"));
                if !names_picture && let Ok(text) = cart::write(&cart, Format::Text) {
                    let again = read("a.p8", &text).unwrap();
                    assert!(again.code == cart.code && again.data == cart.data && again.label == cart.label);
                }
            }
        }
    }
});
