//! Band powers from which artefacts are left out: Welch's method over overlapping one-second
//! frames, each seen through a mask and weighted by what the mask leaves.

use super::artefacts;
use super::spectrum::{BANDS_HZ, Spectrum};
use crate::Trouble;
use crate::series::Trail;

/// Squared Hann windows a third apart sum to a constant, so every sample counts equally.
pub const FRAMES_PER_S: usize = 3;
/// The frames that lie within 10 s.
const LONG_FRAMES: usize = 9 * FRAMES_PER_S + 1;
/// The short estimate goes back until it has this weight, which is one clean second's frames.
const SHORT_WEIGHT: f64 = 2.5;
const SHORT_FRAMES: usize = 3 * FRAMES_PER_S;
/// With less weight than one whole frame, an estimate is mostly leakage.
const LEAST_WEIGHT: f64 = 1.0;
/// What is left of a frame with less weight than this is the mask's edges.
const LEAST_FRAME_WEIGHT: f64 = 0.05;

pub type Bands = [f64; 7];

pub struct CleanBands {
    frames: Trail<Result<Frame, Trouble>>,
}

struct Frame {
    bands: Bands,
    weight: f64,
}

impl CleanBands {
    pub fn new() -> Self {
        Self {
            frames: Trail::new(LONG_FRAMES),
        }
    }

    pub fn add(&mut self, spectrum: &mut Spectrum, window: &[f64], mask: &mut [f64]) {
        let weight = spectrum.masked(window, mask);
        if weight < LEAST_FRAME_WEIGHT {
            return self.reject(Trouble::Movement);
        }
        if let Some(trouble) = artefacts::interference(spectrum, self.usual_gamma()) {
            return self.reject(trouble);
        }
        let bands = BANDS_HZ.map(|band| spectrum.power(band));
        if bands.iter().sum::<f64>() > artefacts::SWING_UV2 {
            return self.reject(Trouble::Movement);
        }
        self.frames.push(Ok(Frame { bands, weight }));
    }

    pub fn reject(&mut self, trouble: Trouble) {
        self.frames.push(Err(trouble));
    }

    pub fn short(&self) -> Option<Bands> {
        average(self.frames.latest(SHORT_FRAMES), SHORT_WEIGHT)
    }

    pub fn long(&self) -> Option<Bands> {
        average(&self.frames, f64::INFINITY)
    }

    pub fn usual_gamma(&self) -> Option<f64> {
        self.long().map(|[.., gamma]| gamma)
    }

    /// The share of the latest second that is clean. Blinks only lower it, as long as they leave
    /// enough for the short estimate.
    pub fn quality(&self) -> Result<f64, Trouble> {
        let latest = self.frames.latest(FRAMES_PER_S);
        let weight: f64 = latest.iter().flatten().map(|frame| frame.weight).sum();
        let mut rejections = latest.iter().filter_map(|frame| frame.as_ref().err());
        let fault = rejections.rfind(|&&trouble| trouble != Trouble::Movement);
        match (self.short(), fault) {
            (None, _) if self.frames.len() < FRAMES_PER_S => Err(Trouble::WarmingUp),
            (None, None) => Err(Trouble::Movement),
            (short, Some(&fault)) if short.is_none() || weight == 0.0 => Err(fault),
            _ => Ok((weight / FRAMES_PER_S as f64).max(LEAST_FRAME_WEIGHT)),
        }
    }
}

/// The weighted mean of the latest frames, going back until their weight is `enough`.
fn average(frames: &[Result<Frame, Trouble>], enough: f64) -> Option<Bands> {
    let mut sums = Bands::default();
    let mut weight = 0.0;
    for frame in frames.iter().rev().flatten() {
        for (sum, power) in sums.iter_mut().zip(frame.bands) {
            *sum += frame.weight * power;
        }
        weight += frame.weight;
        if weight >= enough {
            break;
        }
    }
    (weight >= LEAST_WEIGHT).then(|| sums.map(|sum| sum / weight))
}
