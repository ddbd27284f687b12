use cogflow_signals::Trouble;

use crate::support::{EEG, Rig, assert_near, bell, noise, tone};

/// 8 µV² of theta, 18 of alpha and 2 of mid beta, on an electrode's offset.
fn brain(t: f64) -> f64 {
    5000.0 + 4.0 * tone(6.0, t) + 6.0 * tone(10.0, t) + 2.0 * tone(18.0, t) + 0.3 * noise(t)
}

/// A blink every 3 s, with the undershoot and rebound of a headset's filter.
fn blinks(t: f64) -> f64 {
    let t = t % 3.0 - 1.4;
    120.0 * bell(0.03, t) - 70.0 * bell(0.05, t - 0.11) + 15.0 * bell(0.08, t - 0.32)
}

#[test]
fn bands_are_the_same_at_every_rate() {
    for rate_hz in [128.0, 250.0, 500.0, 512.0, 513.9, 2000.0] {
        let reading = Rig::new(EEG, rate_hz).after(12, brain).eeg;
        assert_near(reading.quality, 1.0, 1e-9);
        let features = reading.features.unwrap();
        assert_near(features.activity, 28.0, 1.0);
        assert_near(features.alpha, 18.0, 1.5);
        assert_near(features.clean_theta, 8.0, 1.0);
        assert_near(features.relative_alpha, 18.0 / 28.0, 0.02);
        assert_near(features.theta_alpha, 8.0 / 18.0, 0.02);
        assert_near(features.engagement, 2.0 / 26.0, 0.01);
        assert_near(features.blinks_per_min, 0.0, 0.0);
    }
}

#[test]
fn blinks_are_counted_and_move_only_the_plain_features() {
    let readings = Rig::new(EEG, 512.0).play(62, |t| brain(t) + blinks(t));
    assert!(readings[3..].iter().all(|r| r.eeg.trouble.is_none()));
    let during_blink = &readings[61].eeg;
    assert!(readings[59..].iter().any(|r| r.eeg.quality < 0.9));
    let features = during_blink.features.as_ref().unwrap();
    assert!(features.theta > 100.0);
    assert_near(features.theta_alpha, 8.0 / 18.0, 0.04);
    assert_near(features.blinks_per_min, 20.0, 0.0);
}

#[test]
fn each_fault_is_named_and_kept_out_of_the_clean_bands() {
    type Signal = fn(f64) -> f64;
    let faults: [(Signal, Trouble); 6] = [
        (|_| 5000.0, Trouble::FlatLine),
        (
            |t| 5000.0 + (900.0 * tone(2.0, t)).clamp(-450.0, 450.0),
            Trouble::Clipping,
        ),
        (|t| brain(t) + 40.0 * tone(60.0, t), Trouble::MainsHum),
        (|t| brain(t) + 40.0 * tone(100.0, t), Trouble::MainsHum),
        (
            |t| brain(t) + 12.0 * tone(37.0, t) + 20.0 * noise(t),
            Trouble::Muscle,
        ),
        (|t| brain(t) + 200.0 * tone(2.3, t), Trouble::Movement),
    ];
    for (signal, trouble) in faults {
        let mut rig = Rig::new(EEG, 512.0);
        rig.play(12, brain);
        let spoilt = rig.after(4, signal).eeg;
        assert_eq!(spoilt.trouble, Some(trouble));
        assert_near(spoilt.quality, 0.0, 0.0);
        let recovered = rig.after(3, brain).eeg;
        assert_eq!(recovered.trouble, None, "after {trouble:?}");
        assert_near(recovered.features.unwrap().theta_alpha, 8.0 / 18.0, 0.05);
    }
}

#[test]
fn seconds_that_the_headset_doubts_are_never_used() {
    let mut rig = Rig::new(EEG, 512.0);
    rig.suspect = true;
    let doubted = rig.after(5, |t| brain(t) + 9.0 * tone(6.0, t)).eeg;
    assert_eq!(doubted.trouble, Some(Trouble::PoorContact));
    rig.suspect = false;
    let features = rig.after(3, brain).eeg.features.unwrap();
    assert_near(features.theta_alpha, 8.0 / 18.0, 0.02);
}

#[test]
fn a_window_is_fresh_once_and_then_goes_stale() {
    let mut rig = Rig::new(EEG, 512.0);
    let first = rig.after(2, brain).eeg;
    assert!(first.fresh && first.trouble.is_none());
    let again = rig.signals.read(3.0).eeg;
    assert!(!again.fresh);
    assert_eq!(again.features, first.features);
    let stale = rig.signals.read(6.0).eeg;
    assert_eq!(
        (stale.features, stale.trouble),
        (None, Some(Trouble::Stale))
    );
}

#[test]
fn no_window_spans_a_gap() {
    let mut rig = Rig::new(EEG, 512.0);
    rig.play(12, brain);
    EEG(&mut rig.signals).begin_segment(512.0);
    assert_eq!(rig.signals.read(12.0).eeg.trouble, Some(Trouble::WarmingUp));
    let features = rig.after(2, |t| 6.0 * tone(10.0, t)).eeg.features.unwrap();
    assert_near(features.theta_alpha, 0.0, 0.001);
}
