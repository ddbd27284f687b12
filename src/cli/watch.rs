//! `cogflow watch`.

use std::fmt::Write as _;
use std::io::{Write, stdout};

use anyhow::bail;

use super::locate::Locate;
use crate::client::Client;
use crate::flow::Status;
use crate::protocol::{Command, Message, Recording, SensorStatus, State, Topic};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    daemon: Locate,
    /// Show only this station; may be repeated
    #[arg(long, value_name = "NAME")]
    station: Vec<String>,
    /// Print the daemon's own JSON lines
    #[arg(long)]
    json: bool,
    /// The topics to print as JSON
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "state",
        requires = "json"
    )]
    topics: Vec<Topic>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    super::block_on(async {
        let mut client = args.daemon.connect().await?;
        if !args.station.is_empty() || args.topics != [Topic::State] {
            let stations = Some(args.station.clone()).filter(|names| !names.is_empty());
            client
                .request(
                    None,
                    Command::Subscribe {
                        topics: args.topics.clone(),
                        stations,
                    },
                )
                .await?;
        }
        if args.json {
            while let Some(line) = client.next_line().await? {
                writeln!(stdout(), "{line}")?;
            }
        } else {
            print_states(&mut client).await?;
        }
        tracing::info!("the daemon has stopped");
        Ok(())
    })
}

/// Prints a readable line for each state until the daemon goes.
pub(super) async fn print_states(client: &mut Client) -> anyhow::Result<()> {
    while let Some(message) = client.next_message().await? {
        match message {
            Message::State(state) => writeln!(stdout(), "{}", readable(&state))?,
            Message::Missed { count } => writeln!(stdout(), "missed {count} messages")?,
            Message::Reply(reply) if !reply.ok => bail!(reply.error.unwrap_or_default()),
            _ => {}
        }
    }
    Ok(())
}

/// One state as a line for people.
pub(super) fn readable(state: &State) -> String {
    let estimate = &state.estimate;
    let belief = match (estimate.posterior, estimate.status) {
        (Some(p), _) => format!(
            "{:<7}  flow {:3.0}%  boredom {:3.0}%  anxiety {:3.0}%",
            estimate.state.name(),
            p.flow * 100.0,
            p.boredom * 100.0,
            p.anxiety * 100.0
        ),
        (None, Status::Calibrating) => format!(
            "calibrating, {:.0}% done: sit still",
            estimate
                .baseline
                .progress
                .entries()
                .fold(0.0, |most, (_, done)| done.max(most))
                * 100.0
        ),
        (None, _) => "no signal".into(),
    };
    let clock = super::clock(state.elapsed_s);
    let mut line = format!("{} {clock:>5}  {belief:<46} ", state.station);
    for (sensor, shown) in &state.sensors {
        let _ = write!(line, " {sensor} {}", shown.status.name());
    }
    if let Some(rate) = state
        .features
        .ppg
        .as_ref()
        .and_then(|ppg| ppg.heart_rate_bpm)
    {
        let _ = write!(line, " {rate:.0} bpm");
    }
    if state.recording != Recording::On {
        let _ = write!(
            line,
            "  RECORDING {}",
            state.recording.name().to_uppercase()
        );
    }
    let advice = state
        .sensors
        .iter()
        .filter(|(_, shown)| shown.status != SensorStatus::Ok);
    let advice =
        advice.filter_map(|(sensor, shown)| Some(format!("{sensor}: {}", shown.advice.as_ref()?)));
    for note in state.warning.iter().cloned().chain(advice) {
        let _ = write!(line, "  [{note}]");
    }
    super::plain(&line)
}
