//! `cogflow replay`.

use std::io::{IsTerminal, Write, stdout};
use std::path::PathBuf;
use std::sync::Arc;

use crossbeam_channel::Receiver;

use crate::flow::Model;
use crate::protocol::{Message, Topic};
use crate::replay;
use crate::session::Playback;

const BATCH_LEN: usize = 32;

#[derive(clap::Args)]
pub struct Args {
    /// The session file
    #[arg(value_name = "SESSION.mcap")]
    session: PathBuf,
    /// `default`, `paper` or a model file [default: the one stored in the session]
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// The messages to print
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "state",
        conflicts_with = "socket"
    )]
    topics: Vec<Topic>,
    /// Serve the messages here instead, starting when a client connects
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// How many times faster than real time to serve them
    #[arg(long, value_name = "X", default_value = "1", requires = "socket", conflicts_with = "topics", value_parser = speed)]
    speed: f64,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let model = args
        .model
        .as_deref()
        .map(Model::load)
        .transpose()?
        .map(Arc::new);
    let mut playback = Playback::open(&args.session, model)?;
    if let Some(socket) = &args.socket {
        return super::block_on(replay::serve(playback, socket, args.speed));
    }

    let progress = super::progress::bar("replaying", std::fs::metadata(&args.session)?.len());
    if stdout().is_terminal() {
        progress.finish_and_clear();
    }
    let (sender, batches) = crossbeam_channel::bounded(4);
    std::thread::scope(|scope| {
        // Making the JSON takes a fifth of the time, so it gets the second core.
        let printer = scope.spawn(|| print(batches));
        let mut batch = Vec::new();
        let outcome = loop {
            let messages =
                match replay::next_messages(&mut playback, args.topics.contains(&Topic::Samples)) {
                    Ok(Some((_, messages))) => messages,
                    end => break end.map(drop),
                };
            let is_wanted = |message: &Message| {
                message
                    .topic()
                    .is_some_and(|topic| args.topics.contains(&topic))
            };
            batch.extend(messages.into_iter().filter(is_wanted));
            if batch.len() >= BATCH_LEN {
                progress.set_position(playback.position());
                if sender.send(std::mem::take(&mut batch)).is_err() {
                    break Ok(());
                }
            }
        };
        let _ = sender.send(batch);
        drop(sender);
        printer.join().expect("a panic aborts the process")?;
        outcome
    })
}

fn print(batches: Receiver<Vec<Message>>) -> std::io::Result<()> {
    for batch in batches {
        let lines: Vec<_> = batch.iter().map(Message::to_line).collect();
        stdout().write_all(&lines.concat())?;
    }
    Ok(())
}

fn speed(text: &str) -> Result<f64, String> {
    let speed = text.parse().ok().filter(|speed| *speed >= 0.001);
    speed.ok_or_else(|| "give a number from 0.001 up, or `inf` for as fast as clients read".into())
}
