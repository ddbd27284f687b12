//! Carries messages from the socket to the outlets, and markers from the inlets to the socket.

use std::collections::{HashMap, VecDeque};
use std::path::Path;

use anyhow::{Result, bail};
use tokio::sync::mpsc;

use super::clock::StationClock;
use super::inlet::{self, Marker};
use super::outlets::Outlets;
use super::{Config, Content};
use crate::client::Client;
use crate::protocol::{Command, Message, Topic};

/// Beyond this the inlets keep markers in their own buffers.
const WAITING_MARKERS: usize = 64;

pub async fn run(config: &Config, socket: &Path) -> Result<()> {
    let mut client = Client::connect(socket).await?;
    let Some(Message::Hello(hello)) = client.next_message().await? else {
        bail!("the daemon sent no greeting");
    };
    let mut topics = vec![Topic::State, Topic::Events];
    topics.extend(
        config
            .publish
            .contains(&Content::Signals)
            .then_some(Topic::Samples),
    );
    client
        .request(
            None,
            Command::Subscribe {
                topics,
                stations: None,
            },
        )
        .await?;

    let (sender, mut markers) = mpsc::channel(WAITING_MARKERS);
    for source in &config.markers {
        match &source.station {
            Some(station) if !hello.stations.contains(station) => tracing::error!(
                "LSL markers of {:?} are not recorded: there is no station {station:?}; name one of {:?}",
                source.stream,
                hello.stations
            ),
            _ => inlet::spawn(source.clone(), sender.clone())?,
        }
    }

    let mut bridge = Bridge {
        outlets: Outlets::new(&config.publish),
        clocks: (hello.stations.into_iter())
            .map(|name| (name, StationClock::default()))
            .collect(),
        unanswered: VecDeque::new(),
        last_refusal: HashMap::new(),
    };
    loop {
        tokio::select! {
            message = client.next_message() => match message? {
                Some(message) => bridge.handle(message),
                None => return Ok(()),
            },
            // One marker at a time, so that a flood cannot fill the daemon's queues.
            Some(marker) = markers.recv(), if bridge.unanswered.is_empty() => {
                bridge.record(&marker, &mut client).await?;
            }
        }
    }
}

struct Bridge {
    outlets: Outlets,
    clocks: HashMap<String, StationClock>,
    /// The station of each mark that awaits its reply.
    unanswered: VecDeque<String>,
    last_refusal: HashMap<String, Option<String>>,
}

impl Bridge {
    fn handle(&mut self, message: Message) {
        match message {
            Message::Samples(samples) => {
                let start = self.clocks[&samples.station].lsl_s(samples.t);
                self.outlets.push_samples(&samples, start);
            }
            Message::State(state) => {
                self.outlets
                    .push_state(&state, self.clocks[&state.station].lsl_s(state.t));
            }
            Message::Event(message) => {
                self.clocks
                    .entry(message.station)
                    .or_default()
                    .follow(&message.event);
            }
            Message::Reply(reply) => {
                let station = self.unanswered.pop_front().unwrap_or_default();
                let before = self
                    .last_refusal
                    .insert(station.clone(), reply.error.clone());
                if let Some(error) = reply
                    .error
                    .filter(|error| before.flatten().as_ref() != Some(error))
                {
                    tracing::warn!("{station}: LSL markers are not being recorded: {error}");
                }
            }
            Message::Missed { count } => {
                tracing::warn!("the LSL outlets fell behind and missed {count} messages");
            }
            Message::Hello(_) | Message::Change(_) | Message::Beat(_) => {}
        }
    }

    async fn record(&mut self, marker: &Marker, client: &mut Client) -> Result<()> {
        for (station, clock) in &self.clocks {
            if marker
                .station
                .as_ref()
                .is_none_or(|wanted| wanted == station)
            {
                let mark = Command::Mark {
                    label: marker.label.clone(),
                    t: Some(clock.unix_s(marker.lsl_s)),
                    data: Some(marker.data.clone()),
                };
                client.send(Some(station), mark).await?;
                self.unanswered.push_back(station.clone());
            }
        }
        Ok(())
    }
}
