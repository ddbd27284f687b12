//! The recent posteriors of a session, for `summary`.

use std::collections::VecDeque;

use crate::flow::Posterior;
use crate::protocol::{Code, IntervalSummary, Refusal, State};

const REMEMBERED_HOURS: usize = 12;

/// Up to twelve hours of posteriors, in under a megabyte.
#[derive(Default)]
pub struct History {
    seconds: VecDeque<Entry>,
    has_forgotten: bool,
}

struct Entry {
    t: f64,
    /// Flow and boredom; anxiety is the rest. Negative without a posterior.
    shares: [f32; 2],
}

impl History {
    /// Remembers a state.
    #[expect(
        clippy::cast_possible_truncation,
        reason = "seven digits are plenty for a mean"
    )]
    pub fn push(&mut self, state: &State) {
        if self.seconds.len() == REMEMBERED_HOURS * 3600 {
            self.seconds.pop_front();
            self.has_forgotten = true;
        }
        let posterior = state.estimate.posterior;
        let shares = posterior.map_or([-1.0; 2], |p| [p.flow as f32, p.boredom as f32]);
        self.seconds.push_back(Entry { t: state.t, shares });
    }

    /// Averages the states from `from` to `to`, both included.
    pub fn summary(&self, from: Option<f64>, to: Option<f64>) -> Result<IntervalSummary, Refusal> {
        let is_before_memory =
            from.is_some_and(|from| self.has_forgotten && from < self.seconds[0].t);
        if is_before_memory {
            return Err(Code::BadArgument.because(format!(
                "summary reaches back {REMEMBERED_HOURS} hours; export the session for more"
            )));
        }
        let start = self
            .seconds
            .partition_point(|entry| from.is_some_and(|from| entry.t < from));
        let end = self
            .seconds
            .partition_point(|entry| to.is_none_or(|to| entry.t <= to))
            .max(start);

        let (mut usable, mut flow, mut boredom) = (0.0, 0.0, 0.0);
        for entry in self
            .seconds
            .range(start..end)
            .filter(|entry| entry.shares[0] >= 0.0)
        {
            usable += 1.0;
            flow += f64::from(entry.shares[0]);
            boredom += f64::from(entry.shares[1]);
        }
        Ok(IntervalSummary {
            posterior: (usable > 0.0).then(|| Posterior {
                flow: flow / usable,
                boredom: boredom / usable,
                anxiety: (1.0 - (flow + boredom) / usable).max(0.0),
            }),
            usable_share: usable / (end - start).max(1) as f64,
            seconds: (end - start) as u64,
        })
    }
}
