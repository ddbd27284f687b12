//! The events file: read whole, since its rows may come in any order.

mod row;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use indicatif::ProgressBar;

use self::row::{Columns, Entry};
use super::cell::Numbers;
use super::{cannot_import, open};
use crate::flow::Context;
use crate::protocol::Event;
use crate::session::Builder;

/// Several a second for a day. More is a sample file given by mistake.
const MAX_EVENTS: usize = 500_000;
/// Set-up and questionnaires lie minutes outside a recording. Another origin lies further off.
const MARGIN_S: f64 = 3600.0;

/// The events not yet logged, in order of time.
#[derive(Default)]
pub struct Events {
    path: PathBuf,
    queue: VecDeque<Timed>,
    context: Context,
    origin: f64,
    start_unix_s: f64,
}

struct Timed {
    t: f64,
    line: u64,
    entry: Entry,
}

impl Events {
    pub fn read(path: &Path, progress: &ProgressBar) -> Result<Self> {
        let mut events = read_rows(path, progress).with_context(|| cannot_import(path))?;
        events.sort_by(|a, b| a.t.total_cmp(&b.t));
        Ok(Self {
            path: path.to_owned(),
            queue: events.into(),
            ..Self::default()
        })
    }

    /// Says which of the files' times is the session's start.
    pub fn count_from(&mut self, origin: f64, start_unix_s: f64) {
        (self.origin, self.start_unix_s) = (origin, start_unix_s);
    }

    /// Adds a marker from a sample file.
    pub fn add_mark(&mut self, t: f64, label: String) {
        let entry = Entry::Event(Event::Mark { label, data: None });
        let place = self.queue.partition_point(|event| event.t <= t);
        self.queue.insert(place, Timed { t, line: 0, entry });
    }

    pub fn log_until(&mut self, elapsed_s: f64, session: &mut Builder) -> Result<()> {
        while let Some(next) = self
            .queue
            .pop_front_if(|next| next.t - self.origin <= elapsed_s)
        {
            ensure!(next.t - self.origin >= -MARGIN_S, self.outside(&next));
            let event = match next.entry {
                Entry::Context { difficulty, skill } => {
                    self.context.difficulty = difficulty.unwrap_or(self.context.difficulty);
                    self.context.skill = skill.unwrap_or(self.context.skill);
                    Event::Context(self.context)
                }
                Entry::Event(Event::Label(mut label)) => {
                    label.from += self.start_unix_s - self.origin;
                    label.to += self.start_unix_s - self.origin;
                    Event::Label(label)
                }
                Entry::Event(event) => event,
            };
            session.event(next.t - self.origin, event)?;
        }
        Ok(())
    }

    /// Logs what is left once all samples are in.
    pub fn log_rest(mut self, session: &mut Builder) -> Result<()> {
        let end_s = session.end_s();
        self.log_until(end_s, session)?;
        session.end_samples()?;
        self.log_until(end_s + MARGIN_S, session)?;
        self.queue
            .front()
            .map_or(Ok(()), |late| Err(self.outside(late)))
    }

    fn outside(&self, event: &Timed) -> anyhow::Error {
        anyhow::anyhow!(
            "{}: line {}: time {} is over an hour outside the samples, which start at {}; all \
             files must count seconds from one origin",
            cannot_import(&self.path),
            event.line,
            event.t,
            self.origin
        )
    }
}

fn read_rows(path: &Path, progress: &ProgressBar) -> Result<Vec<Timed>> {
    let head = open(path, progress)?;
    let header = head
        .find_header(Columns::is_header)
        .context("found no header with a time in seconds; start the file with a row such as time_s,event,value")?;
    let columns = Columns::new(&header.cells).with_context(|| format!("line {}", header.line))?;
    let mut table = head.into_table(&header);
    table.advance()?;
    let (mut numbers, mut events) = (Numbers::default(), Vec::new());
    while table.advance()? {
        if events.is_empty() && columns.is_units_row(&table) {
            continue;
        }
        let line = table.line();
        let (t, entries) =
            (columns.read(&table, &mut numbers)).with_context(|| format!("line {line}"))?;
        events.extend(entries.into_iter().map(|entry| Timed { t, line, entry }));
        ensure!(
            events.len() <= MAX_EVENTS,
            "more than {MAX_EVENTS} events; is this the right file?"
        );
    }
    Ok(events)
}
