//! Finds out what is on a serial port: a headset, a dongle or a bare TGAM board.
//!
//! Decoding goes on throughout, so nothing that arrives intact is lost to the search.

use super::dongle::{self, Dongle};
use crate::driver::{Action, Dialogue, Event, Heard};
use crate::link::{BAUD, Line, PORT};
use crate::options::Options;

const RAW_BAUD: u32 = 57_600;
/// A bare board starts at this rate, or at 1200, and sends only summaries.
const SUMMARY_BAUD: u32 = 9600;
/// Switches a bare board to raw samples at [`RAW_BAUD`] until it is next powered off.
const RAW_MODE: u8 = 0x02;

/// Long enough for one whole summary, or for a dongle's handshake and its reply.
const LISTEN_S: f64 = 1.3;
/// A dongle that already has a headset speaks within this time.
const DONGLE_SILENCE_S: f64 = 0.3;
/// More than the longest packet, so the baud rate must be wrong.
const WRONG_BAUD_BYTES: usize = 200;
/// Lets bytes from the previous baud rate drain, and a command leave, before the next change.
const SHORTEST_TRY_S: f64 = 0.2;
/// Longer than the stalls of a working link.
const LOST_S: f64 = 2.0;

pub struct Probe {
    bauds: Vec<u32>,
    current: usize,
    state: State,
    device: Device,
    /// What the config alone says is there.
    configured: Device,
    was_streaming: bool,
    dongle: Dongle,
}

#[derive(Clone, Copy)]
enum State {
    Trying {
        since: f64,
        earlier_junk: usize,
        greeted: bool,
    },
    SwitchingMode {
        since: f64,
    },
    Found,
}

#[derive(Clone, Copy, PartialEq)]
enum Device {
    Unknown,
    /// It streams unasked, and is never written to.
    Headset,
    Dongle,
    Board,
}

impl Probe {
    pub fn new(options: &Options) -> Self {
        let dongle = Dongle::new(options);
        let is_bluetooth = options
            .text(&PORT)
            .is_some_and(|port| port.starts_with("/dev/rfcomm"));
        let (device, bauds) = match options.whole(&BAUD) {
            _ if is_bluetooth => (Device::Headset, vec![RAW_BAUD]),
            baud if dongle.headset_id.is_some() => {
                (Device::Dongle, vec![baud.unwrap_or(dongle::BAUD)])
            }
            Some(slow @ ..=SUMMARY_BAUD) => (Device::Unknown, vec![slow, RAW_BAUD]),
            Some(baud) => (Device::Unknown, vec![baud]),
            None => (Device::Unknown, vec![RAW_BAUD, dongle::BAUD, SUMMARY_BAUD]),
        };
        Self {
            bauds,
            current: 0,
            state: State::Found,
            device,
            configured: device,
            was_streaming: false,
            dongle,
        }
    }

    fn try_baud(&mut self, index: usize, heard: &Heard, actions: &mut Vec<Action>) {
        self.current = index % self.bauds.len();
        actions.push(Action::Tune(Line::plain(self.bauds[self.current])));
        self.state = State::Trying {
            since: heard.now,
            earlier_junk: heard.junk_bytes,
            greeted: false,
        };
    }

    fn search(&mut self, heard: &Heard, actions: &mut Vec<Action>) {
        let baud = self.bauds[self.current];
        match self.state {
            State::Found if heard.quiet_s > LOST_S && heard.junk_bytes > WRONG_BAUD_BYTES => {
                self.try_baud(self.current + 1, heard, actions);
            }
            State::SwitchingMode { since } if heard.now - since >= SHORTEST_TRY_S => {
                let raw = self.bauds.iter().position(|&baud| baud == RAW_BAUD);
                self.try_baud(raw.expect("listed with every slow rate"), heard, actions);
            }
            State::Found | State::SwitchingMode { .. } => {}
            State::Trying { .. }
                if baud <= SUMMARY_BAUD
                    && matches!(self.device, Device::Unknown | Device::Board)
                    && heard.events.contains(&Event::Summary) =>
            {
                actions.push(Action::Send(vec![RAW_MODE]));
                self.device = Device::Board;
                self.state = State::SwitchingMode { since: heard.now };
            }
            State::Trying {
                since,
                earlier_junk,
                ref mut greeted,
            } => {
                let tried_s = heard.now - since;
                let junk = heard.junk_bytes.saturating_sub(earlier_junk);
                if tried_s >= LISTEN_S || (junk > WRONG_BAUD_BYTES && tried_s >= SHORTEST_TRY_S) {
                    self.try_baud(self.current + 1, heard, actions);
                } else if baud == dongle::BAUD
                    && matches!(self.device, Device::Unknown | Device::Dongle)
                    && (junk == 0 && tried_s >= DONGLE_SILENCE_S && !*greeted)
                {
                    *greeted = true;
                    self.dongle.handshake(heard.now, actions);
                }
            }
        }
    }
}

impl Dialogue for Probe {
    fn step(&mut self, heard: &Heard, actions: &mut Vec<Action>) {
        // A link that ended in mid-stream was unplugged, and something else may be there now.
        let was_streaming = std::mem::replace(&mut self.was_streaming, heard.quiet_s < LOST_S);
        if heard.opened {
            if was_streaming && self.device == Device::Headset {
                self.device = self.configured;
            }
            self.try_baud(self.current, heard, actions);
            if self.dongle.headset_id.is_some() {
                // It may still be connected to the next desk's headset.
                self.dongle.handshake(heard.now, actions);
            }
        }
        if heard
            .events
            .iter()
            .any(|event| matches!(event, Event::Notice(_)))
        {
            self.device = Device::Dongle;
            self.state = State::Found;
        } else if heard.has_data() {
            if self.device == Device::Unknown {
                // A dongle that already has its headset says nothing of itself.
                let is_dongle = self.bauds[self.current] == dongle::BAUD;
                self.device = if is_dongle {
                    Device::Dongle
                } else {
                    Device::Headset
                };
            }
            self.state = State::Found;
        } else {
            self.search(heard, actions);
        }
        if self.device == Device::Dongle && matches!(self.state, State::Found) {
            self.dongle.keep_connected(heard, actions);
        }
        self.dongle.follow_up(heard, actions);
    }
}
