//! The white MindWave's USB dongle, which must be told to connect to a headset.

use crate::driver::{Action, Event, Heard};
use crate::options::{Key, Kind, Options};

pub const BAUD: u32 = 115_200;
pub static HEADSET_ID: Key = Key::new(
    "headset_id",
    Kind::Checked(
        |text| headset_id(text).is_some(),
        "the four hex digits in the headset's battery compartment, in quotes",
    ),
);

const CONNECT_TO_ID: u8 = 0xC0;
const DISCONNECT: u8 = 0xC1;
const CONNECT_TO_ANY: u8 = 0xC2;

const CONNECTED: &str = "the dongle has found the headset but gets no data; change its battery";
const SEARCHING: &str = "the dongle is searching; switch the headset on and bring it closer";
const IDLE: &str = "the dongle has no headset; switch it on, bring it closer, check `headset_id`";
const REFUSED: &str = "the dongle refused to connect; unplug it and plug it in again";

/// Other libraries wait 0.4 to 1 s between disconnecting and connecting.
const SETTLE_S: f64 = 0.5;
/// A search lasts 10 s.
const SEARCH_S: f64 = 12.0;
/// An idle dongle repeats itself; this keeps the host from doing the same.
const RETRY_S: f64 = 1.0;

/// What a status row means.
pub fn notice(code: u8, value: &[u8]) -> Option<&'static str> {
    match (code, value) {
        (0xD0, [_, _]) => Some(CONNECTED),
        (0xD1, [] | [_, _]) | (0xD2, [_, _]) | (0xD4, [0]) => Some(IDLE),
        (0xD3, []) => Some(REFUSED),
        (0xD4, [1]) => Some(SEARCHING),
        _ => None,
    }
}

pub struct Dongle {
    pub headset_id: Option<[u8; 2]>,
    /// When it was last given a command, or last seen at work.
    busy_at: f64,
    connect_at: Option<f64>,
}

impl Dongle {
    pub fn new(options: &Options) -> Self {
        Self {
            headset_id: options.text(&HEADSET_ID).and_then(headset_id),
            busy_at: f64::NEG_INFINITY,
            connect_at: None,
        }
    }

    /// Drops whatever headset it has, then connects.
    pub fn handshake(&mut self, now: f64, actions: &mut Vec<Action>) {
        actions.push(Action::Send(vec![DISCONNECT]));
        self.busy_at = now;
        self.connect_at = Some(now + SETTLE_S);
    }

    /// Finishes a handshake that is under way.
    pub fn follow_up(&mut self, heard: &Heard, actions: &mut Vec<Action>) {
        if heard.has_data() && self.headset_id.is_none() {
            self.connect_at = None;
        }
        if self.connect_at.take_if(|at| heard.now >= *at).is_some() {
            self.busy_at = heard.now;
            actions.push(Action::Send(match self.headset_id {
                Some([high, low]) => vec![CONNECT_TO_ID, high, low],
                None => vec![CONNECT_TO_ANY],
            }));
        }
    }

    /// Keeps a port that is known to be a dongle connected.
    pub fn keep_connected(&mut self, heard: &Heard, actions: &mut Vec<Action>) {
        let says = |text| heard.events.contains(&Event::Notice(text));
        if heard.has_data() || says(CONNECTED) {
            self.busy_at = heard.now;
        } else if says(IDLE) {
            self.connect_at
                .get_or_insert(heard.now.max(self.busy_at + RETRY_S));
        } else if heard.now - self.busy_at >= SEARCH_S {
            self.handshake(heard.now, actions);
        }
    }
}

fn headset_id(text: &str) -> Option<[u8; 2]> {
    let id = u16::from_str_radix(text, 16).ok()?;
    (text.len() == 4).then_some(id.to_be_bytes())
}
