//! Crashes, damaged files and full disks.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use cogflow::session::{self, Playback, Step};
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, prlimit};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::support::{Daemon, Pty, cogflow, eventually, fails, replay, skin_station};

/// A finished session of at least `seconds`.
fn recorded(seconds: u64) -> (TempDir, PathBuf) {
    let folder = tempdir().unwrap();
    let _sensor = Pty::skin_sensor(&folder.path().join("gsr"));
    let mut daemon = Daemon::start(folder.path(), &skin_station("model = 'paper'"));
    daemon.connect().wait_for("state", |state| {
        state["seq"].as_u64() >= Some(seconds) && state["features"]["gsr"].is_object()
    });
    daemon.stop();
    let session = daemon.sessions().remove(0);
    (folder, session)
}

/// The states as published, and the number of losses reported.
fn published(session: &Path) -> anyhow::Result<(Vec<Vec<u8>>, usize)> {
    let mut playback = Playback::as_recorded(session)?;
    let mut states = Vec::new();
    while let Some(step) = playback.next_step()? {
        if let Step::Published(json) = step {
            states.push(json.to_vec());
        }
    }
    Ok((states, playback.losses().len()))
}

/// Waits until what a restart would carry on for `desk-1` is as wanted, and gives the memo's file.
fn remembered(daemon: &Daemon, is_wanted: impl Fn(&Value) -> bool) -> PathBuf {
    eventually("the memo", || {
        let files = fs::read_dir(&daemon.data_dir)
            .unwrap()
            .map(|entry| entry.unwrap().path());
        files
            .filter(|path| path.extension().is_some_and(|ending| ending == "json"))
            .find(|path| {
                let memo: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
                is_wanted(&memo["stations"]["desk-1"]["recording"]["carried"])
            })
    })
}

fn make_stale(memo: &Path) {
    let then = SystemTime::now() - Duration::from_secs(31);
    File::open(memo).unwrap().set_modified(then).unwrap();
}

/// Where each chunk ends, by MCAP's record framing alone.
fn chunk_ends(file: &[u8]) -> Vec<usize> {
    let (mut ends, mut offset) = (Vec::new(), 8);
    while offset < file.len() - 8 {
        let opcode = file[offset];
        offset += 9 + usize::from_le_bytes(file[offset + 1..offset + 9].try_into().unwrap());
        ends.extend((opcode == 0x06).then_some(offset));
    }
    ends
}

#[test]
fn a_file_cut_at_any_byte_gives_every_whole_chunk() {
    let (folder, session) = recorded(3);
    let whole = fs::read(&session).unwrap();
    let (all, _) = published(&session).unwrap();
    let ends = chunk_ends(&whole);

    let cut = folder.path().join("cut.mcap");
    let file = File::create(&cut).unwrap();
    fs::write(&cut, &whole).unwrap();
    let mut kept = all.len();
    for len in (0..whole.len()).rev() {
        file.set_len(len as u64).unwrap();
        let Ok((states, losses)) = published(&cut) else {
            assert!(len < ends[0], "unreadable at {len}");
            continue;
        };
        assert_eq!(states, all[..states.len()]);
        assert!(
            states.len() == kept || ends.contains(&(len + 1)),
            "lost more at {len}"
        );
        assert!(
            losses > 0 || len > *ends.last().unwrap(),
            "no word of the loss at {len}"
        );
        kept = states.len();
    }
    assert_eq!(kept, 0);
}

#[test]
fn any_one_damaged_chunk_is_skipped_and_named() {
    let (folder, session) = recorded(9);
    let whole = fs::read(&session).unwrap();
    let all = replay(&session, "state");
    let ends = chunk_ends(&whole);
    let damaged = folder.path().join("damaged.mcap");

    // Every chunk's payload in turn, and one's opcode and length.
    for offset in ends
        .iter()
        .map(|end| end - 20)
        .chain([ends[4], ends[4] + 2])
    {
        let mut bytes = whole.clone();
        bytes[offset] ^= 0x55;
        fs::write(&damaged, bytes).unwrap();
        let output = cogflow().arg("replay").arg(&damaged).output().unwrap();
        let (states, said) = (
            String::from_utf8(output.stdout).unwrap(),
            String::from_utf8(output.stderr).unwrap(),
        );
        assert!(
            output.status.success() && said.contains("damaged"),
            "at {offset}: {said}"
        );
        assert!(states.lines().count() + 3 >= all.len(), "at {offset}");
        // Whatever was lost, the sensor is decoded again afterwards.
        assert!(replay(&damaged, "samples").len() > 10, "at {offset}");
    }
}

#[test]
fn no_flipped_bit_or_bad_block_costs_more_than_its_chunks() {
    let (folder, session) = recorded(10);
    let whole = fs::read(&session).unwrap();
    let (all, _) = published(&session).unwrap();
    let ends = chunk_ends(&whole);
    let damaged = folder.path().join("damaged.mcap");
    let survivors = |bytes: &[u8]| {
        fs::write(&damaged, bytes).unwrap();
        let (states, _) = published(&damaged).unwrap();
        assert!(states.iter().all(|state| all.contains(state)));
        states.len()
    };

    for offset in (0..300).chain(ends[2]..ends[4]) {
        let mut bytes = whole.clone();
        bytes[offset] ^= 1 << (offset % 8);
        assert!(survivors(&bytes) + 3 >= all.len(), "at {offset}");
    }
    let mut bytes = whole.clone();
    bytes[..ends[2]].fill(0);
    assert!(survivors(&bytes) + 3 >= all.len());
}

#[test]
fn a_file_deleted_while_it_is_recorded_is_written_again() {
    let folder = tempdir().unwrap();
    let mut daemon = Daemon::start(folder.path(), &skin_station(""));
    let mut client = daemon.connect();
    client.request(&json!({"cmd": "start_session", "participant": "P1"}));
    fs::remove_dir_all(daemon.data_dir.join("P1")).unwrap();
    client.request(&json!({"cmd": "stop_session"}));
    daemon.stop();
    let events = replay(&daemon.sessions()[0], "events");
    assert!(events[0].contains("session_started") && events[1].contains("session_ended"));
}

#[test]
fn a_burst_of_markers_costs_no_samples() {
    let folder = tempdir().unwrap();
    let _sensor = Pty::skin_sensor(&folder.path().join("gsr"));
    let mut daemon = Daemon::start(folder.path(), &skin_station(""));
    let mut client = daemon.connect();
    for _ in 0..4500 {
        client.request(&json!({"cmd": "mark", "label": "x"}));
    }
    assert_eq!(
        client.request(&json!({"cmd": "status"}))["stations"][0]["unrecorded"],
        0
    );
    daemon.stop();
    let marks = replay(&daemon.sessions()[0], "events");
    assert_eq!(
        marks
            .iter()
            .filter(|line| line.contains("\"mark\""))
            .count(),
        4500
    );
}

#[test]
fn a_crash_undoes_neither_a_stop_nor_the_watch_for_a_leaving_participant() {
    let folder = tempdir().unwrap();
    let sensor = Pty::skin_sensor(&folder.path().join("gsr"));
    let config = skin_station("off_body_s = 6").replace("baseline_s = 3", "baseline_s = 600");
    let daemon = Daemon::start(folder.path(), &config);
    let mut client = daemon.connect();
    client.request(&json!({"cmd": "start_session", "participant": "P1"}));
    client.wait_for("state", |state| state["sensors"]["gsr"]["status"] == "ok");
    remembered(&daemon, |carried| carried["was_worn"] == true);
    drop((daemon, sensor));

    let daemon = Daemon::start(folder.path(), &config);
    let mut client = daemon.connect();
    client.request(&json!({"cmd": "mark", "label": "while the sensor is away"}));
    client.wait_for("state", |state| state["session"].is_null());
    client.request(&json!({"cmd": "start_session", "participant": "P2"}));
    client.request(&json!({"cmd": "stop_session"}));
    let sessions = daemon.sessions();
    drop(daemon);
    let events = sessions
        .iter()
        .flat_map(|session| replay(session, "events"));
    assert_eq!(
        events
            .filter(|event| event.contains(r#""label":"while the"#))
            .count(),
        1
    );

    let daemon = Daemon::start(folder.path(), &config);
    assert_eq!(
        daemon.connect().wait_for("state", |_| true)["recording"],
        "off"
    );
}

#[test]
fn a_late_restart_does_not_bring_back_a_participant_who_had_left() {
    let folder = tempdir().unwrap();
    let run = || {
        let flags = ["run", "--ppg", "absent", "--participant", "P1"];
        Daemon::spawn(folder.path(), cogflow().args(flags))
    };
    let daemon = run();
    let mut client = daemon.connect();
    client.request(&json!({"cmd": "start_session", "participant": "P2"}));
    let memo = remembered(&daemon, |carried| carried["participant"] == "P2");
    drop(daemon);
    make_stale(&memo);

    let daemon = run();
    let state = daemon.connect().wait_for("state", |_| true);
    assert!(
        state["participant"].is_null() && state["session"].is_string(),
        "{state}"
    );
}

#[test]
fn files_that_are_no_sessions_are_refused_by_name() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("x.mcap");
    for (contents, cause) in [
        (&b""[..], "empty"),
        (b"time_s,value\n0,1\n", "not an MCAP"),
        (b"\x89MCAP0\r\n", "no cogflow header"),
    ] {
        fs::write(&path, contents).unwrap();
        assert!(fails(cogflow().arg("replay").arg(&path)).contains(cause));
    }
}

#[test]
fn an_interrupted_import_leaves_no_hidden_file() {
    let folder = tempdir().unwrap();
    let mut import = cogflow();
    import
        .current_dir(folder.path())
        .args(["import", "--eeg", "/dev/stdin", "-o", "out.mcap"]);
    let mut import = import.stdin(Stdio::piped()).spawn().unwrap();
    let mut input = BufWriter::new(import.stdin.take().unwrap());
    let mut rows = 0..;
    eventually("the draft", || {
        for n in rows.by_ref().take(50_000) {
            writeln!(input, "{},{}", f64::from(n) / 512.0, n % 90).unwrap();
        }
        fs::read_dir(folder.path()).unwrap().next()
    })
    .unwrap();
    kill_process(Pid::from_child(&import), Signal::INT).unwrap();
    assert_eq!(import.wait().unwrap().code(), Some(130));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn after_a_crash_the_file_is_finished_and_the_station_carries_on() {
    let folder = tempdir().unwrap();
    let _sensor = Pty::skin_sensor(&folder.path().join("gsr"));
    let config = skin_station("") + "[[station]]\nname = 'idle'\n";
    let daemon = Daemon::start(folder.path(), &config);
    let mut client = daemon.connect();
    client.request(&json!({"cmd": "stop_session", "station": "idle"}));
    let started = client.request(
        &json!({"cmd": "start_session", "station": "desk-1", "participant": "P1", "skill": "low"}),
    );
    let file = PathBuf::from(started["file"].as_str().unwrap());
    client.request(
        &json!({"cmd": "answer", "station": "desk-1", "correct": true, "difficulty": "high"}),
    );
    let learnt = client.wait_for("state", |state| state["status"] == "ok")["skill"].clone();
    assert!(learnt["low"].as_f64() < Some(0.95), "{learnt}");
    let memo = remembered(&daemon, |carried| carried["baseline"].is_object());
    drop(daemon);
    let original = fs::read(&file).unwrap();
    let before = replay(&file, "state");
    assert!(!session::is_finished(&file).unwrap());

    let daemon = Daemon::start(folder.path(), &config);
    let mut client = daemon.connect();
    let state = client.wait_for("state", |state| state["station"] == "desk-1");
    assert_eq!(
        (&state["participant"], &state["context"]["skill"]),
        (&json!("P1"), &json!("low"))
    );
    assert_eq!(state["baseline"]["progress"]["gsr"], 1.0);
    assert_eq!(state["skill"], learnt);
    assert_ne!(state["session"], started["session"]);
    assert_eq!(
        client.wait_for("state", |state| state["station"] == "idle")["recording"],
        "off"
    );
    eventually("word of it in the log", || {
        daemon.log().contains("resuming").then_some(())
    });
    eventually("the old file to be finished", || {
        session::is_finished(&file).unwrap().then_some(())
    });
    assert_eq!(
        fs::read(file.with_added_extension("unfinished")).unwrap(),
        original
    );
    assert_eq!(replay(&file, "state"), before);
    drop(daemon);

    make_stale(&memo);
    let daemon = Daemon::start(folder.path(), &config);
    let state = daemon
        .connect()
        .wait_for("state", |state| state["station"] == "desk-1");
    assert!(
        state["participant"].is_null() && state["context"]["skill"].is_null(),
        "{state}"
    );
}

#[test]
fn a_full_disk_is_flagged_and_nothing_is_lost() {
    let folder = tempdir().unwrap();
    let _sensor = Pty::skin_sensor(&folder.path().join("gsr"));
    let mut daemon = Daemon::start(folder.path(), &skin_station(""));
    let mut client = daemon.connect();
    let session = eventually("the file", || daemon.sessions().pop());
    let pid = Pid::from_child(&daemon.process);
    let limit_files = |current| {
        prlimit(
            Some(pid),
            Resource::Fsize,
            Rlimit {
                current,
                maximum: None,
            },
        )
        .unwrap()
    };

    // The limit falls inside a chunk, so a write is cut short.
    limit_files(Some(fs::metadata(&session).unwrap().len() + 100));
    let state = client.wait_for("state", |state| {
        state["recording"] == "buffering" && state["status"] == "ok"
    });
    assert!(
        state["warning"]
            .as_str()
            .unwrap()
            .contains("free some space")
    );
    limit_files(None);
    client.wait_for("state", |state| state["recording"] == "on");

    // Told to exit while the disk is full, it waits for space.
    limit_files(Some(fs::metadata(&session).unwrap().len()));
    client.wait_for("state", |state| state["recording"] == "buffering");
    daemon.signal(Signal::TERM);
    eventually("the warning", || {
        daemon.log().contains("only in memory").then_some(())
    });
    limit_files(None);
    while client.receive().is_some() {}
    assert!(daemon.process.wait().unwrap().success());

    let heard: Vec<_> = client
        .lines
        .iter()
        .filter(|line| line.contains("\"type\":\"state\""))
        .cloned()
        .collect();
    assert!(replay(&session, "state").ends_with(&heard));
    assert_eq!(published(&session).unwrap().1, 0);
}
