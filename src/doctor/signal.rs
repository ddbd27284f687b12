//! Whether each sensor gives a usable signal, as the daemon's own pipeline judges it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use cogflow_drivers::{Input, Moment, Output, Sensor, Sink, Stats};
use crossbeam_channel::Sender;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use super::{Finding, Grade};
use crate::client::Client;
use crate::config::Config;
use crate::flow::Model;
use crate::protocol::{Command, Details, Message, Recording, SensorState, SensorStatus};
use crate::station::{Pipeline, Subject, Tick, Timeline};

/// What is known of each configured sensor, by station name.
struct Verdicts(BTreeMap<(String, Sensor), Verdict>);

#[derive(Default)]
struct Verdict {
    state: Option<SensorState>,
    stats: Stats,
}

struct Forward {
    station: usize,
    sensor: Sensor,
    sender: Sender<(usize, Sensor, Vec<Output>, Stats)>,
}

impl Sink for Forward {
    fn accept(&mut self, _epoch: u64, _input: Input, outputs: &[Output], stats: &Stats) {
        let _ = self
            .sender
            .send((self.station, self.sensor, outputs.to_vec(), stats.clone()));
    }
}

/// Runs the drivers and pipelines, recording nothing, until all is well or patience ends.
pub async fn listen(config: &Config, model: &Arc<Model>, patience: Duration) -> Vec<Finding> {
    let timeline = Timeline {
        origin: Moment::now(),
        origin_unix_ns: 0,
    };
    let (sender, reads) = crossbeam_channel::unbounded();
    let (_session, epoch) = tokio::sync::watch::channel(0);
    let mut drivers = JoinSet::new();
    let mut pipelines = Vec::new();
    for (station, setup) in config.stations.iter().enumerate() {
        for (&sensor, device) in &setup.devices {
            let sink = Forward {
                station,
                sensor,
                sender: sender.clone(),
            };
            drivers.spawn(cogflow_drivers::run(device.clone(), epoch.clone(), sink));
        }
        let subject = Subject {
            station: setup.name.clone(),
            session: None,
            participant: None,
            timeline,
        };
        let sensors = setup.devices.keys().copied().collect();
        pipelines.push(Pipeline::new(
            subject,
            sensors,
            model.clone(),
            config.settings,
        ));
    }

    let mut verdicts = Verdicts::new(config);
    for seq in 0..patience.as_secs() {
        sleep(Duration::from_secs(1)).await;
        for (station, sensor, outputs, stats) in reads.try_iter() {
            pipelines[station].handle_outputs(sensor, outputs);
            verdicts.count(&config.stations[station].name, sensor, stats);
        }
        let tick = Tick {
            at: Moment::now(),
            seq,
            seen: [0; 3],
            recording: Recording::Off,
            warning: None,
        };
        for pipeline in &mut pipelines {
            let state = pipeline.tick(&tick).state;
            verdicts.judge(&state.station, state.sensors);
        }
        if verdicts.are_good() {
            break;
        }
    }
    drivers.shutdown().await;
    verdicts.into_findings()
}

/// The same from a running daemon, whose devices nobody else may open.
pub async fn ask_daemon(
    mut client: Client,
    config: &Config,
    patience: Duration,
) -> anyhow::Result<Vec<Finding>> {
    let deadline = Instant::now() + patience;
    let mut verdicts = Verdicts::new(config);
    client.send(None, Command::Status {}).await?;
    let mut has_counters = false;
    while !(has_counters && verdicts.are_good())
        && let Ok(message) = tokio::time::timeout_at(deadline, client.next_message()).await
        && let Some(message) = message?
    {
        match message {
            Message::State(state) => verdicts.judge(&state.station, state.sensors),
            Message::Reply(reply) => {
                has_counters = true;
                let Details::Status(status) = reply.details else {
                    continue;
                };
                for station in status.stations {
                    for (sensor, counters) in station.sensors {
                        verdicts.count(&station.name, sensor, counters.stats);
                    }
                }
            }
            _ => {}
        }
    }
    Ok(verdicts.into_findings())
}

impl Verdicts {
    fn new(config: &Config) -> Self {
        let keys = config.stations.iter().flat_map(|station| {
            station
                .devices
                .keys()
                .map(|&sensor| (station.name.clone(), sensor))
        });
        Self(keys.map(|key| (key, Verdict::default())).collect())
    }

    fn count(&mut self, station: &str, sensor: Sensor, stats: Stats) {
        if let Some(verdict) = self.0.get_mut(&(station.to_owned(), sensor)) {
            verdict.stats = stats;
        }
    }

    fn judge(&mut self, station: &str, sensors: BTreeMap<Sensor, SensorState>) {
        for (sensor, state) in sensors {
            // A blink in the last second does not undo a signal that was seen to be clean.
            if let Some(verdict) = self.0.get_mut(&(station.to_owned(), sensor))
                && !(verdict.is_good() && state.status == SensorStatus::Noisy)
            {
                verdict.state = Some(state);
            }
        }
    }

    fn are_good(&self) -> bool {
        self.0.values().all(Verdict::is_good)
    }

    fn into_findings(self) -> Vec<Finding> {
        let findings = self.0.into_iter().map(|((station, sensor), verdict)| {
            let (grade, text) = verdict.explain();
            grade.finding(format!("{station} {sensor}"), text)
        });
        findings.collect()
    }
}

impl Verdict {
    fn is_good(&self) -> bool {
        self.state
            .as_ref()
            .is_some_and(|state| state.status == SensorStatus::Ok)
    }

    fn explain(self) -> (Grade, String) {
        let Some(SensorState { status, advice, .. }) = self.state else {
            return (
                Grade::Failure,
                "the running daemon does not report it; restart that with this config".into(),
            );
        };
        let grade = match status {
            SensorStatus::Ok => Grade::Ok,
            SensorStatus::Noisy => Grade::Warning,
            SensorStatus::NoContact | SensorStatus::Stalled | SensorStatus::Disconnected => {
                Grade::Failure
            }
        };
        let mut text = advice.map_or("a clean signal".into(), |advice| {
            format!("{}: {advice}", status.name())
        });
        let Stats {
            format,
            samples,
            lost_samples,
            bad_frames,
            ..
        } = self.stats;
        if let Some(format) = format.filter(|_| samples > 0) {
            text = format!(
                "{text} ({format}; {samples} samples, {lost_samples} lost, {bad_frames} bad frames)"
            );
        }
        (grade, text)
    }
}
