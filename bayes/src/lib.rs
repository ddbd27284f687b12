//! Exact inference in discrete Bayesian networks, and the files that hold them.
//!
//! Read a [`Network`] with [`Format::parse`], compile it once into a [`JunctionTree`], and ask any
//! number of questions through a [`Query`], which allocates nothing after it is made.
//!
//! ```
//! use cogflow_bayes::{Format, JunctionTree, Query};
//!
//! let network = Format::Bif.parse(
//!     "variable rain { type discrete [ 2 ] { yes, no }; }
//!      variable wet { type discrete [ 2 ] { yes, no }; }
//!      probability ( rain ) { table 0.2, 0.8; }
//!      probability ( wet | rain ) { (yes) 1.0, 0.0; (no) 0.25, 0.75; }",
//! )?;
//! let (rain, wet) = (network.find("rain")?, network.find("wet")?);
//! let mut query = Query::new(&JunctionTree::compile(&network)?);
//! query.set_state(wet, 0);
//! assert!((query.marginal(rain)?[0] - 0.5).abs() < 1e-12);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod elimination;
mod entry;
mod error;
mod format;
mod network;
mod projection;
mod query;
mod tree;

pub use error::{Error, ImpossibleEvidence};
pub use format::Format;
pub use network::{Network, Node};
pub use query::Query;
pub use tree::JunctionTree;

/// The most nodes in a network. Compiling one of this size takes under a second.
pub const MAX_NODES: usize = 10_000;

/// The most states that a file may give one node.
pub const MAX_STATES: usize = 1000;

/// The most probabilities in a network's tables, and in its junction tree: 128 MiB of each.
pub const MAX_ENTRIES: usize = 1 << 24;
