//! Turns records into the bytes of a session file, a chunk at a time, with no I/O.

use std::collections::BTreeMap;
use std::io::Cursor;

use cogflow_drivers::{Moment, Sensor};
use mcap::records::{MessageHeader, Metadata};
use mcap::{McapResult, WriteOptions, Writer};

use super::record::{Encoded, Link, json};
use super::topic::Topic;
use super::trailer::Trailer;
use super::{Header, Record};
use crate::station::Timeline;

/// Skipped damage can hide which protocol a link speaks for this many chunks at most.
const CHUNKS_PER_REMINDER: u32 = 10;
/// Nothing can be read without the header. It stands twice at the start, and for the sake of a bad
/// disk block again after this many chunks and each doubling of that.
const FIRST_LATE_HEADER: u32 = 16;
/// Wire bytes gain little from more, and the compressor stays small.
const ZSTD_LEVEL: u32 = 1;
const IN_MEMORY: &str = "writing to memory does not fail";

/// Gives the pieces of a session file, in order.
///
/// One `mcap::Writer` for the whole file would keep an index entry for every chunk, some 20 MB
/// a day for each station. So each chunk comes from a writer of its own, which also makes it
/// define the channels that it uses and lets it be read when others are damaged.
pub struct Encoder {
    header_json: Vec<u8>,
    timeline: Timeline,
    last_at: Moment,
    links: BTreeMap<Sensor, Link>,
    chunks: u32,
    trailer: Trailer,
}

impl Encoder {
    /// An encoder, and the first bytes of its file.
    pub fn new(header: &Header) -> (Self, Vec<u8>) {
        let mut bytes = preamble(header);
        let mut encoder = Self {
            header_json: json(header).into_owned(),
            timeline: header.timeline,
            last_at: header.timeline.origin,
            links: BTreeMap::new(),
            chunks: 0,
            trailer: Trailer::after(&bytes),
        };
        for _ in 0..2 {
            bytes.extend(encoder.header_chunk());
        }
        (encoder, bytes)
    }

    /// The next chunk; empty without records.
    pub fn chunk(&mut self, records: &[Record]) -> Vec<u8> {
        if records.is_empty() {
            return Vec::new();
        }
        self.chunks += 1;
        let reminders: Vec<_> = (self.links.iter())
            .filter(|_| self.chunks.is_multiple_of(CHUNKS_PER_REMINDER))
            .map(|(&sensor, link)| Record::Reminder(sensor, Box::new(link.clone())))
            .collect();
        for record in records {
            if let Record::Input { sensor, input, .. } = record {
                self.links.entry(*sensor).or_default().follow(&input.event);
            }
        }
        let timeline = self.timeline;
        let messages = reminders
            .iter()
            .chain(records)
            .map(|record| record.encode(&timeline));
        let mut bytes = self.write_chunk(messages).expect(IN_MEMORY);
        if self.chunks >= FIRST_LATE_HEADER && self.chunks.is_power_of_two() {
            bytes.extend(self.header_chunk());
        }
        bytes
    }

    /// The last bytes of the file.
    pub fn finish(self) -> Vec<u8> {
        self.trailer.into_bytes()
    }

    fn header_chunk(&mut self) -> Vec<u8> {
        let data = self.header_json.clone().into();
        self.write_chunk([Encoded {
            topic: Topic::Header,
            sequence: 0,
            at: None,
            data,
        }])
        .expect(IN_MEMORY)
    }

    fn write_chunk<'a>(
        &mut self,
        messages: impl IntoIterator<Item = Encoded<'a>>,
    ) -> McapResult<Vec<u8>> {
        let mut writer = memory_writer()?;
        let mut defined = Vec::new();
        for Encoded {
            topic,
            sequence,
            at,
            data,
        } in messages
        {
            let channel_id = topic.id();
            if !defined.contains(&topic) {
                defined.push(topic);
                writer.add_channel_with_id(
                    channel_id,
                    0,
                    &topic.name(),
                    topic.encoding(),
                    &BTreeMap::new(),
                )?;
            }
            self.last_at = at.unwrap_or(self.last_at);
            let log_time = self.timeline.unix_ns(self.last_at);
            let header = MessageHeader {
                channel_id,
                sequence,
                log_time,
                publish_time: log_time,
            };
            writer.write_to_known_channel(&header, &data)?;
            self.trailer.on_message(&header);
        }
        writer.flush()?;

        let file = writer.into_inner().into_inner();
        let opening = memory_writer()?.into_inner().into_inner().len();
        let chunk = file[opening..].to_vec();
        self.trailer.on_chunk(&chunk);
        Ok(chunk)
    }
}

/// The magic, MCAP's own header, and a metadata record that any MCAP tool shows.
pub(super) fn preamble(header: &Header) -> Vec<u8> {
    let fields = [
        ("format_version", header.format_version.to_string()),
        ("session", header.id.clone()),
        ("station", header.station.clone()),
        (
            "participant",
            header
                .participant
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default(),
        ),
        ("source", header.source.name().to_owned()),
    ];
    let metadata = fields
        .into_iter()
        .map(|(key, value)| (key.to_owned(), value))
        .collect();
    let mut writer = memory_writer().expect(IN_MEMORY);
    writer
        .write_metadata(&Metadata {
            name: "cogflow".into(),
            metadata,
        })
        .expect(IN_MEMORY);
    writer.into_inner().into_inner()
}

fn memory_writer() -> McapResult<Writer<Cursor<Vec<u8>>>> {
    // The defaults count the machine's cores, which reads files under /proc.
    static OPTIONS: std::sync::LazyLock<WriteOptions> = std::sync::LazyLock::new(|| {
        WriteOptions::new()
            .library(concat!("cogflow ", env!("CARGO_PKG_VERSION")))
            .chunk_size(None)
            .compression_level(ZSTD_LEVEL)
            .compression_threads(0)
            .emit_message_indexes(false)
            .calculate_data_section_crc(false)
    });
    OPTIONS.clone().create(Cursor::new(Vec::new()))
}
