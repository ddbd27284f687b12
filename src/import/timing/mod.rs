//! Recovers the sampling grid from timestamps that are rounded, jittered or bunched.

mod grid;

use anyhow::{Result, ensure};
use cogflow_drivers::Sensor;

use self::grid::{grid_time, rate_change, rows_in, survey};
use crate::session::Block;

/// Rows looked at together: 16 s of a headset, which fixes its rate to a few parts per million.
pub const BATCH_ROWS: usize = 8192;
/// Rows held back for the next batch, so that every decision sees what follows it.
const LOOKAHEAD_ROWS: usize = 2048;
const MAX_BLOCK_ROWS: usize = 1024;
/// Above research amplifiers' usual settings; a higher figure means times in another unit.
const MAX_RATE_HZ: f64 = 20_000.0;
/// A hole this short, or of one sample, is not worth restarting windows of up to a minute.
const MAX_BRIDGED_S: f64 = 0.02;
/// A bursty or lossy link sways the estimate by up to a tenth; a larger change is another rate.
const RATE_CHANGE: f64 = 0.15;
/// The rounding of four decimals. A first timestamp this close to the grid is kept as written.
const ROUNDING_S: f64 = 1e-4;

/// The rows that hold a value, in file order.
#[derive(Default)]
pub struct Rows {
    pub times: Vec<f64>,
    pub values: Vec<f64>,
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
        ensure!(
            rows.times.len() >= 2,
            "fewer than two rows hold a time and a value"
        );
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
                blocks.push(self.block(start, step, &rows.values[row..end]));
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

    fn block(&mut self, start_s: f64, period_s: f64, values: &[f64]) -> Block {
        let period = self.rate_hz.recip();
        let follows_gap = start_s - self.last_time > period + MAX_BRIDGED_S.max(1.5 * period);
        let is_new = std::mem::take(&mut self.rate_is_new) || follows_gap;
        self.last_time = start_s + (values.len() - 1) as f64 * period_s;
        Block {
            start_s,
            period_s,
            values: values.to_vec(),
            segment_rate_hz: is_new.then_some(self.rate_hz),
        }
    }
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
