//! The analysers on synthetic signals with known answers. checks/ scores them on real ones.

mod eeg;
mod gsr;
mod ppg;
mod robustness;
mod support;
