use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::*;

/// The segments' rates and every sample's time. A row's value is its true time.
struct Recovered {
    rates: Vec<f64>,
    samples: Vec<(f64, f64)>,
}

impl Recovered {
    fn from(rows: impl IntoIterator<Item = (f64, f64)>) -> Result<Self> {
        let (mut timing, mut pending) = (Timing::new(Sensor::Gsr), Rows::default());
        let mut blocks = Vec::new();
        for (time, value) in rows {
            pending.push(time, value);
            if pending.times.len() == BATCH_ROWS {
                blocks.extend(timing.cut(&mut pending, false)?);
            }
        }
        blocks.extend(timing.cut(&mut pending, true)?);
        let samples: Vec<_> = blocks
            .iter()
            .flat_map(|block| {
                (block.values.iter().zip(0u32..)).map(|(&value, index)| {
                    (block.start_s + f64::from(index) * block.period_s, value)
                })
            })
            .collect();
        assert!(samples.is_sorted_by(|a, b| a.0 < b.0));
        let rates = blocks
            .iter()
            .filter_map(|block| block.segment_rate_hz)
            .collect();
        Ok(Self { rates, samples })
    }

    fn worst_error(&self) -> f64 {
        let errors = self
            .samples
            .iter()
            .map(|(time, truth)| (time - truth).abs());
        errors.fold(0.0, f64::max)
    }
}

fn grid(rate_hz: f64, rows: u32) -> impl Iterator<Item = f64> {
    (0..rows).map(move |row| f64::from(row) / rate_hz)
}

fn rounded(time: f64, decimals: i32) -> f64 {
    (time * 10f64.powi(decimals)).round() / 10f64.powi(decimals)
}

#[test]
fn rounded_times_give_the_true_rate_and_no_gap() {
    for (rate, decimals) in [
        (512.0, 4),
        (512.0, 3),
        (512.0, 2),
        (256.0, 2),
        (128.0, 2),
        (75.0, 2),
        (60.0, 2),
        (4.0, 1),
        (514.5, 4),
        (2000.0, 3),
    ] {
        let rows = grid(rate, 20_000).map(|time| (rounded(time, decimals), time));
        let found = Recovered::from(rows).unwrap();
        assert_eq!(found.rates.len(), 1, "{rate} Hz, {decimals} decimals");
        assert!(
            (found.rates[0] / rate - 1.0).abs() < 1e-3,
            "{rate}: {:?}",
            found.rates
        );
        assert_eq!(found.samples.len(), 20_000);
        assert!(found.worst_error() < 10f64.powi(-decimals), "{rate} Hz");
    }
}

#[test]
fn jitter_is_smoothed_and_a_real_gap_is_kept() {
    let mut random = StdRng::seed_from_u64(1);
    for rate in [5.0, 60.0, 512.0] {
        let rows = grid(rate, 20_000)
            .map(|time| time + if time * rate < 9000.0 { 0.0 } else { 1.3 })
            .map(|time| (time + random.random_range(-0.45..0.45) / rate, time));
        let found = Recovered::from(rows).unwrap();
        assert_eq!(found.rates, [rate, rate]);
        assert!(found.worst_error() < 0.45 / rate);
    }
}

#[test]
fn arrival_times_of_a_bursty_link_are_late_but_not_lost() {
    let rows = grid(512.0, 30_000).map(|time| {
        let arrival = (time / 0.06).ceil() * 0.06;
        let stalled = (20.0..21.5).contains(&arrival);
        (if stalled { 21.5 } else { arrival }, time)
    });
    let found = Recovered::from(rows).unwrap();
    assert_eq!(found.rates.len(), 1);
    assert!((found.rates[0] - 512.0).abs() < 2.0, "{:?}", found.rates);
    assert!(found.worst_error() < 0.06, "{}", found.worst_error());
}

#[test]
fn a_coarse_timer_makes_no_gaps_and_hides_none() {
    let mut random = StdRng::seed_from_u64(1);
    let mut latest = 0.0_f64;
    let rows = grid(512.0, 20_000).map(|time| {
        let time = if time < 25.0 { time } else { time + 0.5 };
        latest = latest.max(((time + random.random_range(0.0..0.02)) * 64.0).ceil() / 64.0);
        (latest, time)
    });
    assert_eq!(Recovered::from(rows).unwrap().rates.len(), 2);
}

#[test]
fn scattered_losses_change_neither_rate_nor_times() {
    for (rate, decimals) in [(500.0, 3), (512.0, 4), (512.0, 3), (60.0, 3), (4.0, 2)] {
        let kept = grid(rate, 20_000)
            .enumerate()
            .filter(|(row, _)| row % 13 != 5);
        let found = Recovered::from(kept.map(|(_, time)| (rounded(time, decimals), time))).unwrap();
        assert_eq!(found.rates.len(), 1, "{rate} Hz, {decimals} decimals");
        assert!(
            (found.rates[0] / rate - 1.0).abs() < 5e-3,
            "{:?}",
            found.rates
        );
        assert_eq!(found.samples.len(), 18_461);
        // Coarse rounding can hide which of two neighbours was lost.
        let rounding = 10f64.powi(-decimals);
        let allowed = if rounding * rate > 0.5 {
            rounding + 1.0 / rate
        } else {
            rounding
        };
        assert!(found.worst_error() < allowed, "{rate} Hz");
    }
}

#[test]
fn short_recordings_between_long_pauses_keep_their_rate() {
    let rows = grid(4.0, 400).map(|time| time + (time / 5.0).floor() * 60.0);
    let found = Recovered::from(rows.map(|time| (time, time))).unwrap();
    assert_eq!(found.rates, [4.0; 20]);
}

#[test]
fn recordings_at_two_rates_in_one_file_each_get_their_own() {
    for (first, second) in [(10.0, 5.0), (4.0, 32.0), (512.0, 128.0)] {
        let later = grid(second, 3000).map(|time| time + 1000.0);
        let rows = grid(first, 2000).chain(later).map(|time| (time, time));
        let found = Recovered::from(rows).unwrap();
        assert_eq!(found.rates, [first, second]);
        assert!(found.worst_error() < 1e-6);
    }
}

#[test]
fn absurd_rates_are_refused() {
    for period in [0.0, 1e-9, 250.0] {
        let rows = (0..100).map(|row| (f64::from(row) * period, 1.0));
        let error = Recovered::from(rows).err().unwrap();
        assert!(
            error.to_string().contains("times must be seconds"),
            "{error}"
        );
    }
}
