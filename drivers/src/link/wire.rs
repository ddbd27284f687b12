//! Reading and writing a plain byte stream without ever waiting for the device.

use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::Chunk;

/// All that a tty holds.
const READ_SIZE: usize = 4096;
/// Half a second of a headset. A read this long shows that the daemon was held up.
const BACKLOG_SIGN: usize = READ_SIZE / 2;
/// Ten seconds of a headset, which its ring has room for.
const MAX_BACKLOG: usize = 10 * READ_SIZE;
/// More than any handshake needs.
const MAX_COMMANDS: usize = 8;

/// Commands that wait for the device to take them.
#[derive(Default)]
pub struct Outbox(VecDeque<Vec<u8>>);

impl Outbox {
    pub fn push(&mut self, command: Vec<u8>) {
        if self.0.len() < MAX_COMMANDS {
            self.0.push_back(command);
        }
    }

    pub fn pop(&mut self) -> Option<Vec<u8>> {
        self.0.pop_front()
    }

    /// Writes what `wire` will take, then reads it; `None` once it has closed.
    pub fn exchange(
        &mut self,
        wire: &mut (impl AsyncRead + AsyncWrite + Unpin),
        context: &mut Context,
    ) -> Poll<Option<Chunk>> {
        while let Some(command) = self.0.front_mut()
            && let Poll::Ready(written) = Pin::new(&mut *wire).poll_write(context, command)
        {
            match written {
                Ok(count) if (1..command.len()).contains(&count) => drop(command.drain(..count)),
                // A failed write is left for the read to explain.
                _ => drop(self.0.pop_front()),
            }
        }
        let Some(mut data) = ready!(poll_read(wire, context, <[u8]>::to_vec)) else {
            return Poll::Ready(None);
        };
        // A backlog is handed over whole. Its first part alone would pass for fresh data after a gap.
        while (BACKLOG_SIGN..MAX_BACKLOG).contains(&data.len())
            && poll_read(wire, context, |more| data.extend(more)) == Poll::Ready(Some(()))
        {}
        Poll::Ready(Some(Chunk { channel: 0, data }))
    }
}

/// Hands one read to `take`. An unplugged tty reads as empty for ever, so that is the end too.
pub fn poll_read<T>(
    reader: &mut (impl AsyncRead + Unpin + ?Sized),
    context: &mut Context,
    take: impl FnOnce(&[u8]) -> T,
) -> Poll<Option<T>> {
    let mut space = [MaybeUninit::uninit(); READ_SIZE];
    let mut buffer = ReadBuf::uninit(&mut space);
    let result = ready!(Pin::new(reader).poll_read(context, &mut buffer));
    Poll::Ready((result.is_ok() && !buffer.filled().is_empty()).then(|| take(buffer.filled())))
}
