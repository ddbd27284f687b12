//! Drives decoders and dialogues on a virtual clock.

use crate::Format;
use crate::driver::{Action, Decoded, Decoder, Dialogue, Event, Heard};
use crate::link::Line;
use crate::options::Options;

pub fn hex(text: &str) -> Vec<u8> {
    let pairs = text.split_whitespace();
    pairs
        .map(|pair| u8::from_str_radix(pair, 16).unwrap())
        .collect()
}

pub fn options(table: &str) -> Options {
    toml::from_str(table).unwrap()
}

pub fn decoder(protocol: &str) -> Box<dyn Decoder> {
    Format::named(protocol).unwrap().decoder()
}

/// Decodes `bytes` as a whole file.
pub fn decode(protocol: &str, bytes: &[u8]) -> Decoded {
    let (mut decoder, mut out) = (decoder(protocol), Decoded::default());
    decoder.begin_file();
    decoder.decode(0, bytes, &mut out);
    decoder.end_file(&mut out);
    out
}

pub fn samples(decoded: &Decoded) -> Vec<f64> {
    let values = decoded.events.iter().filter_map(|event| match event {
        Event::Sample(value) => Some(*value),
        _ => None,
    });
    values.collect()
}

/// A host's side of a link, stepped ten times a second.
pub struct Host {
    pub line: Option<Line>,
    /// Each command, with the baud rate that it went out at.
    pub sent: Vec<(u32, Vec<u8>)>,
    pub samples: usize,
    dialogue: Box<dyn Dialogue>,
    decoder: Box<dyn Decoder>,
    decoded: Decoded,
    heard: Heard<'static>,
}

impl Host {
    pub fn new(protocol: &str, dialogue: impl Dialogue + 'static) -> Self {
        Self {
            line: None,
            sent: Vec::new(),
            samples: 0,
            dialogue: Box::new(dialogue),
            decoder: decoder(protocol),
            decoded: Decoded::default(),
            heard: Heard {
                opened: true,
                ..Heard::default()
            },
        }
    }

    pub fn reopen(&mut self) {
        self.heard.opened = true;
    }

    pub fn baud(&self) -> u32 {
        self.line.map_or(0, |line| line.baud)
    }

    pub fn has_sent(&self, baud: u32, command: &[u8]) -> bool {
        self.sent.contains(&(baud, command.to_vec()))
    }

    /// `device` gives the bytes of each tenth of a second, from its number and the host so far.
    pub fn run(&mut self, tenths: u32, mut device: impl FnMut(u32, &Self) -> Vec<u8>) {
        for tenth in 0..tenths {
            let bytes = if self.heard.opened {
                Vec::new()
            } else {
                device(tenth, self)
            };
            self.decoded.events.clear();
            self.decoder.decode(0, &bytes, &mut self.decoded);
            self.samples += samples(&self.decoded).len();
            if self.decoded.events.iter().any(Event::is_data) {
                (self.heard.quiet_s, self.heard.junk_bytes) = (0.0, 0);
            } else if self
                .decoded
                .events
                .iter()
                .all(|event| *event == Event::Damage)
            {
                self.heard.junk_bytes += bytes.len();
            }
            self.step();
        }
    }

    fn step(&mut self) {
        let heard = Heard {
            events: &self.decoded.events,
            variant: self.decoded.variant,
            ..self.heard
        };
        let mut actions = Vec::new();
        self.dialogue.step(&heard, &mut actions);
        for action in actions {
            match action {
                Action::Send(command) => self.sent.push((self.baud(), command)),
                Action::Tune(line) => self.line = Some(line),
            }
        }
        self.heard.opened = false;
        // A little over, so that rounding never decides a comparison.
        self.heard.now += 0.1001;
        self.heard.quiet_s += 0.1001;
    }
}

/// What `bytes` look like to a port that is not set to `baud`.
pub fn at_baud(baud: u32, host: &Host, bytes: Vec<u8>) -> Vec<u8> {
    if host.baud() == baud {
        bytes
    } else {
        vec![0xF8; bytes.len()]
    }
}
