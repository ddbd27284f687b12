//! Heart rate and its variability from a chain of beats.

use std::collections::VecDeque;

use super::PpgFeatures;
use super::detector::Beat;
use crate::Trouble;
use crate::stats::{Ranker, deviation, mean};

#[derive(Default)]
pub struct Intervals {
    first: Option<f64>,
    last: Option<Beat>,
    intervals: VecDeque<Interval>,
    ranker: Ranker,
}

#[derive(Clone, Copy)]
struct Interval {
    end: f64,
    seconds: f64,
    likeness: f64,
    plausible: bool,
    normal: bool,
}

impl Intervals {
    pub fn push(&mut self, beat: Beat) {
        self.first.get_or_insert(beat.t);
        let Some(last) = self.last.replace(beat) else {
            return;
        };
        let seconds = beat.t - last.t;
        let likeness = beat.likeness.min(last.likeness);
        let recent = self
            .intervals
            .iter()
            .rev()
            .filter(|i| i.likeness >= 0.7)
            .take(9)
            .map(|i| i.seconds);
        let usual = self.ranker.median(recent).unwrap_or(seconds);
        let share = seconds / usual;
        let plausible =
            (0.25..2.0).contains(&seconds) && likeness >= 0.7 && (0.6..1.5).contains(&share);
        let normal = plausible && likeness >= 0.9 && (share - 1.0).abs() < 0.25;
        self.intervals.push_back(Interval {
            end: beat.t,
            seconds,
            likeness,
            plausible,
            normal,
        });
        while self
            .intervals
            .pop_front_if(|old| old.end < beat.t - 60.0)
            .is_some()
        {}
    }

    fn within(&self, now: f64, seconds: f64) -> impl Iterator<Item = &Interval> + Clone {
        let start = self.intervals.partition_point(|i| i.end <= now - seconds);
        self.intervals.range(start..)
    }

    fn rate(&self, now: f64, seconds: f64, least: usize) -> Option<f64> {
        let intervals = self
            .within(now, seconds)
            .filter(|i| i.plausible)
            .map(|i| i.seconds);
        if intervals.clone().count() < least {
            return None;
        }
        mean(intervals).map(|s| 60.0 / s)
    }

    fn variability(&self, now: f64, seconds: f64, least_s: f64) -> [Option<f64>; 3] {
        let all = self.within(now, seconds);
        let normal = all.clone().filter(|i| i.normal).map(|i| 1000.0 * i.seconds);
        if normal.clone().sum::<f64>() < 1000.0 * least_s {
            return [None; 3];
        }
        let steps = all
            .clone()
            .zip(all.skip(1))
            .filter(|(a, b)| a.normal && b.normal)
            .map(|(a, b)| 1000.0 * (b.seconds - a.seconds));
        [
            deviation(normal),
            mean(steps.clone().map(|x| x * x)).map(f64::sqrt),
            deviation(steps),
        ]
    }

    pub fn assess(&mut self, now: f64) -> (PpgFeatures, Result<f64, Trouble>) {
        let [sdnn_ms, rmssd_ms, sdsd_ms] = self.variability(now, 60.0, 45.0);
        let [recent_sdnn_ms, recent_rmssd_ms, _] = self.variability(now, 15.0, 4.0);
        let heart_rate_bpm = self.rate(now, 10.0, 2);
        let features = PpgFeatures {
            heart_rate_bpm,
            recent_heart_rate_bpm: self.rate(now, 4.0, 2).or(heart_rate_bpm),
            sdnn_ms,
            rmssd_ms,
            sdsd_ms,
            recent_sdnn_ms,
            recent_rmssd_ms,
            ..PpgFeatures::default()
        };
        let span = self.first.map_or(0.0, |first| now - first).min(6.0);
        let good: f64 = self
            .within(now, 6.0)
            .filter(|i| i.plausible)
            .map(|i| i.seconds * i.likeness)
            .sum();
        let quality = if heart_rate_bpm.is_some() && good > 0.25 * span {
            Ok(good / span)
        } else if span < 4.0 {
            Err(Trouble::WarmingUp)
        } else {
            Err(Trouble::NoPulse)
        };
        (features, quality)
    }
}
