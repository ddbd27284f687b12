//! Takes out the steps that a shifting electrode makes.
//!
//! Sweat takes a second or more to raise conductance and longer to let it fall. So a change is
//! a step if it is both large and much faster than the change half a second before and after.

use crate::series::Trail;
use crate::stats::{Ranker, samples_in};

/// Samples on each side of the change being judged. Averaging can spread a step over two changes.
const REACH: usize = 2;
/// A response's steepest part is at most about twice as steep as its neighbours.
const ABRUPT_RATIO: f64 = 4.0;
/// The smallest step, as a share of the level and in µS. Smaller ones cannot pass for responses.
const LEAST_SHARE: f64 = 0.005;
const LEAST_US: f64 = 0.01;
/// A step also stands out from the usual change between samples, which covers coarse converters.
const NOISE_RATIO: f64 = 6.0;
const NOISE_S: f64 = 10.0;
/// Nothing faster is sweat, however smooth: the limit of Kleckner et al. (2018).
const FASTEST_US_PER_S: f64 = 10.0;
/// Recovery halves a response in 2 s at best, so the whole level cannot fall faster than this.
const FASTEST_FALL_SHARE_PER_S: f64 = 0.35;

pub struct Steps {
    rate_hz: f64,
    values: Trail,
    sizes: Trail,
    ranker: Ranker,
}

/// The change between two samples, given [`REACH`] samples late.
pub struct Change {
    /// For a step, the change that its neighbours suggest.
    pub us: f64,
    /// The later of the two samples, as measured.
    pub level: f64,
    /// The size of the step taken out, as a share of the level, or 0.
    pub step_share: f64,
}

impl Steps {
    pub fn new(rate_hz: f64) -> Self {
        Self {
            rate_hz,
            values: Trail::new(2 * REACH + 2),
            sizes: Trail::new(samples_in(NOISE_S, rate_hz)),
            ranker: Ranker::default(),
        }
    }

    pub fn push(&mut self, value: f64) -> Option<Change> {
        if let Some(last) = self.values.last() {
            self.sizes.push((value - last).abs());
        }
        self.values.push(value);
        let &[a, b, from, to, c, d] = &*self.values else {
            return None;
        };
        let (before, change, after) = (b - a, to - from, d - c);
        let (size, level) = (change.abs(), from.max(to));
        let neighbour = (before * change.signum()).max(after * change.signum());
        let too_fast = size * self.rate_hz > FASTEST_US_PER_S
            || -change * self.rate_hz > FASTEST_FALL_SHARE_PER_S * level;
        let is_step = size > LEAST_US.max(LEAST_SHARE * level)
            && (too_fast || size > ABRUPT_RATIO * neighbour)
            && self
                .ranker
                .median(self.sizes.iter().copied())
                .is_some_and(|usual| size > NOISE_RATIO * usual);
        if !is_step {
            return Some(Change {
                us: change,
                level: to,
                step_share: 0.0,
            });
        }
        let gentler = if before.abs() < after.abs() {
            before
        } else {
            after
        };
        Some(Change {
            us: if too_fast { 0.0 } else { gentler },
            level: to,
            step_share: size / level,
        })
    }
}
