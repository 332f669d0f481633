//! Hands libFuzzer's inputs to the target that `FUZZ_TARGET` names.

#![no_main]

use std::env;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let target = acc_fuzz::target(&env::var("FUZZ_TARGET").expect("tests/fuzz/run sets it"));
    match env::var_os("STRETCH") {
        Some(_) => acc_fuzz::stretch(target, input),
        None => target(input),
    }
});
