//! A participant's resting values, and each second's departure from them.

mod collector;

use std::collections::BTreeMap;

use cogflow_drivers::Sensor;
use cogflow_signals::{Reading, Readings};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::indicator::Values;
use super::{Indicator, PerSensor, Status};
use collector::Collector;

/// The finished baselines, for the session's log and for a restart after a crash.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Baseline {
    /// How it was taken.
    pub source: BaselineSource,
    /// For each sensor that has finished, the natural logarithm of each feature at rest.
    pub sensors: PerSensor<Option<BTreeMap<String, f64>>>,
}

/// What started a baseline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum BaselineSource {
    /// The first clean, steady data. Nobody has vouched that the participant was resting.
    #[default]
    Automatic,
    /// The `baseline` command.
    Command,
}

/// How far the baseline has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BaselineStatus {
    /// What started it.
    pub source: BaselineSource,
    /// The share of the clean seconds that each sensor has collected; 1 only when it has finished.
    pub progress: PerSensor<f64>,
    /// Whether a sensor has enough seconds, but is waiting for its signal to stop drifting.
    pub settling: bool,
}

/// One second's departure from the baseline: all that a model is told about the sensors.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observation {
    /// The quality of each sensor that has a baseline and good data.
    pub quality: PerSensor<Option<f64>>,
    /// Whether that data is new this second.
    pub fresh: PerSensor<bool>,
    changes: Values,
}

impl Observation {
    /// The natural logarithm of the feature's ratio to its baseline.
    pub fn change(&self, indicator: Indicator) -> Option<f64> {
        self.changes[indicator.0]
    }

    /// Whether any sensor has something to say.
    pub fn is_usable(&self) -> bool {
        self.quality.entries().any(|(_, quality)| quality.is_some())
    }
}

/// Takes the baseline, and then measures against it.
pub(super) struct Calibration {
    seconds: usize,
    source: BaselineSource,
    collectors: PerSensor<Collector>,
    rest: Values,
    averages: [FadingMean; Indicator::COUNT],
    unreported: bool,
}

impl Calibration {
    pub fn new(seconds: usize, source: BaselineSource) -> Self {
        Self {
            seconds,
            source,
            collectors: PerSensor::from_fn(|sensor| Collector::new(sensor, seconds, source)),
            rest: Values::default(),
            averages: Default::default(),
            unreported: false,
        }
    }

    pub fn retake(&mut self) {
        *self = Self::new(self.seconds, BaselineSource::Command);
    }

    pub fn restore(&mut self, baseline: &Baseline) {
        *self = Self::new(self.seconds, baseline.source);
        for (sensor, values) in baseline.sensors.entries() {
            let Some(values) = values else { continue };
            self.collectors[sensor].close();
            for indicator in Indicator::of(sensor) {
                self.rest[indicator.0] = values.get(indicator.name()).copied();
            }
        }
    }

    pub fn take_new(&mut self) -> Option<Baseline> {
        std::mem::take(&mut self.unreported).then(|| Baseline {
            source: self.source,
            sensors: PerSensor::from_fn(|sensor| {
                let named = |i: Indicator| Some((i.name().to_owned(), self.rest[i.0]?));
                let values = Indicator::of(sensor).filter_map(named);
                self.collectors[sensor]
                    .is_finished()
                    .then(|| values.collect())
            }),
        })
    }

    pub fn status(&self) -> BaselineStatus {
        BaselineStatus {
            source: self.source,
            progress: PerSensor::from_fn(|sensor| self.collectors[sensor].progress()),
            settling: self.collectors.entries().any(|(_, c)| c.is_settling()),
        }
    }

    pub fn observe(&mut self, readings: &Readings) -> (Status, Observation) {
        let mut observation = Observation::default();
        let mut status = Status::NoSignal;
        for (sensor, usable) in [
            (Sensor::Eeg, usable(&readings.eeg)),
            (Sensor::Gsr, usable(&readings.gsr)),
            (Sensor::Ppg, usable(&readings.ppg)),
        ] {
            let mut values = Values::default();
            for indicator in Indicator::of(sensor) {
                let value = usable.and_then(|_| indicator.read(readings));
                values[indicator.0] =
                    self.averages[indicator.0].advance(value, indicator.memory_s());
            }
            let Some((quality, fresh)) = usable else {
                continue;
            };
            status = Status::Calibrating;
            if fresh {
                self.unreported |= self.collectors[sensor].add(&values, &mut self.rest);
            }
            if !self.collectors[sensor].is_finished() {
                continue;
            }
            observation.quality[sensor] = Some(quality);
            observation.fresh[sensor] = fresh;
            for Indicator(index) in Indicator::of(sensor) {
                let pair = values[index].zip(self.rest[index]);
                observation.changes[index] = pair.map(|(value, rest)| value - rest);
            }
        }
        if observation.is_usable() {
            status = Status::Ok;
        }
        (status, observation)
    }
}

/// A clean reading's quality and freshness.
fn usable<F>(reading: &Reading<F>) -> Option<(f64, bool)> {
    (reading.trouble.is_none() && reading.features.is_some())
        .then_some((reading.quality, reading.fresh))
}

/// An exponential average whose old values fade even while no new ones come.
#[derive(Clone, Copy, Default)]
struct FadingMean {
    mean: f64,
    weight: f64,
}

impl FadingMean {
    /// The mean with `value` in it; none without one.
    fn advance(&mut self, value: Option<f64>, memory_s: f64) -> Option<f64> {
        self.weight *= 1.0 - 1.0 / memory_s;
        let value = value?;
        self.weight += 1.0;
        self.mean += (value - self.mean) / self.weight;
        Some(self.mean)
    }
}
