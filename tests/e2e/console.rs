//! The console's server, through a hand-written HTTP and WebSocket client. Its pages are tested
//! in a browser by checks/browser.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::support::{Daemon, PATIENCE, eventually};

const STATION: &str =
    "[[station]]\nname = 'desk'\neeg = { driver = 'thinkgear', port = 'absent' }\n";
const UPGRADE: &str = "Connection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
    Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n";

struct Console {
    daemon: Daemon,
    host: String,
    token: String,
    _folder: TempDir,
}

struct Response {
    status: u16,
    head: String,
    stream: BufReader<TcpStream>,
}

impl Console {
    fn start(settings: &str) -> Self {
        let folder = tempdir().unwrap();
        let daemon = Daemon::start(folder.path(), &format!("{STATION}[console]\n{settings}"));
        let file = folder.path().join("cogflow.sock.console");
        let address = eventually("the address", || fs::read_to_string(&file).ok());
        let (host, token) = address.trim().split_once("/#token=").unwrap();
        Self {
            daemon,
            host: host.strip_prefix("http://").unwrap().into(),
            token: token.into(),
            _folder: folder,
        }
    }

    fn get_as(&self, host: &str, path: &str, headers: &str) -> Response {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        write!(
            stream,
            "GET {path} HTTP/1.1\r\nHost: {host}\r\n{headers}\r\n"
        )
        .unwrap();
        let (mut stream, mut head) = (BufReader::new(stream), String::new());
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(stream.read_line(&mut head).unwrap(), 0);
        }
        let status = head.split(' ').nth(1).unwrap().parse().unwrap();
        Response {
            status,
            head,
            stream,
        }
    }

    fn get(&self, path: &str) -> Response {
        self.get_as(&self.host, path, "")
    }

    fn websocket(&self, headers: &str) -> Response {
        let path = format!("/ws?token={}", self.token);
        self.get_as(&self.host, &path, &format!("{UPGRADE}{headers}"))
    }
}

impl Response {
    /// Begins a text frame, whose mask of zeros leaves the payload as it is.
    fn announce(&mut self, length: usize) {
        let frame = [&[0x81, 0xFF], &(length as u64).to_be_bytes()[..], &[0; 4]].concat();
        self.stream.get_mut().write_all(&frame).unwrap();
    }

    fn receive(&mut self) -> Option<Value> {
        let mut read = |count| {
            let mut bytes = vec![0; count];
            self.stream.read_exact(&mut bytes).ok().map(|()| bytes)
        };
        let length = match read(2)?[..] {
            [0x81, 126] => u16::from_be_bytes(read(2)?.try_into().unwrap()),
            [0x81, short] => short.into(),
            _ => return None,
        };
        Some(serde_json::from_slice(&read(length.into())?).unwrap())
    }
}

#[test]
fn a_websocket_speaks_the_sockets_protocol() {
    let console = Console::start("port = 0");
    let mut page = console.websocket("");
    assert_eq!(page.receive().unwrap()["type"], "hello");

    let request = format!(
        "{:#}",
        json!({"id": 7, "cmd": "start_session", "participant": "p01"})
    );
    page.announce(request.len());
    page.stream.get_mut().write_all(request.as_bytes()).unwrap();
    let reply = std::iter::from_fn(|| page.receive()).find(|message| message["type"] == "reply");
    assert_eq!(reply.unwrap()["id"], 7);
    console
        .daemon
        .connect()
        .wait_for("state", |state| state["participant"] == "p01");

    page.announce(64 * 1024 + 1);
    eventually("an over-long message to close the connection", || {
        page.receive().is_none().then_some(())
    });
}

#[test]
fn data_needs_the_token_a_loopback_host_and_a_known_origin() {
    let console = Console::start("port = 0\nallowed_origins = ['https://tutor.example']");
    let (host, token) = (&console.host, &console.token);
    assert!(host.starts_with("127.0.0.1:"));
    for query in [
        "",
        "?token=",
        &format!("?token={}", &token[1..]),
        &format!("?token={token}0"),
    ] {
        assert_eq!(
            console.get_as(host, &format!("/ws{query}"), UPGRADE).status,
            401
        );
        assert_eq!(console.get(&format!("/study.json{query}")).status, 401);
    }
    assert_eq!(
        console.get(&format!("/study.json?token={token}")).status,
        200
    );

    for (name, status) in [("localhost", 101), ("rebound.example", 403)] {
        let other = host.replace("127.0.0.1", name);
        assert_eq!(
            console
                .get_as(&other, &format!("/ws?token={token}"), UPGRADE)
                .status,
            status
        );
    }
    for (origin, status) in [
        (format!("http://{host}").as_str(), 101),
        ("https://tutor.example", 101),
        ("https://tutor.example.net", 403),
        ("http://127.0.0.1:1", 403),
        ("null", 403),
    ] {
        let response = console.websocket(&format!("Origin: {origin}\r\n"));
        assert_eq!(response.status, status, "{origin}");
    }
}

#[test]
fn every_asset_is_embedded_and_served_under_the_policy() {
    let console = Console::start("port = 0");
    let assets = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/console/assets");
    for folder in ["operator", "common", "study"] {
        for file in fs::read_dir(assets.join(folder))
            .unwrap()
            .map(Result::unwrap)
        {
            if file.path().extension().unwrap() == "ts" {
                continue;
            }
            let response = console.get(&format!("/{folder}/{}", file.file_name().display()));
            assert!(
                response
                    .head
                    .contains("content-security-policy: default-src 'none'")
            );
            let body = std::io::read_to_string(response.stream).unwrap();
            assert_eq!(body, fs::read_to_string(file.path()).unwrap());
        }
    }
    assert_eq!(console.get("/../Cargo.toml").status, 404);
}

#[test]
fn websockets_are_bounded_and_a_closed_one_frees_its_place() {
    let console = Console::start("port = 0");
    let mut pages: Vec<_> = (0..80).map(|_| console.websocket("")).collect();
    assert!(pages.iter().all(|page| page.status == 101));
    assert_eq!(console.websocket("").status, 503);
    pages.pop();
    eventually("a free place", || {
        (console.websocket("").status == 101).then_some(())
    });
}

#[test]
fn a_taken_port_costs_neither_the_console_nor_the_recording() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let console = Console::start(&format!("port = {}", address.port()));
    assert_ne!(console.host, address.to_string());
    assert_eq!(console.get("/").status, 200);

    let mut client = console.daemon.connect();
    client.request(&json!({"id": 1, "cmd": "start_session", "participant": "p01"}));
    client.wait_for("state", |state| state["recording"] == "on");
    assert!(console.daemon.log().contains("is taken"));
}
