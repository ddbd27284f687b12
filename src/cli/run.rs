//! `cogflow run`.

use std::path::PathBuf;

use anyhow::{Context, bail};
use cogflow_drivers::{DeviceConfig, Sensor};
use tokio::signal::unix::{SignalKind, signal};

use crate::config::{Config, places};
use crate::daemon::Daemon;
use crate::protocol::Participant;

#[derive(clap::Args)]
pub struct Args {
    /// The config file [default: ~/.config/cogflow/cogflow.toml, then /etc/cogflow/cogflow.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Where to listen
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Where sessions go [default: ~/.local/share/cogflow/sessions]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Who the first session is of; without it, that session is unnamed
    #[arg(long, value_name = "ID")]
    participant: Option<Participant>,
    /// `default`, `paper` or a model file
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// The headset: a serial port, a Bluetooth address, or `ble:ADDRESS`
    #[arg(long, value_name = "PORT")]
    eeg: Option<String>,
    /// The oximeter: a serial port, a hidraw node or a BLE address
    #[arg(long, value_name = "PORT")]
    ppg: Option<String>,
    /// The skin sensor: an ALSA device such as `default`, a pipe of PCM, or a serial board's port
    #[arg(long, value_name = "DEVICE")]
    gsr: Option<String>,
    /// Serve the operator's web page, and log its address
    #[arg(long)]
    console: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let config = config(args)?;
    super::block_on(async {
        // Closing the terminal must not end a recording.
        drop(signal(SignalKind::hangup())?);
        let daemon = Daemon::start(&config)?;
        tracing::info!("listening at {}", daemon.socket.display());
        if let Some(address) = &daemon.console {
            tracing::info!("console at {address}");
        }
        daemon.run_until(std::future::pending()).await
    })
}

fn config(args: &Args) -> anyhow::Result<Config> {
    let flags = [
        (Sensor::Eeg, &args.eeg),
        (Sensor::Gsr, &args.gsr),
        (Sensor::Ppg, &args.ppg),
    ];
    let flags: Vec<_> = flags
        .into_iter()
        .filter_map(|(sensor, flag)| Some((sensor, flag.as_ref()?)))
        .collect();
    let mut config = match &args.config {
        Some(path) => Config::load(path)?,
        None if flags.is_empty() => Config::load(&places::config_file().context(
            "name the sensors with --eeg, --ppg and --gsr, or a file with --config; \
             `cogflow doctor` lists devices, and `cogflow demo` needs none",
        )?)?,
        None => Config::default(),
    };
    for (sensor, flag) in flags {
        let [station] = &mut config.stations[..] else {
            bail!("--{sensor} needs a config with one station; edit the file instead");
        };
        let device =
            DeviceConfig::from_flag(sensor, flag).with_context(|| format!("--{sensor}"))?;
        station.devices.insert(sensor, device);
    }
    config.socket = args.socket.clone().or(config.socket);
    config.data_dir = args.data_dir.clone().or(config.data_dir);
    config.model = args.model.clone().unwrap_or(config.model);
    config.participant.clone_from(&args.participant);
    if args.console {
        config.console.get_or_insert_default();
    }
    Ok(config)
}
