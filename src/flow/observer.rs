//! The belief that comes from the sensors alone.

use cogflow_bayes::Query;
use cogflow_drivers::Sensor;

use super::roles::Roles;
use super::terms::EVEN;
use super::{Evidence, Model, Observation, PerSensor, Triple};

/// Follows some of the sensors from second to second.
///
/// In a dynamic model this is forward filtering: last second's belief about load is all that the
/// past has to say, and it enters the network as evidence on `previous_load`.
#[derive(Clone, Debug)]
pub struct Observer {
    query: Query,
    roles: Roles,
    load: Option<Triple>,
}

impl Observer {
    /// Starts from the model's prior.
    pub fn new(model: &Model) -> Self {
        Self {
            query: Query::new(&model.tree),
            roles: model.roles.clone(),
            load: model.roles.memory.map(|memory| memory.prior),
        }
    }

    /// Advances a second under all the sensors, and gives the belief about the observed state.
    pub fn observe(&mut self, evidence: &Evidence, observation: &Observation) -> Triple {
        self.advance(&PerSensor::from_fn(|sensor| {
            evidence.likelihood(sensor, observation)
        }))
    }

    pub(super) fn advance(&mut self, likelihoods: &PerSensor<Option<Triple>>) -> Triple {
        self.query.clear();
        for sensor in Sensor::ALL {
            if let Some(likelihood) = &likelihoods[sensor] {
                self.query
                    .set_likelihood(self.roles.sensors[sensor], likelihood);
            }
        }
        if let Some((memory, load)) = self.roles.memory.zip(self.load) {
            let weights = [0, 1, 2].map(|level| load[level] / memory.prior[level]);
            self.query.set_likelihood(memory.previous_load, &weights);
            self.load = Some(self.marginal(memory.load));
        }
        self.marginal(self.roles.observed)
    }

    /// The belief about hidden load, in a model that has it.
    pub(super) fn load(&self) -> Option<Triple> {
        self.load
    }

    /// An edited network may rule out what the sensors show. Then nothing is known.
    fn marginal(&mut self, node: usize) -> Triple {
        self.query
            .marginal(node)
            .map_or(EVEN, |p| [p[0], p[1], p[2]])
    }
}
