//! The operator's console and the study task: embedded pages, and a WebSocket that relays the
//! daemon's socket to them.

mod access;
mod assets;
mod config;
mod relay;
mod routes;

use std::io::ErrorKind;
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tracing::warn;

use access::Access;
pub use config::Config;

/// HTTP requests under way at once. A browser opens six; the rest wait in the kernel's backlog.
const MAX_REQUESTS: usize = 32;
/// Loopback answers in milliseconds, so only an idle connection lasts this long.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// Room for a request's head, with the cookies that other local servers have left in the browser.
const MAX_HEAD_BYTES: usize = 64 * 1024;
/// Keeps a lack of descriptors from turning into a busy loop.
const ACCEPT_RETRY: Duration = Duration::from_millis(200);

/// Starts serving, as a client of the daemon's socket, and gives what to tell the operator: the
/// address with its token. Call inside the tokio runtime.
pub fn start(config: &Config, socket: &Path) -> anyhow::Result<String> {
    let listener = listen(config.port).context("cannot listen on 127.0.0.1 for the console")?;
    let address_file = socket.with_added_extension("console");
    let port = listener.local_addr()?.port();
    let access = Access::new(port, &address_file, config.allowed_origins.clone());
    if let Err(error) = access.save(&address_file) {
        let file = address_file.display();
        warn!("cannot save the console's address in {file}: {error}");
    }

    // Other users may be allowed to read the journal.
    let announcement = match std::env::var_os("SYSTEMD_EXEC_PID") {
        Some(pid) if pid == std::process::id().to_string().as_str() => {
            format!("the address in {}", address_file.display())
        }
        _ => access.address(),
    };
    let router = routes::router(access, config.study.clone(), socket.to_owned());
    tokio::spawn(serve(listener, router));
    Ok(announcement)
}

fn listen(port: u16) -> std::io::Result<TcpListener> {
    let bind = |port| std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let listener = match bind(port) {
        Err(error) if error.kind() == ErrorKind::AddrInUse => {
            warn!("port {port} is taken, so the console uses a free one");
            bind(0)?
        }
        other => other?,
    };
    listener.set_nonblocking(true)?;
    TcpListener::from_std(listener)
}

/// `axum::serve` neither bounds its connections nor closes idle ones, and the recorder needs
/// descriptors from the same table.
async fn serve(listener: TcpListener, router: Router) {
    let slots = Arc::new(Semaphore::new(MAX_REQUESTS));
    while let Ok(slot) = Arc::clone(&slots).acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_RETRY).await;
            continue;
        };
        // Without it, small messages only arrive later.
        let _ = stream.set_nodelay(true);
        let service = TowerToHyperService::new(router.clone());
        let connection = http1::Builder::new()
            .max_buf_size(MAX_HEAD_BYTES)
            .serve_connection(TokioIo::new(stream), service)
            .with_upgrades();
        tokio::spawn(async move {
            // A WebSocket leaves this future at its upgrade, and so outlives the timeout.
            let _ = tokio::time::timeout(REQUEST_TIMEOUT, connection).await;
            drop(slot);
        });
    }
}
