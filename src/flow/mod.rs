//! From features to a belief about flow, boredom and anxiety. Nothing here reads a clock.
//!
//! Each second an [`Estimator`] measures the features against the participant's baseline, turns
//! the changes into soft evidence, propagates that through a [`Model`]'s network, and sets the
//! result beside what difficulty and skill would lead one to expect.

mod baseline;
mod contradiction;
mod debounce;
mod estimate;
mod estimator;
mod evidence;
mod expectation;
mod indicator;
mod model;
mod observer;
mod per_sensor;
mod roles;
mod terms;
#[cfg(test)]
mod tests;

pub use baseline::{Baseline, BaselineSource, BaselineStatus, Observation};
pub use contradiction::Contradiction;
pub use estimate::{Estimate, Outcome, Status};
pub use estimator::{Estimator, Settings};
pub use evidence::{Band, Cuts, Evidence, Score, Term};
pub use expectation::Advice;
pub use indicator::Indicator;
pub use model::{Model, Origin, SHIPPED, read_network};
pub use observer::Observer;
pub use per_sensor::PerSensor;
pub use terms::{Context, FlowState, Level, Levels, Posterior, Triple, Verdict};
