//! Protocol V7.0: a type byte, a byte that gathers the others' top bits, then the data.

use super::{Content, Frame, STRENGTH, Start, TOP_BIT, body, contact, heart_rate, spo2};
use crate::Contact;

/// Starts the live stream.
pub const V7_START: [u8; 9] = command(0xA1);
/// Without it the stream stops after 30 s.
pub const V7_KEEP_ALIVE: [u8; 9] = command(0xAF);

const LIVE: u8 = 0x01;
const LAST_TYPE: u8 = 0x15;
const FRAME_LEN: usize = 9;
const NO_PERFUSION_INDEX: u8 = 0x10;

/// Appends one V7 live frame.
pub fn encode_v7(frame: &Frame, out: &mut Vec<u8>) {
    let wave = frame.wave & !TOP_BIT;
    let flag = |contact| if frame.contact == contact { TOP_BIT } else { 0 };
    let data = [
        flag(Contact::Off) | STRENGTH,
        flag(Contact::Poor) | wave,
        NO_PERFUSION_INDEX | wave >> 3,
        frame.heart_rate_bpm.unwrap_or(0),
        frame.spo2_percent.unwrap_or(0),
        0xFF,
        0xFF,
    ];
    let top_bits = data.iter().rfold(0, |bits, byte| bits << 1 | byte >> 7);
    out.extend([LIVE, TOP_BIT | top_bits]);
    out.extend(data.map(|byte| byte | TOP_BIT));
}

pub(super) fn parse(bytes: &[u8]) -> Start {
    if bytes[0] != LIVE {
        return Start::Junk;
    }
    let [_, top_bits, data @ ..] = match body::<FRAME_LEN>(bytes, TOP_BIT) {
        Ok(frame) => frame,
        Err(other) => return other,
    };
    let [status, wave, _bar, rate, saturation] =
        std::array::from_fn(|index| data[index] & !TOP_BIT | (top_bits >> index) << 7);
    let frame = Frame {
        wave: wave & !TOP_BIT,
        heart_rate_bpm: heart_rate(rate),
        spo2_percent: spo2(saturation),
        contact: contact(status & TOP_BIT != 0, wave & TOP_BIT != 0),
    };
    Start::Frame(Content::Whole(frame), FRAME_LEN)
}

/// Replies and notices. Some types are undocumented, so a frame runs to the next type byte.
pub(super) fn parse_other(bytes: &[u8]) -> Start {
    if !(LIVE + 1..=LAST_TYPE).contains(&bytes[0]) {
        return Start::Junk;
    }
    let data = bytes[1..].iter().take(FRAME_LEN);
    match 1 + data.take_while(|&byte| byte & TOP_BIT != 0).count() {
        length if length > FRAME_LEN => Start::Junk,
        length if length == bytes.len() => Start::Incomplete,
        1 => Start::Junk,
        length => Start::Frame(Content::Other, length),
    }
}

/// Code `AE` erases the oximeter's recordings: the two constants above are the only commands.
const fn command(code: u8) -> [u8; 9] {
    [0x7D, 0x81, code, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80]
}
