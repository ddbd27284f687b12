//! Enters all of a clique's evidence in one pass over its table.

use crate::projection::TILE;

/// The product of some nodes' likelihoods over a clique's table.
///
/// With the table laid out in rows over its last nodes, that product is a weight for the row times
/// a weight for the column, so each likelihood touches only one of two short lists.
#[derive(Clone, Debug)]
pub struct Weights {
    rows: Vec<f64>,
    columns: Vec<f64>,
}

impl Weights {
    /// Has room for tables of up to `rows` rows.
    pub fn new(rows: usize) -> Self {
        Self {
            rows: vec![0.0; rows],
            columns: vec![0.0; TILE],
        }
    }

    /// Sets `table` to `prior` times each likelihood, whose state changes every `stride` entries.
    pub fn apply<'a>(
        &mut self,
        likelihoods: impl Iterator<Item = (usize, &'a [f64])>,
        width: usize,
        prior: &[f64],
        table: &mut [f64],
    ) {
        let rows = &mut self.rows[..table.len() / width];
        let columns = &mut self.columns[..width];
        rows.fill(1.0);
        columns.fill(1.0);
        for (stride, likelihood) in likelihoods {
            let runs = if stride < width {
                columns.chunks_exact_mut(stride)
            } else {
                rows.chunks_exact_mut(stride / width)
            };
            for (run, factor) in runs.zip(likelihood.iter().cycle()) {
                for weight in run {
                    *weight *= factor;
                }
            }
        }
        let pairs = table.chunks_exact_mut(width).zip(prior.chunks_exact(width));
        for ((row, prior), weight) in pairs.zip(&*rows) {
            // Hard evidence rules out most rows.
            if *weight == 0.0 {
                row.fill(0.0);
                continue;
            }
            for ((value, prior), column) in row.iter_mut().zip(prior).zip(&*columns) {
                *value = prior * column * weight;
            }
        }
    }
}
