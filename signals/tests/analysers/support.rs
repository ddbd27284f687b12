use std::f64::consts::TAU;

use cogflow_signals::{Analyser, Readings, Signals};

pub type Pick = fn(&mut Signals) -> &mut dyn Analyser;

pub const EEG: Pick = |signals| &mut signals.eeg;
pub const GSR: Pick = |signals| &mut signals.gsr;
pub const PPG: Pick = |signals| &mut signals.ppg;

/// Plays a signal into one analyser and reads it each second.
pub struct Rig {
    pub signals: Signals,
    pub suspect: bool,
    /// Each beat's time, and the time at which it was given.
    pub beats: Vec<(f64, f64)>,
    pub now: f64,
    pick: Pick,
    rate_hz: f64,
    samples: u32,
}

impl Rig {
    pub fn new(pick: Pick, rate_hz: f64) -> Self {
        let mut signals = Signals::default();
        pick(&mut signals).begin_segment(rate_hz);
        Self {
            signals,
            suspect: false,
            beats: Vec::new(),
            now: 0.0,
            pick,
            rate_hz,
            samples: 0,
        }
    }

    pub fn play(&mut self, seconds: usize, signal: impl Fn(f64) -> f64) -> Vec<Readings> {
        (0..seconds).map(|_| self.second(&signal)).collect()
    }

    /// The reading after playing for `seconds`.
    pub fn after(&mut self, seconds: usize, signal: impl Fn(f64) -> f64) -> Readings {
        self.play(seconds, signal).pop().unwrap()
    }

    fn second(&mut self, signal: &impl Fn(f64) -> f64) -> Readings {
        self.now += 1.0;
        loop {
            let t = f64::from(self.samples) / self.rate_hz;
            if t >= self.now {
                break;
            }
            (self.pick)(&mut self.signals).push(t, signal(t), self.suspect);
            self.samples += 1;
        }
        let readings = self.signals.read(self.now);
        let beats = self.signals.ppg.take_beats();
        self.beats.extend(beats.map(|t| (t, self.now)));
        readings
    }
}

pub fn tone(hz: f64, t: f64) -> f64 {
    (TAU * hz * t).sin()
}

pub fn bell(width: f64, t: f64) -> f64 {
    (-0.5 * (t / width).powi(2)).exp()
}

/// Repeatable white noise between -1 and 1.
pub fn noise(t: f64) -> f64 {
    ((t * 12_989.8 + 1.0).sin() * 43_758.545_3).rem_euclid(2.0) - 1.0
}

#[track_caller]
pub fn assert_near(actual: impl Into<Option<f64>>, expected: f64, tolerance: f64) {
    let actual = actual.into().expect("the value is known");
    assert!(
        (actual - expected).abs() <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}
