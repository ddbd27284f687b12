//! A `cogflow run` process with its socket, sessions and log in one folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};

use super::{Client, cogflow, eventually};

pub struct Daemon {
    pub process: Child,
    pub socket: PathBuf,
    pub data_dir: PathBuf,
    log: PathBuf,
}

impl Daemon {
    /// Saves `config` in `folder` and runs it.
    pub fn start(folder: &Path, config: &str) -> Self {
        let path = folder.join("daemon.toml");
        fs::write(&path, config).unwrap();
        Self::spawn(folder, cogflow().arg("run").arg("--config").arg(path))
    }

    /// Runs `command` with `--socket` and `--data-dir` added.
    pub fn spawn(folder: &Path, command: &mut Command) -> Self {
        let socket = folder.join("cogflow.sock");
        let data_dir = folder.join("sessions");
        let log = folder.join("daemon.log");
        command
            .arg("--socket")
            .arg(&socket)
            .arg("--data-dir")
            .arg(&data_dir);
        let process = command.stderr(File::create(&log).unwrap()).spawn().unwrap();
        Self {
            process,
            socket,
            data_dir,
            log,
        }
    }

    pub fn connect(&self) -> Client {
        Client::connect(&self.socket)
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    /// Sends SIGTERM and expects a clean exit.
    #[track_caller]
    pub fn stop(&mut self) {
        self.signal(Signal::TERM);
        let status = eventually("the daemon to exit", || self.process.try_wait().unwrap());
        assert!(status.success(), "{status}: {}", self.log());
    }

    /// Every session file, in order of path.
    pub fn sessions(&self) -> Vec<PathBuf> {
        let mut files: Vec<_> = fs::read_dir(&self.data_dir)
            .into_iter()
            .flatten()
            .flat_map(|folder| fs::read_dir(folder.unwrap().path()).into_iter().flatten())
            .map(|file| file.unwrap().path())
            .filter(|path| path.extension().is_some_and(|ending| ending == "mcap"))
            .collect();
        files.sort();
        files
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        if std::thread::panicking() {
            eprintln!("daemon log:\n{}", self.log());
        }
    }
}
