//! Stretches of a session, and the table of their means.

use maud::{Markup, html};

use super::digest::{Digest, MAX_ROWS, Second};
use super::{clock, percent};
use crate::flow::Level;

pub struct Block {
    pub title: String,
    pub from: f64,
    pub to: f64,
}

/// The stretches of one difficulty or, in a session without any, from one marker to the next.
pub fn blocks(digest: &Digest) -> Vec<Block> {
    let starts: Vec<_> = if digest.difficulties.is_empty() {
        let mut starts = digest.landmarks();
        starts.sort_by(|a, b| a.0.total_cmp(&b.0));
        starts.insert(0, (0.0, "from the start"));
        starts
    } else {
        let changes = [&(0.0, None)].into_iter().chain(&digest.difficulties);
        changes.map(|&(t, level)| (t, title(level))).collect()
    };
    let ends = starts
        .iter()
        .skip(1)
        .map(|(t, _)| *t)
        .chain([digest.duration_s]);
    (starts.iter().zip(ends))
        .map(|(&(from, title), to)| Block {
            title: title.into(),
            from,
            to,
        })
        .filter(|block| block.to > block.from)
        .collect()
}

pub fn self_reports(digest: &Digest) -> Vec<Block> {
    let blocks = digest.labels.iter().map(|label| {
        let rating = |(item, score)| format!("{item} {score:.1}");
        let ratings: Vec<_> = label.ratings.iter().map(rating).collect();
        Block {
            title: match ratings.join(", ").as_str() {
                "" => label.state.name().into(),
                ratings => format!("{} ({ratings})", label.state.name()),
            },
            from: label.from,
            to: label.to,
        }
    });
    blocks.collect()
}

pub fn table(digest: &Digest, heading: &str, blocks: &[Block]) -> Markup {
    let headings = [
        heading,
        "From",
        "To",
        "Usable",
        "Boredom",
        "Flow",
        "Anxiety",
        "θ/α",
        "Skin, µS",
        "Pulse, bpm",
        "Correct",
    ];
    html! {
        table {
            tr { @for heading in headings { th { (heading) } } }
            @for block in blocks.iter().take(MAX_ROWS) {
                tr { td { (block.title) } @for cell in cells(digest, block) { td { (cell) } } }
            }
        }
    }
}

fn title(difficulty: Option<Level>) -> &'static str {
    match difficulty {
        Some(Level::Low) => "low",
        Some(Level::Medium) => "medium",
        Some(Level::High) => "high",
        None => "no task",
    }
}

fn cells(digest: &Digest, block: &Block) -> [String; 10] {
    let seconds = within(&digest.seconds, block, |second| second.t);
    let answers = within(&digest.answers, block, |answer| answer.0);
    let mean = |value: fn(&Second) -> Option<f64>, format: fn(f64) -> String| {
        let values = seconds.iter().filter_map(value);
        let count = values.clone().count();
        match count {
            0 => "–".to_owned(),
            _ => format(values.sum::<f64>() / count as f64),
        }
    };
    let correct = answers.iter().filter(|(_, correct)| *correct).count();
    [
        clock(block.from),
        clock(block.to),
        mean(|s| Some(s.posterior.is_some().into()), percent),
        mean(|s| Some(s.posterior?.boredom), percent),
        mean(|s| Some(s.posterior?.flow), percent),
        mean(|s| Some(s.posterior?.anxiety), percent),
        mean(|s| s.theta_alpha, |ratio| format!("{ratio:.2}")),
        mean(|s| s.conductance, |level| format!("{level:.2}")),
        mean(|s| s.heart_rate_bpm, |rate| format!("{rate:.0}")),
        match answers.len() {
            0 => "–".to_owned(),
            all => format!("{correct} of {all}"),
        },
    ]
}

/// What ends inside the block, from a list in order of time.
fn within<'a, T>(items: &'a [T], block: &Block, time: impl Fn(&T) -> f64) -> &'a [T] {
    let items = &items[items.partition_point(|item| time(item) <= block.from)..];
    &items[..items.partition_point(|item| time(item) <= block.to)]
}
