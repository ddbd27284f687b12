//! Plays a session back through the same decoders and pipeline as a live run.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use cogflow_drivers::{Input, InputEvent, Moment, Output, Sensor, Stream};

use super::read_ahead::ReadAhead;
use super::reader::{Found, Reader, read_header};
use super::record::Link;
use super::{Header, Notes, Record};
use crate::flow::Model;
use crate::protocol::{Event, EventMessage, Participant, Samples, SessionSummary};
use crate::station::{Feed, Pipeline, Second, Tick};

/// Reads a session step by step, in constant memory. Damage is skipped and logged.
pub struct Playback {
    path: PathBuf,
    header: Header,
    records: ReadAhead,
    losses: Vec<String>,
    notes: Notes,
    pipeline: Option<Pipeline>,
    lanes: [Lane; 3],
    /// Whose input the last step was.
    last_input: Option<Sensor>,
}

/// One thing that happened in a session.
pub enum Step<'a> {
    /// What one input decoded to: every sample, whatever its quality.
    Outputs {
        /// Whose input.
        sensor: Sensor,
        /// When it arrived.
        at: Moment,
        /// What it held.
        outputs: &'a [Output],
    },
    /// An event. Labels that were added later come last.
    Event(Box<EventMessage>),
    /// The JSON of a state as subscribers got it; it parses as a `Message` or a `State`.
    Published(Arc<[u8]>),
    /// A second, computed again. It comes just before the published one.
    Tick(Box<Second>),
}

/// One sensor's way to the pipeline.
struct Lane {
    stream: Stream,
    feed: Feed,
    is_ring_full: bool,
    last_number: u32,
    link: Link,
    /// Something was lost, so the decoder may be in mid-frame or on the wrong protocol.
    needs_restart: bool,
    /// An input can be logged before a tick and yet reach the pipeline after it.
    waiting: Vec<Output>,
    /// The number of each input in `waiting`, and how many outputs it has there.
    waiting_inputs: VecDeque<(u32, usize)>,
    /// Where the outputs of the latest input start in `waiting`.
    latest: usize,
}

impl Playback {
    /// Opens a session to compute its states again, under `model` or else its own.
    pub fn open(path: &Path, model: Option<Arc<Model>>) -> anyhow::Result<Self> {
        let mut playback = Self::as_recorded(path)?;
        let header = playback.header();
        let model = match model {
            Some(model) => model,
            None => Model::from_text(&header.model.name, &header.model.text)
                .with_context(|| format!("cannot load the model stored in {}", path.display()))?
                .into(),
        };
        playback.pipeline = Some(header.pipeline(model));
        Ok(playback)
    }

    /// Opens a session without computing anything: there will be no [`Step::Tick`].
    pub fn as_recorded(path: &Path) -> anyhow::Result<Self> {
        let header = read_header(path)?;
        let lanes = Sensor::ALL.map(|sensor| Lane::new(header.stream(sensor)));
        let mut notes = Notes::load(path)?;
        notes.labels.reverse();
        Ok(Self {
            path: path.to_owned(),
            records: ReadAhead::start(Reader::open(path, header.timeline)?),
            header,
            losses: Vec::new(),
            notes,
            pipeline: None,
            lanes,
            last_input: None,
        })
    }

    /// The session's header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Who was recorded, whether named at the start or later.
    pub fn participant(&self) -> Option<&Participant> {
        self.notes.participant_of(self.header())
    }

    /// How many bytes of the file have been read.
    pub fn position(&self) -> u64 {
        self.records.position
    }

    /// What could not be read so far, a sentence each.
    pub fn losses(&self) -> &[String] {
        &self.losses
    }

    /// The quality of what has been computed so far.
    pub fn summary(&self) -> Option<SessionSummary> {
        self.pipeline.as_ref().map(Pipeline::summary)
    }

    /// The `samples` messages of the last step.
    pub fn samples(&self) -> Vec<Samples> {
        let Some(sensor) = self.last_input else {
            return Vec::new();
        };
        let (lane, header) = (&self.lanes[sensor.index()], self.header());
        let true_rate_hz = lane.stream.stats().true_rate_hz;
        lane.feed.messages(
            (&header.station, sensor),
            &header.timeline,
            true_rate_hz,
            &lane.waiting[lane.latest..],
        )
    }

    /// The next step, or `None` at the end.
    pub fn next_step(&mut self) -> anyhow::Result<Option<Step<'_>>> {
        self.pass_outputs_on();
        let timeline = self.header().timeline;
        let (sensor, at) = loop {
            match self.next_record()? {
                Some(Record::Input {
                    sensor,
                    number,
                    input,
                }) => {
                    self.begin_input(sensor, number, input.at);
                    let lane = &mut self.lanes[sensor.index()];
                    if std::mem::take(&mut lane.needs_restart) {
                        lane.restart(self.header.stream(sensor), input.at);
                    }
                    lane.link.follow(&input.event);
                    lane.stream.handle(&input, &mut lane.waiting);
                    break (sensor, input.at);
                }
                Some(Record::Block {
                    sensor,
                    number,
                    mut block,
                }) => {
                    let at = timeline.origin.offset_by(block.start_s);
                    if self.begin_input(sensor, number, at) {
                        block.segment_rate_hz.get_or_insert(block.period_s.recip());
                    }
                    self.lanes[sensor.index()]
                        .waiting
                        .extend(block.outputs(&timeline));
                    break (sensor, at);
                }
                Some(Record::Overflow(sensor, is_full)) => {
                    self.lanes[sensor.index()].is_ring_full = is_full;
                }
                Some(Record::Reminder(sensor, link)) => self.lanes[sensor.index()].remind(*link),
                Some(Record::Event(message)) => return Ok(Some(self.on_event(message))),
                Some(Record::State(json)) => return Ok(Some(Step::Published(json))),
                Some(Record::Tick(tick)) => {
                    if let Some(second) = self.on_tick(&tick) {
                        return Ok(Some(Step::Tick(Box::new(second))));
                    }
                }
                None => {
                    self.deliver(None);
                    let Some(label) = self.notes.labels.pop() else {
                        return Ok(None);
                    };
                    let message = self
                        .header()
                        .subject()
                        .message(label.to, Event::Label(label));
                    return Ok(Some(self.on_event(Box::new(message))));
                }
            }
        };
        let lane = &self.lanes[sensor.index()];
        Ok(Some(Step::Outputs {
            sensor,
            at,
            outputs: &lane.waiting[lane.latest..],
        }))
    }

    fn next_record(&mut self) -> anyhow::Result<Option<Record>> {
        while let Some(found) = self.records.next().transpose()? {
            match found {
                Found::Record(record) => return Ok(Some(record)),
                Found::Loss(loss) => self.report_loss(loss),
            }
        }
        Ok(None)
    }

    fn report_loss(&mut self, loss: String) {
        tracing::warn!("{}: {loss}", self.path.display());
        self.losses.push(loss);
    }

    /// Says whether inputs are missing before this one.
    fn begin_input(&mut self, sensor: Sensor, number: u32, at: Moment) -> bool {
        self.last_input = Some(sensor);
        let lane = &mut self.lanes[sensor.index()];
        lane.latest = lane.waiting.len();
        let missing = number
            .wrapping_sub(std::mem::replace(&mut lane.last_number, number))
            .wrapping_sub(1);
        if missing > 0 {
            lane.needs_restart = true;
            let elapsed_s = self.header().timeline.elapsed_s(at);
            self.report_loss(format!(
                "{missing} {sensor} reads are missing before {elapsed_s:.1} s"
            ));
        }
        missing > 0
    }

    /// Does to the last step's outputs what the ring did.
    fn pass_outputs_on(&mut self) {
        let Some(sensor) = self.last_input.take() else {
            return;
        };
        let lane = &mut self.lanes[sensor.index()];
        let restated = lane
            .feed
            .admit(&lane.waiting[lane.latest..], !lane.is_ring_full);
        if lane.is_ring_full || self.pipeline.is_none() {
            return lane.waiting.truncate(lane.latest);
        }
        for (index, output) in (lane.latest..).zip(restated) {
            lane.waiting.insert(index, output);
        }
        lane.waiting_inputs
            .push_back((lane.last_number, lane.waiting.len() - lane.latest));
    }

    fn on_event(&mut self, message: Box<EventMessage>) -> Step<'static> {
        if let Some(pipeline) = &mut self.pipeline {
            pipeline.handle_event(&message.event);
        }
        Step::Event(message)
    }

    fn on_tick(&mut self, tick: &Tick) -> Option<Second> {
        self.deliver(Some(tick.seen));
        Some(self.pipeline.as_mut()?.tick(tick))
    }

    /// Gives the pipeline the inputs up to `seen`, or all of them.
    fn deliver(&mut self, seen: Option<[u32; 3]>) {
        let Some(pipeline) = &mut self.pipeline else {
            return;
        };
        for (sensor, lane) in Sensor::ALL.into_iter().zip(&mut self.lanes) {
            let was_seen = |number: u32| {
                seen.is_none_or(|seen| seen[sensor.index()].wrapping_sub(number).cast_signed() >= 0)
            };
            let mut count = 0;
            while let Some((_, outputs)) = lane
                .waiting_inputs
                .pop_front_if(|(number, _)| was_seen(*number))
            {
                count += outputs;
            }
            pipeline.handle_outputs(sensor, lane.waiting.drain(..count));
        }
    }
}

impl Lane {
    fn new(stream: Stream) -> Self {
        Self {
            stream,
            feed: Feed::default(),
            is_ring_full: false,
            last_number: 0,
            needs_restart: false,
            link: Link::default(),
            waiting: Vec::new(),
            waiting_inputs: VecDeque::new(),
            latest: 0,
        }
    }

    fn remind(&mut self, link: Link) {
        self.needs_restart |= link != self.link;
        self.link = link;
    }

    fn restart(&mut self, fresh: Stream, at: Moment) {
        self.stream = fresh;
        let opened = self.link.format.clone().map(InputEvent::Opened);
        for event in opened
            .into_iter()
            .chain(self.link.health.clone().map(InputEvent::Health))
        {
            self.stream.handle(&Input { at, event }, &mut self.waiting);
        }
    }
}
