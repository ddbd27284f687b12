//! Unpacks and decodes a session on a thread of its own, a little ahead of whoever plays it.

use crossbeam_channel::Receiver;

use super::reader::{Found, Reader};

/// Enough that waking the other thread costs nothing, and little enough to stay in the cache.
const BATCH_BYTES: usize = 64 * 1024;
const BATCHES_AHEAD: usize = 4;

struct Batch {
    found: Vec<anyhow::Result<Found>>,
    position: u64,
}

pub(super) struct ReadAhead {
    batches: Receiver<Batch>,
    current: std::vec::IntoIter<anyhow::Result<Found>>,
    /// How many bytes of the file have been read.
    pub position: u64,
}

impl ReadAhead {
    pub fn start(mut reader: Reader) -> Self {
        let (sender, batches) = crossbeam_channel::bounded(BATCHES_AHEAD);
        std::thread::spawn(move || {
            loop {
                let found = reader.read(BATCH_BYTES);
                let position = reader.position();
                if found.is_empty() || sender.send(Batch { found, position }).is_err() {
                    return;
                }
            }
        });
        Self {
            batches,
            current: Vec::new().into_iter(),
            position: 0,
        }
    }
}

impl Iterator for ReadAhead {
    type Item = anyhow::Result<Found>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.current.len() == 0 {
            let batch = self.batches.recv().ok()?;
            (self.current, self.position) = (batch.found.into_iter(), batch.position);
        }
        self.current.next()
    }
}
