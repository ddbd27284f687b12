#![no_main]

use std::io::Read;

use cogflow_drivers::capture::Capture;

/// A mono 16-bit header at 16 kHz that claims all the sound there could be.
const HEADER: &[u8] = b"RIFF\xFF\xFF\xFF\x7FWAVEfmt \x10\0\0\0\x01\0\x01\0\x80\x3E\0\0\0\x7D\0\0\x02\0\x10\0data\0\0\0\x7F";
const TWO_WINDOWS: usize = 12_800;

// The input is tried as a file, and then, repeated, as the sound in one.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let sound: Vec<u8> = bytes.iter().copied().cycle().take(TWO_WINDOWS).collect();
    for file in [bytes.chain(&[][..]), HEADER.chain(&sound[..])] {
        let capture = Capture::new("esense", &[]).expect("the driver exists");
        drop(capture.decode(file, |row| {
            assert!(row.value.is_finite() && row.value > 0.0);
            Ok(())
        }));
    }
});
