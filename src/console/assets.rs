//! The pages, embedded in the binary.

use axum::http::{StatusCode, Uri, header};
use axum::response::IntoResponse;

macro_rules! embed {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("assets", $path)))),*]
    };
}

const FILES: &[(&str, &str)] = embed![
    "/operator/alarms.js",
    "/operator/controls.js",
    "/operator/grid.js",
    "/operator/history.js",
    "/operator/main.js",
    "/operator/page.css",
    "/operator/page.html",
    "/operator/sensors.js",
    "/operator/timeline.js",
    "/operator/trace.js",
    "/operator/verdict.js",
    "/operator/words.js",
    "/common/base.css",
    "/common/chart.css",
    "/common/dom.js",
    "/common/icon.svg",
    "/common/link.js",
    "/common/token.js",
    "/study/board.js",
    "/study/course.js",
    "/study/main.js",
    "/study/outbox.js",
    "/study/page.css",
    "/study/page.html",
    "/study/questionnaire.js",
    "/study/screens.js",
    "/study/setup.js",
    "/study/tower.js",
];

pub async fn serve(uri: Uri) -> Result<impl IntoResponse, StatusCode> {
    let wanted = match uri.path() {
        "/" => "/operator/page.html",
        "/study" => "/study/page.html",
        path => path,
    };
    let file = FILES.iter().find(|(path, _)| *path == wanted);
    let (_, text) = file.ok_or(StatusCode::NOT_FOUND)?;
    let media_type = match wanted.rsplit_once('.') {
        Some((_, "html")) => "text/html; charset=utf-8",
        Some((_, "css")) => "text/css; charset=utf-8",
        Some((_, "svg")) => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Ok(([(header::CONTENT_TYPE, media_type)], *text))
}
