//! Follows one marker stream, through its source's silences and restarts.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use labstream::{Buffer, Inlet, Query, StreamInfo};
use serde_json::{Value, json};
use tokio::sync::mpsc::Sender;

use super::MarkerSource;
use crate::protocol::MAX_MARK_BYTES;

/// One round of discovery. LSL keeps nothing for an inlet that is not yet connected, so rounds
/// follow each other at once.
const SEARCH: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(100);
/// labstream 0.1.2 drops a connection that has been quiet for 15 s and never makes it again.
/// Markers are often quieter, so a second connection takes over before that.
const RENEW_AFTER: Duration = Duration::from_secs(8);
/// Time for the source to start feeding the second connection.
const OVERLAP: Duration = Duration::from_secs(1);
const BUFFERED_MARKERS: usize = 10_000;
/// A marker further from its arrival was stamped on some other clock, such as the experiment's.
const MAX_DELAY_S: f64 = 60.0;

pub struct Marker {
    pub station: Option<String>,
    pub label: String,
    /// On this machine's LSL clock.
    pub lsl_s: f64,
    pub data: Value,
}

/// A timestamp on the source's clock, and the text of each channel.
type Sample = (f64, Vec<String>);

pub fn spawn(source: MarkerSource, markers: Sender<Marker>) -> std::io::Result<()> {
    let follower = Follower {
        source,
        markers,
        offset_s: None,
    };
    std::thread::Builder::new()
        .name("lsl markers".into())
        .spawn(|| follower.run())?;
    Ok(())
}

struct Follower {
    source: MarkerSource,
    markers: Sender<Marker>,
    /// What to add to the source's times, as last measured.
    offset_s: Option<f64>,
}

impl Follower {
    fn run(mut self) {
        let name = self.source.stream.clone();
        let query = Query::session().and(Query::name(&name));
        let mut last_error = String::new();
        tracing::info!("waiting for the LSL marker stream {name:?}");
        while !self.markers.is_closed() {
            match self.find_and_follow(&query) {
                Ok(()) => last_error.clear(),
                Err(error) => {
                    if std::mem::replace(&mut last_error, error.to_string()) != last_error {
                        tracing::warn!("LSL markers of {name:?} are not being recorded: {error}");
                    }
                    std::thread::sleep(POLL);
                }
            }
        }
    }

    fn find_and_follow(&mut self, query: &Query) -> Result<()> {
        let info = match &labstream::resolve_at_least(query, 1, SEARCH)?[..] {
            [] => return Ok(()),
            [info] => info.clone(),
            _ => bail!("several streams have that name; give each its own"),
        };
        ensure!(
            !info.is_regular(),
            "it has a sampling rate; a marker stream's rate must be 0"
        );
        let mut inlet = connect(&info)?;
        self.offset_s = inlet.wait_for_time_correction(TIMEOUT);
        tracing::info!(
            "recording LSL markers of {:?} from {:?}",
            info.name(),
            info.hostname()
        );

        let mut last_heard = Instant::now();
        let mut delivered = Vec::new();
        while !inlet.is_finished() {
            if let Some(sample) = inlet.pull_text(POLL)? {
                last_heard = Instant::now();
                match delivered.iter().position(|earlier| *earlier == sample) {
                    Some(twin) => drop(delivered.remove(twin)),
                    None => self.deliver(&inlet, &sample)?,
                }
            } else if last_heard.elapsed() > RENEW_AFTER {
                let next = connect(&info);
                last_heard = Instant::now();
                delivered = self.see_out(&mut inlet)?;
                inlet = next?;
            }
        }
        bail!("the stream has gone; waiting for it to come back")
    }

    /// Delivers an old connection's last markers, and returns them: the new one may repeat them.
    fn see_out(&mut self, inlet: &mut Inlet) -> Result<Vec<Sample>> {
        let start = Instant::now();
        let mut delivered = Vec::new();
        while (start.elapsed() < OVERLAP || inlet.available() > 0) && !inlet.is_finished() {
            if let Some(sample) = inlet.pull_text(POLL)? {
                self.deliver(inlet, &sample)?;
                delivered.push(sample);
            }
        }
        Ok(delivered)
    }

    fn deliver(&mut self, inlet: &Inlet, (stamp_s, texts): &Sample) -> Result<()> {
        self.offset_s = inlet.time_correction().or(self.offset_s);
        let now_s = labstream::clock();
        let corrected_s = (self.offset_s.map(|offset_s| stamp_s + offset_s))
            .filter(|at_s| (now_s - at_s).abs() < MAX_DELAY_S);
        let mut label = texts.join(" ");
        label.truncate(label.floor_char_boundary(MAX_MARK_BYTES));
        if label.is_empty() {
            label.clone_from(&self.source.stream);
        }
        let marker = Marker {
            station: self.source.station.clone(),
            label,
            lsl_s: corrected_s.unwrap_or(now_s),
            data: json!({
                "lsl_stream": self.source.stream,
                "lsl_timestamp": stamp_s,
                "timed_by": if corrected_s.is_some() { "source" } else { "arrival" },
            }),
        };
        Ok(self.markers.blocking_send(marker)?)
    }
}

fn connect(info: &StreamInfo) -> Result<Inlet> {
    let builder = Inlet::builder(info).buffer(Buffer::Samples(BUFFERED_MARKERS));
    Ok(builder.recover(false).open(TIMEOUT)?)
}
