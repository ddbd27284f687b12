//! Robust estimates of period, holes and sample times from a stretch of timestamps.

use std::ops::Range;

use super::{BATCH_ROWS, LOOKAHEAD_ROWS, MAX_RATE_HZ};

/// A headset's bytes arrive up to 1.7 s late. Nothing catches up after a longer silence.
const MAX_LATENESS_S: f64 = 3.0;
/// Half the width of the median that smooths timestamps: longer than the longest burst.
const SMOOTHING_S: f64 = 2.0;
/// Enough points for a steady median, whatever the number of rows.
const MEDIAN_POINTS: usize = 64;

/// The sampling period, and the rows that follow a hole. Each sharpens the other.
pub fn survey(times: &[f64]) -> (f64, Vec<usize>) {
    let even_period = steady_period(times, 1);
    let mut period =
        even_period.map_or_else(|| uneven_period(times), |median| mean_step(times, median));
    let mut holes = Vec::new();
    for _ in 0..2 {
        holes = find_holes(times, period, even_period.is_some());
        let lost: f64 = holes.iter().map(|&row| times[row] - times[row - 1]).sum();
        let steps = times.len() - 1 - holes.len();
        period = (times[times.len() - 1] - times[0] - lost) / steps.max(1) as f64;
    }
    (period, holes)
}

/// The mean of the steps that lost no sample, which undoes the rounding in their `median`.
fn mean_step(times: &[f64], median: f64) -> f64 {
    let steps = times.windows(2).map(|pair| pair[1] - pair[0]);
    let (sum, count) = steps
        .filter(|&step| step < 1.4 * median)
        .fold((0.0, 0_u32), |(sum, count), step| (sum + step, count + 1));
    sum / f64::from(count)
}

/// The median step, over the shortest stride that evens out rounding and bursts. A longer stride
/// than needed would take in the holes.
fn uneven_period(times: &[f64]) -> f64 {
    let steps = times.len() - 1;
    [4, 16, 64, 256, 1024]
        .into_iter()
        .take_while(|&stride| stride <= steps)
        .find_map(|stride| steady_period(times, stride))
        .unwrap_or((times[steps] - times[0]) / steps as f64)
}

fn find_holes(times: &[f64], period: f64, is_even: bool) -> Vec<usize> {
    /// Fewer late rows than this are accidents rather than the link's habit.
    const HABIT: usize = 4;
    let step = |row: usize| times[row] - times[row - 1];
    let (mut holes, late): (Vec<_>, Vec<_>) = (1..times.len())
        .filter(|&row| step(row) > 1.5 * period)
        .partition(|&row| never_catches_up(times, row, period));
    // Where rows come in bursts, a pause like the others is no hole, however the next burst falls.
    if !is_even && late.len() >= HABIT {
        let usual_pause = median(late.into_iter().map(step));
        holes.retain(|&row| step(row) > 2.5 * usual_pause);
    }
    holes
}

/// The median step over `stride` rows, if the quartiles agree on it.
fn steady_period(times: &[f64], stride: usize) -> Option<f64> {
    let mut steps: Vec<f64> = spread(0..times.len() - stride)
        .map(|row| (times[row + stride] - times[row]) / stride as f64)
        .collect();
    steps.sort_unstable_by(f64::total_cmp);
    let [lower, median, upper] = [1, 2, 3].map(|quarter| steps[(steps.len() - 1) * quarter / 4]);
    (median * MAX_RATE_HZ >= 1.0 && upper - lower <= median / 4.0).then_some(median)
}

/// The row at which a second steady rate takes over, as where two recordings were joined.
pub fn rate_change(times: &[f64]) -> Option<usize> {
    /// Further apart than jitter can push two medians.
    const DISTINCT_RATIO: f64 = 1.2;
    let last_rows = times.len().checked_sub(MEDIAN_POINTS)?;
    let first = steady_period(&times[..MEDIAN_POINTS], 1)?;
    let second = steady_period(&times[last_rows..], 1)?;
    if first.max(second) < DISTINCT_RATIO * first.min(second) {
        return None;
    }
    // The lead of steps at the first rate over the others peaks where that rate ends.
    let leads = times.windows(2).scan(0, |lead, pair| {
        let ratio = (pair[1] - pair[0]) / first;
        *lead += if ratio.max(ratio.recip()) < DISTINCT_RATIO {
            1
        } else {
            -1
        };
        Some(*lead)
    });
    let (_, row) = leads.zip(2..).max()?;
    (row + 2 <= times.len()).then_some(row)
}

/// Late is not lost: a long step is a hole only if the rows after it never catch up.
fn never_catches_up(times: &[f64], row: usize, period: f64) -> bool {
    /// Rows in which plain jitter is sure to swing back.
    const JITTER_ROWS: usize = 8;
    let before = times[row - 1];
    let excess = times[row] - before - period;
    if excess > MAX_LATENESS_S.max(period) {
        return true;
    }
    // A serial link at 57600 baud clears a headset's backlog within 3.5 times its length.
    let reach = (JITTER_ROWS + rows_in(4.0 * excess, period)).min(LOOKAHEAD_ROWS);
    let tolerance = excess.max(period) / 2.0;
    (times[row..].iter().take(reach).zip(1u32..))
        .all(|(time, steps)| time - before - f64::from(steps) * period > tolerance)
}

/// When `row` was sampled: the median of what the rows around it in its `run` imply.
pub fn grid_time(times: &[f64], run: &Range<usize>, row: usize, period: f64) -> f64 {
    let reach = rows_in(SMOOTHING_S, period).max(8);
    let around = run.start.max(row.saturating_sub(reach))..run.end.min(row + reach);
    median(spread(around).map(|other| times[other] + (row as f64 - other as f64) * period))
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

/// Some rows from all over `rows`, unevenly spaced so as not to fall in step with bursts or losses.
fn spread(rows: Range<usize>) -> impl Iterator<Item = usize> {
    let stride = (rows.len() / MEDIAN_POINTS).max(1);
    (0..rows.len() / stride)
        .map(move |point| rows.start + point * stride + point * (point + 1) / 2 % stride)
}

#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "clamped to a batch"
)]
pub fn rows_in(seconds: f64, period: f64) -> usize {
    (seconds / period).round().clamp(0.0, BATCH_ROWS as f64) as usize
}
