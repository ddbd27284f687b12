//! Reads the records of a session, and says what could not be read.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use mcap::records::MessageHeader;

use super::chunks::{Chunk, Chunks};
use super::topic::Topic;
use super::{Header, Record};
use crate::station::Timeline;

/// Far enough to reach a later copy of the header, yet another program's file is refused quickly.
const HEADER_SEARCH_CHUNKS: usize = 300;

pub(super) enum Found {
    Record(Record),
    /// A sentence on a stretch of the file that was unreadable.
    Loss(String),
}

pub(super) struct Reader {
    path: PathBuf,
    timeline: Timeline,
    chunks: Chunks,
    last_log_time: u64,
    has_ended: bool,
}

impl Reader {
    pub fn open(path: &Path, timeline: Timeline) -> anyhow::Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            timeline,
            chunks: Chunks::new(File::open(path)?)?,
            last_log_time: timeline.origin_unix_ns,
            has_ended: false,
        })
    }

    /// What the next chunks hold, up to the one that makes `bytes` unpacked. Empty at the end.
    pub fn read(&mut self, bytes: usize) -> Vec<anyhow::Result<Found>> {
        let (mut found, mut unpacked) = (Vec::new(), 0);
        while !self.has_ended && (unpacked < bytes || found.is_empty()) {
            match self.chunks.next() {
                Ok(Some(chunk)) => {
                    found.extend(self.loss_before(&chunk).map(Found::Loss).map(Ok));
                    for (message, data) in chunk.messages {
                        unpacked += size_of::<Found>() + data.len();
                        found.extend(self.decode(&message, data).transpose());
                    }
                }
                Ok(None) => {
                    self.has_ended = true;
                    found.extend(self.loss_at_end().map(Found::Loss).map(Ok));
                }
                Err(error) => {
                    self.has_ended = true;
                    found.push(Err(error).context(format!("cannot read {}", self.path.display())));
                }
            }
        }
        found
    }

    pub fn position(&self) -> u64 {
        self.chunks.position()
    }

    fn decode(&mut self, message: &MessageHeader, data: Vec<u8>) -> anyhow::Result<Option<Found>> {
        self.last_log_time = message.log_time;
        let Some(topic) = Topic::from_id(message.channel_id) else {
            return Ok(None);
        };
        let at = self.timeline.moment(message.log_time);
        let record = Record::decode(topic, message.sequence, at, data).with_context(|| {
            format!(
                "{} has a bad record on {}",
                self.path.display(),
                topic.name()
            )
        })?;
        Ok(record.map(Found::Record))
    }

    fn loss_before(&self, chunk: &Chunk) -> Option<String> {
        (chunk.skipped > 0).then(|| {
            let until_s = self.elapsed_s(self.last_log_time);
            let next_log_time = (chunk.messages.first()).map_or(0, |(message, _)| message.log_time);
            format!(
                "skipped {} damaged bytes: lost what was recorded from {until_s:.1} s to {:.1} s",
                chunk.skipped,
                self.elapsed_s(next_log_time).max(until_s)
            )
        })
    }

    fn loss_at_end(&self) -> Option<String> {
        let until_s = self.elapsed_s(self.last_log_time);
        if super::is_being_recorded(&self.path) {
            return Some(format!(
                "it is still being recorded, and has {until_s:.1} s so far"
            ));
        }
        (!self.chunks.is_finished).then(|| {
            format!(
                "the file is unfinished or damaged: it ends at {until_s:.1} s, with {} unreadable bytes after that",
                self.chunks.remaining()
            )
        })
    }

    fn elapsed_s(&self, log_time: u64) -> f64 {
        self.timeline.elapsed_s(self.timeline.moment(log_time))
    }
}

pub(super) fn read_header(path: &Path) -> anyhow::Result<Header> {
    find_header(path).with_context(|| format!("cannot read the session {}", path.display()))
}

fn find_header(path: &Path) -> anyhow::Result<Header> {
    let mut file = File::open(path)?;
    let mut magic = Vec::new();
    file.by_ref()
        .take(mcap::MAGIC.len() as u64)
        .read_to_end(&mut magic)?;
    ensure!(!magic.is_empty(), "the file is empty");

    let mut chunks = Chunks::new(file)?;
    for _ in 0..HEADER_SEARCH_CHUNKS {
        let Some(chunk) = chunks.next()? else { break };
        if let Some((message, json)) = chunk.messages.first()
            && message.channel_id == Topic::Header.id()
            && json.starts_with(b"{\"format_version\"")
        {
            return Header::parse(json);
        }
    }
    ensure!(
        mcap::MAGIC.starts_with(&magic),
        "it is not an MCAP file; `cogflow import` makes a session from CSV"
    );
    bail!("it holds no cogflow header: another program wrote it, or it ends before any data")
}
