//! What goes into a [`Stream`](crate::Stream) and what comes out.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Format, Moment};

/// One thing that happened on a link. Session logs store these: the same inputs give a fresh
/// stream bit-identical outputs.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    /// When the host saw it.
    pub at: Moment,
    /// What it saw.
    pub event: InputEvent,
}

/// The kinds of [`Input`].
#[derive(Clone, Debug, PartialEq)]
pub enum InputEvent {
    /// The link was opened, and the bytes that follow have this format.
    Opened(Format),
    /// One read. From an audio link it is the measured tone, never sound.
    Bytes {
        /// Which BLE characteristic notified; 0 on other links.
        channel: u8,
        /// The bytes as they came.
        data: Vec<u8>,
    },
    /// The watchdog changed its verdict.
    Health(Health),
}

/// Whether valid frames are arriving.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Health {
    /// They are.
    Streaming,
    /// The link is open but brings none.
    Stalled {
        /// The cause and what the operator can do.
        advice: String,
    },
    /// The link is not open.
    Disconnected {
        /// The cause and what the operator can do.
        advice: String,
    },
}

/// What the device says about its contact with the body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Contact {
    /// No complaint.
    Good,
    /// On the body, but the device distrusts its signal.
    Poor,
    /// Off the body.
    Off,
    /// It has not said.
    #[default]
    Unknown,
}

/// What a stream makes of its inputs.
#[derive(Clone, Debug, PartialEq)]
pub enum Output {
    /// Precedes the first sample or beat, and follows every real gap.
    Segment {
        /// The nominal rate; for a chest strap, the resolution of its intervals.
        rate_hz: f64,
    },
    /// One sample, whatever its quality.
    Sample {
        /// When it was taken. Times never go backwards.
        at: Moment,
        /// In the sensor's [unit](crate::Sensor::unit).
        value: f64,
    },
    /// Contact changed; it holds for the samples that follow.
    Contact(Contact),
    /// The device's own readings, about once a second.
    Vitals {
        /// When they arrived.
        at: Moment,
        /// `None` while the device has no reading.
        heart_rate_bpm: Option<f64>,
        /// `None` while the device has no reading.
        spo2_percent: Option<f64>,
    },
    /// A heartbeat from a device that sends intervals instead of a wave.
    Beat {
        /// When the heart beat, up to an offset that is constant within a segment.
        at: Moment,
    },
    /// The link's health changed.
    Health(Health),
}

/// A stream's counters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stats {
    /// The protocol variant that the device turned out to speak.
    pub format: Option<Cow<'static, str>>,
    /// Samples per second of the host's clock, once measured.
    pub true_rate_hz: Option<f64>,
    /// Bytes received.
    pub bytes: u64,
    /// Samples decoded.
    pub samples: u64,
    /// Samples that an open link lost, by the device's own count or else by the time missing.
    pub lost_samples: u64,
    /// Frames that were cut short or failed their check.
    pub bad_frames: u64,
    /// Bytes that belonged to no valid frame.
    pub skipped_bytes: u64,
    /// Breaks in the signal.
    pub gaps: u64,
    /// Times that the link was opened after the first.
    pub reconnects: u64,
}
