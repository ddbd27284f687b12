//! Times for a device that sends the intervals between heartbeats.
//!
//! The intervals are exact and the arrivals are not, so beats are chained from one anchor for as
//! long as the chain stays plausible.

use super::{Ledger, Timeline};
use crate::Contact;
use crate::driver::Event;

/// Straps notify about once a second, so the newest beat is at most this old, or one interval.
const NOTIFY_S: f64 = 1.0;
/// A silence this much longer than the intervals that follow it has lost a beat.
const JITTER_S: f64 = 0.3;
/// Further ahead of its arrival than this, a chain is wrong.
const MAX_LEAD_S: f64 = 1.0;
/// Drift is taken up by this fraction of each interval: more than two crystals differ by, and
/// less than the intervals' resolution.
const SLEW: f64 = 0.0005;

pub struct Beats {
    rate_hz: f64,
    /// The time of the last beat in the chain, and when that beat arrived.
    chain: Option<(f64, f64)>,
}

impl Beats {
    pub fn new(rate_hz: f64) -> Self {
        Self {
            rate_hz,
            chain: None,
        }
    }
}

impl Timeline for Beats {
    fn place(&mut self, now: f64, events: &[Event], ledger: &mut Ledger) {
        for &event in events {
            ledger.pass(event, now);
            if matches!(event, Event::Contact(Contact::Off) | Event::Damage) {
                self.chain = None;
            }
        }
        let intervals = events.iter().filter_map(|event| match event {
            Event::Interval(seconds) => Some(*seconds),
            _ => None,
        });
        let Some(newest) = intervals.clone().next_back() else {
            return;
        };
        let total: f64 = intervals.clone().sum();
        let oldest_age = newest.min(NOTIFY_S);

        // The anchor makes the chain as early as it could be: up to `oldest_age` too early.
        let unbroken = self.chain.filter(|&(last, arrived)| {
            let age = now - (last + total);
            (-MAX_LEAD_S..=2.0 * oldest_age + JITTER_S).contains(&age)
                && now - arrived <= total + oldest_age + JITTER_S
        });
        let mut time = now - oldest_age - total;
        let mut stretch = 1.0;
        if let Some((last, _)) = unbroken {
            let age = now - (last + total);
            if age < 0.0 {
                stretch -= SLEW;
            } else if age > 2.0 * oldest_age {
                stretch += SLEW;
            }
            time = last;
        } else {
            ledger.break_signal();
        }
        for interval in intervals {
            time += interval * stretch;
            if time > ledger.floor() {
                ledger.beat(time, self.rate_hz);
            }
        }
        self.chain = Some((time, now));
    }
}
