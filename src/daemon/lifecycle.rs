//! Decides when a session ends or begins by itself.

use cogflow_drivers::Sensor;

use crate::protocol::{SensorStatus, State};

/// A headset on a desk looks merely noisy for up to 4 s before it reports no contact.
const NOISY_MEANS_WORN_S: u32 = 6;
/// A session without any data is held in memory, so it is begun afresh after this long.
const MAX_EMPTY_S: u32 = 300;

/// Watches the states of one pipeline.
#[derive(Default)]
pub(super) struct Presence {
    noisy_s: u32,
    off_body_s: u32,
    pub was_worn: bool,
    /// Whether the session has a file, by data or by command.
    pub has_content: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Finding {
    /// Someone wears a sensor.
    Worn,
    /// A sensor that knows when it touches skin has begun to, and is not usable yet.
    Touched,
    /// Nobody does, but it is too early to act.
    Waiting,
    /// Whoever was there has left.
    Left,
    /// Nothing at all has come for a long time.
    Empty,
}

impl Presence {
    pub fn observe(&mut self, state: &State, limit_s: u32) -> Finding {
        let statuses: Vec<_> = state.sensors.values().map(|sensor| sensor.status).collect();
        let is_touched = (state.sensors.iter())
            .any(|(&sensor, shown)| sensor != Sensor::Eeg && shown.status == SensorStatus::Noisy);
        match self.step(&statuses, state.participant.is_some(), limit_s) {
            Finding::Waiting if is_touched => Finding::Touched,
            finding => finding,
        }
    }

    /// Counts time for which there were no states.
    pub fn pause(&mut self, seconds: u32) {
        self.off_body_s = self.off_body_s.saturating_add(seconds);
    }

    fn step(&mut self, statuses: &[SensorStatus], is_named: bool, limit_s: u32) -> Finding {
        use SensorStatus::{NoContact, Noisy, Ok};
        self.has_content |= statuses
            .iter()
            .any(|status| matches!(status, Ok | Noisy | NoContact));
        self.noisy_s = if statuses.contains(&Noisy) {
            self.noisy_s + 1
        } else {
            0
        };
        let has_left = |presence: &Self| {
            // Fitting a named participant may take long, and there is nobody yet to merge them with.
            presence.has_content
                && presence.off_body_s >= limit_s
                && (presence.was_worn || !is_named)
        };
        if self.was_worn && has_left(self) {
            return Finding::Left;
        }
        if statuses.contains(&Ok) || self.noisy_s >= NOISY_MEANS_WORN_S {
            (self.was_worn, self.off_body_s) = (true, 0);
            return Finding::Worn;
        }
        self.pause(1);
        if has_left(self) && self.noisy_s == 0 {
            Finding::Left
        } else if !self.has_content && self.off_body_s >= MAX_EMPTY_S {
            Finding::Empty
        } else {
            Finding::Waiting
        }
    }
}

#[cfg(test)]
mod tests {
    use SensorStatus::{Disconnected, NoContact, Noisy, Ok};

    use super::*;

    fn after(script: &[(SensorStatus, u32)], is_named: bool) -> Finding {
        let mut presence = Presence::default();
        let seconds = script
            .iter()
            .flat_map(|&(status, seconds)| (0..seconds).map(move |_| status));
        seconds
            .map(|status| presence.step(&[status], is_named, 300))
            .last()
            .unwrap()
    }

    #[test]
    fn five_minutes_off_the_body_end_a_session() {
        assert_eq!(after(&[(Ok, 9), (NoContact, 299)], true), Finding::Waiting);
        assert_eq!(
            after(&[(Ok, 9), (NoContact, 200), (Disconnected, 100)], true),
            Finding::Left
        );
    }

    #[test]
    fn a_flicker_on_the_desk_is_nobody() {
        assert_eq!(
            after(
                &[(Ok, 9), (NoContact, 200), (Noisy, 4), (NoContact, 96)],
                true
            ),
            Finding::Left
        );
        assert_eq!(after(&[(Ok, 9), (Noisy, 400)], true), Finding::Worn);
    }

    #[test]
    fn a_named_session_waits_for_its_participant() {
        assert_eq!(after(&[(NoContact, 900)], true), Finding::Waiting);
        assert_eq!(after(&[(NoContact, 300)], false), Finding::Left);
        assert_eq!(after(&[(Disconnected, 300)], true), Finding::Empty);
    }

    #[test]
    fn whoever_wears_the_sensors_after_a_long_suspend_is_someone_new() {
        let mut presence = Presence::default();
        presence.step(&[Ok], true, 300);
        presence.pause(3600);
        assert_eq!(presence.step(&[Ok], true, 300), Finding::Left);
    }
}
