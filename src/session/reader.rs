//! Reads the records of a session, and says what could not be read.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use mcap::records::MessageHeader;

use super::chunks::Chunks;
use super::topic::Topic;
use super::{Header, Record};

/// Far enough to reach a later copy of the header, yet another program's file is refused quickly.
const HEADER_SEARCH_CHUNKS: usize = 300;

pub(super) struct Reader {
    pub header: Header,
    /// One sentence for each stretch of the file that was unreadable.
    pub losses: Vec<String>,
    path: PathBuf,
    chunks: Chunks,
    messages: std::vec::IntoIter<(MessageHeader, Vec<u8>)>,
    last_log_time: u64,
    has_ended: bool,
}

impl Reader {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let header = read_header(path)?;
        Ok(Self {
            last_log_time: header.timeline.origin_unix_ns,
            header,
            losses: Vec::new(),
            path: path.to_owned(),
            chunks: Chunks::new(File::open(path)?)?,
            messages: Vec::new().into_iter(),
            has_ended: false,
        })
    }

    pub fn next(&mut self) -> anyhow::Result<Option<Record>> {
        while !self.has_ended {
            let Some((message, data)) = self.messages.next() else {
                self.load_chunk()
                    .with_context(|| format!("cannot read {}", self.path.display()))?;
                continue;
            };
            self.last_log_time = message.log_time;
            let Some(topic) = Topic::from_id(message.channel_id) else {
                continue;
            };
            let at = self.header.timeline.moment(message.log_time);
            let record = Record::decode(topic, message.sequence, at, data).with_context(|| {
                format!(
                    "{} has a bad record on {}",
                    self.path.display(),
                    topic.name()
                )
            })?;
            if record.is_some() {
                return Ok(record);
            }
        }
        Ok(None)
    }

    pub fn position(&self) -> u64 {
        self.chunks.position()
    }

    pub fn report_loss(&mut self, loss: String) {
        tracing::warn!("{}: {loss}", self.path.display());
        self.losses.push(loss);
    }

    fn load_chunk(&mut self) -> std::io::Result<()> {
        let timeline = self.header.timeline;
        let elapsed_s = |log_time| timeline.elapsed_s(timeline.moment(log_time));
        let until_s = elapsed_s(self.last_log_time);
        let Some(chunk) = self.chunks.next()? else {
            self.has_ended = true;
            if super::is_being_recorded(&self.path) {
                self.report_loss(format!(
                    "it is still being recorded, and has {until_s:.1} s so far"
                ));
            } else if !self.chunks.is_finished {
                self.report_loss(format!(
                    "the file is unfinished or damaged: it ends at {until_s:.1} s, with {} unreadable bytes after that",
                    self.chunks.remaining()
                ));
            }
            return Ok(());
        };
        if chunk.skipped > 0 {
            let next_log_time = chunk
                .messages
                .first()
                .map_or(0, |(message, _)| message.log_time);
            self.report_loss(format!(
                "skipped {} damaged bytes: lost what was recorded from {until_s:.1} s to {:.1} s",
                chunk.skipped,
                elapsed_s(next_log_time).max(until_s)
            ));
        }
        self.messages = chunk.messages.into_iter();
        Ok(())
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
