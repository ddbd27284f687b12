//! Decodes a link's inputs and gives the results their times.

use std::borrow::Cow;
use std::time::Duration;

use crate::driver::{Decoded, Decoder, Event};
use crate::timing::{self, Ledger, Timeline};
use crate::{Contact, Format, Health, Input, InputEvent, Output, Stats};

/// One device's path from bytes to timed samples. It does no I/O and reads no clock.
pub struct Stream {
    ledger: Ledger,
    decoded: Decoded,
    open: Option<(Box<dyn Decoder>, Box<dyn Timeline>)>,
}

impl Stream {
    /// `delay` is taken off every time.
    pub fn new(delay: Duration) -> Self {
        Self {
            ledger: Ledger::new(delay),
            decoded: Decoded::default(),
            open: None,
        }
    }

    /// Appends what `input` yields. After a silence or damage, samples wait until it is clear
    /// whether any were lost; a later input then brings them.
    pub fn handle(&mut self, input: &Input, outputs: &mut Vec<Output>) {
        let now = self.ledger.seconds(input.at);
        self.decoded.events.clear();
        match &input.event {
            InputEvent::Bytes { channel, data } => self.receive(now, *channel, data),
            InputEvent::Opened(format) => self.begin(format),
            InputEvent::Health(health) => {
                if *health != Health::Streaming {
                    self.flush();
                }
                self.ledger.outputs.push(Output::Health(health.clone()));
            }
        }
        outputs.append(&mut self.ledger.outputs);
    }

    /// The counters since the stream was made.
    pub fn stats(&self) -> Stats {
        self.ledger.stats.clone()
    }

    /// What the last input decoded to, timed yet or not.
    pub(crate) fn decoded(&self) -> &Decoded {
        &self.decoded
    }

    fn begin(&mut self, format: &Format) {
        self.flush();
        let stats = &mut self.ledger.stats;
        stats.reconnects += u64::from(self.open.is_some());
        stats.format = Some(Cow::Borrowed(format.name()));
        self.decoded.variant = None;
        self.ledger.pass(Event::Contact(Contact::Unknown), 0.0);
        self.ledger.break_signal();
        let decoder = format.decoder();
        let timeline = timing::timeline(decoder.timing());
        self.open = Some((decoder, timeline));
    }

    fn receive(&mut self, now: f64, channel: u8, data: &[u8]) {
        let Some((decoder, timeline)) = &mut self.open else {
            return;
        };
        decoder.decode(channel, data, &mut self.decoded);
        timeline.place(now, &self.decoded.events, &mut self.ledger);

        let stats = &mut self.ledger.stats;
        stats.bytes += data.len() as u64;
        stats.bad_frames = self.decoded.bad_frames;
        stats.skipped_bytes = self.decoded.skipped_bytes;
        if let Some(variant) = self.decoded.variant {
            stats.format = Some(Cow::Borrowed(variant));
        }
    }

    fn flush(&mut self) {
        if let Some((_, timeline)) = &mut self.open {
            timeline.flush(&mut self.ledger);
        }
    }
}
