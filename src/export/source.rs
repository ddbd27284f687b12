//! A session as the writers see it: what was recorded and published, on one time axis.

use std::path::Path;

use anyhow::Result;
use cogflow_drivers::{Output, Sensor};
use indicatif::ProgressBar;
use jiff::Timestamp;
use serde_json::Value;

use super::marker::Marker;
use crate::protocol::Event;
use crate::session::{Playback, Step};

/// September 2001. An imported session that starts earlier has times from some other origin.
const EARLIEST_DATE_S: i64 = 1_000_000_000;

pub struct Source<'a> {
    pub session: String,
    pub participant: Option<String>,
    /// Live, simulated or imported.
    pub origin: &'static str,
    /// When the session began, if that is known.
    pub start: Option<Timestamp>,
    path: &'a Path,
    progress: &'a ProgressBar,
}

/// Times are seconds since the session began.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    Segment {
        sensor: Sensor,
        rate_hz: f64,
    },
    Sample {
        sensor: Sensor,
        t: f64,
        value: f64,
    },
    /// From a chest strap, which has no samples.
    Beat {
        t: f64,
    },
    State {
        t: f64,
        state: &'a Value,
    },
    Marker(&'a Marker),
}

impl<'a> Source<'a> {
    pub fn open(path: &'a Path, progress: &'a ProgressBar) -> Result<Self> {
        let playback = Playback::as_recorded(path)?;
        let header = playback.header();
        let start = Timestamp::from_nanosecond(header.timeline.origin_unix_ns.into())?;
        Ok(Self {
            session: header.id.clone(),
            participant: playback.participant().map(ToString::to_string),
            origin: header.source.name(),
            start: (start.as_second() >= EARLIEST_DATE_S).then_some(start),
            path,
            progress,
        })
    }

    /// What a file should say of the session.
    pub fn about(&self) -> [(&'static str, &str); 3] {
        let participant = self.participant.as_deref().unwrap_or_default();
        [
            ("session", &self.session),
            ("participant", participant),
            ("source", self.origin),
        ]
    }

    /// Reads the session from its start. Markers come last, in order of time.
    pub fn walk(&self, mut visit: impl FnMut(Item) -> Result<()>) -> Result<()> {
        let mut playback = Playback::as_recorded(self.path)?;
        let timeline = playback.header().timeline;
        let done_before = self.progress.position();
        let mut markers = Vec::new();
        while let Some(step) = playback.next_step()? {
            match step {
                Step::Outputs {
                    sensor, outputs, ..
                } => {
                    for output in outputs {
                        visit(match *output {
                            Output::Segment { rate_hz } => Item::Segment { sensor, rate_hz },
                            Output::Sample { at, value } => Item::Sample {
                                sensor,
                                t: timeline.elapsed_s(at),
                                value,
                            },
                            Output::Beat { at } => Item::Beat {
                                t: timeline.elapsed_s(at),
                            },
                            _ => continue,
                        })?;
                    }
                }
                Step::Event(mut message) => {
                    // An id that was corrected, or swapped for a code, must not travel on.
                    if let Event::SessionStarted { participant, .. } = &mut message.event {
                        *participant = playback.participant().cloned();
                    }
                    markers.push(Marker::new(*message, timeline.origin_unix_s()));
                }
                Step::Published(json) => {
                    let state: Value = serde_json::from_slice(&json)?;
                    let t = state["elapsed_s"].as_f64().unwrap_or_default();
                    visit(Item::State { t, state: &state })?;
                    self.progress
                        .set_position(done_before + playback.position());
                }
                Step::Tick(_) => {}
            }
        }
        markers.sort_by(|a, b| a.t.total_cmp(&b.t));
        markers
            .iter()
            .try_for_each(|marker| visit(Item::Marker(marker)))
    }
}
