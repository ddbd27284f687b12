//! `cogflow simulate`.

use std::io::{Write, stdout};
use std::path::PathBuf;
use std::time::SystemTime;

use rayon::prelude::*;
use serde::Serialize;
use tokio::sync::mpsc::unbounded_channel;

use crate::simulate::{self, Rig, Scenario, Step, Tally};
use crate::termination::Termination;

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the devices and their config, cogflow.toml
    #[arg(long, value_name = "DIR")]
    dir: PathBuf,
    /// How many desks, each with a headset, a skin sensor and an oximeter
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1000))]
    stations: u16,
    /// States and faults to play [default: rest, flow, anxiety and boredom in turn]
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    /// Chooses the people; the same seed gives the same signals
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Offer no devices: write a labelled session this long per desk to DIR/sessions, at full speed
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    record: Option<u32>,
}

/// A line of standard output.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Line {
    Step {
        t: f64,
        #[serde(flatten)]
        step: Step,
    },
    Sent {
        devices: Vec<Tally>,
    },
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let scenario = match &args.scenario {
        Some(path) => Scenario::load(path)?,
        None => Scenario::parse(include_str!("../../config/scenarios/tour.toml"))?,
    };
    scenario.check_desks(args.stations.into())?;
    match args.record {
        Some(seconds) => record(args, &scenario, seconds),
        None => super::block_on(serve(args, &scenario)),
    }
}

fn record(args: &Args, scenario: &Scenario, seconds: u32) -> anyhow::Result<()> {
    let data_dir = args.dir.join("sessions");
    let bar = super::progress::bar("recording", u64::from(seconds) * u64::from(args.stations));
    let sessions = (1..=usize::from(args.stations))
        .into_par_iter()
        .map(|desk| {
            simulate::record(&data_dir, (desk, args.seed), scenario, seconds, || {
                bar.inc(1);
            })
        });
    let paths: Vec<_> = sessions.collect::<anyhow::Result<_>>()?;
    drop(bar);
    for path in paths {
        writeln!(stdout(), "{}", path.display())?;
    }
    Ok(())
}

async fn serve(args: &Args, scenario: &Scenario) -> anyhow::Result<()> {
    let mut termination = Termination::catch()?;

    // Printing is kept off the devices' thread, which must not wait for a slow reader.
    let (sender, mut steps) = unbounded_channel();
    let mut rig = Rig::start(
        &args.dir,
        args.stations.into(),
        args.seed,
        scenario,
        move |step| {
            let t = SystemTime::UNIX_EPOCH
                .elapsed()
                .unwrap_or_default()
                .as_secs_f64();
            let _ = sender.send(Line::Step { t, step: *step });
        },
    )?;
    let config = rig.config.display();
    tracing::info!(
        "the devices are ready, and the scenario begins with `cogflow run --config {config}`"
    );
    loop {
        let line = tokio::select! {
            line = steps.recv() => line,
            () = termination.requested() => None,
        };
        match line {
            Some(line) => print(&line)?,
            None => {
                return print(&Line::Sent {
                    devices: rig.stop()?,
                });
            }
        }
    }
}

fn print(line: &Line) -> anyhow::Result<()> {
    Ok(writeln!(stdout(), "{}", serde_json::to_string(line)?)?)
}
