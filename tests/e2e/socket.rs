//! Clients, well and badly behaved.

use std::fmt::Write as _;
use std::io::Write;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;

use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::support::{Daemon, Pty, cogflow, eventually, replay, skin_station, succeeds};

fn stations(count: usize) -> (TempDir, Daemon) {
    let folder = tempdir().unwrap();
    let mut config = String::new();
    for n in 0..count {
        writeln!(config, "[[station]]\nname = 's{n}'").unwrap();
    }
    let daemon = Daemon::start(folder.path(), &config);
    (folder, daemon)
}

#[test]
fn a_newcomer_gets_hello_and_the_latest_state_of_each_station() {
    let (_folder, daemon) = stations(2);
    let mut first = daemon.connect();
    first.wait_for("state", |state| state["seq"] == 1);

    let mut client = daemon.connect();
    client.send_line(r#"{"id":"x","cmd":"subscribe","topics":["state"],"stations":["s1"]}"#);
    let opening: Vec<_> = (0..3).map(|_| client.receive().unwrap()).collect();
    assert_eq!(opening[0]["stations"], json!(["s0", "s1"]));
    assert_eq!(
        [&opening[1]["station"], &opening[2]["station"]],
        ["s0", "s1"]
    );
    client.wait_for("reply", |reply| reply["id"] == "x" && reply["ok"] == true);
    let [one, two] = [(); 2].map(|()| client.receive().unwrap());
    assert_eq!([&one["station"], &two["station"]], ["s1", "s1"]);
    assert_eq!(
        two["seq"].as_u64().unwrap(),
        one["seq"].as_u64().unwrap() + 1
    );
}

#[test]
fn mistakes_get_a_code_and_the_connection_lives() {
    let (_folder, daemon) = stations(2);
    let mut client = daemon.connect();
    let cases = [
        ("{oops", "bad_json"),
        (r#"{"cmd":"dance"}"#, "unknown_command"),
        (
            r#"{"cmd":"mark","station":"s0","label":"x","t":5}"#,
            "bad_argument",
        ),
        (r#"{"cmd":"mark","label":"x"}"#, "unknown_station"),
        (
            r#"{"cmd":"subscribe","topics":["state"],"stations":["s9"]}"#,
            "unknown_station",
        ),
        (r#"{"cmd":"subscribe","topics":["gossip"]}"#, "bad_argument"),
        (
            r#"{"cmd":"start_session","station":"s0","participant":"../x"}"#,
            "bad_argument",
        ),
    ];
    for (line, code) in cases {
        client.send_line(line);
        let reply = client.wait_for("reply", |_| true);
        assert!(
            reply["ok"] == false && reply["code"] == code && reply["error"].is_string(),
            "{line}: {reply}"
        );
    }
    client
        .stream
        .get_mut()
        .write_all(b"\xff\xfe\n\r\n")
        .unwrap();
    client.wait_for("reply", |reply| reply["code"] == "bad_json");
    assert_eq!(
        client.request(&json!({"cmd": "status"}))["stations"][1]["name"],
        "s1"
    );
}

#[test]
fn long_lines_and_floods_are_refused_and_closed() {
    let (_folder, daemon) = stations(1);
    let heavy = format!("{:60000}\n", r#"{"cmd":"status"}"#);
    for (bytes, code) in [
        ("x".repeat(100_000), "line_too_long"),
        (heavy.repeat(2000), "rate_limited"),
    ] {
        let mut client = daemon.connect();
        let mut sender = client.stream.get_ref().try_clone().unwrap();
        std::thread::spawn(move || sender.write_all(bytes.as_bytes()));
        client.wait_for("reply", |reply| reply["code"] == code);
        while client.receive().is_some() {}
    }
    daemon.connect().request(&json!({"cmd": "status"}));
}

#[test]
fn a_client_that_closes_its_sending_half_keeps_receiving() {
    let (_folder, daemon) = stations(1);
    let mut client = daemon.connect();
    client
        .stream
        .get_mut()
        .write_all(br#"{"id":5,"cmd":"status"}"#)
        .unwrap();
    client.stream.get_ref().shutdown(Shutdown::Write).unwrap();
    client.wait_for("reply", |reply| reply["id"] == 5);
    for _ in 0..3 {
        client.wait_for("state", |_| true);
    }
}

#[test]
fn a_script_that_sends_and_leaves_is_obeyed_and_forgotten() {
    let (_folder, mut daemon) = stations(1);
    let mut watcher = daemon.connect();
    watcher.request(&json!({"cmd": "subscribe", "topics": ["events"]}));
    let mut script = UnixStream::connect(&daemon.socket).unwrap();
    script
        .write_all(b"{\"cmd\":\"mark\",\"label\":\"one\"}\n{\"cmd\":\"mark\",\"label\":\"two\"}\n")
        .unwrap();
    drop(script);
    watcher.wait_for("event", |event| event["label"] == "two");
    eventually("the script to be gone", || {
        (watcher.request(&json!({"cmd": "status"}))["clients"] == 1).then_some(())
    });
    daemon.stop();
    assert_eq!(
        replay(&daemon.sessions()[0], "events")
            .iter()
            .filter(|line| line.contains("\"mark\""))
            .count(),
        2
    );
}

#[test]
fn a_stopped_client_delays_nobody_and_is_told_what_it_missed() {
    const STATIONS: u64 = 500;
    let (_folder, daemon) = stations(usize::try_from(STATIONS).unwrap());
    let mut stopped = daemon.connect();
    let first = stopped.wait_for("state", |_| true)["seq"].as_u64().unwrap();

    let mut reader = daemon.connect();
    reader.request(&json!({"cmd": "subscribe", "topics": ["state"], "stations": ["s0"]}));
    let last = first + 12;
    reader.wait_for("state", |state| state["seq"] == last);

    let (mut received, mut missed) = (1, 0);
    while let Some(message) = stopped.receive() {
        missed += message["count"].as_u64().unwrap_or(0);
        received += u64::from(message["type"] == "state");
        if message["seq"] == last && message["station"] == "s499" {
            break;
        }
    }
    assert!(missed > 0);
    assert_eq!(received + missed, (last - first + 1) * STATIONS);
}

#[test]
fn running_out_of_descriptors_is_survived() {
    let (_folder, daemon) = stations(1);
    let mut early = daemon.connect();
    early.wait_for("state", |_| true);
    let limit = Rlimit {
        current: Some(40),
        maximum: Some(40),
    };
    prlimit(
        Some(Pid::from_child(&daemon.process)),
        Resource::Nofile,
        limit,
    )
    .unwrap();

    let crowd: Vec<_> = (0..60)
        .map(|_| UnixStream::connect(&daemon.socket).unwrap())
        .collect();
    eventually("the complaint", || {
        daemon.log().contains("cannot accept").then_some(())
    });
    assert_eq!(daemon.connect().receive(), None, "turned away");
    early.request(&json!({"cmd": "status"}));
    drop(crowd);
    let mut late = eventually("room again", || {
        let mut client = daemon.connect();
        client.receive().map(|_| client)
    });
    late.wait_for("state", |_| true);
    assert!(daemon.log().lines().count() < 30, "{}", daemon.log());
}

#[test]
fn samples_and_summaries_agree_with_what_was_sent_and_published() {
    let folder = tempdir().unwrap();
    let daemon = Daemon::start(folder.path(), &skin_station(""));
    let mut client = daemon.connect();
    client.request(&json!({"cmd": "subscribe", "topics": ["state", "samples"]}));
    let _sensor = Pty::skin_sensor(&folder.path().join("gsr"));
    let samples = client.wait_for("samples", |_| true);
    assert_eq!(samples["sensor"], "gsr");
    assert!((samples["values"][0].as_f64().unwrap() - 5.0).abs() <= 0.05);

    let states = [(); 3].map(|()| client.wait_for("state", |state| state["status"] == "ok"));
    let summary =
        client.request(&json!({"cmd": "summary", "from": states[0]["t"], "to": states[2]["t"]}));
    let flow = |message: &Value| message["posterior"]["flow"].as_f64().unwrap();
    assert!((flow(&summary) - states.iter().map(flow).sum::<f64>() / 3.0).abs() < 1e-6);
    let whole = client.request(&json!({"cmd": "summary"}));
    assert!(
        whole["usable_share"].as_f64().unwrap() < 1.0 && whole["seconds"].as_u64().unwrap() > 3
    );
}

#[test]
fn watch_prints_lines_and_ends_quietly_when_its_reader_does() {
    let (_folder, daemon) = stations(1);
    daemon.connect().wait_for("state", |_| true);
    let watch = |flags: &str| {
        let script = format!("set -o pipefail; \"$0\" watch {flags} 2>&1 | head -n 2");
        let mut shell = std::process::Command::new("bash");
        succeeds(
            shell
                .args(["-c", &script])
                .arg(cogflow().get_program())
                .env("COGFLOW_SOCKET", &daemon.socket),
        )
    };
    assert!(
        watch("")
            .lines()
            .all(|line| line.starts_with("s0") && line.contains("no signal"))
    );
    assert!(
        watch("--json")
            .lines()
            .nth(1)
            .unwrap()
            .starts_with(r#"{"type":"state""#)
    );
}
