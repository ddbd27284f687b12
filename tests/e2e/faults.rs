//! A study day's faults, struck at virtual devices while the real daemon reads them.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;

use cogflow::simulate::{Fault, Rig, Scenario, Step};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::support::{Client, Daemon, cogflow};

const SENSORS: [&str; 3] = ["eeg", "gsr", "ppg"];
const REST: &str = "[[step]]\nseconds = 1\nstate = 'rest'\n";
/// Three seconds, the state that is under way, and one more for a busy machine.
const STATES_TO_NOTICE: usize = 5;

/// Two desks, of which the first has the faults.
struct Lab {
    daemon: Daemon,
    client: Client,
    rig: Rig,
    _folder: TempDir,
}

impl Lab {
    /// `prepare` may rewrite the simulator's config before the daemon sees it.
    fn open(scenario: &str, prepare: impl FnOnce(&TempDir, String) -> String) -> Self {
        let folder = tempdir().unwrap();
        let scenario = Scenario::parse(scenario).unwrap();
        let rig = Rig::start(folder.path(), 2, 1, &scenario, |_| {}).unwrap();
        let config = prepare(&folder, fs::read_to_string(&rig.config).unwrap());
        fs::write(&rig.config, config).unwrap();
        let no_bus = format!("unix:path={}/no-bus", folder.path().display());
        let mut command = cogflow();
        command.args(["run", "--config"]).arg(&rig.config);
        command
            .current_dir(&folder)
            .env("DBUS_SYSTEM_BUS_ADDRESS", no_bus);
        let daemon = Daemon::spawn(folder.path(), &mut command);
        Self {
            client: daemon.connect(),
            daemon,
            rig,
            _folder: folder,
        }
    }

    fn working() -> Self {
        let mut lab = Self::open(REST, |_, config| config);
        lab.until_all("ok");
        lab
    }

    /// Gives the first desk's devices these faults, and skips the states from before.
    fn strike(&mut self, [eeg, gsr, ppg]: [Option<Fault>; 3]) {
        self.rig.play(Step {
            eeg,
            gsr,
            ppg,
            desk: Some(1),
            ..Step::default()
        });
        self.client.request(&json!({"cmd": "status"}));
    }

    fn until(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        self.client.wait_for("state", |state| {
            state["station"] == "desk-1" && wanted(state)
        })
    }

    fn until_all(&mut self, status: &str) -> Value {
        self.until(|state| {
            SENSORS
                .iter()
                .all(|sensor| state["sensors"][sensor]["status"] == status)
        })
    }

    /// The first of the next few states in which the sensors have these statuses, with advice.
    #[track_caller]
    fn notices(&mut self, expected: &[(&str, &str)]) -> Value {
        let mut state = Value::Null;
        for _ in 0..STATES_TO_NOTICE {
            state = self.until(|_| true);
            let shows = |&(sensor, status): &(&str, &str)| {
                state["sensors"][sensor]["status"] == status && !advice(&state, sensor).is_empty()
            };
            if expected.iter().all(shows) {
                return state;
            }
        }
        panic!("expected {expected:?}, and last saw {}", state["sensors"]);
    }

    /// Ends the faults, and gives the first desk's counters once it works again.
    fn recovers(mut self) -> Value {
        let session = self.until(|_| true)["session"].clone();
        self.strike([None; 3]);
        assert_eq!(self.until_all("ok")["session"], session);
        let status = self.client.request(&json!({"cmd": "status"}));
        for sensor in SENSORS {
            let bystander = &status["stations"][1]["sensors"][sensor];
            assert!(bystander["samples"].as_u64() > Some(0), "{bystander}");
            assert_eq!(
                [&bystander["reconnects"], &bystander["lost_samples"]],
                [0, 0]
            );
        }
        self.daemon.stop();
        status["stations"][0]["sensors"].clone()
    }

    /// The daemon's processor time so far, in hundredths of a second.
    fn processor_ticks(&self) -> u64 {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.daemon.process.id())).unwrap();
        let user_and_system = stat.split(' ').skip(13).take(2);
        user_and_system
            .map(|ticks| ticks.parse::<u64>().unwrap())
            .sum()
    }
}

fn advice<'a>(state: &'a Value, sensor: &str) -> &'a str {
    state["sensors"][sensor]["advice"]
        .as_str()
        .unwrap_or_default()
}

#[test]
fn unplugged_devices_are_retried_without_spinning_or_flooding_the_log() {
    let mut lab = Lab::working();
    lab.strike([Some(Fault::Unplugged); 3]);
    let state = lab.notices(&SENSORS.map(|sensor| (sensor, "disconnected")));
    assert_eq!(state["status"], "no_signal");
    assert_eq!(state["posterior"], Value::Null);

    let (ticks, lines) = (lab.processor_ticks(), lab.daemon.log().lines().count());
    for _ in 0..5 {
        lab.until_all("disconnected");
    }
    // A spinning loop would take 500.
    assert!(lab.processor_ticks() - ticks < 150);
    assert!(lab.daemon.log().lines().count() - lines <= SENSORS.len());

    let counters = lab.recovers();
    for sensor in SENSORS {
        assert!(
            counters[sensor]["reconnects"].as_u64() > Some(0),
            "{counters}"
        );
    }
}

#[test]
fn a_stalled_headset_is_reported_while_the_other_sensors_carry_the_posterior() {
    let mut lab = Lab::working();
    lab.until(|state| state["baseline"]["progress"]["ppg"] == 1.0);
    lab.strike([Some(Fault::Stalled), None, None]);
    let state = lab.notices(&[("eeg", "stalled")]);
    assert_eq!(state["features"]["eeg"], Value::Null);
    assert_eq!(state["status"], "ok");
    assert_eq!(state["sensors"]["ppg"]["status"], "ok");
    lab.until(|_| true);

    let counters = lab.recovers();
    assert!(counters["eeg"]["gaps"].as_u64() > Some(0), "{counters}");
    assert_eq!([&counters["gsr"]["gaps"], &counters["ppg"]["gaps"]], [0, 0]);
}

#[test]
fn devices_switched_off_and_on_are_started_again() {
    let mut lab = Lab::working();
    lab.strike([Some(Fault::SwitchedOff); 3]);
    lab.notices(&SENSORS.map(|sensor| (sensor, "stalled")));
    lab.recovers();
}

#[test]
fn silence_and_garbage_get_different_advice() {
    let mut lab = Lab::working();
    lab.strike([Some(Fault::Garbage); 3]);
    let garbage = lab.notices(&[
        ("eeg", "stalled"),
        ("gsr", "no_contact"),
        ("ppg", "stalled"),
    ]);
    assert_eq!(garbage["posterior"], Value::Null);

    lab.strike([Some(Fault::Stalled); 3]);
    lab.until(|state| {
        SENSORS.iter().all(|sensor| {
            state["sensors"][sensor]["status"] == "stalled"
                && advice(state, sensor) != advice(&garbage, sensor)
        })
    });
    lab.recovers();
}

#[test]
fn another_kind_of_device_yields_no_samples() {
    let scenario = format!("{REST}eeg = 'wrong_device'\nppg = 'wrong_device'\ndesk = 1");
    let mut lab = Lab::open(&scenario, |_, config| config);
    lab.notices(&[("eeg", "stalled"), ("ppg", "stalled")]);
    let status = lab.client.request(&json!({"cmd": "status"}));
    let counters = &status["stations"][0]["sensors"];
    assert_eq!(
        [&counters["eeg"]["samples"], &counters["ppg"]["samples"]],
        [0, 0]
    );
    lab.recovers();
}

#[test]
fn swapped_cables_are_reported_and_never_read_as_signal() {
    let mut lab = Lab::open(REST, |_, config| {
        let config = config
            .replace("desk-1.eeg", "SWAP")
            .replace("desk-1.ppg", "desk-1.eeg");
        config.replace("SWAP", "desk-1.ppg")
    });
    lab.notices(&[("eeg", "stalled"), ("ppg", "stalled")]);
    // Long enough for the oximeter's driver to try each of its protocols on the headset.
    for _ in 0..6 {
        let features = &lab.until(|_| true)["features"];
        assert!(
            features["eeg"].is_null() && features["ppg"].is_null(),
            "{features}"
        );
    }
}

#[test]
fn sensors_off_the_body_give_no_posterior() {
    let mut lab = Lab::working();
    lab.strike([Some(Fault::OffBody); 3]);
    let state = lab.notices(&SENSORS.map(|sensor| (sensor, "no_contact")));
    assert_eq!(state["posterior"], Value::Null);
    lab.recovers();
}

#[test]
fn movement_makes_sensors_noisy() {
    let mut lab = Lab::working();
    lab.strike([Some(Fault::Noisy); 3]);
    for sensor in ["eeg", "ppg"] {
        lab.until(|state| state["sensors"][sensor]["status"] == "noisy");
    }
    lab.until(|state| state["sensors"]["gsr"]["status"] != "ok");
}

#[test]
fn ports_may_appear_after_the_daemon_has_started() {
    let scenario =
        format!("{REST}eeg = 'unplugged'\ngsr = 'unplugged'\nppg = 'unplugged'\ndesk = 1");
    let mut lab = Lab::open(&scenario, |_, config| config);
    let state = lab.notices(&SENSORS.map(|sensor| (sensor, "disconnected")));
    assert!(advice(&state, "eeg").contains("desk-1.eeg"), "{state}");
    lab.recovers();
}

#[test]
fn a_busy_port_is_taken_once_it_is_free() {
    let mut other_program = None;
    let mut lab = Lab::open(REST, |folder, config| {
        let flags = rustix::fs::OFlags::NOCTTY.bits().cast_signed();
        let path = folder.path().join("desk-1.eeg");
        let port = File::options()
            .read(true)
            .custom_flags(flags)
            .open(path)
            .unwrap();
        port.lock().unwrap();
        other_program = Some(port);
        config
    });
    lab.until(|state| advice(state, "eeg").contains("ModemManager"));
    drop(other_program);
    lab.recovers();
}

#[test]
fn a_dead_audio_command_is_started_again() {
    let mut lab = Lab::open(REST, |_, config| {
        config.replace(
            "pcm = \"desk-1.gsr\"",
            "command = [\"cat\", \"desk-1.gsr\"]",
        )
    });
    lab.until_all("ok");
    lab.strike([None, Some(Fault::Unplugged), None]);
    let state = lab.notices(&[("gsr", "disconnected")]);
    assert!(advice(&state, "gsr").contains("cat"), "{state}");
    lab.recovers();
}

#[test]
fn missing_bluetooth_leaves_the_other_sensors_working() {
    let mut lab = Lab::open(REST, |_, config| {
        config.replace("port = \"desk-1.ppg\"", "ble = \"00:11:22:33:44:55\"")
    });
    let state = lab.until(|state| state["status"] == "ok");
    assert_eq!(state["sensors"]["ppg"]["status"], "disconnected");
    assert!(
        advice(&state, "ppg").to_lowercase().contains("bluetooth"),
        "{state}"
    );
}
