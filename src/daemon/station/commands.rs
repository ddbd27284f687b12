//! Carries out clients' commands on a station.

use cogflow_drivers::Moment;
use tokio::sync::oneshot;

use super::sessions::Cause;
use super::{Mode, Station};
use crate::daemon::compute::timeline_at;
use crate::daemon::memo::Carried;
use crate::daemon::recorder::Job;
use crate::flow::{Context, Level};
use crate::protocol::{Code, Command, Details, EndReason, Event, Label, Refusal};
use crate::server::{Answer, check_session};

/// Unix seconds of the year 2001. Elapsed seconds, the usual slip, lie far below it.
const EARLIEST_TIME: f64 = 1e9;

impl Station {
    pub fn answer(&mut self, now: Moment, session: Option<&str>, command: Command) -> Answer {
        let needs_disk = matches!(
            command,
            Command::StartSession { .. } | Command::StopSession { .. }
        );
        // It still teaches the model, which a tutor that records nothing relies on.
        let is_unrecorded_answer = matches!(command, Command::Answer { .. })
            && !matches!(self.mode, Mode::Recording { .. });
        let result = check_session(session, self.pipeline.subject().session.as_deref())
            .and_then(|()| self.carry_out(now, command));
        let disk = (needs_disk && result.is_ok()).then(|| {
            let (confirm, confirmed) = oneshot::channel();
            self.inlet.send(Job::Confirm(confirm));
            confirmed
        });
        Answer {
            warning: (is_unrecorded_answer && result.is_ok())
                .then(|| "the answer is not stored, since no session is running".into()),
            result,
            disk: disk.into_iter().collect(),
        }
    }

    fn carry_out(&mut self, now: Moment, command: Command) -> Result<Details, Refusal> {
        match command {
            Command::StartSession {
                participant,
                skill,
                iq,
                notes,
            } => {
                self.end(now, EndReason::Replaced);
                let context = Context {
                    difficulty: None,
                    skill: iq.map(Level::from_iq).or(skill),
                };
                let carried = Carried {
                    participant,
                    notes,
                    context,
                    ..Carried::default()
                };
                return Ok(self.begin(timeline_at(now), carried, Cause::Command));
            }
            Command::StopSession { participant } => {
                if participant.is_some() && participant != self.pipeline.subject().participant {
                    return Err(
                        Code::WrongSession.because("that participant is not being recorded")
                    );
                }
                return self.stop(now);
            }
            Command::SetContext {
                difficulty,
                skill,
                iq,
            } => {
                let last = self.pipeline.context();
                let skills = [iq.map(|iq| iq.map(Level::from_iq)), skill];
                let context = Context {
                    difficulty: difficulty.unwrap_or(last.difficulty),
                    skill: skills
                        .into_iter()
                        .flatten()
                        .reduce(Option::or)
                        .unwrap_or(last.skill),
                };
                self.log(now, Event::Context(context));
                return Ok(Details::Context { context });
            }
            Command::Mark { t: Some(t), .. }
            | Command::Label(Label { from: t, .. })
            | Command::Summary { to: Some(t), .. }
                if t < EARLIEST_TIME =>
            {
                return Err(Code::BadArgument.because(format!(
                    "{t} is no time of this session; give Unix seconds, as in a state's `t`"
                )));
            }
            Command::Summary { from, to } => {
                return self.history.summary(from, to).map(Details::Interval);
            }
            Command::Mark { label, t, data } => {
                self.ensure_recording()?;
                let t = t.unwrap_or_else(|| self.pipeline.subject().timeline.unix_s(now));
                self.log_at(t, Event::Mark { label, data });
            }
            Command::Label(label) => {
                self.ensure_recording()?;
                self.log(now, Event::Label(label));
            }
            Command::Answer {
                correct,
                response_s,
                difficulty,
            } => {
                self.keep();
                self.log(
                    now,
                    Event::Answer {
                        correct,
                        response_s,
                        difficulty,
                    },
                );
            }
            Command::Baseline {} => self.log(now, Event::Baseline),
            Command::Subscribe { .. } | Command::Status {} => {}
        }
        Ok(Details::Done {})
    }

    fn stop(&mut self, now: Moment) -> Result<Details, Refusal> {
        if matches!(self.mode, Mode::AwaitingContact) {
            self.idle(Mode::Stopped);
            let error = "the session has already ended, with every sensor off the body; nothing more is recorded until the next start";
            return Err(Code::NotRecording.because(error));
        }
        self.ensure_recording()?;
        let stopped = self.end(now, EndReason::Stopped);
        self.idle(Mode::Stopped);
        Ok(stopped.unwrap_or(Details::Done {}))
    }

    /// What would not be stored is refused, so that the sender finds out now.
    fn ensure_recording(&mut self) -> Result<(), Refusal> {
        if !matches!(self.mode, Mode::Recording { .. }) {
            let error = format!("{} is not recording; start a session first", self.name());
            return Err(Code::NotRecording.because(error));
        }
        self.keep();
        Ok(())
    }
}
