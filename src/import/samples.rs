//! Reads one sensor's file into evenly spaced blocks.

use anyhow::{Context, Result, ensure};
use cogflow_drivers::Sensor;

use super::cell::{LARGEST, Numbers, is_missing, quoted};
use super::layout::Layout;
use super::table::{Head, Table};
use super::timing::{BATCH_ROWS, Rows, Timing};
use super::{MAX_SPAN_HOURS, MAX_SPAN_S, units};
use crate::session::Block;

/// A stretch of one file, on the file's own time axis.
#[derive(Default)]
pub struct Batch {
    pub blocks: Vec<Block>,
    /// The eSense app's markers.
    pub marks: Vec<(f64, String)>,
}

/// Yields a sample file in batches.
pub struct SampleReader {
    sensor: Sensor,
    table: Table,
    layout: Layout,
    numbers: Numbers,
    rows: Rows,
    timing: Timing,
    /// The first and the latest time read.
    span: Option<(f64, f64)>,
    ended: bool,
}

impl SampleReader {
    pub fn new(head: Head, sensor: Sensor, from_esense: bool) -> Result<Self> {
        let (layout, table) = Layout::find(head, sensor, from_esense)?;
        Ok(Self {
            sensor,
            table,
            layout,
            numbers: Numbers::default(),
            rows: Rows::default(),
            timing: Timing::new(sensor),
            span: None,
            ended: false,
        })
    }

    /// The next batch, or `None` after the last.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        if self.ended {
            return Ok(None);
        }
        let (mut batch, is_first) = (Batch::default(), self.span.is_none());
        while !self.ended && self.rows.times.len() < BATCH_ROWS {
            self.read_plain_rows();
            if self.rows.times.len() == BATCH_ROWS {
                break;
            }
            self.ended = !self.table.advance()?;
            if !self.ended {
                self.read_row(&mut batch)
                    .with_context(|| format!("line {}", self.table.line()))?;
            }
        }
        if is_first {
            units::check_values(&self.rows.values, self.sensor)?;
        }
        batch.blocks = self.timing.cut(&mut self.rows, self.ended)?;
        Ok(Some(batch))
    }

    /// Stops at the first row that needs a closer look, which [`Self::read_row`] then gives it.
    fn read_plain_rows(&mut self) {
        let Some((first, latest)) = &mut self.span else {
            return;
        };
        if !self.layout.is_plain() || !self.numbers.uses_points() {
            return;
        }
        let (rows, limit) = (&mut self.rows, *first + MAX_SPAN_S);
        self.table.take_number_pairs(|time, value| {
            let is_plain = (*latest..=limit).contains(&time)
                && value.abs() <= LARGEST
                && rows.times.len() < BATCH_ROWS;
            if is_plain {
                rows.push(time, value);
                *latest = time;
            }
            is_plain
        });
    }

    fn read_row(&mut self, batch: &mut Batch) -> Result<()> {
        let time_cell = self.table.cell(self.layout.time);
        if self.span.is_none()
            && let Some(unit_s) = units::of_time(time_cell)
        {
            ensure!(
                unit_s.total_cmp(&self.layout.time_unit_s).is_eq(),
                "the times are in {}; name their column time_s or time_ms to match",
                quoted(time_cell)
            );
            let unit = String::from_utf8_lossy(self.table.cell(self.layout.value));
            return units::check_stated(&unit, self.sensor);
        }
        let time = self.numbers.read(time_cell)?;
        let value = self.numbers.read(self.table.cell(self.layout.value))?;
        let Some(time) = time.map(|time| time * self.layout.time_unit_s) else {
            ensure!(
                value.is_none(),
                "a value has no time; fill it in or remove the row"
            );
            return Ok(());
        };
        let (first, latest) = self.span.unwrap_or((time, time));
        ensure!(
            time >= latest,
            "time goes back from {latest} to {time}; sort the rows, or import each recording on its own"
        );
        ensure!(
            time <= first + MAX_SPAN_S,
            "time {} is over {MAX_SPAN_HOURS} hours after the first row; times must be seconds, \
             and a longer recording must be split",
            quoted(time_cell)
        );
        self.span = Some((first, time));
        if let Some(value) = value {
            self.rows.push(time, value);
        }

        let is_paused = |column: &mut usize| {
            let clock = self.table.cell(*column);
            clock.first().is_some_and(u8::is_ascii_alphabetic)
        };
        if self.layout.clock.take_if(is_paused).is_some() {
            tracing::warn!(
                "the eSense app was paused at {time} s; check that later times still match your \
                 other files"
            );
        }
        if let Some(marker) = self.layout.marker.map(|column| self.table.cell(column))
            && !is_missing(marker)
            && marker != b"0"
        {
            batch
                .marks
                .push((time, String::from_utf8_lossy(marker).into_owned()));
        }
        Ok(())
    }
}
