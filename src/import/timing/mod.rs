//! Recovers the sampling grid from timestamps that are rounded, jittered or bunched.

use std::ops::Range;

use anyhow::{Result, ensure};
use cogflow_drivers::Sensor;

use crate::session::Block;

/// Rows looked at together: 16 s of a NeuroSky, which fixes its rate to a few parts per million.
pub const BATCH_ROWS: usize = 8192;
/// Rows held back for the next batch, so that every decision sees what follows it.
const LOOKAHEAD_ROWS: usize = 2048;
const MAX_BLOCK_ROWS: usize = 1024;
/// Above research amplifiers' usual settings; a higher figure means times in another unit.
const MAX_RATE_HZ: f64 = 20_000.0;
/// A NeuroSky's bytes arrive up to 1.7 s late. Nothing catches up after a longer silence.
const MAX_LATENESS_S: f64 = 3.0;
/// A hole this short, or of one sample, is not worth restarting windows of up to a minute.
const MAX_BRIDGED_S: f64 = 0.02;
/// Crystals differ by under 1%; a larger change is another rate.
const RATE_CHANGE: f64 = 0.05;
/// Half the width of the median that smooths timestamps: longer than the longest burst.
const SMOOTHING_S: f64 = 2.0;
/// The rounding of four decimals. A first timestamp this close to the grid is kept as written.
const ROUNDING_S: f64 = 1e-4;
/// Enough points for a steady median, whatever the number of rows.
const MEDIAN_POINTS: usize = 64;

/// Rows in file order. A missing value is NaN and keeps its place on the grid.
#[derive(Default)]
pub struct Rows {
    pub times: Vec<f64>,
    values: Vec<f64>,
}

impl Rows {
    pub fn push(&mut self, time: f64, value: f64) {
        self.times.push(time);
        self.values.push(value);
    }
}

/// Cuts one file's rows into blocks.
pub struct Timing {
    min_rate_hz: f64,
    rate_hz: f64,
    /// The grid time of the next row, unless a hole comes before it.
    next_time: Option<f64>,
    /// The time of the last sample given out.
    last_time: f64,
    rate_is_new: bool,
}

impl Timing {
    pub fn new(sensor: Sensor) -> Self {
        Self {
            // Low enough for any device, high enough to catch milliseconds taken for seconds.
            min_rate_hz: if sensor == Sensor::Gsr { 0.1 } else { 5.0 },
            rate_hz: 0.0,
            next_time: None,
            last_time: f64::NEG_INFINITY,
            rate_is_new: true,
        }
    }

    /// Takes the rows whose times are settled out of `rows`; all of them if these are the last.
    pub fn cut(&mut self, rows: &mut Rows, is_last: bool) -> Result<Vec<Block>> {
        ensure!(rows.times.len() >= 2, "the file has fewer than two samples");
        let mut blocks = Vec::new();
        while let Some(row) = rate_change(&rows.times) {
            self.cut_first(rows, row, row, &mut blocks)?;
        }
        let count = rows.times.len();
        let held_back = if is_last { 0 } else { LOOKAHEAD_ROWS };
        if count > held_back {
            self.cut_first(rows, count - held_back, count, &mut blocks)?;
        }
        Ok(blocks)
    }

    /// Takes at least `settled` rows, judging by the first `known`, which share one rate.
    fn cut_first(
        &mut self,
        rows: &mut Rows,
        settled: usize,
        known: usize,
        blocks: &mut Vec<Block>,
    ) -> Result<()> {
        let times = &rows.times[..known];
        let (period, holes) = survey(times);
        self.adopt_rate(period.recip(), times[0])?;

        let block_rows = rows_in(1.0, period).clamp(1, MAX_BLOCK_ROWS);
        let mut row = 0;
        for run_end in holes.into_iter().chain([times.len()]) {
            let run = row..run_end;
            while row < run_end.min(settled) {
                let end = run_end.min(row + block_rows);
                let count = (end - row) as f64;
                let start = self.next_time.unwrap_or_else(|| {
                    let fitted = grid_time(times, &run, row, period);
                    let is_exact = (fitted - times[row]).abs() < ROUNDING_S;
                    let start = if is_exact { times[row] } else { fitted };
                    start.max(self.last_time + period / 2.0)
                });
                let step =
                    ((grid_time(times, &run, end, period) - start) / count).max(period / 10.0);
                self.next_time = (end < run_end).then_some(start + count * step);
                self.emit(start, step, &rows.values[row..end], blocks);
                row = end;
            }
            if row >= settled {
                break;
            }
        }
        rows.times.drain(..row);
        rows.values.drain(..row);
        Ok(())
    }

    fn adopt_rate(&mut self, rate_hz: f64, near: f64) -> Result<()> {
        let nominal = nominal(rate_hz);
        ensure!(
            (self.min_rate_hz..=MAX_RATE_HZ).contains(&nominal),
            "the times from {near} on give {rate_hz:.3} samples a second, outside {} to \
             {MAX_RATE_HZ}; times must be seconds (name the column time_ms for milliseconds)",
            self.min_rate_hz
        );
        if (nominal - self.rate_hz).abs() > RATE_CHANGE * nominal {
            (self.rate_hz, self.rate_is_new) = (nominal, true);
        }
        Ok(())
    }

    /// Adds a block for each stretch of `values` between missing ones.
    fn emit(&mut self, start: f64, step: f64, values: &[f64], blocks: &mut Vec<Block>) {
        let period = self.rate_hz.recip();
        let longest_step = period + MAX_BRIDGED_S.max(1.5 * period);
        let mut offset = 0;
        for present in values.split(|value| value.is_nan()) {
            let start_s = start + offset as f64 * step;
            offset += present.len() + 1;
            if present.is_empty() {
                continue;
            }
            let is_new =
                std::mem::take(&mut self.rate_is_new) || start_s - self.last_time > longest_step;
            self.last_time = start_s + (present.len() - 1) as f64 * step;
            blocks.push(Block {
                start_s,
                period_s: step,
                values: present.to_vec(),
                segment_rate_hz: is_new.then_some(self.rate_hz),
            });
        }
    }
}

/// The sampling period, and the rows that follow a hole. Each sharpens the other.
fn survey(times: &[f64]) -> (f64, Vec<usize>) {
    let mut period = rough_period(times);
    let mut holes = Vec::new();
    for _ in 0..2 {
        holes = (1..times.len())
            .filter(|&row| {
                times[row] - times[row - 1] > 1.5 * period && follows_hole(times, row, period)
            })
            .collect();
        let lost: f64 = holes.iter().map(|&row| times[row] - times[row - 1]).sum();
        let steps = times.len() - 1 - holes.len();
        period = (times[times.len() - 1] - times[0] - lost) / steps.max(1) as f64;
    }
    (period, holes)
}

/// The median step, over the shortest stride that evens out rounding and bursts. A longer stride
/// than needed would take in the holes.
fn rough_period(times: &[f64]) -> f64 {
    let steps = times.len() - 1;
    [1, 4, 16, 64, 256, 1024]
        .into_iter()
        .take_while(|&stride| stride <= steps)
        .find_map(|stride| steady_period(times, stride))
        .unwrap_or((times[steps] - times[0]) / steps as f64)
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
fn rate_change(times: &[f64]) -> Option<usize> {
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
fn follows_hole(times: &[f64], row: usize, period: f64) -> bool {
    /// Rows in which plain jitter is sure to swing back.
    const JITTER_ROWS: usize = 8;
    let before = times[row - 1];
    let excess = times[row] - before - period;
    if excess > MAX_LATENESS_S.max(period) {
        return true;
    }
    let reach = (JITTER_ROWS + rows_in(2.0 * excess, period)).min(LOOKAHEAD_ROWS);
    let tolerance = excess.max(period) / 2.0;
    (times[row..].iter().take(reach).zip(1u32..))
        .all(|(time, steps)| time - before - f64::from(steps) * period > tolerance)
}

/// When `row` was sampled: the median of what the rows around it in its `run` imply.
fn grid_time(times: &[f64], run: &Range<usize>, row: usize, period: f64) -> f64 {
    let reach = rows_in(SMOOTHING_S, period).max(8);
    let around = run.start.max(row.saturating_sub(reach))..run.end.min(row + reach);
    let mut implied: Vec<f64> = spread(around)
        .map(|other| times[other] + (row as f64 - other as f64) * period)
        .collect();
    let middle = implied.len() / 2;
    *implied.select_nth_unstable_by(middle, f64::total_cmp).1
}

/// Some rows from all over `rows`. The stride is odd, as bursts tend to be powers of two.
fn spread(rows: Range<usize>) -> impl Iterator<Item = usize> {
    let stride = (rows.len() / MEDIAN_POINTS) | 1;
    rows.step_by(stride)
}

#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "clamped to a batch"
)]
fn rows_in(seconds: f64, period: f64) -> usize {
    (seconds / period).round().clamp(0.0, BATCH_ROWS as f64) as usize
}

/// The whole number that a measured rate stands for, if it is within 0.05% of one.
fn nominal(rate_hz: f64) -> f64 {
    if (rate_hz - rate_hz.round()).abs() < 5e-4 * rate_hz {
        rate_hz.round()
    } else {
        (rate_hz * 1e3).round() / 1e3
    }
}

#[cfg(test)]
mod tests;
