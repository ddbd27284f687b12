//! `cogflow session`: the operator's commands.

mod live;
mod stored;

use std::path::PathBuf;

use clap::Subcommand;

use super::locate::Locate;
use crate::flow::{FlowState, Level};
use crate::protocol::{Command, Label, Participant};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    daemon: Locate,
    /// The station, if the daemon has several
    #[arg(long, value_name = "NAME", global = true)]
    station: Option<String>,
    /// The folder of sessions [default: the running daemon's, else the config's]
    #[arg(long, value_name = "DIR", global = true)]
    data_dir: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Action {
    /// End any running session and begin a fresh one
    Start {
        /// Who is recorded
        #[arg(value_name = "PARTICIPANT", conflicts_with = "participant")]
        id: Option<Participant>,
        /// The same, as a flag
        #[arg(long, value_name = "ID")]
        participant: Option<Participant>,
        /// Their skill at the task
        #[arg(long)]
        skill: Option<Level>,
        /// Their IQ, in place of --skill
        #[arg(long, conflicts_with = "skill")]
        iq: Option<f64>,
        /// Free text to store with the session
        #[arg(long)]
        notes: Option<String>,
    },
    /// End the session and print how good it is
    Stop,
    /// Record a marker
    Mark {
        /// Its text
        label: String,
    },
    /// Take the resting baseline again, from now
    Baseline,
    /// Set the task's difficulty
    Difficulty {
        /// The level from now on
        level: Level,
    },
    /// Record what the participant felt, in the running session or a stored one
    Label {
        /// The state that they report
        state: FlowState,
        /// The start, in seconds since the session began
        #[arg(long, value_name = "SECONDS", required_unless_present = "last")]
        from: Option<f64>,
        /// The end [default: now, or the end of a stored session]
        #[arg(long, value_name = "SECONDS")]
        to: Option<f64>,
        /// The length, counted back from the end
        #[arg(long, value_name = "SECONDS", conflicts_with = "from")]
        last: Option<f64>,
        /// A stored session's id or file; its recording is not touched
        #[arg(long, value_name = "SESSION")]
        session: Option<String>,
    },
    /// Print the daemon's counters as JSON
    Status,
    /// List stored sessions
    List {
        /// Only this participant's
        #[arg(long, value_name = "ID")]
        participant: Option<Participant>,
        /// Print a JSON object for each
        #[arg(long)]
        json: bool,
    },
    /// Print how good a stored session is
    Show {
        /// Its id or file
        session: String,
    },
    /// Name the participant of a stored session; its recording is not touched
    Assign {
        /// Its id or file
        session: String,
        /// Who was recorded
        participant: Participant,
    },
    /// Delete every stored session of one participant
    Delete {
        /// Whose sessions
        participant: Participant,
        /// Really delete; without this they are only listed
        #[arg(long)]
        yes: bool,
    },
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let command = match &args.action {
        Action::Start {
            id,
            participant,
            skill,
            iq,
            notes,
        } => Command::StartSession {
            participant: id.clone().or(participant.clone()),
            skill: *skill,
            iq: *iq,
            notes: notes.clone(),
        },
        Action::Stop => Command::StopSession { participant: None },
        Action::Mark { label } => Command::Mark {
            label: label.clone(),
            t: None,
            data: None,
        },
        Action::Baseline => Command::Baseline {},
        Action::Difficulty { level } => Command::SetContext {
            difficulty: Some(Some(*level)),
            skill: None,
            iq: None,
        },
        Action::Status => Command::Status {},
        Action::Label {
            state,
            from,
            to,
            last,
            session,
        } => {
            let interval = Interval {
                state: *state,
                from: *from,
                to: *to,
                last: *last,
            };
            return match session {
                Some(session) => stored::label(args, session, &interval),
                None => super::block_on(live::label(args, &interval)),
            };
        }
        Action::List { participant, json } => {
            return stored::list(args, participant.as_ref(), *json);
        }
        Action::Show { session } => return stored::show(args, session),
        Action::Assign {
            session,
            participant,
        } => return stored::assign(args, session, participant),
        Action::Delete { participant, yes } => return stored::delete(args, participant, *yes),
    };
    super::block_on(live::send(args, command))
}

/// A label as the operator typed it.
struct Interval {
    state: FlowState,
    from: Option<f64>,
    to: Option<f64>,
    last: Option<f64>,
}

impl Interval {
    /// Places it in a session that began at `start_unix_s` and has lasted `length_s`.
    fn label(&self, start_unix_s: f64, length_s: f64) -> anyhow::Result<Label> {
        let to = self.to.unwrap_or(length_s);
        let from = self
            .from
            .unwrap_or((to - self.last.unwrap_or_default()).max(0.0));
        // The length is known only to the last whole second.
        anyhow::ensure!(
            0.0 <= from && from < to && to <= length_s + 1.0,
            "the session runs from 0 to {length_s:.0} s; give an interval inside that, not {from} to {to}"
        );
        Ok(Label {
            state: self.state,
            from: start_unix_s + from,
            to: start_unix_s + to,
            ratings: [].into(),
        })
    }
}
