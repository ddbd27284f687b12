//! What the page needs of a session: no samples, and a few numbers for each second.

use std::collections::BTreeMap;

use anyhow::Context;
use cogflow_drivers::{Output, Sensor};

use super::envelope::Envelope;
use crate::flow::{Level, Posterior};
use crate::protocol::{Event, EventMessage, Label, Recording, SensorStatus, State};
use crate::session::{Playback, Step};
use crate::station::{Tally, Timeline};

/// The most rows of any table; an export has everything.
pub const MAX_ROWS: usize = 200;
/// A text used more often than this is a task's trial marker: counted, but not captioned.
const MAX_LANDMARK_USES: usize = 12;

#[derive(Default)]
pub struct Digest {
    pub duration_s: f64,
    pub tally: Tally,
    pub signals: [Envelope; 3],
    pub seconds: Vec<Second>,
    /// Seconds in which the disk could not take the data.
    pub unrecorded_s: u64,
    /// Each change of difficulty.
    pub difficulties: Vec<(f64, Option<Level>)>,
    /// When each answer came, and whether it was right.
    pub answers: Vec<(f64, bool)>,
    /// With times in seconds since the start.
    pub labels: Vec<Label>,
    pub markers: BTreeMap<String, Marker>,
    pub marker_times: Envelope,
}

pub struct Second {
    /// Its end.
    pub t: f64,
    pub posterior: Option<Posterior>,
    pub statuses: [Option<SensorStatus>; 3],
    pub theta_alpha: Option<f64>,
    pub conductance: Option<f64>,
    pub heart_rate_bpm: Option<f64>,
}

#[derive(Default)]
pub struct Marker {
    pub count: usize,
    pub first_times: Vec<f64>,
}

impl Digest {
    pub fn read(playback: &mut Playback, progress: impl Fn(u64)) -> anyhow::Result<Self> {
        let timeline = playback.header().timeline;
        let mut digest = Self::default();
        while let Some(step) = playback.next_step()? {
            match step {
                Step::Outputs {
                    sensor, outputs, ..
                } => digest.add_outputs(sensor, outputs, &timeline),
                Step::Event(message) => digest.add_event(*message),
                Step::Published(json) => {
                    let state =
                        serde_json::from_slice(&json).context("a stored state is invalid")?;
                    digest.add_state(&state);
                    progress(playback.position());
                }
                Step::Tick(_) => {}
            }
        }
        digest.answers.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(digest)
    }

    /// The markers that are rare enough to caption, the rarest first.
    pub fn landmarks(&self) -> Vec<(f64, &str)> {
        let mut landmarks: Vec<_> = (self.markers.iter())
            .filter(|(_, marker)| marker.count <= MAX_LANDMARK_USES)
            .collect();
        landmarks.sort_by_key(|(_, marker)| marker.count);
        (landmarks.into_iter())
            .flat_map(|(text, marker)| marker.first_times.iter().map(|&t| (t, text.as_str())))
            .filter(|(t, _)| (0.0..=self.duration_s).contains(t))
            .collect()
    }

    fn add_outputs(&mut self, sensor: Sensor, outputs: &[Output], timeline: &Timeline) {
        let signal = &mut self.signals[sensor.index()];
        for output in outputs {
            match *output {
                Output::Segment { .. } => {
                    signal.begin_gap();
                    self.tally.on_segment(sensor);
                }
                Output::Sample { at, value } => {
                    let t = timeline.elapsed_s(at);
                    signal.push(t, value);
                    self.tally.on_sample(sensor, t);
                    self.duration_s = self.duration_s.max(t);
                }
                _ => {}
            }
        }
    }

    fn add_state(&mut self, state: &State) {
        let features = &state.features;
        self.tally.on_state(state);
        self.duration_s = self.duration_s.max(state.elapsed_s);
        self.unrecorded_s += u64::from(state.recording == Recording::Failed);
        self.seconds.push(Second {
            t: state.elapsed_s,
            posterior: state.estimate.posterior,
            statuses: Sensor::ALL.map(|sensor| Some(state.sensors.get(&sensor)?.status)),
            theta_alpha: features.eeg.as_ref().and_then(|eeg| eeg.theta_alpha),
            conductance: features.gsr.as_ref().map(|gsr| gsr.level),
            heart_rate_bpm: features.ppg.as_ref().and_then(|ppg| ppg.heart_rate_bpm),
        });
    }

    fn add_event(&mut self, message: EventMessage) {
        let t = message.elapsed_s;
        self.tally.on_event(&message.event);
        match message.event {
            Event::Context(context) => {
                let last = self.difficulties.last().and_then(|(_, level)| *level);
                if context.difficulty != last {
                    self.difficulties.push((t, context.difficulty));
                }
            }
            Event::Answer { correct, .. } => self.answers.push((t, correct)),
            Event::Label(label) if self.labels.len() < MAX_ROWS => {
                let start = message.t - t;
                self.labels.push(Label {
                    from: label.from - start,
                    to: label.to - start,
                    ..label
                });
            }
            Event::Mark { label, .. } => self.add_marker(t, label),
            _ => {}
        }
    }

    fn add_marker(&mut self, t: f64, text: String) {
        self.marker_times.push(t, 1.0);
        if self.markers.len() < MAX_ROWS || self.markers.contains_key(&text) {
            let marker = self.markers.entry(text).or_default();
            marker.count += 1;
            if marker.count <= MAX_LANDMARK_USES {
                marker.first_times.push(t);
            }
        }
    }
}
