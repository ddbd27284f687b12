use super::dialogue::{Probe, Script};
use super::*;
use crate::driver::Event;
use crate::link::Line;
use crate::protocol::testing::{Host, at_baud, decode, hex, options, samples};

const V7: &str = "01 E0 84 93 92 BC E3 FF FF ";
const LEGACY: &str = "86 09 01 47 5F ";
const EB_WAVE: &str = "EB 00 06 27 04 1C ";

fn vitals(heart_rate_bpm: Option<u8>, spo2_percent: Option<u8>) -> Event {
    Event::Vitals {
        heart_rate_bpm: heart_rate_bpm.map(f64::from),
        spo2_percent: spo2_percent.map(f64::from),
    }
}

#[test]
fn frames_mean_what_the_documents_and_real_units_say() {
    let absent = vitals(None, None);
    let frames = [
        (V7, Contact::Good, 19, vitals(Some(60), Some(99))),
        (
            "01 E8 85 B3 96 82 E1 FF FF",
            Contact::Good,
            51,
            vitals(Some(130), Some(97)),
        ),
        ("01 E0 84 80 90 80 80 FF FF", Contact::Good, 0, absent),
        ("01 E2 84 85 90 BC E3 FF FF", Contact::Poor, 5, absent),
        ("01 E1 84 C0 90 80 80 FF FF", Contact::Off, 64, absent),
        ("01 E9 80 C0 90 FF FF FF FF", Contact::Off, 64, absent),
        (LEGACY, Contact::Good, 9, vitals(Some(71), Some(95))),
        (
            "86 30 46 02 61",
            Contact::Good,
            48,
            vitals(Some(130), Some(97)),
        ),
        ("80 00 00 00 00", Contact::Off, 0, absent),
        ("94 09 01 47 5F", Contact::Off, 9, absent),
        ("84 09 11 47 5F", Contact::Off, 9, absent),
        (
            "EB 00 06 27 04 1C EB 01 06 02 62 7F 00 55",
            Contact::Good,
            39,
            vitals(Some(130), Some(98)),
        ),
        (
            "EB 00 04 40 60 0F EB 01 04 51 7F 7F 00 3F",
            Contact::Off,
            64,
            absent,
        ),
    ];
    for (bytes, contact, wave, vitals) in frames {
        let expected = [Event::Contact(contact), Event::Sample(wave.into()), vitals];
        assert_eq!(decode("cms50", &hex(bytes)).events, expected, "{bytes}");
    }
}

#[test]
fn the_encoders_give_what_the_decoder_reads() {
    for encode in [encode_v7, encode_legacy] {
        for contact in [Contact::Good, Contact::Poor, Contact::Off] {
            let (heart_rate_bpm, spo2_percent) = (Some(200), Some(90));
            let mut bytes = Vec::new();
            encode(
                &Frame {
                    wave: 127,
                    heart_rate_bpm,
                    spo2_percent,
                    contact,
                },
                &mut bytes,
            );
            let events = decode("cms50", &bytes).events;
            assert_eq!(events[..2], [Event::Contact(contact), Event::Sample(127.0)]);
            assert_eq!(
                events[2] == vitals(heart_rate_bpm, spo2_percent),
                contact == Contact::Good
            );
        }
    }
}

#[test]
fn replies_and_notices_between_frames_are_no_errors() {
    for (frame, others) in [
        (V7, "0C 80 11 80 81 80 80 80 80 80 80 0E 80 81 "),
        (EB_WAVE, "00 00 EB 7F 6A "),
    ] {
        let decoded = decode("cms50", &hex(&[frame, frame, others, frame].concat()));
        assert_eq!((samples(&decoded).len(), decoded.bad_frames), (3, 0));
    }
}

#[test]
fn a_cut_frame_or_a_stored_session_costs_no_live_frame() {
    let dump = format!("F2 80 00 {}", "F0 48 61 ".repeat(40));
    for (frame, junk) in [
        (V7, "01 E0 84 "),
        (LEGACY, "86 09 "),
        (LEGACY, &dump),
        (EB_WAVE, "EB 00 06 27 04 1D "),
    ] {
        let decoded = decode(
            "cms50",
            &hex(&[&frame.repeat(10), junk, &frame.repeat(10)].concat()),
        );
        assert_eq!(
            (samples(&decoded).len(), decoded.bad_frames),
            (20, 1),
            "{junk}"
        );
    }
}

#[test]
fn readings_that_stop_coming_expire() {
    let bytes = ["EB 01 04 51 5F 7F 00 1F ", &EB_WAVE.repeat(180)].concat();
    let events = decode("cms50", &hex(&bytes)).events;
    assert_eq!(events[0], vitals(Some(81), Some(95)));
    assert_eq!(events.last(), Some(&vitals(None, None)));
}

fn host() -> Host {
    Host::new("cms50", Probe::new(&options("")))
}

#[test]
fn a_v7_unit_switched_on_at_any_time_is_started_within_two_seconds() {
    for late in 0..25 {
        let mut host = host();
        host.run(late, |_, _| Vec::new());
        host.sent.clear();
        host.run(21, |_, host| {
            hex(V7).repeat(if host.has_sent(115_200, &V7_START) {
                6
            } else {
                0
            })
        });
        assert!(host.samples > 0, "{late}");
        host.sent.clear();
        host.run(100, |_, _| hex(V7).repeat(6));
        assert_eq!(host.sent, vec![(115_200, V7_KEEP_ALIVE.to_vec()); 10]);
    }
}

#[test]
fn a_legacy_unit_is_found_at_either_rate_and_then_left_alone() {
    for baud in [19_200, 4800] {
        let mut host = host();
        host.run(30, |_, host| at_baud(baud, host, hex(LEGACY).repeat(6)));
        assert_eq!(host.line, Some(Line::odd(baud)));
        host.sent.clear();
        host.run(100, |_, _| hex(LEGACY).repeat(6));
        assert_eq!(host.sent, []);
    }
}

#[test]
fn probing_wakes_a_legacy_unit_and_never_asks_for_its_stored_session() {
    let mut host = host();
    host.run(200, |_, _| Vec::new());
    let lap = [(115_200, V7_START.to_vec()), (19_200, vec![0xF5])];
    assert!(host.sent.chunks(2).all(|sent| sent == lap) && host.sent.len() == 20);
}

#[test]
fn a_ble_unit_is_kept_alive_and_restarted_after_silence() {
    let mut host = Host::new("cms50", Script::new(eb::BLE_START, eb::KEEP_ALIVE));
    host.run(45, |_, _| hex(EB_WAVE));
    host.run(12, |_, _| Vec::new());
    let sent: Vec<_> = host
        .sent
        .into_iter()
        .flat_map(|(_, command)| command)
        .collect();
    assert_eq!(
        sent,
        hex("81 01 82 02 9A 1A 9B 00 1B 9B 01 1C 9A 1A 9A 1A 9A 1A 81 01")
    );
}
