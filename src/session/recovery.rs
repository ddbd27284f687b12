//! Finishes a file that a crash left open, so that other MCAP readers accept it.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::chunks::Chunks;
use super::encoder::preamble;
use super::reader::read_header;
use super::trailer::Trailer;
use crate::private;

/// Whether the file ends as a closed MCAP file does.
pub fn is_finished(path: &Path) -> io::Result<bool> {
    let file = File::open(path)?;
    let mut end = [0; mcap::MAGIC.len()];
    // The same magic opens the file.
    let Some(offset @ 1..) = file.metadata()?.len().checked_sub(end.len() as u64) else {
        return Ok(false);
    };
    file.read_exact_at(&mut end, offset)?;
    Ok(end == mcap::MAGIC)
}

/// Replaces `path` with a finished copy of its intact chunks, and gives the number of bytes that
/// were unreadable. The original is never written to, and stays as `ID.mcap.unfinished`.
pub fn finish(path: &Path) -> anyhow::Result<u64> {
    let original = File::open(path)?;
    ensure!(original.try_lock().is_ok(), "it is being recorded");
    let header = read_header(path)?;

    let draft = private::draft_of(path)?;
    let mut copy = BufWriter::new(draft.as_file());
    let opening = preamble(&header);
    copy.write_all(&opening)?;
    let mut trailer = Trailer::after(&opening);
    let mut chunks = Chunks::new(original.try_clone()?)?;
    let mut unreadable = 0;
    while let Some(chunk) = chunks.next()? {
        unreadable += chunk.skipped;
        chunk
            .messages
            .iter()
            .for_each(|(message, _)| trailer.on_message(message));
        trailer.on_chunk(&chunk.bytes);
        copy.write_all(&chunk.bytes)?;
    }
    copy.write_all(&trailer.into_bytes())?;
    copy.into_inner()
        .map_err(io::IntoInnerError::into_error)?
        .sync_all()?;

    // The link is there already if a crash came between these two steps.
    let kept = original_of(path);
    if fs::metadata(&kept).ok().map(|kept| kept.ino()) != Some(original.metadata()?.ino()) {
        fs::hard_link(path, &kept)?;
    }
    draft.persist(path)?;
    Ok(unreadable + chunks.remaining())
}

/// Where the original of a finished file is kept.
pub(super) fn original_of(path: &Path) -> PathBuf {
    path.with_added_extension("unfinished")
}
