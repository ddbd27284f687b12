//! `cogflow session`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::tempdir;

use crate::support::{Daemon, Pty, cogflow, fails, replay, skin_station, succeeds};

#[test]
fn an_operators_day_from_start_to_deletion() {
    let folder = tempdir().unwrap();
    let _sensor = Pty::skin_sensor(&folder.path().join("gsr"));
    let mut daemon = Daemon::start(folder.path(), &skin_station(""));
    let (socket, data_dir) = (daemon.socket.clone(), daemon.data_dir.clone());
    let session = |words: &[&str]| -> Command {
        let mut command = cogflow();
        command
            .arg("session")
            .args(words)
            .env("COGFLOW_SOCKET", &socket);
        command
    };
    let mut client = daemon.connect();
    let unnamed =
        client.wait_for("state", |state| state["features"]["gsr"].is_object())["session"].clone();
    let unnamed = unnamed.as_str().unwrap();
    assert!(fails(&mut session(&["assign", unnamed, "P2"])).contains("being recorded"));
    assert!(fails(&mut session(&["start", "../P1"])).contains("participant id"));

    succeeds(&mut session(&["start", "P1", "--skill", "high"]));
    succeeds(&mut session(&["baseline"]));
    succeeds(&mut session(&["difficulty", "low"]));
    succeeds(&mut session(&["mark", "=block \u{1b}[2J one"]));
    let state = client.wait_for("state", |state| {
        state["participant"] == "P1" && state["status"] == "ok"
    });
    assert_eq!(state["baseline"]["source"], "command");
    succeeds(&mut session(&["label", "flow", "--last", "2"]));
    assert!(
        fails(&mut session(&["label", "flow", "--from", "9000"])).contains("the session runs from")
    );
    let summary = succeeds(&mut session(&["stop"]));
    for part in [
        "with a posterior",
        "gsr:",
        " Hz, ",
        "markers: 1, labels: 1",
        "1 x =block",
    ] {
        assert!(
            summary.contains(part) && !summary.contains('\u{1b}'),
            "{summary}"
        );
    }
    assert!(fails(&mut session(&["mark", "late"])).contains("not recording"));

    let before = fs::read(data_dir.join(format!("_unnamed/{unnamed}.mcap"))).unwrap();
    succeeds(&mut session(&[
        "label",
        "boredom",
        "--from",
        "0",
        "--session",
        unnamed,
    ]));
    let moved = succeeds(&mut session(&["assign", unnamed, "P2"]));
    let moved = Path::new(moved.trim());
    assert_eq!(
        (moved.parent().unwrap(), fs::read(moved).unwrap()),
        (&*data_dir.join("P2"), before)
    );
    assert!(
        replay(moved, "events")
            .last()
            .unwrap()
            .contains(r#""state":"boredom""#)
    );
    assert!(succeeds(&mut session(&["show", unnamed])).contains("labels: 1"));
    daemon.stop();

    let exported = data_dir.with_file_name("exported");
    succeeds(
        cogflow()
            .args(["export", "--format", "csv", "-o"])
            .args([&*exported, moved]),
    );
    let events = fs::read_to_string(exported.join("events.csv")).unwrap();
    assert!(events.contains("P2"), "{events}");

    let stored = |words: &[&str]| {
        let mut command = session(words);
        command.arg("--data-dir").arg(&data_dir);
        command
    };
    let listed = || -> Vec<Value> {
        let lines = succeeds(&mut stored(&["list", "--json"]));
        lines
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()["participant"].clone())
            .collect()
    };
    assert_eq!(listed(), ["P2", "P1"]);
    assert!(fails(&mut stored(&["delete", "P2"])).contains("--yes"));
    succeeds(&mut stored(&["delete", "P2", "--yes"]));
    assert_eq!(listed(), ["P1"]);
    assert!(!data_dir.join("P2").exists());
    assert!(fails(&mut session(&["stop"])).contains("no daemon"));
}
