use super::line::{Unreadable, reading};
use super::*;
use crate::protocol::testing::{Host, at_baud, decode, options, samples};

#[test]
fn the_reading_is_found_however_a_sketch_prints_it() {
    let lines = [
        ("431", None, Ok(431.0)),
        ("GSR Average 431", None, Ok(431.0)),
        ("gsr: 5.25uS", None, Ok(5.25)),
        ("\u{feff}\"5.25\"", None, Ok(5.25)),
        ("431 , 2.10", Some(2), Ok(2.1)),
        ("400,162857,6.14,1200", Some(3), Ok(6.14)),
        ("400;6,14", Some(2), Ok(6.14)),
        ("raw=400 uS=6.14", Some(2), Ok(6.14)),
        ("400,1200", Some(1), Ok(400.0)),
        ("Sensor 1: 5.25", None, Ok(5.25)),
        ("GSR,5.25", None, Ok(5.25)),
        ("gsr\t5.25", None, Ok(5.25)),
        (r#"{"gsr":5.25,"ms":70}"#, None, Ok(5.25)),
        ("nan,5.25", Some(2), Ok(5.25)),
        ("5,25", None, Err(Unreadable::Ambiguous)),
        ("400,,1200", Some(2), Err(Unreadable::NoSuchColumn)),
        ("raw,ohms,uS", Some(3), Err(Unreadable::NoNumber)),
        ("# rate 100", None, Err(Unreadable::NoNumber)),
        ("$GPGGA,123519,4807.038", None, Err(Unreadable::NoNumber)),
    ];
    for (line, column, expected) in lines {
        assert_eq!(reading(line.as_bytes(), column), expected, "{line}");
    }
}

fn convert(table: &str, line: &str) -> Vec<Event> {
    let (mut readings, mut out) = (Readings::new(&options(table)), Decoded::default());
    readings.decode(0, format!("\n{line}\n").as_bytes(), &mut out);
    out.events
}

#[test]
fn every_unit_becomes_microsiemens() {
    let readings = [
        ("", "10"),
        ("unit = 'ohms'", "1e5"),
        ("unit = 'kilohms'", "100"),
        ("unit = 'grove'\nopen_circuit = 500", "331.333333333333"),
        ("unit = 'grove'\nadc_bits = 12", "1365.33333333333"),
    ];
    for (table, line) in readings {
        let events = convert(table, line);
        let is_ten = matches!(events[1], Event::Sample(value) if (value - 10.0).abs() < 1e-9);
        assert!(is_ten, "{table}: {events:?}");
    }
}

#[test]
fn an_impossible_reading_is_no_contact_and_no_sample() {
    let readings = [
        ("unit = 'grove'\nopen_circuit = 5", "11"),
        ("unit = 'grove'", "512"),
        ("unit = 'ohms'", "0"),
        ("unit = 'ohms'", "inf"),
        ("", "-3"),
        ("", "nan"),
    ];
    for (table, line) in readings {
        assert_eq!(
            convert(table, line),
            [Event::Contact(Contact::Off), Event::Blank]
        );
    }
    assert_eq!(
        convert("unit = 'grove'", "503")[0],
        Event::Contact(Contact::Off)
    );
    assert_eq!(
        convert("unit = 'grove'\nopen_circuit = 512", "503")[0],
        Event::Contact(Contact::Good)
    );
    assert_eq!(convert("", "431")[0], Event::Contact(Contact::Poor));
}

#[test]
fn boot_messages_and_status_lines_are_no_readings() {
    let lines =
        "ets Jun  8 2016 00:22:57\nCalibrating for 5 seconds\nGSR: 1\nBattery: 87\nGSR: 2\n3\n";
    let decoded = decode("gsr-serial", lines.as_bytes());
    assert_eq!(
        (samples(&decoded), decoded.bad_frames),
        (vec![1.0, 2.0, 3.0], 3)
    );
    assert_eq!(
        samples(&decode("gsr-serial", b"value 1\nvalue 2\nvalue 3\n")),
        [2.0, 3.0]
    );
}

#[test]
fn a_board_that_boots_slowly_and_greets_keeps_its_baud_rate() {
    let mut host = Host::new("gsr-serial", BaudSearch::new(&options("")));
    host.run(30, |_, _| Vec::new());
    host.run(1, |_, _| b"Starting up\nGSR sketch\n".to_vec());
    host.run(50, |_, _| Vec::new());
    assert_eq!(host.baud(), 9600);
}

#[test]
fn an_endless_line_is_discarded() {
    let decoded = decode("gsr-serial", &[&[b'1'; 10_000][..], b"\n2"].concat());
    assert_eq!((samples(&decoded), decoded.bad_frames), (vec![2.0], 1));
}

#[test]
fn the_baud_rate_changes_for_junk_and_not_for_silence() {
    let mut host = Host::new("gsr-serial", BaudSearch::new(&options("")));
    host.run(100, |_, _| Vec::new());
    assert_eq!(host.baud(), 9600);
    host.run(100, |_, host| at_baud(57_600, host, b"5.5\n".to_vec()));
    assert_eq!((host.baud(), host.sent.len()), (57_600, 0));
}
