//! Skin-conductance boards that print a reading a line, such as an Arduino with a Grove sensor.

mod line;
#[cfg(test)]
mod tests;

use crate::driver::{
    Action, Decoded, Decoder, Dialogue, Driver, Event, Heard, Protocol, Route, Timing,
};
use crate::link::{BAUD, Line, Link};
use crate::options::{Key, Kind, Options};
use crate::{Contact, Sensor};

pub(crate) static DRIVER: Driver = Driver {
    name: "gsr-serial",
    sensor: Sensor::Gsr,
    routes: &[Route {
        link: Link::Serial,
        protocol: &Protocol {
            name: "gsr-serial",
            decoder: |options| Box::new(Readings::new(options)),
            keys: &[&UNIT, &COLUMN, &LINE_RATE, &OPEN_CIRCUIT, &ADC_BITS],
        },
        dialogue: |options| Box::new(BaudSearch::new(options)),
        keys: &[&BAUD],
    }],
    if_silent: "give the board 3 s to restart, then check that it prints a reading a line",
};

static UNIT: Key = Key::new(
    "unit",
    Kind::Choice(&["microsiemens", "ohms", "kilohms", "grove"]),
);
static COLUMN: Key = Key::new("column", Kind::Whole(1, 64));
static LINE_RATE: Key = Key::new("line_rate_hz", Kind::Real(0.5, 1000.0));
static OPEN_CIRCUIT: Key = Key::new("open_circuit", Kind::Whole(1, 65_535));
static ADC_BITS: Key = Key::new("adc_bits", Kind::Whole(8, 16));

/// Seeed's sketch for the Grove sensor has this rate, ADC and series resistor.
const GROVE_RATE_HZ: f64 = 20.0;
const GROVE_ADC_BITS: u32 = 10;
const GROVE_OHMS: f64 = 10_000.0;
/// An open circuit should read half of full scale, but Seeed's own sample output idles 2% below.
const GROVE_IDLE_SHARE: f64 = 0.97;

const MAX_LINE: usize = 256;
/// 20 MΩ, beyond the driest wrist.
const OPEN_MICROSIEMENS: f64 = 0.05;
/// Beyond the wettest palm: the electrodes touch each other, or `unit` is wrong.
const SHORTED_MICROSIEMENS: f64 = 120.0;

struct Readings {
    unit: Unit,
    column: Option<usize>,
    rate_hz: f64,
    line: Vec<u8>,
    state: LineState,
    /// The wording of the last reading, and of the last line with a number in it.
    usual_wording: Option<Vec<u8>>,
    last_wording: Vec<u8>,
    /// Less is an open circuit.
    least_microsiemens: f64,
    is_open: bool,
}

#[derive(Clone, Copy)]
enum Unit {
    Microsiemens,
    Ohms(f64),
    Grove { full_scale: f64, open_circuit: f64 },
}

#[derive(Clone, Copy, PartialEq)]
enum LineState {
    /// The port opened somewhere inside it, and the tail of `12.5` also reads as a number.
    First,
    Whole,
    TooLong,
}

impl Readings {
    fn new(options: &Options) -> Self {
        let unit = match options.text(&UNIT) {
            Some("ohms") => Unit::Ohms(1.0),
            Some("kilohms") => Unit::Ohms(1e3),
            Some("grove") => {
                let bits = options.whole(&ADC_BITS).unwrap_or(GROVE_ADC_BITS);
                let full_scale = f64::from(1_u32 << bits);
                let open_circuit = options.real(&OPEN_CIRCUIT).unwrap_or(full_scale / 2.0);
                Unit::Grove {
                    full_scale,
                    open_circuit,
                }
            }
            _ => Unit::Microsiemens,
        };
        Self {
            unit,
            column: options.whole(&COLUMN).map(|column| column as usize),
            rate_hz: options.real(&LINE_RATE).unwrap_or(GROVE_RATE_HZ),
            line: Vec::new(),
            state: LineState::First,
            usual_wording: None,
            last_wording: Vec::new(),
            least_microsiemens: match unit {
                Unit::Grove { open_circuit, .. } if options.real(&OPEN_CIRCUIT).is_none() => {
                    unit.microsiemens(open_circuit * GROVE_IDLE_SHARE)
                }
                _ => OPEN_MICROSIEMENS,
            },
            is_open: false,
        }
    }

    /// Boot messages and status lines hold numbers too, so words must repeat to be believed.
    fn reading(&mut self) -> Result<f64, line::Unreadable> {
        let reading = line::reading(&self.line, self.column)?;
        let wording = line::wording(&self.line);
        let is_usual = match &self.usual_wording {
            Some(usual) => wording == *usual,
            None => line::names_the_signal(&wording),
        };
        let is_reading = is_usual || wording.is_empty() || wording == self.last_wording;
        if is_reading {
            self.usual_wording = Some(wording.clone());
        }
        self.last_wording = wording;
        is_reading
            .then_some(reading)
            .ok_or(line::Unreadable::NoNumber)
    }

    fn end_line(&mut self, out: &mut Decoded) {
        let reading = match self.state {
            LineState::Whole if self.line.trim_ascii().is_empty() => None,
            LineState::Whole => Some(self.reading()),
            LineState::TooLong => Some(Err(line::Unreadable::NoNumber)),
            LineState::First => None,
        };
        match reading {
            Some(Ok(reading)) => self.report(self.unit.microsiemens(reading), out),
            Some(Err(why)) => {
                out.skipped_bytes += self.line.len() as u64;
                out.bad_frame();
                out.events.extend(why.advice().map(Event::Notice));
            }
            None => {}
        }
        self.line.clear();
        self.state = LineState::Whole;
    }

    fn report(&mut self, microsiemens: f64, out: &mut Decoded) {
        // A Grove reading at or past its open-circuit value gives zero or less.
        let is_reading = microsiemens > 0.0 && microsiemens.is_finite();
        // A leak that hovers at the limit must not pass for someone coming and going.
        let margin = f64::from(self.is_open) * OPEN_MICROSIEMENS;
        self.is_open = !is_reading || microsiemens < self.least_microsiemens + margin;
        out.push(Event::Contact(match microsiemens {
            _ if self.is_open => Contact::Off,
            SHORTED_MICROSIEMENS.. => Contact::Poor,
            _ => Contact::Good,
        }));
        out.push(if is_reading {
            Event::Sample(microsiemens)
        } else {
            Event::Blank
        });
    }
}

impl Decoder for Readings {
    fn timing(&self) -> Timing {
        Timing::OnArrival {
            rate_hz: self.rate_hz,
        }
    }

    fn decode(&mut self, _: u8, bytes: &[u8], out: &mut Decoded) {
        for &byte in bytes {
            if matches!(byte, b'\n' | b'\r') {
                self.end_line(out);
            } else if self.line.len() < MAX_LINE {
                self.line.push(byte);
            } else {
                self.state = LineState::TooLong;
                out.skipped_bytes += 1;
            }
        }
    }

    fn begin_file(&mut self) {
        self.state = LineState::Whole;
    }

    fn end_file(&mut self, out: &mut Decoded) {
        self.end_line(out);
    }
}

impl Unit {
    fn microsiemens(self, reading: f64) -> f64 {
        match self {
            Self::Microsiemens => reading,
            Self::Ohms(scale) => 1e6 / (reading * scale),
            Self::Grove { .. } if reading < 0.0 => f64::NAN,
            Self::Grove {
                full_scale,
                open_circuit,
            } => 1e6 * (open_circuit - reading) / ((full_scale + 2.0 * reading) * GROVE_OHMS),
        }
    }
}

/// Tries the usual baud rates while junk arrives. It never writes.
struct BaudSearch {
    bauds: Vec<u32>,
    current: usize,
    /// The rate in use, and the last one that gave readings, which gets every second turn.
    baud: u32,
    proven: Option<u32>,
    /// When the junk that is still arriving began, and when the latest came.
    junk_span: Option<(f64, f64)>,
    earlier_junk: usize,
}

impl BaudSearch {
    const USUAL: [u32; 5] = [9600, 115_200, 57_600, 38_400, 19_200];
    /// Time for two lines from the slowest board.
    const LISTEN_S: f64 = 2.2;

    fn new(options: &Options) -> Self {
        let fixed = options.whole(&BAUD);
        let bauds = fixed.map_or(Self::USUAL.into(), |baud| vec![baud]);
        Self {
            baud: bauds[0],
            bauds,
            current: 0,
            proven: None,
            junk_span: None,
            earlier_junk: 0,
        }
    }
}

impl Dialogue for BaudSearch {
    fn step(&mut self, heard: &Heard, actions: &mut Vec<Action>) {
        let has_new_junk =
            heard.junk_bytes > std::mem::replace(&mut self.earlier_junk, heard.junk_bytes);
        if heard.has_data() {
            (self.proven, self.junk_span) = (Some(self.baud), None);
        } else if has_new_junk {
            // A board's silence while it boots, and the banner after it, say nothing of the rate.
            let ongoing = self
                .junk_span
                .filter(|(_, latest)| heard.now - latest < Self::LISTEN_S);
            self.junk_span = Some((ongoing.map_or(heard.now, |(start, _)| start), heard.now));
        }

        let is_wrong = self
            .junk_span
            .is_some_and(|(start, latest)| latest - start >= Self::LISTEN_S);
        if is_wrong {
            self.baud = self
                .proven
                .filter(|&proven| proven != self.baud)
                .unwrap_or_else(|| {
                    self.current = (self.current + 1) % self.bauds.len();
                    self.bauds[self.current]
                });
        }
        if is_wrong || heard.opened {
            self.junk_span = None;
            actions.push(Action::Tune(Line::plain(self.baud)));
        }
    }
}
