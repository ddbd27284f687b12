//! Answers to requests.

use std::collections::BTreeMap;

use cogflow_drivers::{Sensor, Stats};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{IntervalSummary, Participant, Recording, SessionSummary};
use crate::flow::Context;

/// The answer to one request.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Reply {
    /// The request's own `id`.
    pub id: Value,
    /// Whether it was carried out.
    pub ok: bool,
    /// Why not, for programs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    /// Why not, for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Trouble with the recording that the operator must see.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    /// What the command gives back.
    #[serde(flatten)]
    pub details: Details,
}

impl Reply {
    /// The reply that reports `result`.
    pub fn new(id: Value, result: Result<Details, Refusal>, warning: Option<String>) -> Self {
        let (details, code, error) = match result {
            Ok(details) => (details, None, None),
            Err(refusal) => (Details::Done {}, Some(refusal.code), Some(refusal.error)),
        };
        Self {
            id,
            ok: code.is_none(),
            code,
            error,
            warning,
            details,
        }
    }
}

/// What a command gives back.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Details {
    /// From `stop_session`.
    Stopped {
        /// The session's id.
        session: String,
        /// Its file.
        file: String,
        /// How good it is.
        summary: SessionSummary,
    },
    /// From `start_session`.
    Started {
        /// The session's id.
        session: String,
        /// Its file.
        file: String,
    },
    /// From `set_context`.
    Context {
        /// Difficulty and skill as they now stand.
        context: Context,
    },
    /// From `summary`.
    Interval(IntervalSummary),
    /// From `status`.
    Status(DaemonStatus),
    /// From the others.
    Done {},
}

/// Why a request was not carried out.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{error}")]
pub struct Refusal {
    /// For programs.
    pub code: Code,
    /// For people.
    pub error: String,
}

/// Stable names for the reasons to refuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// The line is not a JSON object.
    BadJson,
    /// `cmd` is missing or names no command.
    UnknownCommand,
    /// An argument is missing, unknown or wrong.
    BadArgument,
    /// `station` names no station, or is missing although there are several.
    UnknownStation,
    /// `session` is not the running session.
    WrongSession,
    /// The command needs a session, and none is running.
    NotRecording,
    /// The config does not grant this to the client's group.
    Forbidden,
    /// A replay cannot be changed.
    ReadOnly,
    /// The line is too long. The connection is closed.
    LineTooLong,
    /// The client sends too many requests.
    RateLimited,
    /// The daemon has too many clients or requests, or is exiting.
    Busy,
}

impl Code {
    /// A refusal with this code.
    pub fn because(self, error: impl Into<String>) -> Refusal {
        Refusal {
            code: self,
            error: error.into(),
        }
    }
}

/// The daemon's counters.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DaemonStatus {
    /// Seconds since it started.
    pub uptime_s: f64,
    /// Open connections.
    pub clients: usize,
    /// The folder that holds its sessions.
    pub data_dir: String,
    /// Space left there.
    pub free_bytes: u64,
    /// Its stations.
    pub stations: Vec<StationStatus>,
}

/// One station's counters.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StationStatus {
    /// The station's name.
    pub name: String,
    /// The running session's id.
    pub session: Option<String>,
    /// Who is being recorded.
    pub participant: Option<Participant>,
    /// Whether data is reaching the disk.
    pub recording: Recording,
    /// Recorded data that is not safe on the disk yet.
    pub buffered_bytes: usize,
    /// Records that could not be kept, since the daemon started.
    pub unrecorded: u64,
    /// The configured sensors.
    pub sensors: BTreeMap<Sensor, SensorCounters>,
}

/// One sensor's counters, since the session began.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SensorCounters {
    /// Its port, address or device.
    pub endpoint: String,
    /// What its driver has counted.
    #[serde(flatten)]
    pub stats: Stats,
    /// Reads that were recorded, but found no room on the way to the features.
    pub ring_overflows: u64,
}
