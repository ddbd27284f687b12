//! EDF+ (edfplus.info/specs/edfplus.html) with one-second records.
//!
//! The header needs each signal's range and the number of records, so the session is read twice.
//! The file is continuous (EDF+C) and gaps are annotated, because MNE reads the records of a
//! discontinuous file as if nothing lay between them.

mod annotations;
mod header;
mod signal;

use std::fs::File;
use std::os::unix::fs::FileExt;

use anyhow::{Result, ensure};
use cogflow_drivers::Sensor;

use self::annotations::Annotations;
use self::signal::{Signal, SignalWriter, Survey};
use super::source::{Item, Source};
use super::streams::{Description, Series};

/// What a probability reads while there is no posterior.
const NO_POSTERIOR: f64 = -1.0;
/// A week. Gaps are written out in full, so a machine left suspended would fill the disk.
const MAX_RECORDS: usize = 7 * 24 * 3600;

pub fn write(source: &Source, file: &File) -> Result<()> {
    let posterior = Series::posterior();
    let mut surveys = Sensor::ALL.map(|_| Survey::default());
    let mut annotations = Annotations::new(source.start);
    let mut records = 1;
    source.walk(|item| {
        match item {
            Item::Segment { sensor, rate_hz } => surveys[sensor.index()].begin_segment(rate_hz),
            Item::Sample { sensor, t, value } => surveys[sensor.index()].push(t, value),
            Item::State { t, .. } => records = records.max(signal::slots_before(t + 0.5, 1)),
            Item::Beat { t } => annotations.push(t, None, "beat"),
            Item::Marker(marker) => annotations.push(marker.t, marker.duration(), &marker.text()),
        }
        Ok(())
    })?;
    let records = surveys
        .iter()
        .map(Survey::records)
        .fold(records, usize::max);
    ensure!(
        records <= MAX_RECORDS,
        "the session spans over a week, too long for EDF; export CSV or XDF"
    );

    let mut signals = Vec::new();
    let mut position_of = [0; 3];
    for (sensor, survey) in Sensor::ALL.into_iter().zip(&surveys) {
        let label = Description::signal(sensor, 0.0).name;
        if let Some(signal) = survey.signal(label, unit(sensor))? {
            for (t, duration) in survey.gaps(records) {
                // MNE leaves stretches whose annotation starts with BAD out of its analyses.
                annotations.push(t, Some(duration), &format!("BAD_gap {label}"));
            }
            position_of[sensor.index()] = signals.len();
            signals.push(signal);
        }
    }
    let first_probability = signals.len();
    let channels = &posterior.description.channels;
    signals.extend(
        channels
            .iter()
            .map(|channel| Signal::probability(&channel.label, NO_POSTERIOR)),
    );
    signals.push(Signal::annotations(annotations.bytes_per_record(records)));

    let header = header::render(source, &signals, records);
    file.write_all_at(header.as_bytes(), 0)?;
    let record_bytes = signals.iter().map(Signal::bytes_per_record).sum();
    let mut offset = header.len();
    let mut writers = Vec::new();
    for signal in &signals {
        let place = Place {
            file,
            offset,
            record_bytes,
        };
        offset += signal.bytes_per_record();
        writers.push(SignalWriter::new(signal, place));
    }
    let notes = writers.pop().expect("the annotations were pushed last");
    annotations.write(&notes.place, records)?;

    source.walk(|item| {
        match item {
            Item::Segment { sensor, rate_hz } if surveys[sensor.index()].has_samples() => {
                writers[position_of[sensor.index()]].begin_segment(rate_hz);
            }
            Item::Sample { sensor, t, value } => {
                writers[position_of[sensor.index()]].push(t, value)?;
            }
            Item::State { t, state } => {
                for (writer, value) in writers[first_probability..]
                    .iter_mut()
                    .zip(posterior.values(state))
                {
                    writer.push_second(t, if value.is_nan() { NO_POSTERIOR } else { value })?;
                }
            }
            _ => {}
        }
        Ok(())
    })?;
    writers
        .into_iter()
        .try_for_each(|writer| writer.finish(records))
}

/// Headers are ASCII, and the standard spells micro as u.
fn unit(sensor: Sensor) -> &'static str {
    match sensor {
        Sensor::Eeg => "uV",
        Sensor::Gsr => "uS",
        Sensor::Ppg => "counts",
    }
}

/// One signal's part of every record. Writing in place lets each signal go at its own pace.
struct Place<'a> {
    file: &'a File,
    offset: usize,
    record_bytes: usize,
}

impl Place<'_> {
    fn write(&self, record: usize, bytes: &[u8]) -> Result<()> {
        let position = self.offset + record * self.record_bytes;
        Ok(self.file.write_all_at(bytes, position as u64)?)
    }
}
