//! What difficulty and skill lead one to expect, and what to do about the difference.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::roles::Roles;
use super::terms::{EVEN, dot, doubted, normalised, peak};
use super::{Context, Level, Outcome, Triple};

/// The chance, at each answer, that skill is no longer what it was. People learn, and a stated
/// skill may be wrong; a run of about five surprising answers overturns any belief.
const SKILL_DRIFT: f64 = 0.05;

/// How much of the belief about skill advice sets aside, so that clear signs of strain or boredom
/// outweigh a skill that was stated.
const ADVICE_SKILL_DOUBT: f64 = 0.8;

/// How much likelier flow must be at the easier or the harder levels before a change is advised.
const ADVICE_MARGIN: f64 = 0.1;

/// What to do with the difficulty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Advice {
    /// A harder task is likelier to give flow.
    Raise,
    /// No other difficulty is clearly better.
    Keep,
    /// An easier task is likelier to give flow.
    Lower,
}

/// The context, and the belief about skill that grows from it.
#[derive(Default)]
pub(super) struct Expectation {
    pub context: Context,
    pub skill: Option<Triple>,
}

impl Expectation {
    pub fn set_context(&mut self, context: Context) {
        if context.skill != self.context.skill {
            let certain = |skill| Level::ALL.map(|level| f64::from(level == skill));
            self.skill = context.skill.map(certain);
        }
        self.context = context;
    }

    /// An answer says nothing when its difficulty is unknown, or the network has no place for it.
    pub fn answer(&mut self, roles: &Roles, correct: bool, difficulty: Option<Level>) {
        let difficulty = difficulty.or(self.context.difficulty);
        if let Some((table, difficulty)) = roles.answer.zip(difficulty) {
            let before = doubted(self.skill.unwrap_or(EVEN), SKILL_DRIFT);
            let chance = |skill: usize| table[difficulty.index()][skill][usize::from(correct)];
            self.skill = Some(normalised(
                [0, 1, 2].map(|skill| before[skill] * chance(skill)),
            ));
        }
    }

    pub fn expected(&self, roles: &Roles) -> Option<Triple> {
        Some(desired(roles, self.context.difficulty?, self.skill?))
    }

    /// Infers the skill that would explain the observed state, then tries each difficulty on it.
    /// With no difficulty set, the current task counts as medium, whatever the skill.
    pub fn advice(&self, roles: &Roles, observed: Triple) -> Advice {
        let current = self.context.difficulty.unwrap_or(Level::Medium);
        let stated = self.context.difficulty.and(self.skill).unwrap_or(EVEN);
        let prior = doubted(stated, ADVICE_SKILL_DOUBT);
        let rows = &roles.desired[current.index()];
        let given = [0, 1, 2].map(|state| normalised([0, 1, 2].map(|s| prior[s] * rows[s][state])));
        let skill = [0, 1, 2].map(|skill| dot(observed, given.map(|belief| belief[skill])));

        let flow = Level::ALL.map(|level| desired(roles, level, skill)[Level::Medium.index()]);
        let (easier, others) = flow.split_at(current.index());
        let chances = [
            others[0] + ADVICE_MARGIN,
            easier.iter().sum(),
            others[1..].iter().sum(),
        ];
        [Advice::Keep, Advice::Lower, Advice::Raise][peak(chances)]
    }
}

/// Joins the two views as if independent. In one query, difficulty would stand in for a sensor.
pub(super) fn outcome(roles: &Roles, observed: Triple, expected: Triple) -> Outcome {
    let [boredom, flow, anxiety, contradiction] = [0, 1, 2, 3].map(|outcome| {
        let given_observed = |rows: [[f64; 4]; 3]| dot(expected, rows.map(|row| row[outcome]));
        dot(observed, roles.outcome.map(given_observed))
    });
    Outcome {
        flow,
        boredom,
        anxiety,
        contradiction,
    }
}

fn desired(roles: &Roles, difficulty: Level, skill: Triple) -> Triple {
    let rows = roles.desired[difficulty.index()];
    [0, 1, 2].map(|state| dot(skill, rows.map(|row| row[state])))
}
