//! Bluetooth Classic's serial profile, by address.

use std::io;
use std::task::{Context, Poll};
use std::time::Duration;

use bluer::rfcomm::{SocketAddr, Stream};
use rustix::io::Errno;

use super::wire::Outbox;
use super::{ADDRESS, Chunk, Connection, LinkError};
use crate::options::{Key, Kind, Options};

pub static BLUETOOTH: Key = Key::new("bluetooth", ADDRESS);
pub static OPTIONS: &[&Key] = &[&CHANNEL];
static CHANNEL: Key = Key::new("channel", Kind::Whole(1, 30));

/// Twice the time that an adapter pages for an absent device.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

struct Socket {
    stream: Stream,
    peer: SocketAddr,
    outbox: Outbox,
}

pub async fn open(address: &str, options: &Options) -> Result<Box<dyn Connection>, LinkError> {
    let channel = options.whole(&CHANNEL).unwrap_or(1).try_into();
    let peer = SocketAddr::new(
        address.parse().expect("checked with the config"),
        channel.expect("checked with the config"),
    );
    let stream = tokio::time::timeout(CONNECT_TIMEOUT, Stream::connect(peer))
        .await
        .unwrap_or_else(|elapsed| Err(elapsed.into()))
        .map_err(|error| explain(peer, &error))?;
    Ok(Box::new(Socket {
        stream,
        peer,
        outbox: Outbox::default(),
    }))
}

impl Connection for Socket {
    fn poll_chunk(&mut self, context: &mut Context) -> Poll<Result<Chunk, LinkError>> {
        let read = self.outbox.exchange(&mut self.stream, context);
        read.map(|chunk| chunk.ok_or_else(|| super::ble::out_of_reach(self.peer.addr)))
    }

    fn send(&mut self, command: Vec<u8>) {
        self.outbox.push(command);
    }
}

fn explain(SocketAddr { addr, channel }: SocketAddr, error: &io::Error) -> LinkError {
    match Errno::from_io_error(error) {
        Some(Errno::AFNOSUPPORT | Errno::PROTONOSUPPORT | Errno::HOSTUNREACH | Errno::NODEV) => {
            super::ble::no_adapter(error)
        }
        Some(Errno::CONNREFUSED | Errno::ACCESS) => LinkError(format!(
            "{addr} refused channel {channel} ({error}); pair and trust it in bluetoothctl \
             (PIN 0000), and check `channel`"
        )),
        _ => LinkError(format!(
            "cannot connect to {addr} ({error}); switch it on, and pair it once in bluetoothctl \
             (PIN 0000)"
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_failing_has_its_remedy_and_keeps_its_cause() {
        let failures = [
            (Errno::AFNOSUPPORT, "no Bluetooth adapter"),
            (Errno::HOSTUNREACH, "no Bluetooth adapter"),
            (Errno::HOSTDOWN, "switch it on"),
            (Errno::CONNREFUSED, "PIN 0000"),
        ];
        for (errno, remedy) in failures {
            let error = io::Error::from(errno);
            let LinkError(advice) = explain(SocketAddr::any(), &error);
            assert!(advice.contains(remedy) && advice.contains(&error.to_string()));
        }
    }
}
