//! The vocabulary of flow theory.

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Numbers for low, medium and high, or for boredom, flow and anxiety: both in order of load.
pub type Triple = [f64; 3];

/// The distribution that says nothing.
pub(super) const EVEN: Triple = [1.0 / 3.0; 3];

/// The IQ scores at which the paper's medium and high skill begin. It leaves 89 unassigned.
const MEDIUM_IQ: f64 = 90.0;
const HIGH_IQ: f64 = 110.0;

/// A degree of difficulty, skill or load.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    ValueEnum,
)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Level {
    Low,
    Medium,
    High,
}

impl Level {
    /// From low to high.
    pub const ALL: [Self; 3] = [Self::Low, Self::Medium, Self::High];

    /// The skill that the paper takes an IQ score to stand for.
    pub fn from_iq(iq: f64) -> Self {
        Self::ALL[usize::from(iq >= MEDIUM_IQ) + usize::from(iq >= HIGH_IQ)]
    }

    /// As written in messages and networks.
    pub const fn name(self) -> &'static str {
        ["low", "medium", "high"][self.index()]
    }

    /// Its place in a [`Triple`].
    pub const fn index(self) -> usize {
        self as usize
    }
}

/// How a task sits with a person.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum FlowState {
    /// The task matches their skill.
    Flow,
    /// They are no more engaged than at rest.
    Boredom,
    /// The task is beyond their skill.
    Anxiety,
}

impl FlowState {
    /// In the order of messages.
    pub const ALL: [Self; 3] = [Self::Flow, Self::Boredom, Self::Anxiety];

    /// In the order of a [`Triple`].
    pub const BY_LOAD: [Self; 3] = [Self::Boredom, Self::Flow, Self::Anxiety];

    /// As written in messages and networks.
    pub const fn name(self) -> &'static str {
        ["boredom", "flow", "anxiety"][self.load().index()]
    }

    /// The mental load that theory pairs with this state.
    pub const fn load(self) -> Level {
        match self {
            Self::Boredom => Level::Low,
            Self::Flow => Level::Medium,
            Self::Anxiety => Level::High,
        }
    }
}

/// The state that has stood out for long enough to act on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The task matches their skill.
    Flow,
    /// They are no more engaged than at rest.
    Boredom,
    /// The task is beyond their skill.
    Anxiety,
    /// No state stands out.
    #[default]
    Unknown,
}

impl Verdict {
    /// `None` for unknown.
    pub const fn state(self) -> Option<FlowState> {
        match self {
            Self::Flow => Some(FlowState::Flow),
            Self::Boredom => Some(FlowState::Boredom),
            Self::Anxiety => Some(FlowState::Anxiety),
            Self::Unknown => None,
        }
    }

    /// As written in messages.
    pub fn name(self) -> &'static str {
        self.state().map_or("unknown", FlowState::name)
    }
}

impl From<Option<FlowState>> for Verdict {
    fn from(state: Option<FlowState>) -> Self {
        match state {
            Some(FlowState::Flow) => Self::Flow,
            Some(FlowState::Boredom) => Self::Boredom,
            Some(FlowState::Anxiety) => Self::Anxiety,
            None => Self::Unknown,
        }
    }
}

/// A probability for each state. They sum to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Posterior {
    pub flow: f64,
    pub boredom: f64,
    pub anxiety: f64,
}

impl Posterior {
    /// The probability of `state`.
    pub fn of(&self, state: FlowState) -> f64 {
        self.by_load()[state.load().index()]
    }

    /// The state with the highest probability.
    pub fn likeliest(&self) -> FlowState {
        FlowState::BY_LOAD[peak(self.by_load())]
    }

    /// Boredom, flow and anxiety.
    pub fn by_load(&self) -> Triple {
        [self.boredom, self.flow, self.anxiety]
    }
}

impl From<Triple> for Posterior {
    fn from([boredom, flow, anxiety]: Triple) -> Self {
        Self {
            flow,
            boredom,
            anxiety,
        }
    }
}

/// A probability for each level. They sum to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Levels {
    pub low: f64,
    pub medium: f64,
    pub high: f64,
}

impl From<Triple> for Levels {
    fn from([low, medium, high]: Triple) -> Self {
        Self { low, medium, high }
    }
}

/// What the tutor has said about the task and the person.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Context {
    /// Of the current task.
    pub difficulty: Option<Level>,
    /// As stated, or taken from an IQ score.
    pub skill: Option<Level>,
}

/// The place of the largest value; the first, if there is a tie.
pub(super) fn peak(values: Triple) -> usize {
    (1..3).fold(0, |best, i| if values[i] > values[best] { i } else { best })
}

pub(super) fn dot(a: Triple, b: Triple) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Rescales weights to sum to 1. With no weight anywhere, nothing is known.
pub(super) fn normalised(weights: Triple) -> Triple {
    let total: f64 = weights.iter().sum();
    if total > 0.0 {
        weights.map(|w| w / total)
    } else {
        EVEN
    }
}

/// Moves a share of a distribution to the even one.
pub(super) fn doubted(belief: Triple, share: f64) -> Triple {
    belief.map(|p| (1.0 - share) * p + share / 3.0)
}

#[cfg(test)]
mod tests {
    use super::Level;

    #[test]
    fn iq_bands_leave_no_score_out() {
        let levels = [89.0, 90.0, 109.0, 110.0].map(Level::from_iq);
        assert_eq!(
            levels,
            [Level::Low, Level::Medium, Level::Medium, Level::High]
        );
    }
}
