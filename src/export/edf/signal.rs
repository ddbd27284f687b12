//! Puts timed samples on EDF's fixed grid of 16-bit slots.
//!
//! Each slot takes the nearest sample, so values are ones that were measured and times stay right
//! to half a period however far the device's true rate is from its nominal one.

use anyhow::{Context, Result};

use super::Place;
use crate::export::rates::Rates;

/// A symmetric range, so that the middle of a signal's range is exact.
pub const DIGITAL_MAX: i16 = i16::MAX;
pub const DIGITAL_MIN: i16 = -i16::MAX;
/// The width of a number in the header.
const NUMBER_WIDTH: usize = 8;
/// Segments further apart than this many periods have a gap between them.
const GAP_PERIODS: f64 = 1.5;

/// A signal as the header describes it.
pub struct Signal {
    pub label: String,
    pub unit: &'static str,
    pub min: f64,
    pub max: f64,
    pub per_record: usize,
    /// What a slot with no sample reads.
    filler: f64,
}

impl Signal {
    pub fn probability(label: &str, unknown: f64) -> Self {
        Self {
            label: label.to_owned(),
            unit: "",
            min: unknown,
            max: 1.0,
            per_record: 1,
            filler: unknown,
        }
    }

    pub fn annotations(bytes_per_record: usize) -> Self {
        Self {
            per_record: bytes_per_record / 2,
            ..Self::probability("EDF Annotations", -1.0)
        }
    }

    pub fn bytes_per_record(&self) -> usize {
        2 * self.per_record
    }

    #[expect(
        clippy::cast_possible_truncation,
        reason = "the value lies within the range"
    )]
    fn digital(&self, value: f64) -> i16 {
        let share = (value - self.min) / (self.max - self.min);
        ((2.0 * share - 1.0) * f64::from(DIGITAL_MAX)).round() as i16
    }
}

/// The stretches of time that a signal's samples cover: each segment, and half a period around it.
struct Coverage {
    period: f64,
    latest: f64,
    /// Where the latest sample's share ends if no other follows.
    end: f64,
    /// The longest step to the next sample that is no gap.
    reach: f64,
}

impl Default for Coverage {
    fn default() -> Self {
        Self {
            period: 1.0,
            latest: f64::NEG_INFINITY,
            end: 0.0,
            reach: 0.0,
        }
    }
}

impl Coverage {
    fn begin_segment(&mut self, rate_hz: f64) {
        let before = std::mem::replace(&mut self.period, rate_hz.recip());
        self.reach = GAP_PERIODS * self.period.max(before);
    }

    /// Where the last sample's share ends, and where that of the new one at `t` begins.
    fn advance(&mut self, t: f64) -> (f64, f64) {
        let bounds = if t - self.latest <= self.reach {
            (self.latest.midpoint(t), self.latest.midpoint(t))
        } else {
            (self.end, t - self.period / 2.0)
        };
        (self.latest, self.end, self.reach) = (t, t + self.period / 2.0, f64::INFINITY);
        bounds
    }
}

/// What the first pass learns of one sensor.
#[derive(Default)]
pub struct Survey {
    coverage: Coverage,
    rates: Rates,
    /// These start at 0, which is the filler and so must be in range.
    min: f64,
    max: f64,
    holes: Vec<(f64, f64)>,
}

impl Survey {
    pub fn begin_segment(&mut self, rate_hz: f64) {
        self.coverage.begin_segment(rate_hz);
        self.rates.begin_segment(rate_hz);
    }

    pub fn push(&mut self, t: f64, value: f64) {
        self.rates.count_sample();
        (self.min, self.max) = (self.min.min(value), self.max.max(value));
        let (from, to) = self.coverage.advance(t);
        if to > from {
            self.holes.push((from, to));
        }
    }

    pub fn has_samples(&self) -> bool {
        self.rates.usual_hz().is_some()
    }

    /// How many records the samples reach into.
    pub fn records(&self) -> usize {
        slots_before(self.coverage.end, self.per_record()).div_ceil(self.per_record())
    }

    /// The onset and duration of every run of filled slots.
    pub fn gaps(&self, records: usize) -> impl Iterator<Item = (f64, f64)> {
        let rate = self.per_record();
        let holes = self.holes.iter().copied();
        holes
            .chain([(self.coverage.end, records as f64)])
            .map(move |(from, to)| slots_before(from, rate)..slots_before(to, rate))
            .filter(|slots| !slots.is_empty())
            .map(move |slots| {
                (
                    slots.start as f64 / rate as f64,
                    slots.len() as f64 / rate as f64,
                )
            })
    }

    /// `None` if the sensor has no samples.
    pub fn signal(&self, label: &str, unit: &'static str) -> Result<Option<Signal>> {
        if !self.has_samples() {
            return Ok(None);
        }
        let too_large = || format!("{label} values are too large for EDF; export CSV or XDF");
        // A flat signal still needs two different bounds.
        let max = if self.max > self.min { self.max } else { 1.0 };
        Ok(Some(Signal {
            label: label.to_owned(),
            unit,
            min: header_number(self.min, f64::floor).with_context(too_large)?,
            max: header_number(max, f64::ceil).with_context(too_large)?,
            per_record: self.per_record(),
            filler: 0.0,
        }))
    }

    fn per_record(&self) -> usize {
        slots_before(self.rates.usual_hz().unwrap_or_default().round(), 1).max(1)
    }
}

/// Fills one signal's slots, record by record.
pub struct SignalWriter<'a> {
    pub place: Place<'a>,
    signal: &'a Signal,
    coverage: Coverage,
    latest: i16,
    filler: i16,
    slot: usize,
    record: Vec<u8>,
}

impl<'a> SignalWriter<'a> {
    pub fn new(signal: &'a Signal, place: Place<'a>) -> Self {
        let filler = signal.digital(signal.filler);
        Self {
            place,
            signal,
            coverage: Coverage::default(),
            latest: filler,
            filler,
            slot: 0,
            record: Vec::new(),
        }
    }

    pub fn begin_segment(&mut self, rate_hz: f64) {
        self.coverage.begin_segment(rate_hz);
    }

    pub fn push(&mut self, t: f64, value: f64) -> Result<()> {
        let (end_of_latest, start) = self.coverage.advance(t);
        self.fill(self.latest, end_of_latest)?;
        self.fill(self.filler, start)?;
        self.latest = self.signal.digital(value);
        Ok(())
    }

    /// Adds a value that stands for its own second alone.
    pub fn push_second(&mut self, t: f64, value: f64) -> Result<()> {
        self.begin_segment(1.0);
        self.push(t, value)
    }

    pub fn finish(mut self, records: usize) -> Result<()> {
        self.fill(self.latest, self.coverage.end)?;
        self.fill(self.filler, records as f64)
    }

    fn fill(&mut self, value: i16, until: f64) -> Result<()> {
        let per_record = self.signal.per_record;
        for _ in self.slot..slots_before(until, per_record) {
            self.record.extend(value.to_le_bytes());
            if self.record.len() == self.signal.bytes_per_record() {
                self.place.write(self.slot / per_record, &self.record)?;
                self.record.clear();
            }
            self.slot += 1;
        }
        Ok(())
    }
}

/// How many slots lie before time `t`.
#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "the cast saturates, and no slot lies before 0"
)]
pub fn slots_before(t: f64, per_second: usize) -> usize {
    /// Samples that lie halfway between slots must all fall the same way, despite rounding.
    const TIE_BREAK: f64 = 0.01;
    (t * per_second as f64 - TIE_BREAK).ceil() as usize
}

/// The closest number on the side that `outwards` rounds to which fits a header field.
fn header_number(bound: f64, outwards: fn(f64) -> f64) -> Option<f64> {
    [1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1e0]
        .into_iter()
        .map(|scale| outwards(bound * scale) / scale)
        .find(|rounded| rounded.to_string().len() <= NUMBER_WIDTH)
}
