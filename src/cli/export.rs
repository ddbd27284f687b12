//! `cogflow export`.

use std::path::PathBuf;

use super::progress;
use crate::export::{self, Format};

#[derive(clap::Args)]
pub struct Args {
    /// The session to read
    #[arg(value_name = "SESSION.mcap")]
    session: PathBuf,
    /// What to write
    #[arg(long)]
    format: Format,
    /// The file to make, or for CSV the folder; nothing is overwritten
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    export::write(
        &args.session,
        args.format,
        &args.output,
        &progress::bar("exporting", 0),
    )
}
