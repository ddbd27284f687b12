//! Faults that spoil a whole window.

use super::spectrum::Spectrum;
use crate::Trouble;

/// Half a microvolt RMS is below any amplifier's noise on a head.
const FLAT_UV2: f64 = 0.25;
/// A quiet signal repeats its extremes by chance, so a rail also needs this range. A headset
/// saturates at ±450 µV.
const RAIL_UV: f64 = 250.0;
/// Samples that share such an extreme value before it counts as a rail.
const RAIL_SAMPLES: usize = 3;
/// The share of a window at one extreme that shows a rail at any scale.
const RAIL_SHARE: f64 = 0.2;
/// Both mains frequencies and their second harmonics, which pass a headset's notch.
const MAINS_HZ: [f64; 4] = [50.0, 60.0, 100.0, 120.0];
/// A Hann window spreads a tone over two bins each way.
const MAINS_SPREAD_HZ: f64 = 2.5;
/// Hum over EEG power. Worn headsets give under 0.25, and open electrodes 5 to 200.
const HUM_RATIO: f64 = 2.0;
/// Brain spectra fall with frequency and muscle spectra do not: low gamma over 4-20 Hz power.
const MUSCLE_RATIO: f64 = 0.4;
/// Low gamma power that only muscle reaches. A relaxed forehead gives 1 to 10 µV².
const MUSCLE_UV2: f64 = 60.0;
/// A smaller burst shows as this multiple of the wearer's recent low gamma.
const MUSCLE_BURST: f64 = 6.0;
/// Power that a second with two strong blinks stays under: 100 µV RMS.
pub const SWING_WITH_BLINKS_UV2: f64 = 10_000.0;
/// Power that brain waves alone stay under: 50 µV RMS.
pub const SWING_UV2: f64 = 2_500.0;

pub fn flat(variance: f64) -> Option<Trouble> {
    (variance < FLAT_UV2).then_some(Trouble::FlatLine)
}

pub fn clipping(window: &[f64]) -> Option<Trouble> {
    let (mut low, mut high) = (window[0], window[0]);
    for &value in window {
        // A new extreme is rare, so this branch is cheaper than `f64::min` and `f64::max`.
        if value < low || value > high {
            (low, high) = (low.min(value), high.max(value));
        }
    }
    let at_low = window.iter().filter(|&&value| value <= low).count();
    let at_high = window.iter().filter(|&&value| value >= high).count();
    let held = at_low.max(at_high);
    let railed = held >= RAIL_SAMPLES && high - low > RAIL_UV;
    (railed || held as f64 > RAIL_SHARE * window.len() as f64).then_some(Trouble::Clipping)
}

/// Looks for hum and muscle in the window that `spectrum` last took.
pub fn interference(spectrum: &Spectrum, usual_gamma: Option<f64>) -> Option<Trouble> {
    let eeg = spectrum.power(0.5..45.0);
    let hum = MAINS_HZ.map(|hz| spectrum.power(hz - MAINS_SPREAD_HZ..hz + MAINS_SPREAD_HZ));
    if hum.iter().sum::<f64>() > HUM_RATIO * eeg {
        return Some(Trouble::MainsHum);
    }
    let gamma = spectrum.power(30.0..45.0);
    let limit = usual_gamma.map_or(MUSCLE_UV2, |usual| MUSCLE_UV2.min(MUSCLE_BURST * usual));
    if gamma > limit && gamma > MUSCLE_RATIO * spectrum.power(4.0..20.0) {
        return Some(Trouble::Muscle);
    }
    flat(eeg)
}
