//! Turns a wavering posterior into a state that a tutor can act on.

use super::{FlowState, Posterior, Settings};

/// How far below the threshold a state may sink and still be kept.
const HYSTERESIS: f64 = 0.05;

#[derive(Default)]
pub(super) struct Debounce {
    held: Option<FlowState>,
    /// Seconds since the posterior last bore out `held`.
    doubted_s: u32,
    /// What stands out now, and for how many seconds it has.
    leader: (Option<FlowState>, u32),
}

impl Debounce {
    /// With no posterior there is no state, but one that was held returns after a brief gap.
    pub fn step(&mut self, posterior: Option<Posterior>, settings: &Settings) -> Option<FlowState> {
        let above = |threshold: f64| {
            posterior.and_then(|p| Some(p.likeliest()).filter(|&state| p.of(state) >= threshold))
        };
        let leader = above(settings.change_threshold);
        let streak = if leader == self.leader.0 {
            self.leader.1
        } else {
            0
        };
        self.leader = (leader, streak.saturating_add(1));

        if leader.is_some() && self.leader.1 >= settings.change_dwell_s {
            self.held = leader;
        }
        if self.held.is_none() || self.held == above(settings.change_threshold - HYSTERESIS) {
            self.doubted_s = 0;
        } else {
            self.doubted_s += 1;
            self.held = self
                .held
                .filter(|_| self.doubted_s < settings.change_dwell_s);
        }
        posterior.and(self.held)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter a second: a state's initial, `f` for flow just under the threshold, `?` for an even
    /// posterior and `-` for none.
    fn verdicts(seconds: &str) -> String {
        let mut debounce = Debounce::default();
        let verdict = |second| {
            let posterior = match second {
                'B' => Some([0.8, 0.1, 0.1]),
                'F' => Some([0.1, 0.8, 0.1]),
                'A' => Some([0.1, 0.1, 0.8]),
                'f' => Some([0.26, 0.48, 0.26]),
                '?' => Some([0.33, 0.34, 0.33]),
                _ => None,
            };
            let state = debounce.step(posterior.map(Posterior::from), &Settings::default());
            state.map_or("?", |state| &state.name()[..1])
        };
        seconds.chars().map(verdict).collect()
    }

    #[test]
    fn a_state_must_last_before_it_counts() {
        assert_eq!(verdicts("BBBAABAAA"), "??bbbbbba");
    }

    #[test]
    fn a_state_near_the_threshold_is_kept_but_not_entered() {
        assert_eq!(verdicts("ffffFFFffff???"), "??????fffffff?");
    }

    #[test]
    fn rivals_that_take_turns_give_unknown() {
        assert_eq!(verdicts("FFFABAB"), "??fff??");
    }

    #[test]
    fn only_a_brief_gap_is_bridged() {
        assert_eq!(verdicts("FFF-F---FFF"), "??f?f?????f");
    }
}
