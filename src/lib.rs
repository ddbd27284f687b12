//! The cogflow daemon and its tools.
//!
//! [`station::Pipeline`] turns decoded samples into a state a second, with [`flow`] as its model.
//! The [`daemon`] feeds it from live drivers, records to a [`session`] and publishes through the
//! [`server`]; [`replay`], [`import`] and [`training`] feed the same pipeline from files.
//! docs/architecture.md has the whole picture. The stable interfaces are the command line, the
//! config, the [`protocol`] and the file formats, not this library.

pub mod cli;
pub mod client;
pub mod config;
pub mod console;
pub mod daemon;
pub mod doctor;
pub mod export;
pub mod flow;
pub mod import;
pub mod lsl;
pub mod private;
pub mod protocol;
pub mod replay;
pub mod report;
pub mod server;
pub mod session;
pub mod simulate;
pub mod station;
pub mod termination;
pub mod training;
