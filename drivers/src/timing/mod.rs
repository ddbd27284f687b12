//! Gives decoded events their times, and finds the gaps between them.
//!
//! Times here are seconds since a stream's first input.

mod arrival;
mod beats;
mod fit;
mod steady;

use std::time::Duration;

use crate::driver::{Event, Timing};
use crate::{Contact, Moment, Output, Stats};

/// Keeps times apart even as Unix seconds in an `f64`.
const SMALLEST_STEP_S: f64 = 1e-6;
/// The most events that a timeline holds back, whatever a device sends.
const MAX_HELD: usize = 8192;

pub trait Timeline: Send {
    /// Takes the events of one read, which came at `now`.
    fn place(&mut self, now: f64, events: &[Event], ledger: &mut Ledger);

    /// Nothing more is coming for now: gives up whatever was held back.
    fn flush(&mut self, _ledger: &mut Ledger) {}
}

pub fn timeline(timing: Timing) -> Box<dyn Timeline> {
    match timing {
        Timing::Steady(pace) => Box::new(steady::Steady::new(pace)),
        Timing::OnArrival { rate_hz } => Box::new(arrival::OnArrival::new(rate_hz)),
        Timing::Intervals { rate_hz } => Box::new(beats::Beats::new(rate_hz)),
    }
}

/// Writes a stream's outputs, and keeps the promises that hold across its links: times only
/// rise, contact is told on change, and a segment precedes whatever follows a break.
pub struct Ledger {
    pub outputs: Vec<Output>,
    pub stats: Stats,
    origin: Option<Moment>,
    delay_s: f64,
    /// The time of the last sample or beat.
    latest: Option<f64>,
    /// The rate of the segment under way.
    segment: Option<f64>,
    contact: Contact,
}

impl Ledger {
    pub fn new(delay: Duration) -> Self {
        Self {
            outputs: Vec::new(),
            stats: Stats::default(),
            origin: None,
            delay_s: delay.as_secs_f64(),
            latest: None,
            segment: None,
            contact: Contact::Unknown,
        }
    }

    pub fn seconds(&mut self, at: Moment) -> f64 {
        at.seconds_since(*self.origin.get_or_insert(at))
    }

    pub fn break_signal(&mut self) {
        self.stats.gaps += u64::from(self.segment.take().is_some());
    }

    /// Passes on the events that need no place on a sample clock.
    pub fn pass(&mut self, event: Event, time: f64) {
        match event {
            Event::Contact(contact) if contact != self.contact => {
                self.contact = contact;
                self.outputs.push(Output::Contact(contact));
            }
            Event::Vitals {
                heart_rate_bpm,
                spo2_percent,
            } => self.outputs.push(Output::Vitals {
                at: self.moment(time.max(0.0)),
                heart_rate_bpm,
                spo2_percent,
            }),
            _ => {}
        }
    }

    /// No sample or beat may be this early.
    fn floor(&self) -> f64 {
        self.latest.unwrap_or(0.0)
    }

    fn sample(&mut self, time: f64, value: f64, rate_hz: f64) {
        let at = self.advance(time, rate_hz);
        self.stats.samples += 1;
        self.outputs.push(Output::Sample { at, value });
    }

    fn beat(&mut self, time: f64, rate_hz: f64) {
        let at = self.advance(time, rate_hz);
        self.outputs.push(Output::Beat { at });
    }

    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "it saturates"
    )]
    fn lose(&mut self, samples: f64) {
        let lost = &mut self.stats.lost_samples;
        *lost = lost.saturating_add(samples.round() as u64);
    }

    fn advance(&mut self, time: f64, rate_hz: f64) -> Moment {
        if self.segment.replace(rate_hz) != Some(rate_hz) {
            self.outputs.push(Output::Segment { rate_hz });
        }
        let time = time.max(self.floor() + SMALLEST_STEP_S);
        self.latest = Some(time);
        self.moment(time)
    }

    fn moment(&self, time: f64) -> Moment {
        let origin = self.origin.unwrap_or_default();
        origin.offset_by(time - self.delay_s)
    }
}

fn count_slots(events: &[Event]) -> f64 {
    events.iter().filter(|event| event.is_slot()).count() as f64
}
