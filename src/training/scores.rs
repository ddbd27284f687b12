//! Fits the dynamic model's evidence: each sensor's score, then how far the filter may trust it.

use cogflow_drivers::Sensor;

use super::regression::{self, Row, logistic};
use super::tally::Tally;
use super::{Person, rounded, shrunk_mean};
use crate::flow::{Band, Evidence, Indicator, Level, Model, Observation, PerSensor, Score, Term};

/// Neighbouring seconds share most of their windows, so the regression takes one in this many.
const STRIDE: usize = 4;

/// What one participant tells about a coefficient: two states, at the 0.2 that p(1 - p) averages.
const PRECISION_PER_PERSON: f64 = 0.4;

/// Keeps coefficients finite when there is no prior and the states separate perfectly.
const MIN_PRECISION: f64 = 0.05;

/// Boredom means no more engaged than at rest, so rest must score as low load, whatever the data.
const MAX_REST_SCORE: f64 = -0.15;

/// Rest lies at least this many of its widths below the band of medium load.
const REST_CLEARANCE: f64 = 3.0;
const MIN_BAND_WIDTH: f64 = 0.1;

/// The factors by which a setting of the filter may move in one fit. The first wins a tie.
const FACTORS: [f64; 7] = [1.0, 0.8, 1.25, 0.64, 1.56, 0.4, 2.0];

/// What moving a setting by a factor of e costs, in log loss, for each person of prior weight.
const MOVE_COST: f64 = 0.02;

/// A second of one sensor, weighted so that each person's seconds in a state add up to 1.
struct Example<'a> {
    observation: &'a Observation,
    target: Level,
    weight: f64,
}

pub fn fit(
    model: &Model,
    prior: &PerSensor<Score>,
    people: &[&Person],
    prior_weight: f64,
    held: &[Indicator],
) -> PerSensor<Score> {
    let recordings = || people.iter().flat_map(|person| &person.recordings);
    let loaded = recordings()
        .filter(|recording| recording.loaded_baseline)
        .count();
    let zero_is_rest = 2 * loaded < recordings().count();
    let examples = PerSensor::from_fn(|sensor| examples(&prior[sensor], people));
    let mut scores = PerSensor::from_fn(|sensor| {
        fit_score(
            &prior[sensor],
            &examples[sensor],
            prior_weight,
            held,
            zero_is_rest,
        )
    });

    for sensor in Sensor::ALL {
        let wears = |person: &&Person| person.examples().any(|(o, _)| o.quality[sensor].is_some());
        let wearers: Vec<_> = people.iter().copied().filter(wears).collect();
        let mut tune = |adjust: fn(&mut Score, f64)| {
            let candidates = FACTORS.map(|factor| {
                let mut candidate = scores.clone();
                adjust(&mut candidate[sensor], factor);
                let loss = log_loss(model, &Evidence::Scores(candidate.clone()), &wearers);
                (
                    loss + MOVE_COST * prior_weight * factor.ln().powi(2),
                    candidate,
                )
            });
            let best = candidates.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
            scores = best.expect("there are factors").1;
        };
        tune(|score, factor| score.share_per_s = rounded(score.share_per_s * factor).min(1.0));
        if examples[sensor]
            .iter()
            .any(|example| example.target == Level::Medium)
        {
            tune(|score, factor| score.medium.lead = rounded(score.medium.lead * factor));
        }
    }
    scores
}

fn examples<'a>(score: &Score, people: &[&'a Person]) -> Vec<Example<'a>> {
    let mut examples = Vec::new();
    for person in people {
        for target in Level::ALL {
            let own = person
                .examples()
                .filter(|&(o, t)| t == target && score.unbounded(o).is_some());
            let own: Vec<_> = own.step_by(STRIDE).collect();
            let weight = 1.0 / own.len() as f64;
            examples.extend(own.iter().map(|&(observation, _)| Example {
                observation,
                target,
                weight,
            }));
        }
    }
    examples
}

fn fit_score(
    prior: &Score,
    examples: &[Example],
    prior_weight: f64,
    held: &[Indicator],
    zero_is_rest: bool,
) -> Score {
    let mut score = prior.clone();
    if examples.is_empty() {
        return score;
    }
    for (&feature, term) in &mut score.terms {
        let scaled = |e: &Example| Some((e.weight, term.scaled(e.observation.change(feature)?)));
        let neutral = shrunk_mean(
            (prior_weight, term.neutral),
            examples.iter().filter_map(scaled),
        );
        term.neutral = rounded(neutral);
    }

    // With inputs measured from rest, the intercept is the score at rest.
    let row = |example: &Example| {
        let input = |(&feature, term): (_, &Term)| {
            example
                .observation
                .change(feature)
                .map_or(term.neutral, |change| term.scaled(change))
        };
        Row {
            inputs: [1.0]
                .into_iter()
                .chain(score.terms.iter().map(input))
                .collect(),
            target: [0.0, logistic(prior.medium.centre), 1.0][example.target.index()],
            weight: example.weight,
        }
    };
    let rows: Vec<_> = examples.iter().map(row).collect();
    let mut start = vec![at_rest(prior)];
    start.extend(prior.terms.values().map(|term| term.weight));
    let precision = (PRECISION_PER_PERSON * prior_weight).max(MIN_PRECISION);
    // The starting model knows the score at rest, which says nothing about any other baseline.
    let (intercept_precision, ceiling) = if zero_is_rest {
        (precision, MAX_REST_SCORE)
    } else {
        (MIN_PRECISION, f64::INFINITY)
    };
    let mut precisions = vec![intercept_precision];
    let firmness = |feature| {
        if held.contains(feature) {
            f64::MAX
        } else {
            precision
        }
    };
    precisions.extend(prior.terms.keys().map(firmness));
    let fitted = regression::fit(&rows, &start, &precisions, ceiling);

    for (term, &weight) in score.terms.values_mut().zip(&fitted[1..]) {
        term.weight = rounded(weight);
    }
    score.offset = rounded(fitted[0] + shift(&score));
    score.medium = fit_band(prior, &score, examples, prior_weight);
    score
}

/// How far the score at neutral features lies above the score at rest.
fn shift(score: &Score) -> f64 {
    score
        .terms
        .values()
        .map(|term| term.weight * term.neutral)
        .sum()
}

fn at_rest(score: &Score) -> f64 {
    score.offset - shift(score)
}

/// Follows the scores of the seconds in flow. Without any, the band stays at the same changes in
/// the features, which under new weights give other scores.
fn fit_band(prior: &Score, score: &Score, examples: &[Example], prior_weight: f64) -> Band {
    let reach = |score: &Score| {
        let weights = score.terms.values().map(|term| term.weight.abs());
        weights.sum::<f64>().max(MIN_BAND_WIDTH)
    };
    let (rest, stretch) = (at_rest(score), reach(score) / reach(prior));
    let centre = rest + stretch * (prior.medium.centre - at_rest(prior));
    let width = stretch * prior.medium.width;

    let in_flow = examples
        .iter()
        .filter(|example| example.target == Level::Medium);
    let values: Vec<_> = in_flow
        .filter_map(|e| Some((e.weight, score.unbounded(e.observation)?)))
        .collect();
    let centre = shrunk_mean((prior_weight, centre), values.iter().copied());
    let centre = centre.max(rest + REST_CLEARANCE * MIN_BAND_WIDTH);
    let squares = values
        .iter()
        .map(|&(weight, value)| (weight, (value - centre).powi(2)));
    let width = shrunk_mean((prior_weight, width * width), squares).sqrt();
    Band {
        centre: rounded(centre),
        width: rounded(
            width
                .min((centre - rest) / REST_CLEARANCE)
                .max(MIN_BAND_WIDTH),
        ),
        lead: prior.medium.lead,
    }
}

/// The filter's loss, summed over people.
fn log_loss(model: &Model, evidence: &Evidence, people: &[&Person]) -> f64 {
    let tallies: Vec<_> = people
        .iter()
        .map(|p| Tally::new(model, evidence, p))
        .collect();
    let states = Tally::states(&tallies);
    tallies.iter().map(|tally| tally.log_loss(&states)).sum()
}
