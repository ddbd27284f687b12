//! Starts an oximeter and keeps it sending.

use super::decoder::V7_NAME;
use super::{V7_KEEP_ALIVE, V7_START, legacy};
use crate::driver::{Action, Dialogue, Heard};
use crate::link::{BAUD, Line};
use crate::options::Options;

/// Units differ: most want one every 5 s, and a rebadged one every 1.5 s.
const KEEP_ALIVE_S: f64 = 1.0;
/// Contec's document allows this long for a reply.
const REPLY_S: f64 = 1.0;
/// A legacy unit that is awake has been heard by then.
const WAKE_AFTER_S: f64 = 0.4;
/// Between the commands of a start sequence, as in the client that is known to work.
const COMMAND_GAP_S: f64 = 0.5;

const V7_BAUD: u32 = 115_200;
const LEGACY_BAUD: u32 = 19_200;
/// Only Contec's oldest document has this rate, so it is tried only when there is junk.
const OLDEST_BAUD: u32 = 4800;

/// Alternates between the settings of the two wired protocols until frames come.
pub struct Probe {
    lines: Vec<Line>,
    current: usize,
    /// When the current line was last started; `None` while frames come.
    trying_since: Option<f64>,
    wake_at: Option<f64>,
    sent_at: f64,
}

impl Probe {
    pub fn new(options: &Options) -> Self {
        let lines = match options.whole(&BAUD) {
            Some(baud) => vec![Line::plain(baud), Line::odd(baud)],
            None => vec![
                Line::plain(V7_BAUD),
                Line::odd(LEGACY_BAUD),
                Line::odd(OLDEST_BAUD),
            ],
        };
        Self {
            lines,
            current: 0,
            trying_since: None,
            wake_at: None,
            sent_at: 0.0,
        }
    }

    fn start(&mut self, now: f64, actions: &mut Vec<Action>) {
        let line = self.lines[self.current];
        actions.push(Action::Tune(line));
        self.trying_since = Some(now);
        self.wake_at = line.odd_parity.then_some(now + WAKE_AFTER_S);
        if !line.odd_parity {
            actions.push(Action::Send(V7_START.into()));
            self.sent_at = now;
        }
    }
}

impl Dialogue for Probe {
    fn step(&mut self, heard: &Heard, actions: &mut Vec<Action>) {
        let now = heard.now;
        match self.trying_since {
            _ if heard.opened => self.start(now, actions),
            _ if heard.has_data() => {
                self.trying_since = None;
                if heard.variant == Some(V7_NAME) && now - self.sent_at >= KEEP_ALIVE_S {
                    actions.push(Action::Send(V7_KEEP_ALIVE.into()));
                    self.sent_at = now;
                }
            }
            None if heard.quiet_s >= REPLY_S => self.start(now, actions),
            None => {}
            Some(since) if now - since >= REPLY_S => {
                let lines = if heard.junk_bytes > 0 {
                    self.lines.len()
                } else {
                    2
                };
                self.current = (self.current + 1) % lines;
                self.start(now, actions);
            }
            Some(_) => {
                let due = self.wake_at.take_if(|at| now >= *at);
                actions.extend(due.map(|_| Action::Send(vec![legacy::WAKE])));
            }
        }
    }
}

/// Sends a start sequence, then keep-alives, and starts again after silence.
pub struct Script {
    start: &'static [&'static [u8]],
    keep_alive: &'static [u8],
    next: usize,
    started_at: f64,
    sent_at: f64,
}

impl Script {
    pub fn new(start: &'static [&'static [u8]], keep_alive: &'static [u8]) -> Self {
        Self {
            start,
            keep_alive,
            next: 0,
            started_at: 0.0,
            sent_at: 0.0,
        }
    }
}

impl Dialogue for Script {
    fn step(&mut self, heard: &Heard, actions: &mut Vec<Action>) {
        let now = heard.now;
        let unanswered = heard.quiet_s.min(now - self.started_at) >= REPLY_S;
        if heard.opened || (self.next == self.start.len() && unanswered) {
            self.next = 0;
            self.sent_at = f64::NEG_INFINITY;
        }
        let command = match self.start.get(self.next) {
            Some(command) if now - self.sent_at >= COMMAND_GAP_S => {
                self.next += 1;
                self.started_at = now;
                command
            }
            None if now - self.sent_at >= KEEP_ALIVE_S => self.keep_alive,
            _ => return,
        };
        actions.push(Action::Send(command.into()));
        self.sent_at = now;
    }
}
