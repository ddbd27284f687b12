//! The five-byte frames of older firmware, which has no checksum and needs no command.

use super::{Content, Frame, STRENGTH, Start, TOP_BIT, body, contact, heart_rate, spo2};
use crate::Contact;

/// Any byte wakes a CMS50E. Twice in a row this one would ask for the stored session.
pub const WAKE: u8 = 0xF5;

const SEARCH_TOO_LONG: u8 = 0x10;
const PROBE_ERROR: u8 = 0x10;
const SEARCHING: u8 = 0x20;
const RATE_TOP_BIT: u8 = 0x40;

/// Appends one legacy frame.
pub fn encode_legacy(frame: &Frame, out: &mut Vec<u8>) {
    let wave = frame.wave & !TOP_BIT;
    let rate = frame.heart_rate_bpm.unwrap_or(0);
    let trouble = match frame.contact {
        Contact::Off => PROBE_ERROR,
        Contact::Poor => SEARCHING,
        Contact::Good | Contact::Unknown => 0,
    };
    out.extend([
        TOP_BIT | STRENGTH,
        wave,
        (rate & TOP_BIT) >> 1 | trouble | wave >> 3,
        rate & !TOP_BIT,
        frame.spo2_percent.unwrap_or(0) & !TOP_BIT,
    ]);
}

pub(super) fn parse(bytes: &[u8]) -> Start {
    if bytes[0] & TOP_BIT == 0 {
        return Start::Junk;
    }
    let [status, wave, flags, rate, saturation] = match body(bytes, 0) {
        Ok(frame) => frame,
        Err(other) => return other,
    };
    let heart_rate_bpm = heart_rate(rate | (flags & RATE_TOP_BIT) << 1);
    // Sources disagree on how a unit says "finger out", so each of their ways counts.
    let finger_out = status & SEARCH_TOO_LONG != 0
        || flags & PROBE_ERROR != 0
        || (status == TOP_BIT && heart_rate_bpm.is_none());
    let frame = Frame {
        wave,
        heart_rate_bpm,
        spo2_percent: spo2(saturation),
        contact: contact(finger_out, flags & SEARCHING != 0),
    };
    Start::Frame(Content::Whole(frame), 5)
}
