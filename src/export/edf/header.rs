//! The fixed-width ASCII header.

use jiff::tz::TimeZone;

use super::signal::{DIGITAL_MAX, DIGITAL_MIN, Signal};
use crate::export::source::Source;

/// The header has this many bytes, and as many again for each signal.
const PART_BYTES: usize = 256;
/// The years that the two-digit start date can name.
const YEARS: std::ops::RangeInclusive<i16> = 1985..=2084;

pub fn render(source: &Source, signals: &[Signal], records: usize) -> String {
    let start = (source.start.map(|start| TimeZone::UTC.to_datetime(start)))
        .filter(|start| YEARS.contains(&start.year()));
    // Where the date is unknown, the standard asks for these.
    let [long_date, date, time] = [
        ("%d-%b-%Y", "X"),
        ("%d.%m.%y", "01.01.85"),
        ("%H.%M.%S", "00.00.00"),
    ]
    .map(|(format, unknown)| match &start {
        Some(start) => start.strftime(format).to_string().to_uppercase(),
        None => unknown.to_owned(),
    });
    let participant = subfield(source.participant.as_deref().unwrap_or("X"));
    let recording = format!(
        "Startdate {long_date} {} X cogflow_{}",
        subfield(&source.session),
        source.origin
    );
    let mut header = [
        field("0", 8),
        field(&format!("{participant} X X X"), 80),
        field(&recording, 80),
        field(&date, 8),
        field(&time, 8),
        field(&(PART_BYTES * (signals.len() + 1)).to_string(), 8),
        field("EDF+C", 44),
        field(&records.to_string(), 8),
        field("1", 8),
        field(&signals.len().to_string(), 4),
    ]
    .concat();
    let mut each = |width, text: fn(&Signal) -> String| {
        header.extend(signals.iter().map(|signal| field(&text(signal), width)));
    };
    each(16, |signal| signal.label.clone());
    each(80, |_| String::new());
    each(8, |signal| signal.unit.to_owned());
    each(8, |signal| signal.min.to_string());
    each(8, |signal| signal.max.to_string());
    each(8, |_| DIGITAL_MIN.to_string());
    each(8, |_| DIGITAL_MAX.to_string());
    each(80, |_| String::new());
    each(8, |signal| signal.per_record.to_string());
    each(32, |_| String::new());
    header
}

fn field(text: &str, width: usize) -> String {
    format!("{text:width$.width$}")
}

/// Subfields are printable ASCII parted by spaces. The length leaves room for the others.
fn subfield(text: &str) -> String {
    let letters = text.chars().take(36);
    letters
        .map(|letter| {
            if letter.is_ascii_graphic() {
                letter
            } else {
                '_'
            }
        })
        .collect()
}
