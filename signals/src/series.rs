//! Containers for a stream of samples.

use std::ops::Deref;

use crate::stats::whole;

/// The latest values of a stream, as one slice with the oldest first.
pub struct Trail<T = f64> {
    values: Vec<T>,
    limit: usize,
}

impl<T> Trail<T> {
    pub fn new(limit: usize) -> Self {
        Self {
            values: Vec::with_capacity(2 * limit),
            limit,
        }
    }

    pub fn push(&mut self, value: T) {
        if self.values.len() == 2 * self.limit {
            self.values.drain(..self.limit);
        }
        self.values.push(value);
    }

    /// The latest `count` values, or all of them if there are fewer.
    pub fn latest(&self, count: usize) -> &[T] {
        &self[self.len().saturating_sub(count)..]
    }

    pub fn is_full(&self) -> bool {
        self.values.len() >= self.limit
    }
}

impl<T> Deref for Trail<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values[self.values.len().saturating_sub(self.limit)..]
    }
}

/// Lowers a sample rate by averaging whole blocks.
pub struct Decimator {
    /// Samples in a block.
    pub factor: usize,
    /// The rate of the blocks.
    pub rate_hz: f64,
    sum: f64,
    count: usize,
}

impl Decimator {
    /// Makes the blocks as long as they can be while their rate stays at least `lowest_hz`.
    pub fn new(rate_hz: f64, lowest_hz: f64) -> Self {
        let factor = whole(rate_hz / lowest_hz).max(1);
        Self {
            factor,
            rate_hz: rate_hz / factor as f64,
            sum: 0.0,
            count: 0,
        }
    }

    /// Gives the mean of a block when `value` completes one.
    pub fn push(&mut self, value: f64) -> Option<f64> {
        self.sum += value;
        self.count += 1;
        if self.count < self.factor {
            return None;
        }
        self.count = 0;
        Some(std::mem::take(&mut self.sum) / self.factor as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trail_keeps_the_latest_values_in_order() {
        let mut trail = Trail::new(3);
        for value in 0..20_u32 {
            trail.push(value);
            assert!(trail.iter().copied().eq(value.saturating_sub(2)..=value));
        }
        assert_eq!(trail.latest(2), [18, 19]);
    }

    #[test]
    fn a_decimator_averages_blocks() {
        let mut decimator = Decimator::new(10.0, 4.0);
        let blocks = [1.0, 3.0, 5.0, 9.0, 2.0].map(|value| decimator.push(value));
        assert_eq!(blocks, [None, Some(2.0), None, Some(7.0), None]);
    }
}
