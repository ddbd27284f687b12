//! Converts between a station's Unix times and the LSL clock.

use std::time::SystemTime;

use crate::protocol::Event;

/// A station's times run on when the wall clock is set, until its next session begins.
#[derive(Default)]
pub struct StationClock {
    /// How far the wall clock has been set since the daemon started.
    steps_s: f64,
    /// How much of that the running session's times take in.
    adopted_s: f64,
}

impl StationClock {
    pub fn follow(&mut self, event: &Event) {
        match event {
            Event::ClockStep { step_s } => self.steps_s += step_s,
            Event::SessionStarted { .. } => self.adopted_s = self.steps_s,
            Event::SessionEnded { .. } => self.adopted_s = 0.0,
            _ => {}
        }
    }

    pub fn lsl_s(&self, unix_s: f64) -> f64 {
        unix_s - self.lead_s()
    }

    pub fn unix_s(&self, lsl_s: f64) -> f64 {
        lsl_s + self.lead_s()
    }

    fn lead_s(&self) -> f64 {
        wall_lead_s() - self.steps_s + self.adopted_s
    }
}

/// Measured each time, as the LSL clock stands still through a suspend. Being preempted between
/// the two readings only ever makes the lead larger, so the least of a few is right.
fn wall_lead_s() -> f64 {
    let measure = |_| {
        let lsl_s = labstream::clock();
        SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_secs_f64()
            - lsl_s
    };
    (0..3).map(measure).fold(f64::INFINITY, f64::min)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_of_the_wall_clock_is_undone_until_the_next_session() {
        let behind_wall = |clock: &StationClock| (wall_lead_s() - clock.unix_s(0.0)).round();
        let mut clock = StationClock::default();
        clock.follow(&Event::ClockStep { step_s: 3600.0 });
        assert!((behind_wall(&clock) - 3600.0).abs() < 0.5);
        clock.follow(&Event::SessionStarted {
            participant: None,
            resumes: None,
        });
        assert!(behind_wall(&clock).abs() < 0.5);
    }
}
