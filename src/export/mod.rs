//! Writes a session in the formats that other tools read.

mod csv;
mod edf;
pub(crate) mod formula;
mod marker;
mod rates;
mod source;
pub(crate) mod streams;
mod xdf;

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;

use self::source::Source;
use crate::private;

/// A format to export to.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// A folder of tables
    Csv,
    /// The Lab Streaming Layer's file format, with every sample's own time
    Xdf,
    /// EDF+, for EEG tools
    Edf,
}

/// Writes `session` to `output`, whole or not at all. `progress` counts the bytes read.
pub fn write(session: &Path, format: Format, output: &Path, progress: &ProgressBar) -> Result<()> {
    let is_empty_folder = || {
        output
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_none())
    };
    ensure!(
        !output.exists() || format == Format::Csv && is_empty_folder(),
        "{} exists already; choose another name",
        output.display()
    );
    let passes = if format == Format::Edf { 2 } else { 1 };
    let source = Source::open(session, progress)?;
    progress.set_length(passes * session.metadata()?.len());
    match format {
        Format::Csv => write_folder(output, |folder| csv::write(&source, folder)),
        Format::Xdf => write_file(output, |file| xdf::write(&source, file)),
        Format::Edf => write_file(output, |file| edf::write(&source, file)),
    }
    .with_context(|| format!("cannot export to {}", output.display()))
}

fn write_file(path: &Path, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let draft = private::draft_of(path)?;
    fill(draft.as_file())?;
    draft.persist_noclobber(path)?;
    Ok(())
}

fn write_folder(path: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let mut draft = private::draft_folder_of(path)?;
    fill(draft.path())?;
    // This replaces an empty folder and fails on anything else.
    std::fs::rename(draft.path(), path)?;
    draft.disable_cleanup(true);
    Ok(())
}
