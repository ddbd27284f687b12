//! Causal features of EEG, skin conductance and pulse.
//!
//! Push samples into [`Signals`] through [`Analyser`], and call [`Signals::read`] once a second.
//! Nothing here reads a clock or does I/O: times are seconds on the caller's own scale, and the
//! same calls always give the same readings.

mod channel;
mod eeg;
mod gsr;
mod ppg;
mod reading;
mod series;
mod stats;

pub use eeg::{Eeg, EegFeatures, Spectrum};
pub use gsr::{Gsr, GsrFeatures};
pub use ppg::{Ppg, PpgFeatures};
pub use reading::{Reading, Readings, Trouble};

/// The analysers of one participant's three sensors.
#[derive(Default)]
pub struct Signals {
    /// Forehead EEG, in µV.
    pub eeg: Eeg,
    /// Skin conductance, in µS.
    pub gsr: Gsr,
    /// The pulse wave, in any unit, with systole pointing up.
    pub ppg: Ppg,
}

impl Signals {
    /// Analyses what has been pushed so far. Call it once a second.
    pub fn read(&mut self, now: f64) -> Readings {
        Readings {
            eeg: self.eeg.read(now),
            gsr: self.gsr.read(now),
            ppg: self.ppg.read(now),
        }
    }
}

/// Takes one sensor's samples.
pub trait Analyser {
    /// Starts a run of evenly spaced samples. No window spans this call.
    fn begin_segment(&mut self, rate_hz: f64);

    /// Adds the sample taken at `t`. `suspect` says that the device reports poor contact.
    fn push(&mut self, t: f64, value: f64, suspect: bool);
}
