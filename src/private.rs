//! Files and folders that only their owner can read: recordings are personal health data.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use tempfile::{NamedTempFile, TempDir};

const DRAFT_PREFIX: &str = ".cogflow-draft-";
/// No running command leaves its draft untouched for this long.
const STALE_AFTER: Duration = Duration::from_mins(10);

static DRAFT_PLACES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Creates a file, and fails if there is one already.
pub fn create_file(path: &Path) -> io::Result<File> {
    File::options()
        .read(true)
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
        .prefix(&draft_prefix())
        .tempfile_in(draft_place(path)?)
}

/// The same for a folder.
pub fn draft_folder_of(path: &Path) -> io::Result<TempDir> {
    (tempfile::Builder::new().prefix(&draft_prefix()))
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(draft_place(path)?)
}

/// Removes this process's drafts, for an exit that runs no destructors.
pub fn remove_drafts() {
    let places = DRAFT_PLACES.lock().expect("a panic aborts the process");
    for place in places.iter() {
        remove_from(place, &draft_prefix(), Duration::ZERO);
    }
}

/// Removes the drafts that killed processes have left in a folder.
pub fn remove_stale_drafts(folder: &Path) {
    remove_from(folder, DRAFT_PREFIX, STALE_AFTER);
}

fn remove_from(folder: &Path, prefix: &str, min_age: Duration) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(prefix)
            && age().unwrap_or_default() >= min_age
        {
            let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
        }
    }
}

fn draft_prefix() -> String {
    format!("{DRAFT_PREFIX}{}-", std::process::id())
}

fn draft_place(path: &Path) -> io::Result<&Path> {
    if !folder_of(path).exists() {
        return Err(io::Error::new(
            io::ErrorKind::NotFound,
            "its folder does not exist; create that first",
        ));
    }
    DRAFT_PLACES
        .lock()
        .expect("a panic aborts the process")
        .insert(folder_of(path).to_owned());
    Ok(folder_of(path))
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
