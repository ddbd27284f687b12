//! The lsl module.

/// The `[lsl]` table of the config file.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {}

/// Starts serving, as a client of the daemon's socket. Call inside the tokio runtime.
pub fn start(_config: &Config, _socket: &std::path::Path) -> anyhow::Result<()> {
    anyhow::bail!("not built yet")
}
