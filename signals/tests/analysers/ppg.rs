use cogflow_signals::{Signals, Trouble};

use crate::support::{PPG, Rig, assert_near, bell, noise, tone};

/// Beat times from a repeating pattern of intervals.
fn rhythm(pattern: &[f64]) -> Vec<f64> {
    let times = pattern.iter().cycle().scan(0.0, |t, interval| {
        *t += interval;
        Some(*t)
    });
    times.take_while(|&t| t < 130.0).collect()
}

/// A pulse of height 1 that is steepest at time 0, with a dicrotic wave.
fn pulse(dicrotic: f64, t: f64) -> f64 {
    let t = t - 0.05;
    bell(if t < 0.0 { 0.05 } else { 0.09 }, t) + dicrotic * bell(0.07, t - 0.28)
}

fn wave(beats: &[f64], dicrotic: f64, t: f64) -> f64 {
    let near = beats.iter().filter(|&beat| (t - beat).abs() < 1.0);
    near.map(|beat| pulse(dicrotic, t - beat)).sum()
}

fn seven_bits(value: f64) -> f64 {
    (20.0 + 60.0 * value).round().clamp(0.0, 127.0)
}

/// From `start`, the rig has found exactly `beats`, each within 2 s of its time.
#[track_caller]
fn assert_found(rig: &Rig, beats: &[f64], start: f64) {
    let span = start..rig.now - 1.01;
    let found: Vec<_> = rig.beats.iter().filter(|(t, _)| span.contains(t)).collect();
    let expected: Vec<_> = beats.iter().filter(|t| span.contains(t)).collect();
    assert_eq!(found.len(), expected.len());
    for (&(t, given), &beat) in found.into_iter().zip(expected) {
        assert_near(t, beat, 0.05);
        assert!(given - t < 2.0);
    }
}

#[test]
fn every_beat_is_found_from_a_slow_heart_to_a_fast_one_whatever_the_dicrotic_wave() {
    for (interval, dicrotic) in [
        (1.53, 0.7),
        (1.03, 0.8),
        (0.77, 0.0),
        (0.61, 0.5),
        (0.37, 0.0),
    ] {
        let beats = rhythm(&[interval]);
        let mut rig = Rig::new(PPG, 60.0);
        let reading = rig.after(40, |t| seven_bits(wave(&beats, dicrotic, t))).ppg;
        assert_found(&rig, &beats, 4.5);
        assert!(reading.quality > 0.85);
        assert_near(
            reading.features.unwrap().heart_rate_bpm,
            60.0 / interval,
            0.3,
        );
    }
}

#[test]
fn variability_is_finer_than_a_sample_at_every_rate_and_scale() {
    let beats = rhythm(&[0.803, 0.813]);
    for (rate_hz, scale, offset) in [(25.0, 1.0, 0.0), (60.0, 1.0, 0.0), (256.0, 1e-3, 35.0)] {
        let signal = |t| offset + scale * seven_bits(wave(&beats, 0.3, t));
        let features = Rig::new(PPG, rate_hz)
            .after(65, signal)
            .ppg
            .features
            .unwrap();
        assert_near(features.sdnn_ms, 5.0, 1.0);
        assert_near(features.rmssd_ms, 10.0, 1.5);
        assert_near(features.sdsd_ms, 10.0, 1.5);
        assert_near(features.recent_rmssd_ms, 10.0, 1.5);
    }
}

#[test]
fn the_rate_comes_within_five_seconds_and_variability_only_after_forty() {
    let beats = rhythm(&[0.83]);
    let readings = Rig::new(PPG, 60.0).play(40, |t| seven_bits(wave(&beats, 0.3, t)));
    assert_eq!(readings[0].ppg.trouble, Some(Trouble::WarmingUp));
    assert_eq!(readings[4].ppg.trouble, None);
    assert_eq!(readings[39].ppg.features.as_ref().unwrap().sdnn_ms, None);
}

#[test]
fn clipping_wander_and_changes_of_gain_lose_no_beat_for_long() {
    let beats = rhythm(&[0.83]);
    let mut rig = Rig::new(PPG, 60.0);
    for gain in [1.0, 0.1, 3.0] {
        let start = rig.now + 4.0;
        rig.play(30, |t| {
            seven_bits(gain * (wave(&beats, 0.3, t) + 0.15 * tone(0.2, t)))
        });
        assert_found(&rig, &beats, start);
    }
}

#[test]
fn a_weak_premature_beat_is_found_but_is_no_normal_interval() {
    let mut beats = rhythm(&[0.83]);
    let replaced = beats.remove(50);
    let premature = replaced - 0.33;
    let mut rig = Rig::new(PPG, 60.0);
    let signal = |t| seven_bits(wave(&beats, 0.2, t) + 0.3 * pulse(0.2, t - premature));
    let features = rig.after(65, signal).ppg.features.unwrap();
    assert_near(features.rmssd_ms, 0.0, 3.0);
    beats.insert(50, premature);
    assert_found(&rig, &beats, 4.0);
}

#[test]
fn an_irregular_rhythm_has_a_rate_but_no_variability() {
    let beats = rhythm(&[0.62, 0.85, 0.7, 0.55, 0.8, 0.6, 0.78]);
    let mut rig = Rig::new(PPG, 60.0);
    let features = rig
        .after(70, |t| seven_bits(wave(&beats, 0.1, t)))
        .ppg
        .features
        .unwrap();
    assert_found(&rig, &beats, 4.0);
    assert_near(features.heart_rate_bpm, 60.0 / 0.7, 3.0);
    assert_eq!(features.sdnn_ms, None);
}

#[test]
fn no_beat_is_invented_in_a_flat_line_or_a_staircase() {
    let beats = rhythm(&[0.83]);
    let mut rig = Rig::new(PPG, 60.0);
    rig.play(20, |t| seven_bits(wave(&beats, 0.3, t)));
    assert_eq!(rig.after(3, |_| 20.0).ppg.trouble, Some(Trouble::FlatLine));
    rig.beats.clear();
    let reading = rig.after(20, |t| 20.0 + 3.0 * (t - 23.0).floor()).ppg;
    assert_eq!(rig.beats, []);
    assert_eq!(
        (reading.features, reading.trouble),
        (None, Some(Trouble::NoPulse))
    );
}

#[test]
fn a_pulse_is_found_after_a_straight_ramp() {
    let beats = rhythm(&[0.83]);
    let mut rig = Rig::new(PPG, 60.0);
    rig.play(10, |t| 1.7 * t);
    rig.play(30, |t| seven_bits(wave(&beats, 0.3, t)));
    assert_found(&rig, &beats, 20.0);
}

#[test]
fn noise_has_no_heart_rate() {
    let readings = Rig::new(PPG, 60.0).play(300, |t| seven_bits(0.3 * noise(t)));
    assert!(readings.iter().all(|r| r.ppg.trouble.is_some()));
}

#[test]
fn jitter_in_sample_times_is_not_variability_and_the_true_rate_is_used() {
    let beats = rhythm(&[0.8]);
    let mut signals = Signals::default();
    PPG(&mut signals).begin_segment(60.0);
    for t in (0..5900).map(|i| f64::from(i) / 59.0) {
        PPG(&mut signals).push(
            t + 0.005 * noise(t),
            seven_bits(wave(&beats, 0.3, t)),
            false,
        );
    }
    let features = signals.read(100.0).ppg.features.unwrap();
    assert_near(features.heart_rate_bpm, 75.0, 0.1);
    assert_near(features.rmssd_ms, 0.0, 2.0);
}

#[test]
fn a_chest_strap_gives_exact_variability() {
    let mut signals = Signals::default();
    let beats = rhythm(&[0.78, 0.82]);
    for &t in &beats {
        signals.ppg.push_beat(t);
    }
    assert_eq!(signals.ppg.take_beats().collect::<Vec<_>>(), beats);
    let reading = signals.read(130.0).ppg;
    assert!(reading.fresh && reading.trouble.is_none());
    assert_near(reading.features.unwrap().rmssd_ms, 40.0, 1e-6);
    assert!(!signals.read(131.0).ppg.fresh);
    assert_eq!(signals.read(135.0).ppg.trouble, Some(Trouble::Stale));
}

#[test]
fn a_device_without_a_wave_gives_its_own_rate_until_that_expires() {
    let mut signals = Signals::default();
    signals.ppg.push_vitals(0.5, Some(64.0), Some(98.0));
    let reading = signals.read(1.0).ppg;
    assert!(reading.fresh && reading.trouble.is_none());
    let features = reading.features.unwrap();
    assert_eq!(
        (features.heart_rate_bpm, features.spo2_percent),
        (Some(64.0), Some(98.0))
    );
    assert_eq!(signals.read(5.0).ppg.features, None);
}
