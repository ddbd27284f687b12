//! Measures the pitch of a steady tone, and tells such a tone from any other sound.

use std::f32::consts::TAU;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlanner};

pub const TONES_PER_SECOND: u32 = 5;
pub const SAMPLE_RATES: RangeInclusive<u32> = 16_000..=192_000;

/// Below it lie DC, the mains and its strong harmonics, which are not held against a tone.
const HUM_HZ: f64 = 200.0;
/// About -70 dB of full scale.
const QUIETEST_AMPLITUDE: f64 = 10.0;
/// A peak spans the bins down to this share of its top: 30 dB.
const PEAK_FLOOR: f64 = 1e-3;
/// And at most this share of its pitch either way. The steepest skin response glides 3%.
const PEAK_WIDTH: f64 = 0.03;
/// A Hann window spreads a pure tone this many bins either way.
const MAIN_LOBE: usize = 2;
/// The share of the power that a tone and its harmonics hold, with noise 10 dB down or better.
const PURITY: f64 = 0.88;
/// The share that the fundamental holds alone; a sawtooth's is 0.61.
const FUNDAMENTAL_SHARE: f64 = 0.3;
const HARMONICS: usize = 9;
/// Hum may be this many times stronger than the tone. Beyond that the tone is one of its harmonics.
const MAX_HUM_RATIO: f64 = 20.0;
/// A tone is as loud in one quarter of a window as in another, to within this ratio of power.
const STEADY_LOUDNESS: f64 = 2.0;

/// Turns sound into one little-endian `f64` a window: the tone's pitch in hertz, or 0 for none.
/// Session logs store those bytes.
pub struct ToneMeter {
    fft: Arc<dyn Fft<f32>>,
    taper: Vec<f32>,
    window: Vec<Complex32>,
    scratch: Vec<Complex32>,
    bin_hz: f64,
    /// Windows take turns at being a sample longer when the rate does not divide evenly.
    rate: u32,
    phase: u32,
    low_byte: Option<u8>,
    is_spoilt: bool,
}

impl ToneMeter {
    pub fn new(rate: u32) -> Self {
        let length = (rate / TONES_PER_SECOND) as usize;
        let fft = FftPlanner::new().plan_fft_forward(length);
        let hann = |index| 0.5 - 0.5 * (TAU * index as f32 / length as f32).cos();
        Self {
            taper: (0..length).map(hann).collect(),
            window: Vec::with_capacity(length),
            scratch: vec![Complex32::ZERO; fft.get_inplace_scratch_len()],
            fft,
            bin_hz: f64::from(rate) / length as f64,
            rate,
            phase: 0,
            low_byte: None,
            is_spoilt: false,
        }
    }

    /// Takes little-endian 16-bit samples, split anywhere.
    pub fn push_pcm(&mut self, mut bytes: &[u8], tones: &mut Vec<u8>) {
        if let Some((&high, rest)) = bytes.split_first()
            && let Some(low) = self.low_byte.take()
        {
            self.push(i16::from_le_bytes([low, high]).into(), tones);
            bytes = rest;
        }
        let (samples, rest) = bytes.as_chunks();
        for &sample in samples {
            self.push(i16::from_le_bytes(sample).into(), tones);
        }
        self.low_byte = self.low_byte.or(rest.first().copied());
    }

    /// Takes one sample on the 16-bit scale.
    #[inline]
    pub fn push(&mut self, sample: f32, tones: &mut Vec<u8>) {
        if self.window.len() < self.taper.len() {
            self.window.push(sample.into());
        }
        self.phase += TONES_PER_SECOND;
        if self.phase >= self.rate {
            self.phase -= self.rate;
            self.end_window(tones);
        }
    }

    /// Forgets the window under way, and any half of a sample.
    pub fn restart(&mut self) {
        self.window.clear();
        (self.phase, self.low_byte, self.is_spoilt) = (0, None, false);
    }

    /// Sound was lost inside the window under way.
    pub fn spoil_window(&mut self) {
        self.is_spoilt = true;
    }

    fn end_window(&mut self, tones: &mut Vec<u8>) {
        let is_whole = !std::mem::take(&mut self.is_spoilt) && self.is_steady();
        let pitch = is_whole.then(|| self.pitch()).flatten();
        tones.extend(pitch.unwrap_or(0.0).to_le_bytes());
        self.window.clear();
    }

    /// Compares the power of differences, which leaves out DC and most hum.
    fn is_steady(&self) -> bool {
        let quarters = self
            .window
            .chunks_exact(self.window.len() / 4)
            .map(|quarter| {
                let steps = quarter.windows(2).map(|pair| pair[1].re - pair[0].re);
                f64::from(steps.map(|step| step * step).sum::<f32>())
            });
        let (least, most) = quarters.fold((f64::INFINITY, 0.0), |(least, most), power| {
            (power.min(least), power.max(most))
        });
        most <= STEADY_LOUDNESS * least
    }

    fn pitch(&mut self) -> Option<f64> {
        for (sample, weight) in self.window.iter_mut().zip(&self.taper) {
            sample.re *= weight;
        }
        self.fft
            .process_with_scratch(&mut self.window, &mut self.scratch);
        let spectrum = Spectrum {
            bins: &self.window[..self.window.len() / 2],
        };
        let audible = bin(HUM_HZ / self.bin_hz)..spectrum.bins.len();
        let total = spectrum.sum(audible.clone());
        let hum = spectrum.sum(MAIN_LOBE + 1..audible.start);

        let loudest = spectrum.loudest(audible.clone())?;
        // A microphone input can thin the fundamental until a harmonic is louder.
        let peak = [3, 2, 1].into_iter().find_map(|divisor| {
            let top = spectrum.loudest(around(loudest / divisor, MAIN_LOBE, &audible))?;
            let peak = spectrum.peak(top);
            (spectrum.sum(peak.clone()) >= FUNDAMENTAL_SHARE * total).then_some(peak)
        })?;
        let power = spectrum.sum(peak.clone());
        // The centroid is the mean pitch even while the tone glides.
        let moment: f64 = peak
            .clone()
            .map(|bin| bin as f64 * spectrum.power(bin))
            .sum();
        let centre = moment / power;

        // A sine of amplitude A puts 3/32 (A N)² into its peak under a Hann window.
        let amplitude = (power * 32.0 / 3.0).sqrt() / self.window.len() as f64;
        let is_tone = amplitude >= QUIETEST_AMPLITUDE
            && hum <= MAX_HUM_RATIO * power
            && spectrum.harmonic_power(centre, peak.len() / 2, &audible) >= PURITY * total;
        is_tone.then_some(centre * self.bin_hz)
    }
}

struct Spectrum<'a> {
    bins: &'a [Complex32],
}

impl Spectrum<'_> {
    fn power(&self, bin: usize) -> f64 {
        self.bins[bin].norm_sqr().into()
    }

    fn sum(&self, bins: Range<usize>) -> f64 {
        bins.map(|bin| self.power(bin)).sum()
    }

    fn loudest(&self, bins: Range<usize>) -> Option<usize> {
        // Floats that are not negative are ordered as their bits are.
        bins.max_by_key(|&bin| self.bins[bin].norm_sqr().to_bits())
    }

    fn peak(&self, top: usize) -> Range<usize> {
        let limits = around(
            top,
            MAIN_LOBE + bin(PEAK_WIDTH * top as f64),
            &(0..self.bins.len()),
        );
        let is_loud = |bin: &usize| self.power(*bin) >= PEAK_FLOOR * self.power(top);
        let below = (limits.start..top).rev().take_while(is_loud).count();
        top - below..top + (top..limits.end).take_while(is_loud).count()
    }

    /// The power at the multiples of `centre`, folded back where they alias, each bin once.
    fn harmonic_power(&self, centre: f64, glide: usize, audible: &Range<usize>) -> f64 {
        let nyquist = self.bins.len() as f64;
        let mut bands: [_; HARMONICS] = std::array::from_fn(|index| {
            let order = index + 1;
            let folded = nyquist - (order as f64 * centre % (2.0 * nyquist) - nyquist).abs();
            let reach = MAIN_LOBE + 1 + order * glide.saturating_sub(MAIN_LOBE);
            around(bin(folded), reach, audible)
        });
        bands.sort_by_key(|band| band.start);
        let mut covered = 0;
        let fresh = bands.into_iter().map(|band| {
            let start = band.start.max(covered);
            covered = covered.max(band.end);
            self.sum(start..band.end)
        });
        fresh.sum()
    }
}

fn around(centre: usize, reach: usize, limits: &Range<usize>) -> Range<usize> {
    centre.saturating_sub(reach).max(limits.start)..(centre + reach + 1).min(limits.end)
}

#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "it saturates"
)]
fn bin(position: f64) -> usize {
    position.round() as usize
}
