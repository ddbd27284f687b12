//! ThinkGear framing: `AA AA length payload checksum`.

use super::{RATE_HZ, checksum, rows};
use crate::driver::{Decoded, Decoder, Event, Pace, Timing};

const SYNC: u8 = 0xAA;
const MAX_PAYLOAD: u8 = 169;
const RAW_HEADER: [u8; 5] = [SYNC, SYNC, 4, rows::RAW, 2];
const RAWS_PER_SUMMARY: u32 = 512;

/// BrainLink headsets end every frame with two of these.
const TRAILER: u8 = b'#';
/// Their summary overruns its length byte, and its checksum rule is unknown.
const BRAINLINK_SUMMARY_HEADER: [u8; 4] = [SYNC, SYNC, 0x20, rows::POOR_SIGNAL];
const BRAINLINK_SUMMARY_LEN: usize = 50;

/// Appends `payload`, of at most 169 bytes, as one packet.
pub fn encode_packet(payload: &[u8], out: &mut Vec<u8>) {
    let length = u8::try_from(payload.len()).ok();
    let length = length.filter(|&length| length <= MAX_PAYLOAD);
    out.extend([SYNC, SYNC, length.expect("the payload fits a packet")]);
    out.extend(payload);
    out.push(checksum(payload));
}

#[derive(Default)]
pub struct Packets {
    pending: Vec<u8>,
    since_packet: Between,
    is_brainlink: bool,
}

/// What has come since the last packet.
#[derive(Clone, Copy, Default, PartialEq)]
enum Between {
    Nothing,
    Trailer,
    #[default]
    Junk,
}

enum Start<'a> {
    Packet { payload: &'a [u8], length: usize },
    Damaged,
    Junk,
    Incomplete,
}

impl Decoder for Packets {
    fn timing(&self) -> Timing {
        Timing::Steady(Pace {
            rate_hz: RATE_HZ,
            cycle: Some(RAWS_PER_SUMMARY),
            age_s: 0.0,
        })
    }

    fn decode(&mut self, _: u8, bytes: &[u8], out: &mut Decoded) {
        self.pending.extend_from_slice(bytes);
        self.scan(false, out);
    }

    fn end_file(&mut self, out: &mut Decoded) {
        self.scan(true, out);
    }
}

impl Packets {
    fn scan(&mut self, at_end: bool, out: &mut Decoded) {
        let mut pending = std::mem::take(&mut self.pending);
        let mut rest = pending.as_slice();
        while let Some(&first) = rest.first() {
            let start = if self.is_brainlink && rest.starts_with(&BRAINLINK_SUMMARY_HEADER) {
                brainlink_summary(rest)
            } else {
                packet(rest)
            };
            match start {
                Start::Packet { payload, length } => {
                    rows::decode(payload, out);
                    self.since_packet = Between::Nothing;
                    rest = &rest[length..];
                    continue;
                }
                Start::Incomplete if !at_end => break,
                // A BrainLink's other frames are undocumented, not damaged.
                Start::Damaged if self.is_brainlink && !rest.starts_with(&RAW_HEADER) => {}
                Start::Damaged => {
                    self.since_packet = Between::Junk;
                    out.bad_frame();
                }
                Start::Junk | Start::Incomplete => self.skip(first, out),
            }
            // One byte, not the claimed length: real links cut a packet short and go straight
            // on with a good one.
            rest = &rest[1..];
        }
        let used = pending.len() - rest.len();
        pending.drain(..used);
        self.pending = pending;
    }

    fn skip(&mut self, byte: u8, out: &mut Decoded) {
        match (byte, self.since_packet) {
            (SYNC, _) => {}
            (TRAILER, Between::Nothing) => self.since_packet = Between::Trailer,
            (TRAILER, Between::Trailer) => self.is_brainlink = true,
            _ => {
                if self.since_packet != Between::Junk && !self.is_brainlink {
                    out.push(Event::Damage);
                }
                self.since_packet = Between::Junk;
                out.skipped_bytes += 1;
            }
        }
    }
}

fn packet(bytes: &[u8]) -> Start<'_> {
    let (length, body) = match bytes {
        [SYNC] | [SYNC, SYNC] => return Start::Incomplete,
        [SYNC, SYNC, length @ 1..=MAX_PAYLOAD, body @ ..] => (usize::from(*length), body),
        _ => return Start::Junk,
    };
    let Some((payload, [sum, ..])) = body.split_at_checked(length) else {
        return Start::Incomplete;
    };
    // One cut packet in 256 passes the checksum, and would swallow the packets that follow it.
    let swallows = payload.windows(5).any(|inner| inner == RAW_HEADER);
    if *sum != checksum(payload) || swallows {
        return Start::Damaged;
    }
    // For the same reason, a checksum that could be the next packet's sync is read twice.
    let length = 3 + length + usize::from(*sum != SYNC);
    Start::Packet { payload, length }
}

fn brainlink_summary(bytes: &[u8]) -> Start<'_> {
    match bytes.get(..BRAINLINK_SUMMARY_LEN) {
        None => Start::Incomplete,
        Some([_, _, _, body @ .., TRAILER, TRAILER]) => Start::Packet {
            payload: &body[..usize::from(bytes[2])],
            length: BRAINLINK_SUMMARY_LEN,
        },
        Some(_) => packet(bytes),
    }
}
