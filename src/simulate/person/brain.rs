//! Forehead EEG: seven rhythms over background noise, with blinks.

use std::f64::consts::TAU;

use super::{Chance, Lag, Recurrence, Span, bell};

/// Frequency in Hz and amplitude in µV of a rhythm in each band. With those, rather than noise
/// alone, a baseline of a few seconds is already typical. Their sum grows, as the paper assumes,
/// and alpha's share shrinks.
const RHYTHMS: [(f64, Span); 7] = [
    (2.3, Span(7.0, 24.0)),
    (5.8, Span(6.0, 22.0)),
    (10.0, Span(12.0, 12.0)),
    (14.0, Span(4.0, 9.0)),
    (17.5, Span(4.0, 6.0)),
    (25.0, Span(4.0, 6.0)),
    (37.0, Span(3.0, 9.5)),
];
/// Radians that a rhythm's phase wanders per sample, which widens its line to about half a hertz.
const PHASE_WANDER: f64 = 0.06;
const BACKGROUND_UV: Span = Span(1.5, 3.0);
/// Above about 6 Hz the background falls off, as real EEG does.
const BACKGROUND_MEMORY: f64 = 0.93;
const BLINKS_PER_MINUTE: Span = Span(9.0, 6.0);
const BLINK_UV: f64 = 140.0;
const BLINK_S: f64 = 0.7;
const LAG_S: f64 = 0.4;

/// The source of EEG.
pub struct Brain {
    chance: Chance,
    lag: Lag,
    gain: f64,
    phases: [f64; RHYTHMS.len()],
    background: f64,
    blinks: Recurrence,
    since_blink_s: f64,
}

impl Brain {
    /// Samples a second.
    pub const RATE_HZ: f64 = 512.0;

    /// A person at rest.
    pub fn new(seed: u64) -> Self {
        let mut chance = Chance::new(seed);
        Self {
            lag: Lag::new(LAG_S, Self::RATE_HZ),
            gain: chance.near_one(0.15),
            phases: [0.0; RHYTHMS.len()],
            background: 0.0,
            // The first seconds are free of blinks, so that a short baseline is soon complete.
            blinks: Recurrence { remaining: 1.5 },
            since_blink_s: BLINK_S,
            chance,
        }
    }

    /// The next sample in µV, under a load from 0 to 1.
    pub fn sample(&mut self, load: f64) -> f64 {
        let load = self.lag.follow(load);
        self.background = BACKGROUND_MEMORY * self.background
            + (1.0 - BACKGROUND_MEMORY * BACKGROUND_MEMORY).sqrt() * self.chance.normal();
        let mut microvolts = BACKGROUND_UV.at(load) * self.background;
        for (phase, (hz, amplitude)) in self.phases.iter_mut().zip(RHYTHMS) {
            *phase += TAU * hz / Self::RATE_HZ + PHASE_WANDER * self.chance.normal();
            if *phase > TAU {
                *phase -= TAU;
            }
            microvolts += amplitude.geometric_at(load) * phase.sin();
        }
        self.gain * (microvolts + self.blink(load))
    }

    /// A peak and then a trough, as a headset's high-pass filter shapes a blink.
    fn blink(&mut self, load: f64) -> f64 {
        self.since_blink_s += 1.0 / Self::RATE_HZ;
        let per_minute = BLINKS_PER_MINUTE.at(load);
        if (self.blinks).is_due(per_minute, Self::RATE_HZ, &mut self.chance) {
            self.since_blink_s = 0.0;
        }
        let t = self.since_blink_s;
        if t >= BLINK_S {
            return 0.0;
        }
        BLINK_UV * (bell(t, 0.18, 0.045) - 0.6 * bell(t, 0.36, 0.075))
    }
}
