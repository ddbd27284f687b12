//! The command line: a module per command.

mod decode;
mod demo;
mod doctor;
mod evaluate;
mod export;
mod import;
mod infer;
mod locate;
mod manual;
mod network;
mod progress;
mod quality;
mod replay;
mod report;
mod run;
mod schema;
mod session;
mod simulate;
mod train;
mod watch;

use std::io::{ErrorKind, IsTerminal, stderr};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::LevelFilter;

use crate::private;
use crate::termination::Termination;

/// Enough for the start of the largest config; past it, lines are dropped.
const MAX_WAITING_LOG_LINES: usize = 4096;
/// What a shell reports after Ctrl-C.
const INTERRUPTED: i32 = 130;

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
    /// Run the daemon: read the sensors, publish states and record
    Run(run::Args),
    /// Show a running daemon's states, a line a second
    Watch(watch::Args),
    /// Start, stop, mark, label and find sessions
    Session(session::Args),
    /// List devices, check a config and say how to fix what fails
    Doctor(doctor::Args),
    /// Offer virtual devices on ptys and pipes, with a config to match
    Simulate(simulate::Args),
    /// Turn a raw capture into CSV
    Decode(decode::Args),
    /// Turn other tools' recordings into a session
    Import(import::Args),
    /// Compute a session's states again, and print or serve them
    Replay(replay::Args),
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
    /// Print the JSON Schema of the socket's messages
    Schema(schema::Args),
    /// Write man pages and shell completions
    Manual(manual::Args),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    let log = start_logging(&command);

    // A classroom's ports, files and clients pass the usual soft limit of 1024.
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(
        Resource::Nofile,
        Rlimit {
            current: maximum,
            maximum,
        },
    );

    let outcome = run(&command);
    drop(log);
    match outcome {
        Err(error) if !is_closed_pipe(&error) => {
            eprintln!("cogflow: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// The daemon logs from a thread of its own, so that a paused terminal does not pause its sensors.
fn start_logging(command: &Command) -> Option<WorkerGuard> {
    let log = tracing_subscriber::fmt()
        .with_ansi(stderr().is_terminal())
        .with_target(false)
        .with_max_level(LevelFilter::INFO)
        // Reporting a failed write to standard error would panic on that same stream.
        .log_internal_errors(false);
    if !matches!(command, Command::Run(_)) {
        log.with_writer(stderr).without_time().init();
        return None;
    }
    let (writer, guard) = NonBlockingBuilder::default()
        .buffered_lines_limit(MAX_WAITING_LOG_LINES)
        .finish(stderr());
    log.with_writer(writer).init();
    Some(guard)
}

fn run(command: &Command) -> anyhow::Result<()> {
    if matches!(
        command,
        Command::Import(_) | Command::Export(_) | Command::Report(_)
    ) {
        remove_drafts_if_interrupted();
    }
    match command {
        Command::Demo(args) => demo::run(args),
        Command::Run(args) => run::run(args),
        Command::Watch(args) => watch::run(args),
        Command::Session(args) => session::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Simulate(args) => simulate::run(args),
        Command::Decode(args) => decode::run(args),
        Command::Import(args) => import::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Export(args) => export::run(args),
        Command::Report(args) => report::run(args),
        Command::Train(args) => train::run(args),
        Command::Evaluate(args) => evaluate::run(args),
        Command::Infer(args) => infer::run(args),
        Command::Network(args) => network::run(args),
        Command::Schema(args) => schema::run(args),
        Command::Manual(args) => manual::run(args),
    }
}

/// Runs `work` on this thread. Sensors and sockets need no more, and none has to wake another.
fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(work);
    // An `open` on a dead Bluetooth port can block for long, and must not delay the exit.
    runtime.shutdown_background();
    outcome
}

/// A half-written file would be a hidden copy of health data.
fn remove_drafts_if_interrupted() {
    std::thread::spawn(|| {
        block_on::<()>(async {
            Termination::catch()?.requested().await;
            private::remove_drafts();
            std::process::exit(INTERRUPTED)
        })
    });
}

/// `m:ss`, for people.
fn clock(seconds: f64) -> String {
    let seconds = seconds.round();
    format!("{}:{:02}", (seconds / 60.0).floor(), seconds % 60.0)
}

/// Users' text without the control characters that would steer a terminal.
fn plain(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<std::io::Error>())
        .any(|cause| cause.kind() == ErrorKind::BrokenPipe)
}
