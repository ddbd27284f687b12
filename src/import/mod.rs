//! Turns other tools' recordings into a session, through the same pipeline as live data.

mod cell;
mod events;
mod layout;
mod samples;
mod table;
mod timing;
mod track;
mod units;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cogflow_drivers::Sensor;
use indicatif::ProgressBar;

use self::events::Events;
use self::table::Head;
use self::track::Track;
use crate::flow::{Model, Settings};
use crate::protocol::{LATEST_TIME, Participant, SessionSummary};
use crate::session::{Builder, Header};

/// Longer than any sitting. Files that span more have times in other units or from other origins.
const MAX_SPAN_HOURS: f64 = 72.0;
const MAX_SPAN_S: f64 = MAX_SPAN_HOURS * 3600.0;

/// What to import, and how to compute its states.
pub struct Import {
    /// A file for each sensor; one at least.
    pub samples: Vec<(Sensor, PathBuf)>,
    /// A file of markers, context, labels and answers.
    pub events: Option<PathBuf>,
    /// Who was recorded.
    pub participant: Option<Participant>,
    /// The model for the states.
    pub model: Arc<Model>,
    /// Baseline length and debouncing.
    pub settings: Settings,
}

impl Import {
    /// Writes the session, whole or not at all. `progress` counts the bytes of the input.
    pub fn run(self, output: &Path, progress: &ProgressBar) -> Result<SessionSummary> {
        let mut events = match &self.events {
            Some(path) => Events::read(path, progress)?,
            None => Events::default(),
        };
        let mut tracks = (self.samples.iter())
            .map(|(sensor, path)| Track::open(*sensor, path, progress))
            .collect::<Result<Vec<_>>>()?;
        let origin = origin_of(&mut tracks)?;
        // So that `t` is the files' own time wherever that is possible, Unix or not.
        let start_unix_s = origin.max(0.0);
        events.count_from(origin, start_unix_s);

        let sensors: Vec<_> = tracks.iter().map(|track| track.sensor).collect();
        let mut header = Header::imported(start_unix_s, &sensors, &self.model, self.settings);
        header.participant = self.participant;
        header.timeline.origin_unix_ns = whole_microseconds_ns(start_unix_s);
        let mut session = Builder::create(output, &header, self.model)?;
        while let Some(track) = (tracks.iter_mut())
            .filter(|track| track.next_start().is_finite())
            .min_by(|a, b| a.next_start().total_cmp(&b.next_start()))
        {
            for (t, label) in track.marks.drain(..) {
                events.add_mark(t, label);
            }
            let mut block = track.take_block()?;
            block.start_s -= origin;
            events.log_until(block.start_s, &mut session)?;
            session.samples(track.sensor, block)?;
        }
        for (t, label) in tracks.into_iter().flat_map(|track| track.marks) {
            events.add_mark(t, label);
        }
        events.log_rest(&mut session)?;
        session.finish()
    }
}

/// The time of the earliest sample.
fn origin_of(tracks: &mut [Track]) -> Result<f64> {
    tracks.iter_mut().try_for_each(Track::refill)?;
    let by_start = |a: &&Track, b: &&Track| a.next_start().total_cmp(&b.next_start());
    let first = tracks
        .iter()
        .min_by(by_start)
        .context("name a file with --eeg, --gsr or --ppg")?;
    let last = tracks.iter().max_by(by_start).unwrap_or(first);
    ensure!(
        last.next_start() - first.next_start() <= MAX_SPAN_S,
        "{} starts at {} but {} at {}; the files must count seconds from one origin",
        first.path.display(),
        first.next_start(),
        last.path.display(),
        last.next_start()
    );
    ensure!(
        first.next_start() < LATEST_TIME,
        "{} starts at {}, too late for Unix time; times must be seconds",
        first.path.display(),
        first.next_start()
    );
    Ok(first.next_start())
}

/// Unix seconds hold no finer time, and the noise below would shift every label by a microsecond.
#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "the origin is checked"
)]
fn whole_microseconds_ns(unix_s: f64) -> u64 {
    (unix_s * 1e6).round() as u64 * 1000
}

fn open(path: &Path, progress: &ProgressBar) -> Result<Head> {
    let file = File::open(path)?;
    progress.inc_length(file.metadata()?.len());
    Head::read(progress.wrap_read(file))
}

fn cannot_import(path: &Path) -> String {
    format!("cannot import {}", path.display())
}
