#![no_main]

libfuzzer_sys::fuzz_target!(|script: &[u8]| cogflow_fuzz::play("thinkgear", script));
