//! Passes what happens on a link through the current stream to the sink and the log.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::sync::watch;

use super::Sink;
use crate::driver::Decoded;
use crate::{DeviceConfig, Format, Health, Input, InputEvent, Moment, Output, Sensor, Stream};

/// A link that keeps failing in the same ways is logged once in this time.
const REPEAT_AFTER: Duration = Duration::from_mins(5);
const REMEMBERED_LINES: usize = 8;

pub struct Reporter<S> {
    sink: S,
    sensor: Sensor,
    endpoint: String,
    delay: Duration,
    epochs: watch::Receiver<u64>,
    epoch: u64,
    stream: Stream,
    outputs: Vec<Output>,
    /// `None` while the link is closed.
    format: Option<Format>,
    health: Health,
    logged: VecDeque<(String, Moment)>,
}

impl<S: Sink> Reporter<S> {
    pub fn start(device: &DeviceConfig, mut epochs: watch::Receiver<u64>, sink: S) -> Self {
        let endpoint = device.endpoint();
        let advice = format!("connecting to {endpoint}; check that it is on");
        let epoch = *epochs.borrow_and_update();
        let mut reporter = Self {
            sink,
            sensor: device.sensor(),
            endpoint,
            delay: device.delay(),
            epochs,
            epoch,
            stream: Stream::new(device.delay()),
            outputs: Vec::new(),
            format: None,
            health: Health::Disconnected { advice },
            logged: VecDeque::new(),
        };
        reporter.begin_epoch();
        reporter
    }

    /// Runs `work`, beginning each new epoch as soon as it is announced.
    pub async fn during<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        loop {
            tokio::select! {
                biased;
                Ok(()) = self.epochs.changed() => self.begin_epoch(),
                result = &mut work => return result,
            }
        }
    }

    pub fn opened(&mut self, format: Format) {
        self.format = Some(format.clone());
        self.report(Moment::now(), InputEvent::Opened(format));
    }

    pub fn closed(&mut self) {
        self.format = None;
    }

    pub fn received(&mut self, at: Moment, channel: u8, data: Vec<u8>) -> &Decoded {
        self.report(at, InputEvent::Bytes { channel, data });
        self.stream.decoded()
    }

    pub fn set_health(&mut self, health: Health) {
        if health == self.health {
            return;
        }
        self.health = health.clone();
        self.report(Moment::now(), InputEvent::Health(health));
        self.log_health();
    }

    fn begin_epoch(&mut self) {
        self.epoch = *self.epochs.borrow_and_update();
        self.stream = Stream::new(self.delay);
        if let Some(format) = self.format.take() {
            self.opened(format);
        }
        self.report(Moment::now(), InputEvent::Health(self.health.clone()));
    }

    fn report(&mut self, at: Moment, event: InputEvent) {
        let input = Input { at, event };
        self.outputs.clear();
        self.stream.handle(&input, &mut self.outputs);
        self.sink
            .accept(self.epoch, input, &self.outputs, &self.stream.stats());
    }

    fn log_health(&mut self) {
        let sensor = self.sensor;
        let line = match &self.health {
            Health::Streaming => {
                let format = self.stream.stats().format.unwrap_or_default();
                format!("{sensor}: receiving {format} from {}", self.endpoint)
            }
            Health::Stalled { advice } | Health::Disconnected { advice } => {
                format!("{sensor}: {advice}")
            }
        };
        let now = Moment::now();
        self.logged.retain(|(_, at)| now < *at + REPEAT_AFTER);
        let is_repeat = self.logged.iter().any(|(earlier, _)| *earlier == line);
        if is_repeat || self.logged.len() == REMEMBERED_LINES {
            return;
        }
        if self.health == Health::Streaming {
            tracing::info!("{line}");
        } else {
            tracing::warn!("{line}");
        }
        self.logged.push_back((line, now));
    }
}
