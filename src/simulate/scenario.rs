//! Scenario files: a person's states and the devices' faults, step by step.

use std::fmt;
use std::fs::File;
use std::io::{Read, read_to_string};
use std::path::Path;

use anyhow::{Context, ensure};
use cogflow_drivers::Sensor;
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
/// Room for some ten thousand steps.
const MAX_BYTES: u64 = 1 << 20;

/// What happens at the simulated desks, and for how long.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    #[serde(default = "current_version")]
    version: u32,
    /// Goes into the daemon's config, since the opening rest has to outlast it.
    #[serde(default = "short_baseline")]
    pub baseline_s: u32,
    /// Whether the first step follows the last. Otherwise the last one holds.
    #[serde(default)]
    repeat: bool,
    /// Never empty.
    #[serde(rename = "step")]
    pub steps: Vec<Step>,
}

fn current_version() -> u32 {
    VERSION
}

fn short_baseline() -> u32 {
    5
}

/// One stretch of a scenario. The default is rest with working devices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// How long it lasts.
    pub seconds: f64,
    /// What the person feels.
    pub state: Mood,
    /// What is wrong with the headset.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eeg: Option<Fault>,
    /// What is wrong with the skin sensor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gsr: Option<Fault>,
    /// What is wrong with the oximeter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ppg: Option<Fault>,
    /// The one desk, counted from 1, that has the faults. Without it, all have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub desk: Option<usize>,
}

/// The state that the person's physiology shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mood {
    /// Sitting still, as for a baseline.
    #[default]
    Rest,
    /// No more engaged than at rest.
    Boredom,
    /// Moderate load.
    Flow,
    /// High load.
    Anxiety,
}

/// What can be wrong with one device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// The port or pipe vanishes.
    Unplugged,
    /// The port stays open and falls silent.
    Stalled,
    /// Silent too, and the device forgets that it was told to stream.
    SwitchedOff,
    /// The device streams with nobody wearing it.
    OffBody,
    /// Movement and muscle swamp the signal.
    Noisy,
    /// Random bytes, as at a wrong baud rate.
    Garbage,
    /// A GPS receiver has the port.
    WrongDevice,
    /// A clean signal that shows another state than the person's.
    Misleading,
}

impl Scenario {
    /// Reads and checks a scenario file.
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let read = || {
            let text = read_to_string(File::open(path)?.take(MAX_BYTES + 1))?;
            ensure!(text.len() as u64 <= MAX_BYTES, "it is larger than 1 MiB");
            Self::parse(&text)
        };
        read().with_context(|| format!("cannot use the scenario {}", path.display()))
    }

    /// Checks a scenario's text.
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let scenario: Self = toml::from_str(text)?;
        ensure!(
            scenario.version == VERSION,
            "it has version {}, and this cogflow reads version {VERSION}",
            scenario.version
        );
        ensure!(!scenario.steps.is_empty(), "add at least one [[step]]");
        for (number, step) in (1..).zip(&scenario.steps) {
            ensure!(
                step.seconds.is_finite() && step.seconds > 0.0,
                "step {number}: `seconds` must be above 0"
            );
        }
        Ok(scenario)
    }

    /// Refuses a fault at a desk that does not exist, which would silently never happen.
    pub fn check_desks(&self, desks: usize) -> anyhow::Result<()> {
        for (number, step) in (1..).zip(&self.steps) {
            ensure!(
                step.desk.is_none_or(|desk| (1..=desks).contains(&desk)),
                "step {number} of the scenario: `desk` must be from 1 to --stations, now {desks}"
            );
        }
        Ok(())
    }

    /// Each step with the second at which it begins; endless if the scenario repeats.
    pub fn timeline(&self) -> impl Iterator<Item = (f64, Step)> + use<> {
        let count = if self.repeat {
            usize::MAX
        } else {
            self.steps.len()
        };
        let steps = self.steps.clone().into_iter().cycle().take(count);
        steps.scan(0.0, |next_s, step| {
            let start_s = *next_s;
            *next_s += step.seconds;
            Some((start_s, step))
        })
    }
}

impl Step {
    /// The fault of one device at the desk with this number.
    pub fn fault(&self, desk: usize, sensor: Sensor) -> Option<Fault> {
        let fault = match sensor {
            Sensor::Eeg => self.eeg,
            Sensor::Gsr => self.gsr,
            Sensor::Ppg => self.ppg,
        };
        fault.filter(|_| self.desk.is_none_or(|only| only == desk))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = format!("{:?}", self.state);
        for (sensor, fault) in Sensor::ALL.into_iter().zip([self.eeg, self.gsr, self.ppg]) {
            text.extend(fault.map(|fault| format!(", {sensor} {fault:?}")));
        }
        write!(formatter, "{} for {} s", text.to_lowercase(), self.seconds)
    }
}

impl Mood {
    /// The mental load, from 0 to 1, that a sensor with this fault picks up.
    pub fn load(self, fault: Option<Fault>) -> f64 {
        match (self, fault) {
            (Self::Rest | Self::Boredom, Some(Fault::Misleading)) => 1.0,
            (_, Some(Fault::Misleading)) | (Self::Rest | Self::Boredom, _) => 0.0,
            (Self::Flow, _) => 0.45,
            (Self::Anxiety, _) => 1.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TWO_STEPS: &str = "[[step]]\nseconds = 10\nstate = 'rest'\n\
        [[step]]\nseconds = 2.5\nstate = 'flow'\neeg = 'stalled'\ndesk = 2\n";

    fn starts(text: &str) -> Vec<f64> {
        let timeline = Scenario::parse(text).unwrap().timeline();
        timeline.take(4).map(|(start_s, _)| start_s).collect()
    }

    #[test]
    fn steps_follow_each_other_and_repeat_on_request() {
        assert_eq!(starts(TWO_STEPS), [0.0, 10.0]);
        let repeating = format!("repeat = true\n{TWO_STEPS}");
        assert_eq!(starts(&repeating), [0.0, 10.0, 12.5, 22.5]);
    }

    #[test]
    fn a_fault_strikes_only_its_desk_and_sensor() {
        let step = Scenario::parse(TWO_STEPS).unwrap().steps[1];
        assert_eq!(step.fault(2, Sensor::Eeg), Some(Fault::Stalled));
        assert_eq!(step.fault(1, Sensor::Eeg), None);
        assert_eq!(step.fault(2, Sensor::Ppg), None);
    }

    #[test]
    fn mistakes_are_named() {
        for (text, complaint) in [
            (TWO_STEPS.replace("stalled", "broken"), "line 7"),
            (TWO_STEPS.replace("2.5", "nan"), "step 2: `seconds`"),
            (format!("version = 2\n{TWO_STEPS}"), "reads version 1"),
            ("step = []".to_owned(), "at least one"),
        ] {
            let error = Scenario::parse(&text).unwrap_err().to_string();
            assert!(error.contains(complaint), "{error}");
        }
    }
}
