//! Files that stand for devices, and come and go with them.

use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

use super::LinkError;

/// A path, and the file that it named when it was opened.
pub struct Node {
    path: PathBuf,
    identity: (u64, u64),
}

impl Node {
    /// Opens `path` without blocking. `if_denied` is the remedy for a lack of permission.
    pub fn open(path: &Path, access: OFlags, if_denied: &str) -> Result<(Self, File), LinkError> {
        let flags = access | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let explain = |error: io::Error| explain(path, &error, if_denied);
        let file = rustix::fs::open(path, flags, Mode::empty());
        let file = File::from(file.map_err(|errno| explain(errno.into()))?);
        let opened = file.metadata().map_err(explain)?;
        let node = Self {
            path: path.to_owned(),
            identity: (opened.dev(), opened.ino()),
        };
        Ok((node, file))
    }

    /// Some drivers never tell a reader that the device has gone.
    pub fn check_presence(&self) -> Result<(), LinkError> {
        match self.path.metadata() {
            Ok(now) if (now.dev(), now.ino()) == self.identity => Ok(()),
            _ => Err(self.gone()),
        }
    }

    pub fn gone(&self) -> LinkError {
        let path = self.path.display();
        LinkError(format!(
            "{path} has gone; plug the device in or switch it on again"
        ))
    }
}

pub fn busy(path: &Path) -> LinkError {
    LinkError(format!(
        "{} is busy; close the other program that uses it. ModemManager holds a new port for \
         about 12 s unless cogflow's udev rules are installed",
        path.display()
    ))
}

fn explain(path: &Path, error: &io::Error, if_denied: &str) -> LinkError {
    let name = path.display();
    LinkError(match Errno::from_io_error(error) {
        Some(Errno::NOENT) => format!(
            "{name} does not exist; plug the device in, or find its path with `cogflow doctor`"
        ),
        Some(Errno::ACCESS | Errno::PERM) => format!("no permission to open {name}; {if_denied}"),
        Some(Errno::BUSY) => return busy(path),
        _ => format!("cannot open {name}: {error}; check that the device is on and connected"),
    })
}
