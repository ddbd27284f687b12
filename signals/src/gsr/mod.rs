mod features;

pub use features::GsrFeatures;

use crate::{Analyser, Reading};

/// Analyses one sensor.
#[derive(Default)]
pub struct Gsr {
    latest: Reading<GsrFeatures>,
}

impl Gsr {
    pub(crate) fn read(&mut self, _now: f64) -> Reading<GsrFeatures> {
        self.latest.clone()
    }
}

impl Analyser for Gsr {
    fn begin_segment(&mut self, _rate_hz: f64) {}

    fn push(&mut self, _t: f64, _value: f64, _suspect: bool) {}
}
