//! A folder of CSV tables.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use cogflow_drivers::Sensor;
use serde_json::Value;

use super::formula;
use super::marker::{Marker, plain};
use super::source::{Item, Source};
use super::streams::{Series, lookup};
use crate::private;

/// The columns of states.csv before the features, and where a state keeps each.
const STATE_COLUMNS: [(&str, &[&str]); 20] = [
    ("time_s", &["elapsed_s"]),
    ("t", &["t"]),
    ("status", &["status"]),
    ("state", &["state"]),
    ("flow", &["posterior", "flow"]),
    ("boredom", &["posterior", "boredom"]),
    ("anxiety", &["posterior", "anxiety"]),
    ("difficulty", &["context", "difficulty"]),
    ("skill", &["context", "skill"]),
    ("advice", &["advice"]),
    ("expected_flow", &["expected", "flow"]),
    ("expected_boredom", &["expected", "boredom"]),
    ("expected_anxiety", &["expected", "anxiety"]),
    ("outcome_flow", &["outcome", "flow"]),
    ("outcome_boredom", &["outcome", "boredom"]),
    ("outcome_anxiety", &["outcome", "anxiety"]),
    ("outcome_contradiction", &["outcome", "contradiction"]),
    ("eeg_status", &["sensors", "eeg", "status"]),
    ("gsr_status", &["sensors", "gsr", "status"]),
    ("ppg_status", &["sensors", "ppg", "status"]),
];

/// The columns of events.csv after `time_s` and `event`.
const EVENT_FIELDS: [&str; 10] = [
    "label",
    "difficulty",
    "skill",
    "state",
    "from",
    "to",
    "correct",
    "response_s",
    "ratings",
    "data",
];

pub fn write(source: &Source, folder: &Path) -> Result<()> {
    let create = |name: &str| private::create_file(&folder.join(name).with_extension("csv"));
    let features = Series::features();
    let mut states = csv::Writer::from_writer(create("states")?);
    let labels = features
        .description
        .channels
        .iter()
        .map(|channel| &*channel.label);
    states.write_record(
        STATE_COLUMNS
            .map(|(name, _)| name)
            .into_iter()
            .chain(labels),
    )?;
    let mut events = csv::Writer::from_writer(create("events")?);
    events.write_record(["time_s", "event"].iter().chain(&EVENT_FIELDS))?;
    let mut signals = Vec::new();
    for sensor in Sensor::ALL {
        signals.push(NumberTable::new(create(sensor.name())?, "time_s,value")?);
    }
    let mut beats = None;

    source.walk(|item| match item {
        Item::Segment { .. } => Ok(()),
        Item::Sample { sensor, t, value } => signals[sensor.index()].write_row(&[t, value]),
        Item::Beat { t } => match &mut beats {
            Some(beats) => beats,
            None => beats.insert(NumberTable::new(create("beats")?, "time_s")?),
        }
        .write_row(&[t]),
        Item::State { state, .. } => write_state(&mut states, state, &features),
        Item::Marker(marker) => write_event(&mut events, marker),
    })?;

    for mut table in signals.into_iter().chain(beats) {
        table.0.flush()?;
    }
    states.flush()?;
    events.flush()?;
    let start = source
        .start
        .map(|start| start.to_string())
        .unwrap_or_default();
    let (names, values): (Vec<_>, Vec<_>) = source
        .about()
        .into_iter()
        .chain([("start", &*start)])
        .unzip();
    let mut about = csv::Writer::from_writer(create("session")?);
    about.write_record(names)?;
    about.write_record(values.into_iter().map(formula::guard))?;
    Ok(about.flush()?)
}

/// A table that needs no quoting, for the millions of rows of samples.
struct NumberTable(BufWriter<File>);

impl NumberTable {
    fn new(file: File, header: &str) -> Result<Self> {
        let mut out = BufWriter::with_capacity(64 * 1024, file);
        writeln!(out, "{header}")?;
        Ok(Self(out))
    }

    fn write_row(&mut self, numbers: &[f64]) -> Result<()> {
        let mut digits = ryu::Buffer::new();
        for (index, &number) in numbers.iter().enumerate() {
            self.0.write_all(digits.format(number).as_bytes())?;
            self.0.write_all(if index + 1 < numbers.len() {
                b","
            } else {
                b"\n"
            })?;
        }
        Ok(())
    }
}

fn write_state(table: &mut csv::Writer<File>, state: &Value, features: &Series) -> Result<()> {
    for (_, path) in STATE_COLUMNS {
        table.write_field(cell(lookup(state, path)))?;
    }
    let mut digits = ryu::Buffer::new();
    for value in features.values(state) {
        table.write_field(if value.is_nan() {
            ""
        } else {
            digits.format(value)
        })?;
    }
    Ok(table.write_record(None::<&str>)?)
}

fn write_event(table: &mut csv::Writer<File>, marker: &Marker) -> Result<()> {
    let cells = EVENT_FIELDS.map(|name| match marker.fields.get(name) {
        _ if name == "data" && !marker.is_from_client() => cell(&marker.fields.clone().into()),
        // Always JSON, so that the text "1" and the number 1 come back apart.
        Some(data) if name == "data" => formula::guard(&data.to_string()),
        // An empty cell would keep the level on import.
        Some(Value::Null) if marker.kind == "context" => "unknown".into(),
        value => value.map(cell).unwrap_or_default(),
    });
    let start = [cell(&marker.t.into()), marker.kind.clone()];
    Ok(table.write_record(start.iter().chain(&cells))?)
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Number(number) => number.to_string(),
        _ => formula::guard(&plain(value)),
    }
}
