//! A session as one self-contained HTML page, with the states as they were published.

mod blocks;
mod charts;
mod digest;
mod envelope;
mod page;

use crate::session::Playback;

/// Reads the session once, telling `progress` how many bytes are done. The page's size does not
/// depend on the session's length.
pub fn render(playback: &mut Playback, progress: impl Fn(u64)) -> anyhow::Result<String> {
    let digest = digest::Digest::read(playback, progress)?;
    Ok(page::render(playback, &digest).into_string())
}

/// Elapsed time as `m:ss`, or `h:mm:ss` from an hour on.
fn clock(seconds: f64) -> String {
    let total = seconds.max(0.0).round();
    let (hours, minutes) = ((total / 3600.0).floor(), (total / 60.0).floor() % 60.0);
    if hours > 0.0 {
        format!("{hours}:{minutes:02}:{:02}", total % 60.0)
    } else {
        format!("{minutes}:{:02}", total % 60.0)
    }
}

fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}
