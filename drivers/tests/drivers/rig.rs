//! The real driver task on a thread of its own, and ptys for it to open.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::process::Command;
use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use cogflow_drivers::{Health, Input, Output, Sink, Stats, run};
use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions};
use tokio::sync::watch;

use crate::config::device;
use crate::virtual_link::values;

/// Far above any real wait, so that a busy machine fails no test; it only ends a hung one.
const PATIENCE: Duration = Duration::from_mins(2);

type Report = (u64, Input, Vec<Output>, Stats);

struct Forward(mpsc::Sender<Report>);

impl Sink for Forward {
    fn accept(&mut self, epoch: u64, input: Input, outputs: &[Output], stats: &Stats) {
        drop(self.0.send((epoch, input, outputs.to_vec(), stats.clone())));
    }
}

/// What it holds is of the latest epoch, and as far as a test has waited.
pub struct Rig {
    pub epoch: u64,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    pub stats: Stats,
    epochs: Option<watch::Sender<u64>>,
    reports: mpsc::Receiver<Report>,
    thread: Option<JoinHandle<()>>,
}

impl Rig {
    pub fn start(table: &str) -> Self {
        let device = device(table);
        let (epochs, epoch) = watch::channel(0);
        let (sender, reports) = mpsc::channel();
        let mut until_dropped = epoch.clone();
        let thread = std::thread::spawn(move || {
            block_on(async {
                tokio::spawn(run(device, epoch, Forward(sender)));
                while until_dropped.changed().await.is_ok() {}
            });
        });
        Self {
            epoch: 0,
            inputs: Vec::new(),
            outputs: Vec::new(),
            stats: Stats::default(),
            epochs: Some(epochs),
            reports,
            thread: Some(thread),
        }
    }

    pub fn next_epoch(&mut self) {
        let next = self.epoch + 1;
        self.epochs.as_ref().unwrap().send(next).unwrap();
        self.until(|rig| rig.epoch == next);
    }

    #[track_caller]
    pub fn until(&mut self, mut done: impl FnMut(&Self) -> bool) {
        let start = Instant::now();
        while !done(self) {
            let report = self
                .reports
                .recv_timeout(PATIENCE.saturating_sub(start.elapsed()));
            let Ok((epoch, input, outputs, stats)) = report else {
                panic!("gave up at {:?} with {:?}", self.health(), self.stats);
            };
            if std::mem::replace(&mut self.epoch, epoch) != epoch {
                self.inputs.clear();
                self.outputs.clear();
            }
            self.inputs.push(input);
            self.outputs.extend(outputs);
            self.stats = stats;
        }
    }

    #[track_caller]
    pub fn until_samples(&mut self, count: u64) -> Vec<f64> {
        self.until(|rig| rig.stats.samples >= count);
        values(&self.outputs)
    }

    #[track_caller]
    pub fn until_stalled(&mut self, words: &str) {
        self.until(|rig| matches!(rig.health(), Some(Health::Stalled { advice }) if advice.contains(words)));
    }

    #[track_caller]
    pub fn until_disconnected(&mut self, words: &str) {
        self.until(|rig| matches!(rig.health(), Some(Health::Disconnected { advice }) if advice.contains(words)));
    }

    pub fn health(&self) -> Option<&Health> {
        self.outputs.iter().rev().find_map(|output| match output {
            Output::Health(health) => Some(health),
            _ => None,
        })
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.epochs = None;
        drop(self.thread.take().map(JoinHandle::join));
    }
}

/// The device's end of a pty. It holds the other end too, as a plugged-in adapter would.
pub struct Pty {
    master: File,
    pub port: File,
    pub heard: Vec<u8>,
}

impl Pty {
    /// Makes `link` point at a new pty.
    pub fn plug(link: &Path) -> Self {
        let master =
            pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        pty::unlockpt(&master).unwrap();
        let name = pty::ptsname(&master, Vec::new())
            .unwrap()
            .into_string()
            .unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let port = rustix::fs::open(&name, flags, Mode::empty()).unwrap();
        let mut settings = termios::tcgetattr(&port).unwrap();
        settings.make_raw();
        termios::tcsetattr(&port, OptionalActions::Now, &settings).unwrap();
        let staged = link.with_extension("new");
        std::os::unix::fs::symlink(name, &staged).unwrap();
        fs::rename(staged, link).unwrap();
        Self {
            master: master.into(),
            port: port.into(),
            heard: Vec::new(),
        }
    }

    pub fn write(&self, bytes: &[u8]) {
        (&self.master).write_all(bytes).unwrap();
    }

    /// Adds what the host has written to `heard`.
    pub fn listen(&mut self) -> &[u8] {
        let waiting = rustix::io::ioctl_fionread(&self.master).unwrap();
        (&self.master)
            .take(waiting)
            .read_to_end(&mut self.heard)
            .unwrap();
        &self.heard
    }

    #[track_caller]
    pub fn until_heard(&mut self, command: &[u8]) {
        let earlier = self.heard.len();
        eventually(|| {
            self.listen()[earlier..]
                .windows(command.len())
                .any(|bytes| bytes == command)
        });
    }

    pub fn baud(&self) -> u32 {
        termios::tcgetattr(&self.port).unwrap().output_speed()
    }
}

#[track_caller]
pub fn eventually(mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    runtime.unwrap().block_on(work)
}

/// Runs the calling test's `body` in a process of its own, with the variables that `environment`
/// makes from a scratch folder. A test cannot safely change its own environment.
pub fn in_own_process(environment: fn(&Path) -> Vec<(&str, String)>, body: impl FnOnce(&Path)) {
    const FOLDER: &str = "COGFLOW_TEST_FOLDER";
    if let Some(folder) = std::env::var_os(FOLDER) {
        return body(Path::new(&folder));
    }
    let folder = tempfile::tempdir().unwrap();
    let test = std::thread::current().name().unwrap().to_owned();
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--include-ignored", "--exact", &test])
        .env(FOLDER, folder.path())
        .envs(environment(folder.path()))
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}");
}
