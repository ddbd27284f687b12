//! Heart rate and its variability from a chain of beats.

use std::collections::VecDeque;
use std::ops::Range;

use super::PpgFeatures;
use super::detector::Beat;
use crate::Trouble;
use crate::stats::{Moments, Ranker, mean};

const RATE_S: f64 = 10.0;
const RECENT_RATE_S: f64 = 4.0;
const VARIABILITY_S: f64 = 60.0;
const RECENT_VARIABILITY_S: f64 = 15.0;
/// Each of those two windows must hold normal intervals of this total length.
const VARIABILITY_NEEDS_S: f64 = 40.0;
const RECENT_VARIABILITY_NEEDS_S: f64 = 4.0;
/// Sinus rhythm hardly ever changes by this share from one interval to the next. If more than the
/// second share of intervals do, the rest do not show it: fibrillation, frequent ectopy or movement.
const JUMP_SHARE: f64 = 0.2;
const IRREGULAR_SHARE: f64 = 0.2;
/// The share of the rate's window that countable intervals must cover.
const LEAST_COVERAGE: f64 = 0.2;
/// No rate this long after the start means that there is no pulse.
const WARM_UP_S: f64 = 5.0;
/// 240 to 30 beats a minute.
const POSSIBLE_S: Range<f64> = 0.25..2.0;
/// An interval is compared with this many before it.
const NEIGHBOURS: usize = 9;
/// Beyond these shares of the usual interval, a beat was probably added or missed.
const COUNTABLE_SHARE: Range<f64> = 0.55..1.6;
/// Both beats must look this much like a pulse for an interval to be counted, or to be timed.
const COUNTABLE_LIKENESS: f64 = 0.7;
const TIMED_LIKENESS: f64 = 0.9;
/// The customary limit on a normal interval's distance from its neighbours. Deep breathing goes
/// further but gradually, so half this from the previous normal interval is normal too.
const NORMAL_SHARE: f64 = 0.25;

#[derive(Default)]
pub struct Intervals {
    start: Option<f64>,
    last: Option<Beat>,
    chain: VecDeque<Interval>,
    ranker: Ranker,
}

struct Interval {
    end: f64,
    seconds: f64,
    /// That of the worse of its two beats.
    likeness: f64,
    grade: Grade,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Grade {
    /// Perhaps not one heartbeat.
    Doubtful,
    /// Good for the rate, but ectopic or not timed well enough for variability.
    Rough,
    Normal,
}

impl Intervals {
    pub fn push(&mut self, beat: Beat) {
        let Some(last) = self.last.replace(beat) else {
            return;
        };
        let (seconds, likeness) = (beat.t - last.t, beat.likeness.min(last.likeness));
        let grade = self.grade(seconds, likeness);
        self.chain.push_back(Interval {
            end: beat.t,
            seconds,
            likeness,
            grade,
        });
        let oldest = beat.t - VARIABILITY_S;
        while self.chain.pop_front_if(|old| old.end < oldest).is_some() {}
    }

    fn grade(&mut self, seconds: f64, likeness: f64) -> Grade {
        // Neighbours are chosen by shape alone, so that a sudden new rate soon becomes the usual.
        let is_sound =
            |seconds, likeness| POSSIBLE_S.contains(&seconds) && likeness >= COUNTABLE_LIKENESS;
        let sound = self
            .chain
            .iter()
            .rev()
            .filter(|i| is_sound(i.seconds, i.likeness));
        let neighbours = sound.take(NEIGHBOURS).map(|i| i.seconds);
        let usual = self.ranker.median(neighbours).unwrap_or(seconds);
        if !is_sound(seconds, likeness)
            || !(COUNTABLE_SHARE.start..COUNTABLE_SHARE.end).contains(&(seconds / usual))
        {
            return Grade::Doubtful;
        }
        let in_rhythm = (seconds / usual - 1.0).abs() < NORMAL_SHARE;
        let gradual = self.chain.back().is_some_and(|last| {
            last.grade == Grade::Normal && (seconds / last.seconds - 1.0).abs() < NORMAL_SHARE / 2.0
        });
        match (likeness >= TIMED_LIKENESS, in_rhythm || gradual) {
            (true, true) => Grade::Normal,
            (false, false) => Grade::Doubtful,
            _ => Grade::Rough,
        }
    }

    /// The features of the windows that end at `now`, and the quality of the latest seconds.
    pub fn assess(&mut self, now: f64) -> (PpgFeatures, Result<f64, Trouble>) {
        let age = now - *self.start.get_or_insert(now);
        let [sdnn_ms, rmssd_ms, sdsd_ms] = if self.is_regular() {
            self.variability(now, VARIABILITY_S, VARIABILITY_NEEDS_S)
        } else {
            [None; 3]
        };
        let [recent_sdnn_ms, recent_rmssd_ms, _] =
            self.variability(now, RECENT_VARIABILITY_S, RECENT_VARIABILITY_NEEDS_S);
        let heart_rate_bpm = self.rate(now, RATE_S);
        let features = PpgFeatures {
            heart_rate_bpm,
            recent_heart_rate_bpm: self.rate(now, RECENT_RATE_S).or(heart_rate_bpm),
            sdnn_ms,
            rmssd_ms,
            sdsd_ms,
            recent_sdnn_ms,
            recent_rmssd_ms,
            ..PpgFeatures::default()
        };
        let quality = match heart_rate_bpm.map(|bpm| self.coverage(now, age, 60.0 / bpm)) {
            Some(coverage) if coverage >= LEAST_COVERAGE => Ok(coverage),
            _ if age < WARM_UP_S => Err(Trouble::WarmingUp),
            _ => Err(Trouble::NoPulse),
        };
        (features, quality)
    }

    /// The share of the rate's window in countable intervals, weighted by their likeness. The
    /// interval under way counts against it only once it is overdue.
    fn coverage(&self, now: f64, age: f64, usual_s: f64) -> f64 {
        let start = now - RATE_S;
        let countable = self.within(now, RATE_S).filter(|i| i.grade >= Grade::Rough);
        let covered = countable.map(|i| i.seconds.min(i.end - start) * i.likeness);
        let under_way_s = self.last.map_or(0.0, |last| now - last.t);
        let excused_s = under_way_s.min(usual_s * (1.0 + NORMAL_SHARE));
        covered.sum::<f64>() / (age.min(RATE_S) - excused_s).max(1.0)
    }

    fn within(&self, now: f64, seconds: f64) -> impl Iterator<Item = &Interval> + Clone {
        let start = self.chain.partition_point(|i| i.end <= now - seconds);
        self.chain.range(start..)
    }

    /// Needs two intervals, since nothing checks the first.
    fn rate(&self, now: f64, seconds: f64) -> Option<f64> {
        let countable = self
            .within(now, seconds)
            .filter(|i| i.grade >= Grade::Rough);
        countable.clone().nth(1)?;
        mean(countable.map(|i| i.seconds)).map(|seconds| 60.0 / seconds)
    }

    fn is_regular(&self) -> bool {
        let pairs = self.chain.iter().zip(self.chain.iter().skip(1));
        let jumps = pairs.filter(|(a, b)| (b.seconds - a.seconds).abs() > JUMP_SHARE * a.seconds);
        jumps.count() as f64 <= IRREGULAR_SHARE * self.chain.len() as f64
    }

    /// SDNN, RMSSD and SDSD in milliseconds. Differences are never taken across a rejected interval.
    fn variability(&self, now: f64, seconds: f64, needed_s: f64) -> [Option<f64>; 3] {
        let (mut lengths, mut differences) = (Moments::default(), Moments::default());
        let mut previous: Option<f64> = None;
        for interval in self.within(now, seconds) {
            let normal = (interval.grade == Grade::Normal).then_some(1000.0 * interval.seconds);
            if let Some(ms) = normal {
                lengths.add(ms);
                if let Some(previous) = previous {
                    differences.add(ms - previous);
                }
            }
            previous = normal;
        }
        if lengths.sum < 1000.0 * needed_s {
            return [None; 3];
        }
        [
            lengths.deviation(),
            differences.root_mean_square(),
            differences.deviation(),
        ]
    }
}
