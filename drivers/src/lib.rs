//! Sensor drivers. This first cut fixes the types only.
#![allow(missing_docs)]

mod message;
mod moment;
mod sensor;

use std::{path::Path, time::Duration};

pub use message::{Contact, Health, Input, InputEvent, Output, Stats};
pub use moment::Moment;
pub use sensor::Sensor;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Format {
    protocol: String,
}
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceConfig {
    driver: String,
}
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);
impl DeviceConfig {
    pub fn sensor(&self) -> Sensor {
        unimplemented!()
    }
    pub fn resolve_paths(&mut self, _base: &Path) {}
    pub fn from_flag(_: Sensor, _: &str) -> Result<Self, ConfigError> {
        unimplemented!()
    }
    pub fn endpoint(&self) -> String {
        unimplemented!()
    }
    pub fn delay(&self) -> Duration {
        Duration::ZERO
    }
}
pub struct Stream(Stats);
impl Stream {
    pub fn new(_delay: Duration) -> Self {
        Self(Stats::default())
    }
    pub fn handle(&mut self, _: &Input, _: &mut Vec<Output>) {}
    pub fn stats(&self) -> Stats {
        self.0.clone()
    }
}
pub trait Sink: Send + 'static {
    fn accept(&mut self, epoch: u64, input: Input, outputs: &[Output], stats: &Stats);
}
pub async fn run(_: DeviceConfig, _: tokio::sync::watch::Receiver<u64>, _: impl Sink) {}
