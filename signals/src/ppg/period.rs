//! The wave's dominant period, from a running autocorrelation of its slope.

use crate::series::{Decimator, Trail};
use crate::stats::{ratio, samples_in};

const WORKING_RATE_HZ: f64 = 25.0;
/// 200 to 33 beats a minute.
const SHORTEST_S: f64 = 0.3;
const LONGEST_S: f64 = 1.8;
/// The time constant with which old signal is forgotten.
const MEMORY_S: f64 = 6.0;
/// The slope is divided by its size over this long, so that a jolt weighs no more than a beat.
const GAIN_S: f64 = 1.0;
/// Multiples of the period correlate too, so the first peak this near to the highest wins.
const FIRST_PEAK_SHARE: f64 = 0.7;

pub struct Periodicity {
    decimator: Decimator,
    power: f64,
    recent: Trail,
    /// From the longest lag down to 0, the order in which `recent` holds its values.
    sums: Vec<f64>,
    /// The shares of the power and of the sums that each sample replaces.
    gain_share: f64,
    memory_share: f64,
}

#[derive(Clone, Copy)]
pub struct Period {
    pub seconds: f64,
    /// The correlation at that lag.
    pub strength: f64,
}

impl Periodicity {
    pub fn new(rate_hz: f64) -> Self {
        let decimator = Decimator::new(rate_hz, WORKING_RATE_HZ);
        let lags = samples_in(LONGEST_S, decimator.rate_hz) + 2;
        Self {
            gain_share: 1.0 / (GAIN_S * decimator.rate_hz),
            memory_share: 1.0 / (MEMORY_S * decimator.rate_hz),
            decimator,
            power: 0.0,
            recent: Trail::new(lags),
            sums: vec![0.0; lags],
        }
    }

    pub fn push(&mut self, slope: f64) {
        let Some(slope) = self.decimator.push(slope) else {
            return;
        };
        self.power += self.gain_share * (slope * slope - self.power);
        let value = ratio(slope, self.power.sqrt()).unwrap_or(0.0);
        self.recent.push(value);
        let kept = 1.0 - self.memory_share;
        let unreached = self.sums.len() - self.recent.len();
        for (sum, earlier) in self.sums[unreached..].iter_mut().zip(&*self.recent) {
            *sum = kept * *sum + value * earlier;
        }
    }

    pub fn period(&self) -> Option<Period> {
        let rate_hz = self.decimator.rate_hz;
        let at = |lag: usize| self.sums[self.sums.len() - 1 - lag];
        let mut peaks = (samples_in(SHORTEST_S, rate_hz)..self.sums.len() - 1)
            .map(|lag| (lag, at(lag - 1), at(lag), at(lag + 1)))
            .filter(|&(_, left, top, right)| top > left && top >= right && top > 0.0)
            .map(|(lag, left, top, right)| {
                let shift = 0.5 * (left - right) / (left - 2.0 * top + right);
                Period {
                    seconds: (lag as f64 + shift) / rate_hz,
                    strength: (top - 0.25 * (left - right) * shift) / at(0),
                }
            });
        let highest = peaks.clone().map(|peak| peak.strength).reduce(f64::max)?;
        peaks.find(|peak| peak.strength >= FIRST_PEAK_SHARE * highest)
    }
}
