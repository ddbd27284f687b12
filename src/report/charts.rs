//! Inline SVG charts that share one time axis.

use std::fmt::Write;

use cogflow_drivers::Sensor;
use maud::{Markup, html};

use super::blocks::Block;
use super::digest::{Digest, MAX_ROWS, Second};
use super::envelope::{Column, Envelope};
use super::{clock, percent};
use crate::flow::Posterior;
use crate::protocol::SensorStatus;

// In the units of the view box, which are about a pixel.
const WIDTH: f64 = 1100.0;
const LEFT: f64 = 48.0;
const RIGHT: f64 = WIDTH - 20.0;
const LETTER: f64 = 6.5;
const CAPTION_ROWS: usize = 3;
const LINE: f64 = 13.0;

const LONGEST_CAPTION: usize = 24;
const MOST_TICKS: f64 = 12.0;
/// The scale ignores one in this many columns at each end, so that one artefact does not flatten
/// the rest.
const COLUMNS_PER_OUTLIER: usize = 50;
/// States come every second; a longer wait is a suspend or a crash.
const STATE_GAP_S: f64 = 1.5;

pub struct Charts<'a>(pub &'a Digest);

/// Maps values to heights.
struct Axis {
    low: f64,
    high: f64,
    top: f64,
    bottom: f64,
}

impl Charts<'_> {
    /// The three states, under the markers and over the blocks.
    pub fn posterior(&self, blocks: &[Block]) -> Markup {
        let top = LINE * CAPTION_ROWS as f64 + 6.0;
        let axis = Axis {
            low: 0.0,
            high: 1.0,
            top,
            bottom: top + 170.0,
        };
        let curve = |share: fn(Posterior) -> f64| {
            let series = self.series(|second| second.posterior.map(share));
            self.path(&series, |column| [axis.y(column.mean())])
        };
        let rug: String = (self.0.marker_times.columns())
            .filter(|(t, _)| *t <= self.0.duration_s)
            .fold(String::new(), |d, (t, _)| {
                d + &format!("M{} {}v-6", self.x(t), axis.bottom)
            });
        let body = html! {
            (self.captions(axis.bottom))
            (axis.rules(&[0.0, 0.5, 1.0], percent))
            path .marker d=(rug) {}
            path .curve.boredom d=(curve(|p| p.boredom)) {}
            path .curve.flow d=(curve(|p| p.flow)) {}
            path .curve.anxiety d=(curve(|p| p.anxiety)) {}
            @for block in blocks.iter().take(MAX_ROWS) { (self.band(block, axis.bottom + 4.0)) }
        };
        self.frame("The posterior over time", axis.bottom + 20.0, &body)
    }

    /// The range of a sensor's samples, over the seconds in which it was not good.
    pub fn signal(&self, sensor: Sensor) -> Markup {
        let signal = &self.0.signals[sensor.index()];
        let axis = Axis::fitting(signal);
        let shade = |wanted: fn(SensorStatus) -> bool| {
            let series = self.series(|s| {
                s.statuses[sensor.index()]
                    .is_some_and(wanted)
                    .then_some(1.0)
            });
            self.areas(&series, &axis)
        };
        let is_lost = |status| !matches!(status, SensorStatus::Ok | SensorStatus::Noisy);
        let body = html! {
            path .noisy d=(shade(|status| status == SensorStatus::Noisy)) {}
            path .lost d=(shade(is_lost)) {}
            (self.trace(signal, &axis))
        };
        self.frame(sensor.name(), axis.bottom, &body)
    }

    pub fn heart_rate(&self) -> Markup {
        let series = self.series(|second| second.heart_rate_bpm);
        let axis = Axis::fitting(&series);
        self.frame("heart rate", axis.bottom, &self.trace(&series, &axis))
    }

    fn trace(&self, series: &Envelope, axis: &Axis) -> Markup {
        let decimals = if axis.high - axis.low < 10.0 { 2 } else { 0 };
        html! {
            @if series.columns().next().is_some() {
                (axis.rules(&[axis.low, axis.high], |value| format!("{value:.decimals$}")))
                path .trace d=(self.path(series, |c| [axis.y(c.low), axis.y(c.high)])) {}
            } @else {
                text x=(LEFT) y=(axis.top + LINE) { "No data" }
            }
        }
    }

    fn frame(&self, name: &str, bottom: f64, body: &Markup) -> Markup {
        let steps = [5.0, 10.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0, 3600.0];
        let least = self.0.duration_s / MOST_TICKS;
        let step = steps.into_iter().find(|step| *step >= least);
        let step = step.unwrap_or((least / 3600.0).ceil() * 3600.0);
        let ticks = (0..)
            .map(|n| f64::from(n) * step)
            .take_while(|t| *t <= self.0.duration_s);
        html! {
            svg viewBox=(format!("0 0 {WIDTH} {}", bottom + 20.0)) role="img" aria-label=(name) {
                (body)
                @for t in ticks { text .middle x=(self.x(t)) y=(bottom + 16.0) { (clock(t)) } }
            }
        }
    }

    /// A line for each rare marker, and a caption in the first row that has room.
    fn captions(&self, bottom: f64) -> Markup {
        let mut taken: [Vec<(f64, f64)>; CAPTION_ROWS] = Default::default();
        let mut row_for = |x: f64, width: f64| {
            let is_clear = |&(left, right): &(f64, f64)| right <= x || x + width <= left;
            let row = taken.iter().position(|row| row.iter().all(is_clear))?;
            taken[row].push((x, x + width));
            Some(row)
        };
        html! {
            @for (t, text) in self.0.landmarks().into_iter().take(MAX_ROWS) {
                @let caption: String = text.chars().take(LONGEST_CAPTION).collect();
                @let width = caption.chars().count() as f64 * LETTER + 6.0;
                @let start = self.x(t).min(WIDTH - width);
                @let row = row_for(start, width);
                @let top = LINE * row.unwrap_or(CAPTION_ROWS) as f64;
                path .marker d=(format!("M{} {top}V{bottom}", self.x(t))) { title { (caption) } }
                @if row.is_some() { text x=(start + 3.0) y=(top + 10.0) { (caption) } }
            }
        }
    }

    fn band(&self, block: &Block, top: f64) -> Markup {
        let (left, width) = (self.x(block.from), self.x(block.to) - self.x(block.from));
        html! {
            rect .band x=(left) y=(top) width=(format!("{width:.1}")) height="16" {}
            @if block.title.chars().count() as f64 * LETTER < width {
                text .middle x=((left + width / 2.0).round()) y=(top + 12.0) { (block.title) }
            }
        }
    }

    fn series(&self, value: impl Fn(&Second) -> Option<f64>) -> Envelope {
        let mut last = 0.0;
        let points = self.0.seconds.iter().flat_map(|second| {
            let is_late = second.t - std::mem::replace(&mut last, second.t) > STATE_GAP_S;
            let gap = is_late.then_some((second.t, None));
            gap.into_iter().chain([(second.t, value(second))])
        });
        points.collect()
    }

    fn path<const N: usize>(&self, series: &Envelope, ys: impl Fn(Column) -> [f64; N]) -> String {
        let mut d = String::new();
        for (t, column) in series.columns() {
            let (x, ys) = (self.x(t), ys(column));
            if column.follows_gap {
                let _ = write!(d, "M{x} {}", ys[0]);
            }
            for y in ys {
                let _ = write!(d, "L{x} {y}");
            }
        }
        d
    }

    /// A full-height box over each run of seconds that the series holds.
    fn areas(&self, series: &Envelope, axis: &Axis) -> String {
        let half = series.width_s() / 2.0;
        let columns: Vec<_> = series.columns().collect();
        let runs = columns.chunk_by(|_, (_, column)| !column.follows_gap);
        runs.fold(String::new(), |d, run| {
            let (left, right) = (
                self.x(run[0].0 - half - 1.0),
                self.x(run[run.len() - 1].0 + half),
            );
            d + &format!("M{left} {}H{right}V{}H{left}z", axis.top, axis.bottom)
        })
    }

    fn x(&self, t: f64) -> f64 {
        let share = (t / self.0.duration_s.max(1.0)).clamp(0.0, 1.0);
        tenths(LEFT + share * (RIGHT - LEFT))
    }
}

impl Axis {
    fn fitting(series: &Envelope) -> Self {
        let sorted = |value: fn(Column) -> f64| {
            let mut values: Vec<_> = series.columns().map(|(_, column)| value(column)).collect();
            values.sort_by(f64::total_cmp);
            values
        };
        let (lows, highs) = (sorted(|column| column.low), sorted(|column| column.high));
        let skipped = lows.len() / COLUMNS_PER_OUTLIER;
        let low = lows.get(skipped).copied().unwrap_or_default();
        let high = highs.iter().nth_back(skipped).copied().unwrap_or_default();
        let margin = if high > low { (high - low) / 10.0 } else { 1.0 };
        Self {
            low: low - margin,
            high: high + margin,
            top: 8.0,
            bottom: 88.0,
        }
    }

    fn y(&self, value: f64) -> f64 {
        let share = ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0);
        tenths(self.bottom - share * (self.bottom - self.top))
    }

    fn rules(&self, values: &[f64], name: impl Fn(f64) -> String) -> Markup {
        html! {
            @for &value in values {
                path .rule d=(format!("M{LEFT} {}H{RIGHT}", self.y(value))) {}
                text .end x=(LEFT - 5.0) y=(self.y(value) + 4.0) { (name(value)) }
            }
        }
    }
}

/// More digits would only make the page larger.
fn tenths(coordinate: f64) -> f64 {
    (coordinate * 10.0).round() / 10.0
}
