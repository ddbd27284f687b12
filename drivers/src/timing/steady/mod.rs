//! Times for a device with a sample clock.
//!
//! Samples normally pass straight through. They are held back in two cases, so that a gap is
//! marked before anything beyond it is seen: after a silence, until it shows whether a backlog
//! follows; and after damage, until the device's own count says how much went missing.

mod count;
mod stamp;

use self::count::Count;
use self::stamp::Stamper;
use super::{Ledger, MAX_HELD, Timeline, count_slots};
use crate::driver::{Event, Pace};

/// Falling behind by more than this from one read to the next is not jitter: healthy links
/// pause for under 0.1 s, and a struggling one was seen to slip by 0.2 s a burst.
const SLIP_S: f64 = 0.25;
/// A backlog that has not shrunk by [`PROGRESS_S`] in this time does not exist.
const PATIENCE_S: f64 = 0.5;
const PROGRESS_S: f64 = 0.05;
/// No link buffers this much, so it is a gap whatever follows, and no wait lasts longer.
const HOPELESS_S: f64 = 5.0;

pub struct Steady {
    stamper: Stamper,
    count: Count,
    held: Vec<Event>,
    /// When the last read that kept pace came.
    on_pace_at: Option<f64>,
    wait: Option<Wait>,
}

/// Samples have come late after a silence, and may yet catch up.
struct Wait {
    /// How many of the held events came before the silence.
    earlier: usize,
    slots: f64,
    began_at: f64,
    latest_at: f64,
    least_slip: f64,
    progress_at: f64,
}

impl Steady {
    pub fn new(pace: Pace) -> Self {
        Self {
            stamper: Stamper::new(pace),
            count: Count::new(pace.cycle),
            held: Vec::new(),
            on_pace_at: None,
            wait: None,
        }
    }

    /// Stamps the first `events` of those held, the last of which came at `arrival`.
    fn release(&mut self, events: usize, arrival: f64, ledger: &mut Ledger) {
        let backlog = self.stamper.backlog();
        let items = self.count.audit(self.held.drain(..events), backlog);
        self.stamper.stamp(items, arrival, ledger);
        self.stamper.is_counted = self.count.is_trusted();
    }

    /// Ends a wait in which the samples did not catch up.
    fn give_up_waiting(&mut self, ledger: &mut Ledger) {
        let (Some(wait), Some(before)) = (self.wait.take(), self.on_pace_at) else {
            return;
        };
        self.on_pace_at = Some(wait.latest_at);
        if self
            .count
            .would_show(wait.least_slip / self.stamper.period())
        {
            self.held.insert(wait.earlier, Event::Damage);
            return;
        }
        self.release(wait.earlier, before, ledger);
        self.count.forget_cycle();
        self.stamper.restart(wait.least_slip, ledger);
        self.release(self.held.len(), wait.latest_at, ledger);
    }
}

impl Timeline for Steady {
    fn place(&mut self, now: f64, events: &[Event], ledger: &mut Ledger) {
        let is_over =
            |wait: &Wait| now - wait.progress_at >= PATIENCE_S || now - wait.began_at >= HOPELESS_S;
        if self.held.len() > MAX_HELD {
            self.flush(ledger);
        } else if self.wait.as_ref().is_some_and(is_over) {
            self.give_up_waiting(ledger);
        }
        let earlier = self.held.len();
        self.held.extend_from_slice(events);
        if self.on_pace_at.is_none() {
            // Nothing can be missing before the first sample.
            self.held.retain(|event| *event != Event::Damage);
        }

        let fresh = count_slots(events);
        if fresh > 0.0 {
            let slots = fresh + self.wait.as_ref().map_or(0.0, |wait| wait.slots);
            let slip = now - self.on_pace_at.unwrap_or(now) - slots * self.stamper.period();
            if slip > SLIP_S {
                let wait = self.wait.get_or_insert(Wait {
                    earlier,
                    slots,
                    began_at: now,
                    latest_at: now,
                    least_slip: slip,
                    progress_at: now,
                });
                (wait.slots, wait.latest_at) = (slots, now);
                if slip <= wait.least_slip - PROGRESS_S {
                    (wait.least_slip, wait.progress_at) = (slip, now);
                }
                if slip >= HOPELESS_S {
                    self.give_up_waiting(ledger);
                }
                return;
            }
            self.wait = None;
            self.on_pace_at = Some(now);
        }
        if self.wait.is_none() && !self.count.awaits_summary(&self.held) {
            self.release(self.held.len(), self.on_pace_at.unwrap_or(now), ledger);
        }
    }

    fn flush(&mut self, ledger: &mut Ledger) {
        self.give_up_waiting(ledger);
        self.release(self.held.len(), self.on_pace_at.unwrap_or(0.0), ledger);
    }
}
