//! `cogflow export`. `checks/test_export.py` reads XDF and EDF+ back with independent tools.

use std::fs;
use std::iter::{once, repeat_n};
use std::os::unix::fs::PermissionsExt;

use cogflow::flow::{Model, Settings};
use cogflow::session::{Encoder, Header, Record};
use cogflow_drivers::{Format, Input, InputEvent, Sensor};

use crate::import::{Job, count_files, skin};
use crate::support::{fails, succeeds};

const EVENTS: &str = r#"time_s,event,label,difficulty,skill,state,from,to,correct,response_s,ratings,data
-2.0,context,,low,unknown,,,,,,,
1.0,mark,'=1+1,,,,,,,,,"{""trial"":3}"
2.0,mark,"''tis a, ""quote"";'@A1
'-2",,,,,,,,,'-4
3.0,mark,NA,,,,,,,,,
4.0,label,,,,flow,4.0,9.5,,,"{""focus"":4.0}",
5.0,answer,,high,,,,,false,1.25,,
6.0,baseline,,,,,,,,,,
7.0,context,,unknown,medium,,,,,,,
"#;

fn session() -> Job {
    let mut job = Job::new(&[
        ("gsr", skin(0.0, 40).as_bytes()),
        ("events", EVENTS.as_bytes()),
    ]);
    job.command.args(["--baseline-s", "5"]);
    job.run()
}

#[test]
fn an_export_imports_back_to_the_same_tables() {
    let first = session();
    assert!(
        first.table("events").starts_with(EVENTS),
        "{}",
        first.table("events")
    );
    assert!(first.table("events").contains("baseline_taken"));
    assert!(
        first
            .table("states")
            .lines()
            .last()
            .unwrap()
            .starts_with("40.0,40.0,ok,")
    );

    let mut second = Job::new(&[
        ("gsr", first.table("gsr").as_bytes()),
        ("events", first.table("events").as_bytes()),
    ]);
    second.command.args(["--baseline-s", "5"]);
    let second = second.run();
    for name in ["gsr", "events", "states"] {
        assert_eq!(first.table(name), second.table(name));
    }
}

#[test]
fn a_formula_in_a_marker_stays_text() {
    let events = "time_s,label\n1,=SUM(A1)\n2,a;+1\n";
    let job = Job::new(&[
        ("gsr", skin(0.0, 3).as_bytes()),
        ("events", events.as_bytes()),
    ])
    .run();
    assert!(job.table("events").contains("1.0,mark,'=SUM(A1),"));
    assert!(job.table("events").contains("2.0,mark,a;'+1,"));
}

#[test]
fn exports_are_private_and_never_overwritten() {
    let job = session();
    let mode = |name| job.path(name).metadata().unwrap().permissions().mode() & 0o777;
    succeeds(&mut job.export("xdf"));
    succeeds(&mut job.export("edf"));
    assert_eq!(
        ["csv", "csv/gsr.csv", "xdf", "edf"].map(mode),
        [0o700, 0o600, 0o600, 0o600]
    );
    for format in ["csv", "xdf", "edf"] {
        assert!(fails(&mut job.export(format)).contains("exists already"));
    }
}

#[test]
fn a_failed_export_leaves_nothing() {
    let job = Job::new(&[("ppg", b"time_s,value\n0.0,1e12\n0.1,1e12\n")]).run();
    let before = count_files(job.folder.path());
    assert!(fails(&mut job.export("edf")).contains("too large for EDF"));
    assert_eq!(count_files(job.folder.path()), before);
}

#[test]
fn a_session_cut_short_exports_what_it_holds_and_says_so() {
    let job = session();
    let whole = job.table("gsr");
    let bytes = fs::read(job.path("s.mcap")).unwrap();
    fs::write(job.path("s.mcap"), &bytes[..bytes.len() * 4 / 5]).unwrap();
    fs::remove_dir_all(job.path("csv")).unwrap();
    let output = job.export("csv").output().unwrap();
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("unfinished")
    );
    assert!(whole.starts_with(&job.table("gsr")));
    assert_eq!(job.table("gsr").lines().count(), 1 + 30 * 4);
}

#[test]
fn a_chest_strap_gives_beats_in_place_of_samples() {
    // 60 bpm and one RR interval of 1024/1024 s, as the heart-rate service sends them.
    let notification = InputEvent::Bytes {
        channel: 0,
        data: vec![0x10, 60, 0x00, 0x04],
    };
    let opened = InputEvent::Opened(Format::named("heart-rate").unwrap());
    let model = Model::load("paper").unwrap();
    let header = Header::imported(0.0, &[Sensor::Ppg], &model, Settings::default());
    let records: Vec<_> = (once(opened).chain(repeat_n(notification, 10)).zip(1..))
        .map(|(event, number)| {
            let at = header.timeline.origin.offset_by(f64::from(number));
            Record::Input {
                sensor: Sensor::Ppg,
                number,
                input: Input { at, event },
            }
        })
        .collect();
    let (mut encoder, opening) = Encoder::new(&header);
    let job = Job::new(&[]);
    fs::write(
        job.path("s.mcap"),
        [opening, encoder.chunk(&records), encoder.finish()].concat(),
    )
    .unwrap();

    for format in ["csv", "xdf", "edf"] {
        succeeds(&mut job.export(format));
    }
    assert_eq!(
        job.table("beats"),
        "time_s\n2.0\n3.0\n4.0\n5.0\n6.0\n7.0\n8.0\n9.0\n10.0\n"
    );
    assert_eq!(job.table("ppg"), "time_s,value\n");
    for format in ["xdf", "edf"] {
        let bytes = fs::read(job.path(format)).unwrap();
        assert_eq!(bytes.windows(4).filter(|text| text == b"beat").count(), 9);
    }
}
