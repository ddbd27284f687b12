use cogflow_signals::{Readings, Signals, Trouble};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{EEG, GSR, PPG, Rig, noise, tone};

fn stretch() -> impl Strategy<Value = (usize, f64, f64, f64)> {
    let size = prop_oneof![
        8 => (-3.0..4.0).prop_map(|exponent| 10_f64.powf(exponent)),
        2 => Just(0.0),
        1 => prop::sample::select(vec![1e-300, 9e14, 1e300, f64::NAN, f64::INFINITY]),
    ];
    (1..15_usize, size.clone(), size, 0.1..30.0)
}

fn assert_sound(readings: &Readings) {
    let text = format!("{readings:?}");
    assert!(!text.contains("NaN") && !text.contains("inf"), "{text}");
    let Readings { eeg, gsr, ppg } = readings;
    for (quality, trouble, has_features) in [
        (eeg.quality, eeg.trouble, eeg.features.is_some()),
        (gsr.quality, gsr.trouble, gsr.features.is_some()),
        (ppg.quality, ppg.trouble, ppg.features.is_some()),
    ] {
        assert!((0.0..=1.0).contains(&quality), "{text}");
        assert_eq!(trouble.is_none(), quality > 0.0, "{text}");
        assert!(has_features || trouble.is_some(), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_signal_at_any_rate_gives_finite_and_consistent_readings(
        sensor in 0..3_usize,
        octaves in -1.0..10.0_f64,
        stretches in prop::collection::vec(stretch(), 1..6),
    ) {
        let mut rig = Rig::new([EEG, GSR, PPG][sensor], octaves.exp2());
        for (seconds, offset, size, hz) in stretches {
            let signal = |t| offset + size * (tone(hz, t) + 0.2 * noise(t));
            rig.play(seconds, signal).iter().for_each(assert_sound);
        }
        prop_assert!(rig.beats.is_sorted_by(|a, b| a.0 < b.0));
    }
}

#[test]
fn an_impossible_rate_is_reported() {
    for rate_hz in [0.0, -5.0, 10.0, 1e12, f64::NAN] {
        let mut signals = Signals::default();
        EEG(&mut signals).begin_segment(rate_hz);
        EEG(&mut signals).push(0.0, 1.0, false);
        assert_eq!(
            signals.read(1.0).eeg.trouble,
            Some(Trouble::UnsupportedRate)
        );
    }
}
