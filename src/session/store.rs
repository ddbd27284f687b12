//! The data folder: `PARTICIPANT/ID.mcap`, with all of one person's files in one folder.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::reader::read_header;
use super::recovery::original_of;
use super::{Header, Notes};
use crate::private;
use crate::protocol::Participant;

/// No participant id starts with an underscore.
const UNNAMED_FOLDER: &str = "_unnamed";

/// A session file, with what its header and notes say.
pub struct Entry {
    /// The file.
    pub path: PathBuf,
    /// Its header.
    pub header: Header,
    /// Its notes.
    pub notes: Notes,
}

impl Entry {
    /// Reads the start of a session.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let header = read_header(path)?;
        Ok(Self {
            path: path.to_owned(),
            header,
            notes: Notes::load(path)?,
        })
    }

    /// Who was recorded, whether named at the start or later.
    pub fn participant(&self) -> Option<&Participant> {
        self.notes.participant_of(&self.header)
    }

    /// Names the participant. A session that lies in the folder of its last participant moves to
    /// that of the new one.
    pub fn assign(&mut self, participant: Participant) -> anyhow::Result<()> {
        ensure_closed(&self.path)?;
        let folder = std::path::absolute(private::folder_of(&self.path))?;
        let data_dir = private::folder_of(&folder);
        let target = folder_for(data_dir, Some(&participant));
        let is_filed = folder == folder_for(data_dir, self.participant());
        let moves = if is_filed && target != folder {
            self.files()
                .filter_map(|file| Some((target.join(file.file_name()?), file)))
                .collect()
        } else {
            Vec::new()
        };
        for (to, _) in &moves {
            ensure!(!to.exists(), "{} exists already", to.display());
        }

        self.notes.participant = Some(participant);
        self.notes.save(&self.path)?;
        for (to, from) in moves.into_iter().filter(|(_, from)| from.exists()) {
            private::create_dir(&target)
                .and_then(|()| fs::rename(&from, &to))
                .with_context(|| {
                    format!("cannot move {} to {}", from.display(), target.display())
                })?;
            if from == self.path {
                self.path = to;
            }
        }
        Ok(())
    }

    /// Removes the session and the files that belong to it.
    pub fn delete(self) -> anyhow::Result<()> {
        ensure_closed(&self.path)?;
        for file in self.files().filter(|file| file.exists()) {
            fs::remove_file(&file).with_context(|| format!("cannot delete {}", file.display()))?;
        }
        Ok(())
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> + use<> {
        [
            self.path.clone(),
            original_of(&self.path),
            Notes::path(&self.path),
        ]
        .into_iter()
    }
}

/// An id that sorts by time, is safe as a file name, and differs between machines.
pub(super) fn new_id(station: &str, unix_ns: u64) -> String {
    let time = jiff::Timestamp::from_nanosecond(unix_ns.into()).unwrap_or_default();
    let station: String = station
        .chars()
        .map(|c| if c.is_alphanumeric() { c } else { '-' })
        .collect();
    format!(
        "{}-{station}-{:08x}",
        time.strftime("%Y%m%dT%H%M%SZ"),
        rand::random::<u32>()
    )
}

/// The folder for a participant's sessions.
pub fn folder_for(data_dir: &Path, participant: Option<&Participant>) -> PathBuf {
    data_dir.join(participant.map_or(UNNAMED_FOLDER, Participant::as_str))
}

/// Whether a daemon holds the file's lock.
pub fn is_being_recorded(path: &Path) -> bool {
    File::open(path)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Fails while a daemon is writing the file.
pub fn ensure_closed(path: &Path) -> anyhow::Result<()> {
    ensure!(
        !is_being_recorded(path),
        "{} is being recorded; run `cogflow session stop` first",
        path.display()
    );
    Ok(())
}

/// The given files, and every `*.mcap` below the given folders, sorted.
pub fn find(paths: &[impl AsRef<Path>]) -> anyhow::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        let cannot_read = || format!("cannot read {}", path.display());
        if !fs::metadata(path).with_context(cannot_read)?.is_dir() {
            found.push(path.to_owned());
            continue;
        }
        for entry in walkdir::WalkDir::new(path) {
            match entry {
                Ok(entry)
                    if entry
                        .path()
                        .extension()
                        .is_some_and(|ending| ending == "mcap") =>
                {
                    found.extend(entry.path().is_file().then(|| entry.into_path()));
                }
                Ok(_) => {}
                // A disk of its own has a lost+found that only root can enter.
                Err(error) if error.depth() > 0 => tracing::warn!("{error}"),
                Err(error) => return Err(error).with_context(cannot_read),
            }
        }
    }
    found.sort();
    found.dedup();
    Ok(found)
}
