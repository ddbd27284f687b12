//! The MindWave Mobile 2 over BLE: 20-byte notifications, with no framing or checksum.

use uuid::uuid;

use super::{RATE_HZ, checksum, rows};
use crate::driver::{Action, Decoded, Decoder, Dialogue, Event, Heard, Protocol, Route, Timing};
use crate::link::{Gatt, Link, WriteType};

// Other products reuse the service, but lack the second characteristic.
pub const ROUTE: Route = Route {
    link: Link::Ble(Gatt {
        notify: &[
            uuid!("039afff4-2c94-11e3-9e06-0002a5d5c51b"),
            uuid!("039afff8-2c94-11e3-9e06-0002a5d5c51b"),
        ],
        write: Some((
            uuid!("039affa0-2c94-11e3-9e06-0002a5d5c51b"),
            WriteType::WithResponse,
        )),
        names: &["mindwave"],
    }),
    protocol: &Protocol {
        name: "mindwave-ble",
        decoder: |_| Box::new(Notifications),
        keys: &[],
    },
    dialogue: |_| Box::<Starter>::default(),
    keys: &[],
};

const RAW_CHANNEL: u8 = 0;
const NOTIFICATION_LEN: usize = 20;
const METERS: u8 = 0xEA;
const LOW_BANDS: u8 = 0xEB;
const HIGH_BANDS: u8 = 0xEC;

const START_METERS: u8 = 0x17;
const START_RAW: u8 = 0x15;
/// Longer than the stalls of a working link.
const RESTART_S: f64 = 2.0;

struct Notifications;

impl Decoder for Notifications {
    fn timing(&self) -> Timing {
        Timing::steady(RATE_HZ)
    }

    fn decode(&mut self, channel: u8, bytes: &[u8], out: &mut Decoded) {
        if bytes.len() != NOTIFICATION_LEN {
            out.skipped_bytes += bytes.len() as u64;
            return out.bad_frame();
        }
        if channel == RAW_CHANNEL {
            let samples = bytes.as_chunks().0.iter().copied().map(rows::sample);
            return out.events.extend(samples);
        }
        match bytes[2] {
            METERS => rows::decode(&bytes[5..11], out),
            kind @ (LOW_BANDS | HIGH_BANDS) => {
                let names = &rows::BAND_NAMES[4 * usize::from(kind - LOW_BANDS)..];
                for (name, &[_tag, power @ ..]) in names.iter().zip(bytes[4..].as_chunks::<4>().0) {
                    out.push(Event::Report(name, rows::band_power(power)));
                }
            }
            _ => {}
        }
    }
}

#[derive(Default)]
struct Starter {
    sent_at: f64,
}

impl Dialogue for Starter {
    fn step(&mut self, heard: &Heard, actions: &mut Vec<Action>) {
        if heard.opened || heard.quiet_s.min(heard.now - self.sent_at) >= RESTART_S {
            self.sent_at = heard.now;
            actions.extend([START_METERS, START_RAW].map(command));
        }
    }
}

fn command(operation: u8) -> Action {
    let mut bytes = vec![0x77, 0x01, operation];
    bytes.resize(NOTIFICATION_LEN - 1, 0);
    bytes.push(checksum(&bytes[1..]));
    Action::Send(bytes)
}
