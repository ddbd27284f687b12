//! `cogflow import`.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::ArgGroup;
use cogflow_drivers::Sensor;

use super::{progress, quality};
use crate::flow::{Model, Settings};
use crate::import::Import;
use crate::protocol::Participant;

#[derive(clap::Args)]
#[command(group(ArgGroup::new("samples").args(["eeg", "gsr", "ppg"]).required(true).multiple(true)))]
pub struct Args {
    /// EEG in µV: CSV with the columns time_s and value, gzipped or not
    #[arg(long, value_name = "FILE")]
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    eeg: Option<PathBuf>,
    /// Skin conductance in µS: the same, or the eSense app's export
    #[arg(long, value_name = "FILE")]
    gsr: Option<PathBuf>,
    /// The pulse wave, in any unit: the same
    #[arg(long, value_name = "FILE")]
    ppg: Option<PathBuf>,
    /// Markers, difficulty, skill, labels and answers: CSV on the samples' time axis
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// Who was recorded
    #[arg(long, value_name = "ID")]
    participant: Option<Participant>,
    /// Clean seconds per sensor that make the baseline
    #[arg(long, value_name = "SECONDS", default_value_t = Settings::default().baseline_s,
          value_parser = clap::value_parser!(u32).range(baseline_range()))]
    baseline_s: u32,
    /// The model for the states: default, paper or a file
    #[arg(long, default_value = "default")]
    model: String,
    /// The session to write; it must not exist yet
    #[arg(short, long, value_name = "OUT.mcap")]
    output: PathBuf,
}

fn baseline_range() -> RangeInclusive<i64> {
    let (shortest, longest) = Settings::BASELINE_S.into_inner();
    shortest.into()..=longest.into()
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let files = [
        (Sensor::Eeg, &args.eeg),
        (Sensor::Gsr, &args.gsr),
        (Sensor::Ppg, &args.ppg),
    ];
    let import = Import {
        samples: (files.into_iter())
            .filter_map(|(sensor, path)| Some((sensor, path.clone()?)))
            .collect(),
        events: args.events.clone(),
        participant: args.participant.clone(),
        model: Model::load(&args.model)?.into(),
        settings: Settings {
            baseline_s: args.baseline_s,
            ..Settings::default()
        },
    };
    let summary = import.run(&args.output, &progress::bar("importing", 0))?;
    let report = format!(
        "wrote {}\n{}",
        args.output.display(),
        quality::describe(&summary)
    );
    tracing::info!("{}", report.trim_end());
    if summary.usable_share <= 0.0 {
        tracing::warn!(
            "there is no posterior: it begins after a baseline of {} clean seconds; put a rest first, or lower --baseline-s",
            args.baseline_s
        );
    }
    Ok(())
}
