//! `cogflow demo`.

use std::fs::Permissions;
use std::io::{Write, stdout};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;

use crate::client::Client;
use crate::config::Config;
use crate::daemon::Daemon;
use crate::simulate::{Rig, Scenario, Step};

/// A person whose estimate goes from each state straight to the next.
const SEED: u64 = 4;

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen [default: in a new temporary folder]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Where the session goes [default: in that folder, which is then kept]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// `default`, `paper` or a model file
    #[arg(long, value_name = "M", default_value = "default")]
    model: String,
    /// Stop after this long [default: at Ctrl-C]
    #[arg(long, value_name = "SECONDS")]
    duration: Option<u32>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let mut folder = tempfile::Builder::new()
        .prefix("cogflow-demo-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
        .context("cannot create a temporary folder; set TMPDIR to one that you may write to")?;
    let scenario = Scenario::parse(include_str!("../../config/scenarios/demo.toml"))?;
    let mut rig = Rig::start(folder.path(), 1, SEED, &scenario, |step: &Step| {
        tracing::info!("now simulating {step}");
    })?;
    let mut config = Config::load(&rig.config)?;
    config.socket = args.socket.clone().or(config.socket);
    config.data_dir = args.data_dir.clone().or(config.data_dir);
    config.model.clone_from(&args.model);
    // Any free port, so that the demo never takes a real daemon's.
    config.console = Some(toml::from_str("port = 0")?);

    super::block_on(async {
        let daemon = Daemon::start(&config)?;
        folder.disable_cleanup(args.data_dir.is_none());
        let console = daemon.console.as_deref().unwrap_or("not available");
        let places = format!(
            "socket:   {}\nsessions: {}\nconsole:  {console}\n",
            daemon.socket.display(),
            daemon.data_dir.display()
        );
        let socket = daemon.socket.clone();
        let show = async {
            writeln!(stdout(), "{places}")?;
            super::watch::print_states(&mut Client::connect(&socket).await?).await
        };
        // The half second lets the last state through.
        let limit = args.duration.map_or(Duration::MAX, |seconds| {
            Duration::from_secs_f64(f64::from(seconds) + 0.5)
        });
        let work = async { tokio::time::timeout(limit, show).await.unwrap_or(Ok(())) };
        daemon.run_until(work).await
    })?;
    rig.stop().map(drop)
}
