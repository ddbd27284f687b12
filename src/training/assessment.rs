//! How well a model does: accuracy, calibration and confusion.

use std::collections::{BTreeMap, HashSet};

use indicatif::ProgressBar;
use rayon::prelude::*;
use serde::Serialize;

use super::tally::{Tally, among};
use super::{Dataset, Method, shrunk_mean};
use crate::flow::{FlowState, Model, Origin, Posterior, Triple};

/// The upper edges of the bins of confidence for the calibration error, but for the last.
const BIN_EDGES: [f64; 6] = [0.4, 0.5, 0.6, 0.7, 0.8, 0.9];

/// A posterior above this claims to be sure.
const SURE: f64 = 0.9;

/// One model's scores. Every state weighs the same, and a second with no posterior is a guess.
#[derive(Serialize)]
pub struct Assessment {
    /// The model's name.
    pub model: String,
    /// Whether none of the participants went into the model that judged them.
    pub held_out: bool,
    /// The mean over the states of the share of their seconds that were judged rightly.
    pub balanced_accuracy: f64,
    /// Its standard error over participants, given two or more.
    pub standard_error: Option<f64>,
    /// The accuracy of guessing.
    pub chance: f64,
    /// Whether the accuracy's 95% confidence interval lies above that.
    pub beats_chance: bool,
    /// The expected gap between confidence and accuracy.
    pub calibration_error: f64,
    /// The mean over participants of the AUC of P(anxiety) - P(boredom) between those two states.
    pub auc: Option<f64>,
    /// The share of seconds in which some state passes 0.9.
    pub sure_share: f64,
    /// For each true state, its seconds by likeliest state, or `none` without a posterior.
    pub confusion: BTreeMap<&'static str, BTreeMap<&'static str, usize>>,
}

impl Assessment {
    /// Scores a model as it is.
    pub fn of(model: &Model, dataset: &Dataset) -> Self {
        let tally = |person| Tally::new(model, model.evidence(), person);
        let tallies: Vec<_> = dataset.people.par_iter().map(tally).collect();
        Self::new(model.name(), is_stranger(model, dataset), &tallies)
    }

    /// Scores each participant under a model that was fitted without them.
    pub fn cross_validated(
        prior: &Model,
        dataset: &Dataset,
        method: &Method,
        progress: &ProgressBar,
    ) -> anyhow::Result<Self> {
        let people = &dataset.people;
        let folds = people.len().min(method.folds.into());
        progress.set_length(folds as u64);
        let score_fold = |fold| {
            let others = people
                .iter()
                .enumerate()
                .filter(|(index, _)| index % folds != fold);
            let others: Vec<_> = others.map(|(_, person)| person).collect();
            let model = method.fit(prior, &others, Origin::default())?;
            progress.inc(1);
            let held_out = people.iter().skip(fold).step_by(folds);
            Ok(held_out
                .map(|person| Tally::new(&model, model.evidence(), person))
                .collect())
        };
        let tallies: anyhow::Result<Vec<Vec<_>>> =
            (0..folds).into_par_iter().map(score_fold).collect();
        let tallies: Vec<_> = tallies?.into_iter().flatten().collect();
        Ok(Self::new("fitted", is_stranger(prior, dataset), &tallies))
    }

    fn new(model: &str, held_out: bool, tallies: &[Tally]) -> Self {
        let states = Tally::states(tallies);
        let credit = |truth, posterior| credit(among(&states, posterior), truth);
        let pooled = Tally([0, 1, 2].map(|state| {
            tallies
                .iter()
                .flat_map(|tally| &tally.0[state])
                .copied()
                .collect()
        }));
        let balanced_accuracy = pooled.balanced_mean(credit);
        let accuracies: Vec<_> = tallies.iter().map(|t| t.balanced_mean(credit)).collect();
        let standard_error = standard_error(&accuracies);
        let chance = 1.0 / states.len() as f64;
        let margin = standard_error.map(|error| error * student_t(tallies.len() - 1));

        let gap_in = |bin| {
            pooled.balanced_mean(|truth, posterior| {
                let confidence = highest(among(&states, posterior));
                let is_inside = BIN_EDGES.partition_point(|&edge| edge < confidence) == bin;
                f64::from(is_inside) * (confidence - credit(truth, posterior))
            })
        };
        let is_sure = |_, p: Option<Triple>| f64::from(p.is_some_and(|p| highest(p) > SURE));
        Self {
            model: model.to_owned(),
            held_out,
            balanced_accuracy,
            standard_error,
            chance,
            // Rounding must not lift a model that always gives one answer above chance.
            beats_chance: margin.is_some_and(|margin| balanced_accuracy - margin > chance + 1e-9),
            calibration_error: (0..=BIN_EDGES.len()).map(|bin| gap_in(bin).abs()).sum(),
            auc: mean(&tallies.iter().filter_map(Tally::auc).collect::<Vec<_>>()),
            sure_share: pooled.balanced_mean(is_sure),
            confusion: (states.iter())
                .map(|&state| (FlowState::BY_LOAD[state].name(), verdicts(&pooled.0[state])))
                .collect(),
        }
    }
}

fn is_stranger(model: &Model, dataset: &Dataset) -> bool {
    let known: HashSet<_> = model.origin().everyone().collect();
    !dataset
        .people
        .iter()
        .any(|person| known.contains(&person.name))
}

fn highest(posterior: Triple) -> f64 {
    posterior.into_iter().fold(0.0, f64::max)
}

/// 1 for a right answer; states that tie for the lead share it.
fn credit(posterior: Triple, truth: usize) -> f64 {
    let leads = posterior.map(|p| f64::from(p >= highest(posterior)));
    leads[truth] / leads.iter().sum::<f64>()
}

fn verdicts(seconds: &[Option<Triple>]) -> BTreeMap<&'static str, usize> {
    let names = FlowState::ALL
        .map(FlowState::name)
        .into_iter()
        .chain(["none"]);
    let mut counts: BTreeMap<_, _> = names.map(|name| (name, 0)).collect();
    for second in seconds {
        let verdict = second.map_or("none", |p| Posterior::from(p).likeliest().name());
        *counts.entry(verdict).or_default() += 1;
    }
    counts
}

fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| shrunk_mean((0.0, 0.0), values.iter().map(|&value| (1.0, value))))
}

fn standard_error(values: &[f64]) -> Option<f64> {
    let mean = mean(values).filter(|_| values.len() > 1)?;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    Some((squares / (values.len() * (values.len() - 1)) as f64).sqrt())
}

/// Student's 97.5% point, to within 0.2 from two degrees of freedom up. For one it errs high.
fn student_t(degrees_of_freedom: usize) -> f64 {
    1.96 + 2.4 / (degrees_of_freedom as f64 - 0.9)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOW: Option<Triple> = Some([0.6, 0.2, 0.2]);
    const HIGH: Option<Triple> = Some([0.2, 0.2, 0.6]);

    fn assess(low: &[Option<Triple>], high: &[Option<Triple>]) -> Assessment {
        let person = |()| Tally([low.to_vec(), Vec::new(), high.to_vec()]);
        Assessment::new("test", true, &[(); 3].map(person))
    }

    #[test]
    fn three_right_in_four_at_that_confidence_is_calibrated() {
        let scores = assess(&[LOW, LOW, LOW, HIGH], &[HIGH, HIGH, HIGH, LOW]);
        assert!((scores.balanced_accuracy - 0.75).abs() < 1e-12);
        assert!(scores.calibration_error < 1e-12);
        assert_eq!((scores.auc, scores.beats_chance), (Some(0.75), true));
        assert_eq!(scores.confusion["boredom"]["anxiety"], 3);
    }

    #[test]
    fn always_naming_the_common_state_is_chance() {
        let scores = assess(&[LOW; 9], &[LOW]);
        assert!((scores.balanced_accuracy - 0.5).abs() < 1e-12);
        assert!((scores.calibration_error - 0.25).abs() < 1e-12);
        assert!(!scores.beats_chance);
    }

    #[test]
    fn a_second_without_a_posterior_is_a_guess() {
        let scores = assess(&[LOW, None], &[HIGH, None]);
        assert!((scores.balanced_accuracy - 0.75).abs() < 1e-12);
        assert_eq!(scores.confusion["anxiety"]["none"], 3);
    }
}
