//! `cogflow replay`.

use std::io::{BufWriter, Write, stdout};
use std::path::PathBuf;
use std::sync::Arc;

use crate::flow::Model;
use crate::protocol::Topic;
use crate::replay;
use crate::session::Playback;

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
    #[arg(long, value_name = "X", default_value = "1", requires = "socket", value_parser = speed)]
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
    if std::io::IsTerminal::is_terminal(&stdout()) {
        progress.finish_and_clear();
    }
    let mut output = BufWriter::with_capacity(1 << 16, stdout().lock());
    while let Some((_, messages)) =
        replay::next_messages(&mut playback, args.topics.contains(&Topic::Samples))?
    {
        for message in messages {
            if message
                .topic()
                .is_some_and(|topic| args.topics.contains(&topic))
            {
                output.write_all(&message.to_line())?;
                progress.set_position(playback.position());
            }
        }
    }
    Ok(output.flush()?)
}

fn speed(text: &str) -> Result<f64, String> {
    let speed = text.parse().ok().filter(|speed| *speed >= 0.001);
    speed.ok_or_else(|| "give a number from 0.001 up, or `inf` for as fast as clients read".into())
}
