//! Sessions, recomputed from their raw logs and grouped by participant.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, ensure};
use indicatif::ProgressBar;
use rayon::prelude::*;

use crate::flow::{Context, FlowState, Level, Model, Observation};
use crate::protocol::Event;
use crate::session::{Entry, Origin, Playback, Step};

/// The least that lets one person be held out and two remain. It admits a rehearsal; whether the
/// data was enough for more is for the held-out scores to say.
const MIN_PARTICIPANTS: usize = 3;
const MIN_SECONDS_PER_PARTICIPANT: usize = 5;
const MIN_SECONDS_PER_STATE: usize = 10;

/// Everyone who has seconds to learn from.
pub struct Dataset {
    /// In order of name.
    pub people: Vec<Person>,
}

/// One participant's sessions.
pub struct Person {
    /// Their id.
    pub name: String,
    pub(super) recordings: Vec<Recording>,
}

pub(super) struct Recording {
    /// The session's id, and its file's name if that differs.
    pub name: String,
    pub seconds: Vec<Second>,
    /// Whether a task above the lowest load ran during the baseline, so that zero is not rest.
    pub loaded_baseline: bool,
}

pub(super) struct Second {
    pub observation: Observation,
    pub context: Context,
    pub label: Option<FlowState>,
    /// The load to learn and to score against: the label's, or else the difficulty.
    /// A baseline has none.
    pub target: Option<Level>,
}

impl Dataset {
    /// Passes over sessions that cannot be used, with a warning for each.
    pub fn load(
        paths: &[PathBuf],
        allow_simulated: bool,
        progress: &ProgressBar,
    ) -> anyhow::Result<Self> {
        let mut ids = HashSet::new();
        let mut usable = Vec::new();
        for path in paths {
            let Ok(entry) = Entry::open(path).inspect_err(|error| tracing::warn!("{error:#}"))
            else {
                continue;
            };
            let reason = match entry.participant() {
                _ if entry.header.source == Origin::Simulated && !allow_simulated => {
                    "it is simulated; --allow-simulated takes it"
                }
                None => "it has no participant; name one with `cogflow session assign`",
                Some(_) if !ids.insert(entry.header.id.clone()) => "it is a copy of another",
                Some(participant) => {
                    usable.push((participant.as_str().to_owned(), path));
                    continue;
                }
            };
            tracing::warn!("skipping {}: {reason}", path.display());
        }

        // What is observed is the same under any model.
        let model = Arc::new(Model::load("default")?);
        progress.set_length(usable.len() as u64);
        let read = |(name, path): (String, &PathBuf)| {
            let recording = Recording::read(path, &model)
                .with_context(|| format!("cannot read the session {}", path.display()))?;
            progress.inc(1);
            Ok((name, path.clone(), recording))
        };
        let read: Vec<_> = usable
            .into_par_iter()
            .map(read)
            .collect::<anyhow::Result<_>>()?;

        let mut people = BTreeMap::<_, Vec<_>>::new();
        for (name, path, recording) in read {
            if recording
                .seconds
                .iter()
                .any(|second| second.target.is_some())
            {
                people.entry(name).or_default().push(recording);
            } else {
                let reason = "it has no label or difficulty after its baseline";
                tracing::warn!("skipping {}: {reason}", path.display());
            }
        }
        let people = people
            .into_iter()
            .map(|(name, recordings)| Person { name, recordings });
        Ok(Self {
            people: people.collect(),
        })
    }

    /// Fails unless there are two states to tell apart.
    pub fn ensure_scorable(&self) -> anyhow::Result<()> {
        let seconds = Level::ALL.map(|level| {
            let examples = self.people.iter().flat_map(Person::examples);
            examples.filter(|&(_, target)| target == level).count()
        });
        let [boredom, flow, anxiety] = seconds;
        ensure!(
            seconds
                .iter()
                .filter(|&&count| count >= MIN_SECONDS_PER_STATE)
                .count()
                >= 2,
            "too little data: two states need {MIN_SECONDS_PER_STATE} usable seconds each, and \
             there are {boredom} of boredom, {flow} of flow and {anxiety} of anxiety; give \
             sessions of named participants with labels or difficulties after the baseline"
        );
        Ok(())
    }

    /// Fails unless a model can also be fitted with someone held out.
    pub fn ensure_trainable(&self) -> anyhow::Result<()> {
        let has_enough =
            |person: &&Person| person.examples().count() >= MIN_SECONDS_PER_PARTICIPANT;
        let count = self.people.iter().filter(has_enough).count();
        ensure!(
            count >= MIN_PARTICIPANTS,
            "too little data: training needs {MIN_PARTICIPANTS} named participants with \
             {MIN_SECONDS_PER_PARTICIPANT} usable seconds each under a label or a difficulty, and \
             found {count}; record or label more sessions"
        );
        self.ensure_scorable()
    }

    /// Two participants whose signals are the same, as when one file is imported under both ids.
    pub(super) fn twins(&self) -> Option<(&str, &str)> {
        self.people.iter().enumerate().find_map(|(index, person)| {
            let is_twin = |other: &&Person| person.examples().eq(other.examples());
            let twin = self.people[..index].iter().find(is_twin)?;
            Some((&*twin.name, &*person.name)).filter(|_| person.examples().next().is_some())
        })
    }

    /// The names of the sessions.
    pub fn sessions(&self) -> impl Iterator<Item = &str> {
        let recordings = self.people.iter().flat_map(|person| &person.recordings);
        recordings.map(|recording| recording.name.as_str())
    }
}

impl Person {
    /// The seconds that have both a target and a usable sensor.
    pub(super) fn examples(&self) -> impl Iterator<Item = (&Observation, Level)> {
        let seconds = self
            .recordings
            .iter()
            .flat_map(|recording| &recording.seconds);
        let usable = seconds.filter(|second| second.observation.is_usable());
        usable.filter_map(|second| Some((&second.observation, second.target?)))
    }
}

impl Recording {
    fn read(path: &Path, model: &Arc<Model>) -> anyhow::Result<Self> {
        let mut playback = Playback::open(path, Some(Arc::clone(model)))?;
        let baseline_s = playback.header().settings.baseline_s;
        let mut baseline_left_s = baseline_s;
        let (mut seconds, mut times, mut in_baseline) = (Vec::new(), Vec::new(), Vec::new());
        let mut labels = Vec::new();
        while let Some(step) = playback.next_step()? {
            match step {
                Step::Tick(tick) => {
                    let estimate = tick.state.estimate;
                    times.push(tick.state.t);
                    in_baseline.push(baseline_left_s > 0 && estimate.posterior.is_none());
                    baseline_left_s = baseline_left_s.saturating_sub(1);
                    seconds.push(Second {
                        observation: estimate.observation,
                        context: estimate.context,
                        label: None,
                        target: None,
                    });
                }
                Step::Event(message) => match message.event {
                    Event::Label(label) => labels.push(label),
                    Event::Baseline => baseline_left_s = baseline_s,
                    _ => {}
                },
                Step::Outputs { .. } | Step::Published(_) => {}
            }
        }

        // Where labels overlap, the later one is a correction.
        for label in labels {
            let [from, to] = [label.from, label.to].map(|end| times.partition_point(|&t| t <= end));
            for second in seconds.iter_mut().take(to).skip(from) {
                second.label = Some(label.state);
            }
        }
        for block in seconds.chunk_by_mut(|a, b| a.context.difficulty == b.context.difficulty) {
            // Where a block has a self-report, what that leaves out was no time on the task.
            let is_reported = block.iter().any(|second| second.label.is_some());
            for second in block {
                let stand_in = second.context.difficulty.filter(|_| !is_reported);
                second.target = second.label.map(FlowState::load).or(stand_in);
            }
        }
        let mut loaded_baseline = false;
        for (second, _) in seconds
            .iter_mut()
            .zip(in_baseline)
            .filter(|&(_, is_in)| is_in)
        {
            loaded_baseline = second.target.take() > Some(Level::Low);
        }

        let id = &playback.header().id;
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let name = if file.starts_with(id) {
            id.clone()
        } else {
            format!("{id} ({file})")
        };
        Ok(Self {
            name,
            seconds,
            loaded_baseline,
        })
    }
}
