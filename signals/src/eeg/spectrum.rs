//! The power spectrum of one second of EEG.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::Arc;

use realfft::RealToComplex;
use realfft::num_complex::Complex;

use crate::stats::{dot, samples_in, sum, whole};

/// Delta, theta, alpha, low beta and mid beta as in the paper, then high beta and low gamma,
/// which stops short of the mains.
pub const BANDS_HZ: [Range<f64>; 7] = [
    0.5..4.0,
    4.0..7.5,
    7.5..12.5,
    12.5..16.0,
    16.0..20.0,
    20.0..30.0,
    30.0..45.0,
];

/// Welch's estimate with a single Hann segment of one second, which gives 1 Hz bins.
///
/// ```
/// let mut spectrum = cogflow_signals::Spectrum::new(512.0);
/// let tone: Vec<f64> = (0..512)
///     .map(|i| 2.0 * (std::f64::consts::TAU * 10.0 * f64::from(i) / 512.0).sin())
///     .collect();
/// let [_delta, theta, alpha, ..] = spectrum.bands(&tone);
/// assert!((alpha - 2.0).abs() < 1e-9 && theta < 1e-9);
/// ```
pub struct Spectrum {
    fft: Arc<dyn RealToComplex<f64>>,
    hann: Vec<f64>,
    hann_energy: f64,
    input: Vec<f64>,
    bins: Vec<Complex<f64>>,
    scratch: Vec<Complex<f64>>,
    bin_hz: f64,
    /// Turns a squared bin into one-sided power.
    scale: f64,
}

impl Spectrum {
    /// Plans for windows of `rate_hz` samples, rounded to a whole number.
    pub fn new(rate_hz: f64) -> Self {
        let len = samples_in(1.0, rate_hz);
        let fft = realfft::RealFftPlanner::new().plan_fft_forward(len);
        let hann: Vec<f64> = (0..len)
            .map(|i| 0.5 - 0.5 * (TAU * i as f64 / len as f64).cos())
            .collect();
        Self {
            hann_energy: dot(&hann, &hann),
            hann,
            input: fft.make_input_vec(),
            bins: fft.make_output_vec(),
            scratch: fft.make_scratch_vec(),
            fft,
            bin_hz: rate_hz / len as f64,
            scale: 0.0,
        }
    }

    /// The power of `window` in delta, theta, alpha, low, mid and high beta, and low gamma.
    pub fn bands(&mut self, window: &[f64]) -> [f64; 7] {
        assert_eq!(window.len(), self.hann.len(), "a window is one second");
        let mean = sum(window) / window.len() as f64;
        for ((input, value), hann) in self.input.iter_mut().zip(window).zip(&self.hann) {
            *input = (value - mean) * hann;
        }
        self.transform(self.hann_energy);
        BANDS_HZ.map(|band| self.power(band))
    }

    /// Takes the spectrum of `window` as seen through `mask`, which runs from 0 (hidden) to 1.
    /// Returns the share of the window's information that is left.
    pub(super) fn masked(&mut self, window: &[f64], mask: &mut [f64]) -> f64 {
        let taper = mask;
        for (taper, hann) in taper.iter_mut().zip(&self.hann) {
            *taper *= hann;
        }
        let energy = dot(taper, taper);
        if energy == 0.0 {
            return 0.0;
        }
        let mean = dot(window, taper) / sum(taper);
        for ((input, value), taper) in self.input.iter_mut().zip(window).zip(&*taper) {
            *input = (value - mean) * taper;
        }
        self.transform(energy);
        energy / self.hann_energy
    }

    fn transform(&mut self, taper_energy: f64) {
        self.fft
            .process_with_scratch(&mut self.input, &mut self.bins, &mut self.scratch)
            .expect("the plan made these buffers");
        self.scale = 2.0 / (taper_energy * self.hann.len() as f64);
    }

    /// The power of the latest window in the bins whose centres lie in `band_hz`.
    pub(super) fn power(&self, band_hz: Range<f64>) -> f64 {
        let first_bin_from = |hz: f64| whole((hz / self.bin_hz).next_down()) + 1;
        let [start, end] =
            [band_hz.start, band_hz.end].map(|hz| first_bin_from(hz).min(self.bins.len()));
        let squares = self.bins[start..end].iter().map(Complex::norm_sqr);
        self.scale * squares.sum::<f64>()
    }
}
