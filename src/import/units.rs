//! The units that a file states, in a heading or in a row below the header.

use anyhow::{Result, ensure};
use cogflow_drivers::Sensor;

use super::cell::{key, quoted};

/// Words that show numbers which would be misread as µV or µS.
const FOREIGN_WORDS: [&str; 10] = [
    "v", "nv", "ms", "ns", "ω", "kω", "mω", "adc", "counts", "siemens",
];
/// The same, as the end of a word such as `kOhm` or `eegMV`.
const FOREIGN_ENDINGS: [&str; 8] = [
    "ohm",
    "ohms",
    "resistance",
    "mv",
    "volt",
    "volts",
    "nanosiemens",
    "millisiemens",
];
/// Ten times the wettest skin. Resistances and converter counts lie above it.
const MAX_CONDUCTANCE_US: f64 = 1000.0;

/// The seconds in the unit that `cell` names, if it names a unit of time.
pub fn of_time(cell: &[u8]) -> Option<f64> {
    match &*key(&String::from_utf8_lossy(cell)) {
        "s" | "sec" | "second" | "seconds" => Some(1.0),
        "ms" | "msec" | "millisecond" | "milliseconds" => Some(1e-3),
        _ => None,
    }
}

/// Fails if `text` names a unit other than the sensor's. A pulse wave may have any.
pub fn check_stated(text: &str, sensor: Sensor) -> Result<()> {
    let is_foreign = |word: String| {
        FOREIGN_WORDS.contains(&&*word) || FOREIGN_ENDINGS.iter().any(|end| word.ends_with(end))
    };
    let mut words = text
        .split(|letter: char| !letter.is_alphanumeric())
        .map(key);
    ensure!(
        sensor == Sensor::Ppg || key(text).contains("micro") || !words.any(is_foreign),
        "{} is not in {}; convert the column and name it value",
        quoted(text),
        sensor.unit()
    );
    Ok(())
}

/// Fails if none of a file's first `values` can be in the sensor's unit.
pub fn check_values(values: &[f64], sensor: Sensor) -> Result<()> {
    let lowest = values.iter().copied().reduce(f64::min).unwrap_or(0.0);
    ensure!(
        sensor != Sensor::Gsr || lowest <= MAX_CONDUCTANCE_US,
        "the values start at {lowest} or more, which no skin gives in µS; convert them, as \
         1000000 / ohms"
    );
    Ok(())
}
