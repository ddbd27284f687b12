//! Makes a session without a clock, from imported samples or simulated wire bytes.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use cogflow_drivers::{Input, Sensor, Stream};
use tempfile::NamedTempFile;

use super::scribe::{Item, Scribe};
use super::{Block, Header, Record};
use crate::flow::Model;
use crate::private;
use crate::protocol::{Event, Recording, SessionSummary};
use crate::station::{Pipeline, Tick, Timeline};

const TICKS_PER_CHUNK: u64 = 30;
/// Through a longer gap the states stop, as they do while a live machine is suspended.
const MAX_EMPTY_TICKS: f64 = 600.0;

/// Runs the live pipeline over blocks and events given in order of time, and writes the session.
/// The file appears only when [`Self::finish`] succeeds.
pub struct Builder {
    path: PathBuf,
    draft: NamedTempFile,
    scribe: Scribe,
    items: Vec<Item>,
    pipeline: Pipeline,
    timeline: Timeline,
    /// Samples that lie beyond the next tick.
    waiting: [Vec<Block>; 3],
    streams: [Stream; 3],
    numbers: [u32; 3],
    seq: u64,
    next_tick_s: f64,
    end_s: f64,
}

impl Builder {
    /// Starts a session at `path`, where there must be no file yet.
    pub fn create(path: &Path, header: &Header, model: Arc<Model>) -> anyhow::Result<Self> {
        ensure!(
            !path.exists(),
            "{} exists already; choose another name",
            path.display()
        );
        let draft = private::draft_of(path).with_context(|| cannot_write(path))?;
        let file = (draft.as_file().try_clone()).with_context(|| cannot_write(path))?;
        Ok(Self {
            path: path.to_owned(),
            draft,
            scribe: Scribe::start(file, header),
            items: Vec::new(),
            pipeline: header.pipeline(model),
            timeline: header.timeline,
            waiting: Default::default(),
            streams: Sensor::ALL.map(|sensor| header.stream(sensor)),
            numbers: [0; 3],
            seq: 0,
            next_tick_s: 1.0,
            end_s: 0.0,
        })
    }

    /// Adds samples. Blocks come in order of their start; each is split at whole seconds, so
    /// that no state knows its future.
    pub fn samples(&mut self, sensor: Sensor, block: Block) -> anyhow::Result<()> {
        self.advance_to(block.start_s)?;
        self.end_s = self
            .end_s
            .max(block.start_s + block.period_s * block.values.len() as f64);
        self.waiting[sensor.index()].push(block);
        Ok(())
    }

    /// Adds what a link gave. Inputs come in order of their arrival.
    pub fn input(&mut self, sensor: Sensor, input: Input) -> anyhow::Result<()> {
        let elapsed_s = self.timeline.elapsed_s(input.at);
        self.advance_to(elapsed_s)?;
        self.end_s = self.end_s.max(elapsed_s);
        let mut outputs = Vec::new();
        self.streams[sensor.index()].handle(&input, &mut outputs);
        self.pipeline.handle_outputs(sensor, outputs);
        let number = self.next_number(sensor);
        self.push(Record::Input {
            sensor,
            number,
            input,
        });
        Ok(())
    }

    /// Adds an event at a time in seconds since the session began. Times inside a label are
    /// Unix seconds.
    pub fn event(&mut self, elapsed_s: f64, event: Event) -> anyhow::Result<()> {
        self.advance_to(elapsed_s)?;
        self.log(elapsed_s, event);
        Ok(())
    }

    /// Where the samples so far end, in seconds since the session began.
    pub fn end_s(&self) -> f64 {
        self.end_s
    }

    /// Computes the last states. Events may still follow, and do not lengthen the session.
    pub fn end_samples(&mut self) -> anyhow::Result<()> {
        // Rounded times can leave a whole last second short by a sample or so.
        self.advance_to(self.end_s + 0.01)?;
        self.deliver(f64::INFINITY);
        self.next_tick_s = f64::INFINITY;
        Ok(())
    }

    /// Puts the file in place.
    pub fn finish(mut self) -> anyhow::Result<SessionSummary> {
        self.end_samples()?;
        self.write_chunk()?;
        let written =
            (self.scribe.finish()).and_then(|()| Ok(self.draft.persist_noclobber(&self.path)?));
        written.with_context(|| cannot_write(&self.path))?;
        Ok(self.pipeline.summary())
    }

    fn advance_to(&mut self, elapsed_s: f64) -> anyhow::Result<()> {
        while self.next_tick_s <= elapsed_s {
            let duration_s = (elapsed_s - self.next_tick_s).floor();
            if self.next_tick_s > self.end_s + MAX_EMPTY_TICKS && duration_s > 0.0 {
                self.next_tick_s += duration_s;
                self.log(self.next_tick_s, Event::Paused { duration_s });
            }
            self.tick();
            if self.seq.is_multiple_of(TICKS_PER_CHUNK) {
                self.write_chunk()?;
            }
        }
        Ok(())
    }

    fn tick(&mut self) {
        let elapsed_s = self.next_tick_s;
        self.deliver(elapsed_s);
        let tick = Tick {
            at: self.timeline.origin + Duration::from_secs_f64(elapsed_s),
            seq: self.seq,
            seen: self.numbers,
            recording: Recording::On,
            warning: None,
        };
        let second = self.pipeline.tick(&tick);
        self.push(Record::Tick(Box::new(tick)));
        self.items.push(Item::State(second.state));
        if let Some(baseline) = second.new_baseline {
            self.log(elapsed_s, Event::BaselineTaken { baseline });
        }
        self.seq += 1;
        self.next_tick_s += 1.0;
    }

    /// Passes on the samples from before `until_s`.
    fn deliver(&mut self, until_s: f64) {
        for sensor in Sensor::ALL {
            for mut block in std::mem::take(&mut self.waiting[sensor.index()]) {
                self.waiting[sensor.index()].extend(block.split_off(until_s));
                if block.values.is_empty() {
                    continue;
                }
                let number = self.next_number(sensor);
                self.pipeline
                    .handle_outputs(sensor, block.outputs(&self.timeline));
                self.push(Record::Block {
                    sensor,
                    number,
                    block: Box::new(block),
                });
            }
        }
    }

    fn next_number(&mut self, sensor: Sensor) -> u32 {
        let number = &mut self.numbers[sensor.index()];
        *number = number.wrapping_add(1);
        *number
    }

    fn log(&mut self, elapsed_s: f64, event: Event) {
        self.pipeline.handle_event(&event);
        let message = self
            .pipeline
            .subject()
            .message(self.timeline.origin_unix_s() + elapsed_s, event);
        self.push(Record::Event(Box::new(message)));
    }

    fn push(&mut self, record: Record) {
        self.items.push(Item::Record(record));
    }

    fn write_chunk(&mut self) -> anyhow::Result<()> {
        let items = std::mem::take(&mut self.items);
        self.scribe
            .write(items)
            .with_context(|| cannot_write(&self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
