//! The messages that the daemon sends.

use cogflow_drivers::Sensor;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{EventMessage, Reply, State};
use crate::flow::{Posterior, Verdict};

/// One line from the daemon.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Message {
    /// The first line of every connection.
    Hello(Hello),
    /// A station's estimate, once a second.
    State(Box<State>),
    /// The debounced state has changed.
    Change(Change),
    /// Raw signal, as soon as it decodes.
    Samples(Samples),
    /// One heartbeat.
    Beat(Beat),
    /// Something that a client did, or that happened to the session.
    Event(Box<EventMessage>),
    /// The answer to a request.
    Reply(Box<Reply>),
    /// The client read too slowly, and messages were dropped at this point.
    Missed {
        /// How many.
        count: u64,
    },
}

impl Message {
    /// The topic that carries this message, if it needs a subscription.
    pub fn topic(&self) -> Option<Topic> {
        match self {
            Self::State(_) => Some(Topic::State),
            Self::Change(_) => Some(Topic::Change),
            Self::Samples(_) => Some(Topic::Samples),
            Self::Beat(_) => Some(Topic::Beats),
            Self::Event(_) => Some(Topic::Events),
            Self::Hello(_) | Self::Reply(_) | Self::Missed { .. } => None,
        }
    }

    /// The message as it goes over the socket, newline included.
    pub fn to_line(&self) -> Vec<u8> {
        let mut line = Vec::with_capacity(if matches!(self, Self::State(_)) {
            4096
        } else {
            256
        });
        serde_json::to_writer(&mut line, self).expect("messages have only string keys");
        line.push(b'\n');
        line
    }
}

/// A kind of message to subscribe to.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// A station's estimate, once a second
    State,
    /// Changes of the debounced state
    Change,
    /// Raw signals
    Samples,
    /// Heartbeats
    Beats,
    /// Markers, labels, context and the session's own events
    Events,
}

/// The greeting.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Hello {
    /// The protocol's version.
    pub protocol: u32,
    /// The version of cogflow.
    pub version: String,
    /// Where the signals come from.
    pub source: Source,
    /// The names of the stations.
    pub stations: Vec<String>,
}

/// Where signals come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// Real devices.
    Live,
    /// Virtual devices.
    Simulated,
    /// A session file.
    Replay,
}

/// A change of the debounced state.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    /// The station's name.
    pub station: String,
    /// Unix seconds.
    pub t: f64,
    /// Seconds since the session began.
    pub elapsed_s: f64,
    /// The state until now.
    pub from: Verdict,
    /// The state from now on.
    pub to: Verdict,
    /// The posterior at the change.
    pub posterior: Option<Posterior>,
}

/// Consecutive samples of one sensor, whatever their quality.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Samples {
    /// The station's name.
    pub station: String,
    /// The sensor.
    pub sensor: Sensor,
    /// The first value's time, in Unix seconds.
    pub t: f64,
    /// The measured rate, or the nominal one until there is a measurement.
    pub rate_hz: f64,
    /// EEG in µV, GSR in µS, PPG in device counts.
    pub values: Vec<f64>,
}

/// One heartbeat.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Beat {
    /// The station's name.
    pub station: String,
    /// The time of the pulse itself, in Unix seconds.
    pub t: f64,
    /// The same, in seconds since the session began.
    pub elapsed_s: f64,
}
