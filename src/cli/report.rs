//! `cogflow report`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, ensure};

use super::progress;
use crate::session::Playback;
use crate::{private, report};

#[derive(clap::Args)]
pub struct Args {
    /// The session file
    session: PathBuf,
    /// The page to write; it must not exist yet
    #[arg(short, long, value_name = "PAGE.html")]
    output: PathBuf,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let name = args.output.display();
    ensure!(
        !args.output.exists(),
        "{name} exists; choose another name, or remove it first"
    );
    let mut playback = Playback::as_recorded(&args.session)?;
    let cannot_write = || format!("cannot write {name}");
    let mut draft = private::draft_of(&args.output).with_context(cannot_write)?;

    let bar = progress::bar("reading", args.session.metadata()?.len());
    let page = report::render(&mut playback, |position| bar.set_position(position))?;
    draft
        .write_all(page.as_bytes())
        .with_context(cannot_write)?;
    draft
        .persist_noclobber(&args.output)
        .with_context(cannot_write)?;
    Ok(())
}
