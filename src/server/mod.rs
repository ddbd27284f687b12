//! The Unix socket: who may connect, what they are sent, and how their requests get answered.

mod access;
mod connection;
mod hub;
mod listener;
mod outbox;

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

pub use access::Access;
pub use hub::{Hub, Line};
pub use listener::Listener;
use tokio::sync::oneshot;

use crate::protocol::{Code, Command, Details, Refusal};

/// Out of descriptors, `accept` fails at once for as long as a client is waiting.
const ACCEPT_RETRY: Duration = Duration::from_millis(100);
const SPARE: &str = "/dev/null";

/// A request for whatever stands behind the socket: the daemon or a replay.
pub struct Call {
    /// The station's index. Only `status` can come without one.
    pub station: Option<usize>,
    /// The session that the client means.
    pub session: Option<String>,
    /// What to do; never `subscribe`.
    pub command: Command,
    /// Where the answer goes.
    pub answer: oneshot::Sender<Answer>,
}

/// The answer to a [`Call`].
pub struct Answer {
    /// What came of it.
    pub result: Result<Details, Refusal>,
    /// What the sender should know, although the command was carried out.
    pub warning: Option<String>,
    /// Writes to the disk that the reply waits a moment for. Each may have a warning to add.
    pub disk: Vec<oneshot::Receiver<Option<String>>>,
}

impl From<Result<Details, Refusal>> for Answer {
    fn from(result: Result<Details, Refusal>) -> Self {
        Self {
            result,
            warning: None,
            disk: Vec::new(),
        }
    }
}

/// A bounded queue of calls. A connection has one under way at most, so there is room for all.
pub fn calls() -> (
    crossbeam_channel::Sender<Call>,
    crossbeam_channel::Receiver<Call>,
) {
    crossbeam_channel::bounded(hub::MAX_CLIENTS)
}

/// Refuses a call that names a session other than the running one.
pub fn check_session(meant: Option<&str>, running: Option<&str>) -> Result<(), Refusal> {
    match meant {
        Some(meant) if Some(meant) != running => {
            Err(Code::WrongSession.because(format!("{meant:?} is not the running session")))
        }
        _ => Ok(()),
    }
}

/// Serves clients for ever. Dropping the future closes every connection and removes the socket.
pub async fn serve(listener: Listener, hub: Arc<Hub>, calls: crossbeam_channel::Sender<Call>) {
    let mut connections = tokio::task::JoinSet::new();
    let mut is_failing = false;
    // Out of descriptors, giving this one up lets a client be turned away and not left waiting.
    let mut spare = File::open(SPARE).ok();
    loop {
        match listener.accept().await {
            Ok((stream, rights)) => {
                spare = spare.or_else(|| File::open(SPARE).ok());
                if spare.is_none() {
                    drop(stream);
                    spare = File::open(SPARE).ok();
                    continue;
                }
                is_failing = false;
                connections.spawn(connection::serve(
                    stream,
                    rights,
                    hub.clone(),
                    calls.clone(),
                ));
            }
            Err(error) => {
                if !std::mem::replace(&mut is_failing, true) {
                    tracing::warn!("cannot accept clients for now: {error}");
                }
                if spare.take().is_none() {
                    tokio::time::sleep(ACCEPT_RETRY).await;
                }
            }
        }
        while connections.try_join_next().is_some() {}
    }
}
