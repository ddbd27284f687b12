//! `cogflow demo`.

use std::fs::{self, File};
use std::process::Stdio;

use serde_json::Value;
use tempfile::tempdir;

use crate::support::{Daemon, cogflow, eventually, succeeds};

#[test]
fn the_demo_gives_a_posterior_within_ten_states_and_leaves_a_simulated_session() {
    let folder = tempdir().unwrap();
    let shown = folder.path().join("shown");
    let mut command = cogflow();
    command.arg("demo").stdout(File::create(&shown).unwrap());
    let mut demo = Daemon::spawn(folder.path(), &mut command);
    let mut client = demo.connect();
    assert_eq!(client.wait_for("hello", |_| true)["source"], "simulated");
    let state = client.wait_for("state", |state| state["posterior"] != Value::Null);
    assert!(state["seq"].as_u64() < Some(10), "{state}");
    eventually("a readable posterior", || {
        fs::read_to_string(&shown)
            .unwrap()
            .contains("anxiety")
            .then_some(())
    });
    demo.stop();

    let text = fs::read_to_string(&shown).unwrap();
    for place in [
        demo.socket.to_str(),
        demo.data_dir.to_str(),
        Some("http://127.0.0.1:"),
    ] {
        assert!(text.contains(place.unwrap()), "{text}");
    }
    let session = cogflow::session::Entry::open(&demo.sessions()[0]).unwrap();
    assert_eq!(session.header.source, cogflow::session::Origin::Simulated);
}

#[test]
fn the_demo_needs_no_options_and_keeps_to_a_folder_of_its_own() {
    let folder = tempdir().unwrap();
    let mut command = cogflow();
    command
        .args(["demo", "--duration", "2"])
        .env("TMPDIR", folder.path());
    succeeds(command.stdin(Stdio::null()));
    assert_eq!(cogflow::session::find(&[&folder]).unwrap().len(), 1);
}
