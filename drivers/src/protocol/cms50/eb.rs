//! The checksummed frames of the USB HID and BLE oximeters, which all begin with `EB`.
//!
//! These units take a bare `A1` as "erase", so V7's start command must never reach them.

use super::{Content, Start, TOP_BIT, body, contact, heart_rate, spo2};

pub const KEEP_ALIVE: &[u8] = &[0x9A, 0x1A];
pub const HID_START: &[&[u8]] = &[START_WAVE, START_READINGS];
/// The order that is known to work on a CMS50D-BT.
pub const BLE_START: &[&[u8]] = &[
    ASK_MODEL,
    ASK_VERSION,
    KEEP_ALIVE,
    START_WAVE,
    START_READINGS,
];

const ASK_MODEL: &[u8] = &[0x81, 0x01];
const ASK_VERSION: &[u8] = &[0x82, 0x02];
const START_WAVE: &[u8] = &[0x9B, 0x00, 0x1B];
const START_READINGS: &[u8] = &[0x9B, 0x01, 0x1C];

const SYNC: u8 = 0xEB;
const RATE_TOP_BIT: u8 = 0x02;
/// The bar graph's byte with the finger out; otherwise it is at most 15.
const NO_FINGER: u8 = 0x60;

pub(super) fn parse(bytes: &[u8]) -> Start {
    match bytes {
        [SYNC] => Start::Incomplete,
        [SYNC, 0x00, ..] => checked(bytes, |[_, _, _status, wave, bar, _]| {
            Content::Wave(wave, contact(bar & NO_FINGER == NO_FINGER, false))
        }),
        [SYNC, 0x01, ..] => checked(bytes, |[_, _, flags, rate, saturation, _, _, _]| {
            let rate = rate | (flags & RATE_TOP_BIT) << 6;
            Content::Readings(heart_rate(rate), spo2(saturation))
        }),
        _ => Start::Junk,
    }
}

/// The zeros that fill a HID report, the reply to "stop", and a frame of unknown meaning.
pub(super) fn parse_other(bytes: &[u8]) -> Start {
    match bytes {
        [0, ..] => Start::Frame(Content::Other, 1),
        [SYNC, 0x02, ..] => checked::<8>(bytes, |_| Content::Other),
        [SYNC, 0x7F, ..] => checked::<3>(bytes, |_| Content::Other),
        _ => Start::Junk,
    }
}

fn checked<const N: usize>(bytes: &[u8], content: fn([u8; N]) -> Content) -> Start {
    let sum = |bytes: &[u8]| {
        bytes
            .iter()
            .fold(0, |sum: u8, &byte| sum.wrapping_add(byte))
    };
    match body::<N>(bytes, 0) {
        Ok(frame) if frame[N - 1] == sum(&frame[..N - 1]) & !TOP_BIT => {
            Start::Frame(content(frame), N)
        }
        Ok(_) => Start::Junk,
        Err(other) => other,
    }
}
