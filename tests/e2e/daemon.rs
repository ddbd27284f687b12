//! Starting, recording and stopping.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::path::Path;

use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::{
    Daemon, PATIENCE, Pty, cogflow, eventually, fails, real_data, replay, skin_station,
};

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[test]
#[ignore = "needs COGFLOW_DATA"]
fn real_captures_give_a_posterior_and_a_session_with_every_sample() {
    let folder = tempdir().unwrap();
    let (eeg, ppg) = (folder.path().join("eeg"), folder.path().join("ppg"));
    let (mut headset, mut oximeter) = (Pty::plug(&eeg), Pty::plug(&ppg));
    let config = "baseline_s = 3\n[[station]]\nname = 'a'\n\
        eeg = { driver = 'thinkgear', port = 'eeg' }\nppg = { driver = 'cms50', port = 'ppg' }";
    let mut daemon = Daemon::start(folder.path(), config);
    let mut client = daemon.connect();
    client.wait_for("state", |_| true);
    headset.play(
        fs::read(real_data("thinkgear/timed_33s.bin")).unwrap(),
        4132,
    );
    oximeter.play(
        fs::read(real_data("cms50/cms50dplus_v7_startup_fingerout.bin")).unwrap(),
        540,
    );

    let state = client.wait_for("state", |state| {
        state["status"] == "ok" && state["features"]["ppg"]["heart_rate_bpm"].is_number()
    });
    let total: f64 = state["posterior"]
        .as_object()
        .unwrap()
        .values()
        .filter_map(Value::as_f64)
        .sum();
    assert!((total - 1.0).abs() < 1e-9, "{state}");
    client.wait_for("state", |state| {
        state["sensors"]["ppg"]["status"] == "no_contact"
    });
    eventually("the capture's end", || {
        let status = client.request(&json!({"cmd": "status"}));
        std::thread::sleep(std::time::Duration::from_millis(200));
        (status["stations"][0]["sensors"]["eeg"]["samples"] == 16_896).then_some(())
    });
    daemon.stop();

    let samples = replay(&daemon.sessions()[0], "samples");
    let count = |sensor: &str| -> usize {
        let messages = samples
            .iter()
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        messages
            .filter(|run| run["sensor"] == sensor)
            .map(|run| run["values"].as_array().unwrap().len())
            .sum()
    };
    assert_eq!((count("eeg"), count("ppg")), (16_896, 1617));
}

#[test]
fn it_records_privately_from_the_first_data_and_closes_on_sigint() {
    let folder = tempdir().unwrap();
    let mut daemon = Daemon::start(folder.path(), &skin_station(""));
    let mut client = daemon.connect();
    let state = client.wait_for("state", |state| {
        state["sensors"]["gsr"]["status"] == "disconnected"
    });
    assert_eq!(
        (&state["status"], &state["posterior"]),
        (&json!("no_signal"), &Value::Null)
    );
    assert!(daemon.sessions().is_empty(), "no data, no file");

    let _sensor = Pty::skin_sensor(&folder.path().join("gsr"));
    client.wait_for("state", |state| state["status"] == "ok");
    assert_eq!(mode(&daemon.socket), 0o600);
    daemon.signal(Signal::INT);
    assert!(daemon.process.wait().unwrap().success());

    let [session] = &daemon.sessions()[..] else {
        panic!("expected one session")
    };
    assert_eq!(
        (mode(session), mode(session.parent().unwrap())),
        (0o600, 0o700)
    );
    assert!(fs::read(session).unwrap().ends_with(b"\x89MCAP0\r\n"));
    assert!(!daemon.socket.exists());
}

#[test]
fn flags_alone_run_a_station_whose_devices_are_missing() {
    let folder = tempdir().unwrap();
    let mut command = cogflow();
    command.current_dir(folder.path()).args([
        "run",
        "--eeg",
        "./eeg",
        "--ppg",
        "./ppg",
        "--participant",
        "P1",
    ]);
    let mut daemon = Daemon::spawn(folder.path(), &mut command);
    let state = daemon.connect().wait_for("state", |state| {
        state["sensors"]["ppg"]["status"] == "disconnected"
    });
    assert!(state["sensors"]["eeg"]["advice"].is_string() && state["sensors"].get("gsr").is_none());
    assert_eq!(state["participant"], "P1");
    daemon.stop();
}

#[test]
fn a_stale_socket_is_replaced_and_a_live_one_is_an_error() {
    let folder = tempdir().unwrap();
    drop(UnixListener::bind(folder.path().join("cogflow.sock")).unwrap());
    let daemon = Daemon::start(folder.path(), &skin_station(""));
    daemon.connect().wait_for("hello", |hello| {
        hello["protocol"] == 1 && hello["source"] == "live"
    });

    let second = |socket: &str| {
        let flags = [
            "run",
            "--config",
            "daemon.toml",
            "--data-dir",
            "other",
            "--socket",
            socket,
        ];
        fails(cogflow().current_dir(folder.path()).args(flags))
    };
    assert!(second("cogflow.sock").contains("already running"));
    assert!(second("daemon.toml").contains("a file is in the way"));
    daemon.connect().wait_for("state", |_| true);
}

#[test]
fn a_bad_config_names_its_line() {
    let folder = tempdir().unwrap();
    let config = folder.path().join("bad.toml");
    fs::write(&config, skin_station("modle = 'paper'")).unwrap();
    let message = fails(cogflow().arg("run").arg("--config").arg(config));
    assert!(
        message.contains("line 2") && message.contains("`model`"),
        "{message}"
    );
}

#[test]
fn nothing_of_the_last_participant_carries_over() {
    let folder = tempdir().unwrap();
    let _sensor = Pty::skin_sensor(&folder.path().join("gsr"));
    let mut daemon = Daemon::start(folder.path(), &skin_station("record = 'on_command'"));
    let mut client = daemon.connect();
    let state = client.wait_for("state", |state| state["features"]["gsr"].is_object());
    assert_eq!(
        (&state["session"], &state["recording"]),
        (&Value::Null, &json!("off"))
    );
    assert_eq!(
        client.try_request(&json!({"cmd": "mark", "label": "x"}))["code"],
        "not_recording"
    );

    let first = client.request(&json!({"cmd": "start_session", "participant": "P1", "iq": 120}));
    client.request(&json!({"cmd": "set_context", "difficulty": "high"}));
    let state = client.wait_for("state", |state| state["status"] == "ok");
    assert_eq!(
        state["context"],
        json!({"difficulty": "high", "skill": "high"})
    );
    assert!(state["expected"].is_object() && state["outcome"]["contradiction"].is_number());

    let second = client.request(&json!({"cmd": "start_session", "participant": "P2"}));
    let state = daemon.connect().wait_for("state", |_| true);
    assert_eq!(state["session"], second["session"], "a newcomer's first");
    assert!(
        state["posterior"].is_null() && state["expected"].is_null(),
        "{state}"
    );
    let late = json!({"cmd": "mark", "label": "x", "session": first["session"]});
    assert_eq!(client.try_request(&late)["code"], "wrong_session");

    client.request(&json!({"cmd": "stop_session"}));
    client.wait_for("state", |state| state["recording"] == "off");
    let answered = client.request(&json!({"cmd": "answer", "correct": true}));
    assert!(answered["warning"].as_str().unwrap().contains("not stored"));
    daemon.stop();
    let files =
        [&first, &second].map(|reply| Path::new(reply["file"].as_str().unwrap()).to_owned());
    assert_eq!(daemon.sessions(), files);
}

#[test]
fn a_forgotten_swap_does_not_merge_two_people() {
    let folder = tempdir().unwrap();
    let sensor = Pty::skin_sensor(&folder.path().join("gsr"));
    let mut daemon = Daemon::start(folder.path(), &skin_station("off_body_s = 4"));
    let mut client = daemon.connect();
    client.request(&json!({"cmd": "start_session", "participant": "P1", "skill": "low"}));
    client.wait_for("state", |state| state["sensors"]["gsr"]["status"] == "ok");
    drop(sensor);
    client.wait_for("state", |state| state["session"].is_null());

    let _sensor = Pty::skin_sensor(&folder.path().join("gsr"));
    let state = client.wait_for("state", |state| state["session"].is_string());
    assert!(
        state["participant"].is_null() && state["context"]["skill"].is_null(),
        "{state}"
    );
    daemon.stop();
}

#[test]
fn a_stopped_process_skips_its_missed_seconds_and_logs_the_pause() {
    let folder = tempdir().unwrap();
    let daemon = Daemon::start(folder.path(), &skin_station(""));
    let mut client = daemon.connect();
    client.request(&json!({"cmd": "subscribe", "topics": ["events"]}));
    daemon.signal(Signal::STOP);
    std::thread::sleep(std::time::Duration::from_secs(6));
    daemon.signal(Signal::CONT);
    client.wait_for("event", |event| event["event"] == "paused");
}

#[test]
fn systemd_is_told_of_readiness_each_tick_and_the_end() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("notify");
    let manager = UnixDatagram::bind(&path).unwrap();
    manager.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut command = cogflow();
    command
        .current_dir(folder.path())
        .env("NOTIFY_SOCKET", &path)
        .args(["run", "--eeg", "./eeg"]);
    let daemon = Daemon::spawn(folder.path(), &mut command);

    let wait_for = |wanted: &str| {
        let mut note = [0; 64];
        while !manager
            .recv(&mut note)
            .map(|len| note[..len].starts_with(wanted.as_bytes()))
            .unwrap()
        {}
    };
    wait_for("READY=1");
    assert!(daemon.socket.exists());
    wait_for("WATCHDOG=1");
    wait_for("WATCHDOG=1");
    daemon.signal(Signal::TERM);
    wait_for("STOPPING=1");
}
