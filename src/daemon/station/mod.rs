//! A live station on the compute thread: its rings, its pipeline and its current session.

mod commands;
mod sessions;

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use cogflow_drivers::Moment;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tracing::Instrument;

use super::disk::Space;
use super::lifecycle::{Finding, Presence};
use super::memo::{Carried, Standing};
use super::recorder::{Inlet, Job};
use super::tap::{self, Current, Intake, Place};
use crate::config::{Config, StationConfig};
use crate::flow::Model;
use crate::protocol::{Event, Message, Recording, StationStatus};
use crate::server::{Hub, Line};
use crate::session::Record;
use crate::station::{History, Pipeline, Tick, Timeline};

/// What all stations have in common.
pub(super) struct Shared {
    pub config: Config,
    pub model: Arc<Model>,
    pub data_dir: PathBuf,
    pub hub: Arc<Hub>,
    pub space: Arc<Space>,
    pub started: Timeline,
}

pub(super) struct Station {
    index: usize,
    shared: Arc<Shared>,
    inlet: Inlet,
    intakes: Vec<Intake>,
    /// Rises with each new pipeline, and has the drivers start afresh with it.
    epoch: watch::Sender<u64>,
    current: Current,
    mode: Mode,
    pipeline: Pipeline,
    history: History,
    presence: Presence,
    seq: u64,
    /// The count of records lost before this session.
    unrecorded_before: u64,
    /// The last tick and its state, until they are logged.
    unlogged: Vec<Record>,
    finding: Finding,
    has_changed_standing: bool,
}

enum Mode {
    Recording {
        path: PathBuf,
        carried: Box<Carried>,
    },
    AwaitingContact,
    Stopped,
}

impl Station {
    /// Starts the station's drivers, and carries on as `remembered` says after a crash.
    pub fn start(
        index: usize,
        shared: Arc<Shared>,
        inlet: Inlet,
        remembered: Option<Standing>,
        drivers: &mut JoinSet<()>,
    ) -> Self {
        let config = shared.config.stations[index].clone();
        let current = Arc::new(Mutex::new((0, shared.started)));
        let place = Place {
            index,
            name: config.name,
            hub: shared.hub.clone(),
            inlet: inlet.clone(),
            current: current.clone(),
        };
        let (taps, intakes): (Vec<_>, Vec<_>) = config
            .devices
            .values()
            .map(|device| tap::connect(device, place.clone()))
            .unzip();
        let mut station = Self {
            index,
            pipeline: sessions::unrecorded_pipeline(&shared, index),
            shared,
            inlet,
            intakes,
            epoch: watch::Sender::new(0),
            current,
            mode: Mode::Stopped,
            history: History::default(),
            presence: Presence::default(),
            seq: 0,
            unrecorded_before: 0,
            unlogged: Vec::new(),
            finding: Finding::Waiting,
            has_changed_standing: true,
        };
        station.begin_first(remembered);
        for (device, tap) in config.devices.into_values().zip(taps) {
            let driver = cogflow_drivers::run(device, station.epoch.subscribe(), tap);
            drivers
                .spawn(driver.instrument(tracing::info_span!("station", name = %station.name())));
        }
        station
    }

    pub fn name(&self) -> &str {
        &self.config().name
    }

    /// Moves what has arrived into the pipeline. When it does so makes no difference to a state.
    pub fn drain(&mut self) {
        for intake in &mut self.intakes {
            intake.drain(*self.epoch.borrow(), &mut self.pipeline);
        }
    }

    /// Computes the second that ends `at`. What can wait until `lines` are out is left to
    /// [`Self::after_tick`].
    pub fn tick(&mut self, at: Moment, lines: &mut Vec<Line>) {
        self.drain();
        let mut seen = [0; 3];
        for intake in &self.intakes {
            seen[intake.sensor.index()] = intake.seen;
        }
        let (recording, warning) = self.recording();
        let tick = Tick {
            at,
            seq: self.seq,
            seen,
            recording,
            warning,
        };
        self.seq += 1;

        let mut second = self.pipeline.tick(&tick);
        self.history.push(&second.state);
        self.finding = self
            .presence
            .observe(&second.state, self.shared.config.off_body_s);
        let new_baseline = second.new_baseline.take().map(|baseline| {
            self.pipeline
                .subject()
                .message(second.state.t, Event::BaselineTaken { baseline })
        });
        self.unlogged.push(Record::Tick(Box::new(tick)));
        for message in second.into_messages() {
            let line = Line::new(self.index, &message);
            if matches!(message, Message::State(_)) {
                self.unlogged.push(Record::State(line.bytes.clone()));
            }
            lines.push(line);
        }
        self.unlogged
            .extend(new_baseline.map(|message| Record::Event(Box::new(message))));
    }

    pub fn after_tick(&mut self, now: Moment) {
        for record in std::mem::take(&mut self.unlogged) {
            match record {
                Record::Event(message) => self.log_at(message.t, message.event),
                record => self.inlet.send(Job::Record(*self.epoch.borrow(), record)),
            }
        }
        self.follow_presence(now);
    }

    /// Notes a time without ticks.
    pub fn pause(&mut self, now: Moment, seconds: u32) {
        self.presence.pause(seconds);
        self.log(
            now,
            Event::Paused {
                duration_s: seconds.into(),
            },
        );
    }

    /// Applies an event, records it and publishes it.
    pub fn log(&mut self, now: Moment, event: Event) {
        self.log_at(self.pipeline.subject().timeline.unix_s(now), event);
    }

    fn log_at(&mut self, t: f64, event: Event) {
        self.pipeline.handle_event(&event);
        if let Mode::Recording { carried, .. } = &mut self.mode {
            self.has_changed_standing |= carried.follow(&event, self.pipeline.skill());
        }
        let message = Box::new(self.pipeline.subject().message(t, event));
        self.inlet.send(Job::Record(
            *self.epoch.borrow(),
            Record::Event(message.clone()),
        ));
        self.shared
            .hub
            .publish(&[Line::new(self.index, &Message::Event(message))]);
    }

    /// How the station stands, if that has changed since the last call.
    pub fn take_standing(&mut self) -> Option<Standing> {
        std::mem::take(&mut self.has_changed_standing).then(|| match &self.mode {
            Mode::Recording { carried, .. } => Standing::Recording {
                session: self.session_id(),
                carried: carried.clone(),
            },
            Mode::AwaitingContact => Standing::AwaitingContact,
            Mode::Stopped => Standing::Stopped,
        })
    }

    pub fn status(&self) -> StationStatus {
        let subject = self.pipeline.subject();
        StationStatus {
            name: subject.station.clone(),
            session: subject.session.clone(),
            participant: subject.participant.clone(),
            recording: self.recording().0,
            buffered_bytes: self.inlet.backlog.bytes.load(Relaxed),
            unrecorded: self.inlet.backlog.unrecorded.load(Relaxed),
            sensors: self
                .intakes
                .iter()
                .map(|intake| (intake.sensor, intake.counters()))
                .collect(),
        }
    }

    /// A stopped station still warns while its last session waits in memory.
    fn recording(&self) -> (Recording, Option<String>) {
        let lost = self.inlet.backlog.unrecorded.load(Relaxed) - self.unrecorded_before;
        let (recording, warning) = match self.inlet.backlog.trouble() {
            Some((recording, warning)) => (recording, Some(warning)),
            None if lost > 0 => (
                Recording::On,
                Some(format!(
                    "{lost} reads or states of this session could not be recorded"
                )),
            ),
            None => (Recording::On, self.shared.space.warning()),
        };
        let is_recording = matches!(self.mode, Mode::Recording { .. });
        (
            if is_recording {
                recording
            } else {
                Recording::Off
            },
            warning,
        )
    }

    fn session_id(&self) -> String {
        self.pipeline.subject().session.clone().unwrap_or_default()
    }

    fn config(&self) -> &StationConfig {
        &self.shared.config.stations[self.index]
    }
}
