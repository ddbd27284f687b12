//! Beginning and ending a station's sessions. Each change starts a fresh pipeline.

use std::sync::atomic::Ordering::Relaxed;

use cogflow_drivers::Moment;

use super::{Mode, Shared, Station};
use crate::config::RecordWhen;
use crate::daemon::compute::timeline_at;
use crate::daemon::lifecycle::{Finding, Presence};
use crate::daemon::memo::{Carried, Standing};
use crate::daemon::recorder::Job;
use crate::flow::Context;
use crate::protocol::{Details, EndReason, Event, Message};
use crate::server::Line;
use crate::session::{Header, Origin, SensorSetup, folder_for};
use crate::station::{History, Pipeline, Subject, Timeline};

/// Why a session begins.
pub(super) enum Cause {
    /// Its file is made once data comes.
    Automatic,
    Command,
    /// It carries on the named session.
    Crash(String),
}

impl Station {
    pub(super) fn begin_first(&mut self, remembered: Option<Standing>) {
        let (config, started) = (&self.shared.config, self.shared.started);
        let participant = config.participant.clone();
        if remembered.is_some() {
            tracing::warn!("{}: resuming as it was before the crash", self.name());
        }
        match remembered {
            Some(Standing::Recording { session, carried }) => {
                self.begin(started, *carried, Cause::Crash(session));
            }
            Some(Standing::AwaitingContact) => self.idle(Mode::AwaitingContact),
            None if config.record == RecordWhen::Always || participant.is_some() => {
                self.begin(
                    started,
                    Carried {
                        participant,
                        ..Carried::default()
                    },
                    Cause::Automatic,
                );
            }
            Some(Standing::Stopped) | None => self.idle(Mode::Stopped),
        }
    }

    pub(super) fn follow_presence(&mut self, now: Moment) {
        match (&mut self.mode, &self.finding) {
            (Mode::Recording { carried, .. }, Finding::Worn) if !carried.was_worn => {
                (carried.was_worn, self.has_changed_standing) = (true, true);
            }
            (Mode::Recording { .. }, Finding::Left) => {
                self.end(now, EndReason::OffBody);
                self.idle(match self.shared.config.record {
                    RecordWhen::Always => Mode::AwaitingContact,
                    RecordWhen::OnCommand => Mode::Stopped,
                });
            }
            (Mode::Recording { carried, .. }, Finding::Empty) => {
                let carried = Carried {
                    baseline: None,
                    ..(**carried).clone()
                };
                self.end(now, EndReason::OffBody);
                self.begin(timeline_at(now), carried, Cause::Automatic);
            }
            (Mode::AwaitingContact, Finding::Touched | Finding::Worn) => {
                // Any context was set after the last person had left.
                let carried = Carried {
                    context: self.pipeline.context(),
                    ..Carried::default()
                };
                self.begin(timeline_at(now), carried, Cause::Automatic);
            }
            _ => {}
        }
    }

    /// Any running session must have been ended.
    pub(super) fn begin(&mut self, timeline: Timeline, carried: Carried, cause: Cause) -> Details {
        let header = Header {
            participant: carried.participant.clone(),
            notes: carried.notes.clone(),
            ..self.header(timeline)
        };
        let folder = folder_for(&self.shared.data_dir, header.participant.as_ref());
        let path = folder.join(format!("{}.mcap", header.id));
        let started = Details::Started {
            session: header.id.clone(),
            file: path.display().to_string(),
        };
        let who = header
            .participant
            .as_ref()
            .map_or("an unnamed participant", |id| id.as_str());
        tracing::info!("{}: recording {who} to {}", self.name(), path.display());

        let pipeline = header.pipeline(self.shared.model.clone());
        let epoch = *self.epoch.borrow() + 1;
        let is_wanted = matches!(cause, Cause::Command) || carried.was_worn;
        self.inlet.send(Job::Begin {
            epoch,
            header: Box::new(header),
            path: path.clone(),
            is_wanted,
        });
        self.switch(
            pipeline,
            Mode::Recording {
                path,
                carried: Box::new(carried.clone()),
            },
        );
        (self.presence.has_content, self.presence.was_worn) = (is_wanted, carried.was_worn);

        let Carried {
            participant,
            context,
            baseline,
            skill,
            ..
        } = carried;
        let resumes = if let Cause::Crash(session) = cause {
            Some(session)
        } else {
            None
        };
        let events = [
            Some(Event::SessionStarted {
                participant,
                resumes,
            }),
            (context != Context::default()).then_some(Event::Context(context)),
            baseline.map(|baseline| Event::BaselineRestored { baseline }),
            skill.map(|skill| Event::SkillRestored { skill }),
        ];
        for event in events.into_iter().flatten() {
            self.log(timeline.origin, event);
        }
        started
    }

    /// Closes the running session, if there is one. A [`Self::begin`] or [`Self::idle`] must follow.
    pub fn end(&mut self, now: Moment, reason: EndReason) -> Option<Details> {
        let Mode::Recording { path, .. } = &self.mode else {
            return None;
        };
        let file = path.display().to_string();
        self.drain();
        let summary = self.pipeline.summary();
        self.log(
            now,
            Event::SessionEnded {
                reason,
                summary: summary.clone(),
            },
        );
        self.inlet.send(Job::End);
        match reason {
            _ if !self.presence.has_content => {}
            EndReason::OffBody => tracing::warn!(
                "{}: every sensor is off the body; closed {file}",
                self.name()
            ),
            _ => tracing::info!("{}: closed {file}", self.name()),
        }
        Some(Details::Stopped {
            session: self.session_id(),
            file,
            summary,
        })
    }

    pub(super) fn idle(&mut self, mode: Mode) {
        self.switch(unrecorded_pipeline(&self.shared, self.index), mode);
    }

    /// Makes sure that the session gets a file, even if no data ever comes.
    pub(super) fn keep(&mut self) {
        if !std::mem::replace(&mut self.presence.has_content, true) {
            self.inlet.send(Job::Keep);
        }
    }

    fn switch(&mut self, pipeline: Pipeline, mode: Mode) {
        let epoch = *self.epoch.borrow() + 1;
        *self.current.lock().expect("a panic aborts the process") =
            (epoch, pipeline.subject().timeline);
        self.epoch.send_replace(epoch);
        for intake in &mut self.intakes {
            intake.seen = 0;
        }
        if let Some(change) = self.pipeline.last_change(Moment::now()) {
            self.shared
                .hub
                .publish(&[Line::new(self.index, &Message::Change(change))]);
        }
        self.shared.hub.forget_state(self.index);
        self.unrecorded_before = self.inlet.backlog.unrecorded.load(Relaxed);
        (self.pipeline, self.mode) = (pipeline, mode);
        (self.history, self.presence) = (History::default(), Presence::default());
        self.has_changed_standing = true;
    }

    fn header(&self, timeline: Timeline) -> Header {
        let Shared { config, model, .. } = &*self.shared;
        let sensors = self.config().devices.iter().map(|(&sensor, device)| {
            let setup = SensorSetup {
                device: serde_json::to_value(device).unwrap_or_default(),
                delay_ns: device.delay().as_nanos().try_into().unwrap_or(u64::MAX),
            };
            (sensor, setup)
        });
        let source = if config.simulated {
            Origin::Simulated
        } else {
            Origin::Live
        };
        Header::new(
            self.name(),
            source,
            timeline,
            sensors.collect(),
            model,
            config.settings,
        )
    }
}

/// Without a session, elapsed time counts from the daemon's start.
pub(super) fn unrecorded_pipeline(shared: &Shared, index: usize) -> Pipeline {
    let station = &shared.config.stations[index];
    let subject = Subject {
        station: station.name.clone(),
        session: None,
        participant: None,
        timeline: timeline_at(shared.started.origin),
    };
    let sensors = station.devices.keys().copied().collect();
    Pipeline::new(
        subject,
        sensors,
        shared.model.clone(),
        shared.config.settings,
    )
}
