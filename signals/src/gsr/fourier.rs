//! The paper's split of skin conductance into tonic and phasic parts.

use std::sync::Arc;

use rustfft::num_complex::Complex;
use rustfft::{Fft, FftPlanner};

use crate::series::Trail;
use crate::stats::{mean, ratio, samples_in, trend};

/// The length that puts bin 3 at 0.5 Hz, as the paper says it is.
const WINDOW_S: f64 = 6.0;
const LAST_TONIC_BIN: usize = 3;
const HISTORY_S: usize = 30;
/// The fourth moment of fewer values says nothing.
const KURTOSIS_WARM_UP_S: usize = 10;
/// Variation below this share of the mean is rounding error.
const CONSTANT_SHARE: f64 = 1e-9;

pub struct FourierSplit {
    window: Trail,
    second_len: usize,
    forward: Arc<dyn Fft<f64>>,
    inverse: Arc<dyn Fft<f64>>,
    bins: Vec<Complex<f64>>,
    scratch: Vec<Complex<f64>>,
    tonics: Trail,
}

impl FourierSplit {
    pub fn new(rate_hz: f64) -> Self {
        let len = samples_in(WINDOW_S, rate_hz);
        let mut planner = FftPlanner::new();
        let (forward, inverse) = (planner.plan_fft_forward(len), planner.plan_fft_inverse(len));
        let scratch_len = forward
            .get_inplace_scratch_len()
            .max(inverse.get_inplace_scratch_len());
        Self {
            window: Trail::new(len),
            second_len: samples_in(1.0, rate_hz),
            forward,
            inverse,
            bins: vec![Complex::ZERO; len],
            scratch: vec![Complex::ZERO; scratch_len],
            tonics: Trail::new(HISTORY_S),
        }
    }

    pub fn push(&mut self, value: f64) {
        self.window.push(value);
    }

    /// The mean of the last second.
    pub fn level(&self) -> Option<f64> {
        mean(self.window.latest(self.second_len).iter().copied())
    }

    /// The phasic part's mean over the last second. The rest of the level is tonic.
    pub fn phasic(&mut self) -> Option<f64> {
        if !self.window.is_full() {
            return None;
        }
        // The transform wraps round, so a trend would show as a step and leak into every bin.
        let slope = trend(&self.window);
        for (i, (bin, value)) in self.bins.iter_mut().zip(&*self.window).enumerate() {
            *bin = (value - slope * i as f64).into();
        }
        let len = self.bins.len();
        self.forward
            .process_with_scratch(&mut self.bins, &mut self.scratch);
        self.bins[..=LAST_TONIC_BIN].fill(Complex::ZERO);
        self.bins[len - LAST_TONIC_BIN..].fill(Complex::ZERO);
        self.inverse
            .process_with_scratch(&mut self.bins, &mut self.scratch);
        let last_second = &self.bins[len - self.second_len..];
        mean(last_second.iter().map(|value| value.re / len as f64))
    }

    /// Adds one second's tonic value to those behind the mean and kurtosis.
    pub fn remember(&mut self, tonic: f64) {
        self.tonics.push(tonic);
    }

    pub fn tonic_mean(&self) -> Option<f64> {
        mean(self.tonics.iter().copied())
    }

    pub fn tonic_kurtosis(&self) -> Option<f64> {
        let centre = self.tonic_mean()?;
        let squares = self.tonics.iter().map(|tonic| (tonic - centre).powi(2));
        let variance = mean(squares.clone())?;
        if self.tonics.len() < KURTOSIS_WARM_UP_S || variance.sqrt() < CONSTANT_SHARE * centre {
            return None;
        }
        ratio(
            mean(squares.map(|square| square * square))?,
            variance.powi(2),
        )
    }
}
