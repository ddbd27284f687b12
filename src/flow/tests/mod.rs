//! Scenarios for the whole estimator, on made-up features.

mod baseline;

use std::sync::Arc;

use cogflow_bayes::{JunctionTree, Network, Node, Query};
use cogflow_drivers::Sensor;
use cogflow_signals::{EegFeatures, GsrFeatures, PpgFeatures, Reading, Readings};

use super::*;

const REST: f64 = 0.0;
const MIDDLE: f64 = 0.5;
const STRAIN: f64 = 1.0;

fn clean<F>(features: F) -> Reading<F> {
    Reading {
        features: Some(features),
        quality: 1.0,
        fresh: true,
        trouble: None,
    }
}

/// A steady person under a load from 0 to 1. Each feature changes by its own factor at full load.
fn person(load: f64) -> Readings {
    let grown = |rest: f64, factor: f64| rest * factor.powf(load);
    Readings {
        eeg: clean(EegFeatures {
            activity: grown(100.0, 5.0),
            clean_delta: Some(grown(30.0, 1.5)),
            clean_theta: Some(grown(20.0, 3.0)),
            clean_alpha: Some(grown(40.0, 0.35)),
            clean_low_beta: Some(5.0),
            clean_mid_beta: Some(4.0),
            clean_high_beta: Some(4.0),
            clean_low_gamma: Some(grown(2.0, 3.0)),
            ..EegFeatures::default()
        }),
        gsr: clean(GsrFeatures {
            level: grown(5.0, 1.8),
            rise_percent_per_s: Some(grown(0.2, 10.0)),
            ..GsrFeatures::default()
        }),
        ppg: clean(PpgFeatures {
            heart_rate_bpm: Some(grown(66.0, 1.28)),
            sdnn_ms: Some(grown(60.0, 0.38)),
            recent_rmssd_ms: Some(grown(50.0, 0.4)),
            ..PpgFeatures::default()
        }),
    }
}

fn estimator(model: &str, baseline_s: u32) -> Estimator {
    let settings = Settings {
        baseline_s,
        ..Settings::default()
    };
    Estimator::new(Arc::new(Model::load(model).unwrap()), settings)
}

fn rested(model: &str) -> Estimator {
    let mut estimator = estimator(model, 10);
    run(&mut estimator, &person(REST), 70);
    estimator
}

fn run(estimator: &mut Estimator, readings: &Readings, seconds: usize) -> Estimate {
    (0..seconds)
        .map(|_| estimator.step(readings))
        .last()
        .unwrap()
}

fn context(difficulty: Level, skill: Level) -> Context {
    Context {
        difficulty: Some(difficulty),
        skill: Some(skill),
    }
}

#[test]
fn each_clear_load_gives_its_state_and_advice_within_20_s() {
    for model in SHIPPED {
        let mut estimator = rested(model);
        for (load, verdict, advice) in [
            (MIDDLE, Verdict::Flow, Advice::Keep),
            (STRAIN, Verdict::Anxiety, Advice::Lower),
            (REST, Verdict::Boredom, Advice::Raise),
            (STRAIN, Verdict::Anxiety, Advice::Lower),
        ] {
            let estimate = run(&mut estimator, &person(load), 20);
            assert_eq!(
                (estimate.state, estimate.advice),
                (verdict, Some(advice)),
                "{model}"
            );
            run(&mut estimator, &person(load), 60);
        }
    }
}

#[test]
fn rest_is_boredom_for_every_subset_of_sensors() {
    for (model, subset) in SHIPPED
        .into_iter()
        .flat_map(|m| (1..8).map(move |s| (m, s)))
    {
        let Readings { eeg, gsr, ppg } = person(REST);
        let readings = Readings {
            eeg: if subset & 1 > 0 {
                eeg
            } else {
                Reading::default()
            },
            gsr: if subset & 2 > 0 {
                gsr
            } else {
                Reading::default()
            },
            ppg: if subset & 4 > 0 {
                ppg
            } else {
                Reading::default()
            },
        };
        let estimate = run(&mut estimator(model, 10), &readings, 100);
        assert_eq!(estimate.posterior.unwrap().likeliest(), FlowState::Boredom);
        assert_eq!(estimate.influence.unwrap().gsr.is_some(), subset & 2 > 0);
    }
}

#[test]
fn poor_quality_leaves_the_posterior_near_even() {
    for model in SHIPPED {
        let mut readings = person(MIDDLE);
        (
            readings.eeg.quality,
            readings.gsr.quality,
            readings.ppg.quality,
        ) = (0.02, 0.02, 0.02);
        let estimate = run(&mut rested(model), &readings, 100);
        let posterior = estimate.posterior.unwrap();
        assert!(
            posterior
                .by_load()
                .iter()
                .all(|p| (p - 1.0 / 3.0).abs() < 0.05),
            "{posterior:?}"
        );
        assert_eq!(
            (estimate.state, estimate.advice),
            (Verdict::Unknown, Some(Advice::Keep))
        );
    }
}

#[test]
fn sensors_that_disagree_do_not_average_to_flow() {
    let readings = Readings {
        ppg: person(STRAIN).ppg,
        ..person(REST)
    };
    for model in SHIPPED {
        assert!(
            run(&mut rested(model), &readings, 60)
                .posterior
                .unwrap()
                .flow
                < 0.2
        );
    }
}

#[test]
fn a_racing_heart_alone_is_anxiety_however_fast() {
    for bpm in [95.0, 130.0, 180.0] {
        let mut ppg = person(REST).ppg;
        ppg.features.as_mut().unwrap().heart_rate_bpm = Some(bpm);
        let readings = Readings {
            ppg,
            ..Readings::default()
        };
        let estimate = run(&mut rested("default"), &readings, 20);
        assert_eq!(estimate.state, Verdict::Anxiety, "{bpm}");
    }
}

#[test]
fn the_gain_of_the_eeg_moves_nothing() {
    let mut louder = person(REST);
    let eeg = louder.eeg.features.as_mut().unwrap();
    for band in [
        &mut eeg.clean_delta,
        &mut eeg.clean_theta,
        &mut eeg.clean_alpha,
        &mut eeg.clean_low_beta,
        &mut eeg.clean_mid_beta,
        &mut eeg.clean_high_beta,
        &mut eeg.clean_low_gamma,
    ] {
        *band = band.map(|power| 4.0 * power);
    }
    let [same, changed] = [person(REST), louder].map(|readings| {
        run(&mut rested("default"), &readings, 30)
            .posterior
            .unwrap()
    });
    assert!((same.boredom - changed.boredom).abs() < 1e-9);
}

#[test]
fn a_window_counts_once_and_one_sensor_is_never_sure() {
    let mut readings = Readings {
        eeg: person(3.0).eeg,
        ..Readings::default()
    };
    let anxiety = |readings: &Readings| {
        run(&mut rested("default"), readings, 600)
            .posterior
            .unwrap()
            .anxiety
    };
    assert!((0.7..0.9).contains(&anxiety(&readings)));
    readings.eeg.fresh = false;
    assert!(anxiety(&readings) < 0.34);
}

#[test]
fn context_never_moves_the_posterior() {
    for model in SHIPPED {
        let readings = Readings {
            gsr: person(MIDDLE).gsr,
            ..Readings::default()
        };
        let mut told = rested(model);
        told.set_context(context(Level::High, Level::Low));
        told.answer(false, None);
        let (told, plain) = (
            run(&mut told, &readings, 5),
            run(&mut rested(model), &readings, 5),
        );
        assert_eq!(told.posterior, plain.posterior);
        assert_eq!((plain.expected, plain.outcome), (None, None));

        let (observed, expected) = (told.posterior.unwrap(), told.expected.unwrap());
        let outcome = told.outcome.unwrap();
        assert!((outcome.anxiety - observed.anxiety * expected.anxiety).abs() < 1e-12);
        let total = outcome.flow + outcome.boredom + outcome.anxiety + outcome.contradiction;
        assert!((total - 1.0).abs() < 1e-12);
    }
}

#[test]
fn answers_find_the_skill_and_can_overturn_a_stated_one() {
    for skill in [None, Some(Level::Low)] {
        let mut estimator = rested("default");
        let context = Context {
            difficulty: Some(Level::High),
            skill,
        };
        estimator.set_context(context);
        for _ in 0..6 {
            estimator.answer(true, None);
            estimator.set_context(context);
        }
        let estimate = estimator.step(&person(REST));
        assert!(estimate.skill.unwrap().high > 0.8);
        assert_eq!(estimate.expected.unwrap().likeliest(), FlowState::Flow);
    }
}

#[test]
fn when_all_sensors_contradict_the_expectation_none_is_blamed() {
    for model in SHIPPED {
        let mut estimator = rested(model);
        estimator.set_context(context(Level::High, Level::High));
        let estimate = run(&mut estimator, &person(STRAIN), 40);
        assert_eq!(
            estimate.contradiction,
            Some(Contradiction { suspect: None })
        );
        assert_eq!(estimate.advice, Some(Advice::Lower));
        assert_eq!(run(&mut estimator, &person(MIDDLE), 60).contradiction, None);
    }
}

#[test]
fn the_filter_agrees_with_the_unrolled_network() {
    const SECONDS: usize = 12;
    let model = Model::load("default").unwrap();
    let slice = model.network();
    let [previous_load, load, observed] =
        ["previous_load", "load", "observed"].map(|n| slice.find(n).unwrap());
    let size = slice.nodes().len();
    let copy = |second: usize, node: &Node| {
        let place = |&parent: &usize| match parent {
            _ if parent == previous_load && second > 0 => (second - 1) * size + load,
            _ => second * size + parent,
        };
        let parents = node.parents.iter().map(place).collect();
        Node {
            name: format!("{} {second}", node.name),
            parents,
            ..node.clone()
        }
    };
    let nodes = (0..SECONDS).flat_map(|second| slice.nodes().iter().map(move |n| copy(second, n)));
    let unrolled = Network::new(nodes.collect()).unwrap();
    let mut query = Query::new(&JunctionTree::compile(&unrolled).unwrap());

    let mut estimator = estimator("default", 1);
    for second in 0..SECONDS {
        let mut readings = person((second * 5 % 7) as f64 / 6.0);
        if second % 3 == 2 {
            readings.eeg = Reading::default();
        }
        let estimate = estimator.step(&readings);
        for sensor in Sensor::ALL {
            if let Some(likelihood) = model.evidence().likelihood(sensor, &estimate.observation) {
                query.set_likelihood(second * size + model.sensor_node(sensor), &likelihood);
            }
        }
        let exact = query.marginal(second * size + observed).unwrap();
        let filtered = estimate.posterior.unwrap().by_load();
        assert!(
            exact
                .iter()
                .zip(filtered)
                .all(|(a, b)| (a - b).abs() < 1e-12),
            "second {second}"
        );
    }
}

#[test]
fn the_shipped_weights_have_the_signs_of_physiology() {
    let weights = |text: &str| {
        let Evidence::Scores(scores) = Model::from_text("", text).unwrap().evidence().clone()
        else {
            panic!("not a dynamic model");
        };
        let terms = scores.entries().flat_map(|(_, score)| &score.terms);
        terms
            .map(|(feature, term)| (feature.name(), term.weight))
            .collect::<Vec<_>>()
    };
    let untrained = include_str!("../../../config/models/untrained.toml");
    let fitted = weights(Model::load("default").unwrap().text());
    let assumed = weights(untrained);
    assert_eq!(fitted.len(), assumed.len());
    for ((name, fitted), (assumed_name, assumed)) in fitted.into_iter().zip(assumed) {
        assert_eq!(name, assumed_name);
        // A weight of 0 leaves the sign to the data.
        assert!(assumed == 0.0 || fitted * assumed > 0.0, "{name}");
    }
}
