//! A [`Stream`] fed on a virtual clock, and the bytes to feed it.

use std::path::PathBuf;
use std::time::Duration;

use cogflow_drivers::{
    Contact, Format, Health, Input, InputEvent, Moment, Output, Stream, cms50, thinkgear,
};

const ORIGIN: Moment = Moment::from_nanos(1_000_000_000_000);

pub struct VirtualLink {
    pub stream: Stream,
    pub outputs: Vec<Output>,
}

impl VirtualLink {
    /// Opens at time 0.
    pub fn open(protocol: &str) -> Self {
        Self::with_delay(protocol, Duration::ZERO)
    }

    pub fn with_delay(protocol: &str, delay: Duration) -> Self {
        let mut link = Self {
            stream: Stream::new(delay),
            outputs: Vec::new(),
        };
        link.input(0.0, InputEvent::Opened(Format::named(protocol).unwrap()));
        link
    }

    pub fn input(&mut self, time: f64, event: InputEvent) {
        let at = ORIGIN.offset_by(time);
        self.stream.handle(&Input { at, event }, &mut self.outputs);
    }

    pub fn receive(&mut self, time: f64, bytes: &[u8]) {
        let data = bytes.to_vec();
        self.input(time, InputEvent::Bytes { channel: 0, data });
    }

    pub fn stall(&mut self, time: f64) {
        let advice = String::new();
        self.input(time, InputEvent::Health(Health::Stalled { advice }));
    }

    /// The times of the samples or beats of each segment.
    pub fn segments(&self) -> Vec<Vec<f64>> {
        let mut segments: Vec<Vec<f64>> = Vec::new();
        for output in &self.outputs {
            match output {
                Output::Segment { .. } => segments.push(Vec::new()),
                Output::Sample { at, .. } | Output::Beat { at } => {
                    segments.last_mut().unwrap().push(at.seconds_since(ORIGIN));
                }
                _ => {}
            }
        }
        assert!(
            segments
                .concat()
                .is_sorted_by(|earlier, later| earlier < later)
        );
        segments
    }

    pub fn segment_lengths(&self) -> Vec<usize> {
        self.segments().iter().map(Vec::len).collect()
    }
}

pub fn values(outputs: &[Output]) -> Vec<f64> {
    let samples = outputs.iter().filter_map(|output| match output {
        Output::Sample { value, .. } => Some(*value),
        _ => None,
    });
    samples.collect()
}

/// What a headset sends for these samples, with a summary after every 512th.
pub fn eeg(samples: impl IntoIterator<Item = u32>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for index in samples {
        thinkgear::encode_raw((index % 2000).try_into().unwrap(), &mut bytes);
        if index % 512 == 511 {
            thinkgear::encode_summary(0, &mut bytes);
        }
    }
    bytes
}

/// Oximeter frames whose wave counts up, through the values of XON and XOFF.
pub fn pulse(
    frames: impl IntoIterator<Item = u32>,
    encode: fn(&cms50::Frame, &mut Vec<u8>),
) -> Vec<u8> {
    let mut bytes = Vec::new();
    for index in frames {
        let frame = cms50::Frame {
            wave: (index % 128).try_into().unwrap(),
            heart_rate_bpm: Some(130),
            spo2_percent: Some(97),
            contact: Contact::Good,
        };
        encode(&frame, &mut bytes);
    }
    bytes
}

/// Repeatable numbers from 0 up to 1.
pub fn noise(mut state: u32) -> impl FnMut() -> f64 {
    move || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        f64::from(state) / (f64::from(u32::MAX) + 1.0)
    }
}

#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "it is under 256"
)]
pub fn garbage(length: usize) -> Vec<u8> {
    let mut next = noise(7);
    (0..length).map(|_| (next() * 256.0) as u8).collect()
}

/// The reads of a real headset's stream log, timed from 0.1 s.
pub fn stream_log(name: &str) -> Vec<(f64, Vec<u8>)> {
    let folder = std::env::var_os("COGFLOW_DATA").expect("set COGFLOW_DATA to the data folder");
    let path = PathBuf::from(folder).join(format!("thinkgear/{name}.streamlog.txt"));
    let mut reads: Vec<(f64, Vec<u8>)> = Vec::new();
    let mut start = None;
    for line in std::fs::read_to_string(path).unwrap().lines() {
        let Some((time, hex)) = line.split_once(':') else {
            continue;
        };
        let time: f64 = time.parse().unwrap();
        let time = time - *start.get_or_insert(time) + 0.1;
        let bytes = hex
            .split_whitespace()
            .map(|pair| u8::from_str_radix(pair, 16).unwrap());
        match reads.last_mut() {
            Some((last, read)) if *last >= time => read.extend(bytes),
            _ => reads.push((time, bytes.collect())),
        }
    }
    reads
}
