//! Counts towards the quality summary of a session.

use std::collections::BTreeMap;

use cogflow_drivers::Sensor;

use crate::protocol::{Event, SensorStatus, SensorSummary, SessionSummary, State};

/// Markers that carry a trial number would otherwise grow the summary without end.
const MAX_MARK_TEXTS: usize = 50;
const OTHER_MARKS: &str = "(others)";

/// Running counts, in constant memory.
#[derive(Default)]
pub struct Tally {
    seconds: u64,
    usable_seconds: u64,
    sensors: [SensorTally; 3],
    marks: BTreeMap<String, u64>,
    labels: u64,
    answers: u64,
}

#[derive(Default)]
struct SensorTally {
    usable_seconds: u64,
    samples: u64,
    first_s: f64,
    last_s: f64,
    is_broken: bool,
    gaps: u64,
    gap_s: f64,
}

impl Tally {
    /// Notes a break in a sensor's signal.
    pub fn on_segment(&mut self, sensor: Sensor) {
        self.sensors[sensor.index()].is_broken = true;
    }

    /// Counts a sample at `t`, in seconds.
    pub fn on_sample(&mut self, sensor: Sensor, t: f64) {
        let tally = &mut self.sensors[sensor.index()];
        if tally.samples == 0 {
            tally.first_s = t;
        } else if tally.is_broken {
            tally.gaps += 1;
            tally.gap_s += t - tally.last_s;
        }
        tally.is_broken = false;
        tally.samples += 1;
        tally.last_s = t;
    }

    /// Counts a second.
    pub fn on_state(&mut self, state: &State) {
        self.seconds += 1;
        self.usable_seconds += u64::from(state.estimate.posterior.is_some());
        for (sensor, shown) in &state.sensors {
            self.sensors[sensor.index()].usable_seconds +=
                u64::from(shown.status == SensorStatus::Ok);
        }
    }

    /// Counts markers, labels and answers.
    pub fn on_event(&mut self, event: &Event) {
        match event {
            Event::Mark { label, .. } => {
                let has_room = self.marks.len() < MAX_MARK_TEXTS || self.marks.contains_key(label);
                let text = if has_room { label } else { OTHER_MARKS };
                *self.marks.entry(text.to_owned()).or_default() += 1;
            }
            Event::Label(_) => self.labels += 1,
            Event::Answer { .. } => self.answers += 1,
            _ => {}
        }
    }

    /// The counts so far, for the configured `sensors`.
    pub fn summary(&self, sensors: &[Sensor]) -> SessionSummary {
        let share = |seconds: u64| seconds as f64 / self.seconds.max(1) as f64;
        let sensors = sensors.iter().map(|&sensor| {
            let tally = &self.sensors[sensor.index()];
            let unbroken_s = tally.last_s - tally.first_s - tally.gap_s;
            let summary = SensorSummary {
                usable_share: share(tally.usable_seconds),
                samples: tally.samples,
                gaps: tally.gaps,
                gap_s: tally.gap_s,
                true_rate_hz: (unbroken_s >= 1.0)
                    .then(|| (tally.samples - 1 - tally.gaps) as f64 / unbroken_s),
            };
            (sensor, summary)
        });
        SessionSummary {
            seconds: self.seconds,
            usable_share: share(self.usable_seconds),
            sensors: sensors.collect(),
            marks: self.marks.clone(),
            labels: self.labels,
            answers: self.answers,
        }
    }
}
