//! Small statistics shared by the analysers.

/// Independent partial sums, which lets the compiler use vector instructions.
const LANES: usize = 8;

/// Rounds down, and gives 0 for a negative number. `f64::floor` is a library call on x86-64.
#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "the cast is the rounding"
)]
pub fn whole(value: f64) -> usize {
    value as usize
}

/// The number of whole samples nearest to `seconds`, and at least one.
pub fn samples_in(seconds: f64, rate_hz: f64) -> usize {
    whole(seconds * rate_hz + 0.5).max(1)
}

pub fn sum(values: &[f64]) -> f64 {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for chunk in chunks {
        for lane in 0..LANES {
            sums[lane] += chunk[lane];
        }
    }
    sums.iter().chain(rest).sum()
}

/// The sum of products over the length of the shorter slice.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let len = a.len().min(b.len());
    let (a_chunks, a_rest) = a[..len].as_chunks::<LANES>();
    let (b_chunks, b_rest) = b[..len].as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let rest = a_rest.iter().zip(b_rest).map(|(a, b)| a * b);
    sums.into_iter().chain(rest).sum()
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values
        .into_iter()
        .fold((0.0, 0_usize), |(sum, count), x| (sum + x, count + 1));
    (count > 0).then(|| sum / count as f64)
}

/// Running sums of a series whose mean is not many orders of magnitude above its spread.
#[derive(Default)]
pub struct Moments {
    count: f64,
    pub sum: f64,
    squares: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        self.count += 1.0;
        self.sum += value;
        self.squares += value * value;
    }

    /// The standard deviation with Bessel's correction.
    pub fn deviation(&self) -> Option<f64> {
        let spread = self.squares - ratio(self.sum * self.sum, self.count)?;
        ratio(spread.max(0.0), self.count - 1.0).map(f64::sqrt)
    }

    pub fn root_mean_square(&self) -> Option<f64> {
        ratio(self.squares, self.count).map(f64::sqrt)
    }
}

/// The least-squares change from one value to the next.
pub fn trend(values: &[f64]) -> f64 {
    let len = values.len() as f64;
    let middle = (len - 1.0) / 2.0;
    let moments = values
        .iter()
        .enumerate()
        .map(|(i, x)| (i as f64 - middle) * (x - values[0]));
    ratio(moments.sum(), len * (len * len - 1.0) / 12.0).unwrap_or(0.0)
}

pub fn ratio(numerator: f64, denominator: f64) -> Option<f64> {
    Some(numerator / denominator).filter(|ratio| ratio.is_finite())
}

/// Finds order statistics in a buffer that it reuses.
#[derive(Default)]
pub struct Ranker(Vec<f64>);

impl Ranker {
    /// The value with `share` of the others below it.
    pub fn quantile(&mut self, values: impl IntoIterator<Item = f64>, share: f64) -> Option<f64> {
        self.0.clear();
        self.0.extend(values);
        let len = self.0.len();
        let rank = whole(share * len as f64);
        (rank < len).then(|| *self.0.select_nth_unstable_by(rank, f64::total_cmp).1)
    }

    pub fn median(&mut self, values: impl IntoIterator<Item = f64>) -> Option<f64> {
        self.quantile(values, 0.5)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moments(values: &[f64]) -> Moments {
        let mut moments = Moments::default();
        for &value in values {
            moments.add(value);
        }
        moments
    }

    #[test]
    fn statistics_of_a_short_series() {
        let values = [4.0, 2.0, 9.0, 5.0, 10.0];
        assert_eq!(mean(values), Some(6.0));
        assert_eq!(moments(&values).deviation(), Some(11.5_f64.sqrt()));
        assert_eq!(moments(&values).root_mean_square(), Some(45.2_f64.sqrt()));
        assert_eq!(Ranker::default().median(values), Some(5.0));
        assert_eq!(Ranker::default().quantile(values, 0.25), Some(4.0));
        assert!((trend(&values) - 1.5).abs() < 1e-12);
    }

    #[test]
    fn too_few_values_have_no_statistics() {
        assert_eq!(mean([]), None);
        assert_eq!(moments(&[1.0]).deviation(), None);
        assert_eq!(Ranker::default().median([]), None);
    }
}
