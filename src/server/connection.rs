//! One client, from its greeting until it goes.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use futures_util::StreamExt;
use futures_util::future::join_all;
use serde_json::Value;
use tokio::io::Interest;
use tokio::net::UnixStream;
use tokio::net::unix::OwnedReadHalf;
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead};

use super::access::Rights;
use super::hub::Subscriber;
use super::{Answer, Call, Hub};
use crate::protocol::{
    Code, Command, Details, MAX_REQUEST_BYTES, Message, Refusal, Reply, Request,
};

/// A task that logs every frame of a fast display stays below this.
const REQUESTS_PER_S: f64 = 500.0;
const REQUEST_BURST: f64 = 5000.0;
/// A long line counts as one request for each this many bytes, which bounds what reaches the disk.
const BYTES_PER_REQUEST: f64 = 1024.0;
/// Replies that a client may leave unread before its requests wait too.
const MAX_UNREAD_REPLIES: u32 = 64;
const DISK_PATIENCE: Duration = Duration::from_secs(3);
const HANG_UP_CHECK: Duration = Duration::from_secs(1);

struct Connection {
    subscriber: Arc<Subscriber>,
    rights: Rights,
    hub: Arc<Hub>,
    calls: Sender<Call>,
}

pub(super) async fn serve(
    stream: UnixStream,
    rights: Option<Rights>,
    hub: Arc<Hub>,
    calls: Sender<Call>,
) {
    // Until tokio has seen that the socket is writable, it would hold back the first lines.
    if stream.writable().await.is_err() {
        return;
    }
    let (requests, socket) = stream.into_split();
    let subscriber = Arc::new(Subscriber::new(socket, &hub));
    let admitted = rights
        .ok_or_else(|| {
            Code::Forbidden.because("name your group under [access] in the daemon's config")
        })
        .and_then(|rights| hub.join(&subscriber).map(|()| rights));
    match admitted {
        Ok(rights) => {
            let connection = Connection {
                subscriber,
                rights,
                hub,
                calls,
            };
            tokio::select! {
                () = connection.read_requests(requests) => {}
                () = connection.write_backlog() => {}
            }
        }
        Err(refusal) => reply(&subscriber, Value::Null, Err(refusal), None),
    }
}

impl Connection {
    /// A failed write does not end the connection: a script may send requests and leave at once.
    async fn write_backlog(&self) {
        while self.subscriber.flush().await.is_ok() {
            self.subscriber.backlog.notified().await;
        }
        self.hub.leave(&self.subscriber);
        std::future::pending::<()>().await;
    }

    async fn read_requests(&self, requests: OwnedReadHalf) {
        let codec =
            AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), MAX_REQUEST_BYTES);
        let mut lines = FramedRead::with_capacity(requests, codec, 256);
        let (mut allowance, mut last) = (REQUEST_BURST, Instant::now());
        for count in (1..=MAX_UNREAD_REPLIES).cycle() {
            let line = match lines.next().await {
                Some(Ok(line)) => line,
                Some(Err(AnyDelimiterCodecError::MaxChunkLengthExceeded)) => {
                    let limit = format!("a request holds {MAX_REQUEST_BYTES} bytes at most");
                    return reply(
                        &self.subscriber,
                        Value::Null,
                        Err(Code::LineTooLong.because(limit)),
                        None,
                    );
                }
                Some(Err(_)) => return,
                None => break,
            };
            let rested = std::mem::replace(&mut last, Instant::now()).elapsed();
            allowance = REQUEST_BURST.min(allowance + rested.as_secs_f64() * REQUESTS_PER_S);
            allowance -= 1.0 + line.len() as f64 / BYTES_PER_REQUEST;
            if allowance < 0.0 {
                let limit = format!("send {REQUESTS_PER_S} requests a second at most");
                return reply(
                    &self.subscriber,
                    Value::Null,
                    Err(Code::RateLimited.because(limit)),
                    None,
                );
            }
            if !line.trim_ascii().is_empty() {
                self.handle(&line).await;
            }
            if count == MAX_UNREAD_REPLIES {
                let _ = self.subscriber.flush().await;
                // Buffered lines would otherwise keep the drivers waiting.
                tokio::task::yield_now().await;
            }
        }

        // The client has closed its sending half, and may still be listening.
        let socket = &self.subscriber.socket;
        while socket
            .ready(Interest::WRITABLE)
            .await
            .is_ok_and(|ready| !ready.is_write_closed())
        {
            sleep(HANG_UP_CHECK).await;
        }
    }

    async fn handle(&self, line: &[u8]) {
        let (id, answer) = match Request::parse(line) {
            Ok(request) => (request.id.clone(), self.answer(request).await),
            Err((id, refusal)) => (id, Err(refusal)),
        };
        let Answer {
            result,
            warning,
            disk,
        } = answer.unwrap_or_else(|refusal| Err(refusal).into());
        let warning = match timeout(DISK_PATIENCE, join_all(disk)).await {
            Ok(warnings) => warnings.into_iter().flatten().flatten().next().or(warning),
            Err(_) => Some("the disk is slow; the recording waits in memory".into()),
        };
        reply(&self.subscriber, id, result, warning);
    }

    async fn answer(&self, request: Request) -> Result<Answer, Refusal> {
        let Request {
            station,
            session,
            command,
            ..
        } = request;
        self.rights.check(&command)?;
        let station = match command {
            Command::Subscribe { topics, stations } => {
                let stations = stations.or(station.map(|name| vec![name]));
                self.hub
                    .subscribe(&self.subscriber, topics, stations.as_deref())?;
                return Ok(Ok(Details::Done {}).into());
            }
            Command::Status {} if station.is_none() => None,
            _ => Some(self.hub.station(station.as_deref())?),
        };
        let busy = || Code::Busy.because("the daemon cannot take requests now");
        let (answer, answered) = oneshot::channel();
        self.calls
            .try_send(Call {
                station,
                session,
                command,
                answer,
            })
            .map_err(|_| busy())?;
        answered.await.map_err(|_| busy())
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.hub.leave(&self.subscriber);
    }
}

fn reply(
    subscriber: &Subscriber,
    id: Value,
    result: Result<Details, Refusal>,
    warning: Option<String>,
) {
    let line = Message::Reply(Box::new(Reply::new(id, result, warning))).to_line();
    subscriber.send([line.into()], false);
}
