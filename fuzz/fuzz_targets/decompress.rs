//! Any bytes unpack or are refused, in both compressed formats, and come back from both encoders.

#![no_main]

use kilocart::cart::decompress;
use kilocart::size;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for signature in [size::PXA_SIGNATURE, b":c:\0"] {
        let code = decompress(&[signature, bytes].concat());
        assert!(code.is_none_or(|code| code.len() < 2 * size::MAX_CHARS));
    }
    // The encoders are far slower than the decoders, so they get only a share of the inputs.
    if let [0, code @ ..] = bytes {
        assert_eq!(decompress(&size::compress_tightly(code)).as_deref(), Some(code));
        assert!(code.contains(&0) || decompress(&size::compress(code)).as_deref() == Some(code));
    }
});
