//! One sample file, read ahead on its own thread.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cogflow_drivers::Sensor;
use crossbeam_channel::Receiver;
use indicatif::ProgressBar;

use super::samples::{Batch, SampleReader};
use super::{cannot_import, open};
use crate::session::Block;

/// Keeps the reader busy while the pipeline works, in about a megabyte.
const BATCHES_AHEAD: usize = 16;

pub struct Track {
    pub sensor: Sensor,
    pub path: PathBuf,
    /// Markers read so far and not yet taken.
    pub marks: Vec<(f64, String)>,
    batches: Receiver<Result<Batch>>,
    blocks: VecDeque<Block>,
}

impl Track {
    pub fn open(sensor: Sensor, path: &Path, progress: &ProgressBar) -> Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let from_esense = sensor == Sensor::Gsr && name.starts_with("eSense Skin Response data");
        let mut reader = open(path, progress)
            .and_then(|head| SampleReader::new(head, sensor, from_esense))
            .with_context(|| cannot_import(path))?;
        let (sender, batches) = crossbeam_channel::bounded(BATCHES_AHEAD);
        std::thread::spawn(move || {
            while let Some(batch) = reader.next_batch().transpose() {
                let has_failed = batch.is_err();
                if sender.send(batch).is_err() || has_failed {
                    return;
                }
            }
        });
        Ok(Self {
            sensor,
            path: path.to_owned(),
            marks: Vec::new(),
            batches,
            blocks: VecDeque::new(),
        })
    }

    /// When the next block starts; infinity after the last.
    pub fn next_start(&self) -> f64 {
        self.blocks
            .front()
            .map_or(f64::INFINITY, |block| block.start_s)
    }

    pub fn take_block(&mut self) -> Result<Block> {
        let block = self.blocks.pop_front().expect("the next start is finite");
        self.refill()?;
        Ok(block)
    }

    /// Waits until there is a next block, or the file has ended.
    pub fn refill(&mut self) -> Result<()> {
        while self.blocks.is_empty()
            && let Ok(batch) = self.batches.recv()
        {
            let batch = batch.with_context(|| cannot_import(&self.path))?;
            self.blocks = batch.blocks.into();
            self.marks.extend(batch.marks);
        }
        Ok(())
    }
}
