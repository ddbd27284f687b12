//! Bluetooth's standard heart-rate service, as chest straps offer it.

use crate::driver::{Decoded, Decoder, Driver, Event, Listen, Protocol, Route, Timing};
use crate::link::{Gatt, Link, short_uuid};
use crate::{Contact, Sensor};

pub(crate) static DRIVER: Driver = Driver {
    name: "heart-rate",
    sensor: Sensor::Ppg,
    routes: &[Route {
        link: Link::Ble(Gatt {
            notify: &[short_uuid(0x2a37)],
            write: None,
            names: &["polar", "hrm", "tickr"],
        }),
        protocol: &Protocol {
            name: "heart-rate",
            decoder: |_| Box::new(Measurements),
            keys: &[],
        },
        dialogue: |_| Box::new(Listen),
        keys: &[],
    }],
    if_silent: "moisten the strap's electrodes and put it on, or change its battery",
};

const TICKS_PER_SECOND: f64 = 1024.0;

const WIDE_RATE: u8 = 0x01;
const TOUCHING: u8 = 0x02;
const SENSES_CONTACT: u8 = 0x04;
const HAS_ENERGY: u8 = 0x08;
const HAS_INTERVALS: u8 = 0x10;

struct Measurements;

impl Decoder for Measurements {
    fn timing(&self) -> Timing {
        Timing::Intervals {
            rate_hz: TICKS_PER_SECOND,
        }
    }

    fn decode(&mut self, _: u8, bytes: &[u8], out: &mut Decoded) {
        let Some((flags, rate, intervals)) = fields(bytes) else {
            out.skipped_bytes += bytes.len() as u64;
            return out.bad_frame();
        };
        let worn = rate > 0 && flags & (SENSES_CONTACT | TOUCHING) != SENSES_CONTACT;
        out.push(Event::Contact(if worn {
            Contact::Good
        } else {
            Contact::Off
        }));
        out.push(Event::Vitals {
            heart_rate_bpm: worn.then_some(rate.into()),
            spo2_percent: None,
        });
        if worn && flags & HAS_INTERVALS != 0 {
            let ticks = intervals.iter().copied().map(u16::from_le_bytes);
            let seconds = ticks
                .filter(|&ticks| ticks > 0)
                .map(|ticks| f64::from(ticks) / TICKS_PER_SECOND);
            out.events.extend(seconds.map(Event::Interval));
        }
    }
}

fn fields(bytes: &[u8]) -> Option<(u8, u16, &[[u8; 2]])> {
    let (flags, rate, rest) = match *bytes {
        [flags, rate, ref rest @ ..] if flags & WIDE_RATE == 0 => (flags, rate.into(), rest),
        [flags, low, high, ref rest @ ..] => (flags, u16::from_le_bytes([low, high]), rest),
        _ => return None,
    };
    let rest = rest.get(if flags & HAS_ENERGY == 0 { 0 } else { 2 }..)?;
    let (intervals, odd_byte) = rest.as_chunks();
    odd_byte.is_empty().then_some((flags, rate, intervals))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::testing::{decode, hex};

    #[test]
    fn every_layout_of_a_measurement_is_read() {
        let vitals = |heart_rate_bpm| Event::Vitals {
            heart_rate_bpm,
            spo2_percent: None,
        };
        let worn = [Event::Contact(Contact::Good), vitals(Some(72.0))];
        let beats = [Event::Interval(1.0), Event::Interval(0.5)];
        let measurements = [
            ("00 48", worn.to_vec()),
            ("16 48 00 04", [&worn, &beats[..1]].concat()),
            ("19 48 00 10 27 00 04 00 02", [worn, beats].concat()),
            (
                "14 48 00 04",
                vec![Event::Contact(Contact::Off), vitals(None)],
            ),
            ("16 48 00", vec![Event::Damage]),
            ("08 48", vec![Event::Damage]),
        ];
        for (bytes, events) in measurements {
            assert_eq!(decode("heart-rate", &hex(bytes)).events, events, "{bytes}");
        }
    }
}
