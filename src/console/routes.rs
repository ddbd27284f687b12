//! The console's HTTP interface.

use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::{Query, Request, State, WebSocketUpgrade};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde::Deserialize;
use tokio::net::UnixStream;
use tokio::sync::Semaphore;

use super::access::Access;
use super::config::Study;
use super::{assets, relay};

/// A classroom of 30 with a task page each and a few consoles, twice over.
const MAX_WEBSOCKETS: usize = 80;

/// Trusted types with no policy make every HTML-parsing setter throw, so text can only be text.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

struct Console {
    access: Access,
    study: Study,
    socket: PathBuf,
    websockets: Arc<Semaphore>,
}

type Shared = State<Arc<Console>>;
type Refusal = (StatusCode, &'static str);

pub fn router(access: Access, study: Study, socket: PathBuf) -> Router {
    let console = Arc::new(Console {
        access,
        study,
        socket,
        websockets: Arc::new(Semaphore::new(MAX_WEBSOCKETS)),
    });
    Router::new()
        .route("/ws", get(websocket))
        .route("/study.json", get(study_settings))
        .route_layer(middleware::from_fn_with_state(console.clone(), check_token))
        .route("/proof", get(proof))
        // The pages are the same for everyone and hold no data.
        .fallback(get(assets::serve))
        .layer(middleware::from_fn_with_state(console.clone(), check_site))
        .layer(middleware::map_response(add_policies))
        .with_state(console)
}

async fn check_site(console: Shared, request: Request, next: Next) -> Result<Response, Refusal> {
    let headers = request.headers();
    let text = |name| Some(headers.get(name)?.to_str().unwrap_or_default());
    let host = text(header::HOST).unwrap_or_default();
    if !console.access.accepts_host(host) {
        let advice = "unknown host; use the address that cogflow printed\n";
        return Err((StatusCode::FORBIDDEN, advice));
    }
    // Browsers always name the origin of a WebSocket; other programs need not.
    if text(header::ORIGIN).is_some_and(|origin| !console.access.accepts_origin(origin, host)) {
        let advice = "unknown origin; add it to allowed_origins under [console] in the config\n";
        return Err((StatusCode::FORBIDDEN, advice));
    }
    Ok(next.run(request).await)
}

#[derive(Deserialize)]
struct Credentials {
    #[serde(default)]
    token: String,
}

async fn check_token(
    console: Shared,
    credentials: Query<Credentials>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    if !console.access.accepts_token(&credentials.token) {
        let advice = "wrong or missing token; add ?token= with the one that cogflow printed\n";
        return Err((StatusCode::UNAUTHORIZED, advice));
    }
    Ok(next.run(request).await)
}

async fn add_policies(mut response: Response) -> Response {
    let policies = [
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    let headers = response.headers_mut();
    headers.extend(policies.map(|(name, value)| (name, HeaderValue::from_static(value))));
    // An idle kept-alive connection would hold one of the few request slots.
    headers
        .entry(header::CONNECTION)
        .or_insert(HeaderValue::from_static("close"));
    response
}

async fn websocket(console: Shared, upgrade: WebSocketUpgrade) -> Result<Response, Refusal> {
    let unavailable = |advice| (StatusCode::SERVICE_UNAVAILABLE, advice);
    let slot = Arc::clone(&console.websockets)
        .try_acquire_owned()
        .map_err(|_| unavailable("too many pages are connected; close some\n"))?;
    let daemon = UnixStream::connect(&console.socket)
        .await
        .map_err(|_| unavailable("the daemon's socket does not answer; restart cogflow\n"))?;
    Ok(relay::upgrade(upgrade, daemon, slot))
}

async fn study_settings(console: Shared) -> impl IntoResponse {
    Json(console.study.clone())
}

#[derive(Deserialize)]
struct Question {
    challenge: String,
}

async fn proof(console: Shared, question: Query<Question>) -> String {
    console.access.proof(&question.challenge)
}
