//! The folder that holds the virtual devices and the config that names them.

use std::fmt::Write;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use cogflow_drivers::Sensor;

use super::tone::RATE_HZ as AUDIO_RATE_HZ;
use crate::private;

/// Tells a config that may be replaced from one that a person wrote.
const FIRST_LINE: &str = "# Written by `cogflow simulate`, which replaces it on each run.\n";

/// A folder that no other simulator uses while this value lives.
pub struct Folder {
    path: PathBuf,
    _lock: File,
}

/// The station name of a desk, counted from 1.
pub fn desk_name(desk: usize) -> String {
    format!("desk-{desk}")
}

impl Folder {
    /// Creates the folder if need be, and removes the config of an earlier run.
    pub fn claim(path: &Path) -> anyhow::Result<Self> {
        let shown = path.display();
        let lock = private::create_dir(path)
            .and_then(|()| File::open(path))
            .with_context(|| format!("cannot create the folder {shown}; choose another --dir"))?;
        ensure!(
            lock.try_lock().is_ok(),
            "another simulator is running in {shown}; stop it or choose another --dir"
        );
        let config = path.join("cogflow.toml");
        if config.exists() {
            ensure!(
                fs::read(&config)?.starts_with(FIRST_LINE.as_bytes()),
                "{shown} has a cogflow.toml of your own; choose another --dir"
            );
            fs::remove_file(config)?;
        }
        Ok(Self {
            path: path.to_owned(),
            _lock: lock,
        })
    }

    /// Where a device belongs, cleared of what a killed simulator left there.
    pub fn vacate(&self, desk: usize, sensor: Sensor) -> io::Result<PathBuf> {
        let path = self.path.join(format!("{}.{sensor}", desk_name(desk)));
        let kind = fs::symlink_metadata(&path).map(|found| found.file_type());
        if kind.is_ok_and(|kind| kind.is_symlink() || kind.is_fifo()) {
            fs::remove_file(&path)?;
        }
        Ok(path)
    }

    /// The config appears whole, so its presence tells a script that the devices are ready.
    pub fn write_config(&self, desks: usize, baseline_s: u32) -> anyhow::Result<PathBuf> {
        let mut text = format!(
            "{FIRST_LINE}simulated = true\n\
             socket = \"cogflow.sock\"\n\
             data_dir = \"sessions\"\n\
             baseline_s = {baseline_s}\n"
        );
        for name in (1..=desks).map(desk_name) {
            write!(
                text,
                "\n[[station]]\n\
                 name = \"{name}\"\n\
                 eeg = {{ driver = \"thinkgear\", port = \"{name}.eeg\" }}\n\
                 gsr = {{ driver = \"esense\", pcm = \"{name}.gsr\", rate = {AUDIO_RATE_HZ} }}\n\
                 ppg = {{ driver = \"cms50\", port = \"{name}.ppg\" }}\n"
            )?;
        }
        let path = self.path.join("cogflow.toml");
        private::replace(&path, text.as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}
