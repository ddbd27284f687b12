//! A scenario as a labelled session, made at full speed from the bytes that devices would send.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Context as _;
use cogflow_drivers::{Format, Health, Input, InputEvent, Moment, Sensor, cms50};

use super::device::Device;
use super::folder::desk_name;
use super::rig::PERIOD;
use super::{Mood, Scenario, Step};
use crate::flow::{Context, FlowState, Level, Model, Settings};
use crate::private;
use crate::protocol::{Event, Label};
use crate::session::{self, Builder, Header, Origin, SensorSetup};
use crate::station::Timeline;

/// Writes `seconds` of one desk below `data_dir`, as participant `sim-DESK`, and gives the path.
///
/// Each step but rest sets the difficulty that would cause its state, and ends with that label.
pub fn record(
    data_dir: &Path,
    (desk, seed): (usize, u64),
    scenario: &Scenario,
    seconds: u32,
    mut on_second: impl FnMut(),
) -> anyhow::Result<PathBuf> {
    let model = Arc::new(Model::load("default")?);
    let header = header(desk, scenario, &model)?;
    let folder = session::folder_for(data_dir, header.participant.as_ref());
    private::create_dir(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let path = folder.join(format!("{}.mcap", header.id));
    let mut session = Builder::create(&path, &header, model)?;
    let origin = header.timeline.origin;

    let mut devices = Sensor::ALL.map(|sensor| Device::new(sensor, seed, desk).without_audio());
    for (sensor, protocol) in Sensor::ALL
        .into_iter()
        .zip(["thinkgear", "gsr-serial", "cms50"])
    {
        let format = Format::named(protocol).expect("the drivers speak these");
        for event in [
            InputEvent::Opened(format),
            InputEvent::Health(Health::Streaming),
        ] {
            session.input(sensor, Input { at: origin, event })?;
        }
    }

    let mut elapsed = Duration::ZERO;
    let mut timeline = scenario.timeline().peekable();
    while let Some((start_s, step)) = timeline.next_if(|(start_s, _)| *start_s < seconds.into()) {
        let end_s = timeline
            .peek()
            .map_or(f64::INFINITY, |(next_s, _)| *next_s)
            .min(seconds.into());
        let task = task(&step);
        let difficulty = task.map(|(_, difficulty)| difficulty);
        let context = Context {
            difficulty,
            skill: Some(Level::Medium),
        };
        session.event(elapsed.as_secs_f64(), Event::Context(context))?;
        while elapsed.as_secs_f64() < end_s {
            elapsed += PERIOD;
            for (sensor, device) in Sensor::ALL.into_iter().zip(&mut devices) {
                let mut data = Vec::new();
                device.receive(&cms50::V7_START);
                device.advance(elapsed.as_secs_f64(), &step, &mut data);
                if !data.is_empty() {
                    let event = InputEvent::Bytes { channel: 0, data };
                    session.input(
                        sensor,
                        Input {
                            at: origin + elapsed,
                            event,
                        },
                    )?;
                }
            }
            if elapsed.subsec_nanos() == 0 {
                on_second();
            }
        }
        if let Some((state, _)) = task {
            let [from, to] = [start_s, end_s].map(|s| header.timeline.origin_unix_s() + s);
            let label = Label {
                state,
                from,
                to,
                ratings: [].into(),
            };
            session.event(elapsed.as_secs_f64(), Event::Label(label))?;
        }
    }
    session.finish()?;
    Ok(path)
}

fn header(desk: usize, scenario: &Scenario, model: &Model) -> anyhow::Result<Header> {
    let timeline = Timeline {
        // Fixed, so that a seed gives the same states each time.
        origin: Moment::from_nanos(1 << 40),
        origin_unix_ns: SystemTime::UNIX_EPOCH.elapsed()?.as_nanos().try_into()?,
    };
    let sensors = Sensor::ALL
        .map(|sensor| (sensor, SensorSetup::default()))
        .into();
    let settings = Settings {
        baseline_s: scenario.baseline_s,
        ..Settings::default()
    };
    let station = desk_name(desk);
    let mut header = Header::new(
        &station,
        Origin::Simulated,
        timeline,
        sensors,
        model,
        settings,
    );
    header.participant = Some(format!("sim-{desk}").parse().expect("that is a valid id"));
    Ok(header)
}

/// The label of a step, and the difficulty that causes it in a person of medium skill.
fn task(step: &Step) -> Option<(FlowState, Level)> {
    match step.state {
        Mood::Rest => None,
        Mood::Boredom => Some((FlowState::Boredom, Level::Low)),
        Mood::Flow => Some((FlowState::Flow, Level::Medium)),
        Mood::Anxiety => Some((FlowState::Anxiety, Level::High)),
    }
}
