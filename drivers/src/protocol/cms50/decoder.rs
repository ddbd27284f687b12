//! Tells the three framings apart from the bytes alone.
//!
//! Two of them have no checksum, so a frame is believed only as part of a run. The run is
//! checked by looking ahead, which loses none of its frames.

use super::{Content, RATE_HZ, Start, eb, legacy, v7};
use crate::Contact;
use crate::driver::{Decoded, Decoder, Event, Timing};

pub const V7_NAME: &str = "cms50-v7";

struct Framing {
    name: &'static str,
    parse: fn(&[u8]) -> Start,
    /// Frames too plain to be recognised except between others.
    parse_other: fn(&[u8]) -> Start,
    /// Consecutive frames that noise does not imitate: under 1e-8 a byte.
    run: usize,
    /// The same just after a good frame, where few bytes are in doubt.
    run_after_slip: usize,
}

static FRAMINGS: [Framing; 3] = [
    Framing {
        name: "cms50-eb",
        parse: eb::parse,
        parse_other: eb::parse_other,
        run: 1,
        run_after_slip: 1,
    },
    Framing {
        name: V7_NAME,
        parse: v7::parse,
        parse_other: v7::parse_other,
        run: 2,
        run_after_slip: 1,
    },
    Framing {
        name: "cms50-legacy",
        parse: legacy::parse,
        parse_other: |_| Start::Junk,
        run: 8,
        run_after_slip: 2,
    },
];

/// Junk up to two of the longest frames is a slip; more could be another device.
const SLIP_BYTES: usize = 18;
const FRAMES_PER_VITALS: u32 = 60;
/// `EB` readings come once a second, and are stale when three have been missed.
const FRAMES_UNTIL_STALE: u32 = 180;

#[derive(Default)]
pub struct Frames {
    pending: Vec<u8>,
    framing: Option<&'static Framing>,
    junk_bytes: usize,
    contact: Contact,
    until_vitals: u32,
}

impl Decoder for Frames {
    fn timing(&self) -> Timing {
        Timing::steady(RATE_HZ)
    }

    fn decode(&mut self, _: u8, bytes: &[u8], out: &mut Decoded) {
        self.pending.extend_from_slice(bytes);
        self.scan(false, out);
    }

    fn end_file(&mut self, out: &mut Decoded) {
        self.scan(true, out);
    }
}

impl Frames {
    fn scan(&mut self, at_end: bool, out: &mut Decoded) {
        let mut used = 0;
        while used < self.pending.len() {
            match self.recognise(&self.pending[used..], at_end) {
                Some((framing, Start::Frame(content, length))) => {
                    self.framing = Some(framing);
                    self.junk_bytes = 0;
                    out.variant = Some(framing.name);
                    self.emit(&content, out);
                    used += length;
                }
                Some(_) => break,
                None => {
                    if self.junk_bytes == 0 && self.framing.is_some() && !at_end {
                        out.bad_frame();
                    }
                    self.junk_bytes += 1;
                    out.skipped_bytes += 1;
                    used += 1;
                }
            }
        }
        self.pending.drain(..used);
    }

    /// The first framing that does not call the first byte junk.
    fn recognise(&self, bytes: &[u8], at_end: bool) -> Option<(&'static Framing, Start)> {
        let known = self.framing.filter(|_| self.junk_bytes <= SLIP_BYTES);
        let in_step = known.filter(|_| self.junk_bytes == 0);
        // A file too short for a run is taken at its word, unless it began with junk.
        let short_file = at_end && self.framing.is_none() && self.junk_bytes == 0;

        let next = in_step.into_iter().flat_map(|framing| {
            let parsers = [framing.parse, framing.parse_other].into_iter();
            parsers.map(move |parse| (framing, parse(bytes)))
        });
        let after_slip = known.into_iter().map(|framing| {
            (
                framing,
                framing.first_of_run(bytes, framing.run_after_slip, false),
            )
        });
        let afresh = FRAMINGS.iter().map(|framing| {
            (
                framing,
                framing.first_of_run(bytes, framing.run, short_file),
            )
        });
        next.chain(after_slip)
            .chain(afresh)
            .find(|(_, start)| match start {
                Start::Frame(..) => true,
                Start::Incomplete => !at_end,
                Start::Junk => false,
            })
    }

    fn emit(&mut self, content: &Content, out: &mut Decoded) {
        match *content {
            Content::Whole(frame) => {
                if self.wave(frame.wave, frame.contact, out) {
                    self.vitals(frame.heart_rate_bpm, frame.spo2_percent, out);
                    self.until_vitals = FRAMES_PER_VITALS;
                }
            }
            Content::Wave(wave, contact) => {
                // The first wave frame does not find the readings overdue.
                if self.contact == Contact::Unknown {
                    self.until_vitals = FRAMES_UNTIL_STALE;
                }
                if self.wave(wave, contact, out) {
                    self.vitals(None, None, out);
                    self.until_vitals = FRAMES_PER_VITALS;
                }
            }
            Content::Readings(heart_rate, spo2) => {
                self.vitals(heart_rate, spo2, out);
                self.until_vitals = FRAMES_UNTIL_STALE;
            }
            Content::Other => {}
        }
    }

    /// Returns whether vitals are due.
    fn wave(&mut self, wave: u8, contact: Contact, out: &mut Decoded) -> bool {
        if contact != self.contact {
            self.contact = contact;
            out.push(Event::Contact(contact));
        }
        out.push(Event::Sample(wave.into()));
        self.until_vitals = self.until_vitals.saturating_sub(1);
        self.until_vitals == 0
    }

    fn vitals(&self, heart_rate: Option<u8>, spo2: Option<u8>, out: &mut Decoded) {
        let trusted = !matches!(self.contact, Contact::Off | Contact::Poor);
        out.push(Event::Vitals {
            heart_rate_bpm: heart_rate.filter(|_| trusted).map(f64::from),
            spo2_percent: spo2.filter(|_| trusted).map(f64::from),
        });
    }
}

impl Framing {
    fn first_of_run(&self, bytes: &[u8], frames: usize, may_end: bool) -> Start {
        let mut rest = bytes;
        for _ in 0..frames {
            let start = match rest {
                [] => Start::Incomplete,
                _ => (self.parse)(rest),
            };
            match start {
                Start::Frame(_, length) => rest = &rest[length..],
                Start::Incomplete if may_end => break,
                other => return other,
            }
        }
        (self.parse)(bytes)
    }
}
