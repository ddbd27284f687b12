//! Steps along the fitted line, one sample at a time.

use crate::driver::{Event, Pace};
use crate::timing::Ledger;
use crate::timing::fit::ClockFit;

/// Times follow a change of the fit by stretching this much, so that intervals stay true.
const SLEW: f64 = 0.02;
/// A hole this short, or of one sample, changes no feature and does not end a segment.
const BRIDGED_S: f64 = 0.02;
/// Headsets were measured at up to 0.5% fast.
const COUNTED_TOLERANCE: f64 = 0.02;
/// Oximeters are specified to 3%, and without a count nothing says that a slow link is late.
const UNCOUNTED_TOLERANCE: f64 = 0.15;
/// The least delay of a link does not change by this much unless samples went astray.
const DELAY_STEP_S: f64 = 0.03;
/// Lateness that lasts this many seconds is no burst.
const STANDING_BLOCKS: usize = 5;
/// Standing lateness that is a gap. With a count to vouch for it, a link may run 1.7 s behind.
const UNCOUNTED_GAP_S: f64 = 0.25;
const COUNTED_GAP_S: f64 = 1.8;

pub enum Item {
    Event(Event),
    /// This many samples were lost here.
    Missing(f64),
    /// An unknown number were.
    Break,
}

pub struct Stamper {
    pub is_counted: bool,
    pace: Pace,
    fit: ClockFit,
    /// Ticks of the sample clock so far, with or without a sample.
    index: f64,
    /// The time given to the last tick; `None` after a gap of unknown length.
    time: Option<f64>,
    /// Ticks since the last sample.
    hole: f64,
}

impl Stamper {
    pub fn new(pace: Pace) -> Self {
        Self {
            is_counted: false,
            pace,
            fit: ClockFit::new(pace.rate_hz),
            index: 0.0,
            time: None,
            hole: 0.0,
        }
    }

    pub fn period(&self) -> f64 {
        self.fit.period()
    }

    /// The samples by which even the promptest recent reads were behind.
    pub fn backlog(&self) -> f64 {
        self.fit.standing_lateness(1) / self.period()
    }

    /// About `lost_s` of samples never came; what follows finds its own place.
    pub fn restart(&mut self, lost_s: f64, ledger: &mut Ledger) {
        ledger.lose(lost_s / self.period());
        ledger.break_signal();
        self.fit.realign(0);
        self.time = None;
    }

    /// The last of `items` arrived at `arrival`.
    pub fn stamp(&mut self, items: &[Item], arrival: f64, ledger: &mut Ledger) {
        let ticks: f64 = items.iter().map(Item::ticks).sum();
        let (mut time, step) = if ticks > 0.0 {
            self.plan(ticks, arrival - self.pace.age_s, ledger)
        } else {
            (self.time.unwrap_or(arrival), 0.0)
        };
        for item in items {
            time += item.ticks() * step;
            match *item {
                Item::Event(Event::Sample(value)) => {
                    if std::mem::take(&mut self.hole) > (BRIDGED_S * self.pace.rate_hz).ceil() {
                        ledger.break_signal();
                    }
                    ledger.sample(time, value, self.pace.rate_hz);
                }
                Item::Event(Event::Blank) => self.hole += 1.0,
                Item::Event(other) => ledger.pass(other, time),
                Item::Missing(samples) => {
                    self.hole += samples;
                    ledger.lose(samples);
                }
                Item::Break => ledger.break_signal(),
            }
        }
        if ticks > 0.0 {
            self.time = Some(time);
        }
    }

    /// The time of the tick before the next `ticks`, and the step between them.
    fn plan(&mut self, ticks: f64, arrival: f64, ledger: &mut Ledger) -> (f64, f64) {
        self.index += ticks;
        self.observe(arrival, ledger);
        let period = self.period();
        let end = arrival - self.fit.lateness(self.index, arrival);
        let start = self.time.unwrap_or_else(|| {
            // The first tick, not the one before it, has to clear the floor.
            let first = (end - (ticks - 1.0) * period).max(ledger.floor());
            first - period.min((end - first).max(0.0) / (ticks - 1.0).max(1.0))
        });
        let step = ((end - start) / ticks).clamp(period * (1.0 - SLEW), period * (1.0 + SLEW));
        // No sample was taken after it arrived.
        (start, step.min((arrival - start) / ticks).max(0.0))
    }

    fn observe(&mut self, arrival: f64, ledger: &mut Ledger) {
        let (tolerance, gap_s) = if self.is_counted {
            (COUNTED_TOLERANCE, COUNTED_GAP_S)
        } else {
            (UNCOUNTED_TOLERANCE, UNCOUNTED_GAP_S)
        };
        if self.fit.lateness(self.index, arrival) < -DELAY_STEP_S {
            self.fit.realign(0);
        }
        if !self.fit.observe(self.index, arrival, tolerance) {
            return;
        }
        ledger.stats.true_rate_hz = self.fit.measured_rate_hz();
        let standing = self.fit.standing_lateness(STANDING_BLOCKS);
        if standing > gap_s {
            self.restart(standing, ledger);
            self.fit.observe(self.index, arrival, tolerance);
        } else if standing > DELAY_STEP_S && !self.is_counted {
            self.fit.realign(STANDING_BLOCKS);
        }
    }
}

impl Item {
    fn ticks(&self) -> f64 {
        match self {
            Self::Event(event) if event.is_slot() => 1.0,
            Self::Missing(samples) => *samples,
            Self::Event(_) | Self::Break => 0.0,
        }
    }
}
