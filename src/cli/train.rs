//! `cogflow train`: fits a model to labelled sessions.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use cogflow_bayes::Format;

use super::{evaluate, progress};
use crate::flow::Origin;
use crate::private;
use crate::training::{Assessment, Method, Report};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    data: evaluate::Args,
    #[command(flatten)]
    method: Method,
    /// The model file to write; it must not exist yet. Without it, only the report is printed
    #[arg(short, long, value_name = "MODEL.toml")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    if let Some(path) = &args.output {
        ensure!(
            !path.exists(),
            "{} exists already; choose another name",
            path.display()
        );
        ensure!(
            Format::of_path(path).is_none(),
            "a fitted model is more than a network, so name it *.toml; `cogflow network` converts it"
        );
    }
    let (prior, dataset) = args.data.load()?;
    dataset.ensure_trainable()?;
    let bar = progress::bar("fitting", 0);
    let held_out = Assessment::cross_validated(&prior, &dataset, &args.method, &bar)?;
    drop(bar);
    let report = Report::new(held_out, &dataset)?;

    if let Some(path) = &args.output {
        let origin = Origin {
            prior: format!("{} {}", prior.name(), prior.hash()),
            held_out: report.conclusion(),
            participants: dataset
                .people
                .iter()
                .map(|person| person.name.clone())
                .collect(),
            sessions: dataset.sessions().map(str::to_owned).collect(),
            earlier_participants: prior.origin().everyone().cloned().collect(),
        };
        let model = args
            .method
            .fit(&prior, &Vec::from_iter(&dataset.people), origin)?;
        private::create_file(path)
            .and_then(|mut file| file.write_all(model.text().as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))?;
        tracing::info!("wrote {}", path.display());
    }
    args.data.print(&report)
}
