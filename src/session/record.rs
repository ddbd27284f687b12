//! The records of a session, and their bytes.

use std::borrow::Cow;
use std::sync::Arc;

use cogflow_drivers::{Format, Health, Input, InputEvent, Moment, Sensor};
use serde::{Deserialize, Serialize};

use super::Block;
use super::topic::Topic;
use crate::protocol::EventMessage;
use crate::station::{Tick, Timeline};

/// One entry of the log.
#[derive(Clone)]
pub enum Record {
    /// What a driver got from its link.
    Input {
        /// Whose link.
        sensor: Sensor,
        /// Counts the sensor's inputs from 1, modulo 2^32.
        number: u32,
        /// The input.
        input: Input,
    },
    /// Imported samples.
    Block {
        /// Whose samples.
        sensor: Sensor,
        /// Counts like the number of an input.
        number: u32,
        /// The samples.
        block: Box<Block>,
    },
    /// Whether the sensor's next inputs found the ring full, and so missed the pipeline.
    Overflow(Sensor, bool),
    /// Repeats how a link stands, for a reader that has skipped damage.
    Reminder(Sensor, Box<Link>),
    /// An event, as it was published.
    Event(Box<EventMessage>),
    /// A tick of the pipeline.
    Tick(Box<Tick>),
    /// The line that subscribers got for the last tick.
    State(Arc<[u8]>),
}

/// How a link stands.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub(super) format: Option<Format>,
    pub(super) health: Option<Health>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum LinkNote {
    Opened(Format),
    Health(Health),
    Overflow(bool),
    Reminder(Link),
}

/// A record as an MCAP message.
pub(super) struct Encoded<'a> {
    pub topic: Topic,
    pub sequence: u32,
    /// `None` for a record that takes the time of the one before.
    pub at: Option<Moment>,
    pub data: Cow<'a, [u8]>,
}

impl Record {
    pub(super) fn encode(&self, timeline: &Timeline) -> Encoded<'_> {
        let (topic, sequence, at, data) = match self {
            Self::Input {
                sensor,
                number,
                input,
            } => {
                let (topic, data) = match &input.event {
                    InputEvent::Bytes { channel, data } => {
                        (Topic::Wire(*sensor, *channel), data.into())
                    }
                    InputEvent::Opened(format) => (
                        Topic::Link(*sensor),
                        json(&LinkNote::Opened(format.clone())),
                    ),
                    InputEvent::Health(health) => (
                        Topic::Link(*sensor),
                        json(&LinkNote::Health(health.clone())),
                    ),
                };
                (topic, *number, Some(input.at), data)
            }
            Self::Block {
                sensor,
                number,
                block,
            } => {
                let at = timeline.origin.offset_by(block.start_s);
                (
                    Topic::Samples(*sensor),
                    *number,
                    Some(at),
                    block.to_bytes().into(),
                )
            }
            Self::Overflow(sensor, is_full) => (
                Topic::Link(*sensor),
                0,
                None,
                json(&LinkNote::Overflow(*is_full)),
            ),
            Self::Reminder(sensor, link) => (
                Topic::Link(*sensor),
                0,
                None,
                json(&LinkNote::Reminder((**link).clone())),
            ),
            Self::Event(event) => (Topic::Events, 0, None, json(event)),
            Self::Tick(tick) => (Topic::Ticks, 0, Some(tick.at), json(tick)),
            Self::State(line) => (Topic::States, 0, None, line.trim_ascii_end().into()),
        };
        Encoded {
            topic,
            sequence,
            at,
            data,
        }
    }

    /// `None` for a message that is no record, such as the header.
    pub(super) fn decode(
        topic: Topic,
        number: u32,
        at: Moment,
        data: Vec<u8>,
    ) -> anyhow::Result<Option<Self>> {
        let input = |sensor, event| Self::Input {
            sensor,
            number,
            input: Input { at, event },
        };
        Ok(Some(match topic {
            Topic::Header => return Ok(None),
            Topic::Events => Self::Event(serde_json::from_slice(&data)?),
            Topic::Ticks => Self::Tick(serde_json::from_slice(&data)?),
            Topic::States => Self::State(data.into()),
            Topic::Wire(sensor, channel) => input(sensor, InputEvent::Bytes { channel, data }),
            Topic::Samples(sensor) => Self::Block {
                sensor,
                number,
                block: Box::new(Block::from_bytes(&data)?),
            },
            Topic::Link(sensor) => match serde_json::from_slice(&data)? {
                LinkNote::Opened(format) => input(sensor, InputEvent::Opened(format)),
                LinkNote::Health(health) => input(sensor, InputEvent::Health(health)),
                LinkNote::Overflow(is_full) => Self::Overflow(sensor, is_full),
                LinkNote::Reminder(link) => Self::Reminder(sensor, Box::new(link)),
            },
        }))
    }
}

impl Link {
    pub(super) fn follow(&mut self, event: &InputEvent) {
        match event {
            InputEvent::Opened(format) => self.format = Some(format.clone()),
            InputEvent::Health(health) => self.health = Some(health.clone()),
            InputEvent::Bytes { .. } => {}
        }
    }
}

pub(super) fn json(value: &impl Serialize) -> Cow<'static, [u8]> {
    serde_json::to_vec(value)
        .expect("records have only string keys")
        .into()
}
