//! `cogflow doctor`, and `cogflow manual`.

use std::fs;
use std::path::Path;
use std::process::Command;

use cogflow::simulate::{Rig, Scenario};
use tempfile::tempdir;

use crate::support::{Daemon, cogflow, fails, succeeds};

fn rig(folder: &Path, desks: usize, faults: &str) -> Rig {
    let scenario = Scenario::parse(&format!("[[step]]\nseconds = 1\nstate = 'rest'\n{faults}"));
    Rig::start(folder, desks, 1, &scenario.unwrap(), |_| {}).unwrap()
}

fn doctor(config: &Path, wait_s: &str) -> Command {
    let mut command = cogflow();
    command
        .args(["doctor", "--wait", wait_s, "--config"])
        .arg(config);
    command
}

/// Standard output of a check that must find a failure.
fn complaints(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn working_sensors_pass_and_only_the_named_ports_are_touched() {
    let folder = tempdir().unwrap();
    let mut rig = rig(folder.path(), 2, "");
    let both = fs::read_to_string(&rig.config).unwrap();
    fs::write(&rig.config, &both[..both.rfind("[[station]]").unwrap()]).unwrap();

    let report = succeeds(&mut doctor(&rig.config, "100"));
    for subject in ["disk", "socket", "desk-1 eeg", "desk-1 gsr", "desk-1 ppg"] {
        assert!(report.contains(&format!("ok    {subject}: ")), "{report}");
    }
    assert!(!folder.path().join("sessions").exists());
    let sent = serde_json::to_value(rig.stop().unwrap()).unwrap();
    for device in sent.as_array().unwrap() {
        assert_eq!(
            device["samples"] == 0,
            device["station"] == "desk-2",
            "{device}"
        );
    }
}

#[test]
fn each_failing_sensor_gets_its_own_fix() {
    let folder = tempdir().unwrap();
    let rig = rig(
        folder.path(),
        1,
        "eeg = 'unplugged'\ngsr = 'off_body'\nppg = 'switched_off'",
    );
    let report = complaints(&mut doctor(&rig.config, "6"));
    for line in [
        "desk-1 eeg: disconnected",
        "desk-1 gsr: no_contact",
        "desk-1 ppg: stalled",
    ] {
        assert!(report.contains(&format!("FAIL  {line}: ")), "{report}");
    }
    assert!(report.contains("switch the oximeter on"), "{report}");
}

#[test]
fn a_running_daemon_is_asked_and_keeps_its_devices() {
    let folder = tempdir().unwrap();
    let rig = rig(folder.path(), 1, "");
    let daemon = Daemon::spawn(
        folder.path(),
        cogflow().args(["run", "--config"]).arg(&rig.config),
    );
    let mut client = daemon.connect();
    let report = succeeds(&mut doctor(&rig.config, "100"));
    assert!(report.contains("a daemon is running"), "{report}");
    assert!(report.contains("ok    desk-1 gsr"), "{report}");
    let status = client.request(&serde_json::json!({"cmd": "status"}));
    assert_eq!(status["stations"][0]["sensors"]["eeg"]["reconnects"], 0);
}

#[test]
fn a_config_that_cannot_work_fails_with_the_reason() {
    let folder = tempdir().unwrap();
    let rig = rig(folder.path(), 1, "");
    for name in ["cogflow.sock", "sessions"] {
        fs::write(folder.path().join(name), "").unwrap();
    }
    let report = complaints(&mut doctor(&rig.config, "3"));
    assert!(
        report.contains("FAIL  socket") && report.contains("FAIL  disk"),
        "{report}"
    );

    fs::write(
        &rig.config,
        "socket = 's'\ndata_dir = '.'\n[[station]]\nname = 'bare'",
    )
    .unwrap();
    assert!(complaints(&mut doctor(&rig.config, "3")).contains("FAIL  bare: it has no sensors"));

    fs::write(&rig.config, "\nsoket = 'x'").unwrap();
    assert!(fails(&mut doctor(&rig.config, "3")).contains("line 2"));
}

#[test]
fn the_listing_and_the_starter_config_need_no_bluetooth() {
    let folder = tempdir().unwrap();
    let no_bus = format!("unix:path={}/no-bus", folder.path().display());
    let run =
        |args: &[&str]| succeeds(cogflow().args(args).env("DBUS_SYSTEM_BUS_ADDRESS", &no_bus));
    let listing = run(&["doctor"]);
    for kind in [
        "Serial ports:",
        "HID devices:",
        "Bluetooth LE devices: ",
        "Audio inputs:",
    ] {
        assert!(listing.contains(kind), "{listing}");
    }
    let starter: toml::Table = run(&["doctor", "--starter-config"]).parse().unwrap();
    assert_eq!(
        starter["station"][0].as_table().unwrap().len(),
        1,
        "no port is chosen for the user"
    );
}

#[test]
fn the_manual_has_a_page_and_completions_for_a_command() {
    let folder = tempdir().unwrap();
    succeeds(cogflow().arg("manual").arg(folder.path()));
    for file in [
        "man/man1/cogflow-doctor.1",
        "bash-completion/completions/cogflow",
        "fish/vendor_completions.d/cogflow.fish",
        "zsh/vendor-completions/_cogflow",
    ] {
        assert!(
            fs::read_to_string(folder.path().join(file))
                .unwrap()
                .contains("starter"),
            "{file}"
        );
    }
}
