//! Times for a device with no sample clock: a reading was taken when it arrived.
//!
//! A segment has to name its rate, so the first readings are held until that has been measured.

use super::{Ledger, MAX_HELD, Timeline, count_slots};
use crate::driver::Event;

/// The rate is first measured over this long, and then over stretches of [`REMEASURE_S`].
const MEASURE_S: f64 = 1.0;
const REMEASURE_S: f64 = 10.0;
/// The first measurement is rough, and a later change starts a new segment, so only a clear
/// difference replaces the rate.
const FIRST_MISMATCH: f64 = 0.1;
const LATER_MISMATCH: f64 = 0.3;
const MAX_RATE_HZ: f64 = 1000.0;
/// Until it is measured, the rate may be that of the slowest board.
const SLOWEST_PERIOD_S: f64 = 2.0;
/// Beyond the readings that it brings and two more, a silence of this length is a gap.
const GAP_S: f64 = 0.5;

pub struct OnArrival {
    rate_hz: f64,
    is_measured: bool,
    /// Events, each with the time of its read.
    held: Vec<(f64, Event)>,
    last_at: Option<f64>,
    /// When the stretch being measured began, and its readings since.
    stretch: Option<(f64, f64)>,
    after_blank: bool,
}

impl OnArrival {
    pub fn new(rate_hz: f64) -> Self {
        Self {
            rate_hz,
            is_measured: false,
            held: Vec::new(),
            last_at: None,
            stretch: None,
            after_blank: false,
        }
    }

    fn check_for_gap(&mut self, now: f64, slots: f64, ledger: &mut Ledger) {
        let silence = now - self.last_at.replace(now).unwrap_or(now);
        let expected = if self.is_measured {
            (slots + 2.0) / self.rate_hz
        } else {
            SLOWEST_PERIOD_S
        };
        if silence > expected + GAP_S {
            self.flush(ledger);
            ledger.lose(silence * self.rate_hz - slots);
            ledger.break_signal();
            self.stretch = None;
        }
    }

    fn measure(&mut self, now: f64, slots: f64, ledger: &mut Ledger) {
        let Some((since, readings)) = &mut self.stretch else {
            self.stretch = Some((now, 0.0));
            return;
        };
        *readings += slots;
        let (span_s, mismatch) = if self.is_measured {
            (REMEASURE_S, LATER_MISMATCH)
        } else {
            (MEASURE_S, FIRST_MISMATCH)
        };
        if now - *since < span_s {
            return;
        }
        let measured = *readings / (now - *since);
        ledger.stats.true_rate_hz = Some(measured);
        if (measured / self.rate_hz - 1.0).abs() > mismatch {
            self.rate_hz = (measured.min(MAX_RATE_HZ) * 10.0).round().max(1.0) / 10.0;
        }
        self.is_measured = true;
        self.stretch = Some((now, 0.0));
    }

    /// Spreads the readings of one read over the time before it.
    fn stamp(&mut self, read: &[(f64, Event)], ledger: &mut Ledger) {
        let arrival = read[0].0;
        let slots = read.iter().filter(|(_, event)| event.is_slot()).count() as f64;
        let room = (arrival - ledger.floor()).max(0.0);
        let step = (room / slots.max(1.0)).min(1.0 / self.rate_hz);
        let mut time = arrival - slots * step;
        for &(_, event) in read {
            match event {
                Event::Sample(value) => ledger.sample(time + step, value, self.rate_hz),
                Event::Blank if self.after_blank => ledger.break_signal(),
                other => ledger.pass(other, time),
            }
            if event.is_slot() {
                time += step;
                self.after_blank = event == Event::Blank;
            }
        }
    }
}

impl Timeline for OnArrival {
    fn place(&mut self, now: f64, events: &[Event], ledger: &mut Ledger) {
        let slots = count_slots(events);
        if slots > 0.0 {
            self.check_for_gap(now, slots, ledger);
            self.measure(now, slots, ledger);
        }
        self.held.extend(events.iter().map(|&event| (now, event)));
        if self.is_measured || self.held.len() > MAX_HELD {
            self.flush(ledger);
        }
    }

    fn flush(&mut self, ledger: &mut Ledger) {
        let held = std::mem::take(&mut self.held);
        for read in held.chunk_by(|earlier, later| earlier.0 >= later.0) {
            self.stamp(read, ledger);
        }
    }
}
