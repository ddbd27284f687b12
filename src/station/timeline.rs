//! Ties the monotonic clock to wall time, once per session.

use cogflow_drivers::Moment;
use serde::{Deserialize, Serialize};

/// One instant on both clocks.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Timeline {
    /// Elapsed time counts from here.
    pub origin: Moment,
    /// The same instant in Unix nanoseconds.
    pub origin_unix_ns: u64,
}

impl Timeline {
    /// The origin in Unix seconds.
    pub fn origin_unix_s(&self) -> f64 {
        self.unix_s(self.origin)
    }

    /// Seconds from the origin to `at`.
    pub fn elapsed_s(&self, at: Moment) -> f64 {
        at.seconds_since(self.origin)
    }

    /// `at` in Unix seconds, to the microsecond, which is as much as such a float holds.
    pub fn unix_s(&self, at: Moment) -> f64 {
        (self.unix_ns(at) / 1000) as f64 / 1e6
    }

    /// `at` in Unix nanoseconds.
    pub fn unix_ns(&self, at: Moment) -> u64 {
        self.origin_unix_ns
            .saturating_add(at.as_nanos())
            .saturating_sub(self.origin.as_nanos())
    }

    /// The inverse of [`Self::unix_ns`].
    pub fn moment(&self, unix_ns: u64) -> Moment {
        let nanos = self.origin.as_nanos().saturating_add(unix_ns);
        Moment::from_nanos(nanos.saturating_sub(self.origin_unix_ns))
    }
}
