//! A socket client that shares no code with the product.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Instant;

use serde_json::Value;

use super::{PATIENCE, eventually};

pub struct Client {
    pub stream: BufReader<UnixStream>,
    /// Every line read so far, as it came.
    pub lines: Vec<String>,
}

impl Client {
    /// Waits for the socket to accept.
    pub fn connect(socket: &Path) -> Self {
        let stream = eventually("the socket", || UnixStream::connect(socket).ok());
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self {
            stream: BufReader::new(stream),
            lines: Vec::new(),
        }
    }

    /// The next message, or `None` once the daemon has closed the connection.
    pub fn receive(&mut self) -> Option<Value> {
        let mut line = String::new();
        if self.stream.read_line(&mut line).ok()? == 0 {
            return None;
        }
        let message = serde_json::from_str(&line).unwrap();
        self.lines.push(line.trim_end().to_owned());
        Some(message)
    }

    /// Skips messages until one of type `kind` satisfies `wanted`.
    #[track_caller]
    pub fn wait_for(&mut self, kind: &str, mut wanted: impl FnMut(&Value) -> bool) -> Value {
        let start = Instant::now();
        while start.elapsed() < PATIENCE
            && let Some(message) = self.receive()
        {
            if message["type"] == kind && wanted(&message) {
                return message;
            }
        }
        panic!(
            "no such {kind} came; the last line was {:?}",
            self.lines.last()
        );
    }

    pub fn send_line(&mut self, line: &str) {
        writeln!(self.stream.get_mut(), "{line}").unwrap();
    }

    /// Sends a request and gives its reply, whether or not it is `ok`.
    #[track_caller]
    pub fn try_request(&mut self, request: &Value) -> Value {
        self.send_line(&request.to_string());
        self.wait_for("reply", |_| true)
    }

    #[track_caller]
    pub fn request(&mut self, request: &Value) -> Value {
        let reply = self.try_request(request);
        assert_eq!(reply["ok"], true, "{request} got {reply}");
        reply
    }
}
