use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Pulse features.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PpgFeatures {
    /// Heart rate over the last 10 s, or the device's own if it sends neither wave nor beats.
    pub heart_rate_bpm: Option<f64>,
    /// Heart rate over the last 4 s.
    pub recent_heart_rate_bpm: Option<f64>,
    /// The heart rate that the device itself reports.
    pub device_heart_rate_bpm: Option<f64>,
    /// Oxygen saturation as the device reports it.
    pub spo2_percent: Option<f64>,
    /// The standard deviation of the beat intervals of the last 60 s.
    pub sdnn_ms: Option<f64>,
    /// The root mean square of their successive differences.
    pub rmssd_ms: Option<f64>,
    /// The standard deviation of their successive differences.
    pub sdsd_ms: Option<f64>,
    /// SDNN of the last 15 s: quick, but too noisy to report as heart rate variability.
    pub recent_sdnn_ms: Option<f64>,
    /// RMSSD of the last 15 s, likewise.
    pub recent_rmssd_ms: Option<f64>,
}
