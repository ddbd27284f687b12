//! Finds the nodes that the estimator needs in a network, and asks it what never changes.

use anyhow::{Context, ensure};
use cogflow_bayes::{JunctionTree, Network, Query};

use super::{Evidence, PerSensor, Triple};

const LEVELS: [&str; 3] = ["low", "medium", "high"];
const STATES: [&str; 3] = ["boredom", "flow", "anxiety"];
const OUTCOMES: [&str; 4] = ["boredom", "flow", "anxiety", "contradiction"];
const ANSWERS: [&str; 2] = ["wrong", "correct"];

/// One node's distribution for each pair of states of two others.
pub(super) type Given<const N: usize> = [[[f64; N]; 3]; 3];

#[derive(Clone, Debug)]
pub(super) struct Roles {
    pub sensors: PerSensor<usize>,
    pub observed: usize,
    /// `observed` with no evidence.
    pub prior: Triple,
    pub memory: Option<Memory>,
    /// Given difficulty and skill.
    pub desired: Given<3>,
    /// Given difficulty and skill, in a network that has the node.
    pub answer: Option<Given<2>>,
    /// Given the observed and the desired state.
    pub outcome: Given<4>,
}

/// The two nodes that join one second of a dynamic network to the next.
#[derive(Clone, Copy, Debug)]
pub(super) struct Memory {
    pub previous_load: usize,
    pub load: usize,
    /// `previous_load` with no evidence.
    pub prior: Triple,
}

impl Roles {
    pub fn find(network: &Network, tree: &JunctionTree, kind: &Evidence) -> anyhow::Result<Self> {
        let find = |name: &str, states: &[&str]| {
            let node = network.find(name).ok();
            node.filter(|&node| network.nodes()[node].states == states)
                .with_context(|| {
                    let states = states.join(", ");
                    format!(
                        "a flow model needs a node {name:?} with the states {states}, in that order"
                    )
                })
        };
        let mut query = Query::new(tree);
        let observed = find("observed", &STATES)?;
        let prior = query.marginal(observed)?.try_into()?;
        let (pulse, memory) = match kind {
            Evidence::Levels(_) => ("hrv", None),
            Evidence::Scores(_) => {
                let previous_load = find("previous_load", &LEVELS)?;
                let prior: Triple = query.marginal(previous_load)?.try_into()?;
                ensure!(
                    !prior.contains(&0.0),
                    "every state of \"previous_load\" must be possible"
                );
                let load = find("load", &LEVELS)?;
                (
                    "ppg",
                    Some(Memory {
                        previous_load,
                        load,
                        prior,
                    }),
                )
            }
        };
        let desired = find("desired", &STATES)?;
        let context = [find("difficulty", &LEVELS)?, find("skill", &LEVELS)?];
        let answer = match network.find("answer") {
            Ok(_) => Some(tabulate(&mut query, find("answer", &ANSWERS)?, context)?),
            Err(_) => None,
        };
        Ok(Self {
            sensors: PerSensor {
                eeg: find("eeg", &LEVELS)?,
                gsr: find("gsr", &LEVELS)?,
                ppg: find(pulse, &LEVELS)?,
            },
            observed,
            prior,
            memory,
            desired: tabulate(&mut query, desired, context)?,
            answer,
            outcome: join_table(network, find("outcome", &OUTCOMES)?, [observed, desired])?,
        })
    }
}

fn tabulate<const N: usize>(
    query: &mut Query,
    node: usize,
    [difficulty, skill]: [usize; 2],
) -> anyhow::Result<Given<N>> {
    let mut table = [[[0.0; N]; 3]; 3];
    for (index, row) in table.as_flattened_mut().iter_mut().enumerate() {
        query.set_state(difficulty, index / 3);
        query.set_state(skill, index % 3);
        let marginal = query.marginal(node).ok();
        row.copy_from_slice(marginal.context("every difficulty and skill must be possible")?);
    }
    Ok(table)
}

/// Read from the node's own table, since a network may rule out some pairs that do occur live.
fn join_table(network: &Network, node: usize, parents: [usize; 2]) -> anyhow::Result<Given<4>> {
    let node = &network.nodes()[node];
    let swapped = node.parents == [parents[1], parents[0]];
    ensure!(
        swapped || node.parents == parents,
        "the parents of \"outcome\" must be \"observed\" and \"desired\""
    );
    let mut table = Given::default();
    for (index, row) in node.rows().enumerate() {
        let (first, second) = (index / 3, index % 3);
        let (observed, desired) = if swapped {
            (second, first)
        } else {
            (first, second)
        };
        table[observed][desired].copy_from_slice(row);
    }
    Ok(table)
}
