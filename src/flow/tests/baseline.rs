//! Taking, retaking and restoring the baseline.

use super::*;

fn with_heart_rate(bpm: f64) -> Readings {
    let ppg = clean(PpgFeatures {
        heart_rate_bpm: Some(bpm),
        ..PpgFeatures::default()
    });
    Readings {
        ppg,
        ..Readings::default()
    }
}

#[test]
fn the_baseline_counts_only_clean_new_seconds() {
    let mut estimator = estimator("default", 10);
    let mut readings = person(REST);
    readings.gsr.trouble = Some(cogflow_signals::Trouble::Movement);
    readings.ppg.fresh = false;
    let estimate = run(&mut estimator, &readings, 5);
    assert_eq!(estimate.status, Status::Calibrating);
    assert_eq!(
        estimate.baseline.progress,
        PerSensor {
            eeg: 0.5,
            gsr: 0.0,
            ppg: 0.0
        }
    );
    assert_eq!(run(&mut estimator, &readings, 5).status, Status::Ok);
    assert_eq!(
        estimator.step(&Readings::default()).status,
        Status::NoSignal
    );
}

#[test]
fn the_baseline_ignores_outliers() {
    let mut estimator = estimator("default", 10);
    for bpm in [60, 60, 180, 60, 60, 60, 60, 170, 60, 60] {
        estimator.step(&with_heart_rate(bpm.into()));
    }
    let pulse = estimator.take_new_baseline().unwrap().sensors.ppg.unwrap();
    assert!((pulse["heart_rate_bpm"].exp() - 60.0).abs() < 1e-9);
    assert_eq!(estimator.take_new_baseline(), None);
}

#[test]
fn only_an_automatic_baseline_waits_for_a_falling_heart_rate() {
    let seconds_needed = |mut estimator: Estimator, fall: fn(f64) -> f64| {
        let mut step = |t: u32| estimator.step(&with_heart_rate(fall(t.into())));
        (1..=200).find(|&t| step(t).status == Status::Ok).unwrap()
    };
    let settles = |t: f64| 65.0 + 45.0 * (-t / 25.0).exp();
    assert!((70..110).contains(&seconds_needed(estimator("default", 60), settles)));
    assert_eq!(
        seconds_needed(estimator("default", 60), |t| 180.0 * (-t / 100.0).exp()),
        120
    );
    let mut commanded = estimator("default", 60);
    commanded.retake_baseline();
    assert_eq!(seconds_needed(commanded, settles), 60);
}

#[test]
fn a_retaken_baseline_replaces_the_old_and_restores_under_another_model() {
    let mut first = rested("default");
    first.retake_baseline();
    assert_eq!(first.step(&person(MIDDLE)).status, Status::Calibrating);
    assert_eq!(run(&mut first, &person(MIDDLE), 30).state, Verdict::Boredom);

    let mut second = estimator("paper", 60);
    second.restore_baseline(&first.take_new_baseline().unwrap());
    let estimate = run(&mut second, &person(STRAIN), 3);
    assert_eq!(estimate.baseline.source, BaselineSource::Command);
    assert_eq!(estimate.state, Verdict::Flow);
}

#[test]
fn a_feature_that_starts_after_a_short_baseline_still_gets_one() {
    let mut estimator = estimator("paper", 3);
    assert_eq!(
        run(&mut estimator, &with_heart_rate(66.0), 30)
            .influence
            .unwrap()
            .ppg,
        None
    );
    assert!(
        run(&mut estimator, &person(REST), 3)
            .influence
            .unwrap()
            .ppg
            .unwrap()
            < 0.0
    );
}
