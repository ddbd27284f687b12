//! Drivers for EEG headsets, pulse oximeters, chest straps and skin-conductance sensors.
//!
//! [`run`] keeps the device of a [`DeviceConfig`] connected and hands everything that happens on
//! its link to a [`Sink`], both as the raw [`Input`] and as the timed [`Output`]s that a
//! [`Stream`] made of it. A `Stream` does no I/O and reads no clock, so stored inputs replay to
//! the same outputs. [`capture`] decodes files and [`discover`] lists what is plugged in.

pub mod capture;
mod config;
pub mod discover;
mod driver;
mod format;
mod link;
mod message;
mod moment;
mod options;
mod protocol;
mod sensor;
mod stream;
mod task;
mod timing;

pub use config::{ConfigError, DeviceConfig};
pub use format::Format;
pub use link::LinkError;
pub use message::{Contact, Health, Input, InputEvent, Output, Stats};
pub use moment::Moment;
pub use protocol::{cms50, esense, thinkgear};
pub use sensor::Sensor;
pub use stream::Stream;
pub use task::{Sink, run};
