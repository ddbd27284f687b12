//! The page's sections. maud escapes all text.

use cogflow_drivers::Sensor;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::blocks::{blocks, self_reports, table};
use super::charts::Charts;
use super::digest::{Digest, MAX_ROWS};
use super::{clock, percent};
use crate::protocol::{Participant, SensorStatus, SessionSummary};
use crate::session::{Origin, Playback};

const STYLE: &str = concat!(
    include_str!("../console/assets/common/base.css"),
    include_str!("../console/assets/common/chart.css"),
    include_str!("page.css"),
);
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
/// Imported times may count from any origin; those before this year are no dates.
const EARLIEST_YEAR: i16 = 2000;

pub fn render(playback: &Playback, digest: &Digest) -> Markup {
    let header = playback.header();
    let who = playback
        .participant()
        .map_or("Unnamed session", Participant::as_str);
    let sensors: Vec<_> = header.sensors.keys().copied().collect();
    let summary = digest.tally.summary(&sensors);
    let (charts, blocks) = (Charts(digest), blocks(digest));
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (who) " · " (header.id) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header { h1 { (who) } (facts(playback, digest, &summary)) }
                (warnings(playback, digest))
                section .card {
                    h2 { "Posterior" }
                    (charts.posterior(&blocks))
                    (legend(&[("curve boredom", "Boredom"), ("curve flow", "Flow"), ("curve anxiety", "Anxiety")]))
                }
                section #blocks .card {
                    h2 { "Blocks" }
                    (table(digest, "Block", &blocks))
                    (left_out(blocks.len() as u64, blocks.len().min(MAX_ROWS), "blocks"))
                }
                @if summary.labels > 0 {
                    section #self-reports .card {
                        h2 { "Self-reports" }
                        (table(digest, "Reported", &self_reports(digest)))
                        (left_out(summary.labels, digest.labels.len(), "self-reports"))
                    }
                }
                section .card {
                    h2 { "Signals" }
                    @for &sensor in &sensors {
                        h3 { (["EEG, µV", "Skin, µS", "Pulse wave"][sensor.index()]) }
                        (charts.signal(sensor))
                    }
                    @if sensors.contains(&Sensor::Ppg) { h3 { "Heart rate, bpm" } (charts.heart_rate()) }
                    (legend(&[("noisy", "Noisy or warming up"), ("lost", "No contact or no data")]))
                }
                section #quality .card { h2 { "Quality and gaps" } (quality(digest, &summary)) }
                @if !digest.markers.is_empty() {
                    section #markers .card { h2 { "Markers" } (markers(digest, &summary)) }
                }
            }
        }
    }
}

fn facts(playback: &Playback, digest: &Digest, summary: &SessionSummary) -> Markup {
    let header = playback.header();
    let began = Timestamp::from_nanosecond(header.timeline.origin_unix_ns.into())
        .map(|time| time.to_zoned_datetime(TimeZone::system()))
        .ok()
        .filter(|time| time.year() >= EARLIEST_YEAR);
    html! {
        p {
            @if let Some(time) = began { (time.strftime("%Y-%m-%d %H:%M %Z").to_string()) " · " }
            (clock(digest.duration_s)) " long · a posterior in " (percent(summary.usable_share))
            " of its seconds"
        }
        p .muted {
            "Session " (header.id) " · station " (header.station) " · " (header.source.name())
            " · model " (header.model.name)
        }
        @if let Some(notes) = &header.notes { p { "Notes: " (notes) } }
    }
}

fn warnings(playback: &Playback, digest: &Digest) -> Markup {
    html! {
        @if playback.header().source == Origin::Simulated {
            p .card.error { "⚠ Simulated devices: this is not a person's data." }
        }
        @if digest.unrecorded_s > 0 {
            p .card.error { "⚠ The disk failed during this session, and data was lost." }
        }
        @for loss in playback.losses().iter().take(MAX_ROWS) { p .card.error { "⚠ " (loss) } }
    }
}

fn legend(entries: &[(&str, &str)]) -> Markup {
    html! {
        p .legend.small {
            @for (class, name) in entries {
                @let d = if class.starts_with("curve") { "M0 5H26" } else { "M0 0H26V10H0z" };
                span { svg { path class=(class) d=(d) {} } " " (name) }
            }
        }
    }
}

fn quality(digest: &Digest, summary: &SessionSummary) -> Markup {
    use SensorStatus::{Disconnected, NoContact, Noisy, Ok, Stalled};
    let headings = [
        "Sensor",
        "Good",
        "Noisy",
        "No contact",
        "Stalled",
        "Disconnected",
        "Samples",
        "Gaps",
        "In gaps",
        "True rate",
    ];
    let share = |sensor: Sensor, status| {
        let seconds = digest.seconds.iter();
        let count = seconds
            .filter(|s| s.statuses[sensor.index()] == Some(status))
            .count();
        percent(count as f64 / digest.seconds.len().max(1) as f64)
    };
    html! {
        table {
            tr { @for heading in headings { th { (heading) } } }
            @for (&sensor, figures) in &summary.sensors {
                tr {
                    td { (["EEG", "Skin", "Pulse"][sensor.index()]) }
                    @for status in [Ok, Noisy, NoContact, Stalled, Disconnected] {
                        td { (share(sensor, status)) }
                    }
                    td { (figures.samples) }
                    td { (figures.gaps) }
                    td { (format!("{:.1} s", figures.gap_s)) }
                    td { (figures.true_rate_hz.map_or("–".into(), |rate| format!("{rate:.2} Hz"))) }
                }
            }
        }
    }
}

fn markers(digest: &Digest, summary: &SessionSummary) -> Markup {
    let mut markers: Vec<_> = digest.markers.iter().collect();
    markers.sort_by(|a, b| a.1.first_times[0].total_cmp(&b.1.first_times[0]));
    let shown = markers.iter().map(|(_, marker)| marker.count).sum();
    html! {
        table {
            tr { th { "Text" } th { "Count" } th { "Times" } }
            @for (text, marker) in markers {
                @let times: Vec<_> = marker.first_times.iter().map(|&t| clock(t)).collect();
                tr {
                    td { (text) }
                    td { (marker.count) }
                    td { (times.join(", ")) @if marker.count > times.len() { ", …" } }
                }
            }
        }
        (left_out(summary.marks.values().sum(), shown, "markers"))
    }
}

fn left_out(all: u64, shown: usize, what: &str) -> Markup {
    html! {
        @if all > shown as u64 {
            p .muted { (all - shown as u64) " more " (what) " are left out; cogflow export has all." }
        }
    }
}
