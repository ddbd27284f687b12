//! `cogflow infer`: every marginal of a network under evidence.

use std::collections::HashSet;
use std::io::{BufWriter, Write, stdout};

use anyhow::{Context, bail, ensure};
use cogflow_bayes::{JunctionTree, Network, Query};
use serde::{Serialize, Serializer};

use crate::flow::read_network;

#[derive(clap::Args)]
pub struct Args {
    /// default, paper, a model file, or any Hugin .net or .bif network
    #[arg(long, value_name = "M", default_value = "default")]
    model: String,
    /// Hard evidence, or soft evidence as a weight for each state: eeg=high, eeg=0.1,0.2,0.7
    #[arg(long, value_name = "NODE=STATE")]
    evidence: Vec<String>,
    /// Print {"node":{"state":0.5}} instead of a table
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let network = read_network(&args.model)?;
    let mut query = Query::new(&JunctionTree::compile(&network)?);
    let mut observed = HashSet::new();
    for finding in &args.evidence {
        let node = enter(&network, &mut query, finding)
            .with_context(|| format!("cannot use the evidence {finding:?}"))?;
        let name = &network.nodes()[node].name;
        ensure!(
            observed.insert(node),
            "{name:?} has evidence twice; give it once"
        );
    }

    let mut marginals = Vec::new();
    for (index, node) in network.nodes().iter().enumerate() {
        let states = node
            .states
            .iter()
            .zip(query.marginal(index)?.iter().copied());
        marginals.push((&node.name, Ordered(states.collect())));
    }

    let mut out = BufWriter::new(stdout().lock());
    if args.json {
        writeln!(out, "{}", serde_json::to_string(&Ordered(marginals))?)?;
    } else {
        let names = marginals.iter().map(|(name, _)| name.chars().count());
        let width = names.max().unwrap_or(0).min(MAX_PADDING);
        for (name, Ordered(states)) in marginals {
            let states = states.iter().map(|(state, p)| format!("{state} {p:.4}"));
            writeln!(
                out,
                "{name:width$}  {}",
                states.collect::<Vec<_>>().join("  ")
            )?;
        }
    }
    Ok(out.flush()?)
}

/// One long name does not push every line across the screen.
const MAX_PADDING: usize = 40;

/// Enters one finding, and gives its node.
fn enter(network: &Network, query: &mut Query, finding: &str) -> anyhow::Result<usize> {
    // A state's name may hold `=`, as in `CO2Report=>=7.5`.
    let (name, value) = finding.split_once('=').context("write it as NODE=STATE")?;
    let index = network
        .find(name)
        .map_err(|error| anyhow::anyhow!("{error}; leave out --evidence to list the nodes"))?;
    let node = &network.nodes()[index];
    match node.find_state(value) {
        Ok(state) => query.set_state(index, state),
        Err(unknown) if !value.contains(',') => bail!(unknown),
        Err(_) => {
            let weight = |text: &str| {
                text.trim()
                    .parse()
                    .ok()
                    .filter(|w| (0.0..=f64::MAX).contains(w))
            };
            let weights: Option<Vec<f64>> = value.split(',').map(weight).collect();
            let weights = weights.filter(|weights| weights.len() == node.states.len());
            let advice = || format!("give a weight of 0 or more for each of {:?}", node.states);
            query.set_likelihood(index, &weights.with_context(advice)?);
        }
    }
    Ok(index)
}

/// A JSON object that keeps the network's order.
struct Ordered<'a, T>(Vec<(&'a String, T)>);

impl<T: Serialize> Serialize for Ordered<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}
