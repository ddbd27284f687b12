//! The lines that wait for one client. A client that does not read loses its oldest broadcasts,
//! never a reply, and is told how many.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, IoSlice};
use std::sync::Arc;

use crate::protocol::Message;

/// Some minutes of one station's states, or a few seconds of a full classroom's. Lines are shared
/// between clients, so many stopped clients cost little more than one.
const USUAL_LIMIT_BYTES: usize = 1 << 20;
/// One second's messages must fit whole, or even a fast client would miss some.
const BYTES_PER_STATION: usize = 4096;
const LINES_PER_WRITE: usize = 64;

#[derive(Default)]
pub(super) struct Outbox {
    /// Lines that must arrive: the one that is half sent, replies and notices. They go first.
    firm: VecDeque<Arc<[u8]>>,
    /// How much of the first line has been sent.
    sent: usize,
    /// The rest, each with whether it may be dropped.
    queue: VecDeque<(Arc<[u8]>, bool)>,
    queued_bytes: usize,
    limit_bytes: usize,
    missed: u64,
}

impl Outbox {
    pub fn new(stations: usize) -> Self {
        Self {
            limit_bytes: USUAL_LIMIT_BYTES.max(BYTES_PER_STATION * stations),
            ..Self::default()
        }
    }

    pub fn push(&mut self, line: Arc<[u8]>, may_drop: bool) {
        self.queued_bytes += line.len();
        self.queue.push_back((line, may_drop));
        while self.queued_bytes > self.limit_bytes && self.queue.len() > 1 {
            match self.pop_queued() {
                Some((line, false)) => self.firm.push_back(line),
                _ => self.missed += 1,
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.firm.is_empty() && self.queue.is_empty()
    }

    /// Writes until nothing is left or `write` would block.
    pub fn flush(
        &mut self,
        mut write: impl FnMut(&[IoSlice]) -> io::Result<usize>,
    ) -> io::Result<()> {
        while !self.is_empty() {
            if self.firm.is_empty() && self.missed > 0 {
                let count = std::mem::take(&mut self.missed);
                self.firm
                    .push_back(Message::Missed { count }.to_line().into());
            }
            // Nothing may pass the notice that is still to come.
            let queued = self
                .queue
                .iter()
                .map(|(line, _)| line)
                .filter(|_| self.missed == 0);
            let mut slices: Vec<_> = self
                .firm
                .iter()
                .chain(queued)
                .take(LINES_PER_WRITE)
                .map(|line| IoSlice::new(line))
                .collect();
            slices[0].advance(self.sent);
            match write(&slices) {
                Ok(written) => self.advance(written),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn advance(&mut self, written: usize) {
        self.sent += written;
        while self.sent > 0 {
            let line = self.firm.pop_front().or_else(|| Some(self.pop_queued()?.0));
            let line = line.expect("no more is written than was offered");
            if self.sent < line.len() {
                self.firm.push_front(line);
                return;
            }
            self.sent -= line.len();
        }
    }

    fn pop_queued(&mut self) -> Option<(Arc<[u8]>, bool)> {
        self.queue
            .pop_front()
            .inspect(|(line, _)| self.queued_bytes -= line.len())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    fn read(outbox: &mut Outbox, mut room: usize, received: &mut Vec<u8>) {
        let write = |slices: &[IoSlice]| {
            if room == 0 {
                return Err(ErrorKind::WouldBlock.into());
            }
            let mut written = 0;
            for slice in slices {
                let taken = slice.len().min(room - written);
                received.extend_from_slice(&slice[..taken]);
                written += taken;
            }
            room -= written;
            Ok(written)
        };
        outbox.flush(write).unwrap();
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_slow_reader_gets_whole_lines_every_reply_and_an_exact_count(
            steps in prop::collection::vec((prop::bool::weighted(0.9), 0..30_000_usize), 100),
        ) {
            let (mut outbox, mut received) = (Outbox::new(1), Vec::new());
            let padding = "x".repeat(50_000);
            for (n, &(may_drop, room)) in steps.iter().enumerate() {
                let line = format!("{{\"n\":{n},\"may_drop\":{may_drop},\"padding\":\"{padding}\"}}\n");
                outbox.push(line.into_bytes().into(), may_drop);
                read(&mut outbox, room, &mut received);
                prop_assert!(outbox.queued_bytes <= USUAL_LIMIT_BYTES);
            }
            read(&mut outbox, usize::MAX, &mut received);

            let lines = String::from_utf8(received).unwrap();
            let lines: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
            let numbers: Vec<u64> = lines.iter().filter_map(|line| line["n"].as_u64()).collect();
            let missed: u64 = lines.iter().filter_map(|line| line["count"].as_u64()).sum();
            prop_assert!(missed > 0 && numbers.is_sorted());
            prop_assert_eq!(numbers.len() as u64 + missed, 100);
            prop_assert_eq!(
                lines.iter().filter(|line| line["may_drop"] == json!(false)).count(),
                steps.iter().filter(|(may_drop, _)| !may_drop).count()
            );
        }
    }
}
