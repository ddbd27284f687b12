//! The Lab Streaming Layer: outlets for what the daemon publishes, and inlets for markers.
//!
//! It is a client of the daemon's socket, on threads of its own, because every call into the
//! library may wait for the network.

mod bridge;
mod clock;
mod inlet;
mod outlets;

use std::path::Path;

use serde::Deserialize;

/// The `[lsl]` table of the config file.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// What each station offers to the network.
    pub publish: Vec<Content>,
    /// The streams whose markers are recorded.
    pub markers: Vec<MarkerSource>,
}

/// Something that a station can publish.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    /// A stream of raw samples for each sensor.
    Signals,
    /// Every feature, once a second.
    Features,
    /// The three probabilities, once a second.
    Posterior,
}

/// A marker stream to record. It is named, so that the lab next door cannot write into a session.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MarkerSource {
    /// The stream's name.
    pub stream: String,
    /// The station that records it; every station when left out.
    pub station: Option<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            publish: vec![Content::Signals, Content::Features, Content::Posterior],
            markers: Vec::new(),
        }
    }
}

/// Starts serving, as a client of the daemon's socket, until the daemon closes it.
pub fn start(config: &Config, socket: &Path) -> anyhow::Result<()> {
    let (config, socket) = (config.clone(), socket.to_owned());
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()?;
    std::thread::Builder::new()
        .name("lsl".into())
        .spawn(move || {
            if let Err(error) = runtime.block_on(bridge::run(&config, &socket)) {
                tracing::error!("the Lab Streaming Layer has stopped: {error:#}");
            }
        })?;
    Ok(())
}
