//! Times for a device with no sample clock: a reading was taken when it arrived.

use super::{Ledger, Timeline, count_slots};
use crate::driver::Event;

/// The rate is first measured after this long, and then over stretches of [`REMEASURE_S`].
const MEASURE_S: f64 = 2.0;
const REMEASURE_S: f64 = 10.0;
/// A new nominal rate starts a new segment, so only a clear difference changes it.
const FIRST_MISMATCH: f64 = 0.1;
const LATER_MISMATCH: f64 = 0.3;
const MAX_RATE_HZ: f64 = 1000.0;
/// Beyond the readings that it brings and two more, a silence of this length is a gap.
const GAP_S: f64 = 0.5;

pub struct OnArrival {
    rate_hz: f64,
    is_measured: bool,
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
            last_at: None,
            stretch: None,
            after_blank: false,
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
}

impl Timeline for OnArrival {
    fn place(&mut self, now: f64, events: &[Event], ledger: &mut Ledger) {
        let slots = count_slots(events);
        if slots > 0.0 {
            let silence = now - self.last_at.replace(now).unwrap_or(now);
            // Until it is measured, the rate may be that of the slowest board.
            let allowed = if self.is_measured {
                (slots + 2.0) / self.rate_hz + GAP_S
            } else {
                MEASURE_S + GAP_S
            };
            if silence > allowed {
                ledger.lose(silence * self.rate_hz - slots);
                ledger.break_signal();
                self.stretch = None;
            }
            self.measure(now, slots, ledger);
        }

        let room = (now - ledger.floor()).max(0.0);
        let step = (room / slots.max(1.0)).min(1.0 / self.rate_hz);
        let mut time = now - slots * step;
        for &event in events {
            if event.is_slot() {
                time += step;
            }
            match event {
                Event::Sample(value) => ledger.sample(time, value, self.rate_hz),
                Event::Blank if self.after_blank => ledger.break_signal(),
                other => ledger.pass(other, time),
            }
            if event.is_slot() {
                self.after_blank = event == Event::Blank;
            }
        }
    }
}
