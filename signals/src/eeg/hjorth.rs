//! Hjorth's parameters, with differences between successive samples as the derivative.

use crate::stats::{ratio, sum};

pub struct Hjorth {
    pub activity: f64,
    pub mobility: f64,
    pub complexity: f64,
}

impl Hjorth {
    /// `window` holds three samples or more. Where a ratio is undefined it is given as 0.
    pub fn of(window: &[f64]) -> Self {
        let len = window.len();
        let centre = sum(window) / len as f64;
        let (first_step, last_step) = (window[1] - window[0], window[len - 1] - window[len - 2]);
        // Sums of differences telescope, so their means need no pass of their own.
        let mean_step = (window[len - 1] - window[0]) / (len - 1) as f64;
        let mean_bend = (last_step - first_step) / (len - 2) as f64;

        let mut values = (window[0] - centre).powi(2) + (window[1] - centre).powi(2);
        let mut steps = (first_step - mean_step).powi(2);
        let mut bends = 0.0;
        for &[a, b, c] in window.array_windows() {
            values += (c - centre).powi(2);
            steps += (c - b - mean_step).powi(2);
            bends += ((c - b) - (b - a) - mean_bend).powi(2);
        }
        let activity = values / len as f64;
        let step_variance = steps / (len - 1) as f64;
        let bend_variance = bends / (len - 2) as f64;
        let mobility = ratio(step_variance, activity).unwrap_or(0.0).sqrt();
        let step_mobility = (bend_variance / step_variance).sqrt();
        Self {
            activity,
            mobility,
            complexity: ratio(step_mobility, mobility).unwrap_or(0.0),
        }
    }
}
