//! Files and folders that only their owner can read: recordings are personal health data.

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use tempfile::NamedTempFile;

/// Creates a file, and fails if there is one already.
pub fn create_file(path: &Path) -> io::Result<File> {
    File::options()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(path)
}

/// Creates a folder and any missing parents.
pub fn create_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// A file beside `path` that vanishes unless it is persisted, so that `path` is whole or absent.
pub fn draft_of(path: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new()
        .prefix(".cogflow-draft-")
        .tempfile_in(folder_of(path))
}

/// Replaces a small file in one step.
pub fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut draft = draft_of(path)?;
    draft.write_all(contents)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}
