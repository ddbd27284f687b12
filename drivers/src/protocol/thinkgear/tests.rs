use super::dialogue::Probe;
use super::*;
use crate::Contact;
use crate::driver::{Decoded, Event};
use crate::protocol::testing::{Host, at_baud, decode, decoder, hex, options, samples};

fn packet(payload: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_packet(&hex(payload), &mut bytes);
    bytes
}

fn raws(count: usize) -> Vec<u8> {
    packet("80 02 00 52").repeat(count)
}

fn summary(poor_signal: u8) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_summary(poor_signal, &mut bytes);
    bytes
}

fn reports(decoded: &Decoded) -> String {
    let named = decoded.events.iter().filter_map(|event| match event {
        Event::Report(name, value) => Some(format!("{name}={value}")),
        _ => None,
    });
    named.collect::<Vec<_>>().join(" ")
}

#[test]
fn every_row_code_is_read() {
    let floats = format!("81 20 {}", "3F C0 00 00 ".repeat(8));
    let bands = format!("83 18 80 81 FF {}", "00 00 01 ".repeat(7));
    let rows = [
        ("01 7E 03 3B", "battery=126 heart_rate_bpm=59"),
        (
            "02 00 04 0D 05 3D",
            "poor_signal=0 attention=13 meditation=61",
        ),
        (
            "06 90 07 00 16 FF",
            "raw_8_bit=144 raw_marker=0 blink_strength=255",
        ),
        (
            "84 05 00 F9 00 03 44 08 33 86 02 03 55",
            "rr_interval_ms=853",
        ),
        ("55 04 10 55 55 80 02 00 01 05 20", "meditation=32"),
        (&floats, "delta=1.5 theta=1.5"),
        (&bands, "delta=8421887 theta=1"),
    ];
    for (payload, expected) in rows {
        let decoded = decode("thinkgear", &packet(payload));
        assert!(reports(&decoded).starts_with(expected), "{decoded:?}");
        assert!(samples(&decoded).is_empty());
    }
    let negative = samples(&decode("thinkgear", &packet("80 02 F8 00")));
    assert_eq!(negative, [-2048.0 * MICROVOLTS_PER_COUNT]);
}

#[test]
fn meters_at_zero_or_with_a_poor_signal_are_missing() {
    for (payload, expected) in [
        ("02 00 04 00", "poor_signal=0"),
        ("04 30 05 30 02 1A", "poor_signal=26"),
    ] {
        assert_eq!(reports(&decode("thinkgear", &packet(payload))), expected);
    }
}

#[test]
fn poor_signal_gives_contact() {
    for (level, contact) in [
        (0, Contact::Good),
        (25, Contact::Poor),
        (200, Contact::Off),
        (255, Contact::Off),
    ] {
        assert_eq!(
            decode("thinkgear", &summary(level)).events[0],
            Event::Contact(contact)
        );
    }
}

#[test]
fn a_greeting_that_stops_mid_row_is_no_error() {
    let bytes = [
        hex("AA AA 02 BA 04 41 AA AA 02 BC 05 3E"),
        packet("80 01 07"),
        packet("80 02 01"),
    ]
    .concat();
    assert_eq!(decode("thinkgear", &bytes), Decoded::default());
}

#[test]
fn a_cut_packet_costs_no_good_one() {
    // The second lacks only its checksum, which would have been AA.
    for cut in ["AA AA 04", "AA AA 04 80 02 00 D3", "AA AA A9 83"] {
        let decoded = decode("thinkgear", &[hex(cut), raws(3)].concat());
        let good = samples(&decoded).into_iter().filter(|value| *value < 20.0);
        assert_eq!(good.count(), 3, "{cut}");
    }
}

#[test]
fn a_brainlinks_trailers_and_long_summary_are_no_errors() {
    let framed = |bytes: &[u8]| [bytes, b"##"].concat();
    let long = [&summary(200)[..35], &[0x5A; 13]].concat();
    let bytes = [framed(&raws(1)), framed(&long), framed(&raws(1))].concat();
    let decoded = decode("thinkgear", &bytes);
    assert_eq!(
        (
            samples(&decoded).len(),
            decoded.bad_frames,
            decoded.skipped_bytes
        ),
        (2, 0, 0)
    );
    assert!(decoded.events.contains(&Event::Contact(Contact::Off)));
}

#[test]
#[ignore = "needs COGFLOW_DATA"]
fn real_ble_notifications_have_their_type_at_index_two() {
    let folder = std::env::var("COGFLOW_DATA").expect("set COGFLOW_DATA to the data folder");
    let table = std::fs::read_to_string(format!("{folder}/thinkgear/packets.tsv")).unwrap();
    let rows = table
        .lines()
        .map(|line| line.split('\t').collect::<Vec<_>>());
    let notifications: Vec<_> = rows.filter(|row| row[1] == "ble_fff8").collect();
    assert_eq!(notifications.len(), 2);
    for row in notifications {
        let mut decoded = Decoded::default();
        decoder("mindwave-ble").decode(1, &hex(row[3]), &mut decoded);
        assert_eq!(reports(&decoded), row[4].replace("poor", "poor_signal"));
    }
}

fn host(table: &str) -> Host {
    Host::new("thinkgear", Probe::new(&options(table)))
}

#[test]
fn a_finished_headset_is_never_written_to() {
    let mut host = host("");
    host.run(20, |_, host| at_baud(57_600, host, raws(51)));
    host.run(100, |_, _| Vec::new());
    assert_eq!(host.baud(), 57_600);
    host.run(100, |_, _| vec![0x42; 400]);
    host.run(100, |_, _| summary(0));
    assert_eq!(host.sent, []);
}

#[test]
fn a_headset_switched_on_late_is_found_within_a_second() {
    for late in 0..45 {
        let mut host = host("");
        host.run(late, |_, _| Vec::new());
        host.run(10, |_, host| at_baud(57_600, host, raws(51)));
        assert!(host.samples > 0, "{late}");
        assert!(host.sent.iter().all(|(_, command)| command[0] >= 0xC0));
    }
}

#[test]
fn a_bluetooth_port_gets_no_dongle_commands() {
    let mut host = host("port = '/dev/rfcomm0'");
    host.run(100, |_, _| Vec::new());
    assert_eq!(host.sent, []);
}

#[test]
fn a_bare_board_is_switched_to_raw_again_after_losing_power() {
    for (table, baud) in [("", 9600), ("baud = 1200", 1200)] {
        let mut host = host(table);
        for _ in 0..2 {
            (host.sent, host.samples) = (Vec::new(), 0);
            host.run(150, |tenth, host| match tenth % 10 {
                _ if host.has_sent(baud, &[0x02]) => at_baud(57_600, host, raws(51)),
                0 => at_baud(baud, host, summary(0)),
                _ => Vec::new(),
            });
            assert!(host.samples > 0, "{table}");
        }
    }
}

#[test]
fn a_dongle_searches_again_until_it_has_the_headset() {
    let mut host = host("");
    host.run(25, |_, _| Vec::new());
    assert_eq!(host.sent, [(115_200, vec![0xC1]), (115_200, vec![0xC2])]);
    host.run(90, |_, _| packet("D4 01 01"));
    assert_eq!(host.sent.len(), 2);
    host.run(30, |_, _| packet("D4 01 00"));
    assert_eq!(host.sent[2..], vec![(115_200, vec![0xC2]); 3]);
    host.run(300, |_, _| raws(51));
    assert_eq!((host.sent.len(), host.baud()), (5, 115_200));
}

#[test]
fn a_dongle_that_was_already_connected_is_woken_after_being_plugged_in_again() {
    let mut host = host("");
    host.run(20, |_, host| at_baud(115_200, host, raws(51)));
    assert!(host.samples > 0 && host.sent.is_empty());
    host.reopen();
    host.run(10, |_, _| Vec::new());
    assert_eq!(host.sent, [(115_200, vec![0xC1]), (115_200, vec![0xC2])]);
}

#[test]
fn a_named_headset_replaces_the_one_that_the_dongle_has() {
    let mut host = host("headset_id = '05a1'");
    host.run(20, |_, _| raws(51));
    assert_eq!(
        host.sent,
        [(115_200, vec![0xC1]), (115_200, vec![0xC0, 0x05, 0xA1])]
    );
}
