//! Triangulation of the moral graph by greedy elimination.

use std::collections::BTreeSet;

use crate::network::table_size;
use crate::{Error, Network};

/// A node, and the neighbours that it had left when it was eliminated.
pub type Step = (usize, Vec<usize>);

/// Eliminates the node that adds the lightest edges, and among those the smallest table.
pub fn eliminate(network: &Network) -> Result<Vec<Step>, Error> {
    let mut graph = Graph::moral(network);
    let mut costs: Vec<_> = (0..graph.sizes.len()).map(|n| graph.cost(n)).collect();
    let mut queue: BTreeSet<_> = costs.iter().copied().zip(0..).collect();
    let mut steps = Vec::new();
    while let Some((cost, node)) = queue.pop_first() {
        if cost == TOO_LARGE {
            return Err(Error::TooLarge);
        }
        let neighbours = Vec::from_iter(std::mem::take(&mut graph.edges[node]));
        let mut changed: BTreeSet<_> = neighbours.iter().copied().collect();
        for &neighbour in &neighbours {
            graph.edges[neighbour].remove(&node);
        }
        for (a, b) in pairs(&neighbours) {
            if graph.link(a, b) {
                changed.extend(graph.edges[a].intersection(&graph.edges[b]));
            }
        }
        for other in changed {
            queue.remove(&(costs[other], other));
            costs[other] = graph.cost(other);
            queue.insert((costs[other], other));
        }
        steps.push((node, neighbours));
    }
    Ok(steps)
}

/// A node and its parents, less those parents that have only one state.
pub fn family(network: &Network, node: usize) -> Vec<usize> {
    let nodes = network.nodes();
    let parents = nodes[node].parents.iter().copied();
    let varying = parents.filter(|&parent| nodes[parent].states.len() > 1);
    varying.chain([node]).collect()
}

/// The weight of the edges that an elimination adds, then the size of its table.
type Cost = (usize, usize);

const TOO_LARGE: Cost = (usize::MAX, usize::MAX);

struct Graph {
    sizes: Vec<usize>,
    edges: Vec<BTreeSet<usize>>,
}

impl Graph {
    fn moral(network: &Network) -> Self {
        let nodes = network.nodes();
        let mut graph = Self {
            sizes: nodes.iter().map(|node| node.states.len()).collect(),
            edges: vec![BTreeSet::new(); nodes.len()],
        };
        for node in 0..nodes.len() {
            for (a, b) in pairs(&family(network, node)) {
                graph.link(a, b);
            }
        }
        graph
    }

    /// Whether the edge is new.
    fn link(&mut self, a: usize, b: usize) -> bool {
        self.edges[a].insert(b);
        self.edges[b].insert(a)
    }

    fn cost(&self, node: usize) -> Cost {
        let members = self.edges[node].iter().chain([&node]);
        // Stopping here keeps a hub with thousands of neighbours from costing their square.
        let Some(entries) = table_size(members.map(|&member| self.sizes[member])) else {
            return TOO_LARGE;
        };
        let neighbours: Vec<_> = self.edges[node].iter().copied().collect();
        let missing = pairs(&neighbours).filter(|(a, b)| !self.edges[*a].contains(b));
        let fill = missing.map(|(a, b)| self.sizes[a] * self.sizes[b]).sum();
        (fill, entries)
    }
}

fn pairs(nodes: &[usize]) -> impl Iterator<Item = (usize, usize)> {
    (0..nodes.len()).flat_map(move |i| nodes[..i].iter().map(move |&other| (other, nodes[i])))
}
