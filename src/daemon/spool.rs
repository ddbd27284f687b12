//! One session file, and the bytes that are not safely in it yet.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Seek};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};

use cogflow_drivers::{Input, InputEvent};

use crate::private;
use crate::protocol::Recording;
use crate::session::Record;

/// Over two hours of one station with three sensors.
const BUDGET_BYTES: usize = 64 << 20;
/// Past the budget there is still this much room for markers, labels and link changes.
const RESERVE_BYTES: usize = 4 << 20;
/// A healthy disk holds back two or three chunks, of half a second each.
const SLOW_CHUNKS: usize = 10;
const POISONED: &str = "a panic aborts the process";

/// How far a station's recording is behind. It is readable while the disk thread hangs.
#[derive(Default)]
pub(super) struct Backlog {
    pub bytes: AtomicUsize,
    pub chunks: AtomicUsize,
    pub unrecorded: AtomicU64,
    errors: Mutex<Vec<(Arc<PathBuf>, String)>>,
}

pub(super) struct Spool {
    path: Arc<PathBuf>,
    backlog: Arc<Backlog>,
    file: Option<File>,
    synced_len: u64,
    /// Chunks are kept until a sync succeeds: after a failed one the kernel may have dropped them.
    written: Vec<Vec<u8>>,
    unwritten: VecDeque<Vec<u8>>,
    pub is_closing: bool,
    pub is_failing: bool,
}

impl Backlog {
    pub fn has_room_for(&self, record: &Record) -> bool {
        let is_bulk = matches!(
            record,
            Record::Input {
                input: Input {
                    event: InputEvent::Bytes { .. },
                    ..
                },
                ..
            } | Record::Tick(_)
                | Record::State(_)
        );
        self.bytes.load(Relaxed) < BUDGET_BYTES + if is_bulk { 0 } else { RESERVE_BYTES }
    }

    /// How recording stands if it is not well, and what to tell the operator.
    pub fn trouble(&self) -> Option<(Recording, String)> {
        let error = self
            .errors
            .lock()
            .expect(POISONED)
            .first()
            .map(|(_, error)| error.clone());
        let is_slow = self.chunks.load(Relaxed) > SLOW_CHUNKS;
        let cause = error.or_else(|| is_slow.then(|| "the disk is slow".into()))?;
        Some(if self.bytes.load(Relaxed) < BUDGET_BYTES {
            let advice =
                "the recording waits in memory, so keep the daemon running and free some space";
            (Recording::Buffering, format!("{cause}; {advice}"))
        } else {
            (
                Recording::Failed,
                format!(
                    "{cause}; memory is used up and data is being lost, so free some space now"
                ),
            )
        })
    }
}

impl Spool {
    pub fn new(path: Arc<PathBuf>, backlog: Arc<Backlog>) -> Self {
        Self {
            path,
            backlog,
            file: None,
            synced_len: 0,
            written: Vec::new(),
            unwritten: VecDeque::new(),
            is_closing: false,
            is_failing: false,
        }
    }

    /// Hands a chunk to the kernel, after which it survives a kill. A failing file waits for
    /// its next [`Self::sync`].
    pub fn append(&mut self, chunk: Vec<u8>) {
        self.unwritten.push_back(chunk);
        if !self.is_failing
            && let Err(error) = self.write()
        {
            self.report(Err(error));
        }
    }

    /// Writes what is left and makes it survive a power cut.
    pub fn sync(&mut self) {
        let written = self.restore_if_deleted().and_then(|()| self.write());
        let synced = self.sync_written();
        self.report(written.and(synced));
    }

    pub fn is_clean(&self) -> bool {
        self.written.is_empty() && self.unwritten.is_empty()
    }

    fn write(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(create(&self.path)?),
        };
        let mut offset = self.synced_len
            + self
                .written
                .iter()
                .map(|chunk| chunk.len() as u64)
                .sum::<u64>();
        while let Some(chunk) = self.unwritten.front() {
            file.write_all_at(chunk, offset)?;
            offset += chunk.len() as u64;
            self.written.extend(self.unwritten.pop_front());
        }
        Ok(())
    }

    /// Our descriptor is then the only way left to the recording.
    fn restore_if_deleted(&mut self) -> io::Result<()> {
        let is_deleted = |file: &&mut File| file.metadata().is_ok_and(|file| file.nlink() == 0);
        let Some(file) = self.file.as_mut().filter(is_deleted) else {
            return Ok(());
        };
        let mut copy = create(&self.path)?;
        (file
            .rewind()
            .and_then(|()| io::copy(file, &mut copy))
            .and_then(|_| copy.sync_data()))
        .inspect_err(|_| drop(fs::remove_file(&*self.path)))?;
        tracing::warn!(
            "{} was deleted while it is recorded; wrote it again",
            self.path.display()
        );
        *file = copy;
        Ok(())
    }

    fn sync_written(&mut self) -> io::Result<()> {
        let Some(file) = self.file.as_ref().filter(|_| !self.written.is_empty()) else {
            return Ok(());
        };
        if let Err(error) = file.sync_data() {
            for chunk in self.written.drain(..).rev() {
                self.unwritten.push_front(chunk);
            }
            return Err(error);
        }
        for chunk in self.written.drain(..) {
            self.synced_len += chunk.len() as u64;
            self.backlog.bytes.fetch_sub(chunk.len(), Relaxed);
            self.backlog.chunks.fetch_sub(1, Relaxed);
        }
        Ok(())
    }

    fn report(&mut self, result: io::Result<()>) {
        if std::mem::replace(&mut self.is_failing, result.is_err()) == result.is_err() {
            return;
        }
        match &result {
            Ok(()) => tracing::info!("{} is being written again", self.path.display()),
            Err(error) => tracing::error!(
                "cannot write {}: {error}; holding it in memory",
                self.path.display()
            ),
        }
        let mut errors = self.backlog.errors.lock().expect(POISONED);
        errors.retain(|(path, _)| *path != self.path);
        errors.extend(result.err().map(|error| {
            (
                self.path.clone(),
                format!("cannot write to the disk: {error}"),
            )
        }));
    }
}

fn create(path: &Path) -> io::Result<File> {
    let folder = private::folder_of(path);
    private::create_dir(folder)?;
    let file = private::create_file(path)?;
    // The lock tells other daemons and commands that no crash left this file open.
    // Some network file systems offer neither it nor a sync of folders.
    let _ = file.lock();
    for folder in folder.ancestors().take(2) {
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
    }
    Ok(file)
}

#[cfg(test)]
mod tests {
    use cogflow_drivers::Sensor;

    use super::*;

    #[test]
    fn past_the_budget_it_fails_openly_and_keeps_room_for_small_records() {
        let backlog = Backlog::default();
        let bulk = Record::State(Arc::from(&b"{}"[..]));
        assert!(backlog.trouble().is_none());

        backlog.chunks.store(SLOW_CHUNKS + 1, Relaxed);
        assert_eq!(backlog.trouble().unwrap().0, Recording::Buffering);
        assert!(backlog.has_room_for(&bulk));

        backlog.bytes.store(BUDGET_BYTES, Relaxed);
        assert_eq!(backlog.trouble().unwrap().0, Recording::Failed);
        assert!(!backlog.has_room_for(&bulk));
        assert!(backlog.has_room_for(&Record::Overflow(Sensor::Eeg, true)));
    }
}
