//! The command line: a module per command.

mod decode;
mod demo;
mod doctor;
mod evaluate;
mod export;
mod import;
mod infer;
mod manual;
mod network;
mod progress;
mod report;
mod simulate;
mod train;

use std::io::{ErrorKind, IsTerminal, stderr};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracing_subscriber::filter::LevelFilter;

/// Live flow, boredom and anxiety estimates from EEG, skin conductance and pulse.
#[derive(Parser)]
#[command(name = "cogflow", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the real daemon on simulated devices; needs no config or hardware
    Demo(demo::Args),
    /// List devices, check a config and say how to fix what fails
    Doctor(doctor::Args),
    /// Offer virtual devices on ptys and pipes, with a config to match
    Simulate(simulate::Args),
    /// Turn a raw capture into CSV
    Decode(decode::Args),
    /// Turn other tools' recordings into a session
    Import(import::Args),
    /// Write a session as CSV, XDF or EDF+
    Export(export::Args),
    /// Write a session as one self-contained HTML page
    Report(report::Args),
    /// Fit a model to labelled sessions
    Train(train::Args),
    /// Score a model on labelled sessions
    Evaluate(evaluate::Args),
    /// Print every marginal of a network under evidence
    Infer(infer::Args),
    /// Write a model's network as Hugin .net or BIF
    Network(network::Args),
    /// Write man pages and shell completions
    Manual(manual::Args),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    tracing_subscriber::fmt()
        .with_writer(stderr)
        .with_ansi(stderr().is_terminal())
        .with_target(false)
        .with_max_level(LevelFilter::INFO)
        // Reporting a failed write to standard error would panic on that same stream.
        .log_internal_errors(false)
        .init();

    match run(&command) {
        Err(error) if !is_closed_pipe(&error) => {
            eprintln!("cogflow: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(command: &Command) -> anyhow::Result<()> {
    match command {
        Command::Demo(args) => demo::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Simulate(args) => simulate::run(args),
        Command::Decode(args) => decode::run(args),
        Command::Import(args) => import::run(args),
        Command::Export(args) => export::run(args),
        Command::Report(args) => report::run(args),
        Command::Train(args) => train::run(args),
        Command::Evaluate(args) => evaluate::run(args),
        Command::Infer(args) => infer::run(args),
        Command::Network(args) => network::run(args),
        Command::Manual(args) => manual::run(args),
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<std::io::Error>())
        .any(|cause| cause.kind() == ErrorKind::BrokenPipe)
}
