use cogflow_signals::Trouble;

use crate::support::{GSR, Rig, assert_near, noise, tone};

/// A response of height 1 that begins at time 0 and peaks after 1.5 s.
fn response(t: f64) -> f64 {
    let t = t.max(0.0);
    ((-t / 4.0).exp() - (-t / 0.75).exp()) / 0.552
}

#[test]
fn the_fourier_split_puts_half_a_hertz_and_drift_in_the_tonic_part() {
    let slow = |t| 5.0 + 0.02 * t + 0.1 * tone(1.0 / 3.0, t + 0.85);
    let features = Rig::new(GSR, 5.0).after(48, slow).gsr.features.unwrap();
    assert_near(features.phasic, 0.0, 1e-9);
    assert_near(features.tonic, features.level, 1e-9);

    let fast = |t| 5.0 + 0.1 * tone(2.0 / 3.0, t + 0.475);
    let features = Rig::new(GSR, 5.0).after(48, fast).gsr.features.unwrap();
    assert_near(features.tonic, 5.0, 1e-9);
    assert!(features.phasic.unwrap().abs() > 0.01);
}

#[test]
fn drift_and_noise_are_not_responses() {
    for drift in [-0.03, 0.0, 0.03] {
        let signal = |t| 8.0 + drift * t + 0.01 * noise(t);
        let features = Rig::new(GSR, 5.0).after(70, signal).gsr.features.unwrap();
        assert_near(features.response_count, 0.0, 0.0);
        assert_near(features.scr, 0.0, 0.03);
        assert_near(features.scl, 8.0 + drift * 69.0, 0.04);
        assert_near(
            features.slope_percent_per_s,
            100.0 * drift / features.level,
            0.02,
        );
    }
}

#[test]
fn responses_on_a_drift_are_counted_at_every_rate_and_scale() {
    for (rate_hz, scale) in [(4.0, 0.05), (5.0, 1.0), (19.5, 4.0), (700.0, 1.0)] {
        let signal = |t: f64| scale * (5.0 + 0.01 * t + 0.8 * response(t % 20.0 - 5.0));
        let mut rig = Rig::new(GSR, rate_hz);
        let reading = rig.after(80, signal).gsr;
        assert_near(reading.quality, 1.0, 0.01);
        let features = reading.features.unwrap();
        assert_near(features.response_count, 3.0, 0.0);
        assert_near(features.response_amplitude, 0.8 * scale, 0.08 * scale);
        let at_peak = rig.after(7, signal).gsr.features.unwrap();
        assert_near(at_peak.scl, 5.86 * scale, 0.15 * scale);
        assert_near(at_peak.rise_percent_per_s, 2.2, 0.4);
    }
}

#[test]
fn overlapping_responses_count_twice() {
    let signal = |t| 5.0 + 0.3 * response(t - 20.0) + 0.5 * response(t - 21.8);
    let features = Rig::new(GSR, 5.0).after(40, signal).gsr.features.unwrap();
    assert_near(features.response_count, 2.0, 0.0);
}

#[test]
fn a_step_is_movement_and_not_a_response() {
    let mut rig = Rig::new(GSR, 5.0);
    rig.play(20, |_| 5.0);
    assert_eq!(rig.after(1, |_| 6.5).gsr.trouble, Some(Trouble::Movement));
    let later = rig.after(5, |_| 6.5).gsr;
    assert_eq!(later.trouble, None);
    let features = later.features.unwrap();
    assert_near(features.response_count, 0.0, 0.0);
    assert_near(features.rise_percent_per_s, 0.0, 0.0);
    assert_near(features.scl, 6.5, 1e-9);
    assert_near(features.tonic_mean, 5.4, 0.1);
}

#[test]
fn lost_contact_gives_no_reading_and_leaves_no_response() {
    for open_circuit in [0.0, 0.3] {
        let mut rig = Rig::new(GSR, 5.0);
        rig.play(20, |_| 5.0);
        for reading in rig.play(20, |_| open_circuit) {
            assert_eq!(reading.gsr.features, None);
            assert!(reading.gsr.trouble.unwrap().is_no_contact());
        }
        let back = rig.after(4, |_| 5.0).gsr;
        assert_eq!(back.trouble, None);
        assert_near(back.features.unwrap().response_count, 0.0, 0.0);
    }
}

#[test]
fn electrodes_refitted_on_drier_skin_are_accepted_in_the_end() {
    let mut rig = Rig::new(GSR, 4.0);
    rig.play(20, |_| 5.0);
    assert_eq!(rig.after(35, |_| 0.3).gsr.trouble, None);
}

#[test]
fn a_leak_across_loose_electrodes_never_becomes_contact() {
    let mut rig = Rig::new(GSR, 4.0);
    rig.play(20, |_| 5.0);
    let reading = rig.after(300, |t| 0.05 + 0.005 * noise(t)).gsr;
    assert_eq!(reading.trouble, Some(Trouble::OpenCircuit));
}

#[test]
fn noise_lowers_the_quality_and_is_no_rise() {
    let readings = Rig::new(GSR, 5.0).play(200, |t| 5.0 + 0.06 * noise(t));
    let settled = || readings[50..].iter().map(|reading| &reading.gsr);
    let rises = settled().map(|gsr| gsr.features.as_ref().unwrap().rise_percent_per_s.unwrap());
    assert_near(rises.sum::<f64>() / 150.0, 0.0, 0.1);
    assert!(settled().all(|gsr| gsr.quality < 0.9));
}

#[test]
fn a_constant_level_has_no_kurtosis() {
    let features = Rig::new(GSR, 5.0).after(40, |_| 3.3).gsr.features.unwrap();
    assert_eq!(features.tonic_kurtosis, None);
}
