//! What is added to a session afterwards. It lies in a file beside it; the recording never changes.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use super::Header;
use crate::private;
use crate::protocol::{Label, Participant};

const FORMAT_VERSION: u32 = 1;

/// The contents of `ID.notes.json`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Notes {
    format_version: u32,
    /// Overrides the participant in the session's header.
    pub participant: Option<Participant>,
    /// Self-reports, besides those in the recording.
    #[serde(default)]
    pub labels: Vec<Label>,
}

impl Notes {
    /// Where the notes of a session lie.
    pub fn path(session: &Path) -> PathBuf {
        session.with_extension("notes.json")
    }

    /// Who was recorded, whether named here or at the start.
    pub(super) fn participant_of<'a>(&'a self, header: &'a Header) -> Option<&'a Participant> {
        self.participant.as_ref().or(header.participant.as_ref())
    }

    /// The notes of a session; empty if it has none.
    pub fn load(session: &Path) -> anyhow::Result<Self> {
        let path = Self::path(session);
        let read = || {
            let notes = match fs::read(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => Self {
                    format_version: FORMAT_VERSION,
                    participant: None,
                    labels: Vec::new(),
                },
                json => serde_json::from_slice(&json?)?,
            };
            ensure!(
                notes.format_version <= FORMAT_VERSION,
                "a later release wrote it; upgrade cogflow"
            );
            Ok(notes)
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    /// Stores the notes beside `session`.
    pub fn save(&self, session: &Path) -> anyhow::Result<()> {
        let path = Self::path(session);
        private::replace(&path, &serde_json::to_vec_pretty(self)?)
            .with_context(|| format!("cannot write {}", path.display()))
    }
}
