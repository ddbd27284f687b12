//! The three kinds of signal.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a device measures.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Sensor {
    /// Brain activity at the forehead.
    Eeg,
    /// Skin conductance.
    Gsr,
    /// The pulse wave, or heartbeats from a chest strap.
    Ppg,
}

impl Sensor {
    /// In the order of [`Self::index`].
    pub const ALL: [Self; 3] = [Self::Eeg, Self::Gsr, Self::Ppg];

    /// As written in configs and messages.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Eeg => "eeg",
            Self::Gsr => "gsr",
            Self::Ppg => "ppg",
        }
    }

    /// The unit of its samples, in ASCII for file headers.
    pub const fn unit(self) -> &'static str {
        match self {
            Self::Eeg => "uV",
            Self::Gsr => "uS",
            Self::Ppg => "counts",
        }
    }

    /// Its place in a per-sensor array.
    pub const fn index(self) -> usize {
        self as usize
    }
}

impl fmt::Display for Sensor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
