//! Gathers one sensor's clean seconds until they make a baseline.

use std::collections::VecDeque;

use cogflow_drivers::Sensor;

use super::BaselineSource;
use crate::flow::Indicator;
use crate::flow::indicator::Values;

/// How far the second half of a 60 s baseline may lie from the first, as a log ratio, in a
/// signal that has settled. Gel soaks in, and the heart slows after a walk to the chair.
const DRIFT_LIMITS: [(&str, std::ops::Range<f64>); 2] = [
    ("level", -0.25..0.25),
    ("heart_rate_bpm", -0.1..f64::INFINITY),
];
const DRIFT_WINDOW_S: f64 = 60.0;

/// The longest that an automatic baseline waits. Any longer and it might take in the task.
const MAX_SETTLING_S: usize = 60;

/// The fewest values that give one feature a baseline, unless the whole baseline is shorter.
const MIN_VALUES: usize = 5;

/// A short baseline ends before features with a 60 s window have begun. They may still get theirs
/// until this many clean seconds have passed.
const LATE_FEATURES_S: usize = 60 + MIN_VALUES;

/// Shown while there are enough seconds but the signal still drifts.
const NEARLY_DONE: f64 = 0.99;

pub struct Collector {
    sensor: Sensor,
    seconds: usize,
    source: BaselineSource,
    /// The latest clean seconds, `seconds` at most.
    window: VecDeque<Values>,
    seen: usize,
    finished: bool,
}

impl Collector {
    pub fn new(sensor: Sensor, seconds: usize, source: BaselineSource) -> Self {
        Self {
            sensor,
            seconds,
            source,
            window: VecDeque::new(),
            seen: 0,
            finished: false,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.finished
    }

    pub fn is_settling(&self) -> bool {
        !self.finished && self.seen >= self.seconds
    }

    pub fn progress(&self) -> f64 {
        if self.finished {
            1.0
        } else {
            (self.seen as f64 / self.seconds as f64).min(NEARLY_DONE)
        }
    }

    /// Finishes for good.
    pub fn close(&mut self) {
        self.finished = true;
        self.seen = LATE_FEATURES_S;
        self.window = VecDeque::new();
    }

    /// Takes a clean second, and says whether that added to the baseline in `rest`.
    pub fn add(&mut self, values: &Values, rest: &mut Values) -> bool {
        if self.finished && self.seen >= LATE_FEATURES_S {
            self.close();
            return false;
        }
        if self.window.len() == self.seconds {
            self.window.pop_front();
        }
        self.window.push_back(*values);
        self.seen += 1;
        if !self.finished && !self.is_ready() {
            return false;
        }

        let mut added = !std::mem::replace(&mut self.finished, true);
        for indicator in Indicator::of(self.sensor) {
            if rest[indicator.0].is_none() {
                let fewest = MIN_VALUES.min(self.seconds);
                rest[indicator.0] = midmean(self.window.iter(), indicator, fewest);
                added |= rest[indicator.0].is_some();
            }
        }
        added
    }

    fn is_ready(&self) -> bool {
        self.seen >= self.seconds
            && (self.source == BaselineSource::Command
                || self.seen >= self.seconds + MAX_SETTLING_S
                || !Indicator::of(self.sensor).any(|indicator| self.drifts(indicator)))
    }

    fn drifts(&self, indicator: Indicator) -> bool {
        let Some((_, limits)) = DRIFT_LIMITS
            .iter()
            .find(|(name, _)| *name == indicator.name())
        else {
            return false;
        };
        let middle = self.seconds / 2;
        let early = midmean(self.window.range(..middle), indicator, 1);
        let late = midmean(self.window.range(middle..), indicator, 1);
        // A settled signal wanders like a random walk: by the square root of the time.
        let scale = (self.seconds as f64 / DRIFT_WINDOW_S).sqrt();
        early
            .zip(late)
            .is_some_and(|(early, late)| !limits.contains(&((late - early) / scale)))
    }
}

/// The mean of the middle half, which a quarter of outliers on either side cannot move far.
fn midmean<'a>(
    seconds: impl Iterator<Item = &'a Values>,
    indicator: Indicator,
    fewest: usize,
) -> Option<f64> {
    let mut values: Vec<_> = seconds.filter_map(|values| values[indicator.0]).collect();
    if values.len() < fewest {
        return None;
    }
    values.sort_by(f64::total_cmp);
    let trimmed = (values.len() + 1) / 4;
    let middle = &values[trimmed..values.len() - trimmed];
    Some(middle.iter().sum::<f64>() / middle.len() as f64)
}
