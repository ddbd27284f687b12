//! Replay gives what subscribers got.

use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::{Client, Daemon, Pty, cogflow, replay, skin_station, succeeds};

/// A headset on a head: 10 Hz waves in noise, and a good summary each second.
fn headset_bytes(seconds: u32) -> Vec<u8> {
    let packet = |payload: &[u8]| {
        let sum = payload
            .iter()
            .fold(0_u8, |sum, byte| sum.wrapping_add(*byte));
        [
            &[0xAA, 0xAA, u8::try_from(payload.len()).unwrap()],
            payload,
            &[!sum],
        ]
        .concat()
    };
    let mut noise = 1_u32;
    let samples = (0..seconds * 512).flat_map(|n| {
        noise = noise.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let wave = i16::try_from((n % 52).abs_diff(26) * 4 + (noise >> 27)).unwrap();
        let [high, low] = wave.to_be_bytes();
        let summary = [&[0x02, 0, 0x83, 24][..], &[1; 24], &[0x04, 50, 0x05, 50]].concat();
        [
            packet(&[0x80, 2, high, low]),
            if n % 512 == 511 {
                packet(&summary)
            } else {
                Vec::new()
            },
        ]
        .concat()
    });
    samples.collect()
}

#[test]
fn replay_is_exact_through_dropouts_overflow_context_and_a_session_started_mid_run() {
    let folder = tempdir().unwrap();
    let sensor = Pty::skin_sensor(&folder.path().join("gsr"));
    let mut headset = Pty::plug(&folder.path().join("eeg"));
    headset.play(headset_bytes(200), 4132);
    let config = skin_station("") + "eeg = { driver = 'thinkgear', port = 'eeg' }";
    let mut daemon = Daemon::start(folder.path(), &config);
    let mut client = daemon.connect();
    client
        .request(&json!({"cmd": "subscribe", "topics": ["state", "change", "events", "samples"]}));
    client.wait_for("samples", |run| run["sensor"] == "eeg");

    let started =
        client.request(&json!({"cmd": "start_session", "participant": "P1", "skill": "medium"}));
    client.wait_for("state", |state| state["status"] == "ok");
    client.request(&json!({"cmd": "set_context", "difficulty": "high"}));
    client.request(&json!({"cmd": "answer", "correct": false}));
    drop(sensor);
    client.wait_for("state", |state| {
        state["sensors"]["gsr"]["status"] == "disconnected"
    });
    client.request(&json!({"cmd": "subscribe", "topics": ["state", "change", "events"]}));
    let _sensor = Pty::skin_sensor(&folder.path().join("gsr"));
    headset.play(headset_bytes(120), 4132 * 60);
    client.request(&json!({"cmd": "baseline"}));
    client.wait_for("state", |state| state["sensors"]["gsr"]["status"] == "ok");
    let status = client.request(&json!({"cmd": "status"}));
    assert!(
        status["stations"][0]["sensors"]["eeg"]["ring_overflows"].as_u64() > Some(0),
        "{status}"
    );
    client.request(&json!({"cmd": "stop_session"}));
    daemon.stop();

    let session = PathBuf::from(started["file"].as_str().unwrap());
    let id = started["session"].as_str().unwrap();
    let heard = |kinds: &[&str]| -> Vec<String> {
        let is_kind = |line: &str| {
            kinds
                .iter()
                .any(|kind| line.starts_with(&format!("{{\"type\":\"{kind}\"")))
        };
        client
            .lines
            .iter()
            .filter(|line| is_kind(line) && line.contains(id))
            .cloned()
            .collect()
    };
    assert_eq!(replay(&session, "state,events"), heard(&["state", "event"]));
    let first_run = &replay(&session, "samples")[0];
    assert!(client.lines.contains(first_run), "{first_run}");

    let under_paper = succeeds(
        cogflow()
            .arg("replay")
            .arg(&session)
            .args(["--model", "paper"]),
    );
    assert_eq!(under_paper.lines().count(), heard(&["state"]).len());
    assert!(
        under_paper
            .lines()
            .all(|line| line.contains(r#""name":"paper""#))
    );

    let socket = folder.path().join("replay.sock");
    let mut server = cogflow();
    server
        .arg("replay")
        .arg(&session)
        .arg("--socket")
        .arg(&socket)
        .args(["--speed", "10"]);
    let mut server = server.stderr(Stdio::null()).spawn().unwrap();
    let mut tutor = Client::connect(&socket);
    assert_eq!(tutor.receive().unwrap()["source"], "replay");
    tutor.send_line(r#"{"cmd":"mark","label":"x"}"#);
    let messages: Vec<Value> = std::iter::from_fn(|| tutor.receive()).collect();
    assert!(server.wait().unwrap().success());
    assert!(
        messages
            .iter()
            .any(|message| message["code"] == "read_only")
    );
    tutor
        .lines
        .retain(|line| line.starts_with(r#"{"type":"state""#));
    assert_eq!(tutor.lines, heard(&["state"]));
}
