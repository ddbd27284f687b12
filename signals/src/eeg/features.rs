use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// EEG features. Band powers are in µV², and a band holds its lower edge but not its upper one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EegFeatures {
    /// Hjorth activity: the variance of the last second, in µV², artefacts included.
    pub activity: f64,
    /// Hjorth mobility of the last second, from differences between successive samples.
    pub mobility: f64,
    /// Hjorth complexity of the last second.
    pub complexity: f64,
    /// Power from 0.5 to 4 Hz in the last second, artefacts included.
    pub delta: f64,
    /// The same from 4 to 7.5 Hz.
    pub theta: f64,
    /// The same from 7.5 to 12.5 Hz.
    pub alpha: f64,
    /// The same from 12.5 to 16 Hz.
    pub low_beta: f64,
    /// The same from 16 to 20 Hz.
    pub mid_beta: f64,
    /// Delta power of the latest second or so that is free of blinks and other artefacts.
    pub clean_delta: Option<f64>,
    /// The same for theta.
    pub clean_theta: Option<f64>,
    /// The same for alpha.
    pub clean_alpha: Option<f64>,
    /// The same for low beta.
    pub clean_low_beta: Option<f64>,
    /// The same for mid beta.
    pub clean_mid_beta: Option<f64>,
    /// The same from 20 to 30 Hz.
    pub clean_high_beta: Option<f64>,
    /// The same from 30 to 45 Hz.
    pub clean_low_gamma: Option<f64>,
    /// Delta's share of the artefact-free power from 0.5 to 20 Hz in the last 10 s.
    pub relative_delta: Option<f64>,
    /// Theta's share.
    pub relative_theta: Option<f64>,
    /// Alpha's share.
    pub relative_alpha: Option<f64>,
    /// Low beta's share.
    pub relative_low_beta: Option<f64>,
    /// Mid beta's share.
    pub relative_mid_beta: Option<f64>,
    /// Artefact-free theta over alpha in the last 10 s.
    pub theta_alpha: Option<f64>,
    /// Artefact-free low and mid beta over the sum of theta and alpha in the last 10 s.
    pub engagement: Option<f64>,
    /// Blinks a minute over the last 60 s.
    pub blinks_per_min: Option<f64>,
}
