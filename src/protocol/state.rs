//! The `state` message.

use std::collections::BTreeMap;

use cogflow_drivers::Sensor;
use cogflow_signals::{EegFeatures, GsrFeatures, PpgFeatures};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Participant;
use crate::flow::Estimate;

/// All that is known of one station in one second.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct State {
    /// The station's name.
    pub station: String,
    /// Counts the station's states from the daemon's start; a jump means missed messages.
    pub seq: u64,
    /// The end of the window, in Unix seconds.
    pub t: f64,
    /// The same, in seconds since the session (or, with none, the daemon) began.
    pub elapsed_s: f64,
    /// What the model makes of the sensors.
    #[serde(flatten)]
    pub estimate: Estimate,
    /// The configured sensors.
    pub sensors: BTreeMap<Sensor, SensorState>,
    /// The features of each sensor.
    pub features: Features,
    /// The session's id.
    pub session: Option<String>,
    /// Who is being recorded, if they have been named.
    pub participant: Option<Participant>,
    /// Whether this second is reaching the disk.
    pub recording: Recording,
    /// Trouble with the disk that the operator must see.
    pub warning: Option<String>,
    /// The model that gave the estimate.
    pub model: ModelId,
}

/// How one sensor is doing.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SensorState {
    /// Whether its data can be used.
    pub status: SensorStatus,
    /// The weight that its evidence gets, from 0 to 1.
    pub quality: f64,
    /// What the operator can do about any status but `ok`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
}

/// Whether a sensor's data can be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SensorStatus {
    /// Clean data.
    Ok,
    /// On the body, but disturbed or still warming up.
    Noisy,
    /// Sending, but off the body.
    NoContact,
    /// The link is open, but no valid frames arrive.
    Stalled,
    /// There is no link.
    Disconnected,
}

impl SensorStatus {
    /// The name that the protocol uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Noisy => "noisy",
            Self::NoContact => "no_contact",
            Self::Stalled => "stalled",
            Self::Disconnected => "disconnected",
        }
    }
}

/// A group is `null` while nothing of it is known.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Features {
    /// Brain waves.
    pub eeg: Option<EegFeatures>,
    /// Skin conductance.
    pub gsr: Option<GsrFeatures>,
    /// Pulse.
    pub ppg: Option<PpgFeatures>,
}

/// Whether data is reaching the disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Recording {
    /// It is.
    On,
    /// There is no session.
    Off,
    /// The disk is full or slow; data waits in memory, and none is lost yet.
    Buffering,
    /// The memory for that is used up, and data is being lost.
    Failed,
}

impl Recording {
    /// The name that the protocol uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::On => "on",
            Self::Off => "off",
            Self::Buffering => "buffering",
            Self::Failed => "failed",
        }
    }
}

/// Names a model.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ModelId {
    /// `default`, `paper` or a file's name.
    pub name: String,
    /// Differs whenever the model does.
    pub hash: String,
}
