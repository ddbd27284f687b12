//! Events, as they are both published and stored.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Participant, SessionSummary};
use crate::flow::{Baseline, Context, FlowState, Level, Levels};

/// An event, with its place and time.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct EventMessage {
    /// The station's name.
    pub station: String,
    /// Unix seconds.
    pub t: f64,
    /// Seconds since the session began.
    pub elapsed_s: f64,
    /// The session's id.
    pub session: Option<String>,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
}

/// What happened.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// A session has begun.
    SessionStarted {
        /// Who is recorded, if they were named.
        participant: Option<Participant>,
        /// The session that this one carries on, after a crash.
        resumes: Option<String>,
    },
    /// A session has ended.
    SessionEnded {
        /// Why.
        reason: EndReason,
        /// How good it is.
        summary: SessionSummary,
    },
    /// Difficulty and skill, as they stand from now on.
    Context(Context),
    /// A marker.
    Mark {
        /// Its text.
        label: String,
        /// Any JSON that came with it.
        #[serde(skip_serializing_if = "Option::is_none")]
        data: Option<serde_json::Value>,
    },
    /// A self-report.
    Label(Label),
    /// A task result.
    Answer {
        /// Whether it was right.
        correct: bool,
        /// How long it took.
        response_s: Option<f64>,
        /// The item's difficulty, where that was given.
        difficulty: Option<Level>,
    },
    /// The baseline is to be taken again, from now.
    Baseline,
    /// A sensor's baseline is complete.
    BaselineTaken {
        /// Every baseline that is complete by now.
        baseline: Baseline,
    },
    /// The baseline from before a crash is in force again.
    BaselineRestored {
        /// That baseline.
        baseline: Baseline,
    },
    /// What answers had shown of skill before a crash is believed again.
    SkillRestored {
        /// That belief.
        skill: Levels,
    },
    /// The wall clock was set. The session's times run on unchanged.
    ClockStep {
        /// How far it moved; positive is forwards.
        step_s: f64,
    },
    /// The machine was suspended or the daemon stopped, and there are no states for that time.
    Paused {
        /// For how long.
        duration_s: f64,
    },
}

/// What the participant says that they felt during an interval.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Label {
    /// The state that they report.
    pub state: FlowState,
    /// The start, in Unix seconds.
    pub from: f64,
    /// The end, in Unix seconds.
    pub to: f64,
    /// Questionnaire scores by item.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub ratings: BTreeMap<String, f64>,
}

/// Why a session ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EndReason {
    /// `stop_session`.
    Stopped,
    /// `start_session` opened the next one.
    Replaced,
    /// Every sensor was off the body for too long.
    OffBody,
    /// The daemon was told to exit.
    Shutdown,
}
