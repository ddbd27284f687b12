//! The features that a model may use, each on a scale where a change means the same for everyone.

use cogflow_drivers::Sensor;
use cogflow_signals::{EegFeatures, PpgFeatures, Readings};
use serde::{Deserialize, Serialize};

/// Band powers scatter by a factor of two between seconds, so they are averaged.
const BAND_MEMORY_S: f64 = 2.5;

/// Skin responses come seconds apart even under load, and the average must span a few.
const RISE_MEMORY_S: f64 = 5.0;

/// Fifteen seconds hold only a few breaths, which are what RMSSD mostly measures.
const RMSSD_MEMORY_S: f64 = 2.0;

/// The paper averages activity over a whole task; a live estimate can only look a short way back.
const ACTIVITY_MEMORY_S: f64 = 10.0;

/// For a feature whose own window is long enough.
const NO_MEMORY_S: f64 = 1.0;

/// Added before a logarithm, so that a calm stretch near zero is not a huge change.
const BLINK_FLOOR_PER_MIN: f64 = 10.0;
const RISE_FLOOR_PERCENT_PER_S: f64 = 0.1;
/// A band that a filter has emptied holds rounding errors, which must not move the others.
const BAND_FLOOR_SHARE: f64 = 1e-5;

/// Errors in the timing of beats add straight to RMSSD, so a restless hand would pass for a calm
/// heart. A finger at rest gives a quality above this, and a wrist seldom does.
const FLAWLESS_PULSE: f64 = 0.98;

struct Definition {
    /// The feature's name in the `state` message.
    name: &'static str,
    sensor: Sensor,
    /// The time constant of the average that stands for it, in the baseline and afterwards.
    memory_s: f64,
    /// The feature, with any floor added. Models see the logarithm.
    read: fn(&Readings) -> Option<f64>,
}

macro_rules! indicator {
    ($sensor:ident, $group:ident.$feature:ident, $memory_s:expr $(, $floor:expr)?) => {
        Definition {
            name: stringify!($feature),
            sensor: Sensor::$sensor,
            memory_s: $memory_s,
            read: |readings| {
                let value: Option<f64> = readings.$group.features.as_ref()?.$feature.into();
                value$(.map(|value| value + $floor))?
            },
        }
    };
}

/// A band counts only against the others, so that a change of gain or contact moves nothing.
macro_rules! band {
    ($feature:ident) => {
        Definition {
            name: stringify!($feature),
            sensor: Sensor::Eeg,
            memory_s: BAND_MEMORY_S,
            read: |readings| {
                let eeg = readings.eeg.features.as_ref()?;
                against_all_bands(eeg.$feature?, eeg)
            },
        }
    };
}

const DEFINITIONS: &[Definition] = &[
    indicator!(Eeg, eeg.activity, ACTIVITY_MEMORY_S),
    band!(clean_delta),
    band!(clean_theta),
    band!(clean_alpha),
    band!(clean_low_beta),
    band!(clean_mid_beta),
    band!(clean_high_beta),
    band!(clean_low_gamma),
    indicator!(Eeg, eeg.blinks_per_min, NO_MEMORY_S, BLINK_FLOOR_PER_MIN),
    indicator!(Gsr, gsr.level, NO_MEMORY_S),
    indicator!(
        Gsr,
        gsr.rise_percent_per_s,
        RISE_MEMORY_S,
        RISE_FLOOR_PERCENT_PER_S
    ),
    indicator!(Ppg, ppg.heart_rate_bpm, NO_MEMORY_S),
    indicator!(Ppg, ppg.sdnn_ms, NO_MEMORY_S),
    indicator!(Ppg, ppg.recent_sdnn_ms, NO_MEMORY_S),
    Definition {
        name: "rmssd_ms",
        sensor: Sensor::Ppg,
        memory_s: NO_MEMORY_S,
        read: |readings| flawless_pulse(readings)?.rmssd_ms,
    },
    Definition {
        name: "recent_rmssd_ms",
        sensor: Sensor::Ppg,
        memory_s: RMSSD_MEMORY_S,
        read: |readings| flawless_pulse(readings)?.recent_rmssd_ms,
    },
];

/// `power` over the geometric mean of the bands.
fn against_all_bands(power: f64, eeg: &EegFeatures) -> Option<f64> {
    let bands = [
        eeg.clean_delta?,
        eeg.clean_theta?,
        eeg.clean_alpha?,
        eeg.clean_low_beta?,
        eeg.clean_mid_beta?,
        eeg.clean_high_beta?,
        eeg.clean_low_gamma?,
    ];
    let floor = BAND_FLOOR_SHARE * bands.iter().sum::<f64>();
    let product: f64 = bands.iter().map(|band| band + floor).product();
    Some((power + floor) / product.powf(1.0 / bands.len() as f64))
}

fn flawless_pulse(readings: &Readings) -> Option<&PpgFeatures> {
    let features = readings.ppg.features.as_ref();
    features.filter(|_| readings.ppg.quality >= FLAWLESS_PULSE)
}

/// A value, where known, for each indicator.
pub(super) type Values = [Option<f64>; Indicator::COUNT];

/// A feature that is followed against its baseline, known by the feature's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub struct Indicator(pub(super) usize);

impl Indicator {
    pub(super) const COUNT: usize = DEFINITIONS.len();

    /// Those that come from `sensor`.
    pub(super) fn of(sensor: Sensor) -> impl Iterator<Item = Self> {
        (0..Self::COUNT)
            .map(Self)
            .filter(move |indicator| indicator.sensor() == sensor)
    }

    /// The feature's name.
    pub fn name(self) -> &'static str {
        DEFINITIONS[self.0].name
    }

    /// The sensor that it comes from.
    pub fn sensor(self) -> Sensor {
        DEFINITIONS[self.0].sensor
    }

    pub(super) fn memory_s(self) -> f64 {
        DEFINITIONS[self.0].memory_s
    }

    /// The feature's natural logarithm.
    pub(super) fn read(self, readings: &Readings) -> Option<f64> {
        let feature = (DEFINITIONS[self.0].read)(readings)?;
        Some(feature.ln()).filter(|logarithm| logarithm.is_finite())
    }
}

impl TryFrom<String> for Indicator {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let names = || DEFINITIONS.iter().map(|definition| definition.name);
        names()
            .position(|known| known == name)
            .map(Self)
            .ok_or_else(|| {
                let known = names().collect::<Vec<_>>().join(", ");
                format!("a model cannot use {name:?}; choose from {known}")
            })
    }
}

impl From<Indicator> for &str {
    fn from(indicator: Indicator) -> Self {
        indicator.name()
    }
}
