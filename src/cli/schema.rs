//! `cogflow schema`.

use std::io::{Write, stdout};

use schemars::generate::SchemaSettings;

use crate::protocol::{Message, Request};

#[derive(clap::Args)]
pub struct Args {
    /// Describe what clients send instead
    #[arg(long)]
    requests: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let settings = SchemaSettings::draft2020_12();
    let schema = if args.requests {
        settings.into_generator().into_root_schema_for::<Request>()
    } else {
        settings
            .for_serialize()
            .into_generator()
            .into_root_schema_for::<Message>()
    };
    Ok(writeln!(stdout(), "{:#}", schema.as_value())?)
}
