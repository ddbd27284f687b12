//! The running daemon. Drivers and clients share one tokio thread; computing, encoding, the disk
//! and the restart memo each have a thread of their own, so that none can hold up another.

mod compute;
mod disk;
mod lifecycle;
mod memo;
mod recorder;
mod spool;
mod station;
mod tap;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use sd_notify::NotifyState;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;

use self::compute::Compute;
use self::disk::Disk;
pub use self::disk::space_needed;
use self::memo::MemoKeeper;
pub use self::memo::forget;
use self::station::{Shared, Station};
use crate::config::{Config, places};
use crate::flow::Model;
use crate::protocol::Source;
use crate::server::{self, Hub, Listener};
use crate::termination::Termination;
use crate::{console, lsl, private, session};

/// How long clients get to read their last messages.
const FAREWELL: Duration = Duration::from_millis(500);

/// A daemon that is listening and recording.
pub struct Daemon {
    /// Where it listens.
    pub socket: PathBuf,
    /// Where its sessions go.
    pub data_dir: PathBuf,
    /// The console's address, if that is on.
    pub console: Option<String>,
    hub: Arc<Hub>,
    signals: Termination,
    drivers: JoinSet<()>,
    server: JoinSet<()>,
    /// Dropping it stops the compute thread.
    running: crossbeam_channel::Sender<()>,
    threads: Vec<JoinHandle<()>>,
}

impl Daemon {
    /// Starts everything. Call it inside a tokio runtime, then [`Self::run_until`].
    pub fn start(config: &Config) -> anyhow::Result<Self> {
        ensure!(
            config.participant.is_none() || config.stations.len() == 1,
            "--participant needs a config with one station; name each with `cogflow session start`"
        );
        let signals = Termination::catch()?;
        // Past a file size limit, writes then fail as on a full disk instead of killing us.
        drop(signal(SignalKind::from_raw(
            rustix::process::Signal::XFSZ.as_raw(),
        ))?);

        let model = Arc::new(Model::load(&config.model)?);
        let listener = match Listener::activated(&config.access)? {
            Some(listener) => listener,
            None => Listener::bind(
                &places::socket_to_bind(config.socket.as_deref())?,
                &config.access,
            )?,
        };
        let socket = listener.path().to_owned();
        let data_dir = places::data_dir(config.data_dir.as_deref())?;
        prepare(&data_dir).with_context(|| {
            format!(
                "cannot record into {}; choose another folder with --data-dir",
                data_dir.display()
            )
        })?;
        let earlier_sessions = session::find(&[&data_dir])?;
        let recovery_thread = spawn("recovery", move || finish_crashed(&earlier_sessions));

        let source = if config.simulated {
            Source::Simulated
        } else {
            Source::Live
        };
        let hub = Arc::new(Hub::new(
            source,
            config.stations.iter().map(|it| it.name.clone()).collect(),
        ));
        let (disk, disk_thread) = Disk::start(data_dir.clone(), config.stations.len());
        let space = disk.space.clone();
        let (inlets, recorder_thread) = recorder::start(&disk, config.stations.len());
        let (memo, mut remembered, memo_thread) =
            MemoKeeper::start(&data_dir, &socket, config.participant.clone());
        drop(disk);
        let shared = Arc::new(Shared {
            config: Config {
                participant: (config.participant.clone()).filter(|_| !remembered.is_flag_outdated),
                ..config.clone()
            },
            model,
            data_dir: data_dir.clone(),
            hub: hub.clone(),
            space,
            started: compute::timeline_now(),
        });

        let mut drivers = JoinSet::new();
        let stations = inlets.into_iter().enumerate().map(|(index, inlet)| {
            let memo = remembered.stations.remove(&config.stations[index].name);
            Station::start(index, shared.clone(), inlet, memo, &mut drivers)
        });
        let compute = Compute::new(stations.collect(), shared, memo);
        let (calls, incoming) = server::calls();
        let (running, stop) = crossbeam_channel::bounded(0);
        let compute_thread = spawn("compute", move || compute.run(&incoming, &stop));
        let mut server = JoinSet::new();
        server.spawn(server::serve(listener, hub.clone(), calls));

        // Neither extra is worth a recording.
        let console = config.console.as_ref().and_then(|settings| {
            console::start(settings, &socket)
                .inspect_err(|error| tracing::error!("no console: {error:#}"))
                .ok()
        });
        if let Some(Err(error)) = config
            .lsl
            .as_ref()
            .map(|settings| lsl::start(settings, &socket))
        {
            tracing::error!("no Lab Streaming Layer: {error:#}");
        }
        notify(NotifyState::Ready);
        let threads = vec![
            compute_thread,
            memo_thread,
            recorder_thread,
            disk_thread,
            recovery_thread,
        ];
        Ok(Self {
            socket,
            data_dir,
            console,
            hub,
            signals,
            drivers,
            server,
            running,
            threads,
        })
    }

    /// Runs until SIGINT, SIGTERM or the end of `work`, then closes every session.
    pub async fn run_until(
        self,
        work: impl Future<Output = anyhow::Result<()>>,
    ) -> anyhow::Result<()> {
        let Self {
            hub,
            mut signals,
            mut drivers,
            mut server,
            running,
            threads,
            ..
        } = self;
        let outcome = tokio::select! {
            outcome = work => outcome,
            () = signals.requested() => Ok(()),
        };
        notify(NotifyState::Stopping);
        drivers.shutdown().await;
        drop(running);

        let (done, closed) = tokio::sync::oneshot::channel();
        spawn("closing", move || {
            // The recorder would otherwise sleep on to its next flush.
            let finish = |thread: JoinHandle<()>| {
                thread.thread().unpark();
                thread.join().is_ok()
            };
            let _ = done.send(threads.into_iter().all(finish));
        });
        // `timeout` and terminals signal the process and its group, so one signal can come twice.
        let insisting = async {
            let _ = tokio::time::timeout(disk::RETRY * 2, async {
                loop {
                    signals.requested().await;
                }
            })
            .await;
            signals.requested().await;
        };
        let is_closed = tokio::select! {
            closed = closed => closed.unwrap_or(false),
            () = insisting => false,
        };
        hub.drain(FAREWELL).await;
        server.shutdown().await;
        if is_closed {
            outcome
        } else {
            Err(anyhow!(
                "stopped before the whole recording was on the disk"
            ))
        }
    }
}

/// A folder that cannot be used is an error now; a disk that is merely full is survived.
fn prepare(data_dir: &Path) -> std::io::Result<()> {
    private::create_dir(data_dir)?;
    match tempfile::tempfile_in(data_dir) {
        Err(error)
            if !matches!(
                error.kind(),
                ErrorKind::StorageFull | ErrorKind::QuotaExceeded
            ) =>
        {
            Err(error)
        }
        _ => Ok(()),
    }
}

fn finish_crashed(sessions: &[PathBuf]) {
    for path in sessions {
        if session::is_finished(path).unwrap_or(true) || session::is_being_recorded(path) {
            continue;
        }
        private::remove_stale_drafts(private::folder_of(path));
        match session::finish(path) {
            Ok(lost) => tracing::warn!(
                "finished {}, which a crash left open; {lost} bytes were unreadable",
                path.display()
            ),
            Err(error) => tracing::warn!("left {} unfinished: {error:#}", path.display()),
        }
    }
}

fn notify(state: NotifyState) {
    if let Err(error) = sd_notify::notify(&[state]) {
        tracing::debug!("cannot notify systemd: {error}");
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
    thread::Builder::new()
        .name(name.into())
        .spawn(work)
        .expect("the system has room for a thread")
}
