//! Decodes a raw capture, which has bytes but no arrival times.

use std::io::{self, BufReader, Read};

use hound::{SampleFormat, WavReader};

use crate::driver::{Decoded, Decoder, Event, Route, Timing};
use crate::link::{Link, SAMPLE_RATES, ToneMeter};
use crate::options::{Options, Value};
use crate::protocol::{driver_named, driver_names};
use crate::{ConfigError, Format};

const READ_SIZE: usize = 1 << 14;
const FULL_SCALE: f32 = 32_768.0;

/// A driver's decoder, ready for one file.
pub struct Capture {
    decoder: Box<dyn Decoder>,
    is_audio: bool,
    decoded: Decoded,
    slots: u64,
    totals: Totals,
}

/// One decoded value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    /// The samples before it, over the nominal rate.
    pub time_s: f64,
    /// `None` for a sample; otherwise the name of something else that the device reported.
    pub name: Option<&'static str>,
    /// A sample is in its sensor's unit.
    pub value: f64,
}

/// What a capture held.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// The protocol variant that was found.
    pub format: &'static str,
    /// Samples decoded.
    pub samples: u64,
    /// Times that a sample was due and the device had no reading.
    pub blanks: u64,
    /// A headset's summaries, or an oximeter's sets of readings.
    pub summaries: u64,
    /// Frames that were cut short or failed their check.
    pub bad_frames: u64,
    /// Bytes that belonged to no valid frame.
    pub skipped_bytes: u64,
    /// The last thing that the device or the decoder had to say about missing data.
    pub advice: Option<&'static str>,
}

/// The drivers whose devices give a byte stream or sound that can be captured.
pub fn drivers() -> impl Iterator<Item = &'static str> {
    driver_names().filter(|name| capture_route(name).is_some())
}

fn capture_route(driver: &str) -> Option<&'static Route> {
    let route = driver_named(driver)?.routes.first()?;
    route.link.gatt().is_none().then_some(route)
}

impl Capture {
    /// `options` are the decoder's config keys and their values, such as `("unit", "ohms")`.
    pub fn new(driver: &str, options: &[(&str, String)]) -> Result<Self, ConfigError> {
        let route = capture_route(driver).ok_or_else(|| {
            let names: Vec<_> = drivers().collect();
            ConfigError(format!("the driver must be one of {}", names.join(", ")))
        })?;
        let typed = options.iter().map(|(key, text)| {
            let number = text
                .parse()
                .map(Value::Whole)
                .or_else(|_| text.parse().map(Value::Real));
            (
                (*key).to_owned(),
                number.unwrap_or_else(|_| Value::Text(text.clone())),
            )
        });
        let options = Options(typed.collect());
        options.check(route.protocol.keys).map_err(ConfigError)?;
        let mut decoder = Format::new(route.protocol, &options).decoder();
        decoder.begin_file();
        Ok(Self {
            decoder,
            is_audio: matches!(route.link, Link::Audio(_)),
            decoded: Decoded::default(),
            slots: 0,
            totals: Totals {
                format: route.protocol.name,
                ..Totals::default()
            },
        })
    }

    /// Hands each value in `file` to `take`. Sound must be WAV, and its first channel is used.
    pub fn decode(
        mut self,
        file: impl Read,
        mut take: impl FnMut(Row) -> io::Result<()>,
    ) -> io::Result<Totals> {
        let is_audio = self.is_audio;
        let feed = |bytes: &[u8]| {
            self.decoder.decode(0, bytes, &mut self.decoded);
            self.drain(&mut take)
        };
        if is_audio {
            read_tones(file, feed)?;
        } else {
            read_bytes(file, feed)?;
        }
        self.decoder.end_file(&mut self.decoded);
        self.drain(&mut take)?;
        Ok(Totals {
            format: self.decoded.variant.unwrap_or(self.totals.format),
            bad_frames: self.decoded.bad_frames,
            skipped_bytes: self.decoded.skipped_bytes,
            ..self.totals
        })
    }

    fn drain(&mut self, take: &mut impl FnMut(Row) -> io::Result<()>) -> io::Result<()> {
        let rate_hz = match self.decoder.timing() {
            Timing::Steady(pace) => pace.rate_hz,
            Timing::OnArrival { rate_hz } | Timing::Intervals { rate_hz } => rate_hz,
        };
        for event in self.decoded.events.drain(..) {
            let time_s = self.slots as f64 / rate_hz;
            let mut row = |name, value| {
                take(Row {
                    time_s,
                    name,
                    value,
                })
            };
            self.slots += u64::from(event.is_slot());
            match event {
                Event::Sample(value) => {
                    self.totals.samples += 1;
                    row(None, value)?;
                }
                Event::Report(name, value) => row(Some(name), value)?,
                Event::Vitals {
                    heart_rate_bpm,
                    spo2_percent,
                } => {
                    self.totals.summaries += 1;
                    heart_rate_bpm.map_or(Ok(()), |value| row(Some("heart_rate_bpm"), value))?;
                    spo2_percent.map_or(Ok(()), |value| row(Some("spo2_percent"), value))?;
                }
                Event::Blank => self.totals.blanks += 1,
                Event::Summary => self.totals.summaries += 1,
                Event::Notice(advice) => self.totals.advice = Some(advice),
                Event::Contact(_) | Event::Damage | Event::Interval(_) => {}
            }
        }
        Ok(())
    }
}

fn read_bytes(
    mut file: impl Read,
    mut feed: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffer = vec![0; READ_SIZE];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(()),
            length => feed(&buffer[..length])?,
        }
    }
}

fn read_tones(file: impl Read, mut feed: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let unusable = |why| {
        io::Error::other(format!(
            "not a usable WAV file ({why}); record with `arecord -f S16_LE -r 48000 FILE.wav`"
        ))
    };
    let wav = WavReader::new(BufReader::new(file)).map_err(|error| unusable(error.to_string()))?;
    let spec = wav.spec();
    if !SAMPLE_RATES.contains(&spec.sample_rate) {
        return Err(unusable(format!("its rate is {} Hz", spec.sample_rate)));
    }
    let samples: Box<dyn Iterator<Item = hound::Result<f32>>> = match spec.sample_format {
        SampleFormat::Float => Box::new(
            wav.into_samples()
                .map(|sample| sample.map(|level: f32| level * FULL_SCALE)),
        ),
        SampleFormat::Int => {
            let scale = (16.0 - f32::from(spec.bits_per_sample)).exp2();
            Box::new(
                wav.into_samples()
                    .map(move |sample| sample.map(|level: i32| level as f32 * scale)),
            )
        }
    };
    let mut meter = ToneMeter::new(spec.sample_rate);
    let mut tones = Vec::new();
    for sample in samples.step_by(spec.channels.into()) {
        match sample {
            Ok(level) => meter.push(level, &mut tones),
            // A recorder that was stopped, or wrote to a pipe, leaves a header that claims more.
            Err(hound::Error::IoError(error)) if error.raw_os_error().is_none() => break,
            Err(error) => return Err(unusable(error.to_string())),
        }
        if !tones.is_empty() {
            feed(&tones)?;
            tones.clear();
        }
    }
    Ok(())
}
