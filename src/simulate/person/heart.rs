//! A finger pulse wave whose intervals vary with breathing and blood pressure.

use std::f64::consts::TAU;

use super::{Chance, Lag, Span, bell};

const RATE_BPM: Span = Span(66.0, 83.0);
/// The share by which beat intervals swing.
const VARIABILITY: Span = Span(0.05, 0.02);
const BREATHING_HZ: f64 = 0.25;
const MAYER_WAVE_HZ: f64 = 0.1;
const LAG_S: f64 = 2.5;
/// Counts of the oximeter's 7-bit wave; real ones use about half of the range.
const FOOT: f64 = 20.0;
const HEIGHT: f64 = 60.0;
const PEAK_S: f64 = 0.15;

/// One sample of an oximeter.
#[derive(Clone, Copy)]
pub struct Pulse {
    /// Device counts, within 0 to 127.
    pub wave: f64,
    /// The smoothed rate that the device would show.
    pub rate_bpm: f64,
}

/// The source of the pulse wave.
pub struct Heart {
    chance: Chance,
    lag: Lag,
    pace: f64,
    age_s: f64,
    since_beat_s: f64,
    interval_s: f64,
    last_interval_s: f64,
}

impl Heart {
    /// Samples a second.
    pub const RATE_HZ: f64 = 60.0;
    /// Blood oxygen, which load leaves alone.
    pub const SPO2_PERCENT: u8 = 98;

    /// A person at rest.
    pub fn new(seed: u64) -> Self {
        let mut chance = Chance::new(seed);
        let pace = chance.near_one(0.08);
        let interval_s = 60.0 / (pace * RATE_BPM.at(0.0));
        Self {
            chance,
            lag: Lag::new(LAG_S, Self::RATE_HZ),
            pace,
            age_s: 0.0,
            since_beat_s: 0.0,
            interval_s,
            last_interval_s: interval_s,
        }
    }

    /// The next sample, under a load from 0 to 1.
    pub fn sample(&mut self, load: f64) -> Pulse {
        let load = self.lag.follow(load);
        let rate_bpm = self.pace * RATE_BPM.at(load);
        let step_s = 1.0 / Self::RATE_HZ;
        self.age_s += step_s;
        self.since_beat_s += step_s;
        if self.since_beat_s >= self.interval_s {
            let swing = (TAU * BREATHING_HZ * self.age_s).sin()
                + 0.4 * (TAU * MAYER_WAVE_HZ * self.age_s).sin()
                + 0.2 * self.chance.normal();
            self.since_beat_s -= self.interval_s;
            self.last_interval_s = self.interval_s;
            self.interval_s = 60.0 / rate_bpm * (1.0 + VARIABILITY.at(load) * swing);
        }
        let t = self.since_beat_s;
        let height = shape(t) + shape(t + self.last_interval_s);
        Pulse {
            wave: FOOT + HEIGHT * height + 0.3 * self.chance.normal(),
            rate_bpm,
        }
    }
}

/// A fast rise, a slow fall and a dicrotic bump, `t` seconds after the foot.
fn shape(t: f64) -> f64 {
    let width = if t < PEAK_S { 0.045 } else { 0.1 };
    bell(t, PEAK_S, width) + 0.38 * bell(t, 0.43, 0.12)
}
