//! The rows inside a ThinkGear packet.

use super::{MICROVOLTS_PER_COUNT, dongle, encode_packet};
use crate::Contact;
use crate::driver::{Decoded, Event};

pub const POOR_SIGNAL: u8 = 0x02;
const ATTENTION: u8 = 0x04;
const MEDITATION: u8 = 0x05;
/// Raises the next row to a level at which no code is defined.
const EXTENDED: u8 = 0x55;
/// From here on, a code is followed by a length.
pub const RAW: u8 = 0x80;
const FLOAT_BANDS: u8 = 0x81;
const BANDS: u8 = 0x83;

const OFF_HEAD: u8 = 200;
pub const BAND_NAMES: [&str; 8] = [
    "delta",
    "theta",
    "low_alpha",
    "high_alpha",
    "low_beta",
    "high_beta",
    "low_gamma",
    "mid_gamma",
];

/// Appends one raw sample as a headset sends it.
pub fn encode_raw(counts: i16, out: &mut Vec<u8>) {
    let [high, low] = counts.to_be_bytes();
    encode_packet(&[RAW, 2, high, low], out);
}

/// Appends the summary that follows every 512 raw samples, with empty bands and meters.
/// `poor_signal` is 0 for good contact and 200 off the head.
pub fn encode_summary(poor_signal: u8, out: &mut Vec<u8>) {
    let mut payload = [0; 32];
    payload[..4].copy_from_slice(&[POOR_SIGNAL, poor_signal, BANDS, 24]);
    payload[28..].copy_from_slice(&[ATTENTION, 0, MEDITATION, 0]);
    encode_packet(&payload, out);
}

pub fn decode(payload: &[u8], out: &mut Decoded) {
    for (code, value) in rows(payload) {
        let mut report = |name, value: f64| out.push(Event::Report(name, value));
        match (code, value) {
            (RAW, &[high, low]) => out.push(sample([high, low])),
            (POOR_SIGNAL, &[level]) => poor_signal(level, out),
            // The chip repeats stale meters unless the signal is perfect, and 0 means "none".
            (ATTENTION | MEDITATION, &[level]) if level == 0 || is_poor(payload) => {}
            (ATTENTION, &[level]) => report("attention", level.into()),
            (MEDITATION, &[level]) => report("meditation", level.into()),
            (0x01, &[level]) => report("battery", level.into()),
            (0x03, &[rate]) => report("heart_rate_bpm", rate.into()),
            (0x06, &[level]) => report("raw_8_bit", level.into()),
            (0x07, &[level]) => report("raw_marker", level.into()),
            (0x16, &[strength]) => report("blink_strength", strength.into()),
            (0x86, &[high, low]) => {
                report("rr_interval_ms", u16::from_be_bytes([high, low]).into());
            }
            (BANDS, _) if value.len() == 24 => {
                for (name, &power) in BAND_NAMES.into_iter().zip(value.as_chunks().0) {
                    report(name, band_power(power));
                }
                out.push(Event::Summary);
            }
            (FLOAT_BANDS, _) if value.len() == 32 => {
                for (name, &power) in BAND_NAMES.into_iter().zip(value.as_chunks().0) {
                    let power = f32::from_be_bytes(power);
                    if power.is_finite() {
                        report(name, power.into());
                    }
                }
                out.push(Event::Summary);
            }
            _ => out
                .events
                .extend(dongle::notice(code, value).map(Event::Notice)),
        }
    }
}

pub fn sample(counts: [u8; 2]) -> Event {
    Event::Sample(f64::from(i16::from_be_bytes(counts)) * MICROVOLTS_PER_COUNT)
}

/// Big-endian, whatever the prose of NeuroSky's specification says.
pub fn band_power([high, middle, low]: [u8; 3]) -> f64 {
    u32::from_be_bytes([0, high, middle, low]).into()
}

pub fn poor_signal(level: u8, out: &mut Decoded) {
    out.push(Event::Contact(match level {
        0 => Contact::Good,
        OFF_HEAD.. => Contact::Off,
        _ => Contact::Poor,
    }));
    out.push(Event::Report("poor_signal", level.into()));
}

fn is_poor(payload: &[u8]) -> bool {
    rows(payload).any(|(code, value)| code == POOR_SIGNAL && value != [0])
}

/// The whole rows at level 0. Newer headsets greet with a row that stops short.
fn rows(mut payload: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        loop {
            let level = payload.iter().take_while(|&&byte| byte == EXTENDED).count();
            let (code, length, rest) = match &payload[level..] {
                [code @ RAW..=u8::MAX, length, rest @ ..] => (*code, usize::from(*length), rest),
                [code @ ..RAW, rest @ ..] => (*code, 1, rest),
                _ => return None,
            };
            let value;
            (value, payload) = rest.split_at_checked(length)?;
            if level == 0 {
                return Some((code, value));
            }
        }
    })
}
