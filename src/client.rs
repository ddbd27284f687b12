//! A client of the daemon's socket.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, bail};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::UnixStream;

use crate::protocol::{Command, Message, Reply, Request};

/// One connection. It starts out subscribed to every station's `state`.
pub struct Client {
    lines: Lines<BufReader<UnixStream>>,
}

impl Client {
    /// Connects, or says why that failed and what to do.
    pub async fn connect(socket: &Path) -> anyhow::Result<Self> {
        let error = match UnixStream::connect(socket).await {
            Ok(stream) => {
                return Ok(Self {
                    lines: BufReader::new(stream).lines(),
                });
            }
            Err(error) => error,
        };
        let socket = socket.display();
        match error.kind() {
            ErrorKind::NotFound | ErrorKind::ConnectionRefused => {
                bail!(
                    "no daemon listens at {socket}; start `cogflow run`, or name its socket with --socket"
                )
            }
            ErrorKind::PermissionDenied => bail!(
                "you may not connect to {socket}; run as the daemon's user, or join the group in its [access] table"
            ),
            _ => bail!("cannot connect to {socket}: {error}"),
        }
    }

    /// The next line, or `None` once the daemon has gone. Cancel safe.
    pub async fn next_line(&mut self) -> anyhow::Result<Option<String>> {
        match self.lines.next_line().await {
            Err(error) if error.kind() == ErrorKind::ConnectionReset => Ok(None),
            line => line.context("cannot read from the daemon"),
        }
    }

    /// The next message, or `None` once the daemon has gone. Cancel safe.
    pub async fn next_message(&mut self) -> anyhow::Result<Option<Message>> {
        let line = self.next_line().await?;
        let message = line.map(|line| serde_json::from_str(&line)).transpose();
        message.context("cannot understand the daemon; is it another release of cogflow?")
    }

    /// Sends a request without waiting for its reply.
    pub async fn send(&mut self, station: Option<&str>, command: Command) -> anyhow::Result<()> {
        let request = Request {
            id: 1.into(),
            station: station.map(Into::into),
            session: None,
            command,
        };
        let line = serde_json::to_string(&request)? + "\n";
        // Flattened, or a broken pipe would pass for closed output and end the command quietly.
        (self.lines.get_mut().write_all(line.as_bytes()).await)
            .map_err(|error| anyhow::anyhow!("cannot write to the daemon: {error}"))
    }

    /// Sends a request and skips messages until its reply. A refusal is an error.
    pub async fn request(
        &mut self,
        station: Option<&str>,
        command: Command,
    ) -> anyhow::Result<Reply> {
        self.send(station, command).await?;
        while let Some(message) = self.next_message().await? {
            if let Message::Reply(reply) = message {
                return match reply.error {
                    Some(error) => bail!(error),
                    None => Ok(*reply),
                };
            }
        }
        bail!("the daemon closed the connection without a reply")
    }
}
