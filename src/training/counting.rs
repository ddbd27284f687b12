//! Fits a network's tables by counting, as the paper does: one count for each block of a task.

use cogflow_bayes::{Network, Node};
use cogflow_drivers::Sensor;

use super::dataset::{Person, Second};
use super::shrunk_mean;
use crate::flow::{Evidence, Indicator, Level, Model};

/// A shorter block counts for less, so that the sliver between a label's edge and a change of
/// difficulty is no extra vote.
const FULL_BLOCK_S: usize = 10;

/// A run of seconds with the same context and label.
pub struct Block<'a> {
    seconds: &'a [Second],
    pub target: Level,
}

impl<'a> Block<'a> {
    pub fn all(people: &[&'a Person]) -> Vec<Self> {
        let key = |second: &Second| (second.context, second.label, second.target);
        (people.iter().flat_map(|person| &person.recordings))
            .flat_map(|recording| recording.seconds.chunk_by(|a, b| key(a) == key(b)))
            .filter_map(|seconds| {
                Some(Self {
                    seconds,
                    target: seconds[0].target?,
                })
            })
            .collect()
    }

    pub fn weight(&self) -> f64 {
        self.seconds.len().min(FULL_BLOCK_S) as f64 / FULL_BLOCK_S as f64
    }

    /// The median, since a block's first seconds still echo the one before.
    pub fn change(&self, feature: Indicator) -> Option<f64> {
        let changes = self
            .seconds
            .iter()
            .filter_map(|s| s.observation.change(feature));
        let mut changes: Vec<_> = changes.collect();
        changes.sort_by(f64::total_cmp);
        changes.get(changes.len() / 2).copied()
    }
}

/// Refits `desired` and, where sensors have levels, their tables and `observed`.
pub fn fit(
    prior: &Model,
    evidence: &Evidence,
    people: &[&Person],
    prior_weight: f64,
) -> anyhow::Result<Network> {
    let network = prior.network();
    let (difficulty, skill) = (network.find("difficulty")?, network.find("skill")?);
    let (observed, desired) = (network.find("observed")?, network.find("desired")?);
    let mut cases = Vec::new();
    for block in Block::all(people) {
        let Second { context, label, .. } = block.seconds[0];
        let mut states = vec![None; network.nodes().len()];
        states[difficulty] = context.difficulty.map(Level::index);
        states[skill] = context.skill.map(Level::index);
        states[desired] = label.map(|label| label.load().index());
        if let Evidence::Levels(cuts) = evidence {
            states[observed] = Some(block.target.index());
            for sensor in Sensor::ALL {
                let change = block.change(cuts[sensor].feature);
                states[prior.sensor_node(sensor)] = change.map(|change| cuts[sensor].level(change));
            }
        }
        cases.push((block.weight(), states));
    }

    let nodes = network
        .nodes()
        .iter()
        .enumerate()
        .map(|(index, node)| Node {
            table: count(network, index, &cases, prior_weight),
            ..node.clone()
        });
    Ok(Network::new(nodes.collect())?)
}

/// A case with unknown parents is shared evenly among the rows that it might belong to.
/// One with no known parent says nothing about the table.
fn count(
    network: &Network,
    index: usize,
    cases: &[(f64, Vec<Option<usize>>)],
    prior_weight: f64,
) -> Vec<f64> {
    let node = &network.nodes()[index];
    let mut votes = vec![Vec::new(); node.rows().count()];
    for (weight, states) in cases {
        let Some(state) = states[index] else { continue };
        if node.parents.iter().all(|&parent| states[parent].is_none()) {
            continue;
        }
        let rows = node.parents.iter().fold(vec![0], |rows, &parent| {
            let size = network.nodes()[parent].states.len();
            let possible = states[parent].map_or(0..size, |state| state..state + 1);
            let extend = |row: usize| possible.clone().map(move |state| row * size + state);
            rows.into_iter().flat_map(extend).collect()
        });
        for &row in &rows {
            votes[row].push((weight / rows.len() as f64, state));
        }
    }

    let mut table = Vec::new();
    for (row, votes) in node.rows().zip(votes) {
        table.extend(row.iter().enumerate().map(|(state, &prior)| {
            if votes.is_empty() {
                return prior;
            }
            let hits = votes
                .iter()
                .map(|&(weight, vote)| (weight, f64::from(vote == state)));
            shrunk_mean((prior_weight, prior), hits)
        }));
    }
    table
}
