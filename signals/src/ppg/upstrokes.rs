//! Finds and times every rise of the pulse wave, whether it is a beat or not.

use crate::series::{Decimator, Trail};
use crate::stats::{dot, ratio, samples_in, whole};

/// Faster waves are averaged down to between this and twice this.
const WORKING_RATE_HZ: f64 = 50.0;
/// The width of the Gaussian whose derivative gives the slope. It is about that of a systolic
/// upstroke, so it acts as a matched filter, and it hides 7-bit steps and repeated samples.
const SIGMA_S: f64 = 0.04;
/// The stretch of slope before and after an upstroke that makes its shape.
const BEFORE_S: f64 = 0.15;
const AFTER_S: f64 = 0.3;
pub const SHAPE_LEN: usize = 16;
/// The wave is flat if it has not changed for this long, which is the longest beat interval.
const FLAT_S: f64 = 2.0;
/// A weak pulse on a falling wave may not rise at all, so part of the fall is credited to it.
/// Crediting all of it would make a deep dicrotic notch look like a beat.
const FALLING_CREDIT: f64 = 0.75;
/// A rise between slopes below this share of its own is the device re-centring its wave.
const STEP_SHARE: f64 = 0.05;

pub type Shape = [f64; SHAPE_LEN];

pub struct Upstroke {
    /// The middle of the rise.
    pub t: f64,
    /// How far the slope stands above that on either side, so that baseline wander does not count.
    pub steepness: f64,
    /// The slope itself.
    pub slope: f64,
    /// The slope around `t`, scaled to unit length.
    pub shape: Shape,
}

pub struct Upstrokes {
    decimator: Decimator,
    kernel: Vec<f64>,
    wave: Trail,
    slopes: Trail,
    /// How many slopes come before the one being examined.
    before: usize,
    /// How long before the latest sample the one being examined was taken.
    delay_s: f64,
    still: usize,
}

impl Upstrokes {
    pub fn new(rate_hz: f64) -> Self {
        let decimator = Decimator::new(rate_hz, WORKING_RATE_HZ);
        let working_hz = decimator.rate_hz;
        let reach = samples_in(3.0 * SIGMA_S, working_hz);
        let kernel: Vec<f64> = (0..=2 * reach)
            .map(|i| (i as f64 - reach as f64) / (SIGMA_S * working_hz))
            .map(|x| x * (-x * x / 2.0).exp())
            .collect();
        // Two samples to spare, since the shape is centred between samples.
        let [before, after] = [BEFORE_S, AFTER_S].map(|s| samples_in(s, working_hz) + 2);
        let block_delay_s = (decimator.factor - 1) as f64 / 2.0 / rate_hz;
        Self {
            wave: Trail::new(kernel.len()),
            kernel,
            slopes: Trail::new(before + 1 + after),
            before,
            delay_s: (reach + after) as f64 / working_hz + block_delay_s,
            still: 0,
            decimator,
        }
    }

    pub fn rate_hz(&self) -> f64 {
        self.decimator.rate_hz
    }

    pub fn is_flat(&self) -> bool {
        self.still as f64 >= FLAT_S * self.rate_hz()
    }

    /// Gives the newest slope whenever `value` completes one.
    pub fn push(&mut self, value: f64) -> Option<f64> {
        let value = self.decimator.push(value)?;
        let moved = self
            .wave
            .last()
            .is_none_or(|last| (value - last).abs() > 0.0);
        self.still = if moved { 0 } else { self.still + 1 };
        self.wave.push(value);
        if !self.wave.is_full() {
            return None;
        }
        // Rounding must not leave ripples on a wave that stands still.
        let is_still = self.still >= self.kernel.len() - 1;
        let slope = if is_still {
            0.0
        } else {
            dot(&self.wave, &self.kernel)
        };
        self.slopes.push(slope);
        Some(slope)
    }

    /// The upstroke, if any, that was steepest `delay_s` before the latest sample at `t`.
    pub fn find(&self, t: f64) -> Option<Upstroke> {
        let slopes = &*self.slopes;
        if !self.slopes.is_full() {
            return None;
        }
        let peak = self.before;
        let top = slopes[peak];
        if top <= slopes[peak - 1] || top < slopes[peak + 1] {
            return None;
        }
        let before = dip(slopes[..peak].iter().rev(), top);
        let after = dip(slopes[peak..].iter(), top);
        let base = before.max(after);
        let steepness = top - base.max(FALLING_CREDIT * base);
        if steepness <= 0.0 || before.abs().max(after.abs()) < STEP_SHARE * top {
            return None;
        }
        // The centroid of the slope's upper half averages more samples than its peak would.
        let half = top.midpoint(base);
        let above = |i: &usize| (half..=top).contains(&slopes[*i]);
        let left = (0..peak).rev().take_while(above);
        let right = (peak..slopes.len()).take_while(above);
        let (mass, moment) = left.chain(right).fold((0.0, 0.0), |(mass, moment), i| {
            let weight = slopes[i] - half;
            (mass + weight, moment + weight * (i as f64 - peak as f64))
        });
        // On a straight ramp only rounding makes a peak, and it may have no mass.
        let shift = ratio(moment, mass)?;
        Some(Upstroke {
            t: t - self.delay_s + shift / self.rate_hz(),
            steepness,
            slope: top,
            shape: shape(slopes, shift.clamp(-1.5, 1.5)),
        })
    }
}

/// The lowest of `slopes` before any that exceeds `top`.
fn dip<'a>(slopes: impl Iterator<Item = &'a f64>, top: f64) -> f64 {
    let lower = slopes.copied().take_while(|&slope| slope <= top);
    lower.fold(top, f64::min)
}

fn shape(slopes: &[f64], shift: f64) -> Shape {
    let stride = (slopes.len() - 5) as f64 / (SHAPE_LEN - 1) as f64;
    let shape: Shape = std::array::from_fn(|i| {
        let position = 2.0 + shift + stride * i as f64;
        let index = whole(position);
        slopes[index] + (position - index as f64) * (slopes[index + 1] - slopes[index])
    });
    unit(shape)
}

/// Removes the mean, which is baseline wander, and scales to unit length.
pub fn unit(shape: Shape) -> Shape {
    let mean = shape.iter().sum::<f64>() / SHAPE_LEN as f64;
    let centred = shape.map(|x| x - mean);
    let length = dot(&centred, &centred).sqrt().max(f64::MIN_POSITIVE);
    centred.map(|x| x / length)
}
