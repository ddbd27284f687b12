//! Mindfield's eSense Skin Response, whose pitch on the microphone line rises with resistance.
//!
//! The audio link measures the tone; these bytes are its [`ToneMeter`](crate::link::ToneMeter)'s.

use std::ops::RangeInclusive;

use crate::driver::{Decoded, Decoder, Driver, Event, Listen, Pace, Protocol, Route, Timing};
use crate::link::{Audio, Link, TONES_PER_SECOND};
use crate::{Contact, Sensor};

pub(crate) static DRIVER: Driver = Driver {
    name: "esense",
    sensor: Sensor::Gsr,
    routes: &[route(Audio::Alsa), route(Audio::Pcm), route(Audio::Command)],
    if_silent: "check that the sound card, or the program that feeds this input, is running",
};

/// Ohms as a polynomial in hertz, highest power first, from Mindfield's SDKs.
const OHMS: [f64; 5] = [
    1.517_299_279_855_247_4e-10,
    -1.520_552_019_660_566e-6,
    0.015_894_989_590_602_5,
    24.382_911_700_544_27,
    -10_323.377_839_682_69,
];
/// 102 to 0.24 µS. The sensor is calibrated from 100 down to 1 µS; lower pitches are hum, and
/// the highest are open electrodes.
const SKIN_HZ: RangeInclusive<f64> = 601.0..=13_000.0;
/// Mindfield's limit for a change from one reading to the next.
const STEADY_RATIO: f64 = 0.1;
/// A single bad window is a knock on the cable.
const MISSES_UNTIL_OFF: u8 = 2;

/// The pitch that the sensor gives at this conductance.
pub fn frequency_for(microsiemens: f64) -> f64 {
    let (mut low, mut high) = (0.0, 24_000.0);
    for _ in 0..f64::MANTISSA_DIGITS {
        let middle = f64::midpoint(low, high);
        if ohms(middle) < 1e6 / microsiemens {
            low = middle;
        } else {
            high = middle;
        }
    }
    low
}

fn ohms(hertz: f64) -> f64 {
    OHMS.iter().fold(0.0, |sum, term| sum * hertz + term)
}

const fn route(audio: Audio) -> Route {
    Route {
        link: Link::Audio(audio),
        protocol: &Protocol {
            name: "esense-tone",
            decoder: |_| Box::<Tones>::default(),
            keys: &[],
        },
        dialogue: |_| Box::new(Listen),
        keys: &[],
    }
}

#[derive(Default)]
struct Tones {
    pending: Vec<u8>,
    in_contact: bool,
    misses: u8,
    /// A first tone waits for a second: a voice or a beep can be pure for one window.
    candidate: Option<f64>,
}

impl Decoder for Tones {
    fn timing(&self) -> Timing {
        let rate_hz = f64::from(TONES_PER_SECOND);
        Timing::Steady(Pace {
            rate_hz,
            cycle: None,
            age_s: 0.5 / rate_hz,
        })
    }

    fn decode(&mut self, _: u8, bytes: &[u8], out: &mut Decoded) {
        for &byte in bytes {
            self.pending.push(byte);
            if let Some(&tone) = self.pending.first_chunk() {
                self.pending.clear();
                self.window(f64::from_le_bytes(tone), out);
            }
        }
    }
}

impl Tones {
    fn window(&mut self, hertz: f64, out: &mut Decoded) {
        let is_skin = SKIN_HZ.contains(&hertz);
        match self.candidate.take() {
            Some(first) if is_skin && (hertz / first - 1.0).abs() <= STEADY_RATIO => {
                self.in_contact = true;
                out.push(Event::Contact(Contact::Good));
                out.push(Event::Sample(1e6 / ohms(first)));
            }
            Some(_) => self.miss(out),
            None => {}
        }
        if !is_skin {
            self.miss(out);
        } else if self.in_contact {
            self.misses = 0;
            out.push(Event::Sample(1e6 / ohms(hertz)));
        } else {
            self.candidate = Some(hertz);
        }
    }

    fn miss(&mut self, out: &mut Decoded) {
        self.misses = self.misses.saturating_add(1);
        if self.misses >= MISSES_UNTIL_OFF {
            self.in_contact = false;
            out.push(Event::Contact(Contact::Off));
        }
        out.push(Event::Blank);
    }
}
