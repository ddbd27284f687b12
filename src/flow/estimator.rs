//! One participant's path from readings to an estimate.

use std::ops::RangeInclusive;
use std::sync::Arc;

use cogflow_signals::Readings;
use serde::{Deserialize, Serialize};

use super::baseline::Calibration;
use super::debounce::Debounce;
use super::expectation::{Expectation, outcome};
use super::{
    Baseline, BaselineSource, Context, Estimate, Level, Levels, Model, Observer, PerSensor,
    Posterior, Triple, contradiction,
};

/// What a lab may tune.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// Clean seconds per sensor that make a baseline.
    pub baseline_s: u32,
    /// The probability at which a state stands out.
    pub change_threshold: f64,
    /// For how many seconds in a row it must stand out.
    pub change_dwell_s: u32,
}

impl Settings {
    /// The lengths that a baseline may have.
    pub const BASELINE_S: RangeInclusive<u32> = 3..=3600;
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            baseline_s: 60,
            change_threshold: 0.5,
            change_dwell_s: 3,
        }
    }
}

/// Everything that is believed about one participant. Make a new one for the next.
pub struct Estimator {
    model: Arc<Model>,
    settings: Settings,
    calibration: Calibration,
    together: Observer,
    /// The same network, told about one sensor only.
    alone: PerSensor<Observer>,
    debounce: Debounce,
    expectation: Expectation,
}

impl Estimator {
    /// Starts an automatic baseline.
    pub fn new(model: Arc<Model>, settings: Settings) -> Self {
        let seconds = settings.baseline_s.max(1) as usize;
        Self {
            settings,
            calibration: Calibration::new(seconds, BaselineSource::Automatic),
            together: Observer::new(&model),
            alone: PerSensor::from_fn(|_| Observer::new(&model)),
            debounce: Debounce::default(),
            expectation: Expectation::default(),
            model,
        }
    }

    /// A skill that differs from the last one stated replaces what answers have shown.
    pub fn set_context(&mut self, context: Context) {
        self.expectation.set_context(context);
    }

    /// As last set.
    pub fn context(&self) -> Context {
        self.expectation.context
    }

    /// Learns about skill from a task's result. `difficulty` defaults to the context's.
    pub fn answer(&mut self, correct: bool, difficulty: Option<Level>) {
        self.expectation
            .answer(&self.model.roles, correct, difficulty);
    }

    /// As stated, and then moved by answers.
    pub fn skill(&self) -> Option<Levels> {
        self.expectation.skill.map(Levels::from)
    }

    /// Takes over what earlier answers had shown.
    pub fn restore_skill(&mut self, Levels { low, medium, high }: Levels) {
        self.expectation.skill = Some([low, medium, high]);
    }

    /// Drops the baseline and the belief that rested on it, and starts a new one at once.
    pub fn retake_baseline(&mut self) {
        self.calibration.retake();
        self.together = Observer::new(&self.model);
        self.alone = PerSensor::from_fn(|_| Observer::new(&self.model));
        self.debounce = Debounce::default();
    }

    /// The baseline so far, once after each time that a sensor adds to it.
    pub fn take_new_baseline(&mut self) -> Option<Baseline> {
        self.calibration.take_new()
    }

    /// Takes over an earlier baseline, which may come from another model. A sensor that had not
    /// finished starts afresh.
    pub fn restore_baseline(&mut self, baseline: &Baseline) {
        self.calibration.restore(baseline);
    }

    /// Advances one second.
    pub fn step(&mut self, readings: &Readings) -> Estimate {
        let (roles, evidence) = (&self.model.roles, self.model.evidence());
        let (status, observation) = self.calibration.observe(readings);
        let likelihoods = PerSensor::from_fn(|sensor| evidence.likelihood(sensor, &observation));

        // Beliefs advance even with no evidence, so that they fade during a gap.
        let observed =
            Some(self.together.advance(&likelihoods)).filter(|_| observation.is_usable());
        let views = PerSensor::from_fn(|sensor| {
            let mut only = PerSensor::default();
            only[sensor] = likelihoods[sensor];
            likelihoods[sensor].and(Some(self.alone[sensor].advance(&only)))
        });
        let tilt = |[boredom, _, anxiety]: Triple| anxiety - boredom;
        let influence = |sensor| Some((tilt(views[sensor]?) - tilt(roles.prior)).clamp(-1.0, 1.0));

        let posterior = observed.map(Posterior::from);
        let verdict = self.debounce.step(posterior, &self.settings);
        let expected = self.expectation.expected(roles);
        Estimate {
            status,
            posterior,
            state: verdict.into(),
            expected: expected.map(Posterior::from),
            outcome: observed.zip(expected).map(|(o, e)| outcome(roles, o, e)),
            context: self.expectation.context,
            skill: self.skill(),
            baseline: self.calibration.status(),
            load: observed.and(self.together.load()).map(Levels::from),
            influence: observed.map(|_| PerSensor::from_fn(influence)),
            advice: observed.map(|observed| self.expectation.advice(roles, observed)),
            contradiction: expected.and_then(|expected| {
                let voice = |sensor| Some(evidence.at_equal_voice(sensor, views[sensor]?));
                contradiction::find(expected.into(), verdict, &PerSensor::from_fn(voice))
            }),
            observation,
        }
    }
}
