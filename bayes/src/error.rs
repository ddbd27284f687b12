use crate::{MAX_ENTRIES, MAX_NODES};

/// Why a network cannot be read, written or compiled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The text does not follow its format.
    #[error("line {line}: {problem}")]
    Syntax {
        /// Counted from 1.
        line: usize,
        /// What was expected there.
        problem: String,
    },
    /// One node's states, parents or table are wrong.
    #[error("node {node:?} {problem}")]
    Node {
        /// Its name.
        node: String,
        /// What is wrong with it.
        problem: String,
    },
    /// No node has the name that was asked for.
    #[error("the network has no node {0:?}")]
    UnknownNode(String),
    /// The arrows lead back to where they began.
    #[error("the network has a cycle ({0}); remove one of these arrows")]
    Cycle(String),
    /// There are no nodes, or too many.
    #[error("the network has {0} nodes; it needs from 1 to {MAX_NODES}")]
    NodeCount(usize),
    /// Exact inference would need too much memory.
    #[error(
        "the network is too large to compile: its tables would pass {MAX_ENTRIES} entries; \
         remove arrows or states"
    )]
    TooLarge,
}

/// The evidence has probability zero, so no posterior exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the evidence is impossible: the network gives it probability 0")]
pub struct ImpossibleEvidence;
