//! The device's end of a pty or a named pipe, at a path that can vanish and come back.

use std::fs;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use rustix::fs::{CWD, Mode, OFlags, mkfifoat, open};
use rustix::io::{Errno, read, write};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, ptsname, unlockpt};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};

/// Bytes held for a reader that has fallen behind: some seconds of audio.
const MAX_BACKLOG: usize = 1 << 19;
/// Child processes must not inherit an end, or closing it would not hang up.
const PTY_FLAGS: OpenptFlags = OpenptFlags::RDWR
    .union(OpenptFlags::NOCTTY)
    .union(OpenptFlags::CLOEXEC);

/// What stands at the path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A symlink to a pty.
    Serial,
    /// A named pipe.
    Pipe,
}

/// A plugged-in port. Dropping it pulls the plug.
pub struct Port {
    kind: Kind,
    path: PathBuf,
    /// A pipe can be opened for writing only while it has a reader.
    end: Option<OwnedFd>,
    listening: bool,
    backlog: Vec<u8>,
}

impl Port {
    /// Makes the port appear at `path`, where nothing may stand yet.
    pub fn plug(kind: Kind, path: PathBuf) -> io::Result<Self> {
        let end = match kind {
            Kind::Serial => {
                let master = raw_pty()?;
                let name = ptsname(&master, Vec::new())?;
                symlink(&*name.to_string_lossy(), &path)?;
                Some(master)
            }
            Kind::Pipe => {
                mkfifoat(CWD, &path, Mode::RUSR | Mode::WUSR)?;
                None
            }
        };
        Ok(Self {
            kind,
            path,
            end,
            listening: false,
            backlog: Vec::new(),
        })
    }

    /// Whether a program had the other end open at the last [`Port::receive`].
    pub fn is_listening(&self) -> bool {
        self.listening
    }

    /// Looks for a listener and gives the bytes that it has sent.
    pub fn receive<'a>(&mut self, buffer: &'a mut [u8]) -> &'a [u8] {
        if self.kind == Kind::Pipe {
            let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
            self.end = (self.end.take()).or_else(|| open(&self.path, flags, Mode::empty()).ok());
            self.listening = self.end.is_some();
            return &[];
        }
        let received = self.end.as_ref().map(|master| read(master, &mut *buffer));
        // A pty's master reads EIO while nobody has the other end open.
        self.listening = received != Some(Err(Errno::IO));
        &buffer[..received.and_then(Result::ok).unwrap_or(0)]
    }

    /// Sends `bytes` whole or, with no listener or one far behind, not at all. Never blocks.
    pub fn send(&mut self, bytes: &[u8]) -> bool {
        let Some(end) = self.end.as_ref().filter(|_| self.listening) else {
            self.backlog.clear();
            return false;
        };
        let fits = self.backlog.len() + bytes.len() <= MAX_BACKLOG;
        if fits {
            self.backlog.extend_from_slice(bytes);
        }
        if self.backlog.is_empty() {
            return fits;
        }
        match write(end, &self.backlog) {
            Ok(written) => drop(self.backlog.drain(..written)),
            Err(Errno::PIPE) => {
                (self.end, self.listening) = (None, false);
                self.backlog.clear();
                return false;
            }
            Err(_) => {}
        }
        fits
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// The master of a pty that passes bytes unchanged and does not echo them.
fn raw_pty() -> io::Result<OwnedFd> {
    let master = openpt(PTY_FLAGS)?;
    unlockpt(&master)?;
    rustix::io::ioctl_fionbio(&master, true)?;
    let peer = ioctl_tiocgptpeer(&master, PTY_FLAGS)?;
    let mut settings = tcgetattr(&peer)?;
    settings.make_raw();
    tcsetattr(&peer, OptionalActions::Now, &settings)?;
    Ok(master)
}
