//! Bluetooth Low Energy, through BlueZ.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use btleplug::api::{
    Central, CentralEvent, Characteristic, Manager as _, Peripheral as _, PeripheralProperties,
    ScanFilter, WriteType, bleuuid,
};
use btleplug::platform::{Adapter, Manager, Peripheral};
use futures_util::future;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryFutureExt};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use uuid::Uuid;

use super::{ADDRESS, Chunk, Connection, LinkError};
use crate::options::Key;

pub static BLE: Key = Key::new("ble", ADDRESS);

/// Devices advertise at least once a second.
const SCAN_TIMEOUT: Duration = Duration::from_secs(3);
const SCAN_POLL: Duration = Duration::from_millis(200);
/// BlueZ can leave a connect or a service discovery unanswered.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const DISCONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_COMMANDS: usize = 8;

/// The characteristics that a kind of device has.
pub struct Gatt {
    /// Their order gives the channel numbers.
    pub notify: &'static [Uuid],
    pub write: Option<(Uuid, WriteType)>,
    /// Lower-case parts of advertised names, for recognising the device in a listing.
    pub names: &'static [&'static str],
}

struct Subscription {
    incoming: BoxStream<'static, Result<Chunk, LinkError>>,
    /// Closing it makes the writer disconnect.
    commands: mpsc::Sender<Vec<u8>>,
}

pub const fn short_uuid(id: u16) -> Uuid {
    bleuuid::uuid_from_u16(id)
}

/// Connects, and subscribes under the first of `profiles` that the device fits.
pub async fn open(
    address: &str,
    profiles: &[&'static Gatt],
) -> Result<(usize, Box<dyn Connection>), LinkError> {
    let adapter = adapter().await?;
    let device = find(&adapter, address).await.map_err(no_adapter)?;
    let device = device.ok_or_else(|| out_of_reach(address))?;
    let result = timeout(CONNECT_TIMEOUT, subscribe(&adapter, &device, profiles))
        .await
        .unwrap_or(Err(btleplug::Error::TimedOut(CONNECT_TIMEOUT)));
    let failure = match result {
        Ok(Some(opened)) => return Ok(opened),
        Ok(None) if device.characteristics().is_empty() => {
            format!("{address} showed no services; switch it off and on if this lasts")
        }
        Ok(None) => format!(
            "{address} is not a device that this driver supports; check `driver` and the address"
        ),
        Err(error) => format!(
            "cannot connect to {address} ({error}); switch it on, and close any phone app that \
             uses it"
        ),
    };
    disconnect(&device).await;
    Err(LinkError(failure))
}

/// Every device that BlueZ knows after scanning for `duration`.
pub async fn scan(duration: Duration) -> Result<Vec<PeripheralProperties>, LinkError> {
    let adapter = adapter().await?;
    let listing = async {
        adapter.start_scan(ScanFilter::default()).await?;
        sleep(duration).await;
        let mut found = Vec::new();
        for device in adapter.peripherals().await? {
            // It may have gone since it was listed.
            found.extend(device.properties().await.ok().flatten());
        }
        adapter.stop_scan().await.map(|()| found)
    };
    listing.await.map_err(no_adapter)
}

pub(super) fn no_adapter(cause: impl Display) -> LinkError {
    LinkError(format!(
        "no Bluetooth adapter is usable ({cause}); plug one in, then run `rfkill unblock \
         bluetooth` and `systemctl start bluetooth`"
    ))
}

pub(super) fn out_of_reach(address: impl Display) -> LinkError {
    LinkError(format!(
        "{address} is out of reach; switch it on and bring it closer"
    ))
}

async fn adapter() -> Result<Adapter, LinkError> {
    let adapters = Manager::new().and_then(|manager| async move { manager.adapters().await });
    let first = adapters.await.map_err(no_adapter)?.into_iter().next();
    first.ok_or_else(|| no_adapter("BlueZ has none"))
}

async fn find(adapter: &Adapter, address: &str) -> btleplug::Result<Option<Peripheral>> {
    let known = async || {
        let mut devices = adapter.peripherals().await?.into_iter();
        btleplug::Result::Ok(devices.find(|device| device.address().to_string() == address))
    };
    if let Some(device) = known().await? {
        return Ok(Some(device));
    }
    adapter.start_scan(ScanFilter::default()).await?;
    let mut found = None;
    for _ in 0..SCAN_TIMEOUT.as_millis() / SCAN_POLL.as_millis() {
        sleep(SCAN_POLL).await;
        found = known().await?;
        if found.is_some() {
            break;
        }
    }
    adapter.stop_scan().await.map(|()| found)
}

async fn subscribe(
    adapter: &Adapter,
    device: &Peripheral,
    profiles: &[&'static Gatt],
) -> btleplug::Result<Option<(usize, Box<dyn Connection>)>> {
    device.connect().await?;
    device.discover_services().await?;
    let offered = device.characteristics();
    let Some(index) = profiles.iter().position(|gatt| gatt.fits(&offered)) else {
        return Ok(None);
    };
    let Gatt { notify, write, .. } = *profiles[index];

    // The notification stream stays open after a disconnect.
    let (id, address) = (device.id(), device.address());
    let departures = adapter.events().await?.filter_map(move |event| {
        let has_left = matches!(event, CentralEvent::DeviceDisconnected(left) if left == id);
        future::ready(has_left.then(|| Err(out_of_reach(address))))
    });
    let chunks = device.notifications().await?.filter_map(move |note| {
        let channel = (0..).zip(notify).find(|(_, uuid)| **uuid == note.uuid);
        let data = note.value;
        future::ready(
            channel
                .filter(|_| !data.is_empty())
                .map(|(channel, _)| Ok(Chunk { channel, data })),
        )
    });
    for characteristic in offered.iter().filter(|each| notify.contains(&each.uuid)) {
        device.subscribe(characteristic).await?;
    }

    let (commands, queue) = mpsc::channel(MAX_COMMANDS);
    let target = write.and_then(|(uuid, kind)| {
        let characteristic = offered.into_iter().find(|each| each.uuid == uuid)?;
        Some((characteristic, kind))
    });
    tokio::spawn(write_then_disconnect(device.clone(), target, queue));
    let incoming = stream::select(chunks, departures).boxed();
    Ok(Some((index, Box::new(Subscription { incoming, commands }))))
}

/// Keeps one write in flight at a time, as the MindWave requires.
async fn write_then_disconnect(
    device: Peripheral,
    target: Option<(Characteristic, WriteType)>,
    mut queue: mpsc::Receiver<Vec<u8>>,
) {
    while let Some(command) = queue.recv().await
        && let Some((target, kind)) = &target
        && !queue.is_closed()
    {
        if let Err(error) = device.write(target, &command, *kind).await {
            tracing::debug!("cannot write to {}: {error}", device.address());
        }
    }
    disconnect(&device).await;
}

async fn disconnect(device: &Peripheral) {
    // It fails when the device has left already.
    drop(timeout(DISCONNECT_TIMEOUT, device.disconnect()).await);
}

impl Gatt {
    fn fits(&self, offered: &BTreeSet<Characteristic>) -> bool {
        let mut needed = self
            .notify
            .iter()
            .chain(self.write.iter().map(|(uuid, _)| uuid));
        needed.all(|uuid| offered.iter().any(|each| each.uuid == *uuid))
    }
}

impl Connection for Subscription {
    fn poll_chunk(&mut self, context: &mut Context) -> Poll<Result<Chunk, LinkError>> {
        let next = ready!(self.incoming.poll_next_unpin(context));
        Poll::Ready(next.unwrap_or_else(|| Err(no_adapter("BlueZ has gone"))))
    }

    fn send(&mut self, command: Vec<u8>) {
        drop(self.commands.try_send(command));
    }
}
