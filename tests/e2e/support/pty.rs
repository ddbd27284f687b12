//! A serial device on a pty that plays given bytes. It shares no code with the product.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::mpsc::{Sender, TryRecvError, channel};
use std::thread;
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, openpt, ptsname, unlockpt};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};

const WRITES_PER_S: u32 = 20;

/// Dropping it unplugs the device.
pub struct Pty {
    master: File,
    _slave: File,
    playing: Option<Sender<()>>,
}

impl Pty {
    /// Makes `link` point to a new pty.
    pub fn plug(link: &Path) -> Self {
        let master =
            openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        unlockpt(&master).unwrap();
        let name = ptsname(&master, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = rustix::fs::open(&name, flags, Mode::empty()).unwrap();
        let mut settings = tcgetattr(&slave).unwrap();
        settings.make_raw();
        tcsetattr(&slave, OptionalActions::Now, &settings).unwrap();
        let _ = std::fs::remove_file(link);
        std::os::unix::fs::symlink(name.to_str().unwrap(), link).unwrap();
        Self {
            master: master.into(),
            _slave: slave.into(),
            playing: None,
        }
    }

    /// Sends `bytes` at `bytes_per_s`, in the background.
    pub fn play(&mut self, bytes: Vec<u8>, bytes_per_s: usize) {
        let mut master = self.master.try_clone().unwrap();
        let (playing, stop) = channel();
        self.playing = Some(playing);
        thread::spawn(move || {
            let (start, mut sent) = (Instant::now(), 0);
            for step in 1.. {
                let due = start + Duration::from_secs(1) * step / WRITES_PER_S;
                thread::sleep(due.saturating_duration_since(Instant::now()));
                let until = bytes
                    .len()
                    .min(bytes_per_s * step as usize / WRITES_PER_S as usize);
                let is_stopped = stop.try_recv() == Err(TryRecvError::Disconnected);
                if is_stopped
                    || sent == bytes.len()
                    || master.write_all(&bytes[sent..until]).is_err()
                {
                    break;
                }
                sent = until;
            }
        });
    }

    /// A serial skin sensor that sends ten readings a second for ten minutes.
    pub fn skin_sensor(link: &Path) -> Self {
        let reading = |n: u32| format!("{:.4}\n", 5.0 + 0.05 * (f64::from(n) / 17.0).sin());
        let mut pty = Self::plug(link);
        pty.play((0..6000).map(reading).collect::<String>().into_bytes(), 70);
        pty
    }
}
