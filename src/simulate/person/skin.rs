//! Finger skin conductance: a slow level with responses on top.

use std::f64::consts::TAU;

use super::{Chance, Lag, Recurrence, Span};

const LEVEL_MICROSIEMENS: Span = Span(5.0, 8.5);
const RESPONSES_PER_MINUTE: Span = Span(6.0, 24.0);
/// A response peaks at about half of its drive.
const DRIVE_MICROSIEMENS: Span = Span(0.04, 1.2);
/// The time constants of a Bateman function, the usual model of a response.
const RISE_S: f64 = 0.75;
const RECOVERY_S: f64 = 3.0;
/// A slow wander of the level that has nothing to do with load.
const DRIFT_SHARE: f64 = 0.015;
const DRIFT_HZ: f64 = 1.0 / 400.0;
const NOISE_MICROSIEMENS: f64 = 0.002;
const LEVEL_LAG_S: f64 = 2.0;

/// The source of skin conductance.
pub struct Skin {
    chance: Chance,
    lag: Lag,
    gain: f64,
    age_s: f64,
    responses: Recurrence,
    rising: f64,
    recovering: f64,
}

impl Skin {
    /// Samples a second.
    pub const SAMPLES_PER_SECOND: u32 = 100;
    /// The same, for arithmetic.
    pub const RATE_HZ: f64 = Self::SAMPLES_PER_SECOND as f64;

    /// A person at rest.
    pub fn new(seed: u64) -> Self {
        let mut chance = Chance::new(seed);
        Self {
            lag: Lag::new(LEVEL_LAG_S, Self::RATE_HZ),
            gain: chance.near_one(0.3),
            age_s: 0.0,
            responses: Recurrence { remaining: 0.5 },
            rising: 0.0,
            recovering: 0.0,
            chance,
        }
    }

    /// The next sample in µS, under a load from 0 to 1.
    pub fn sample(&mut self, load: f64) -> f64 {
        let per_minute = RESPONSES_PER_MINUTE.at(load);
        if (self.responses).is_due(per_minute, Self::RATE_HZ, &mut self.chance) {
            let drive = DRIVE_MICROSIEMENS.geometric_at(load) * self.chance.near_one(0.3);
            self.rising += drive;
            self.recovering += drive;
        }
        self.age_s += 1.0 / Self::RATE_HZ;
        self.rising -= self.rising / (RISE_S * Self::RATE_HZ);
        self.recovering -= self.recovering / (RECOVERY_S * Self::RATE_HZ);
        let drift = 1.0 + DRIFT_SHARE * (TAU * DRIFT_HZ * self.age_s).sin();
        let level = LEVEL_MICROSIEMENS.at(self.lag.follow(load)) * drift;
        let noise = NOISE_MICROSIEMENS * self.chance.normal();
        self.gain * (level + self.recovering - self.rising) + noise
    }
}
