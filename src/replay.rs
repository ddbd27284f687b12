//! A session as the messages that subscribers got, to print or to serve on a socket.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use cogflow_drivers::Moment;
use crossbeam_channel::{Receiver, RecvTimeoutError};
use tokio::task::JoinSet;

use crate::protocol::{Code, Command, Details, Message, Source, Topic};
use crate::server::{self, Access, Call, Hub, Line, Listener};
use crate::session::{Playback, Step};
use crate::station::History;
use crate::termination::Termination;

/// Lets the first client subscribe before anything is sent.
const LEAD_IN: Duration = Duration::from_millis(300);
const POLL: Duration = Duration::from_millis(2);
const FAREWELL: Duration = Duration::from_secs(10);

/// The next messages of a session, with the time at which they were sent if it is known.
pub fn next_messages(
    playback: &mut Playback,
    with_samples: bool,
) -> anyhow::Result<Option<(Option<Moment>, Vec<Message>)>> {
    let timeline = playback.header().timeline;
    while let Some(step) = playback.next_step()? {
        return Ok(Some(match step {
            Step::Outputs { at, .. } if with_samples => (
                Some(at),
                playback
                    .samples()
                    .into_iter()
                    .map(Message::Samples)
                    .collect(),
            ),
            Step::Event(event) => (None, vec![Message::Event(event)]),
            Step::Tick(second) => (
                Some(timeline.origin.offset_by(second.state.elapsed_s)),
                second.into_messages().collect(),
            ),
            Step::Outputs { .. } | Step::Published(_) => continue,
        }));
    }
    Ok(None)
}

/// Serves a session at `speed` times real time, from the first connection until its end.
pub async fn serve(playback: Playback, socket: &Path, speed: f64) -> anyhow::Result<()> {
    let mut signals = Termination::catch()?;
    let listener = Listener::bind(socket, &Access::default())?;
    let hub = Arc::new(Hub::new(
        Source::Replay,
        vec![playback.header().station.clone()],
    ));
    let (sender, calls) = server::calls();
    let mut tasks = JoinSet::new();
    tasks.spawn(server::serve(listener, hub.clone(), sender));
    tracing::info!("waiting for a client at {}", socket.display());

    let player = Player {
        playback,
        hub: hub.clone(),
        calls,
        history: History::default(),
    };
    let to_the_end = async {
        tokio::task::spawn_blocking(move || player.play(speed)).await??;
        hub.drain(FAREWELL).await;
        Ok(())
    };
    let outcome = tokio::select! {
        outcome = to_the_end => outcome,
        () = signals.requested() => Ok(()),
    };
    tasks.shutdown().await;
    outcome
}

struct Player {
    playback: Playback,
    hub: Arc<Hub>,
    calls: Receiver<Call>,
    history: History,
}

impl Player {
    fn play(mut self, speed: f64) -> anyhow::Result<()> {
        self.wait_for_a_reader()?;
        self.answer_until(Instant::now() + LEAD_IN)?;
        let timeline = self.playback.header().timeline;
        let mut start = Instant::now();
        while let Some((at, messages)) =
            next_messages(&mut self.playback, self.hub.is_wanted(0, Topic::Samples))?
        {
            let due_s = at.map_or(0.0, |at| timeline.elapsed_s(at) / speed);
            self.answer_until(start + Duration::try_from_secs_f64(due_s).unwrap_or_default())?;
            start += self.wait_for_a_reader()?;
            for message in &messages {
                if let Message::State(state) = message {
                    self.history.push(state);
                }
            }
            let lines: Vec<_> = messages
                .iter()
                .map(|message| Line::new(0, message))
                .collect();
            self.hub.publish(&lines);
        }
        Ok(())
    }

    /// Unlike a participant, a replay can wait until some client keeps up. Gives how long it did.
    fn wait_for_a_reader(&self) -> anyhow::Result<Duration> {
        let start = Instant::now();
        while self.hub.clients_behind() == self.hub.clients() {
            self.answer_until(Instant::now() + POLL)?;
        }
        Ok(start.elapsed())
    }

    fn answer_until(&self, deadline: Instant) -> anyhow::Result<()> {
        loop {
            let call = match self.calls.recv_deadline(deadline) {
                Err(RecvTimeoutError::Timeout) => return Ok(()),
                call => call.context("the server has stopped")?,
            };
            let running = Some(&*self.playback.header().id);
            let result = server::check_session(call.session.as_deref(), running).and_then(|()| {
                match call.command {
                    Command::Summary { from, to } => {
                        self.history.summary(from, to).map(Details::Interval)
                    }
                    _ => Err(Code::ReadOnly
                        .because("this is a replay; it takes only subscribe and summary")),
                }
            });
            let _ = call.answer.send(result.into());
        }
    }
}
