//! Notices when the sensors go against what is expected, and which one is to blame.

use cogflow_drivers::Sensor;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::terms::dot;
use super::{FlowState, PerSensor, Posterior, Triple};

/// An expectation that is weaker than this cannot be contradicted.
const FIRM_EXPECTATION: f64 = 0.5;

/// A sensor objects when it makes agreement with the expected state this much less likely.
const OBJECTION: f64 = 0.8;

/// The sensors, or one of them, show another state than difficulty and skill call for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Contradiction {
    /// The sensor without which the contradiction would go away. With none, the sensors agree
    /// with each other or only one is working, and it may be the expectation that is wrong.
    pub suspect: Option<Sensor>,
}

/// `views` holds what each working sensor would conclude alone, and `prior` what none would.
pub(super) fn find(
    expected: Triple,
    verdict: Option<FlowState>,
    views: &PerSensor<Option<Triple>>,
    prior: Triple,
) -> Option<Contradiction> {
    let expectation = Posterior::from(expected);
    let state = expectation.likeliest();
    if expectation.of(state) < FIRM_EXPECTATION {
        return None;
    }
    let support = (views.entries()).filter_map(|(sensor, view)| {
        Some((sensor, dot((*view)?, expected) / dot(prior, expected)))
    });
    let weakest = support.clone().min_by(|a, b| a.1.total_cmp(&b.1));
    let suspect = weakest.and_then(|(suspect, own)| {
        let others = support.filter(|&(sensor, _)| sensor != suspect);
        let others: f64 = others.map(|(_, support)| support).product();
        (own < OBJECTION && others > 1.0).then_some(suspect)
    });
    let differs = verdict.is_some_and(|verdict| verdict != state);
    (differs || suspect.is_some()).then_some(Contradiction { suspect })
}
