//! The USB HID oximeter, with a pty in place of its hidraw node.

use cogflow_drivers::Output;

use crate::rig::{Pty, Rig};

fn report(frames: &[u8]) -> Vec<u8> {
    let mut report = frames.to_vec();
    report.resize(64, 0);
    report
}

#[test]
fn a_hid_oximeter_is_started_with_whole_reports_and_survives_unplugging() {
    let folder = tempfile::tempdir().unwrap();
    let node = folder.path().join("hidraw");
    let mut rig = Rig::start(&format!("driver = 'cms50', hid = '{}'", node.display()));
    for plugged in 1..=2 {
        let mut oximeter = Pty::plug(&node);
        oximeter.until_heard(b"\0\x9B\x01\x1C");
        assert_eq!(
            oximeter.heard[..65],
            [&[0], &report(b"\x9B\x00\x1B")[..]].concat()
        );
        oximeter.write(&report(
            b"\xEB\x00\x06\x27\x04\x1C\xEB\x01\x04\x51\x5F\x7F\x00\x1F",
        ));
        assert_eq!(rig.until_samples(plugged).last(), Some(&39.0));
        // To these units a bare A1 means "erase".
        assert!(!oximeter.listen().contains(&0xA1));
        std::fs::remove_file(&node).unwrap();
        drop(oximeter);
        rig.until_disconnected("plug the device in");
    }
    let is_reading = |output: &Output| {
        matches!(
            output,
            Output::Vitals {
                heart_rate_bpm: Some(81.0),
                ..
            }
        )
    };
    assert!(rig.outputs.iter().any(is_reading));
}
