//! The end of a session file: MCAP's summary section and footer.

use std::collections::BTreeMap;
use std::io::Cursor;

use binrw::{BinWrite, BinWriterExt};
use mcap::records::{Channel, DataEnd, Footer, MessageHeader, Statistics, op};

use super::topic::Topic;

/// Counts what a file holds, in constant memory.
pub(super) struct Trailer {
    file_len: u64,
    statistics: Statistics,
}

impl Trailer {
    pub fn after(preamble: &[u8]) -> Self {
        let statistics = Statistics {
            metadata_count: 1,
            message_start_time: u64::MAX,
            ..Statistics::default()
        };
        Self {
            file_len: preamble.len() as u64,
            statistics,
        }
    }

    pub fn on_message(&mut self, message: &MessageHeader) {
        let statistics = &mut self.statistics;
        statistics.message_count += 1;
        *statistics
            .channel_message_counts
            .entry(message.channel_id)
            .or_default() += 1;
        statistics.message_start_time = statistics.message_start_time.min(message.log_time);
        statistics.message_end_time = statistics.message_end_time.max(message.log_time);
    }

    pub fn on_chunk(&mut self, chunk: &[u8]) {
        self.statistics.chunk_count += 1;
        self.file_len += chunk.len() as u64;
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        // In MCAP a checksum or offset of zero means "not given". Every chunk has its own checksum.
        let mut bytes = record(
            op::DATA_END,
            &DataEnd {
                data_section_crc: 0,
            },
        );
        let summary_start = self.file_len + bytes.len() as u64;
        let ids = self.statistics.channel_message_counts.keys();
        for topic in ids.filter_map(|&id| Topic::from_id(id)) {
            let channel = Channel {
                id: topic.id(),
                schema_id: 0,
                topic: topic.name(),
                message_encoding: topic.encoding().into(),
                metadata: BTreeMap::new(),
            };
            bytes.extend(record(op::CHANNEL, &channel));
            self.statistics.channel_count += 1;
        }
        bytes.extend(record(op::STATISTICS, &self.statistics));
        let footer = Footer {
            summary_start,
            summary_offset_start: 0,
            summary_crc: 0,
        };
        bytes.extend(record(op::FOOTER, &footer));
        bytes.extend(mcap::MAGIC);
        bytes
    }
}

fn record<T: for<'a> BinWrite<Args<'a> = ()>>(opcode: u8, content: &T) -> Vec<u8> {
    let mut body = Cursor::new(Vec::new());
    body.write_le(content)
        .expect("writing to memory does not fail");
    let body = body.into_inner();
    [&[opcode], &(body.len() as u64).to_le_bytes()[..], &body].concat()
}
