//! Skin conductance: the paper's Fourier split, and responses on a drifting level.

mod features;
mod fourier;
mod responses;
mod steps;

pub use features::GsrFeatures;

use crate::channel::{Channel, Segment};
use crate::series::Decimator;
use crate::stats::samples_in;
use crate::{Analyser, Reading, Trouble};
use fourier::FourierSplit;
use responses::Responses;
use steps::Steps;

/// Faster signals are averaged down to between this and twice this.
const WORKING_RATE_HZ: f64 = 4.0;
/// An open circuit. Dry wrists read as little as 0.03 µS.
const LEAST_CONTACT_US: f64 = 0.01;
/// Falling to this share of the last second's level means that an electrode has come off.
const COLLAPSE_SHARE: f64 = 0.2;
/// If the level stays down for this long, the electrodes have been refitted somewhere drier.
const COLLAPSE_S: f64 = 30.0;
/// No patch of one person's skin is this much drier than another. It is leakage across the gel.
const LEAK_SHARE: f64 = 0.03;
/// Noise of this share of the level hides most responses, and halves the quality.
const HALVING_NOISE_SHARE: f64 = 0.02;
/// A step of this share of the level makes its second unusable. Smaller ones lower the quality.
const SPOILING_STEP_SHARE: f64 = 0.1;
/// How long a step takes to fade from the quality, as a time constant.
const STEP_MEMORY_S: f64 = 2.0;

/// Analyses skin conductance.
#[derive(Default)]
pub struct Gsr(Channel<GsrSegment>);

impl Gsr {
    pub(crate) fn read(&mut self, now: f64) -> Reading<GsrFeatures> {
        self.0.read(now)
    }
}

impl Analyser for Gsr {
    fn begin_segment(&mut self, rate_hz: f64) {
        self.0.begin(rate_hz);
    }

    fn push(&mut self, t: f64, value: f64, suspect: bool) {
        self.0.push(t, value, suspect);
    }
}

struct GsrSegment {
    decimator: Decimator,
    contact: Contact,
}

enum Contact {
    On(Box<Worn>),
    /// Until the level is near `worn_us` again, or `patience` more samples have passed.
    Off {
        worn_us: f64,
        patience: usize,
    },
}

/// The analysis since contact was last made.
struct Worn {
    fourier: FourierSplit,
    steps: Steps,
    responses: Responses,
    /// Recent steps as a share of the level, fading with time.
    disturbance: f64,
    unread: bool,
}

impl Segment for GsrSegment {
    type Features = GsrFeatures;
    const LOWEST_RATE_HZ: f64 = 0.9;

    fn new(rate_hz: f64) -> Self {
        let decimator = Decimator::new(rate_hz, WORKING_RATE_HZ);
        Self {
            contact: Contact::On(Worn::new(decimator.rate_hz)),
            decimator,
        }
    }

    fn push(&mut self, _t: f64, value: f64) {
        let Some(value) = self.decimator.push(value) else {
            return;
        };
        let rate_hz = self.decimator.rate_hz;
        match &mut self.contact {
            Contact::On(worn) => {
                let worn_us = worn.fourier.level().unwrap_or(0.0);
                if value >= (COLLAPSE_SHARE * worn_us).max(LEAST_CONTACT_US) {
                    return worn.push(value, rate_hz);
                }
                self.contact = Contact::Off {
                    worn_us,
                    patience: samples_in(COLLAPSE_S, rate_hz),
                };
            }
            Contact::Off { worn_us, patience } => {
                *patience = patience.saturating_sub(1);
                let share = if *patience == 0 {
                    LEAK_SHARE
                } else {
                    COLLAPSE_SHARE
                };
                if value >= (share * *worn_us).max(LEAST_CONTACT_US) {
                    self.contact = Contact::On(Worn::new(rate_hz));
                }
            }
        }
    }

    fn assess(&mut self) -> (Option<GsrFeatures>, Result<f64, Trouble>) {
        let Contact::On(worn) = &mut self.contact else {
            return (None, Err(Trouble::OpenCircuit));
        };
        let features = worn.features();
        let quality = match features.as_ref().filter(|f| f.scr.is_some()) {
            None => Err(Trouble::WarmingUp),
            Some(_) if worn.disturbance >= SPOILING_STEP_SHARE => Err(Trouble::Movement),
            Some(GsrFeatures { level, .. }) => {
                let noise = worn.responses.noise() / (HALVING_NOISE_SHARE * level);
                Ok((1.0 - worn.disturbance / SPOILING_STEP_SHARE) / (1.0 + noise * noise))
            }
        };
        (features, quality)
    }
}

impl Worn {
    fn new(rate_hz: f64) -> Box<Self> {
        Box::new(Self {
            fourier: FourierSplit::new(rate_hz),
            steps: Steps::new(rate_hz),
            responses: Responses::new(rate_hz),
            disturbance: 0.0,
            unread: false,
        })
    }

    fn push(&mut self, value: f64, rate_hz: f64) {
        self.fourier.push(value);
        self.unread = true;
        if let Some(change) = self.steps.push(value) {
            self.responses.push(change.us, change.level);
            let faded = self.disturbance * (1.0 - 1.0 / (STEP_MEMORY_S * rate_hz));
            self.disturbance = faded.max(change.step_share);
        }
    }

    fn features(&mut self) -> Option<GsrFeatures> {
        let level = self.fourier.level()?;
        let phasic = self.fourier.phasic();
        let tonic = phasic.map(|phasic| level - phasic);
        if let Some(tonic) = tonic.filter(|_| std::mem::take(&mut self.unread)) {
            self.fourier.remember(tonic);
        }
        let (scl, scr) = self.responses.split().unzip();
        let percent = |us: f64| 100.0 * us / level;
        Some(GsrFeatures {
            level,
            tonic,
            phasic,
            tonic_mean: self.fourier.tonic_mean(),
            tonic_kurtosis: self.fourier.tonic_kurtosis(),
            scl,
            scr,
            response_count: self.responses.count(),
            response_amplitude: self.responses.mean_amplitude(),
            rise_percent_per_s: self.responses.rise_us_per_s().map(percent),
            slope_percent_per_s: self.responses.slope_us_per_s().map(percent),
        })
    }
}
