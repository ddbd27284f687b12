//! Pulse: beats from the wave or from a chest strap, then heart rate and its variability.

mod detector;
mod features;
mod intervals;
mod period;
mod upstrokes;
mod wave;

pub use features::PpgFeatures;

use crate::channel::{Channel, STALE_S};
use crate::{Analyser, Reading, Trouble};
use detector::Beat;
use intervals::Intervals;
use wave::Wave;

/// A device's own rate is smoothed over many seconds, and nothing vouches for it.
const DEVICE_RATE_QUALITY: f64 = 0.5;

/// Analyses a pulse wave, or failing that the beats or the rate that a device reports.
#[derive(Default)]
pub struct Ppg {
    wave: Channel<Wave>,
    strap: Option<Strap>,
    vitals: Option<Vitals>,
    beats: Vec<f64>,
}

#[derive(Default)]
struct Strap {
    intervals: Intervals,
    last_beat: f64,
    fresh: bool,
}

struct Vitals {
    t: f64,
    heart_rate_bpm: Option<f64>,
    spo2_percent: Option<f64>,
    fresh: bool,
}

impl Ppg {
    /// Adds the device's own readings.
    pub fn push_vitals(&mut self, t: f64, heart_rate_bpm: Option<f64>, spo2_percent: Option<f64>) {
        let valid = |value: &f64| value.is_finite() && *value > 0.0;
        self.vitals = Some(Vitals {
            t,
            heart_rate_bpm: heart_rate_bpm.filter(valid),
            spo2_percent: spo2_percent.filter(valid),
            fresh: true,
        });
    }

    /// Adds a beat that the device itself timed.
    pub fn push_beat(&mut self, t: f64) {
        let strap = self.strap.get_or_insert_default();
        strap.intervals.push(Beat { t, likeness: 1.0 });
        strap.last_beat = t;
        strap.fresh = true;
        self.beats.push(t);
    }

    /// The times of the beats found since the last call. They pile up until they are taken.
    pub fn take_beats(&mut self) -> impl Iterator<Item = f64> {
        self.collect_beats();
        self.beats.drain(..)
    }

    fn collect_beats(&mut self) {
        if let Some(wave) = &mut self.wave.segment {
            self.beats.append(&mut wave.beats);
        }
    }

    pub(crate) fn read(&mut self, now: f64) -> Reading<PpgFeatures> {
        self.vitals.take_if(|vitals| now - vitals.t > STALE_S);
        let mut reading = match (&mut self.strap, &mut self.vitals) {
            (Some(strap), _) if now - strap.last_beat > STALE_S => Reading::absent(Trouble::Stale),
            (Some(strap), _) => {
                let (features, quality) = strap.intervals.assess(strap.last_beat);
                Reading::new(Some(features), quality, std::mem::take(&mut strap.fresh))
            }
            (None, Some(vitals)) if self.wave.segment.is_none() => vitals.reading(),
            (None, _) => self.wave.read(now),
        };
        if let Some(vitals) = &self.vitals {
            let features = reading.features.get_or_insert_default();
            features.device_heart_rate_bpm = vitals.heart_rate_bpm;
            features.spo2_percent = vitals.spo2_percent;
        }
        reading
            .features
            .take_if(|features| *features == PpgFeatures::default());
        reading.fresh &= reading.features.is_some();
        reading
    }
}

impl Analyser for Ppg {
    fn begin_segment(&mut self, rate_hz: f64) {
        self.collect_beats();
        self.wave.begin(rate_hz);
        self.strap = None;
    }

    fn push(&mut self, t: f64, value: f64, suspect: bool) {
        self.wave.push(t, value, suspect);
    }
}

impl Vitals {
    fn reading(&mut self) -> Reading<PpgFeatures> {
        let features = PpgFeatures {
            heart_rate_bpm: self.heart_rate_bpm,
            recent_heart_rate_bpm: self.heart_rate_bpm,
            ..PpgFeatures::default()
        };
        let quality = self.heart_rate_bpm.map(|_| DEVICE_RATE_QUALITY);
        let fresh = std::mem::take(&mut self.fresh);
        Reading::new(Some(features), quality.ok_or(Trouble::NoPulse), fresh)
    }
}
