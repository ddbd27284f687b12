//! The streams and channels of a session, named alike in the exports and on the network.

use cogflow_drivers::Sensor;
use cogflow_signals::{EegFeatures, GsrFeatures, PpgFeatures};
use serde_json::{Value, json};

use crate::flow::FlowState;

/// A stream's metadata, in the terms of XDF and the Lab Streaming Layer.
#[derive(Clone)]
pub struct Description {
    pub name: &'static str,
    pub kind: &'static str,
    /// 0 for an irregular stream.
    pub rate_hz: f64,
    pub is_text: bool,
    pub channels: Vec<Channel>,
}

#[derive(Clone)]
pub struct Channel {
    pub label: String,
    pub unit: &'static str,
}

impl Description {
    pub fn signal(sensor: Sensor, rate_hz: f64) -> Self {
        let (name, unit) = match sensor {
            Sensor::Eeg => ("EEG", "microvolts"),
            Sensor::Gsr => ("GSR", "microsiemens"),
            Sensor::Ppg => ("PPG", "counts"),
        };
        let channels = vec![Channel {
            label: name.into(),
            unit,
        }];
        Self {
            name,
            kind: name,
            rate_hz,
            is_text: false,
            channels,
        }
    }

    pub fn text(name: &'static str) -> Self {
        let channels = vec![Channel {
            label: name.into(),
            unit: "",
        }];
        Self {
            name,
            kind: name,
            rate_hz: 0.0,
            is_text: true,
            channels,
        }
    }
}

/// Numbers picked from each `state` message. They are read from its JSON, so that a session from
/// a release with other features still exports.
pub struct Series {
    pub description: Description,
    /// The keys that lead to each channel's value.
    paths: Vec<Vec<String>>,
}

impl Series {
    pub fn posterior() -> Self {
        let channels = FlowState::ALL.map(|state| {
            let channel = Channel {
                label: state.name().into(),
                unit: "probability",
            };
            (channel, vec!["posterior".into(), state.name().into()])
        });
        Self::new("Posterior", channels)
    }

    pub fn features() -> Self {
        let groups = [
            (Sensor::Eeg, json!(EegFeatures::default())),
            (Sensor::Gsr, json!(GsrFeatures::default())),
            (Sensor::Ppg, json!(PpgFeatures::default())),
        ];
        let channels = groups.iter().flat_map(|(sensor, features)| {
            let names = features
                .as_object()
                .into_iter()
                .flat_map(|features| features.keys());
            let paths = names.map(|name| ["features", sensor.name(), name]);
            paths
                .chain([["sensors", sensor.name(), "quality"]])
                .map(|path| {
                    let channel = Channel {
                        label: path[1..].join("_"),
                        unit: feature_unit(*sensor, path[2]),
                    };
                    (channel, path.map(str::to_owned).into())
                })
        });
        Self::new("Features", channels)
    }

    /// A value for each channel; NaN where the state has none.
    pub fn values(&self, state: &Value) -> impl Iterator<Item = f64> {
        self.paths
            .iter()
            .map(move |path| lookup(state, path).as_f64().unwrap_or(f64::NAN))
    }

    fn new(name: &'static str, channels: impl IntoIterator<Item = (Channel, Vec<String>)>) -> Self {
        let (channels, paths) = channels.into_iter().unzip();
        let description = Description {
            name,
            kind: name,
            rate_hz: 1.0,
            is_text: false,
            channels,
        };
        Self { description, paths }
    }
}

/// The value that `path` leads to, or null.
pub fn lookup<'a>(state: &'a Value, path: &[impl AsRef<str>]) -> &'a Value {
    path.iter().fold(state, |value, key| &value[key.as_ref()])
}

/// Most names end in their unit. Ratios and counts have none.
fn feature_unit(sensor: Sensor, name: &str) -> &'static str {
    const SUFFIXES: [(&str, &str); 5] = [
        ("_bpm", "bpm"),
        ("_ms", "milliseconds"),
        ("_percent", "percent"),
        ("_percent_per_s", "percent/s"),
        ("_per_min", "1/min"),
    ];
    const POWERS: [&str; 6] = [
        "activity", "delta", "theta", "alpha", "low_beta", "mid_beta",
    ];
    const CONDUCTANCES: [&str; 7] = [
        "level",
        "tonic",
        "phasic",
        "tonic_mean",
        "scl",
        "scr",
        "response_amplitude",
    ];
    match sensor {
        Sensor::Eeg if POWERS.contains(&name) || name.starts_with("clean_") => "microvolts^2",
        Sensor::Gsr if CONDUCTANCES.contains(&name) => "microsiemens",
        _ => SUFFIXES
            .iter()
            .find(|(suffix, _)| name.ends_with(suffix))
            .map_or("", |(_, unit)| unit),
    }
}
