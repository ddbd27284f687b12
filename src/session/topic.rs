//! The MCAP channels of a session. Their ids are part of the format.

use cogflow_drivers::Sensor;

const IDS_PER_SENSOR: u16 = 1000;
const FIRST_WIRE_ID: u16 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Topic {
    Header,
    Events,
    Ticks,
    States,
    Link(Sensor),
    Samples(Sensor),
    /// A link's channel 0, or one of its further BLE characteristics.
    Wire(Sensor, u8),
}

impl Topic {
    pub fn id(self) -> u16 {
        let first_of = |sensor| {
            IDS_PER_SENSOR
                * match sensor {
                    Sensor::Eeg => 1,
                    Sensor::Gsr => 2,
                    Sensor::Ppg => 3,
                }
        };
        match self {
            Self::Header => 1,
            Self::Events => 2,
            Self::Ticks => 3,
            Self::States => 4,
            Self::Link(sensor) => first_of(sensor),
            Self::Samples(sensor) => first_of(sensor) + 1,
            Self::Wire(sensor, channel) => first_of(sensor) + FIRST_WIRE_ID + u16::from(channel),
        }
    }

    pub fn from_id(id: u16) -> Option<Self> {
        let Some(index) = (id / IDS_PER_SENSOR).checked_sub(1) else {
            let shared = [Self::Header, Self::Events, Self::Ticks, Self::States];
            return shared.into_iter().find(|topic| topic.id() == id);
        };
        let sensor = *Sensor::ALL.get(usize::from(index))?;
        Some(match id % IDS_PER_SENSOR {
            0 => Self::Link(sensor),
            1 => Self::Samples(sensor),
            wire => Self::Wire(sensor, wire.checked_sub(FIRST_WIRE_ID)?.try_into().ok()?),
        })
    }

    pub fn name(self) -> String {
        match self {
            Self::Header => "/session".into(),
            Self::Events => "/events".into(),
            Self::Ticks => "/ticks".into(),
            Self::States => "/states".into(),
            Self::Link(sensor) => format!("/{sensor}/link"),
            Self::Samples(sensor) => format!("/{sensor}/samples"),
            Self::Wire(sensor, 0) => format!("/{sensor}/wire"),
            Self::Wire(sensor, channel) => format!("/{sensor}/wire/{channel}"),
        }
    }

    pub fn encoding(self) -> &'static str {
        match self {
            Self::Samples(_) => "cogflow.block",
            Self::Wire(..) => "application/octet-stream",
            _ => "json",
        }
    }
}
