//! A running fit of arrival time against sample count.
//!
//! A link only ever adds delay, so the least delayed arrivals say most about the device's clock.
//! The fit is the line that stays below every arrival and is closest to them on average (Moon,
//! Skelly and Towsley, INFOCOM 1999): the edge of their lower convex hull at the mean count.

use std::collections::VecDeque;

/// Only the earliest arrival of each such stretch is kept.
const BLOCK_S: f64 = 1.0;
/// Long enough to average jitter away, short enough to follow a crystal as it warms.
const MAX_BLOCKS: usize = 240;
const MIN_BLOCKS: usize = 4;
/// A rate measured over this many blocks replaces one from before a gap.
const SETTLED_BLOCKS: usize = 30;
/// Where even the earliest arrivals average this far above the line, they show a backlog that
/// comes and goes, and no rate.
const MAX_SCATTER_S: f64 = 0.1;

pub struct ClockFit {
    nominal_period: f64,
    period: f64,
    /// The time of sample 0.
    offset: Option<f64>,
    /// How many blocks `period` was measured over.
    evidence: usize,
    blocks: VecDeque<Point>,
    /// The block under way: when it began, and its earliest arrival.
    current: Option<(f64, Point)>,
}

#[derive(Clone, Copy)]
struct Point {
    index: f64,
    time: f64,
}

impl ClockFit {
    pub fn new(rate_hz: f64) -> Self {
        Self {
            nominal_period: 1.0 / rate_hz,
            period: 1.0 / rate_hz,
            offset: None,
            evidence: 0,
            blocks: VecDeque::new(),
            current: None,
        }
    }

    pub fn period(&self) -> f64 {
        self.period
    }

    pub fn measured_rate_hz(&self) -> Option<f64> {
        (self.evidence > 0).then(|| 1.0 / self.period)
    }

    /// How far behind the line sample `index` is if it arrives at `time`.
    pub fn lateness(&self, index: f64, time: f64) -> f64 {
        self.offset
            .map_or(0.0, |offset| time - offset - index * self.period)
    }

    /// The lateness that none of the last `blocks` blocks got under; 0 until there are so many.
    pub fn standing_lateness(&self, blocks: usize) -> f64 {
        let Some(first) = self.blocks.len().checked_sub(blocks) else {
            return 0.0;
        };
        let recent = self.blocks.range(first..);
        recent
            .map(|point| self.lateness(point.index, point.time))
            .fold(f64::INFINITY, f64::min)
    }

    /// Sample `index` had arrived by `time`. A rate further than `tolerance`, as a fraction, from
    /// the nominal one is a backlog growing or draining, and is not believed. Returns whether a
    /// block was completed.
    pub fn observe(&mut self, index: f64, time: f64, tolerance: f64) -> bool {
        let point = Point { index, time };
        let completed = self.current.take_if(|(since, _)| time - *since >= BLOCK_S);
        if let Some((_, earliest)) = completed {
            if self.blocks.len() == MAX_BLOCKS {
                self.blocks.pop_front();
            }
            self.blocks.push_back(earliest);
            self.refit(tolerance);
        }
        let period = self.period;
        let (_, earliest) = self.current.get_or_insert((time, point));
        if point.offset(period) < earliest.offset(period) {
            *earliest = point;
        }
        self.lower_to(point);
        completed.is_some()
    }

    /// The delay has stepped: keeps the rate, and takes the offset from the last `blocks` only.
    pub fn realign(&mut self, blocks: usize) {
        self.blocks
            .drain(..self.blocks.len().saturating_sub(blocks));
        self.current = None;
        self.rest_on_blocks();
    }

    fn refit(&mut self, tolerance: f64) {
        let blocks = self.blocks.len();
        if blocks >= self.evidence.clamp(MIN_BLOCKS, SETTLED_BLOCKS)
            && let Some(period) = self.hull_slope()
            && (self.nominal_period / period - 1.0).abs() <= tolerance
            && self.scatter(period) <= MAX_SCATTER_S
        {
            self.period = period;
            self.evidence = blocks;
        }
        self.rest_on_blocks();
    }

    fn scatter(&self, period: f64) -> f64 {
        let offsets = self.blocks.iter().map(|point| point.offset(period));
        let mean = offsets.clone().sum::<f64>() / self.blocks.len() as f64;
        mean - offsets.fold(f64::INFINITY, f64::min)
    }

    fn rest_on_blocks(&mut self) {
        let offsets = self.blocks.iter().map(|point| point.offset(self.period));
        self.offset = offsets.reduce(f64::min);
    }

    fn lower_to(&mut self, point: Point) {
        let offset = point.offset(self.period);
        self.offset = Some(self.offset.map_or(offset, |old| old.min(offset)));
    }

    fn hull_slope(&self) -> Option<f64> {
        let mut hull: Vec<Point> = Vec::new();
        for &point in &self.blocks {
            while let [.., before, last] = hull[..]
                && before.slope_to(last) >= before.slope_to(point)
            {
                hull.pop();
            }
            hull.push(point);
        }
        let total: f64 = self.blocks.iter().map(|point| point.index).sum();
        let middle = total / self.blocks.len() as f64;
        let edge = hull.windows(2).find(|edge| edge[1].index >= middle)?;
        Some(edge[0].slope_to(edge[1]))
    }
}

impl Point {
    fn offset(self, period: f64) -> f64 {
        self.time - self.index * period
    }

    fn slope_to(self, other: Self) -> f64 {
        (other.time - self.time) / (other.index - self.index)
    }
}
