mod features;

pub use features::PpgFeatures;

use crate::{Analyser, Reading};

/// Analyses one sensor.
#[derive(Default)]
pub struct Ppg {
    latest: Reading<PpgFeatures>,
}

impl Ppg {
    pub(crate) fn read(&mut self, _now: f64) -> Reading<PpgFeatures> {
        self.latest.clone()
    }
}

impl Analyser for Ppg {
    fn begin_segment(&mut self, _rate_hz: f64) {}

    fn push(&mut self, _t: f64, _value: f64, _suspect: bool) {}
}

impl Ppg {
    /// Adds the device's own readings.
    pub fn push_vitals(&mut self, _t: f64, _heart_rate_bpm: Option<f64>, _spo2: Option<f64>) {}

    /// Adds a beat that the device itself timed.
    pub fn push_beat(&mut self, _t: f64) {}

    /// The times of the beats found since the last call. Call it after each read.
    pub fn take_beats(&mut self) -> impl Iterator<Item = f64> {
        std::iter::empty()
    }
}
