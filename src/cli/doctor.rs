//! `cogflow doctor`.

use std::io::{Write, stdout};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::ensure;

use crate::config::Config;
use crate::doctor::{self, Grade, Inventory};

#[derive(clap::Args)]
pub struct Args {
    /// Check this config instead of listing devices; opens the devices that it names
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The longest wait for a clean signal from every sensor
    #[arg(
        long,
        value_name = "SECONDS",
        default_value_t = 15,
        requires = "config"
    )]
    #[arg(value_parser = clap::value_parser!(u32).range(3..=3600))]
    wait: u32,
    /// Print a config for the devices that were found
    #[arg(long, conflicts_with = "config")]
    starter_config: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let Some(path) = &args.config else {
        let inventory = super::block_on(async { Ok(Inventory::take().await) })?;
        let text = if args.starter_config {
            inventory.starter_config()
        } else {
            format!(
                "{inventory}\n`cogflow doctor --starter-config` writes a config for these, and \
                 `cogflow doctor --config FILE` checks one."
            )
        };
        return Ok(writeln!(stdout(), "{text}")?);
    };

    let config = Config::load(path)?;
    tracing::info!(
        "waiting up to {} s for the sensors; someone should wear them",
        args.wait
    );
    let findings = super::block_on(doctor::check(
        &config,
        Duration::from_secs(args.wait.into()),
    ))?;
    for finding in &findings {
        writeln!(stdout(), "{}", super::plain(&finding.to_string()))?;
    }
    let failures = findings
        .iter()
        .filter(|finding| finding.grade == Grade::Failure)
        .count();
    ensure!(
        failures == 0,
        "{failures} of {} checks failed; each FAIL line gives the fix",
        findings.len()
    );
    Ok(())
}
