//! The path from one segment of pulse wave to beats and features.

use super::PpgFeatures;
use super::detector::{DECISION_S, Detector};
use super::intervals::Intervals;
use super::period::Periodicity;
use super::upstrokes::Upstrokes;
use crate::Trouble;
use crate::channel::Segment;

/// After this long the sample times tell the rate better than its nominal value does.
const TRUE_RATE_AFTER_S: f64 = 20.0;

pub struct Wave {
    /// Found and not yet taken, on the caller's time scale.
    pub beats: Vec<f64>,
    upstrokes: Upstrokes,
    periodicity: Periodicity,
    detector: Detector,
    intervals: Intervals,
    /// Seconds by sample count. Jitter in the caller's times would pass for variability.
    clock: f64,
    tick_s: f64,
    first_t: f64,
    count: usize,
}

impl Segment for Wave {
    type Features = PpgFeatures;
    const LOWEST_RATE_HZ: f64 = 16.0;

    fn new(rate_hz: f64) -> Self {
        let upstrokes = Upstrokes::new(rate_hz);
        Self {
            beats: Vec::new(),
            periodicity: Periodicity::new(upstrokes.rate_hz()),
            upstrokes,
            detector: Detector::new(),
            intervals: Intervals::default(),
            clock: 0.0,
            tick_s: rate_hz.recip(),
            first_t: 0.0,
            count: 0,
        }
    }

    fn push(&mut self, t: f64, value: f64) {
        if self.count == 0 {
            self.first_t = t;
        }
        self.count += 1;
        self.clock += self.tick_s;

        let Some(slope) = self.upstrokes.push(value) else {
            return;
        };
        self.periodicity.push(slope);
        if let Some(upstroke) = self.upstrokes.find(self.clock) {
            self.detector.add(upstroke);
        }
        while let Some(upstroke) = self.detector.due(self.clock) {
            if let Some(beat) = self.detector.judge(upstroke, self.periodicity.period()) {
                self.intervals.push(beat);
                self.beats.push(t - (self.clock - beat.t));
                if self.clock > TRUE_RATE_AFTER_S && t > self.first_t {
                    self.tick_s = (t - self.first_t) / (self.count - 1) as f64;
                }
            }
        }
    }

    fn assess(&mut self) -> (Option<PpgFeatures>, Result<f64, Trouble>) {
        if self.upstrokes.is_flat() {
            return (None, Err(Trouble::FlatLine));
        }
        let (features, quality) = self.intervals.assess(self.clock - DECISION_S);
        (Some(features), quality)
    }
}
