//! Where a driver's data forks: to the recorder, to the ring, and to `samples` subscribers.

use std::sync::{Arc, Mutex};

use cogflow_drivers::{DeviceConfig, Input, Output, Sensor, Sink, Stats};
use rtrb::{Consumer, Producer, RingBuffer};

use super::recorder::Inlet;
use crate::protocol::{Message, SensorCounters, Topic};
use crate::server::{Hub, Line};
use crate::session::Record;
use crate::station::{Feed, Pipeline, Timeline};

/// The station's current epoch, which is new with each pipeline, and its clock.
pub(super) type Current = Arc<Mutex<(u64, Timeline)>>;

const POISONED: &str = "a panic aborts the process";

/// The driver's end. Nothing in it waits.
pub(super) struct Tap {
    place: Place,
    sensor: Sensor,
    ring: Producer<Item>,
    counters: Arc<Mutex<SensorCounters>>,
    epoch: u64,
    timeline: Option<Timeline>,
    number: u32,
    overflows: u64,
    feed: Feed,
}

/// What the taps of one station have in common.
#[derive(Clone)]
pub(super) struct Place {
    pub index: usize,
    pub name: String,
    pub hub: Arc<Hub>,
    pub inlet: Inlet,
    pub current: Current,
}

/// The compute thread's end.
pub(super) struct Intake {
    pub sensor: Sensor,
    /// The number of the last input that the pipeline has had.
    pub seen: u32,
    ring: Consumer<Item>,
    counters: Arc<Mutex<SensorCounters>>,
}

enum Item {
    /// Heads the outputs of one input. They enter the ring together.
    Input {
        epoch: u64,
        number: u32,
    },
    Output(Output),
}

pub(super) fn connect(device: &DeviceConfig, place: Place) -> (Tap, Intake) {
    let sensor = device.sensor();
    // At least 8 s, even from a link that gives one sample a read.
    let (producer, consumer) = RingBuffer::new(if sensor == Sensor::Eeg { 8192 } else { 4096 });
    let counters = SensorCounters {
        endpoint: device.endpoint(),
        stats: Stats::default(),
        ring_overflows: 0,
    };
    let counters = Arc::new(Mutex::new(counters));
    let tap = Tap {
        place,
        sensor,
        ring: producer,
        counters: counters.clone(),
        epoch: 0,
        timeline: None,
        number: 0,
        overflows: 0,
        feed: Feed::default(),
    };
    (
        tap,
        Intake {
            sensor,
            seen: 0,
            ring: consumer,
            counters,
        },
    )
}

impl Sink for Tap {
    fn accept(&mut self, epoch: u64, input: Input, outputs: &[Output], stats: &Stats) {
        let (sensor, place) = (self.sensor, &self.place);
        if epoch != self.epoch {
            let (current, timeline) = *place.current.lock().expect(POISONED);
            self.timeline = (current == epoch).then_some(timeline);
            (self.epoch, self.number, self.overflows, self.feed) = (epoch, 0, 0, Feed::default());
        }
        if let Some(timeline) = &self.timeline
            && place.hub.is_wanted(place.index, Topic::Samples)
        {
            for run in
                self.feed
                    .messages((&place.name, sensor), timeline, stats.true_rate_hz, outputs)
            {
                place
                    .hub
                    .publish(&[Line::new(place.index, &Message::Samples(run))]);
            }
        }

        // The log comes first, so that a tick never stands in it before an input that it saw.
        self.number = self.number.wrapping_add(1);
        let room = self
            .ring
            .write_chunk_uninit(1 + Feed::MAX_RESTATED + outputs.len());
        let fits = room.is_ok();
        if fits == self.feed.is_overflowing() {
            place.inlet.record(epoch, Record::Overflow(sensor, !fits));
        }
        place.inlet.record(
            epoch,
            Record::Input {
                sensor,
                number: self.number,
                input,
            },
        );
        let admitted = self
            .feed
            .admit(outputs, fits)
            .chain(outputs.iter().cloned())
            .map(Item::Output);
        match room {
            Ok(room) => {
                room.fill_from_iter(
                    std::iter::once(Item::Input {
                        epoch,
                        number: self.number,
                    })
                    .chain(admitted),
                );
            }
            Err(_) => self.overflows += 1,
        }

        let mut counters = self.counters.lock().expect(POISONED);
        counters.stats.clone_from(stats);
        counters.ring_overflows = self.overflows;
    }
}

impl Intake {
    /// Empties the ring into the pipeline, dropping what belongs to an earlier one.
    pub fn drain(&mut self, current: u64, pipeline: &mut Pipeline) {
        let items = self
            .ring
            .read_chunk(self.ring.slots())
            .expect("that many are there");
        let mut is_current = false;
        let outputs = items.into_iter().filter_map(|item| match item {
            Item::Input { epoch, number } => {
                is_current = epoch == current;
                if is_current {
                    self.seen = number;
                }
                None
            }
            Item::Output(output) => is_current.then_some(output),
        });
        pipeline.handle_outputs(self.sensor, outputs);
    }

    pub fn counters(&self) -> SensorCounters {
        self.counters.lock().expect(POISONED).clone()
    }
}
