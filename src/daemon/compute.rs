//! The compute thread: ticks every station once a second, and answers requests in between.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use cogflow_drivers::Moment;
use crossbeam_channel::{Receiver, select_biased};
use sd_notify::NotifyState;

use super::memo::MemoKeeper;
use super::station::{Shared, Station};
use crate::protocol::{Command, DaemonStatus, Details, EndReason, Event};
use crate::server::{Answer, Call};
use crate::station::Timeline;

const TICK: Duration = Duration::from_secs(1);
/// The rings are emptied this long before a tick, which leaves the tick itself little to do.
const HEAD_START_S: f64 = 0.002;
/// Ticks that are later than this are not made up for: the machine was suspended.
const MAX_LATE_S: f64 = 3.0;
/// NTP slews both clocks alike, so any larger change between them is a step.
const CLOCK_STEP_S: f64 = 0.1;

pub(super) struct Compute {
    stations: Vec<Station>,
    shared: Arc<Shared>,
    memo: MemoKeeper,
    next_tick: Moment,
    clocks: Timeline,
}

impl Compute {
    pub fn new(stations: Vec<Station>, shared: Arc<Shared>, memo: MemoKeeper) -> Self {
        Self {
            stations,
            next_tick: shared.started.origin + TICK,
            clocks: shared.started,
            shared,
            memo,
        }
    }

    /// Runs until `stop` disconnects, then ends every session.
    pub fn run(mut self, calls: &Receiver<Call>, stop: &Receiver<()>) {
        // By default the kernel may wake a thread 50 µs late.
        let _ = rustix::thread::set_current_timer_slack(NonZero::new(1));
        loop {
            self.update_memo();
            let idle_s = self.next_tick.seconds_since(Moment::now()) - HEAD_START_S;
            let Ok(idle) = Duration::try_from_secs_f64(idle_s) else {
                self.tick();
                continue;
            };
            select_biased! {
                recv(stop) -> _ => break,
                recv(calls) -> call => match call {
                    Ok(call) => self.answer(call),
                    Err(_) => break,
                },
                default(idle) => {}
            }
        }
        for station in &mut self.stations {
            station.end(Moment::now(), EndReason::Shutdown);
        }
    }

    fn tick(&mut self) {
        self.stations.iter_mut().for_each(Station::drain);
        let early_s = self.next_tick.seconds_since(Moment::now());
        if let Ok(early) = Duration::try_from_secs_f64(early_s) {
            std::thread::sleep(early);
        } else if -early_s > MAX_LATE_S {
            #[expect(
                clippy::cast_possible_truncation,
                clippy::cast_sign_loss,
                reason = "it is positive"
            )]
            self.skip(-early_s as u32);
        }

        let at = self.next_tick;
        let mut lines = Vec::new();
        for station in &mut self.stations {
            station.tick(at, &mut lines);
        }
        self.shared.hub.publish(&lines);
        for station in &mut self.stations {
            station.after_tick(at);
        }
        self.next_tick = at + TICK;
        self.check_wall_clock();
        super::notify(NotifyState::Watchdog);
    }

    fn skip(&mut self, seconds: u32) {
        tracing::warn!(
            "no states for {seconds} s: the machine was suspended or the daemon stopped"
        );
        self.next_tick = self.next_tick + TICK * seconds;
        for station in &mut self.stations {
            station.pause(self.next_tick, seconds);
        }
    }

    fn check_wall_clock(&mut self) {
        let now = timeline_now();
        let step_s =
            now.origin_unix_s() - std::mem::replace(&mut self.clocks, now).unix_s(now.origin);
        if step_s.abs() > CLOCK_STEP_S {
            tracing::warn!(
                "the wall clock moved by {step_s:+.3} s; running sessions keep their own time"
            );
            for station in &mut self.stations {
                station.log(now.origin, Event::ClockStep { step_s });
            }
        }
    }

    fn answer(&mut self, call: Call) {
        // A session that begins now must not begin after its first tick.
        let now = Moment::now().min(self.next_tick);
        let mut answer: Answer = match (call.station, call.command) {
            (only, Command::Status {}) | (only @ None, _) => Ok(self.status(now, only)).into(),
            (Some(index), command) => {
                self.stations[index].answer(now, call.session.as_deref(), command)
            }
        };
        // A crash just after the reply must not undo a start or a stop.
        if !answer.disk.is_empty() {
            self.update_memo();
            answer.disk.push(self.memo.confirm());
        }
        let _ = call.answer.send(answer);
    }

    fn status(&self, now: Moment, only: Option<usize>) -> Details {
        let stations = only.map_or(&self.stations[..], |index| &self.stations[index..=index]);
        Details::Status(DaemonStatus {
            uptime_s: self.shared.started.elapsed_s(now),
            clients: self.shared.hub.clients(),
            data_dir: self.shared.data_dir.display().to_string(),
            free_bytes: self.shared.space.free_bytes.load(Relaxed),
            stations: stations.iter().map(Station::status).collect(),
        })
    }

    fn update_memo(&mut self) {
        for station in &mut self.stations {
            if let Some(standing) = station.take_standing() {
                self.memo.update(station.name(), standing);
            }
        }
    }
}

/// Reads both clocks. A try that the scheduler interrupted would look like a step of one of them.
pub(super) fn timeline_now() -> Timeline {
    let read = |_| {
        let origin = Moment::now();
        let wall = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let origin_unix_ns = wall.as_nanos().try_into().unwrap_or(u64::MAX);
        (
            Moment::now().as_nanos() - origin.as_nanos(),
            Timeline {
                origin,
                origin_unix_ns,
            },
        )
    };
    (0..3)
        .map(read)
        .min_by_key(|&(took_ns, _)| took_ns)
        .expect("there are three")
        .1
}

/// A timeline that starts at `origin`, by the wall clock as it is now.
pub(super) fn timeline_at(origin: Moment) -> Timeline {
    Timeline {
        origin,
        origin_unix_ns: timeline_now().unix_ns(origin),
    }
}
