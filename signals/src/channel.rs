//! What is common to all sensors: segments, rate limits, staleness and freshness.

use crate::{Reading, Trouble};

/// Headset links stall for up to 1.7 s and recover.
pub const STALE_S: f64 = 3.0;
/// Above any biosignal amplifier's rate; it bounds the memory of a one-second window.
const HIGHEST_RATE_HZ: f64 = 20_000.0;
/// Larger values are no measurement, and their fourth powers must stay finite.
const LARGEST_VALUE: f64 = 1e15;
/// A reading is new evidence once this much signal has come since the last new one.
const FRESH_S: f64 = 0.5;

/// The analysis of one unbroken run of samples.
pub trait Segment {
    type Features: Clone;
    const LOWEST_RATE_HZ: f64;

    fn new(rate_hz: f64) -> Self;
    fn push(&mut self, t: f64, value: f64);
    /// The features so far, with either their quality or what makes them unusable.
    fn assess(&mut self) -> (Option<Self::Features>, Result<f64, Trouble>);
    /// Notes that the device doubts the sample just pushed.
    fn doubt(&mut self) {}
}

/// One sensor's current segment.
pub struct Channel<S> {
    pub segment: Option<Box<S>>,
    rate_hz: Option<f64>,
    last_sample: f64,
    last_doubt: f64,
    unread: usize,
}

impl<S> Default for Channel<S> {
    fn default() -> Self {
        Self {
            segment: None,
            rate_hz: None,
            last_sample: f64::INFINITY,
            last_doubt: f64::NEG_INFINITY,
            unread: 0,
        }
    }
}

impl<S: Segment> Channel<S> {
    pub fn begin(&mut self, rate_hz: f64) {
        *self = Self {
            rate_hz: Some(rate_hz),
            ..Self::default()
        };
    }

    #[inline]
    pub fn push(&mut self, t: f64, value: f64, suspect: bool) {
        match &mut self.segment {
            Some(segment) if value.abs() < LARGEST_VALUE => {
                segment.push(t, value);
                if suspect {
                    segment.doubt();
                    self.last_doubt = t;
                }
                self.last_sample = t;
                self.unread += 1;
            }
            _ => self.restart(t, value, suspect),
        }
    }

    /// Sets up the analysis at a segment's first sample. A value that is no number is a gap.
    #[cold]
    fn restart(&mut self, t: f64, value: f64, suspect: bool) {
        let rate_hz = self.rate_hz.filter(|&rate_hz| Self::supports(rate_hz));
        self.segment = rate_hz
            .filter(|_| value.abs() < LARGEST_VALUE)
            .map(|rate_hz| Box::new(S::new(rate_hz)));
        if self.segment.is_some() {
            self.push(t, value, suspect);
        }
    }

    fn supports(rate_hz: f64) -> bool {
        (S::LOWEST_RATE_HZ..=HIGHEST_RATE_HZ).contains(&rate_hz)
    }

    pub fn read(&mut self, now: f64) -> Reading<S::Features> {
        let Some(rate_hz) = self.rate_hz else {
            return Reading::default();
        };
        if !Self::supports(rate_hz) {
            return Reading::absent(Trouble::UnsupportedRate);
        }
        if now - self.last_sample > STALE_S {
            return Reading::absent(Trouble::Stale);
        }
        let Some(segment) = &mut self.segment else {
            return Reading::default();
        };
        let (features, mut verdict) = segment.assess();
        if self.last_sample - self.last_doubt < 1.0 {
            verdict = Err(Trouble::PoorContact);
        }
        let fresh = features.is_some() && self.unread as f64 >= FRESH_S * rate_hz;
        if fresh {
            self.unread = 0;
        }
        Reading::new(features, verdict, fresh)
    }
}
