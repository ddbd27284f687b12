//! What the analysers answer each second.

use crate::{EegFeatures, GsrFeatures, PpgFeatures};

/// One second's view of all three sensors.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Readings {
    /// Forehead EEG.
    pub eeg: Reading<EegFeatures>,
    /// Skin conductance.
    pub gsr: Reading<GsrFeatures>,
    /// Pulse.
    pub ppg: Reading<PpgFeatures>,
}

/// One second's view of one sensor.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading<F> {
    /// Also given for a noisy signal, so check `trouble` before using them as evidence.
    pub features: Option<F>,
    /// From 0 to 1, and 0 whenever there is trouble.
    pub quality: f64,
    /// Whether this rests on new data, rather than on a window that was already given.
    pub fresh: bool,
    /// Why the signal is unusable, if it is.
    pub trouble: Option<Trouble>,
}

impl<F> Default for Reading<F> {
    fn default() -> Self {
        Self::absent(Trouble::WarmingUp)
    }
}

impl<F> Reading<F> {
    pub(crate) fn new(features: Option<F>, quality: Result<f64, Trouble>, fresh: bool) -> Self {
        Self {
            features,
            quality: quality.map_or(0.0, |quality| quality.clamp(0.0, 1.0)),
            fresh,
            trouble: quality.err(),
        }
    }

    pub(crate) fn absent(trouble: Trouble) -> Self {
        Self::new(None, Err(trouble), false)
    }
}

/// Why a signal cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// The first window is not yet full.
    WarmingUp,
    /// Samples have stopped.
    Stale,
    /// The sample rate is outside the range that the analyser supports.
    UnsupportedRate,
    /// The device itself reports poor contact.
    PoorContact,
    /// The signal does not vary.
    FlatLine,
    /// Skin conductance has collapsed.
    OpenCircuit,
    /// The amplifier is saturated.
    Clipping,
    /// Mains interference outweighs the EEG.
    MainsHum,
    /// Muscle activity outweighs the EEG.
    Muscle,
    /// Steps or swings that the body does not produce by itself.
    Movement,
    /// The wave holds no train of similar pulses.
    NoPulse,
}

impl Trouble {
    /// What is wrong and what the operator can do about it.
    pub fn advice(self) -> &'static str {
        match self {
            Self::WarmingUp => "collecting the first seconds of signal; wait a moment",
            Self::Stale => "samples have stopped; check the sensor's power and link",
            Self::UnsupportedRate => {
                "the sample rate is out of range; record EEG at 64 Hz or more, pulse at 16 and \
                 skin conductance at 1, and none above 20 kHz"
            }
            Self::PoorContact => "the device reports poor contact; reseat it on clean, bare skin",
            Self::FlatLine => "the signal is flat; check that the sensor is worn and switched on",
            Self::OpenCircuit => "the electrodes have lost the skin; fasten both again",
            Self::Clipping => "the signal is off the scale; reseat the forehead pad and ear clip",
            Self::MainsHum => {
                "mains hum drowns the signal; check the ear clip and move away from power cables"
            }
            Self::Muscle => "muscle activity drowns the signal; relax the jaw and forehead",
            Self::Movement => "movement disturbs the signal; keep still and secure the cable",
            Self::NoPulse => "no steady pulse; rest the hand, warm it and reseat the sensor",
        }
    }

    /// Whether the sensor seems to be off the body, rather than worn and noisy.
    pub fn is_no_contact(self) -> bool {
        matches!(self, Self::FlatLine | Self::OpenCircuit)
    }
}
