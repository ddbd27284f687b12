//! Virtual participants and devices, for demos, tests and tutors' authors.
//!
//! A [`Scenario`] says what a synthetic person feels and which devices fail. Either a [`Rig`]
//! plays it in real time on ptys and pipes, or [`record`] turns it into a session at full speed.

mod device;
mod folder;
mod person;
mod port;
mod record;
mod rig;
mod scenario;
mod tone;

pub use record::record;
pub use rig::{Rig, Tally};
pub use scenario::{Fault, Mood, Scenario, Step};
