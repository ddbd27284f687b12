//! Fans messages out to subscribers. Publishing never waits for one of them.

use std::sync::{Arc, Mutex, MutexGuard, RwLock};
use std::time::Duration;

use tokio::net::unix::OwnedWriteHalf;
use tokio::sync::Notify;

use super::outbox::Outbox;
use crate::protocol::{self, Code, Hello, Message, Refusal, Source, Topic};

/// With a descriptor each, they leave room for devices and files under the usual limit of 1024.
pub(super) const MAX_CLIENTS: usize = 512;
const POISONED: &str = "a panic aborts the process";

/// The subscribers of one socket.
pub struct Hub {
    stations: Vec<String>,
    hello: Arc<[u8]>,
    latest_states: Mutex<Vec<Option<Arc<[u8]>>>>,
    subscriptions: RwLock<Vec<Subscription>>,
}

/// A message, serialised once for all who get it.
pub struct Line {
    station: usize,
    topic: Option<Topic>,
    /// The JSON and its newline.
    pub bytes: Arc<[u8]>,
}

struct Subscription {
    subscriber: Arc<Subscriber>,
    topics: Vec<Topic>,
    /// By station index.
    stations: Vec<bool>,
}

/// The sending side of a connection.
pub(super) struct Subscriber {
    pub socket: OwnedWriteHalf,
    outbox: Mutex<Outbox>,
    /// Tells the connection's task that lines are left over, or that writing failed.
    pub backlog: Notify,
}

impl Hub {
    /// A hub for the named stations.
    pub fn new(source: Source, stations: Vec<String>) -> Self {
        let hello = Message::Hello(Hello {
            protocol: protocol::VERSION,
            version: env!("CARGO_PKG_VERSION").into(),
            source,
            stations: stations.clone(),
        });
        Self {
            hello: hello.to_line().into(),
            latest_states: Mutex::new(vec![None; stations.len()]),
            stations,
            subscriptions: RwLock::default(),
        }
    }

    /// Sends each subscriber its share of `lines`, from this thread, in one write where it fits.
    pub fn publish(&self, lines: &[Line]) {
        let subscriptions = self.subscriptions.read().expect(POISONED);
        for subscription in subscriptions.iter() {
            let wanted = lines
                .iter()
                .filter(|line| subscription.wants(line.station, line.topic));
            let mut wanted = wanted.map(|line| line.bytes.clone()).peekable();
            if wanted.peek().is_some() {
                subscription.subscriber.send(wanted, true);
            }
        }
        for line in lines.iter().filter(|line| line.topic == Some(Topic::State)) {
            self.latest_states.lock().expect(POISONED)[line.station] = Some(line.bytes.clone());
        }
    }

    /// Keeps a station's latest state from newcomers, once it is of a session that has ended.
    pub fn forget_state(&self, station: usize) {
        self.latest_states.lock().expect(POISONED)[station] = None;
    }

    /// Whether it is worth making a message.
    pub fn is_wanted(&self, station: usize, topic: Topic) -> bool {
        let subscriptions = self.subscriptions.read().expect(POISONED);
        subscriptions
            .iter()
            .any(|subscription| subscription.wants(station, Some(topic)))
    }

    /// The number of connections.
    pub fn clients(&self) -> usize {
        self.subscriptions.read().expect(POISONED).len()
    }

    /// The number of connections that have lines waiting.
    pub fn clients_behind(&self) -> usize {
        let subscriptions = self.subscriptions.read().expect(POISONED);
        subscriptions
            .iter()
            .filter(|entry| !entry.subscriber.outbox().is_empty())
            .count()
    }

    /// Gives clients up to `patience` to take their last lines.
    pub async fn drain(&self, patience: Duration) {
        let drained = async {
            while self.clients_behind() > 0 {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        let _ = tokio::time::timeout(patience, drained).await;
    }

    /// The index of a station, which need not be named when there is only one.
    pub(super) fn station(&self, name: Option<&str>) -> Result<usize, Refusal> {
        let problem = match name {
            None if self.stations.len() == 1 => return Ok(0),
            None => "name the station, with `station` or --station".into(),
            Some(name) => match self.stations.iter().position(|known| known == name) {
                Some(index) => return Ok(index),
                None => format!("there is no station {name:?}"),
            },
        };
        Err(Code::UnknownStation.because(format!(
            "{problem}; choose from {}",
            self.stations.join(", ")
        )))
    }

    /// Greets a client and subscribes it to every state.
    pub(super) fn join(&self, subscriber: &Arc<Subscriber>) -> Result<(), Refusal> {
        let mut subscriptions = self.subscriptions.write().expect(POISONED);
        if subscriptions.len() >= MAX_CLIENTS {
            return Err(
                Code::Busy.because(format!("the daemon has {MAX_CLIENTS} clients; close one"))
            );
        }
        subscriber.send([self.hello.clone()], false);
        subscriber.send(
            self.latest_states
                .lock()
                .expect(POISONED)
                .iter()
                .flatten()
                .cloned(),
            true,
        );
        subscriptions.push(Subscription {
            subscriber: subscriber.clone(),
            topics: vec![Topic::State],
            stations: vec![true; self.stations.len()],
        });
        Ok(())
    }

    pub(super) fn subscribe(
        &self,
        subscriber: &Arc<Subscriber>,
        mut topics: Vec<Topic>,
        names: Option<&[String]>,
    ) -> Result<(), Refusal> {
        let mut stations = vec![names.is_none(); self.stations.len()];
        for name in names.unwrap_or_default() {
            stations[self.station(Some(name))?] = true;
        }
        topics.sort_by_key(|&topic| topic as u8);
        topics.dedup();
        let mut subscriptions = self.subscriptions.write().expect(POISONED);
        if let Some(entry) = subscriptions
            .iter_mut()
            .find(|entry| Arc::ptr_eq(&entry.subscriber, subscriber))
        {
            (entry.topics, entry.stations) = (topics, stations);
        }
        Ok(())
    }

    pub(super) fn leave(&self, subscriber: &Arc<Subscriber>) {
        let mut subscriptions = self.subscriptions.write().expect(POISONED);
        subscriptions.retain(|entry| !Arc::ptr_eq(&entry.subscriber, subscriber));
    }
}

impl Line {
    /// Serialises a message about the station with this index.
    pub fn new(station: usize, message: &Message) -> Self {
        Self {
            station,
            topic: message.topic(),
            bytes: message.to_line().into(),
        }
    }
}

impl Subscription {
    fn wants(&self, station: usize, topic: Option<Topic>) -> bool {
        self.stations[station] && topic.is_some_and(|topic| self.topics.contains(&topic))
    }
}

impl Subscriber {
    pub fn new(socket: OwnedWriteHalf, hub: &Hub) -> Self {
        Self {
            socket,
            outbox: Mutex::new(Outbox::new(hub.stations.len())),
            backlog: Notify::new(),
        }
    }

    pub fn send(&self, lines: impl IntoIterator<Item = Arc<[u8]>>, may_drop: bool) {
        let mut outbox = self.outbox();
        for line in lines {
            outbox.push(line, may_drop);
        }
        // The task meets a failed write again, and closes the connection.
        let _ = outbox.flush(|slices| self.socket.try_write_vectored(slices));
        if !outbox.is_empty() {
            self.backlog.notify_one();
        }
    }

    /// Sends all that is waiting, however long the client takes.
    pub async fn flush(&self) -> std::io::Result<()> {
        while !self.outbox().is_empty() {
            self.socket.writable().await?;
            self.outbox()
                .flush(|slices| self.socket.try_write_vectored(slices))?;
        }
        Ok(())
    }

    fn outbox(&self) -> MutexGuard<'_, Outbox> {
        self.outbox.lock().expect(POISONED)
    }
}
