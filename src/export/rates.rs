//! Picks one nominal rate for a sensor whose segments differ, as formats allow only one.

use std::collections::BTreeMap;

#[derive(Default)]
pub struct Rates {
    current_hz: f64,
    /// By the bits of the rate.
    samples: BTreeMap<u64, u64>,
}

impl Rates {
    pub fn begin_segment(&mut self, rate_hz: f64) {
        self.current_hz = rate_hz;
    }

    pub fn count_sample(&mut self) {
        *self.samples.entry(self.current_hz.to_bits()).or_default() += 1;
    }

    /// The rate of most samples, if there are any. A serial meter starts on a guess, for one.
    pub fn usual_hz(&self) -> Option<f64> {
        let (&bits, _) = self.samples.iter().max_by_key(|&(_, count)| count)?;
        Some(f64::from_bits(bits))
    }
}
