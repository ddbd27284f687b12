//! `cogflow simulate`.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::tempdir;

use crate::support::{Daemon, cogflow, eventually, fails, succeeds};

struct Simulator(Child);

impl Simulator {
    fn start(folder: &Path, command: &mut Command) -> Self {
        let simulator = Self(
            command
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
        eventually("the config", || {
            folder.join("cogflow.toml").exists().then_some(())
        });
        simulator
    }

    /// Stops it and gives the lines that it printed.
    fn stop(mut self) -> Vec<Value> {
        kill_process(Pid::from_child(&self.0), Signal::TERM).unwrap();
        let printed = std::io::read_to_string(self.0.stdout.take().unwrap()).unwrap();
        assert!(self.0.wait().unwrap().success());
        json_lines(&printed)
    }
}

impl Drop for Simulator {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn simulate(folder: &Path) -> Command {
    let mut command = cogflow();
    command.args(["simulate", "--dir"]).arg(folder);
    command
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The states of a session recorded from `scenario`, as `model` reads it.
fn replayed(scenario: &Path, seconds: &str, model: &str) -> Vec<Value> {
    let folder = tempdir().unwrap();
    let mut record = simulate(folder.path());
    let session = succeeds(
        record
            .args(["--record", seconds, "--scenario"])
            .arg(scenario),
    );
    json_lines(&succeeds(cogflow().args([
        "replay",
        session.trim(),
        "--model",
        model,
    ])))
}

#[test]
fn a_scenario_drives_the_daemon_and_is_reported_step_by_step() {
    let folder = tempdir().unwrap();
    let scenario = folder.path().join("scenario.toml");
    let steps = "[[step]]\nseconds = 2\nstate = 'rest'\n\
        [[step]]\nseconds = 1\nstate = 'flow'\neeg = 'unplugged'\ndesk = 2\n";
    fs::write(&scenario, steps).unwrap();
    let mut command = simulate(folder.path());
    command
        .args(["--stations", "2", "--scenario"])
        .arg(scenario);
    let simulator = Simulator::start(folder.path(), &mut command);

    let mut run = cogflow();
    run.args(["run", "--config"])
        .arg(folder.path().join("cogflow.toml"));
    let daemon = Daemon::spawn(folder.path(), &mut run);
    let mut client = daemon.connect();
    assert_eq!(client.wait_for("hello", |_| true)["source"], "simulated");
    for (station, status) in [("desk-2", "disconnected"), ("desk-1", "ok")] {
        client.wait_for("state", |state| {
            let sensors = &state["sensors"];
            state["station"] == station
                && sensors["eeg"]["status"] == status
                && sensors["ppg"]["status"] == "ok"
        });
    }

    let lines = simulator.stop();
    assert_eq!(
        [&lines[0]["state"], &lines[1]["eeg"]],
        ["rest", "unplugged"]
    );
    let devices = lines[2]["devices"].as_array().unwrap();
    assert_eq!(devices.len(), 6);
    assert!(devices.iter().all(|device| device["dropped"] == 0));
    assert!(fs::symlink_metadata(folder.path().join("desk-1.eeg")).is_err());
}

#[test]
fn a_folder_is_reused_after_a_crash_but_never_shared_or_taken_from_the_user() {
    let folder = tempdir().unwrap();
    let config = folder.path().join("cogflow.toml");
    let first = Simulator::start(folder.path(), &mut simulate(folder.path()));
    assert!(fails(&mut simulate(folder.path())).contains("another simulator"));
    drop(first);
    fs::remove_file(&config).unwrap();
    Simulator::start(folder.path(), &mut simulate(folder.path())).stop();

    fs::write(&config, "# mine").unwrap();
    assert!(fails(&mut simulate(folder.path())).contains("of your own"));
    assert_eq!(fs::read_to_string(config).unwrap(), "# mine");
}

#[test]
fn a_fault_at_a_desk_that_does_not_exist_is_refused() {
    let folder = tempdir().unwrap();
    let scenario = folder.path().join("scenario.toml");
    fs::write(
        &scenario,
        "[[step]]\nseconds = 1\nstate = 'rest'\neeg = 'stalled'\ndesk = 2",
    )
    .unwrap();
    assert!(fails(simulate(folder.path()).arg("--scenario").arg(scenario)).contains("--stations"));
}

#[test]
fn both_models_read_the_simulated_states() {
    for model in ["default", "paper"] {
        let states = replayed("config/scenarios/tour.toml".as_ref(), "210", model);
        for (truth, seconds) in [
            ("flow", 70..90),
            ("anxiety", 130..150),
            ("boredom", 190..210),
        ] {
            let read: Vec<_> = states[seconds]
                .iter()
                .map(|state| &state["state"])
                .collect();
            let right = read.iter().filter(|state| **state == truth).count();
            assert!(right >= 15, "{model} read {truth} as {read:?}");
        }
    }
}

#[test]
fn the_shipped_scenarios_lose_the_headset_and_get_it_back() {
    for (scenario, seconds, gone_at) in [("demo", "115", 102), ("headset-drops", "190", 170)] {
        let path = format!("config/scenarios/{scenario}.toml");
        let states = replayed(path.as_ref(), seconds, "default");
        assert_eq!(states[gone_at]["features"]["eeg"], Value::Null);
        assert_eq!(states[gone_at]["status"], "ok");
        assert_ne!(states.last().unwrap()["features"]["eeg"], Value::Null);
    }
}
