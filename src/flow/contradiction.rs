//! Notices when the sensors go against what is expected, and which one is to blame.

use cogflow_drivers::Sensor;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::terms::peak;
use super::{FlowState, PerSensor, Posterior, Triple};

/// An expectation that is weaker than this cannot be contradicted.
const FIRM_EXPECTATION: f64 = 0.5;

/// A sensor objects when it finds the expected state this much less likely than another.
const OBJECTION: f64 = 0.6;

/// The sensors, or one of them, show another state than difficulty and skill call for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Contradiction {
    /// The sensor without which the contradiction would go away. With none, the sensors agree
    /// with each other or only one is working, and it may be the expectation that is wrong.
    pub suspect: Option<Sensor>,
}

/// `views` holds each working sensor's own odds on the states.
pub(super) fn find(
    expected: Posterior,
    verdict: Option<FlowState>,
    views: &PerSensor<Option<Triple>>,
) -> Option<Contradiction> {
    let state = expected.likeliest();
    if expected.of(state) < FIRM_EXPECTATION {
        return None;
    }
    let index = state.load().index();
    let views = views
        .entries()
        .filter_map(|(sensor, view)| Some((sensor, (*view)?)));
    let others_agree = |suspect: Sensor| {
        let others = views
            .clone()
            .filter(|&(sensor, _)| sensor != suspect)
            .map(|(_, view)| view);
        let joined = others.reduce(|a, b| [0, 1, 2].map(|i| a[i] * b[i]));
        joined.is_some_and(|odds| peak(odds) == index)
    };
    let suspect = (views.clone())
        .map(|(sensor, view)| (sensor, view[index] / view[peak(view)]))
        .filter(|&(sensor, support)| support < OBJECTION && others_agree(sensor))
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(sensor, _)| sensor);
    let differs = verdict.is_some_and(|verdict| verdict != state);
    (differs || suspect.is_some()).then_some(Contradiction { suspect })
}
