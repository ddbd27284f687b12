//! The cogflow daemon and its tools.

pub mod cli;
pub mod console;
pub mod doctor;
pub mod export;
pub mod flow;
pub mod import;
pub mod lsl;
pub mod private;
pub mod protocol;
pub mod report;
pub mod session;
pub mod station;
pub mod simulate;
pub mod training;
