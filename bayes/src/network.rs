//! A validated network: nodes, arrows and conditional probability tables.

use std::collections::{HashMap, HashSet};

use crate::{Error, MAX_ENTRIES, MAX_NODES};

/// Admits rows rounded to three places, such as 0.333 three times, but no slip of a whole 0.01.
const ROW_SUM_TOLERANCE: f64 = 0.005;

/// A row this close to 1 is left as written, so that printed tables come back exactly.
const ROUNDING: f64 = 1e-12;

/// A discrete Bayesian network. Nodes are known by their index.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    nodes: Vec<Node>,
    indices: HashMap<String, usize>,
    depths: Vec<usize>,
}

/// One variable, and how it depends on its parents.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// Unique in the network.
    pub name: String,
    /// Unique in the node.
    pub states: Vec<String>,
    /// Indices into the network's nodes.
    pub parents: Vec<usize>,
    /// A row over `states` for each combination of the parents' states, last parent fastest.
    pub table: Vec<f64>,
}

impl Network {
    /// Checks names, tables and arrows, and rescales rows that were rounded.
    pub fn new(nodes: Vec<Node>) -> Result<Self, Error> {
        if !(1..=MAX_NODES).contains(&nodes.len()) {
            return Err(Error::NodeCount(nodes.len()));
        }
        let mut indices = HashMap::new();
        for (index, node) in nodes.iter().enumerate() {
            node.check_shape(&nodes)?;
            if indices.insert(node.name.clone(), index).is_some() {
                return Err(node.error("is defined twice"));
            }
        }
        let mut network = Self {
            depths: depths(&nodes)?,
            nodes,
            indices,
        };
        for node in 0..network.nodes.len() {
            network.normalise_rows(node)?;
        }
        Ok(network)
    }

    /// Every node, in the order given.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The index of the node with this name.
    pub fn find(&self, name: &str) -> Result<usize, Error> {
        let index = self.indices.get(name).copied();
        index.ok_or_else(|| Error::UnknownNode(name.to_owned()))
    }

    /// The length of the longest path that leads to `node`.
    pub(crate) fn depth(&self, node: usize) -> usize {
        self.depths[node]
    }

    fn normalise_rows(&mut self, index: usize) -> Result<(), Error> {
        let width = self.nodes[index].states.len();
        for row in 0..self.nodes[index].table.len() / width {
            let values = &mut self.nodes[index].table[row * width..][..width];
            let sum: f64 = values.iter().sum();
            let problem = if values.iter().any(|p| !p.is_finite() || *p < 0.0) {
                "holds a value that is no probability".to_owned()
            } else if (sum - 1.0).abs() > ROW_SUM_TOLERANCE {
                format!("sums to {sum:.4}; make it sum to 1")
            } else {
                if (sum - 1.0).abs() > ROUNDING {
                    for p in values {
                        *p /= sum;
                    }
                }
                continue;
            };
            let node = &self.nodes[index];
            let given = node.row_states(&self.nodes, row).join(", ");
            let name = if given.is_empty() {
                "a table".to_owned()
            } else {
                format!("a row for ({given})")
            };
            return Err(node.error(format!("has {name} that {problem}")));
        }
        Ok(())
    }
}

impl Node {
    /// The index of the state with this name.
    pub fn find_state(&self, name: &str) -> Result<usize, Error> {
        let index = self.states.iter().position(|state| state == name);
        index.ok_or_else(|| self.error(format!("has no state {name:?}, only {:?}", self.states)))
    }

    /// The table, a row at a time.
    pub fn rows(&self) -> impl Iterator<Item = &[f64]> {
        self.table.chunks(self.states.len())
    }

    /// The parents' states that select `row`.
    pub(crate) fn row_states<'a>(&self, nodes: &'a [Node], mut row: usize) -> Vec<&'a str> {
        let mut names = Vec::new();
        for &parent in self.parents.iter().rev() {
            let states = &nodes[parent].states;
            names.push(states[row % states.len()].as_str());
            row /= states.len();
        }
        names.reverse();
        names
    }

    /// How many probabilities the table must hold.
    pub(crate) fn entries(&self, nodes: &[Node]) -> Result<usize, Error> {
        let sizes = self.parents.iter().map(|&p| nodes[p].states.len());
        table_size(sizes.chain([self.states.len()])).ok_or(Error::TooLarge)
    }

    pub(crate) fn error(&self, problem: impl Into<String>) -> Error {
        Error::Node {
            node: self.name.clone(),
            problem: problem.into(),
        }
    }

    fn check_shape(&self, nodes: &[Node]) -> Result<(), Error> {
        // Names end up in terminals and error messages.
        let mut names = self.states.iter().chain([&self.name]);
        if names.any(|name| name.contains(char::is_control)) {
            return Err(self.error("has a control character in its name or a state's"));
        }
        let states: HashSet<_> = self.states.iter().collect();
        if states.is_empty() || states.len() < self.states.len() {
            return Err(self.error("needs one or more states, each with a name of its own"));
        }
        let parents: HashSet<_> = self.parents.iter().filter(|&&p| p < nodes.len()).collect();
        if parents.len() < self.parents.len() {
            return Err(self.error("has a repeated or unknown parent"));
        }
        match (self.table.len(), self.entries(nodes)?) {
            (0, _) => Err(self.error("has no probability table")),
            (found, needed) if found != needed => Err(self.error(format!(
                "has {found} probabilities, but its states and parents call for {needed}"
            ))),
            _ => Ok(()),
        }
    }
}

/// The product of `sizes`, unless it passes [`MAX_ENTRIES`].
pub(crate) fn table_size(sizes: impl IntoIterator<Item = usize>) -> Option<usize> {
    sizes.into_iter().try_fold(1_usize, |product, size| {
        product.checked_mul(size).filter(|&n| n <= MAX_ENTRIES)
    })
}

/// Kahn's topological sort, which leaves the nodes on and below a cycle waiting.
fn depths(nodes: &[Node]) -> Result<Vec<usize>, Error> {
    let mut children = vec![Vec::new(); nodes.len()];
    for (child, node) in nodes.iter().enumerate() {
        for &parent in &node.parents {
            children[parent].push(child);
        }
    }
    let mut waiting: Vec<_> = nodes.iter().map(|node| node.parents.len()).collect();
    let mut ready: Vec<_> = (0..nodes.len()).filter(|&n| waiting[n] == 0).collect();
    let mut depths = vec![0; nodes.len()];
    while let Some(parent) = ready.pop() {
        for &child in &children[parent] {
            depths[child] = depths[child].max(depths[parent] + 1);
            waiting[child] -= 1;
            if waiting[child] == 0 {
                ready.push(child);
            }
        }
    }
    let Some(stuck) = waiting.iter().position(|&parents| parents > 0) else {
        return Ok(depths);
    };

    // Every waiting node has a waiting parent, so a long enough climb ends on the cycle.
    let climb = |&node: &usize| {
        nodes[node]
            .parents
            .iter()
            .copied()
            .find(|&p| waiting[p] > 0)
    };
    let mut path = std::iter::successors(Some(stuck), climb).skip(nodes.len());
    let start = path.next().expect("the climb never ends");
    let mut names = vec![nodes[start].name.as_str()];
    names.extend(path.take_while(|&n| n != start).map(|n| &*nodes[n].name));
    names.push(&nodes[start].name);
    names.reverse();
    Err(Error::Cycle(names.join(" -> ")))
}
