//! Finds the intact chunks of an MCAP file, whether it is finished, cut short or damaged.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use mcap::read::parse_record;
use mcap::records::{ChunkHeader, MessageHeader, Record, op};
use zstd::bulk::Decompressor;

/// Opcode and length.
const RECORD_HEAD: usize = 9;
/// Far above any chunk that we write. A damaged length must not claim all memory.
const MAX_CHUNK_BYTES: u64 = 256 << 20;
/// Every chunk names its compression at this offset, which finds the next one after damage.
const SIGNATURE: &[u8] = b"\x04\0\0\0zstd";
const SIGNATURE_OFFSET: u64 = 37;
/// All that stands before a chunk's compressed data.
const CHUNK_HEAD: usize = 53;
const SEARCH_BYTES: usize = 64 * 1024;

pub(super) struct Chunks {
    file: File,
    zstd: Decompressor<'static>,
    len: u64,
    position: u64,
    /// Whether the file's own end marker was reached.
    pub is_finished: bool,
}

/// A chunk whose checksum holds.
pub(super) struct Chunk {
    /// The whole record, as it is stored.
    pub bytes: Vec<u8>,
    pub messages: Vec<(MessageHeader, Vec<u8>)>,
    /// Unreadable bytes just before it.
    pub skipped: u64,
}

impl Chunks {
    pub fn new(file: File) -> io::Result<Self> {
        let len = file.metadata()?.len();
        Ok(Self {
            file,
            zstd: Decompressor::new()?,
            len,
            position: mcap::MAGIC.len() as u64,
            is_finished: false,
        })
    }

    /// The next intact chunk. After the last, [`Self::remaining`] is what could not be read.
    pub fn next(&mut self) -> io::Result<Option<Chunk>> {
        let mut start = self.position;
        loop {
            let bytes = self.record_at(start)?;
            match bytes
                .first()
                .map(|&opcode| parse_record(opcode, &bytes[RECORD_HEAD..]))
            {
                // A damaged length can make a chunk seem to reach over those behind it.
                Some(Ok(Record::Chunk { header, data }))
                    if bytes.len() == CHUNK_HEAD + data.len() =>
                {
                    if let Some(messages) = unpack(&mut self.zstd, &header, &data) {
                        let skipped = start - self.position;
                        self.position = start + bytes.len() as u64;
                        return Ok(Some(Chunk {
                            bytes,
                            messages,
                            skipped,
                        }));
                    }
                }
                Some(Ok(Record::DataEnd(_))) => {
                    (self.is_finished, self.position) = (true, self.len);
                    return Ok(None);
                }
                Some(Ok(Record::Header(_) | Record::Metadata(_))) if !holds_chunk(&bytes) => {
                    start += bytes.len() as u64;
                    self.position = start;
                    continue;
                }
                _ => {}
            }
            match self.search_after(start)? {
                Some(next) => start = next,
                None => return Ok(None),
            }
        }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn remaining(&self) -> u64 {
        self.len.saturating_sub(self.position)
    }

    /// Empty if no whole record of ours can start there.
    fn record_at(&self, start: u64) -> io::Result<Vec<u8>> {
        let mut head = [0; RECORD_HEAD];
        let Some(available) = self.len.checked_sub(start + RECORD_HEAD as u64) else {
            return Ok(Vec::new());
        };
        self.file.read_exact_at(&mut head, start)?;
        let [opcode, length @ ..] = head;
        let length = u64::from_le_bytes(length);
        let is_expected = matches!(opcode, op::CHUNK | op::HEADER | op::METADATA)
            || (opcode, length) == (op::DATA_END, 4);
        if !is_expected || length > available.min(MAX_CHUNK_BYTES) {
            return Ok(Vec::new());
        }
        let mut bytes = vec![0; RECORD_HEAD + usize::try_from(length).expect("it is limited")];
        self.file.read_exact_at(&mut bytes, start)?;
        Ok(bytes)
    }

    fn search_after(&self, start: u64) -> io::Result<Option<u64>> {
        let mut window = vec![0; SEARCH_BYTES];
        let mut offset = start + SIGNATURE_OFFSET + 1;
        while offset < self.len {
            let read = self.file.read_at(&mut window, offset)?;
            if let Some(found) = memchr::memmem::find(&window[..read], SIGNATURE) {
                return Ok(Some(offset + found as u64 - SIGNATURE_OFFSET));
            }
            offset += (SEARCH_BYTES - SIGNATURE.len()) as u64;
        }
        Ok(None)
    }
}

/// A damaged length can make a small record seem to reach over the chunks behind it.
fn holds_chunk(record: &[u8]) -> bool {
    memchr::memmem::find(record, SIGNATURE).is_some()
}

/// `mcap`'s own chunk reader allocates by the lengths inside before it has checked the checksum,
/// so one flipped bit can abort the process.
fn unpack(
    zstd: &mut Decompressor,
    header: &ChunkHeader,
    data: &[u8],
) -> Option<Vec<(MessageHeader, Vec<u8>)>> {
    let size = usize::try_from(header.uncompressed_size.min(MAX_CHUNK_BYTES)).ok()?;
    let content = zstd.decompress(data, size).ok()?;
    if crc32fast::hash(&content) != header.uncompressed_crc {
        return None;
    }
    let (mut messages, mut rest) = (Vec::new(), &content[..]);
    while let Some((&[opcode, ref length @ ..], after)) = rest.split_first_chunk::<RECORD_HEAD>() {
        let body;
        (body, rest) = after.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
        if opcode == op::MESSAGE
            && let Record::Message { header, data } = parse_record(opcode, body).ok()?
        {
            messages.push((header, data.into_owned()));
        }
    }
    Some(messages)
}
