//! How a model turns changes from the baseline into soft evidence.

use std::collections::BTreeMap;

use anyhow::ensure;
use cogflow_drivers::Sensor;
use serde::{Deserialize, Serialize};

use super::terms::{doubted, peak};
use super::{Indicator, Observation, PerSensor, Triple};

/// A change this many times the usual one says no more than that; it may well be an artefact.
const MAX_SCALES: f64 = 2.5;

/// The width of the blur at a cut, as a share of the distance between the two cuts.
const CUT_SOFTNESS: f64 = 0.125;

/// The log odds against medium load outside its band. Without it, evidence that wavers between low
/// and high would add up to flow.
const MEDIUM_HANDICAP: f64 = 0.3;

/// Enough for the faintest sign of rest that a fit allows to count as an objection to high load.
const EQUAL_SHARE_PER_S: f64 = 0.45;

/// A sensor that a model all but ignores is amplified no further than one with this share.
const FAINTEST_SHARE_PER_S: f64 = 0.02;

/// One sensor is never surer than 10 to 1, since it may be showing something other than load.
const MAX_LOG_ODDS: f64 = 2.3;

/// No number in a model file may be larger, which keeps every sum and exponential finite.
const LARGEST: f64 = 20.0;
const SMALLEST_SPAN: f64 = 1e-4;

/// The two kinds of model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// The paper's: one feature a sensor, cut into three levels, and each second taken by itself.
    Levels(PerSensor<Cuts>),
    /// The default's: several features a sensor, scored, and filtered over time.
    Scores(PerSensor<Score>),
}

/// Where one feature's levels meet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cuts {
    /// The feature.
    pub feature: Indicator,
    /// The changes at which medium and high begin.
    pub cuts: [f64; 2],
}

/// One sensor's log odds of high against low load, and what to make of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Score {
    /// The score when every feature is neutral.
    pub offset: f64,
    /// The share of an independent observation that one second is worth. Windows overlap and
    /// errors persist, so it is far below 1.
    pub share_per_s: f64,
    /// The scores that speak for medium load.
    pub medium: Band,
    /// The features that add up to the score.
    pub terms: BTreeMap<Indicator, Term>,
}

/// A bell over a range of scores, well above rest. Outside it, medium load is never the likeliest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Band {
    /// The score at its top.
    pub centre: f64,
    /// Its standard deviation.
    pub width: f64,
    /// The log odds by which medium load leads the other two at the centre.
    pub lead: f64,
}

/// One feature's part in a score.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Term {
    /// A usual size of change.
    pub scale: f64,
    /// The change, in scales, that says nothing. A missing feature counts as this, not as rest.
    pub neutral: f64,
    /// Log odds per scale.
    pub weight: f64,
}

impl Evidence {
    /// Weights for the low, medium and high state of a sensor's node, if it has anything to say.
    pub(super) fn likelihood(&self, sensor: Sensor, observation: &Observation) -> Option<Triple> {
        let quality = observation.quality[sensor]?;
        match self {
            Self::Levels(cuts) => {
                let change = observation.change(cuts[sensor].feature)?;
                Some(doubted(cuts[sensor].memberships(change), 1.0 - quality))
            }
            Self::Scores(scores) => {
                let score = &scores[sensor];
                let share = score.share_per_s * quality * f64::from(observation.fresh[sensor]);
                let logarithms = score.log_likelihoods(observation)?;
                let best = logarithms[peak(logarithms)];
                Some(logarithms.map(|own| (share * (own - best).max(-MAX_LOG_ODDS)).exp()))
            }
        }
    }

    /// The odds in a sensor's own view, had it been trusted as far as any other. A sensor that
    /// barely moves the posterior can still be plainly at odds with the rest.
    pub(super) fn at_equal_voice(&self, sensor: Sensor, view: Triple) -> Triple {
        match self {
            Self::Levels(_) => view,
            Self::Scores(scores) => {
                let share = scores[sensor].share_per_s.max(FAINTEST_SHARE_PER_S);
                view.map(|p| p.powf(EQUAL_SHARE_PER_S / share))
            }
        }
    }

    pub(super) fn validate(&self) -> anyhow::Result<()> {
        for sensor in Sensor::ALL {
            let (features, mut numbers, mut spans) = match self {
                Self::Levels(cuts) => {
                    let Cuts { feature, cuts } = cuts[sensor];
                    (vec![feature], cuts.to_vec(), vec![cuts[1] - cuts[0]])
                }
                Self::Scores(scores) => {
                    let Score {
                        offset,
                        share_per_s,
                        medium,
                        terms,
                    } = &scores[sensor];
                    ensure!(
                        (0.0..=1.0).contains(share_per_s),
                        "{sensor}: share_per_s must lie between 0 and 1"
                    );
                    let mut numbers = vec![*offset, medium.centre, medium.lead];
                    numbers.extend(terms.values().flat_map(|term| [term.neutral, term.weight]));
                    let spans = terms.values().map(|term| term.scale).chain([medium.width]);
                    (terms.keys().copied().collect(), numbers, spans.collect())
                }
            };
            if let Some(stray) = features.iter().find(|feature| feature.sensor() != sensor) {
                anyhow::bail!(
                    "{sensor}: {} belongs under {}",
                    stray.name(),
                    stray.sensor()
                );
            }
            ensure!(
                spans.iter().all(|&span| span >= SMALLEST_SPAN),
                "{sensor}: cuts must rise, and every scale and width be above 0"
            );
            numbers.append(&mut spans);
            ensure!(
                numbers.iter().all(|number| number.abs() <= LARGEST),
                "{sensor}: every number must lie between -{LARGEST} and {LARGEST}"
            );
        }
        Ok(())
    }
}

impl Cuts {
    /// The index of the level that `change` falls in.
    pub fn level(&self, change: f64) -> usize {
        self.cuts.iter().filter(|&&cut| change >= cut).count()
    }

    fn memberships(&self, change: f64) -> Triple {
        let softness = CUT_SOFTNESS * (self.cuts[1] - self.cuts[0]);
        let [medium, high] = self
            .cuts
            .map(|cut| 1.0 / (1.0 + ((cut - change) / softness).exp()));
        [1.0 - medium, medium - high, high]
    }
}

impl Score {
    /// The score with no outlier held in, which is what the band judges: however large a change
    /// is, it must not come to rest inside. `None` when all of its features are missing.
    pub fn unbounded(&self, observation: &Observation) -> Option<f64> {
        self.sum(observation, |term, change| change / term.scale)
    }

    fn sum(&self, observation: &Observation, scaled: impl Fn(&Term, f64) -> f64) -> Option<f64> {
        let parts = self.terms.iter().filter_map(|(&feature, term)| {
            Some(term.weight * (scaled(term, observation.change(feature)?) - term.neutral))
        });
        let sum = parts.reduce(|sum, part| sum + part)?;
        Some(self.offset + sum)
    }

    fn log_likelihoods(&self, observation: &Observation) -> Option<Triple> {
        let score = self.sum(observation, Term::scaled)?;
        let Band {
            centre,
            width,
            lead,
        } = self.medium;
        let bell = (-0.5 * ((self.unbounded(observation)? - centre) / width).powi(2)).exp();
        let medium = (centre.abs() / 2.0 + lead + MEDIUM_HANDICAP) * bell - MEDIUM_HANDICAP;
        Some([-score / 2.0, medium, score / 2.0])
    }
}

impl Term {
    /// A change in scales, with outliers held in.
    pub fn scaled(&self, change: f64) -> f64 {
        (change / self.scale).clamp(-MAX_SCALES, MAX_SCALES)
    }
}
