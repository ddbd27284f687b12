//! Figures over a session or a part of it.

use std::collections::BTreeMap;

use cogflow_drivers::Sensor;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::flow::Posterior;

/// How good a session is.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SessionSummary {
    /// The number of states.
    pub seconds: u64,
    /// The share of them that had a posterior.
    pub usable_share: f64,
    /// The configured sensors.
    pub sensors: BTreeMap<Sensor, SensorSummary>,
    /// The number of markers with each text.
    pub marks: BTreeMap<String, u64>,
    /// The number of self-reports.
    pub labels: u64,
    /// The number of task results.
    pub answers: u64,
}

/// How good one sensor's part of a session is.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SensorSummary {
    /// The share of seconds with the status `ok`.
    pub usable_share: f64,
    /// The number of samples.
    pub samples: u64,
    /// The number of breaks between them.
    pub gaps: u64,
    /// The length of all those breaks.
    pub gap_s: f64,
    /// The measured rate between breaks.
    pub true_rate_hz: Option<f64>,
}

/// The states of an interval, averaged.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct IntervalSummary {
    /// The mean over the seconds that had a posterior.
    pub posterior: Option<Posterior>,
    /// The share of seconds that had one.
    pub usable_share: f64,
    /// The number of states in the interval.
    pub seconds: u64,
}
