//! Runs the real binary and talks to it as a user's program would.

mod client;
mod daemon;
mod pty;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

pub use client::Client;
pub use daemon::Daemon;
pub use pty::Pty;

/// Far above any real wait, so that a busy machine fails no test; it only ends a hung one.
pub const PATIENCE: Duration = Duration::from_mins(2);

pub fn cogflow() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cogflow"));
    command.env_remove("COGFLOW_SOCKET");
    command
}

/// Standard output of a command that must succeed.
#[track_caller]
pub fn succeeds(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed: {stderr}");
    String::from_utf8(output.stdout).unwrap()
}

/// Standard error of a command that must fail without crashing.
#[track_caller]
pub fn fails(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(
        matches!(output.status.code(), Some(1 | 2)),
        "{command:?}: {}: {stderr}",
        output.status
    );
    stderr
}

/// Polls until `probe` gives something.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A file of the public recordings, for `#[ignore]`d tests.
pub fn real_data(relative: &str) -> PathBuf {
    let folder = std::env::var_os("COGFLOW_DATA").expect("set COGFLOW_DATA to the data folder");
    let path = PathBuf::from(folder).join(relative);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// The lines that `cogflow replay` prints.
#[track_caller]
pub fn replay(session: &Path, topics: &str) -> Vec<String> {
    let output = succeeds(
        cogflow()
            .arg("replay")
            .arg(session)
            .args(["--topics", topics]),
    );
    output.lines().map(Into::into).collect()
}

/// The config of one station with a serial skin sensor at `gsr`, after some top-level `settings`.
pub fn skin_station(settings: &str) -> String {
    let sensor = "gsr = { driver = 'gsr-serial', port = 'gsr', unit = 'microsiemens' }";
    format!("baseline_s = 3\n{settings}\n[[station]]\nname = 'desk-1'\n{sensor}\n")
}
