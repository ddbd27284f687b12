//! One WebSocket message for each line of the daemon's socket, both ways.

use std::io;

use axum::extract::WebSocketUpgrade;
use axum::extract::ws::{Message, WebSocket};
use axum::response::Response;
use futures_util::{StreamExt, TryStreamExt};
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::codec::{FramedRead, LinesCodec};

use crate::protocol::MAX_REQUEST_BYTES;

/// Requests are short, and the library's default would cost each page 128 KiB.
const READ_BUFFER_BYTES: usize = 4096;

/// Accepts the WebSocket and holds `slot` until either side closes.
pub fn upgrade(
    upgrade: WebSocketUpgrade,
    daemon: UnixStream,
    slot: OwnedSemaphorePermit,
) -> Response {
    upgrade
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_frame_size(MAX_REQUEST_BYTES)
        .max_message_size(MAX_REQUEST_BYTES)
        .on_upgrade(async move |page| {
            // However it ended, the page reconnects.
            let _ = relay(page, daemon).await;
            drop(slot);
        })
}

/// Nothing queues here: a page that stops reading stalls its own socket, and the daemon treats it
/// like any slow client.
async fn relay(page: WebSocket, mut daemon: UnixStream) -> Result<(), axum::Error> {
    let (to_page, mut from_page) = page.split();
    let (from_daemon, mut to_daemon) = daemon.split();
    let messages = FramedRead::new(from_daemon, LinesCodec::new())
        .map_ok(Message::text)
        .map_err(axum::Error::new)
        .forward(to_page);
    let requests = async {
        while let Some(message) = from_page.try_next().await.map_err(io::Error::other)? {
            if let Message::Text(text) = message {
                // JSON allows a raw line break only where it allows a space.
                let line = text.replace('\n', " ") + "\n";
                to_daemon.write_all(line.as_bytes()).await?;
            }
        }
        io::Result::Ok(())
    };
    tokio::select! {
        result = messages => result,
        result = requests => result.map_err(axum::Error::new),
    }
}
