//! Belief propagation on a compiled tree.

use std::sync::Arc;

use crate::entry::Weights;
use crate::tree::{Compiled, divide};
use crate::{ImpossibleEvidence, JunctionTree};

/// Evidence, and the working memory to propagate it. No method but `new` allocates.
///
/// Work is done on demand: evidence is collected to the root by the first [`marginal`] after a
/// change, and sent back only towards the nodes that are asked for.
///
/// [`marginal`]: Self::marginal
#[derive(Clone, Debug)]
pub struct Query {
    tree: Arc<Compiled>,
    /// The nodes that have evidence.
    observed: Vec<usize>,
    likelihoods: Vec<f64>,
    weights: Weights,
    /// `None` when the evidence has changed since it was last collected.
    collected: Option<Result<(), ImpossibleEvidence>>,
    stages: Vec<Stage>,
    tables: Vec<f64>,
    messages: Vec<f64>,
    /// The cliques between a node and the nearest one that is up to date.
    path: Vec<usize>,
    /// Room for a marginal, which is never larger than the table that it comes from.
    scratch: Vec<f64>,
}

/// What a clique's working table holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// Leftovers: there is no evidence in its branch.
    Untouched,
    /// The evidence in its branch.
    Collected,
    /// Its posterior under all the evidence.
    Calibrated,
}

impl Query {
    /// A query with no evidence.
    pub fn new(tree: &JunctionTree) -> Self {
        let tree = Arc::clone(&tree.0);
        let messages = tree.cliques.iter().map(|clique| clique.message.len());
        let states = tree.homes.iter().map(|home| home.states.len());
        let largest = messages.clone().chain(states.clone()).max();
        let rows =
            (tree.cliques.iter()).map(|clique| clique.table.len() / clique.own_separator.width());
        Self {
            observed: Vec::with_capacity(tree.homes.len()),
            likelihoods: vec![0.0; states.sum()],
            weights: Weights::new(rows.max().unwrap_or(0)),
            collected: None,
            stages: vec![Stage::Untouched; tree.cliques.len()],
            tables: vec![0.0; tree.tables.len()],
            messages: vec![0.0; messages.sum()],
            path: Vec::with_capacity(tree.cliques.len()),
            scratch: vec![0.0; largest.unwrap_or(0)],
            tree,
        }
    }

    /// Withdraws all evidence.
    pub fn clear(&mut self) {
        self.observed.clear();
        self.collected = None;
    }

    /// Hard evidence: `node` is in `state`. It replaces that node's earlier evidence.
    pub fn set_state(&mut self, node: usize, state: usize) {
        let likelihood = self.likelihood_of(node);
        likelihood.fill(0.0);
        likelihood[state] = 1.0;
    }

    /// Soft evidence: a finite weight, zero or more, for each state of `node`. Only their ratios
    /// matter. It replaces that node's earlier evidence.
    pub fn set_likelihood(&mut self, node: usize, weights: &[f64]) {
        let likelihood = self.likelihood_of(node);
        likelihood.copy_from_slice(weights);
        scale_to_peak(likelihood);
    }

    /// The distribution of `node` given the evidence.
    pub fn marginal(&mut self, node: usize) -> Result<&[f64], ImpossibleEvidence> {
        let collected = self.collected.unwrap_or_else(|| self.collect());
        self.collected = Some(collected);
        collected?;
        self.calibrate(self.tree.homes[node].clique);

        let home = &self.tree.homes[node];
        let marginal = &mut self.scratch[..home.states.len()];
        let table = &self.tables[self.tree.cliques[home.clique].table.clone()];
        home.projection.sum(table, marginal);
        let total: f64 = marginal.iter().sum();
        if total < f64::MIN_POSITIVE {
            return Err(ImpossibleEvidence);
        }
        for p in &mut *marginal {
            *p /= total;
        }
        Ok(marginal)
    }

    fn likelihood_of(&mut self, node: usize) -> &mut [f64] {
        if !self.observed.contains(&node) {
            self.observed.push(node);
        }
        self.collected = None;
        &mut self.likelihoods[self.tree.homes[node].states.clone()]
    }

    /// Enters the evidence and passes it from the leaves to the root.
    fn collect(&mut self) -> Result<(), ImpossibleEvidence> {
        let tree = &*self.tree;
        self.stages.fill(Stage::Untouched);
        let clique_of = |node: &usize| tree.homes[*node].clique;
        self.observed.sort_unstable_by_key(clique_of);
        for nodes in self.observed.chunk_by(|a, b| clique_of(a) == clique_of(b)) {
            let index = clique_of(&nodes[0]);
            let clique = &tree.cliques[index];
            let homes = nodes.iter().map(|&node| &tree.homes[node]);
            self.weights.apply(
                homes.map(|home| (home.stride, &self.likelihoods[home.states.clone()])),
                clique.own_separator.width(),
                &tree.tables[clique.table.clone()],
                &mut self.tables[clique.table.clone()],
            );
            self.stages[index] = Stage::Collected;
        }
        for (index, clique) in tree.cliques.iter().enumerate().skip(1).rev() {
            let message = &mut self.messages[clique.message.clone()];
            if self.stages[index] == Stage::Untouched {
                continue;
            }
            clique
                .own_separator
                .sum(&self.tables[clique.table.clone()], message);
            // The parent gets a rescaled copy, so that long chains of evidence do not underflow.
            let scaled = &mut self.scratch[..message.len()];
            scaled.copy_from_slice(message);
            if !scale_to_peak(scaled) {
                return Err(ImpossibleEvidence);
            }
            let parent = touch(tree, clique.parent, &mut self.stages, &mut self.tables);
            clique.parent_separator.multiply(parent, scaled);
        }
        touch(tree, 0, &mut self.stages, &mut self.tables);
        self.stages[0] = Stage::Calibrated;
        Ok(())
    }

    /// Passes the evidence from the root down to `target`.
    fn calibrate(&mut self, mut target: usize) {
        let tree = &*self.tree;
        while self.stages[target] != Stage::Calibrated {
            self.path.push(target);
            target = tree.cliques[target].parent;
        }
        while let Some(index) = self.path.pop() {
            let clique = &tree.cliques[index];
            let update = &mut self.scratch[..clique.message.len()];
            let parent = &self.tables[tree.cliques[clique.parent].table.clone()];
            clique.parent_separator.sum(parent, update);
            if self.stages[index] == Stage::Collected {
                for (new, &sent) in update
                    .iter_mut()
                    .zip(&self.messages[clique.message.clone()])
                {
                    *new = divide(*new, sent);
                }
            }
            let table = touch(tree, index, &mut self.stages, &mut self.tables);
            clique.own_separator.multiply(table, update);
            self.stages[index] = Stage::Calibrated;
        }
    }
}

/// A clique's working table, reset from the compiled one if this propagation has not used it yet.
fn touch<'a>(
    tree: &Compiled,
    clique: usize,
    stages: &mut [Stage],
    tables: &'a mut [f64],
) -> &'a mut [f64] {
    let place = &tree.cliques[clique].table;
    let table = &mut tables[place.clone()];
    if stages[clique] == Stage::Untouched {
        stages[clique] = Stage::Collected;
        table.copy_from_slice(&tree.tables[place.clone()]);
    }
    table
}

/// Makes the largest value 1, and says whether there was any above zero.
fn scale_to_peak(values: &mut [f64]) -> bool {
    let scale = divide(1.0, values.iter().copied().fold(0.0, f64::max));
    for value in values {
        *value *= scale;
    }
    scale > 0.0
}
