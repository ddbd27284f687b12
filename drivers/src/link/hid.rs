//! USB HID devices, through hidraw.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use futures_util::FutureExt;
use rustix::fs::OFlags;
use tokio::net::unix::pipe::Receiver;
use tokio::task::JoinHandle;

use super::node::Node;
use super::wire::Outbox;
use super::{Chunk, Connection, LinkError};
use crate::options::{Key, Kind};

pub static HID: Key = Key::new("hid", Kind::Path);

const REPORT_LEN: usize = 64;

struct Hidraw {
    reports: Receiver,
    file: Arc<File>,
    node: Node,
    outbox: Outbox,
    writing: Option<JoinHandle<()>>,
}

pub fn open(path: &Path) -> Result<Box<dyn Connection>, LinkError> {
    let remedy = "install cogflow's udev rules and plug the device in again";
    let (node, file) = Node::open(path, OFlags::RDWR, remedy)?;
    // tokio's pipe is its one safe wrapper for any descriptor that can be polled.
    let reports = file
        .try_clone()
        .and_then(Receiver::from_file_unchecked)
        .map_err(|_| {
            let path = path.display();
            LinkError(format!(
                "{path} is not a HID device; list them with `cogflow doctor`"
            ))
        })?;
    Ok(Box::new(Hidraw {
        reports,
        file: Arc::new(file),
        node,
        outbox: Outbox::default(),
        writing: None,
    }))
}

impl Hidraw {
    /// hidraw ignores `O_NONBLOCK` when writing, and waits up to 5 s for the device.
    fn start_write(&self, command: Vec<u8>) -> JoinHandle<()> {
        let mut file = Arc::clone(&self.file);
        // The leading zero says that reports are not numbered.
        let mut report = vec![0];
        report.extend(command);
        report.resize(1 + REPORT_LEN, 0);
        // A failed write is left for the read to explain.
        tokio::task::spawn_blocking(move || drop(file.write_all(&report)))
    }
}

impl Connection for Hidraw {
    fn poll_chunk(&mut self, context: &mut Context) -> Poll<Result<Chunk, LinkError>> {
        while self
            .writing
            .as_mut()
            .is_none_or(|write| write.poll_unpin(context).is_ready())
        {
            self.writing = self.outbox.pop().map(|command| self.start_write(command));
            if self.writing.is_none() {
                break;
            }
        }
        loop {
            ready!(self.reports.poll_read_ready(context)).map_err(|_| self.node.gone())?;
            let mut report = [0; REPORT_LEN];
            match self.reports.try_read(&mut report) {
                Ok(length @ 1..) => {
                    let data = report[..length].to_vec();
                    return Poll::Ready(Ok(Chunk { channel: 0, data }));
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                _ => return Poll::Ready(Err(self.node.gone())),
            }
        }
    }

    fn send(&mut self, command: Vec<u8>) {
        self.outbox.push(command);
    }

    fn check_presence(&self) -> Result<(), LinkError> {
        self.node.check_presence()
    }
}
