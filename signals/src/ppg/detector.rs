//! Decides which upstrokes are heartbeats.

use std::collections::VecDeque;

use super::period::Period;
use super::upstrokes::{Shape, Upstroke, unit};
use crate::series::Trail;
use crate::stats::{Ranker, dot};

/// An upstroke is judged this long after it, so that its rivals are known.
pub const DECISION_S: f64 = 0.85;

#[derive(Clone, Copy)]
pub struct Beat {
    pub t: f64,
    /// The correlation of its shape with that of recent beats.
    pub likeness: f64,
}

pub struct Detector {
    pending: VecDeque<Upstroke>,
    /// The time and steepness of recent beats.
    beats: Trail<(f64, f64)>,
    template: Shape,
    ranker: Ranker,
}

impl Detector {
    pub fn new() -> Self {
        Self {
            pending: VecDeque::new(),
            beats: Trail::new(7),
            template: Shape::default(),
            ranker: Ranker::default(),
        }
    }

    pub fn add(&mut self, upstroke: Upstroke) {
        self.pending.push_back(upstroke);
    }

    pub fn is_due(&self, now: f64) -> bool {
        self.pending
            .front()
            .is_some_and(|first| now - first.t >= DECISION_S)
    }

    pub fn decide(&mut self, period: Option<Period>) -> Option<Beat> {
        let upstroke = self.pending.pop_front()?;
        if !self.is_beat(&upstroke, period) {
            return None;
        }
        let likeness = dot(&upstroke.shape, &unit(self.template));
        for (usual, value) in self.template.iter_mut().zip(upstroke.shape) {
            *usual += (value - *usual) * 0.1;
        }
        self.beats.push((upstroke.t, upstroke.steepness));
        Some(Beat {
            t: upstroke.t,
            likeness,
        })
    }

    fn is_beat(&mut self, upstroke: &Upstroke, period: Option<Period>) -> bool {
        let period = period.filter(|period| period.strength > 0.25);
        let period_s = period.map_or(0.7, |period| period.seconds);
        let refractory = (0.45 * period_s).clamp(0.22, 0.4);
        let steeper_rival = self
            .pending
            .iter()
            .any(|rival| rival.t - upstroke.t < refractory && rival.steepness > upstroke.steepness);
        if steeper_rival {
            return false;
        }
        let next = self.pending.iter().map(|u| u.steepness).fold(0.0, f64::max);
        let Some(&(last_t, last_steepness)) = self.beats.last() else {
            return upstroke.steepness > 0.5 * next;
        };
        let gap = upstroke.t - last_t;
        if gap < refractory {
            return false;
        }
        let usual = self
            .ranker
            .median(self.beats.iter().map(|b| b.1))
            .unwrap_or(0.0);
        let reference =
            usual.min(last_steepness * 1.5) * 0.5_f64.powf((gap - 1.5 * period_s).max(0.0) / 1.0);
        let phase = gap / period_s;
        let early = ((0.8 - phase) / (0.8 - 0.5)).clamp(0.0, 1.0);
        let share = 0.2 + early * (0.5 - 0.2);
        let followed = self.pending.iter().any(|rival| {
            rival.t - upstroke.t < 0.6 * period_s && 0.5 * rival.steepness > upstroke.steepness
        });
        !followed && upstroke.steepness > share * reference
    }
}
