//! `cogflow evaluate`: a model's scores on labelled sessions.

use std::io::{Write, stdout};
use std::path::PathBuf;

use super::progress;
use crate::flow::Model;
use crate::session;
use crate::training::{Assessment, Dataset, Report};

/// Also the first half of `train`'s arguments.
#[derive(clap::Args)]
#[group(id = "evaluation")]
pub struct Args {
    /// Sessions, or folders to search for them
    #[arg(required = true, value_name = "SESSION")]
    sessions: Vec<PathBuf>,
    /// The model to score or to start from: default, paper or a file
    #[arg(long, value_name = "M", default_value = "default")]
    model: String,
    /// Take simulated sessions too
    #[arg(long)]
    allow_simulated: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let (model, dataset) = args.load()?;
    dataset.ensure_scorable()?;
    args.print(&Report::new(Assessment::of(&model, &dataset), &dataset)?)
}

impl Args {
    pub(super) fn load(&self) -> anyhow::Result<(Model, Dataset)> {
        let model = Model::load(&self.model)?;
        let paths = session::find(&self.sessions)?;
        let bar = progress::bar("reading sessions", paths.len() as u64);
        Ok((model, Dataset::load(&paths, self.allow_simulated, &bar)?))
    }

    pub(super) fn print(&self, report: &Report) -> anyhow::Result<()> {
        if self.json {
            writeln!(stdout(), "{}", serde_json::to_string(report)?)?;
        } else {
            write!(stdout(), "{report}")?;
        }
        Ok(())
    }
}
