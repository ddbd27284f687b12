//! NeuroSky's headsets and the TGAM boards inside them.

mod dialogue;
mod dongle;
mod mobile2;
mod packet;
mod rows;
#[cfg(test)]
mod tests;

use uuid::{Uuid, uuid};

pub use packet::encode_packet;
pub use rows::{encode_raw, encode_summary};

use crate::Sensor;
use crate::driver::{Driver, Listen, Protocol, Route};
use crate::link::{BAUD, Gatt, Link, short_uuid};

/// The nominal rate; real headsets run at 512 to 514.5 Hz.
pub const RATE_HZ: f64 = 512.0;
/// 1.8 V over 4096 counts, after a gain of 2000.
pub const MICROVOLTS_PER_COUNT: f64 = 0.2197;

pub(crate) static DRIVER: Driver = Driver {
    name: "thinkgear",
    sensor: Sensor::Eeg,
    routes: &[
        Route {
            link: Link::Serial,
            protocol: &PACKETS,
            dialogue: |options| Box::new(dialogue::Probe::new(options)),
            keys: &[&BAUD, &dongle::HEADSET_ID],
        },
        listen(Link::Rfcomm),
        mobile2::ROUTE,
        listen(uart(&[NORDIC_UART])),
        listen(uart(&[HM10_UART])),
        listen(uart(&[MICROCHIP_UART])),
    ],
    if_silent: "switch the headset on, or change its battery",
};

static PACKETS: Protocol = Protocol {
    name: "thinkgear",
    decoder: |_| Box::<packet::Packets>::default(),
    keys: &[],
};

/// Used by BrainLink headsets.
const NORDIC_UART: Uuid = uuid!("6e400003-b5a3-f393-e0a9-e50e24dcca9e");
/// Used by Sichiray's TGAM kit.
const HM10_UART: Uuid = short_uuid(0xffe1);
const MICROCHIP_UART: Uuid = uuid!("49535343-1e4d-4bd9-ba61-23c647249616");

const fn uart(notify: &'static [Uuid]) -> Link {
    Link::Ble(Gatt {
        notify,
        write: None,
        names: &["brainlink", "sichiray"],
    })
}

const fn listen(link: Link) -> Route {
    Route {
        link,
        protocol: &PACKETS,
        dialogue: |_| Box::new(Listen),
        keys: &[],
    }
}

/// The low byte of the sum, inverted.
fn checksum(bytes: &[u8]) -> u8 {
    !bytes
        .iter()
        .fold(0, |sum: u8, &byte| sum.wrapping_add(byte))
}
