//! Samples and events in, a state a second out.

use std::collections::BTreeMap;
use std::sync::Arc;

use cogflow_drivers::{Moment, Output, Sensor};
use cogflow_signals::{Analyser, Readings, Signals};
use serde::{Deserialize, Serialize};

use super::Timeline;
use super::sensor::SensorView;
use super::tally::Tally;
use crate::flow::{Baseline, Context, Estimator, Levels, Model, Settings, Verdict};
use crate::protocol::{
    Beat, Change, Event, EventMessage, Features, Message, ModelId, Participant, Recording,
    SessionSummary, State,
};

/// One session's computation. The same calls give the same states, bit for bit.
pub struct Pipeline {
    subject: Subject,
    sensors: Vec<Sensor>,
    views: [SensorView; 3],
    signals: Signals,
    estimator: Estimator,
    model: ModelId,
    verdict: Verdict,
    tally: Tally,
}

/// Whose messages a pipeline makes, and on which clock.
#[derive(Clone, Debug)]
pub struct Subject {
    /// The station's name.
    pub station: String,
    /// The session's id, unless nothing is recorded.
    pub session: Option<String>,
    /// Who is recorded.
    pub participant: Option<Participant>,
    /// The session's clock.
    pub timeline: Timeline,
}

/// What a state takes from outside the pipeline. Sessions store it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tick {
    /// The end of the window.
    pub at: Moment,
    /// The state's `seq`.
    pub seq: u64,
    /// How many inputs of each sensor had reached the pipeline, modulo 2^32.
    pub seen: [u32; 3],
    /// The state's `recording`.
    pub recording: Recording,
    /// The state's `warning`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

/// All that one tick gives.
pub struct Second {
    /// The state.
    pub state: Box<State>,
    /// What the model was given.
    pub readings: Readings,
    /// Heartbeats found since the last tick.
    pub beats: Vec<Beat>,
    /// The change of the debounced state, if there was one.
    pub change: Option<Change>,
    /// The baselines, if one has just been completed.
    pub new_baseline: Option<Baseline>,
}

impl Pipeline {
    /// A pipeline that has seen nothing.
    pub fn new(
        subject: Subject,
        sensors: Vec<Sensor>,
        model: Arc<Model>,
        settings: Settings,
    ) -> Self {
        Self {
            subject,
            sensors,
            views: std::array::from_fn(|_| SensorView::new()),
            signals: Signals::default(),
            model: ModelId {
                name: model.name().to_owned(),
                hash: model.hash().to_owned(),
            },
            estimator: Estimator::new(model, settings),
            verdict: Verdict::Unknown,
            tally: Tally::default(),
        }
    }

    /// Takes the next outputs of a sensor's driver.
    pub fn handle_outputs(&mut self, sensor: Sensor, outputs: impl IntoIterator<Item = Output>) {
        let view = &mut self.views[sensor.index()];
        let timeline = self.subject.timeline;
        // Unlike a loop, this runs through each part of a chain without checking for the next.
        outputs.into_iter().for_each(|output| {
            let analyser: &mut dyn Analyser = match sensor {
                Sensor::Eeg => &mut self.signals.eeg,
                Sensor::Gsr => &mut self.signals.gsr,
                Sensor::Ppg => &mut self.signals.ppg,
            };
            match output {
                Output::Sample { at, value } => {
                    let t = timeline.elapsed_s(at);
                    self.tally.on_sample(sensor, t);
                    view.on_sample(t, value, analyser);
                }
                Output::Segment { rate_hz } => {
                    self.tally.on_segment(sensor);
                    view.on_segment(rate_hz, analyser);
                }
                Output::Contact(contact) => view.on_contact(contact, analyser),
                Output::Health(health) => view.health = health,
                Output::Vitals {
                    at,
                    heart_rate_bpm,
                    spo2_percent,
                } => {
                    let t = timeline.elapsed_s(at);
                    if view.on_data(t) {
                        self.signals
                            .ppg
                            .push_vitals(t, heart_rate_bpm, spo2_percent);
                    }
                }
                Output::Beat { at } => {
                    let t = timeline.elapsed_s(at);
                    if view.on_data(t) {
                        self.signals.ppg.push_beat(t);
                    }
                }
            }
        });
    }

    /// Takes an event, which counts from the next tick.
    pub fn handle_event(&mut self, event: &Event) {
        self.tally.on_event(event);
        match event {
            Event::Context(context) => self.estimator.set_context(*context),
            Event::Answer {
                correct,
                difficulty,
                ..
            } => self.estimator.answer(*correct, *difficulty),
            Event::Baseline => self.estimator.retake_baseline(),
            Event::BaselineRestored { baseline } => self.estimator.restore_baseline(baseline),
            Event::SkillRestored { skill } => self.estimator.restore_skill(*skill),
            _ => {}
        }
    }

    /// Computes the state of the second that ends at `tick`.
    pub fn tick(&mut self, tick: &Tick) -> Second {
        let Subject {
            station,
            session,
            participant,
            timeline,
        } = &self.subject;
        let (t, elapsed_s) = (timeline.unix_s(tick.at), timeline.elapsed_s(tick.at));

        let mut readings = self.signals.read(elapsed_s);
        let mut sensors = BTreeMap::new();
        for &sensor in &self.sensors {
            let view = &self.views[sensor.index()];
            let shown = match sensor {
                Sensor::Eeg => view.judge(sensor, elapsed_s, &mut readings.eeg),
                Sensor::Gsr => view.judge(sensor, elapsed_s, &mut readings.gsr),
                Sensor::Ppg => view.judge(sensor, elapsed_s, &mut readings.ppg),
            };
            sensors.insert(sensor, shown);
        }
        let estimate = self.estimator.step(&readings);

        let from = std::mem::replace(&mut self.verdict, estimate.state);
        let change = (from != estimate.state).then(|| Change {
            station: station.clone(),
            t,
            elapsed_s,
            from,
            to: estimate.state,
            posterior: estimate.posterior,
        });
        let beats = self.signals.ppg.take_beats().map(|elapsed_s| Beat {
            station: station.clone(),
            t: timeline.origin_unix_s() + elapsed_s,
            elapsed_s,
        });
        let beats = beats.collect();
        let state = Box::new(State {
            station: station.clone(),
            seq: tick.seq,
            t,
            elapsed_s,
            estimate,
            sensors,
            features: Features {
                eeg: readings.eeg.features.clone(),
                gsr: readings.gsr.features.clone(),
                ppg: readings.ppg.features.clone(),
            },
            session: session.clone(),
            participant: participant.clone(),
            recording: tick.recording,
            warning: tick.warning.clone(),
            model: self.model.clone(),
        });
        self.tally.on_state(&state);
        Second {
            state,
            readings,
            beats,
            change,
            new_baseline: self.estimator.take_new_baseline(),
        }
    }

    /// Whose pipeline this is.
    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    /// Difficulty and skill as they were last set.
    pub fn context(&self) -> Context {
        self.estimator.context()
    }

    /// The belief about skill.
    pub fn skill(&self) -> Option<Levels> {
        self.estimator.skill()
    }

    /// What tells subscribers that the state they last heard no longer holds, if they heard one.
    pub fn last_change(&self, at: Moment) -> Option<Change> {
        let Subject {
            station, timeline, ..
        } = &self.subject;
        (self.verdict != Verdict::Unknown).then(|| Change {
            station: station.clone(),
            t: timeline.unix_s(at),
            elapsed_s: timeline.elapsed_s(at),
            from: self.verdict,
            to: Verdict::Unknown,
            posterior: None,
        })
    }

    /// The quality of everything so far.
    pub fn summary(&self) -> SessionSummary {
        self.tally.summary(&self.sensors)
    }
}

impl Subject {
    /// Places an event at `t`, in Unix seconds.
    pub fn message(&self, t: f64, event: Event) -> EventMessage {
        EventMessage {
            station: self.station.clone(),
            t,
            elapsed_s: ((t - self.timeline.origin_unix_s()) * 1e6).round() / 1e6,
            session: self.session.clone(),
            event,
        }
    }
}

impl Second {
    /// The messages for subscribers, in the order in which they are sent.
    pub fn into_messages(self) -> impl Iterator<Item = Message> {
        let beats = self.beats.into_iter().map(Message::Beat);
        beats
            .chain([Message::State(self.state)])
            .chain(self.change.map(Message::Change))
    }
}
