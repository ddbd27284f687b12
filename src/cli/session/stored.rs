//! Session commands that work on files.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use serde_json::json;

use super::{Args, Interval};
use crate::cli::quality;
use crate::cli::{block_on, plain};
use crate::config::places;
use crate::protocol::{Command, Details, Event, Participant};
use crate::session::{self, Entry, Playback, Step};

const DAEMON_PATIENCE: Duration = Duration::from_secs(10);

pub fn list(args: &Args, participant: Option<&Participant>, as_json: bool) -> anyhow::Result<()> {
    let mut output = stdout().lock();
    let data_dir = data_dir(args)?;
    let entries = entries(&data_dir, participant)?;
    if entries.is_empty() {
        tracing::info!("no sessions in {}", data_dir.display());
    } else if !as_json {
        writeln!(
            output,
            "{:<19}  {:<12}  {:<10}  {:<9}  {:>6}  file",
            "started", "participant", "state", "source", "MB"
        )?;
    }
    for entry in entries {
        let Entry { path, header, .. } = &entry;
        let state = match session::is_finished(path)? {
            true => "finished",
            false if session::is_being_recorded(path) => "recording",
            false => "unfinished",
        };
        let started = jiff::Timestamp::from_nanosecond(header.timeline.origin_unix_ns.into())?;
        let bytes = std::fs::metadata(path)?.len();
        if as_json {
            let line = json!({
                "session": header.id, "participant": entry.participant(), "station": header.station,
                "started": started.to_string(), "state": state, "source": header.source,
                "bytes": bytes, "file": path.to_string_lossy(),
            });
            writeln!(output, "{line}")?;
            continue;
        }
        writeln!(
            output,
            "{}  {:<12}  {state:<10}  {:<9}  {:6.1}  {}",
            started
                .to_zoned_datetime(jiff::tz::TimeZone::system())
                .strftime("%F %T"),
            entry.participant().map_or("(unnamed)", Participant::as_str),
            header.source.name(),
            bytes as f64 / 1e6,
            plain(&path.to_string_lossy()),
        )?;
    }
    Ok(())
}

pub fn show(args: &Args, session: &str) -> anyhow::Result<()> {
    let entry = open(args, session)?;
    let mut playback = Playback::open(&entry.path, None)?;
    while playback.next_step()?.is_some() {}
    let summary = playback.summary().context("nothing was computed")?;
    let who = entry.participant().map_or("unnamed", Participant::as_str);
    let notes = entry
        .header
        .notes
        .as_ref()
        .map(|notes| format!(": {notes}"))
        .unwrap_or_default();
    let title = plain(&format!("{}, {who}{notes}", entry.header.id));
    Ok(writeln!(
        stdout(),
        "{title}\n{}",
        quality::describe(&summary)
    )?)
}

pub fn label(args: &Args, session: &str, interval: &Interval) -> anyhow::Result<()> {
    let mut entry = open(args, session)?;
    let timeline = entry.header.timeline;
    let mut playback = Playback::as_recorded(&entry.path)?;
    let mut length_s = 0.0_f64;
    while let Some(step) = playback.next_step()? {
        match step {
            Step::Outputs { at, .. } => length_s = length_s.max(timeline.elapsed_s(at)),
            // A marker's own time may lie anywhere.
            Step::Event(event) if !matches!(event.event, Event::Mark { .. }) => {
                length_s = length_s.max(event.elapsed_s);
            }
            _ => {}
        }
    }
    entry
        .notes
        .labels
        .push(interval.label(timeline.origin_unix_s(), length_s)?);
    entry.notes.save(&entry.path)
}

pub fn assign(args: &Args, session: &str, participant: &Participant) -> anyhow::Result<()> {
    let mut entry = open(args, session)?;
    entry.assign(participant.clone())?;
    Ok(writeln!(stdout(), "{}", entry.path.display())?)
}

pub fn delete(args: &Args, participant: &Participant, is_sure: bool) -> anyhow::Result<()> {
    let data_dir = data_dir(args)?;
    let folder = session::folder_for(&data_dir, Some(participant));
    // On a full disk, a running session's file may be too empty to say whose it is.
    for path in session::find(&[&folder]).unwrap_or_default() {
        session::ensure_closed(&path)?;
    }
    let entries = entries(&data_dir, Some(participant))?;
    ensure!(
        !entries.is_empty(),
        "{} holds no session of {participant}",
        data_dir.display()
    );
    for entry in &entries {
        session::ensure_closed(&entry.path)?;
        writeln!(stdout(), "{}", entry.path.display())?;
    }
    ensure!(
        is_sure,
        "nothing was deleted; add --yes to delete these for good"
    );
    entries.into_iter().try_for_each(Entry::delete)?;
    crate::daemon::forget(&data_dir, participant)?;

    if folder.exists() && std::fs::remove_dir(&folder).is_err() {
        bail!(
            "the sessions are deleted, but {} holds other files; look through them",
            folder.display()
        );
    }
    Ok(())
}

/// Oldest first.
fn entries(data_dir: &Path, participant: Option<&Participant>) -> anyhow::Result<Vec<Entry>> {
    if !data_dir.exists() {
        return Ok(Vec::new());
    }
    let mut entries: Vec<_> = (session::find(&[data_dir])?.iter())
        .filter_map(|path| {
            Entry::open(path)
                .inspect_err(|error| tracing::warn!("{error:#}"))
                .ok()
        })
        .filter(|entry| participant.is_none() || entry.participant() == participant)
        .collect();
    entries.sort_by_key(|entry| entry.header.timeline.origin_unix_ns);
    Ok(entries)
}

fn open(args: &Args, session: &str) -> anyhow::Result<Entry> {
    if Path::new(session).is_file() {
        return Entry::open(Path::new(session));
    }
    let data_dir = data_dir(args)?;
    let found = entries(&data_dir, None)?
        .into_iter()
        .find(|entry| entry.header.id == session);
    found.with_context(|| {
        format!(
            "{session:?} is no file, nor a session in {}; see `cogflow session list`",
            data_dir.display()
        )
    })
}

fn data_dir(args: &Args) -> anyhow::Result<PathBuf> {
    if args.data_dir.is_some() {
        return places::data_dir(args.data_dir.as_deref());
    }
    let config = args.daemon.config()?;
    if !args.daemon.names_config() {
        let status = async {
            args.daemon
                .connect()
                .await?
                .request(None, Command::Status {})
                .await
        };
        let reply = block_on(async { tokio::time::timeout(DAEMON_PATIENCE, status).await? });
        if let Ok(Details::Status(status)) = reply.map(|reply| reply.details) {
            return Ok(status.data_dir.into());
        }
    }
    places::data_dir(config.data_dir.as_deref())
}
