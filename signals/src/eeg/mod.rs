mod features;

pub use features::EegFeatures;

use crate::{Analyser, Reading};

/// Analyses one sensor.
#[derive(Default)]
pub struct Eeg {
    latest: Reading<EegFeatures>,
}

impl Eeg {
    pub(crate) fn read(&mut self, _now: f64) -> Reading<EegFeatures> {
        self.latest.clone()
    }
}

impl Analyser for Eeg {
    fn begin_segment(&mut self, _rate_hz: f64) {}

    fn push(&mut self, _t: f64, _value: f64, _suspect: bool) {}
}
