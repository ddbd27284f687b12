//! Decides which upstrokes are heartbeats.
//!
//! An upstroke is weighed against the recent beats for steepness, timing and shape. One that comes
//! early is either a premature beat or the dicrotic wave of the last one. The dicrotic wave follows
//! every beat at the same delay, so an early upstroke counts only if it exceeds that usual echo.

use std::collections::VecDeque;
use std::ops::Range;

use super::period::Period;
use super::upstrokes::{Shape, Upstroke, unit};
use crate::series::Trail;
use crate::stats::{Ranker, dot};

/// An upstroke is judged this long after it, when its rivals are known. With a reading each
/// second, that publishes a beat within 2 s.
pub const DECISION_S: f64 = 0.85;
/// How many beats make the usual steepness, likeness and echo.
const MEMORY: usize = 9;
/// Each beat's share in the template.
const TEMPLATE_SHARE: f64 = 0.1;
/// Assumed while the wave is less periodic than noise can be by chance.
const RESTING_PERIOD_S: f64 = 0.7;
const CHANCE_STRENGTH: f64 = 0.25;
/// No beat follows another within this share of the period, kept within these times.
const REFRACTORY_PHASE: f64 = 0.5;
const REFRACTORY_S: Range<f64> = 0.22..0.4;
/// An upstroke is a ripple if one twice as steep follows within this share of the period.
const OVERSHADOWED_PHASE: f64 = 0.6;
/// Over these shares of the period an upstroke goes from early to due, and the steepness that it
/// needs, as a share of a beat's, goes from the first value below to the second.
const EARLY_PHASE: Range<f64> = 0.5..0.8;
const EARLY_STEEPNESS: f64 = 0.6;
const DUE_STEEPNESS: f64 = 0.15;
/// Once a beat is this many periods overdue, the steepness expected halves each second, which
/// follows a drop in gain.
const OVERDUE_PHASE: f64 = 1.5;
/// Upstrokes within this of the same delay after their beats are the same echo.
const ECHO_SPREAD_S: f64 = 0.08;
/// In a clean wave an early upstroke needs only twice the upper quartile of its echoes, and this.
const ECHO_MARGIN: f64 = 0.08;
/// Above this usual likeness a wave is clean.
const CLEAN_LIKENESS: f64 = 0.9;
/// A wave is a pulse if its usual likeness or its periodicity exceeds these, as noise seldom does.
const PULSE_LIKENESS: f64 = 0.87;
const PULSE_STRENGTH: f64 = 0.3;
/// A beat within this share of the period of when it was due is accepted in any shape.
const ON_TIME_PHASE: f64 = 0.15;
/// Off the rhythm, a strong upstroke whose likeness is this far below the usual is a jolt.
const JOLT_ODDNESS: f64 = 0.2;

#[derive(Clone, Copy)]
pub struct Beat {
    pub t: f64,
    /// The correlation of its shape with that of recent beats.
    pub likeness: f64,
}

pub struct Detector {
    pending: VecDeque<Upstroke>,
    beats: Trail<Upstroke>,
    likenesses: Trail,
    usual_steepness: f64,
    usual_likeness: f64,
    template: Shape,
    echoes: VecDeque<Echo>,
    ranker: Ranker,
}

/// An early upstroke, whether it was taken for a beat or not.
struct Echo {
    t: f64,
    delay: f64,
    share: f64,
}

impl Detector {
    pub fn new() -> Self {
        Self {
            pending: VecDeque::new(),
            beats: Trail::new(MEMORY),
            likenesses: Trail::new(MEMORY),
            usual_steepness: 0.0,
            usual_likeness: 0.0,
            template: Shape::default(),
            echoes: VecDeque::new(),
            ranker: Ranker::default(),
        }
    }

    pub fn add(&mut self, upstroke: Upstroke) {
        self.pending.push_back(upstroke);
    }

    /// Takes the oldest upstroke, if it is time to judge it.
    pub fn due(&mut self, now: f64) -> Option<Upstroke> {
        self.pending
            .pop_front_if(|first| now - first.t >= DECISION_S)
    }

    pub fn judge(&mut self, upstroke: Upstroke, period: Option<Period>) -> Option<Beat> {
        let period = period.filter(|period| period.strength > CHANCE_STRENGTH);
        let period_s = period.map_or(RESTING_PERIOD_S, |period| period.seconds);
        let Some(last) = self.beats.last() else {
            // The first beat only sets the scale: nothing yet shows that it is one.
            if !self.has_rival(&upstroke, DECISION_S, 1.0) {
                self.learn_shape(&upstroke.shape);
                self.remember(upstroke);
            }
            return None;
        };
        let delay = upstroke.t - last.t;
        let phase = delay / period_s;
        let expected = if phase < EARLY_PHASE.end {
            last.steepness.max(self.usual_steepness)
        } else {
            let overdue_s = (delay - OVERDUE_PHASE * period_s).max(0.0);
            last.steepness.min(self.usual_steepness) * (-overdue_s).exp2()
        };
        let share = upstroke.steepness / expected;
        let refractory_s =
            (REFRACTORY_PHASE * period_s).clamp(REFRACTORY_S.start, REFRACTORY_S.end);
        if share
            <= self.share_needed(
                Echo {
                    t: upstroke.t,
                    delay,
                    share,
                },
                phase,
            )
            || delay < refractory_s
            || self.has_rival(&upstroke, refractory_s, 1.0)
            || self.has_rival(&upstroke, OVERSHADOWED_PHASE * period_s, 2.0)
        {
            return None;
        }

        let likeness = dot(&upstroke.shape, &unit(self.template));
        let oddness = self.usual_likeness - likeness;
        // Odd shapes are learnt too, or a lasting change of shape would lock every beat out.
        self.learn_shape(&upstroke.shape);
        self.likenesses.push(likeness);
        self.usual_likeness = self.ranker.median(self.likenesses.iter().copied())?;
        let is_jolt = upstroke.steepness > self.usual_steepness && oddness > JOLT_ODDNESS;
        if is_jolt && (phase - 1.0).abs() > ON_TIME_PHASE {
            return None;
        }
        let t = upstroke.t;
        self.remember(upstroke);
        let is_pulse = self.usual_likeness > PULSE_LIKENESS
            || period.is_some_and(|period| period.strength > PULSE_STRENGTH);
        is_pulse.then_some(Beat { t, likeness })
    }

    /// Whether an upstroke `times` as steep follows within `seconds`.
    fn has_rival(&self, upstroke: &Upstroke, seconds: f64, times: f64) -> bool {
        self.pending.iter().any(|rival| {
            rival.t - upstroke.t < seconds
                && rival.steepness > times * upstroke.steepness
                && rival.slope > upstroke.slope
        })
    }

    fn share_needed(&mut self, echo: Echo, phase: f64) -> f64 {
        let earliness = (EARLY_PHASE.end - phase) / (EARLY_PHASE.end - EARLY_PHASE.start);
        let due = DUE_STEEPNESS;
        if earliness <= 0.0 {
            return due;
        }
        let oldest = self.beats[0].t;
        while self.echoes.pop_front_if(|old| old.t < oldest).is_some() {}
        let same = self
            .echoes
            .iter()
            .filter(|old| (old.delay - echo.delay).abs() < ECHO_SPREAD_S);
        let silent_beats = MEMORY.saturating_sub(same.clone().count());
        let shares = same
            .map(|old| old.share)
            .chain(std::iter::repeat_n(0.0, silent_beats));
        let usual_echo = self.ranker.quantile(shares, 0.75).unwrap_or(0.0);
        self.echoes.push_back(echo);

        let wary = due + earliness.min(1.0) * (EARLY_STEEPNESS - due);
        let above_echo = ECHO_MARGIN + 2.0 * usual_echo;
        if self.beats.is_full() && self.usual_likeness > CLEAN_LIKENESS {
            wary.min(above_echo)
        } else {
            wary
        }
    }

    fn learn_shape(&mut self, shape: &Shape) {
        for (usual, value) in self.template.iter_mut().zip(shape) {
            *usual += TEMPLATE_SHARE * (value - *usual);
        }
    }

    fn remember(&mut self, beat: Upstroke) {
        self.beats.push(beat);
        let steepnesses = self.beats.iter().map(|beat| beat.steepness);
        self.usual_steepness = self.ranker.median(steepnesses).unwrap_or(0.0);
    }
}
