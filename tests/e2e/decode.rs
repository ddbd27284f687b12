//! `cogflow decode`.

use std::f64::consts::TAU;
use std::fs;
use std::path::Path;
use std::process::Stdio;

use tempfile::NamedTempFile;

use crate::support::{cogflow, fails, real_data, succeeds};

fn file_of(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    file
}

fn decode(arguments: &str, file: &Path) -> std::process::Command {
    let mut command = cogflow();
    command
        .args(["decode", "--driver"])
        .args(arguments.split(' '))
        .arg(file);
    command
}

fn column(csv: &str, index: usize) -> Vec<f64> {
    let cells = csv
        .lines()
        .skip(1)
        .map(|row| row.split(',').nth(index).unwrap());
    cells.map(|cell| cell.trim().parse().unwrap()).collect()
}

#[test]
fn samples_go_to_standard_output_and_counts_to_standard_error() {
    let capture =
        file_of(b"\xAA\xAA\x04\xAA\xAA\x04\x80\x02\x00\x52\x2B\xAA\xAA\x04\x80\x02\xFE\xD8\xA7");
    let output = decode("thinkgear", capture.path()).output().unwrap();
    assert_eq!(
        output.stdout,
        b"time_s,value\n0,18.0154\n0.001953125,-65.0312\n"
    );
    let counts = String::from_utf8(output.stderr).unwrap();
    assert!(
        counts.contains("2 samples") && counts.contains("1 bad frames"),
        "{counts}"
    );
}

#[test]
fn lines_are_converted_and_a_missing_reading_keeps_its_place() {
    let capture = file_of(b"\xEF\xBB\xBFms,ohms\r\n0,100000\r\n\r\n250,0\r\n500,50000");
    let mut command = decode(
        "gsr-serial --unit ohms --column 2 --line-rate-hz 4",
        capture.path(),
    );
    assert_eq!(succeeds(&mut command), "time_s,value\n0,10\n0.5,20\n");
}

#[test]
fn a_stereo_float_wav_that_was_cut_short_is_read() {
    let file = NamedTempFile::new().unwrap();
    let spec = hound::WavSpec {
        channels: 2,
        sample_rate: 44_100,
        bits_per_sample: 32,
        sample_format: hound::SampleFormat::Float,
    };
    let mut wav = hound::WavWriter::create(&file, spec).unwrap();
    for index in 0..44_100 {
        #[expect(clippy::cast_possible_truncation, reason = "the file holds f32")]
        let level = (TAU * 2102.0 * f64::from(index) / 44_100.0).sin() as f32;
        wav.write_sample(0.2 * level).unwrap();
        wav.write_sample(0.0).unwrap();
    }
    wav.finalize().unwrap();
    file.as_file().set_len(250_001).unwrap();

    let csv = succeeds(&mut decode("esense", file.path()));
    assert_eq!(column(&csv, 0), [0.0, 0.2, 0.4]);
    assert!(
        column(&csv, 1)
            .iter()
            .all(|value| (value - 10.0).abs() < 1e-3)
    );
}

#[test]
fn the_wrong_file_or_option_is_refused_with_a_remedy() {
    let text = file_of(b"5,25\n5,26\n");
    let mistakes = [
        ("thinkgear", "check --driver"),
        ("cms50", "check --driver"),
        ("esense", "not a usable WAV file"),
        ("gsr-serial", "set `column`"),
        ("gsr-serial --unit volts", "one of microsiemens"),
        ("cms50 --unit ohms", "does not apply"),
    ];
    for (arguments, remedy) in mistakes {
        let message = fails(&mut decode(arguments, text.path()));
        assert!(message.contains(remedy), "{message}");
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let capture = file_of(&b"5.5\n".repeat(50_000));
    let mut command = decode("gsr-serial", capture.path());
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
#[ignore = "needs COGFLOW_DATA"]
fn real_headsets_give_the_reference_parsers_counts() {
    let captures = [
        ("clean_322s", 165_093, 11_942_641.0, 322, 0),
        ("offhead_then_worn_265s", 135_717, 4_118_976.0, 265, 0),
        ("vendor_offhead_46s", 23_708, 1_213_383.0, 47, 0),
        ("vendor_one_bad_checksum_5s", 2536, 106_491.0, 5, 1),
        ("mains_hum_175s", 89_952, 1_622_920.0, 175, 0),
        ("mobile2_connect_60s", 30_802, 1_781_128.0, 60, 5),
        ("timed_33s", 16_896, 937_783.0, 33, 0),
    ];
    for (name, samples, sum, summaries, bad) in captures {
        let capture = real_data(&format!("thinkgear/{name}.bin"));
        let output = decode("thinkgear", &capture).output().unwrap();
        let microvolts = column(&String::from_utf8(output.stdout).unwrap(), 1);
        assert_eq!(microvolts.len(), samples);
        assert!((microvolts.iter().sum::<f64>() / 0.2197 - sum).abs() < 0.01);
        let counts = String::from_utf8(output.stderr).unwrap();
        assert!(
            counts.contains(&format!(" {summaries} summaries, {bad} bad")),
            "{counts}"
        );
    }
}

#[test]
#[ignore = "needs COGFLOW_DATA"]
fn real_oximeters_give_their_waves() {
    let captures = [
        ("cms50dplus_v7_startup_fingerout", ""),
        ("cms50dplus_v7_steady", ""),
        ("cms50e_v7_steady", ""),
        ("cms50e_hid_live", "_reports"),
    ];
    for (name, suffix) in captures {
        let csv = succeeds(&mut decode(
            "cms50",
            &real_data(&format!("cms50/{name}{suffix}.bin")),
        ));
        let expected = fs::read_to_string(real_data(&format!("cms50/{name}.decoded.csv")));
        assert_eq!(column(&csv, 1), column(&expected.unwrap(), 1));
    }
}

#[test]
#[ignore = "needs COGFLOW_DATA"]
fn a_real_hid_oximeter_gives_all_of_pulseoxdls_readings() {
    let capture = real_data("cms50/cms50e_hid_live_reports.bin");
    let readings = column(&succeeds(&mut decode("cms50 --reports", &capture)), 2);
    let reference =
        fs::read_to_string(real_data("cms50/cms50e_hid_live_expected_1hz.csv")).unwrap();
    let rows = column(&reference, 3).into_iter().zip(column(&reference, 2));
    let expected: Vec<_> = rows.flat_map(<[f64; 2]>::from).collect();
    assert_eq!(expected.len(), 2 * 212);
    assert_eq!(readings, expected);
}
