//! Contec's CMS50 oximeters, which use three framings under one name.

mod decoder;
mod dialogue;
mod eb;
mod legacy;
#[cfg(test)]
mod tests;
mod v7;

pub use legacy::encode_legacy;
pub use v7::{V7_KEEP_ALIVE, V7_START, encode_v7};

use crate::driver::{Driver, Protocol, Route};
use crate::link::{BAUD, Gatt, Link, WriteType, short_uuid};
use crate::{Contact, Sensor};

/// The nominal rate of the pulse wave.
pub const RATE_HZ: f64 = 60.0;

pub(crate) static DRIVER: Driver = Driver {
    name: "cms50",
    sensor: Sensor::Ppg,
    routes: &[
        Route {
            link: Link::Serial,
            protocol: &FRAMES,
            dialogue: |options| Box::new(dialogue::Probe::new(options)),
            keys: &[&BAUD],
        },
        Route {
            link: Link::Rfcomm,
            protocol: &FRAMES,
            dialogue: |_| Box::new(dialogue::Script::new(&[&V7_START], &V7_KEEP_ALIVE)),
            keys: &[],
        },
        Route {
            link: Link::Hid {
                usb_ids: &[(0x28e9, 0x028a), (0x11ca, 0x0224)],
            },
            protocol: &FRAMES,
            dialogue: |_| Box::new(dialogue::Script::new(eb::HID_START, eb::KEEP_ALIVE)),
            keys: &[],
        },
        Route {
            link: Link::Ble(Gatt {
                notify: &[short_uuid(0xff02)],
                write: Some((short_uuid(0xff01), WriteType::WithoutResponse)),
                names: &["spo2"],
            }),
            protocol: &FRAMES,
            dialogue: |_| Box::new(dialogue::Script::new(eb::BLE_START, eb::KEEP_ALIVE)),
            keys: &[],
        },
    ],
    if_silent: "switch the oximeter on with a finger in it; a wired one (tried as both V7 and \
                legacy) needs its own cable, and USB turned on in its menu",
};

static FRAMES: Protocol = Protocol {
    name: "cms50",
    decoder: |_| Box::<decoder::Frames>::default(),
    keys: &[],
};

/// One point of the wave, with the readings that the wired oximeters repeat beside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// From 0 to 127; systole points up.
    pub wave: u8,
    /// `None` while the oximeter has no reading.
    pub heart_rate_bpm: Option<u8>,
    /// `None` while the oximeter has no reading.
    pub spo2_percent: Option<u8>,
    /// `Poor` while it searches for a pulse, `Off` with the finger out.
    pub contact: Contact,
}

/// What some bytes begin with, under one framing.
enum Start {
    Frame(Content, usize),
    Incomplete,
    Junk,
}

enum Content {
    Whole(Frame),
    Wave(u8, Contact),
    Readings(Option<u8>, Option<u8>),
    /// A reply or padding.
    Other,
}

const TOP_BIT: u8 = 0x80;
/// A middling signal strength, for the encoders.
const STRENGTH: u8 = 5;

/// The documents use 255 for "none"; real units send 0.
fn heart_rate(byte: u8) -> Option<u8> {
    (1..=254).contains(&byte).then_some(byte)
}

/// The documents use 127 for "none"; real units send 0.
fn spo2(byte: u8) -> Option<u8> {
    (1..=100).contains(&byte).then_some(byte)
}

fn contact(finger_out: bool, searching: bool) -> Contact {
    match (finger_out, searching) {
        (true, _) => Contact::Off,
        (false, true) => Contact::Poor,
        (false, false) => Contact::Good,
    }
}

/// The first `N` bytes, if the top bit of each after the first is `top_bit`. Every framing marks
/// its first byte by giving it the other value.
fn body<const N: usize>(bytes: &[u8], top_bit: u8) -> Result<[u8; N], Start> {
    let mut rest = bytes.iter().take(N).skip(1);
    if rest.any(|byte| byte & TOP_BIT != top_bit) {
        return Err(Start::Junk);
    }
    bytes.first_chunk().copied().ok_or(Start::Incomplete)
}
