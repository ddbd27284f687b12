//! Judges an open link by what decodes, not by its being open.

use crate::driver::{Event, Heard, Timing};

/// Working links were seen to pause for 1.7 s.
const STALL_S: f64 = 1.9;
/// A link that has worked is reopened after this much silence. That is long enough to report
/// the stall first, and for an Arduino, which resets when its port opens, to start.
const STUCK_S: f64 = 6.0;
/// One that has not is most likely waiting for its device to be switched on.
const NEVER_WORKED_S: f64 = 30.0;
/// A glitch on the line is not yet junk, nor are bytes that a decoder may still be weighing.
const JUNK_BYTES: usize = 8;
const JUNK_S: f64 = 0.5;
const LONGEST_FRAME: usize = 256;
/// Samples are counted over this long, and under [`SLOW_SHARE`] of the nominal rate they belong
/// to some other device, whose spectrum would be read wrongly.
const RATE_CHECK_S: f64 = 10.0;
const SLOW_SHARE: f64 = 0.55;

/// Times are seconds on any one clock.
pub struct Watchdog {
    nominal_rate_hz: Option<f64>,
    /// The last data, or with none the opening.
    data_at: f64,
    has_worked: bool,
    bytes_at: f64,
    junk_bytes: usize,
    junk_since: f64,
    notice: Option<(&'static str, f64)>,
    counting_since: f64,
    slots: usize,
    slow_rate_hz: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// Newly opened, and too soon to say.
    Waiting,
    Streaming,
    Silent,
    Junk,
    Explained(&'static str),
    TooSlow {
        rate_hz: f64,
    },
}

impl Watchdog {
    pub fn new(now: f64, timing: Timing) -> Self {
        Self {
            nominal_rate_hz: match timing {
                Timing::Steady(pace) => Some(pace.rate_hz),
                Timing::OnArrival { .. } | Timing::Intervals { .. } => None,
            },
            data_at: now,
            has_worked: false,
            bytes_at: now,
            junk_bytes: 0,
            junk_since: now,
            notice: None,
            counting_since: now,
            slots: 0,
            slow_rate_hz: None,
        }
    }

    pub fn on_read(&mut self, now: f64, bytes: usize, events: &[Event]) {
        self.bytes_at = now;
        if events.iter().any(Event::is_data) {
            self.count(now, events);
            (self.data_at, self.has_worked) = (now, true);
            (self.junk_bytes, self.notice) = (0, None);
        } else if events.iter().all(|event| *event == Event::Damage) {
            if self.junk_bytes == 0 {
                self.junk_since = now;
            }
            self.junk_bytes = self.junk_bytes.saturating_add(bytes);
        }
        for event in events {
            if let Event::Notice(advice) = event {
                self.notice = Some((advice, now));
            }
        }
    }

    pub fn verdict(&self, now: f64) -> Verdict {
        if now < self.stall_at() {
            return match self.slow_rate_hz {
                Some(rate_hz) => Verdict::TooSlow { rate_hz },
                None if self.has_worked => Verdict::Streaming,
                None => Verdict::Waiting,
            };
        }
        let is_junk = self.junk_bytes > JUNK_BYTES && now - self.junk_since >= JUNK_S;
        // A device that has worked may have been switched off in the middle of a frame.
        let is_excused = self.has_worked
            && self.bytes_at - self.junk_since < JUNK_S
            && self.junk_bytes < LONGEST_FRAME;
        match self.notice {
            Some((advice, _)) => Verdict::Explained(advice),
            None if is_junk && !is_excused => Verdict::Junk,
            None => Verdict::Silent,
        }
    }

    /// When the link counts as stalled unless data comes.
    pub fn stall_at(&self) -> f64 {
        self.data_at + STALL_S
    }

    pub fn should_reopen(&self, now: f64) -> bool {
        match self.notice {
            Some((_, at)) => now - at >= NEVER_WORKED_S,
            None if self.has_worked => now - self.bytes_at >= STUCK_S,
            None => now - self.data_at >= NEVER_WORKED_S,
        }
    }

    pub fn heard(&self, now: f64) -> Heard<'static> {
        Heard {
            now,
            quiet_s: now - self.data_at,
            junk_bytes: self.junk_bytes,
            ..Heard::default()
        }
    }

    fn count(&mut self, now: f64, events: &[Event]) {
        self.slots += events.iter().filter(|event| event.is_slot()).count();
        let span = now - self.counting_since;
        let is_unbroken = self.has_worked && now < self.stall_at();
        if is_unbroken && span < RATE_CHECK_S {
            return;
        }
        let rate_hz = (self.slots as f64 / span).round();
        let is_slow = |nominal| is_unbroken && rate_hz < SLOW_SHARE * nominal;
        // The first figure stands, so that the advice does not change with every count.
        let first = self.slow_rate_hz.unwrap_or(rate_hz);
        self.slow_rate_hz = self.nominal_rate_hz.is_some_and(is_slow).then_some(first);
        (self.counting_since, self.slots) = (now, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::testing::decoder;

    const SAMPLES: [Event; 512] = [Event::Sample(0.0); 512];

    fn headset() -> Watchdog {
        Watchdog::new(0.0, decoder("thinkgear").timing())
    }

    #[test]
    fn a_stall_is_reported_within_two_seconds_and_before_the_link_is_given_up() {
        let mut watchdog = headset();
        watchdog.on_read(10.0, 8, &SAMPLES[..1]);
        assert_eq!(watchdog.verdict(11.7), Verdict::Streaming);
        assert_eq!(watchdog.verdict(12.0), Verdict::Silent);
        assert!(!watchdog.should_reopen(15.0) && watchdog.should_reopen(16.0));
    }

    #[test]
    fn a_board_that_resets_on_opening_is_given_time() {
        let watchdog = headset();
        assert_eq!(watchdog.verdict(1.0), Verdict::Waiting);
        assert!(!watchdog.should_reopen(20.0) && watchdog.should_reopen(30.0));
    }

    #[test]
    fn junk_is_told_from_a_slow_start_and_from_a_cut_frame() {
        let mut watchdog = headset();
        watchdog.on_read(3.0, 30, &[]);
        assert_eq!(watchdog.verdict(3.1), Verdict::Silent);
        assert_eq!(watchdog.verdict(4.0), Verdict::Junk);
        watchdog.on_read(5.0, 8, &SAMPLES[..1]);
        watchdog.on_read(5.1, 30, &[]);
        assert_eq!(watchdog.verdict(8.0), Verdict::Silent);
        watchdog.on_read(9.0, 30, &[]);
        assert_eq!(watchdog.verdict(9.0), Verdict::Junk);
    }

    #[test]
    fn a_device_at_a_quarter_of_the_rate_is_flagged_until_it_recovers() {
        let mut watchdog = headset();
        for second in 1..=30 {
            let samples = if second <= 15 { 128 } else { 512 };
            watchdog.on_read(second.into(), 1, &SAMPLES[..samples]);
            let is_flagged = watchdog.verdict(second.into()) == Verdict::TooSlow { rate_hz: 128.0 };
            assert_eq!(is_flagged, (11..21).contains(&second), "{second}");
        }
    }
}
