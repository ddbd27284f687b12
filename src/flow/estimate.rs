//! What the estimator answers each second.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Advice, BaselineStatus, Context, Contradiction, Levels, Observation, PerSensor, Posterior,
    Verdict,
};

/// One second's belief about a participant.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Estimate {
    /// Whether there is a posterior, and if not, why.
    pub status: Status,
    /// From the sensors alone.
    pub posterior: Option<Posterior>,
    /// The posterior's likeliest state, debounced.
    pub state: Verdict,
    /// From difficulty and skill alone.
    pub expected: Option<Posterior>,
    /// `posterior` and `expected` joined.
    pub outcome: Option<Outcome>,
    /// Difficulty and skill as they were set.
    pub context: Context,
    /// The belief about skill: as it was set, then moved by answers.
    pub skill: Option<Levels>,
    /// How the baseline is taken, and how far it has come.
    pub baseline: BaselineStatus,
    /// Hidden mental load, in a model that has it.
    pub load: Option<Levels>,
    /// How far each sensor alone moves the belief, from -1 (to boredom) to 1 (to anxiety).
    pub influence: Option<PerSensor<Option<f64>>>,
    /// What to do with the difficulty to make flow likelier.
    pub advice: Option<Advice>,
    /// Present while the sensors, or one of them, go against what is expected.
    pub contradiction: Option<Contradiction>,
    /// What the model was given, for training. It is not published.
    #[serde(skip)]
    pub observation: Observation,
}

/// Whether there is a posterior.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// At least one sensor has a baseline and good data.
    Ok,
    /// There is good data, but no baseline for it yet.
    Calibrating,
    /// No sensor has good data.
    #[default]
    NoSignal,
}

/// The chance that the observed and the expected state are both the one named, or differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Outcome {
    pub flow: f64,
    pub boredom: f64,
    pub anxiety: f64,
    pub contradiction: f64,
}
