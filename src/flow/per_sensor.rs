use std::ops::{Index, IndexMut};

use cogflow_drivers::Sensor;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One value for each sensor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PerSensor<T> {
    /// For EEG.
    pub eeg: T,
    /// For skin conductance.
    pub gsr: T,
    /// For the pulse.
    pub ppg: T,
}

impl<T> PerSensor<T> {
    /// Asks `value` for each sensor in turn.
    pub fn from_fn(value: impl FnMut(Sensor) -> T) -> Self {
        let [eeg, gsr, ppg] = Sensor::ALL.map(value);
        Self { eeg, gsr, ppg }
    }

    /// Each sensor with its value.
    pub fn entries(&self) -> impl Iterator<Item = (Sensor, &T)> + Clone {
        Sensor::ALL
            .into_iter()
            .map(|sensor| (sensor, &self[sensor]))
    }
}

impl<T> Index<Sensor> for PerSensor<T> {
    type Output = T;

    fn index(&self, sensor: Sensor) -> &T {
        match sensor {
            Sensor::Eeg => &self.eeg,
            Sensor::Gsr => &self.gsr,
            Sensor::Ppg => &self.ppg,
        }
    }
}

impl<T> IndexMut<Sensor> for PerSensor<T> {
    fn index_mut(&mut self, sensor: Sensor) -> &mut T {
        match sensor {
            Sensor::Eeg => &mut self.eeg,
            Sensor::Gsr => &mut self.gsr,
            Sensor::Ppg => &mut self.ppg,
        }
    }
}
