//! What a driver is made of. Nothing here does I/O or reads a clock.

use crate::link::{Line, Link};
use crate::options::{Key, Options};
use crate::{Contact, Sensor};

/// One value of a config's `driver` key.
pub struct Driver {
    pub name: &'static str,
    pub sensor: Sensor,
    /// The first is also how `decode` reads a capture.
    pub routes: &'static [Route],
    /// What an operator should try when the link is open and silent.
    pub if_silent: &'static str,
}

/// One way to reach a device: a link, and what is spoken over it.
pub struct Route {
    pub link: Link,
    pub protocol: &'static Protocol,
    pub dialogue: fn(&Options) -> Box<dyn Dialogue>,
    /// Config keys that the dialogue reads.
    pub keys: &'static [&'static Key],
}

/// A wire format.
pub struct Protocol {
    /// Stored in session logs, so it never changes.
    pub name: &'static str,
    pub decoder: fn(&Options) -> Box<dyn Decoder>,
    /// Config keys that the decoder reads. Their values are stored beside the name.
    pub keys: &'static [&'static Key],
}

/// Turns bytes into events. However a byte stream is split, the events are the same.
pub trait Decoder: Send {
    fn timing(&self) -> Timing;

    fn decode(&mut self, channel: u8, bytes: &[u8], out: &mut Decoded);

    /// The bytes will come from a file, which starts at a frame's beginning.
    fn begin_file(&mut self) {}

    /// No more bytes will come: gives up whatever was waiting for them.
    fn end_file(&mut self, _out: &mut Decoded) {}
}

/// How a protocol's events get their times.
#[derive(Clone, Copy)]
pub enum Timing {
    /// The device has a sample clock.
    Steady(Pace),
    /// It sends when it likes, at about this rate.
    OnArrival { rate_hz: f64 },
    /// It sends [`Event::Interval`]s, in ticks of this clock.
    Intervals { rate_hz: f64 },
}

#[derive(Clone, Copy)]
pub struct Pace {
    pub rate_hz: f64,
    /// Samples from one [`Event::Summary`] to the next on a link that loses none.
    pub cycle: Option<u32>,
    /// How old a sample is by construction when it is sent.
    pub age_s: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Sample(f64),
    /// A sample was due, and the device had no reading.
    Blank,
    /// Seconds from the previous heartbeat to this one.
    Interval(f64),
    Contact(Contact),
    Vitals {
        heart_rate_bpm: Option<f64>,
        spo2_percent: Option<f64>,
    },
    /// Any other named value, which only `decode` shows.
    Report(&'static str, f64),
    /// The end of a [`Pace::cycle`].
    Summary,
    /// Bytes were discarded here, and samples may have gone with them.
    Damage,
    /// The device explains why it sends no data; the text is advice for the operator.
    Notice(&'static str),
}

/// Where a decoder puts its events and counts its errors.
#[derive(Debug, Default, PartialEq)]
pub struct Decoded {
    pub events: Vec<Event>,
    /// Set by a decoder that tells variants of its protocol apart.
    pub variant: Option<&'static str>,
    pub bad_frames: u64,
    pub skipped_bytes: u64,
}

/// The host's side of a protocol: probing, handshakes and keep-alives.
///
/// It outlives the link, so what it learnt about the device holds after a reconnect.
pub trait Dialogue: Send {
    /// Called when the link opens, after each read, and at least twice a second.
    fn step(&mut self, heard: &Heard, actions: &mut Vec<Action>);
}

/// What a dialogue has to go on.
#[derive(Clone, Copy, Default)]
pub struct Heard<'a> {
    /// This is the first step on a newly opened link.
    pub opened: bool,
    /// Seconds on a clock that only goes forward.
    pub now: f64,
    /// Seconds since the last data, or with none since the link opened.
    pub quiet_s: f64,
    /// Bytes received over that time that decoded to nothing.
    pub junk_bytes: usize,
    /// Decoded since the last step.
    pub events: &'a [Event],
    pub variant: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Send(Vec<u8>),
    /// Changes a serial port's settings, keeping whatever it has received.
    Tune(Line),
}

/// The dialogue of a device that needs no word from the host.
pub struct Listen;

impl Dialogue for Listen {
    fn step(&mut self, _: &Heard, _: &mut Vec<Action>) {}
}

impl Timing {
    /// A sample clock, with no count to check it by.
    pub const fn steady(rate_hz: f64) -> Self {
        Self::Steady(Pace {
            rate_hz,
            cycle: None,
            age_s: 0.0,
        })
    }
}

impl Event {
    /// Whether it stands for one tick of the sample clock.
    pub fn is_slot(&self) -> bool {
        matches!(self, Self::Sample(_) | Self::Blank)
    }

    /// Whether it shows that the device is doing its job.
    pub fn is_data(&self) -> bool {
        self.is_slot() || matches!(self, Self::Interval(_) | Self::Vitals { .. })
    }
}

impl Decoded {
    pub fn push(&mut self, event: Event) {
        self.events.push(event);
    }

    pub fn bad_frame(&mut self) {
        self.bad_frames += 1;
        self.push(Event::Damage);
    }
}

impl Heard<'_> {
    pub fn has_data(&self) -> bool {
        self.events.iter().any(Event::is_data)
    }
}
