//! The thread that writes and syncs session files.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use tokio::sync::oneshot;

use super::spool::{Backlog, Spool};

/// Files are synced, and failed writes tried again, this often.
pub(super) const RETRY: Duration = Duration::from_secs(1);
/// A disk is nearly full below this, plus a few hours for each station.
const SPARE_BYTES: u64 = 200_000_000;
const SPARE_BYTES_PER_STATION: u64 = 50_000_000;

/// The thread ends when every handle is gone and all is written.
#[derive(Clone)]
pub(super) struct Disk {
    /// Each station's [`Backlog`] bounds what waits in here.
    tasks: Sender<Task>,
    pub space: Arc<Space>,
}

pub(super) enum Task {
    Append(Arc<PathBuf>, Arc<Backlog>, Vec<u8>),
    Close(Arc<PathBuf>),
    Confirm(Arc<Backlog>, oneshot::Sender<Option<String>>),
}

/// The room left for sessions, readable without touching the disk.
pub(super) struct Space {
    data_dir: PathBuf,
    needed_bytes: u64,
    pub free_bytes: AtomicU64,
}

struct Worker {
    tasks: Receiver<Task>,
    space: Arc<Space>,
    spools: HashMap<Arc<PathBuf>, Spool>,
}

/// The free bytes below which the daemon warns that the disk is nearly full.
pub fn space_needed(stations: usize) -> u64 {
    SPARE_BYTES + SPARE_BYTES_PER_STATION * stations as u64
}

impl Disk {
    pub fn start(data_dir: PathBuf, stations: usize) -> (Self, JoinHandle<()>) {
        let needed_bytes = space_needed(stations);
        let space = Arc::new(Space {
            data_dir,
            needed_bytes,
            free_bytes: u64::MAX.into(),
        });
        space.measure();
        let (sender, tasks) = crossbeam_channel::unbounded();
        let worker = Worker {
            tasks,
            space: space.clone(),
            spools: HashMap::new(),
        };
        (
            Self {
                tasks: sender,
                space,
            },
            super::spawn("disk", move || worker.run()),
        )
    }

    pub fn append(&self, path: &Arc<PathBuf>, backlog: &Arc<Backlog>, chunk: Vec<u8>) {
        backlog.bytes.fetch_add(chunk.len(), Relaxed);
        backlog.chunks.fetch_add(1, Relaxed);
        self.send(Task::Append(path.clone(), backlog.clone(), chunk));
    }

    pub fn send(&self, task: Task) {
        let _ = self.tasks.send(task);
    }
}

impl Space {
    pub fn warning(&self) -> Option<String> {
        let free_bytes = self.free_bytes.load(Relaxed);
        (free_bytes < self.needed_bytes).then(|| {
            format!(
                "the disk is nearly full, with {} MB left; free some space",
                free_bytes / 1_000_000
            )
        })
    }

    fn measure(&self) {
        let Ok(disk) = rustix::fs::statvfs(&self.data_dir) else {
            return;
        };
        let before = self
            .free_bytes
            .swap(disk.f_bavail.saturating_mul(disk.f_frsize), Relaxed);
        if before >= self.needed_bytes
            && let Some(warning) = self.warning()
        {
            tracing::warn!("{}: {warning}", self.data_dir.display());
        }
    }
}

impl Worker {
    fn run(mut self) {
        let mut next_sync = Instant::now();
        loop {
            if Instant::now() >= next_sync {
                next_sync = Instant::now() + RETRY;
                self.sync_all();
            }
            match self.tasks.recv_deadline(next_sync) {
                Ok(task) => self.handle(task),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }

        self.sync_all();
        if !self.is_done() {
            tracing::error!(
                "part of the recording is only in memory: free some space and it will be written, or signal again to give it up"
            );
        }
        while !self.is_done() {
            std::thread::sleep(RETRY);
            self.sync_all();
        }
    }

    fn is_done(&self) -> bool {
        self.spools.values().all(Spool::is_clean)
    }

    fn handle(&mut self, task: Task) {
        match task {
            Task::Append(path, backlog, chunk) => {
                let spool = self
                    .spools
                    .entry(path.clone())
                    .or_insert_with(|| Spool::new(path, backlog));
                spool.append(chunk);
            }
            Task::Close(path) => {
                self.spools
                    .entry(path.clone())
                    .and_modify(|spool| spool.is_closing = true);
                self.sync(&path);
            }
            Task::Confirm(backlog, answer) => {
                self.space.measure();
                let trouble = backlog.trouble().map(|(_, warning)| warning);
                let _ = answer.send(trouble.or_else(|| self.space.warning()));
            }
        }
    }

    fn sync_all(&mut self) {
        self.space.measure();
        for path in self.spools.keys().cloned().collect::<Vec<_>>() {
            self.sync(&path);
            // A round of slow syncs must not keep fresh chunks from the kernel.
            for task in self.tasks.clone().try_iter().take(self.tasks.len()) {
                self.handle(task);
            }
        }
    }

    fn sync(&mut self, path: &Arc<PathBuf>) {
        let Some(spool) = self.spools.get_mut(path) else {
            return;
        };
        spool.sync();
        if spool.is_closing && spool.is_clean() {
            self.spools.remove(path);
        }
    }
}
