//! Serial ports, including `/dev/rfcommN` and ptys.

use std::path::{Path, PathBuf};
use std::task::{Context, Poll};

use rustix::fs::OFlags;
use serialport::{ErrorKind, FlowControl, Parity, SerialPort};
use tokio_serial::SerialStream;

use super::node::{self, Node};
use super::wire::Outbox;
use super::{Chunk, Connection, LinkError};
use crate::options::{Key, Kind};

pub static PORT: Key = Key::new("port", Kind::Path);
pub static BAUD: Key = Key::new("baud", Kind::Whole(300, 4_000_000));

/// Holds only until the dialogue's first step.
const OPENING_BAUD: u32 = 57_600;

/// A port's settings. There are always eight data bits and one stop bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    pub baud: u32,
    pub odd_parity: bool,
}

impl Line {
    pub const fn plain(baud: u32) -> Self {
        Self {
            baud,
            odd_parity: false,
        }
    }

    pub const fn odd(baud: u32) -> Self {
        Self {
            baud,
            odd_parity: true,
        }
    }
}

struct Port {
    stream: SerialStream,
    node: Node,
    outbox: Outbox,
}

pub async fn open(path: PathBuf) -> Result<Box<dyn Connection>, LinkError> {
    // Opening a Bluetooth tty blocks until the device answers.
    let opening = tokio::task::spawn_blocking(move || open_port(&path));
    let port = opening
        .await
        .map_err(|error| LinkError(error.to_string()))?;
    Ok(Box::new(port?))
}

fn open_port(path: &Path) -> Result<Port, LinkError> {
    // `serialport` hides the reason for a failure, so the path is opened once without it.
    let remedy = "add your user to the dialout group and log in again";
    let (node, tty) = Node::open(path, OFlags::RDWR, remedy)?;
    // XON/XOFF would swallow two of an oximeter's wave values.
    let settings =
        serialport::new(path.to_string_lossy(), OPENING_BAUD).flow_control(FlowControl::None);
    let stream = SerialStream::open(&settings);
    // The port stays locked by `flock`, which ends with the process. Exclusive mode would outlive
    // a crash on a pty, and lock the restarted daemon out.
    let released = rustix::termios::ioctl_tiocnxcl(&tty);
    match (stream, released) {
        (Ok(stream), _) => Ok(Port {
            stream,
            node,
            outbox: Outbox::default(),
        }),
        (Err(error), Ok(())) if error.kind == ErrorKind::NoDevice => Err(node::busy(path)),
        (Err(error), _) => Err(LinkError(format!(
            "{} does not work as a serial port ({error}); list the ports with `cogflow doctor`",
            path.display()
        ))),
    }
}

impl Connection for Port {
    fn poll_chunk(&mut self, context: &mut Context) -> Poll<Result<Chunk, LinkError>> {
        let read = self.outbox.exchange(&mut self.stream, context);
        read.map(|chunk| chunk.ok_or_else(|| self.node.gone()))
    }

    fn send(&mut self, command: Vec<u8>) {
        self.outbox.push(command);
    }

    fn tune(&mut self, line: Line) {
        let parity = if line.odd_parity {
            Parity::Odd
        } else {
            Parity::None
        };
        let port = &mut self.stream;
        // A pty has no parity. On a real port, a setting that fails shows as junk or silence.
        if let Err(error) = port.set_baud_rate(line.baud).and(port.set_parity(parity)) {
            tracing::debug!("cannot set {line:?}: {error}");
        }
    }

    fn check_presence(&self) -> Result<(), LinkError> {
        self.node.check_presence()
    }
}
