//! Reads one sensor's file into evenly spaced blocks.

use anyhow::{Context, Result, ensure};
use cogflow_drivers::Sensor;

use super::cell::{LARGEST, Numbers, is_missing, key, quoted};
use super::layout::Layout;
use super::table::{Head, Table};
use super::timing::{BATCH_ROWS, Rows, Timing};
use super::{MAX_SPAN_HOURS, MAX_SPAN_S};
use crate::session::Block;

/// What a row of units below the header may say of the time column.
const SECOND_UNITS: [&str; 4] = ["s", "sec", "second", "seconds"];

/// A stretch of one file, on the file's own time axis.
#[derive(Default)]
pub struct Batch {
    pub blocks: Vec<Block>,
    /// The eSense app's markers.
    pub marks: Vec<(f64, String)>,
}

/// Yields a sample file in batches.
pub struct SampleReader {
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
        let mut batch = Batch::default();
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
        if self.span.is_none() && SECOND_UNITS.contains(&&*key(&String::from_utf8_lossy(time_cell)))
        {
            return Ok(());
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
