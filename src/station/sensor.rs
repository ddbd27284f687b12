//! One sensor inside the pipeline: what reaches its analyser, and the status that it shows.

use cogflow_drivers::{Contact, Health, Sensor};
use cogflow_signals::{Analyser, Reading, Trouble};

use crate::protocol::{SensorState, SensorStatus};

/// Bluetooth links run up to 1.7 s late. Live, the driver reports a stall before this does.
const SILENCE_S: f64 = 3.0;

/// A serial board's only sign of poor contact, and more often a mistake in the config.
const TOO_HIGH: &str = "the readings are too high for skin; check `unit` and `column`, and that the electrodes do not touch";

pub(super) struct SensorView {
    pub health: Health,
    contact: Contact,
    rate_hz: Option<f64>,
    last_data_s: Option<f64>,
}

impl SensorView {
    pub fn new() -> Self {
        Self {
            health: Health::Stalled {
                advice: "waiting for the first data".into(),
            },
            contact: Contact::Unknown,
            rate_hz: None,
            last_data_s: None,
        }
    }

    pub fn on_segment(&mut self, rate_hz: f64, analyser: &mut dyn Analyser) {
        self.rate_hz = Some(rate_hz);
        analyser.begin_segment(rate_hz);
    }

    pub fn on_contact(&mut self, contact: Contact, analyser: &mut dyn Analyser) {
        let is_back = self.contact == Contact::Off && contact != Contact::Off;
        self.contact = contact;
        if is_back && let Some(rate_hz) = self.rate_hz {
            analyser.begin_segment(rate_hz);
        }
    }

    pub fn on_sample(&mut self, t: f64, value: f64, analyser: &mut dyn Analyser) {
        if self.on_data(t) {
            analyser.push(t, value, self.contact == Contact::Poor);
        }
    }

    /// Notes that something arrived, and says whether it came from the body.
    pub fn on_data(&mut self, t: f64) -> bool {
        self.last_data_s = Some(t);
        self.contact != Contact::Off
    }

    /// The status at `now`. Where the sensor is absent, `reading` is emptied.
    pub fn judge<F>(&self, sensor: Sensor, now: f64, reading: &mut Reading<F>) -> SensorState {
        // A headset reports poor contact only after the second that it spoiled.
        if self.contact == Contact::Poor && reading.trouble.is_none() {
            (reading.trouble, reading.quality) = (Some(Trouble::PoorContact), 0.0);
        }
        let is_silent = self.last_data_s.is_some_and(|last| now - last > SILENCE_S);
        let (status, advice) = match (&self.health, reading.trouble) {
            (Health::Disconnected { advice }, _) => (SensorStatus::Disconnected, Some(&**advice)),
            (Health::Stalled { advice }, _) => (SensorStatus::Stalled, Some(&**advice)),
            _ if self.contact == Contact::Off => (SensorStatus::NoContact, Some(refit(sensor))),
            _ if is_silent => (SensorStatus::Stalled, Some("no samples are arriving")),
            _ if (sensor, self.contact) == (Sensor::Gsr, Contact::Poor) => {
                (SensorStatus::Noisy, Some(TOO_HIGH))
            }
            (_, Some(trouble)) if trouble.is_no_contact() => {
                (SensorStatus::NoContact, Some(trouble.advice()))
            }
            (_, Some(trouble)) => (SensorStatus::Noisy, Some(trouble.advice())),
            (_, None) => (SensorStatus::Ok, None),
        };
        if !matches!(status, SensorStatus::Ok | SensorStatus::Noisy) {
            (reading.features, reading.quality, reading.fresh) = (None, 0.0, false);
        }
        SensorState {
            status,
            quality: reading.quality,
            advice: advice.map(str::to_owned),
        }
    }
}

fn refit(sensor: Sensor) -> &'static str {
    match sensor {
        Sensor::Eeg => "rest the sensor tip on bare forehead and fasten the ear clip",
        Sensor::Gsr => "strap both electrodes to the fingers and check the sensor's plug",
        Sensor::Ppg => "put a finger all the way into the clip, or wet and tighten the strap",
    }
}
