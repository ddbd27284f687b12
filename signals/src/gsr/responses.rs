//! A causal split into level and responses, and trough-to-peak scoring of the responses.

use std::collections::VecDeque;
use std::ops::Range;

use crate::series::Trail;
use crate::stats::{Ranker, mean, samples_in, trend};

/// A response rises for a second or more, so a mean this long removes only noise.
const SMOOTHING_S: f64 = 0.75;
/// Drift is the median slope of this long, which responses are too brief to move.
const DRIFT_S: f64 = 30.0;
/// The floor is the lowest point of this long, by when most of a response has passed.
const FLOOR_S: f64 = 15.0;
const RISE_S: f64 = 5.0;
const TREND_S: f64 = 10.0;
const COUNT_S: f64 = 60.0;
/// The customary smallest response.
const LEAST_AMPLITUDE_US: f64 = 0.01;
/// A response also exceeds this many times the sample noise, which noise itself hardly does.
const NOISE_RATIO: f64 = 4.0;
/// White noise alone rises, on average, by this share of its median bend over the smoothing's length.
const RISE_OF_NOISE: f64 = 0.342;
/// Rise times are typically 1 to 3 s, and longer when responses overlap.
const RISE_TIME_S: Range<f64> = 0.7..10.0;
/// A rise whose slope drops below this share of its steepest, then doubles, is two responses.
const SADDLE_SHARE: f64 = 0.5;

/// Works on the changes between samples, from which steps have been removed.
pub struct Responses {
    rate_hz: f64,
    count: usize,
    /// The sum of the changes, and what the measured level exceeds it by.
    total: f64,
    offset: f64,
    unsmoothed: Trail,
    smoothed: Trail,
    changes: Trail,
    /// The size of second differences, in which slow signals vanish and noise remains.
    bends: Trail,
    ranker: Ranker,
    /// In µS a sample.
    drift: f64,
    noise: f64,
    rise: Rise,
    /// The sample count at each peak, and the amplitude.
    peaks: VecDeque<(usize, f64)>,
}

#[derive(Default)]
struct Rise {
    samples: usize,
    amplitude: f64,
    steepest: f64,
    /// The gentlest slope since the steepest.
    saddle: f64,
}

impl Responses {
    pub fn new(rate_hz: f64) -> Self {
        let trail = |seconds| Trail::new(samples_in(seconds, rate_hz));
        Self {
            rate_hz,
            count: 0,
            total: 0.0,
            offset: 0.0,
            unsmoothed: trail(SMOOTHING_S),
            smoothed: trail(FLOOR_S.max(TREND_S)),
            changes: trail(DRIFT_S),
            bends: trail(FLOOR_S),
            ranker: Ranker::default(),
            drift: 0.0,
            noise: 0.0,
            rise: Rise::default(),
            peaks: VecDeque::new(),
        }
    }

    pub fn push(&mut self, change: f64, level: f64) {
        if let [before, last] = self.unsmoothed.latest(2) {
            self.bends.push((change - (last - before)).abs());
        }
        self.total += change;
        self.offset = level - self.total;
        self.unsmoothed.push(self.total);
        if !self.unsmoothed.is_full() {
            return;
        }
        let value = mean(self.unsmoothed.iter().copied()).unwrap_or(self.total);
        if let Some(&last) = self.smoothed.last() {
            self.changes.push(value - last);
            if self.count.is_multiple_of(samples_in(1.0, self.rate_hz)) {
                self.drift = self
                    .ranker
                    .median(self.changes.iter().copied())
                    .unwrap_or(0.0);
                self.noise = self
                    .ranker
                    .median(self.bends.iter().copied())
                    .unwrap_or(0.0);
            }
            self.count += 1;
            self.follow_rise(self.beyond_drift(value - last));
        }
        self.smoothed.push(value);
    }

    /// Falling drift is not added back: a pause in a fall is no response.
    fn beyond_drift(&self, change: f64) -> f64 {
        change - self.drift.max(0.0)
    }

    fn follow_rise(&mut self, slope: f64) {
        let rise = &self.rise;
        let second_wind = rise.saddle < SADDLE_SHARE * rise.steepest.min(slope)
            && slope > rise.saddle + self.noise;
        let least_slope = 0.1 * rise.steepest;
        if slope <= least_slope || second_wind {
            let rise = std::mem::take(&mut self.rise);
            if rise.amplitude >= LEAST_AMPLITUDE_US.max(NOISE_RATIO * self.noise)
                && RISE_TIME_S.contains(&(rise.samples as f64 / self.rate_hz))
            {
                self.peaks.push_back((self.count, rise.amplitude));
            }
        }
        if slope > least_slope {
            let rise = &mut self.rise;
            rise.samples += 1;
            rise.amplitude += slope;
            rise.saddle = if slope > rise.steepest {
                slope
            } else {
                rise.saddle.min(slope)
            };
            rise.steepest = rise.steepest.max(slope);
        }
        let oldest = self.count.saturating_sub(samples_in(COUNT_S, self.rate_hz));
        while self.peaks.pop_front_if(|(at, _)| *at <= oldest).is_some() {}
    }

    fn is_ready(&self) -> bool {
        self.count as f64 >= self.rate_hz
    }

    /// The floor, which is the lowest recent point carried forward by the drift, and the height
    /// above it.
    pub fn split(&self) -> Option<(f64, f64)> {
        let latest = self.smoothed.last().filter(|_| self.is_ready())?;
        let recent = self.smoothed.latest(samples_in(FLOOR_S, self.rate_hz));
        let ages = recent.iter().rev().enumerate();
        let heights = ages.map(|(age, value)| latest - value - self.drift.max(0.0) * age as f64);
        let level = (latest + self.offset).max(0.0);
        let height = (heights.fold(0.0, f64::max) - self.noise).clamp(0.0, level);
        Some((level - height, height))
    }

    /// The usual size of a second difference, in µS.
    pub fn noise(&self) -> f64 {
        self.noise
    }

    pub fn count(&self) -> Option<f64> {
        self.is_ready().then_some(self.peaks.len() as f64)
    }

    pub fn mean_amplitude(&self) -> Option<f64> {
        mean(self.peaks.iter().map(|&(_, amplitude)| amplitude))
    }

    pub fn rise_us_per_s(&self) -> Option<f64> {
        let recent = self.changes.latest(samples_in(RISE_S, self.rate_hz));
        let rises = recent.iter().map(|&x| self.beyond_drift(x).max(0.0));
        let of_noise = RISE_OF_NOISE * self.noise / self.unsmoothed.len() as f64;
        mean(rises)
            .filter(|_| self.is_ready())
            .map(|rise| (rise - of_noise).max(0.0) * self.rate_hz)
    }

    pub fn slope_us_per_s(&self) -> Option<f64> {
        let recent = self.smoothed.latest(samples_in(TREND_S, self.rate_hz));
        self.is_ready().then(|| trend(recent) * self.rate_hz)
    }
}
