//! Compiles a network into a junction tree.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use crate::elimination::{Step, eliminate, family};
use crate::projection::{Projection, stride_of};
use crate::{Error, MAX_ENTRIES, Network};

/// A network compiled for inference. Clones share one copy, so they are cheap.
#[derive(Clone, Debug)]
pub struct JunctionTree(pub(crate) Arc<Compiled>);

#[derive(Debug)]
pub(crate) struct Compiled {
    /// Parents come before their children. Parts of the network that are not connected to the
    /// root hang on it by an empty separator.
    pub cliques: Vec<Clique>,
    pub homes: Vec<Home>,
    /// Each clique's distribution given its separator. In this form a branch that holds no
    /// evidence sends a message of ones, and so need not be visited.
    pub tables: Vec<f64>,
}

#[derive(Debug)]
pub(crate) struct Clique {
    pub parent: usize,
    /// Its place among the tables. Parents' tables come first there too.
    pub table: Range<usize>,
    /// Its separator's place among the messages.
    pub message: Range<usize>,
    pub own_separator: Projection,
    pub parent_separator: Projection,
}

/// The smallest clique that holds a node: its evidence enters there, and its marginal is read there.
#[derive(Debug)]
pub(crate) struct Home {
    pub clique: usize,
    /// The node's place in a list of every node's states.
    pub states: Range<usize>,
    /// Its state changes after this many entries of the clique's table.
    pub stride: usize,
    pub projection: Projection,
}

impl JunctionTree {
    /// Fails quickly, before any table is made, if the tree would be too large.
    pub fn compile(network: &Network) -> Result<Self, Error> {
        let sizes: Vec<_> = network.nodes().iter().map(|n| n.states.len()).collect();
        let scopes = Scopes::new(&eliminate(network)?, &sizes);
        if scopes.entries.iter().sum::<usize>() > MAX_ENTRIES {
            return Err(Error::TooLarge);
        }
        let project =
            |clique: usize, onto: &[usize]| Projection::new(&scopes.members[clique], onto, &sizes);

        let (mut table_end, mut message_end, mut states_end) = (0, 0, 0);
        let cliques = (0..scopes.members.len()).map(|clique| {
            let separator = &scopes.members[clique][..scopes.shared[clique]];
            let parent = scopes.smallest_holding(separator, clique);
            let message_size = separator.iter().map(|&node| sizes[node]).product();
            Clique {
                parent,
                table: reserve(&mut table_end, scopes.entries[clique]),
                message: reserve(&mut message_end, message_size),
                own_separator: project(clique, separator),
                parent_separator: project(parent, separator),
            }
        });
        let cliques: Vec<_> = cliques.collect();

        let mut tables = vec![1.0; table_end];
        let mut homes = Vec::new();
        for (index, node) in network.nodes().iter().enumerate() {
            let family = family(network, index);
            let holder = scopes.smallest_holding(&family, cliques.len());
            project(holder, &family)
                .multiply(&mut tables[cliques[holder].table.clone()], &node.table);
            let clique = scopes.smallest_holding(&[index], cliques.len());
            homes.push(Home {
                clique,
                states: reserve(&mut states_end, sizes[index]),
                stride: stride_of(index, &scopes.members[clique], &sizes)
                    .expect("it holds the node"),
                projection: project(clique, &[index]),
            });
        }

        for clique in cliques[1..].iter().rev() {
            let mut message = vec![0.0; clique.message.len()];
            clique
                .own_separator
                .sum(&tables[clique.table.clone()], &mut message);
            let parent = &mut tables[cliques[clique.parent].table.clone()];
            clique.parent_separator.multiply(parent, &message);
            for sum in &mut message {
                *sum = divide(1.0, *sum);
            }
            clique
                .own_separator
                .multiply(&mut tables[clique.table.clone()], &message);
        }
        Ok(Self(Arc::new(Compiled {
            cliques,
            homes,
            tables,
        })))
    }
}

/// Division as belief propagation needs it: what was impossible stays so.
pub(crate) fn divide(numerator: f64, denominator: f64) -> f64 {
    // The reciprocal of a subnormal number would be infinite.
    if denominator < f64::MIN_POSITIVE {
        0.0
    } else {
        numerator / denominator
    }
}

fn reserve(end: &mut usize, length: usize) -> Range<usize> {
    *end += length;
    *end - length..*end
}

/// Which nodes each clique is over.
struct Scopes {
    /// The separator's nodes, then those that no earlier clique has.
    members: Vec<Vec<usize>>,
    /// The length of that separator.
    shared: Vec<usize>,
    entries: Vec<usize>,
    /// For each node, the cliques that hold it.
    holders: Vec<Vec<usize>>,
}

impl Scopes {
    /// Undoes the elimination. A node joins the clique that its neighbours make up, or else begins
    /// a new one.
    fn new(steps: &[Step], sizes: &[usize]) -> Self {
        let (mut members, mut shared) = (vec![Vec::new()], vec![0]);
        let mut by_sorted_members = HashMap::from([(Vec::new(), 0)]);
        for (node, neighbours) in steps.iter().rev() {
            let clique = by_sorted_members.remove(neighbours).unwrap_or_else(|| {
                members.push(neighbours.clone());
                shared.push(neighbours.len());
                members.len() - 1
            });
            members[clique].push(*node);
            let mut sorted = members[clique].clone();
            sorted.sort_unstable();
            by_sorted_members.insert(sorted, clique);
        }
        let mut holders = vec![Vec::new(); sizes.len()];
        for (clique, nodes) in members.iter().enumerate() {
            for &node in nodes {
                holders[node].push(clique);
            }
        }
        let size = |nodes: &Vec<usize>| nodes.iter().map(|&node| sizes[node]).product();
        Self {
            entries: members.iter().map(size).collect(),
            members,
            shared,
            holders,
        }
    }

    /// The smallest clique before `end` that holds all of `nodes`.
    ///
    /// A tie goes to the latest. That chains a node's many children rather than hanging them on
    /// one clique, where the product of their messages could underflow.
    fn smallest_holding(&self, nodes: &[usize], end: usize) -> usize {
        let holders = nodes.iter().map(|&node| &self.holders[node]);
        let Some(candidates) = holders.min_by_key(|cliques| cliques.len()) else {
            return 0;
        };
        let holds = |clique: usize| nodes.iter().all(|n| self.members[clique].contains(n));
        (candidates.iter().rev().copied())
            .filter(|&clique| clique < end && holds(clique))
            .min_by_key(|&clique| self.entries[clique])
            .expect("elimination puts every family and separator in a clique")
    }
}
