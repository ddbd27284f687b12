use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Skin conductance features, in µS unless stated.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GsrFeatures {
    /// The mean of the last second.
    pub level: f64,
    /// The part of `level` in the trend and Fourier bins 0 to 3 of the last 6 s.
    pub tonic: Option<f64>,
    /// The part of `level` in the other bins.
    pub phasic: Option<f64>,
    /// The mean of the last 30 values of `tonic`.
    pub tonic_mean: Option<f64>,
    /// Their kurtosis, which has no unit and is 3 for a normal distribution.
    pub tonic_kurtosis: Option<f64>,
    /// Skin conductance level: the drifting floor under the responses.
    pub scl: Option<f64>,
    /// Skin conductance response: the height above that floor, never negative.
    pub scr: Option<f64>,
    /// How many responses peaked in the last 60 s.
    pub response_count: Option<f64>,
    /// Their mean rise from trough to peak.
    pub response_amplitude: Option<f64>,
    /// The mean rate of rise beyond drift in the last 5 s, in percent of the level a second.
    pub rise_percent_per_s: Option<f64>,
    /// The trend of the last 10 s without movement steps, in percent of the level a second.
    pub slope_percent_per_s: Option<f64>,
}
