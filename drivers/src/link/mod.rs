//! A module per kind of link. Links move bytes and know nothing of what they mean.

mod audio;
mod ble;
mod hid;
mod node;
mod rfcomm;
mod serial;
mod tone;
mod wire;

use std::task::{Context, Poll};
use std::time::Duration;

pub use audio::Audio;
pub use ble::{Gatt, scan, short_uuid};
pub use btleplug::api::WriteType;
pub use serial::{BAUD, Line, PORT};
pub use tone::{SAMPLE_RATES, TONES_PER_SECOND, ToneMeter};

use crate::options::{Key, Kind, Options};

const ADDRESS: Kind = Kind::Checked(is_address, r#"an address such as "00:11:22:AA:BB:CC""#);

pub enum Link {
    Serial,
    /// Bluetooth Classic.
    Rfcomm,
    Hid {
        /// Vendor and product, for recognising the device in a listing.
        usb_ids: &'static [(u32, u32)],
    },
    Ble(Gatt),
    Audio(Audio),
}

/// An open link. Dropping it closes the link.
pub trait Connection: Send {
    /// The next read, which is never empty. Polling also sends what is queued.
    fn poll_chunk(&mut self, context: &mut Context) -> Poll<Result<Chunk, LinkError>>;

    /// Queues a command. A device that never reads has its commands dropped.
    fn send(&mut self, _command: Vec<u8>) {}

    fn tune(&mut self, _line: Line) {}

    /// Fails if the name that was opened now means something else, or nothing.
    fn check_presence(&self) -> Result<(), LinkError> {
        Ok(())
    }

    /// Whether closing and opening again might end a silence.
    fn may_be_stuck(&self) -> bool {
        true
    }
}

pub struct Chunk {
    pub channel: u8,
    pub data: Vec<u8>,
}

/// Why a link would not open or has closed, and what the operator can do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct LinkError(pub(crate) String);

impl Link {
    /// The config key that chooses this link and says where the device is.
    pub fn key(&self) -> &'static Key {
        match self {
            Self::Serial => &PORT,
            Self::Rfcomm => &rfcomm::BLUETOOTH,
            Self::Hid { .. } => &hid::HID,
            Self::Ble(_) => &ble::BLE,
            Self::Audio(audio) => audio.key(),
        }
    }

    /// Its other config keys.
    pub fn options(&self) -> &'static [&'static Key] {
        match self {
            Self::Rfcomm => rfcomm::OPTIONS,
            Self::Audio(_) => audio::OPTIONS,
            Self::Serial | Self::Hid { .. } | Self::Ble(_) => &[],
        }
    }

    pub fn endpoint(&self, options: &Options) -> String {
        let text = options.text(self.key()).unwrap_or_default();
        match self {
            Self::Rfcomm | Self::Ble(_) => text.to_uppercase(),
            Self::Audio(Audio::Command) => options.words(self.key()).unwrap_or_default().join(" "),
            _ => text.to_owned(),
        }
    }

    /// The pause after a failure. A port that comes back is in use well within 2 s; a try that
    /// starts a process or uses the radio costs more.
    pub fn retry_time(&self) -> Duration {
        Duration::from_millis(match self {
            Self::Serial | Self::Hid { .. } | Self::Audio(Audio::Pcm) => 500,
            Self::Audio(_) => 1000,
            Self::Rfcomm | Self::Ble(_) => 1500,
        })
    }

    /// How long a dropped connection takes to let go of its device.
    pub fn closing_time(&self) -> Duration {
        match self {
            Self::Serial | Self::Hid { .. } => Duration::ZERO,
            Self::Rfcomm | Self::Ble(_) | Self::Audio(_) => self.retry_time(),
        }
    }

    pub fn gatt(&self) -> Option<&Gatt> {
        match self {
            Self::Ble(gatt) => Some(gatt),
            _ => None,
        }
    }
}

/// Opens one of `links`, which are all of one kind, on a fresh handle, and says which it was.
pub async fn open(
    links: &[&'static Link],
    options: &Options,
) -> Result<(usize, Box<dyn Connection>), LinkError> {
    let endpoint = links[0].endpoint(options);
    let connection = match links[0] {
        Link::Serial => serial::open(endpoint.into()).await?,
        Link::Rfcomm => rfcomm::open(&endpoint, options).await?,
        Link::Hid { .. } => hid::open(endpoint.as_ref())?,
        Link::Audio(audio) => audio.open(&endpoint, options)?,
        Link::Ble(_) => {
            let profiles: Vec<_> = links.iter().filter_map(|link| link.gatt()).collect();
            return ble::open(&endpoint, &profiles).await;
        }
    };
    Ok((0, connection))
}

/// Whether `text` is a Bluetooth address.
pub fn is_address(text: &str) -> bool {
    text.parse::<bluer::Address>().is_ok()
}
