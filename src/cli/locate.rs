//! The flags with which a command finds the daemon or its sessions.

use std::path::PathBuf;

use crate::client::Client;
use crate::config::{Config, places};

#[derive(clap::Args)]
pub struct Locate {
    /// The daemon's socket [default: where `cogflow run` puts it]
    #[arg(long, value_name = "PATH", global = true)]
    socket: Option<PathBuf>,
    /// The daemon's config, if that names the socket or the data folder
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<PathBuf>,
}

impl Locate {
    pub fn socket(&self) -> anyhow::Result<PathBuf> {
        match &self.socket {
            Some(socket) => Ok(socket.clone()),
            None => places::socket_to_connect(self.config()?.socket.as_deref()),
        }
    }

    pub async fn connect(&self) -> anyhow::Result<Client> {
        Client::connect(&self.socket()?).await
    }

    pub fn names_config(&self) -> bool {
        self.config.is_some()
    }

    pub fn config(&self) -> anyhow::Result<Config> {
        match &self.config {
            Some(path) => Config::load(path),
            // A default config that the daemon could not have run with says nothing about it.
            None => Ok(places::config_file()
                .and_then(|path| Config::load(&path).ok())
                .unwrap_or_default()),
        }
    }
}
