//! Encodes and writes a built session's chunks on a thread of its own, since that takes as long
//! as computing them.

use std::fs::File;
use std::io::{self, Write};

use crossbeam_channel::{Receiver, Sender};

use super::{Encoder, Header, Record};
use crate::protocol::{Message, State};

const CHUNKS_AHEAD: usize = 4;

/// A record, or a state that is still to become one.
pub(super) enum Item {
    Record(Record),
    State(Box<State>),
}

pub(super) struct Scribe {
    chunks: Sender<Vec<Item>>,
    outcome: Receiver<io::Result<()>>,
}

impl Scribe {
    pub fn start(mut file: File, header: &Header) -> Self {
        let (mut encoder, opening) = Encoder::new(header);
        let (chunks, queue) = crossbeam_channel::bounded::<Vec<Item>>(CHUNKS_AHEAD);
        let write = move || {
            file.write_all(&opening)?;
            for items in queue {
                let records: Vec<_> = items.into_iter().map(Item::into_record).collect();
                file.write_all(&encoder.chunk(&records))?;
            }
            file.write_all(&encoder.finish())?;
            file.sync_all()
        };
        let (report, outcome) = crossbeam_channel::bounded(1);
        std::thread::spawn(move || report.send(write()));
        Self { chunks, outcome }
    }

    /// Queues a chunk, or says why an earlier one could not be written.
    pub fn write(&self, items: Vec<Item>) -> io::Result<()> {
        (self.chunks.send(items)).or_else(|_| self.outcome.recv().map_err(io::Error::other)?)
    }

    /// Ends the file, and waits until it is on the disk.
    pub fn finish(self) -> io::Result<()> {
        drop(self.chunks);
        self.outcome.recv().map_err(io::Error::other)?
    }
}

impl Item {
    fn into_record(self) -> Record {
        match self {
            Self::Record(record) => record,
            Self::State(state) => Record::State(Message::State(state).to_line().into()),
        }
    }
}
