//! A series of any length in a fixed number of columns.

/// About one for each pixel of a chart.
const MAX_COLUMNS: usize = 1500;
const FIRST_WIDTH_S: f64 = 1.0 / 64.0;

/// Doubles the width of its columns whenever the series outgrows them.
pub struct Envelope {
    width_s: f64,
    columns: Vec<Option<Column>>,
    is_broken: bool,
}

#[derive(Clone, Copy)]
pub struct Column {
    pub low: f64,
    pub high: f64,
    /// Not to be joined to the column before it.
    pub follows_gap: bool,
    sum: f64,
    count: f64,
}

impl Default for Envelope {
    fn default() -> Self {
        Self {
            width_s: FIRST_WIDTH_S,
            columns: vec![None; MAX_COLUMNS],
            is_broken: true,
        }
    }
}

impl Envelope {
    pub fn begin_gap(&mut self) {
        self.is_broken = true;
    }

    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "the index is rounded down, and times before the start go to the first column"
    )]
    pub fn push(&mut self, t: f64, value: f64) {
        while t >= self.width_s * MAX_COLUMNS as f64 {
            self.widen();
        }
        let new = Column {
            low: value,
            high: value,
            follows_gap: std::mem::take(&mut self.is_broken),
            sum: value,
            count: 1.0,
        };
        let column = &mut self.columns[(t / self.width_s) as usize];
        *column = Some(column.map_or(new, |old| old.merge(new)));
    }

    /// The columns that hold values, each with the time of its middle.
    pub fn columns(&self) -> impl Iterator<Item = (f64, Column)> {
        let columns = self.columns.iter().enumerate();
        columns
            .filter_map(|(index, column)| Some(((index as f64 + 0.5) * self.width_s, (*column)?)))
    }

    pub fn width_s(&self) -> f64 {
        self.width_s
    }

    fn widen(&mut self) {
        let pairs = self.columns.chunks(2);
        let merged = pairs.map(|pair| pair.iter().flatten().copied().reduce(Column::merge));
        self.columns = merged.collect();
        self.columns.resize(MAX_COLUMNS, None);
        self.width_s *= 2.0;
    }
}

/// `None` is a gap.
impl FromIterator<(f64, Option<f64>)> for Envelope {
    fn from_iter<I: IntoIterator<Item = (f64, Option<f64>)>>(points: I) -> Self {
        let mut envelope = Self::default();
        for (t, value) in points {
            match value {
                Some(value) => envelope.push(t, value),
                None => envelope.begin_gap(),
            }
        }
        envelope
    }
}

impl Column {
    pub fn mean(self) -> f64 {
        self.sum / self.count
    }

    fn merge(self, later: Self) -> Self {
        Self {
            low: self.low.min(later.low),
            high: self.high.max(later.high),
            follows_gap: self.follows_gap,
            sum: self.sum + later.sum,
            count: self.count + later.count,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_hours_keep_a_single_peak_and_a_gap() {
        let value = |second| match second {
            100 => Some(9.0),
            20_000..21_000 => None,
            _ => Some(1.0),
        };
        let envelope: Envelope = (0..36_000).map(|s| (f64::from(s), value(s))).collect();
        let times_of = |wanted: fn(Column) -> bool| -> Vec<f64> {
            let columns = envelope.columns().filter(|(_, column)| wanted(*column));
            columns.map(|(t, _)| t).collect()
        };
        assert!(envelope.columns().count() <= MAX_COLUMNS);
        assert_eq!(times_of(|column| column.high > 8.0), [112.0]);
        assert_eq!(times_of(|column| column.follows_gap), [16.0, 21_008.0]);
    }
}
