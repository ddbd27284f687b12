//! The thread that gathers each station's records into chunks. It never touches the disk, so a
//! hung disk fills memory up to a budget instead of backing up into the drivers.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, JoinHandle, Thread};
use std::time::Duration;

use cogflow_drivers::{Health, Input, InputEvent};
use crossbeam_channel::{Receiver, Sender, TryRecvError};
use tokio::sync::oneshot;

use super::disk::{Disk, Task};
use super::spool::Backlog;
use crate::session::{Encoder, Header, Record};

/// Half a second keeps what `kill -9` can take below one second, with time to spare.
const FLUSH_EVERY: Duration = Duration::from_millis(500);
/// Several seconds of three links that give one sample a read.
const QUEUE_LEN: usize = 4096;

pub(super) enum Job {
    /// Records of this epoch go to a new file. Unless it `is_wanted` already, the file is made
    /// only once there is something in it worth keeping.
    Begin {
        epoch: u64,
        header: Box<Header>,
        path: PathBuf,
        is_wanted: bool,
    },
    Record(u64, Record),
    /// The session is worth keeping, even without data.
    Keep,
    End,
    /// Answers, with any warning, once all before it has been offered to the disk.
    Confirm(oneshot::Sender<Option<String>>),
}

/// One station's way into the recorder, which ends when every inlet is gone.
#[derive(Clone)]
pub(super) struct Inlet {
    jobs: Sender<Job>,
    recorder: Thread,
    pub backlog: Arc<Backlog>,
}

struct Lane {
    jobs: Receiver<Job>,
    backlog: Arc<Backlog>,
    disk: Disk,
    session: Option<Session>,
    records: Vec<Record>,
}

struct Session {
    epoch: u64,
    path: Arc<PathBuf>,
    encoder: Encoder,
    unwritten: Vec<u8>,
    is_wanted: bool,
}

impl Inlet {
    /// Never waits; a record that finds no room is counted.
    pub fn record(&self, epoch: u64, record: Record) {
        if self.jobs.try_send(Job::Record(epoch, record)).is_err() {
            self.backlog.unrecorded.fetch_add(1, Relaxed);
        }
        if self.jobs.len() > QUEUE_LEN / 2 {
            self.recorder.unpark();
        }
    }

    /// Leaves most of the queue to the drivers, who cannot wait. So it is not for tokio tasks.
    pub fn send(&self, job: Job) {
        while self.jobs.len() > QUEUE_LEN / 4 {
            self.recorder.unpark();
            thread::sleep(Duration::from_micros(100));
        }
        let is_urgent = matches!(job, Job::Confirm(_));
        let _ = self.jobs.send(job);
        if is_urgent {
            self.recorder.unpark();
        }
    }
}

/// Starts the thread, with an inlet for each station.
pub(super) fn start(disk: &Disk, stations: usize) -> (Vec<Inlet>, JoinHandle<()>) {
    let connect = |_| {
        let (sender, jobs) = crossbeam_channel::bounded(QUEUE_LEN);
        let backlog = Arc::<Backlog>::default();
        let lane = Lane {
            jobs,
            backlog: backlog.clone(),
            disk: disk.clone(),
            session: None,
            records: Vec::new(),
        };
        ((sender, backlog), lane)
    };
    let (ends, mut lanes): (Vec<_>, Vec<_>) = (0..stations).map(connect).unzip();
    let thread = super::spawn("recorder", move || {
        while !lanes.is_empty() {
            // Polling spares the drivers a wake-up for every read.
            thread::park_timeout(FLUSH_EVERY);
            lanes.retain_mut(Lane::work);
        }
    });
    let inlet = |(jobs, backlog)| Inlet {
        jobs,
        recorder: thread.thread().clone(),
        backlog,
    };
    (ends.into_iter().map(inlet).collect(), thread)
}

impl Lane {
    /// Says whether more jobs can come.
    fn work(&mut self) -> bool {
        for _ in 0..QUEUE_LEN {
            match self.jobs.try_recv() {
                Ok(job) => self.handle(job),
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => return false,
            }
        }
        self.flush();
        true
    }

    fn handle(&mut self, job: Job) {
        match (job, &mut self.session) {
            (Job::Record(epoch, record), Some(session)) if epoch == session.epoch => {
                session.is_wanted |= is_first_data(&record);
                if self.backlog.has_room_for(&record) {
                    self.records.push(record);
                } else {
                    self.backlog.unrecorded.fetch_add(1, Relaxed);
                }
            }
            (Job::Keep, Some(session)) => session.is_wanted = true,
            (Job::Record(..) | Job::Keep, _) => {}
            (
                Job::Begin {
                    epoch,
                    header,
                    path,
                    is_wanted,
                },
                _,
            ) => {
                let (encoder, unwritten) = Encoder::new(&header);
                self.session = Some(Session {
                    epoch,
                    path: path.into(),
                    encoder,
                    unwritten,
                    is_wanted,
                });
            }
            (Job::End, _) => {
                self.flush();
                if let Some(Session { path, encoder, .. }) =
                    self.session.take().filter(|it| it.is_wanted)
                {
                    self.disk.append(&path, &self.backlog, encoder.finish());
                    self.disk.send(Task::Close(path));
                }
            }
            (Job::Confirm(answer), _) => {
                self.flush();
                self.disk.send(Task::Confirm(self.backlog.clone(), answer));
            }
        }
    }

    fn flush(&mut self) {
        let Some(session) = &mut self.session else {
            return;
        };
        session
            .unwritten
            .extend(session.encoder.chunk(&self.records));
        self.records.clear();
        if session.is_wanted && !session.unwritten.is_empty() {
            self.disk.append(
                &session.path,
                &self.backlog,
                std::mem::take(&mut session.unwritten),
            );
        }
    }
}

fn is_first_data(record: &Record) -> bool {
    matches!(
        record,
        Record::Input {
            input: Input {
                event: InputEvent::Health(Health::Streaming),
                ..
            },
            ..
        }
    )
}
