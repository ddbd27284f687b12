//! Finds the time and value columns of a sample file.

use anyhow::{Context, Result, bail, ensure};
use cogflow_drivers::Sensor;

use super::cell::{Numbers, find_column, has_column, key, quoted};
use super::table::{Candidate, Head, Table};
use super::units;

/// Names of a column of seconds, as [`key`] spells them, the most telling first.
pub const SECONDS: [&str; 12] = [
    "times",
    "timesec",
    "timeseconds",
    "seconds",
    "second",
    "sekunda",
    "elapseds",
    "time",
    "t",
    "onset",
    "timestamp",
    "timestamps",
];
const MILLISECONDS: [&str; 3] = ["timems", "timestampms", "milliseconds"];
/// The one heading that the eSense app does not translate.
const ESENSE_VALUE: &str = "microsiemens";
const ESENSE_MARKER: [&str; 2] = ["marker", "znacznik"];
/// The time of day, for which the app writes a word while it is paused.
const ESENSE_CLOCK: [&str; 2] = ["timestamp", "znacznikiczasu"];

/// Where a sample file keeps what.
pub struct Layout {
    pub time: usize,
    pub value: usize,
    pub marker: Option<usize>,
    pub clock: Option<usize>,
    /// Seconds per unit of the time column.
    pub time_unit_s: f64,
}

impl Layout {
    const PLAIN: Self = Self {
        time: 0,
        value: 1,
        marker: None,
        clock: None,
        time_unit_s: 1.0,
    };

    /// The layout, and the table just before its first row of data.
    ///
    /// `from_esense` admits the app's 2018 export, known only to start with time and value.
    pub fn find(head: Head, sensor: Sensor, from_esense: bool) -> Result<(Self, Table)> {
        let names = value_names(sensor);
        let is_header = |cells: &[String]| {
            has_column(cells, names) && has_time(cells)
                || cells.len() > 2 && has_column(cells, &[ESENSE_VALUE])
        };
        let (first, is_header) = match head.find_header(is_header) {
            Some(header) => (header, true),
            None => head
                .candidates()
                .find_map(|rows| start_of_numbers(rows, from_esense))
                .context(
                    "found no table of times and values; save it as CSV with the header \
                     time_s,value",
                )?,
        };
        let at_line = || format!("line {}", first.line);
        let mut table = head.into_table(&first);
        if !is_header {
            ensure!(
                from_esense || filled(&first.cells) == 2,
                "{}: {} columns and no header; add one that names time_s and value",
                at_line(),
                filled(&first.cells)
            );
            return Ok((Self::PLAIN, table));
        }
        table.advance()?;
        let layout = Self::named(&first.cells, sensor).with_context(at_line)?;
        Ok((layout, table))
    }

    fn named(header: &[String], sensor: Sensor) -> Result<Self> {
        let is_esense = has_column(header, &[ESENSE_VALUE]);
        ensure!(
            !is_esense || sensor == Sensor::Gsr,
            "the file holds skin conductance; pass it with --gsr"
        );
        let seconds = find_column(header, &SECONDS)?;
        let (time, time_unit_s) = match (seconds, find_column(header, &MILLISECONDS)?) {
            // The app's TIMESTAMP is the time of day. Its seconds come first, in any language.
            (Some(column), _) if is_esense && key(&header[column]) == "timestamp" => (0, 1.0),
            (Some(column), _) => (column, 1.0),
            (None, Some(column)) => (column, 1e-3),
            (None, None) if is_esense => (0, 1.0),
            (None, None) => bail!("no column is known to hold seconds; name one time_s"),
        };
        let value = match find_column(header, value_names(sensor))? {
            Some(column) if column != time => column,
            _ => only_other_column(header, time, sensor)?,
        };
        Ok(Self {
            time,
            value,
            marker: find_column(header, &ESENSE_MARKER)?.filter(|_| is_esense),
            clock: find_column(header, &ESENSE_CLOCK)?.filter(|_| is_esense),
            time_unit_s,
        })
    }

    /// Whether rows start with seconds and then the value.
    pub fn is_plain(&self) -> bool {
        (self.time, self.value, self.time_unit_s) == (0, 1, 1.0)
    }
}

fn value_names(sensor: Sensor) -> &'static [&'static str] {
    match sensor {
        Sensor::Eeg => &["value", "values", "eeg", "eeguv", "uv", "microvolts"],
        Sensor::Gsr => &["value", "values", "gsr", "eda", "us", ESENSE_VALUE],
        Sensor::Ppg => &["value", "values", "ppg", "bvp", "pleth"],
    }
}

fn has_time(header: &[String]) -> bool {
    has_column(header, &SECONDS) || has_column(header, &MILLISECONDS)
}

fn filled(cells: &[String]) -> usize {
    cells.iter().filter(|cell| !cell.is_empty()).count()
}

/// The first row of numbers, or the header above it, and whether it is a header.
fn start_of_numbers(mut rows: Vec<Candidate>, from_esense: bool) -> Option<(Candidate, bool)> {
    let is_number =
        |cell: &&String| matches!(Numbers::default().read(cell.as_bytes()), Ok(Some(_)));
    let first = rows
        .iter()
        .position(|row| row.cells.iter().filter(is_number).count() >= 2)?;
    // pandas leaves the heading of its row numbers empty, and those are no seconds.
    let has_index = |cells: &[String]| matches!(cells, [first, _] if first.is_empty());
    let is_text = |row: &Candidate| {
        has_index(&row.cells)
            || filled(&row.cells) >= 2 && !row.cells.iter().any(|cell| is_number(&cell))
    };
    let above = if from_esense { &[] } else { &rows[..first] };
    let header = (above
        .iter()
        .rposition(|row| is_text(row) && has_time(&row.cells)))
    .or_else(|| above.iter().rposition(is_text));
    Some((rows.swap_remove(header.unwrap_or(first)), header.is_some()))
}

fn only_other_column(header: &[String], time: usize, sensor: Sensor) -> Result<usize> {
    let mut others =
        (0..header.len()).filter(|&column| column != time && !header[column].is_empty());
    let (Some(column), None) = (others.next(), others.next()) else {
        bail!("cannot tell which column holds the {sensor} samples; name it value");
    };
    units::check_stated(&header[column], sensor)?;
    let name = key(&header[column]);
    let is_other_sensor = Sensor::ALL
        .into_iter()
        .any(|other| value_names(other).contains(&&*name));
    ensure!(
        !is_other_sensor,
        "{} is not {sensor}; pass the file with its own sensor's flag",
        quoted(&header[column])
    );
    Ok(column)
}
