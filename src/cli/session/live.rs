//! Session commands that go to the running daemon.

use std::io::{Write, stdout};

use anyhow::bail;

use super::{Args, Interval};
use crate::cli::quality;
use crate::protocol::{Command, Details, Message, Topic};

pub async fn send(args: &Args, command: Command) -> anyhow::Result<()> {
    let reply = args
        .daemon
        .connect()
        .await?
        .request(args.station.as_deref(), command)
        .await?;
    if let Some(warning) = &reply.warning {
        tracing::warn!("{warning}");
    }
    match reply.details {
        Details::Started { session, file } => writeln!(stdout(), "started {session}\n{file}")?,
        Details::Stopped {
            session,
            file,
            summary,
        } => {
            writeln!(
                stdout(),
                "stopped {session}\n{file}\n{}",
                quality::describe(&summary)
            )?;
        }
        Details::Status(status) => {
            writeln!(stdout(), "{}", serde_json::to_string_pretty(&status)?)?;
        }
        _ => {}
    }
    Ok(())
}

pub async fn label(args: &Args, interval: &Interval) -> anyhow::Result<()> {
    let mut client = args.daemon.connect().await?;
    let station = args.station.as_deref();
    // After this reply, the next state is a fresh one of the right station.
    client
        .request(
            station,
            Command::Subscribe {
                topics: vec![Topic::State],
                stations: None,
            },
        )
        .await?;
    while let Some(message) = client.next_message().await? {
        if let Message::State(state) = message {
            let label = interval.label(state.t - state.elapsed_s, state.elapsed_s)?;
            client.request(station, Command::Label(label)).await?;
            return Ok(());
        }
    }
    bail!("the daemon stopped before the label was stored; add it with --session")
}
