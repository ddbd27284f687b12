//! `cogflow network`: a model's network, for other tools.

use std::io::{Write, stdout};

use cogflow_bayes::Format;

use crate::flow::read_network;

#[derive(clap::Args)]
pub struct Args {
    /// default, paper, a model file, or any Hugin .net or .bif network
    #[arg(long, value_name = "M", default_value = "default")]
    model: String,
    /// What to write to standard output
    #[arg(long, value_enum, default_value = "net")]
    format: Extension,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Extension {
    /// Hugin's format, which most editors open
    Net,
    /// The Bayesian Interchange Format
    Bif,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let format = match args.format {
        Extension::Net => Format::Hugin,
        Extension::Bif => Format::Bif,
    };
    let text = format.write(&read_network(&args.model)?)?;
    Ok(stdout().write_all(text.as_bytes())?)
}
