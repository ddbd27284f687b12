//! Works out how many samples went missing, and where, from a device's own count.

use super::stamp::Item;
use crate::driver::Event;
use crate::timing::count_slots;

/// Arrival jitter does not make a whole cycle look shorter than this share of one.
const CLEAR_SHARE: f64 = 0.75;

pub struct Count {
    cycle: Option<f64>,
    /// One whole cycle has been seen, so this device keeps to it.
    trusted: bool,
    since_summary: Option<f64>,
    items: Vec<Item>,
}

impl Count {
    pub fn new(cycle: Option<u32>) -> Self {
        Self {
            cycle: cycle.map(f64::from),
            trusted: false,
            since_summary: None,
            items: Vec::new(),
        }
    }

    pub fn is_trusted(&self) -> bool {
        self.trusted
    }

    /// A gap has been accounted for by other means.
    pub fn forget_cycle(&mut self) {
        self.since_summary = None;
    }

    /// Whether the loss of about so many samples would show, not being mistaken for a cycle.
    pub fn would_show(&self, samples: f64) -> bool {
        self.can_measure()
            && self
                .cycle
                .is_some_and(|cycle| samples < CLEAR_SHARE * cycle)
    }

    /// Whether `events` hold damage that a summary soon to come will measure.
    pub fn awaits_summary(&self, events: &[Event]) -> bool {
        let cycle = self.cycle.filter(|_| self.can_measure());
        let mut tail = events
            .iter()
            .rev()
            .take_while(|event| **event != Event::Summary);
        tail.any(|event| *event == Event::Damage)
            // The damage may have taken one summary with it.
            && cycle.is_some_and(|cycle| count_slots(events) < 2.0 * cycle)
    }

    /// Puts the missing samples among `events`: at the damage if there was any, or else at the
    /// summary that shows them. The count cannot show the loss of whole cycles; `backlog`, the
    /// samples by which the link has been running behind, does.
    pub fn audit(&mut self, events: impl Iterator<Item = Event>, mut backlog: f64) -> &[Item] {
        self.items.clear();
        let mut damage_at = None;
        for event in events {
            match event {
                Event::Damage if self.can_measure() => {
                    damage_at.get_or_insert(self.items.len());
                }
                Event::Damage => self.items.push(Item::Missing(1.0)),
                Event::Summary => {
                    let place = damage_at.take().unwrap_or(self.items.len());
                    if let Some(missing) = self.close_cycle(backlog) {
                        self.items.insert(place, Item::Missing(missing));
                        backlog -= missing;
                    }
                }
                _ => {
                    if let Some(count) = self.since_summary.as_mut().filter(|_| event.is_slot()) {
                        *count += 1.0;
                    }
                    self.items.push(Item::Event(event));
                }
            }
        }
        if let Some(place) = damage_at {
            // Its summary never came.
            self.items.insert(place, Item::Break);
            self.forget_cycle();
        }
        &self.items
    }

    fn can_measure(&self) -> bool {
        self.trusted && self.since_summary.is_some()
    }

    fn close_cycle(&mut self, backlog: f64) -> Option<f64> {
        let (count, cycle) = (self.since_summary.replace(0.0)?, self.cycle?);
        let short = (-count).rem_euclid(cycle);
        if short == 0.0 {
            self.trusted |= count > 0.0;
            return None;
        }
        let whole_cycles = ((backlog - short) / cycle).round().max(0.0);
        self.trusted.then_some(short + whole_cycles * cycle)
    }
}
