//! A session's quality summary, for people.

use crate::cli::{clock, plain};
use crate::protocol::SessionSummary;

/// Below this share the operator should look before the participant leaves.
const POOR_SHARE: f64 = 0.5;

pub fn describe(summary: &SessionSummary) -> String {
    let mut lines = vec![format!(
        "{} recorded, {:.0}% of it with a posterior",
        clock(summary.seconds as f64),
        summary.usable_share * 100.0
    )];
    for (sensor, quality) in &summary.sensors {
        let rate = quality
            .true_rate_hz
            .map_or("no rate".into(), |hz| format!("{hz:.2} Hz"));
        lines.push(format!(
            "  {sensor}: {:3.0}% usable, {} samples, {rate}, gaps: {} ({:.1} s){}",
            quality.usable_share * 100.0,
            quality.samples,
            quality.gaps,
            quality.gap_s,
            if quality.usable_share < POOR_SHARE {
                "  <- CHECK THIS SENSOR"
            } else {
                ""
            }
        ));
    }
    lines.push(format!(
        "markers: {}, labels: {}, answers: {}",
        summary.marks.values().sum::<u64>(),
        summary.labels,
        summary.answers
    ));
    lines.extend(
        summary
            .marks
            .iter()
            .map(|(text, count)| format!("  {count:3} x {}", plain(text))),
    );
    lines.join("\n")
}
