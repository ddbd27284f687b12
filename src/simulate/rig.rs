//! Virtual devices that run in real time on a thread of their own.

use std::io;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Context;
use cogflow_drivers::Sensor;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, unbounded};
use serde::Serialize;

use super::device::Device;
use super::folder::{Folder, desk_name};
use super::port::{Kind, Port};
use super::{Fault, Scenario, Step};

/// How often serial devices write. Bluetooth headsets deliver in bursts of about this length.
pub(super) const PERIOD: Duration = Duration::from_millis(25);
/// Audio is written once in this many periods, as a sound card fills its buffer.
const PERIODS_PER_AUDIO_BLOCK: u32 = 4;

/// Running virtual desks. Dropping the rig unplugs them.
pub struct Rig {
    /// The config file that makes a daemon read these devices.
    pub config: PathBuf,
    overrides: Option<Sender<Step>>,
    thread: Option<JoinHandle<anyhow::Result<Vec<Tally>>>>,
}

/// What one device has sent.
#[derive(Serialize)]
pub struct Tally {
    station: String,
    sensor: Sensor,
    /// Samples handed to a listener. For audio they are PCM samples.
    samples: u64,
    /// Samples thrown away because the listener was too far behind.
    dropped: u64,
}

impl Rig {
    /// Plugs in three devices per desk under `dir`, and then writes the config there.
    ///
    /// The scenario begins when a program first opens a device. `on_step` hears of each step,
    /// and is dropped early only if the devices fail.
    pub fn start(
        dir: &Path,
        desks: usize,
        seed: u64,
        scenario: &Scenario,
        on_step: impl FnMut(&Step) + Send + 'static,
    ) -> anyhow::Result<Self> {
        let folder = Folder::claim(dir)?;
        let mut plugs = Vec::new();
        for desk in 1..=desks {
            for sensor in Sensor::ALL {
                let mut plug = Plug::new(&folder, desk, sensor, seed)?;
                plug.connect(&scenario.steps[0])?;
                plugs.push(plug);
            }
        }
        let config = folder.write_config(desks, scenario.baseline_s)?;
        let (overrides, commands) = unbounded();
        let timeline = scenario.timeline();
        let thread = thread::Builder::new().name("simulate".into());
        let thread = thread.spawn(move || {
            let _claim = folder;
            play(&mut plugs, timeline, &commands, on_step)?;
            Ok(plugs.into_iter().map(|plug| plug.tally).collect())
        })?;
        Ok(Self {
            config,
            overrides: Some(overrides),
            thread: Some(thread),
        })
    }

    /// Plays `step` from now until the scenario's next step, whatever its own length.
    pub fn play(&self, step: Step) {
        if let Some(overrides) = &self.overrides {
            // If the thread has failed, `stop` says why.
            let _ = overrides.send(step);
        }
    }

    /// Unplugs everything and tells what was sent.
    pub fn stop(&mut self) -> anyhow::Result<Vec<Tally>> {
        self.overrides = None;
        self.thread.take().map_or(Ok(Vec::new()), |thread| {
            thread.join().expect("the devices' thread does not panic")
        })
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}

fn play(
    plugs: &mut [Plug],
    timeline: impl Iterator<Item = (f64, Step)>,
    overrides: &Receiver<Step>,
    mut on_step: impl FnMut(&Step),
) -> anyhow::Result<()> {
    let mut timeline = timeline.peekable();
    let (_, mut step) = timeline.next().expect("a scenario has a step");
    let mut began: Option<Instant> = None;
    let mut due = Instant::now();
    let mut bytes = Vec::new();
    for phase in (0..PERIODS_PER_AUDIO_BLOCK).cycle() {
        due = Instant::now().max(due + PERIOD);
        loop {
            match overrides.recv_deadline(due) {
                Ok(chosen) => step = chosen,
                Err(RecvTimeoutError::Timeout) => break,
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
        if began.is_none() && plugs.iter().any(Plug::is_listening) {
            began = Some(Instant::now());
            on_step(&step);
        }
        let elapsed_s = || began.map_or(0.0, |began| began.elapsed().as_secs_f64());
        let now_s = elapsed_s();
        while let Some((_, next)) = timeline.next_if(|(start_s, _)| *start_s <= now_s) {
            step = next;
            on_step(&step);
        }
        for (plug, turn) in plugs.iter_mut().zip(phase..) {
            if plug.kind == Kind::Serial || turn % PERIODS_PER_AUDIO_BLOCK == 0 {
                plug.connect(&step)?;
                plug.exchange(&step, elapsed_s(), &mut bytes);
            }
        }
    }
    unreachable!("the cycle has no end")
}

/// A device with its port.
struct Plug {
    desk: usize,
    kind: Kind,
    path: PathBuf,
    port: Option<Port>,
    device: Device,
    tally: Tally,
}

impl Plug {
    fn new(folder: &Folder, desk: usize, sensor: Sensor, seed: u64) -> io::Result<Self> {
        Ok(Self {
            desk,
            kind: match sensor {
                Sensor::Gsr => Kind::Pipe,
                Sensor::Eeg | Sensor::Ppg => Kind::Serial,
            },
            path: folder.vacate(desk, sensor)?,
            port: None,
            device: Device::new(sensor, seed, desk),
            tally: Tally {
                station: desk_name(desk),
                sensor,
                samples: 0,
                dropped: 0,
            },
        })
    }

    fn is_listening(&self) -> bool {
        self.port.as_ref().is_some_and(Port::is_listening)
    }

    /// Plugs or unplugs, as `step` says.
    fn connect(&mut self, step: &Step) -> anyhow::Result<()> {
        if step.fault(self.desk, self.tally.sensor) == Some(Fault::Unplugged) {
            self.port = None;
        } else if self.port.is_none() {
            let port = Port::plug(self.kind, self.path.clone());
            self.port = Some(port.with_context(|| {
                let path = self.path.display();
                format!("cannot create {path}; if files or ptys ran out, ask for fewer stations")
            })?);
        }
        Ok(())
    }

    fn exchange(&mut self, step: &Step, elapsed_s: f64, bytes: &mut Vec<u8>) {
        if let Some(port) = &mut self.port {
            self.device.receive(port.receive(&mut [0; 256]));
        }
        bytes.clear();
        let samples = self.device.advance(elapsed_s, step, bytes);
        if let Some(port) = &mut self.port {
            if port.send(bytes) {
                self.tally.samples += samples;
            } else if port.is_listening() {
                self.tally.dropped += samples;
            }
        }
    }
}
