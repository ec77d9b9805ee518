#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| observation_roots_sdk::fuzz::recording(bytes));
