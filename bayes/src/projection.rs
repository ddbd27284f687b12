//! The two table operations of belief propagation, with all index arithmetic done beforehand.

/// The longest stretch of a table that is handled as one vector. It fits on the stack, and is
/// long enough for the loops over it to outweigh their set-up.
pub const TILE: usize = 32;

/// How a table over some nodes lines up with a smaller table over a subset of them.
///
/// The large table is cut into tiles over its last nodes. Tiles that differ only in nodes outside
/// the subset meet the same entries of the small table, so those entries are looked up once for
/// all such tiles, and the rest is plain vector arithmetic.
#[derive(Debug)]
pub struct Projection {
    /// For each place in a tile, its offset in the small table.
    tile: Vec<usize>,
    /// For each group of tiles, its offsets in the large and the small table.
    groups: Vec<(usize, usize)>,
    /// The offsets of a group's tiles in the large table.
    repeats: Vec<usize>,
}

impl Projection {
    /// Both tables have their last node changing fastest. `sizes` is indexed by node.
    pub fn new(large: &[usize], small: &[usize], sizes: &[usize]) -> Self {
        let (mut tile, mut repeats) = (vec![0], vec![0]);
        let (mut large_starts, mut small_starts) = (vec![0], vec![0]);
        let mut stride = 1;
        for &node in large.iter().rev() {
            let size = sizes[node];
            let small_stride = stride_of(node, small, sizes);
            if stride * size <= TILE {
                tile = spread(&tile, size, small_stride.unwrap_or(0));
            } else if let Some(small_stride) = small_stride {
                large_starts = spread(&large_starts, size, stride);
                small_starts = spread(&small_starts, size, small_stride);
            } else {
                repeats = spread(&repeats, size, stride);
            }
            stride *= size;
        }
        Self {
            tile,
            groups: large_starts.into_iter().zip(small_starts).collect(),
            repeats,
        }
    }

    /// How many entries of the large table make a tile.
    pub fn width(&self) -> usize {
        self.tile.len()
    }

    /// Multiplies each entry of `large` by its counterpart in `small`.
    pub fn multiply(&self, large: &mut [f64], small: &[f64]) {
        let width = self.tile.len();
        let factors = &mut [0.0; TILE][..width];
        for &(start, small_start) in &self.groups {
            for (factor, offset) in factors.iter_mut().zip(&self.tile) {
                *factor = small[small_start + offset];
            }
            for repeat in &self.repeats {
                for (value, factor) in large[start + repeat..][..width].iter_mut().zip(&*factors) {
                    *value *= factor;
                }
            }
        }
    }

    /// Sums `large` into `small` over the nodes that `small` lacks.
    pub fn sum(&self, large: &[f64], small: &mut [f64]) {
        small.fill(0.0);
        let width = self.tile.len();
        for &(start, small_start) in &self.groups {
            let sums = &mut [0.0; TILE][..width];
            for repeat in &self.repeats {
                for (sum, value) in sums.iter_mut().zip(&large[start + repeat..][..width]) {
                    *sum += value;
                }
            }
            for (sum, offset) in sums.iter().zip(&self.tile) {
                small[small_start + offset] += sum;
            }
        }
    }
}

/// After how many entries `node` changes its state in a table over `nodes`, if it is one of them.
pub fn stride_of(node: usize, nodes: &[usize], sizes: &[usize]) -> Option<usize> {
    let place = nodes.iter().position(|&other| other == node)?;
    Some(
        nodes[place + 1..]
            .iter()
            .map(|&later| sizes[later])
            .product(),
    )
}

/// Adds a slower-changing node to a list of offsets.
fn spread(offsets: &[usize], size: usize, stride: usize) -> Vec<usize> {
    let shifted = |state| offsets.iter().map(move |offset| offset + state * stride);
    (0..size).flat_map(shifted).collect()
}
