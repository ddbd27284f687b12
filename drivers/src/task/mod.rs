//! The task that joins a link to its protocol, and reconnects for ever.

mod reporter;
mod watchdog;

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use self::reporter::Reporter;
use self::watchdog::{Verdict, Watchdog};
use crate::driver::{Action, Dialogue, Heard, Route};
use crate::link::{self, Connection, Link, LinkError};
use crate::{DeviceConfig, Format, Health, Input, Moment, Output, Stats};

/// How often the dialogue gets a step when no read gives it one, while data comes and while not.
const STREAMING_TICK_S: f64 = 0.5;
const SEARCHING_TICK_S: f64 = 0.1;

/// Receives all that a driver task sees.
pub trait Sink: Send + 'static {
    /// Takes one input with the outputs that it yielded. It must not block.
    fn accept(&mut self, epoch: u64, input: Input, outputs: &[Output], stats: &Stats);
}

/// Opens the device, finds its variant, keeps it sending and reconnects, until dropped.
///
/// When `epoch` changes, the task leaves the link alone and starts a fresh
/// [`Stream`](crate::Stream) with the link's current format and health, so that each epoch's
/// inputs replay on their own.
pub async fn run(device: DeviceConfig, epoch: watch::Receiver<u64>, sink: impl Sink) {
    let routes = device.routes();
    let links: Vec<_> = routes.iter().map(|route| &route.link).collect();
    let mut dialogues: Vec<_> = routes
        .iter()
        .map(|route| (route.dialogue)(device.options()))
        .collect();
    let mut reporter = Reporter::start(&device, epoch, sink);
    loop {
        // Boxed, so that a running task does not carry the state of every kind of opening.
        let opening = Box::pin(link::open(&links, device.options()));
        let outcome = match reporter.during(opening).await {
            Ok((index, connection)) => {
                let dialogue = dialogues[index].as_mut();
                attend(&device, routes[index], connection, dialogue, &mut reporter).await
            }
            Err(error) => Err(error),
        };
        reporter.closed();
        let pause = match outcome {
            Ok(()) => links[0].closing_time(),
            Err(LinkError(advice)) => {
                reporter.set_health(Health::Disconnected { advice });
                links[0].retry_time()
            }
        };
        reporter.during(sleep(pause)).await;
    }
}

/// Reads an open link until it fails, or has been silent for so long that it should be reopened.
async fn attend(
    device: &DeviceConfig,
    route: &Route,
    mut connection: Box<dyn Connection>,
    dialogue: &mut dyn Dialogue,
    reporter: &mut Reporter<impl Sink>,
) -> Result<(), LinkError> {
    let seconds = |moment: Moment| moment.seconds_since(Moment::default());
    let format = Format::new(route.protocol, device.options());
    let now = seconds(Moment::now());
    let mut watchdog = Watchdog::new(now, format.decoder().timing());
    let mut verdict = Verdict::Waiting;
    reporter.opened(format);
    let opening = Heard {
        opened: true,
        ..watchdog.heard(now)
    };
    converse(dialogue, &opening, connection.as_mut());

    let mut tick = pin!(sleep(Duration::from_secs_f64(SEARCHING_TICK_S)));
    loop {
        // Reads come first, so that a host that was busy does not blame the device.
        let next = poll_fn(|context| match connection.poll_chunk(context) {
            Poll::Ready(read) => Poll::Ready(Some(read)),
            Poll::Pending => tick.as_mut().poll(context).map(|()| None),
        });
        let chunk = reporter.during(next).await.transpose()?;
        let at = Moment::now();
        let now = seconds(at);
        let is_tick = chunk.is_none();
        let heard = if let Some(chunk) = chunk {
            let length = chunk.data.len();
            let decoded = reporter.received(at, chunk.channel, chunk.data);
            watchdog.on_read(now, length, &decoded.events);
            Heard {
                events: &decoded.events,
                variant: decoded.variant,
                ..watchdog.heard(now)
            }
        } else {
            watchdog.heard(now)
        };
        let is_quiet = heard.quiet_s >= STREAMING_TICK_S;
        converse(dialogue, &heard, connection.as_mut());

        let previous = std::mem::replace(&mut verdict, watchdog.verdict(now));
        if verdict != previous
            && let Some(health) = health(verdict, device, &route.link)
        {
            reporter.set_health(health);
        }
        if is_tick {
            if is_quiet {
                connection.check_presence()?;
            }
            if verdict == previous && connection.may_be_stuck() && watchdog.should_reopen(now) {
                return Ok(());
            }
            let wait_s = match watchdog.stall_at() - now {
                _ if verdict == Verdict::Streaming && !is_quiet => STREAMING_TICK_S,
                until_stall @ 0.0..SEARCHING_TICK_S => until_stall,
                _ => SEARCHING_TICK_S,
            };
            tick.as_mut()
                .reset(Instant::now() + Duration::from_secs_f64(wait_s));
        }
    }
}

fn converse(dialogue: &mut dyn Dialogue, heard: &Heard, connection: &mut dyn Connection) {
    let mut actions = Vec::new();
    dialogue.step(heard, &mut actions);
    for action in actions {
        match action {
            Action::Send(command) => connection.send(command),
            Action::Tune(line) => connection.tune(line),
        }
    }
}

fn health(verdict: Verdict, device: &DeviceConfig, link: &Link) -> Option<Health> {
    let (endpoint, driver) = (device.endpoint(), device.table_entry());
    let advice = match verdict {
        Verdict::Waiting => return None,
        Verdict::Streaming => return Some(Health::Streaming),
        Verdict::Silent => format!("no data from {endpoint}; {}", driver.if_silent),
        Verdict::Junk => {
            let suspects = match link {
                Link::Serial => "the port and `baud` (the usual rates are being tried)",
                Link::Rfcomm => "the address and `channel`",
                _ => "`driver`",
            };
            format!(
                "bytes arrive from {endpoint}, but no valid {} frames; it may be another \
                 device, so check {suspects}",
                driver.name
            )
        }
        Verdict::Explained(advice) => format!("{endpoint}: {advice}"),
        Verdict::TooSlow { rate_hz } => format!(
            "{endpoint} gives only {rate_hz} samples a second; bring the device closer, and check \
             that it is a model that the {} driver supports",
            driver.name
        ),
    };
    Some(Health::Stalled { advice })
}
