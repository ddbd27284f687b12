//! Serial devices and their faults, on ptys. A pty has no parity and never garbles, so these
//! tests cannot show that the line settings suit a real device.

use std::path::PathBuf;
use std::time::Duration;

use cogflow_drivers::{Health, InputEvent, Stream, cms50, thinkgear};
use rustix::fs::{FlockOperation, flock};
use tempfile::TempDir;

use crate::rig::{Pty, Rig, eventually};
use crate::virtual_link::{eeg, garbage, pulse};

struct Desk {
    port: PathBuf,
    _folder: TempDir,
}

impl Desk {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            port: folder.path().join("port"),
            _folder: folder,
        }
    }

    fn plug(&self) -> Pty {
        Pty::plug(&self.port)
    }

    fn start(&self, driver: &str) -> Rig {
        Rig::start(&format!(
            "driver = '{driver}', port = '{}'",
            self.port.display()
        ))
    }
}

fn wave(frames: u32) -> Vec<f64> {
    (0..frames).map(|index| f64::from(index % 128)).collect()
}

#[test]
fn a_headset_is_decoded_from_its_first_packet_and_never_written_to() {
    let desk = Desk::new();
    let mut headset = desk.plug();
    headset.write(&eeg(0..100));
    let mut rig = desk.start("thinkgear");
    headset.write(&eeg(100..20_000));
    let expected =
        (0..20_000).map(|index| f64::from(index % 2000) * thinkgear::MICROVOLTS_PER_COUNT);
    assert_eq!(rig.until_samples(20_000), expected.collect::<Vec<_>>());

    rig.until_stalled("no data from");
    rig.until(|rig| rig.stats.reconnects == 1);
    headset.write(&eeg(0..10));
    rig.until(|rig| rig.health() == Some(&Health::Streaming));
    assert_eq!(rig.stats.samples, 20_010);
    assert_eq!(headset.listen(), [0; 0]);
}

#[test]
fn an_oximeter_that_waits_is_started_kept_alive_and_started_again() {
    let desk = Desk::new();
    let mut oximeter = desk.plug();
    let mut rig = desk.start("cms50");
    oximeter.until_heard(&cms50::V7_START);
    let mut sent = 0;
    eventually(|| {
        oximeter.write(&pulse([sent], cms50::encode_v7));
        sent += 1;
        oximeter.listen().ends_with(&cms50::V7_KEEP_ALIVE)
    });
    assert_eq!(rig.until_samples(sent.into()), wave(sent));
    assert_eq!(rig.stats.format.as_deref(), Some("cms50-v7"));
    oximeter.until_heard(&cms50::V7_START);
    assert!(!oximeter.heard.contains(&0xAE));
}

#[test]
fn either_oximeter_loses_nothing_to_the_probe_at_either_baud_rate() {
    for encode in [cms50::encode_v7, cms50::encode_legacy] {
        for baud in [115_200, 19_200] {
            let desk = Desk::new();
            let oximeter = desk.plug();
            let mut rig = desk.start("cms50");
            eventually(|| oximeter.baud() == baud);
            oximeter.write(&pulse(0..3000, encode));
            assert_eq!(rig.until_samples(3000), wave(3000));
        }
    }
}

#[test]
fn a_device_that_never_reads_does_not_block_the_driver() {
    let desk = Desk::new();
    let oximeter = desk.plug();
    rustix::io::ioctl_fionbio(&oximeter.port, true).unwrap();
    while rustix::io::write(&oximeter.port, &[0; 512]).is_ok() {}
    let mut rig = desk.start("cms50");
    rig.until_stalled("switch the oximeter on");
    oximeter.write(&pulse(0..100, cms50::encode_v7));
    assert_eq!(rig.until_samples(100), wave(100));
}

#[test]
fn a_dongle_is_found_and_told_to_connect() {
    let desk = Desk::new();
    let mut dongle = desk.plug();
    let mut rig = desk.start("thinkgear");
    dongle.until_heard(&[0xC2]);
    dongle.write(b"\xAA\xAA\x03\xD4\x01\x01\x29");
    rig.until_stalled("the dongle is searching");
    dongle.write(b"\xAA\xAA\x02\xD1\x00\x2E");
    dongle.until_heard(&[0xC2]);
    dongle.write(&eeg(0..10));
    rig.until_samples(10);
}

#[test]
fn a_port_may_appear_late_vanish_and_come_back() {
    let desk = Desk::new();
    let mut rig = desk.start("thinkgear");
    rig.until_disconnected("does not exist");
    let headset = desk.plug();
    headset.write(&eeg(0..10));
    rig.until_samples(10);
    drop(headset);
    std::fs::remove_file(&desk.port).unwrap();
    rig.until_disconnected("plug the device in");
    let headset = desk.plug();
    headset.write(&eeg(0..10));
    rig.until_samples(20);
    assert_eq!(rig.stats.gaps, 1);
}

#[test]
fn an_unplugging_that_gives_no_error_is_noticed() {
    let desk = Desk::new();
    let old = desk.plug();
    old.write(&eeg(0..10));
    let mut rig = desk.start("thinkgear");
    rig.until_samples(10);
    let new = desk.plug();
    rig.until_disconnected("has gone");
    new.write(&eeg(0..10));
    rig.until_samples(20);
}

#[test]
fn a_busy_port_is_taken_once_it_is_free_and_then_held() {
    let desk = Desk::new();
    let headset = desk.plug();
    flock(&headset.port, FlockOperation::LockExclusive).unwrap();
    let mut rig = desk.start("thinkgear");
    rig.until_disconnected("is busy");
    flock(&headset.port, FlockOperation::Unlock).unwrap();
    headset.write(&eeg(0..10));
    rig.until_samples(10);
    assert!(flock(&headset.port, FlockOperation::NonBlockingLockExclusive).is_err());
}

#[test]
fn a_file_that_is_no_port_says_so() {
    let desk = Desk::new();
    std::fs::write(&desk.port, "").unwrap();
    desk.start("cms50")
        .until_disconnected("does not work as a serial port");
}

#[test]
fn junk_gets_other_advice_than_silence() {
    let wrong = [
        ("thinkgear", b"AT+BRSF=24\r".repeat(5), eeg(0..10)),
        ("cms50", eeg(0..100), pulse(0..10, cms50::encode_v7)),
        (
            "gsr-serial",
            garbage(100),
            b"\n".iter().chain(&b"5.5\n".repeat(10)).copied().collect(),
        ),
    ];
    std::thread::scope(|scope| {
        for (driver, junk, good) in &wrong {
            scope.spawn(move || {
                let desk = Desk::new();
                let device = desk.plug();
                let mut rig = desk.start(driver);
                rig.until(|rig| {
                    std::thread::sleep(Duration::from_millis(50));
                    device.write(junk);
                    matches!(rig.health(), Some(Health::Stalled { advice }) if advice.contains("no valid"))
                });
                assert_eq!(rig.stats.samples, 0);
                device.write(good);
                rig.until_samples(10);
            });
        }
    });
}

#[test]
fn a_boards_first_line_is_dropped_and_the_rest_converted() {
    let desk = Desk::new();
    let board = desk.plug();
    board.write(b"56\r\n256\r\n600\r\n400\r\n");
    let port = desk.port.display();
    let mut rig = Rig::start(&format!(
        "driver = 'gsr-serial', port = '{port}', unit = 'grove'"
    ));
    let readings = rig.until_samples(2);
    assert!((readings[0] - 16.67).abs() < 0.01 && (readings[1] - 6.14).abs() < 0.01);
}

#[test]
fn each_epoch_replays_on_its_own_and_leaves_the_link_alone() {
    let desk = Desk::new();
    let headset = desk.plug();
    headset.write(&eeg(0..100));
    let mut rig = desk.start("thinkgear");
    rig.until_samples(100);
    rig.next_epoch();
    headset.write(&eeg(100..3000));
    rig.until_samples(2900);
    assert!(matches!(rig.inputs[0].event, InputEvent::Opened(_)));
    assert!(matches!(rig.inputs[1].event, InputEvent::Health(_)));

    let (mut stream, mut replayed) = (Stream::new(Duration::ZERO), Vec::new());
    for input in &rig.inputs {
        stream.handle(input, &mut replayed);
    }
    assert_eq!(replayed, rig.outputs);
    assert_eq!(stream.stats(), rig.stats);
}
