//! The junction tree against plain enumeration, and the file formats against each other.

use cogflow_bayes::{Error, Format, ImpossibleEvidence, JunctionTree, Network, Node, Query};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

type Evidence = Vec<Option<Vec<f64>>>;

fn node(index: usize, states: usize, parents: Vec<usize>, table: Vec<f64>) -> Node {
    Node {
        name: format!("n{index}"),
        states: (0..states).map(|state| format!("s {state}")).collect(),
        parents,
        table,
    }
}

/// Up to eight nodes of one to four states, often disconnected and with zeros in their tables.
fn networks() -> impl Strategy<Value = Network> {
    let weights = vec(prop_oneof![1 => Just(0.0), 4 => 0.01..1.0], 61);
    let shapes = vec(
        (1..=4_usize, vec(prop::bool::weighted(0.4), 8), weights),
        1..=8,
    );
    shapes.prop_map(|shapes| {
        let nodes = shapes
            .iter()
            .enumerate()
            .map(|(index, (states, arrows, weights))| {
                let parents: Vec<_> = (0..index).rev().filter(|&parent| arrows[parent]).collect();
                let rows: usize = parents.iter().map(|&parent| shapes[parent].0).product();
                let mut table: Vec<f64> = weights
                    .iter()
                    .copied()
                    .cycle()
                    .take(rows * states)
                    .collect();
                for row in table.chunks_mut(*states) {
                    row[0] += f64::from(row.iter().all(|&p| p == 0.0));
                    let sum: f64 = row.iter().sum();
                    for p in row {
                        *p /= sum;
                    }
                }
                node(index, *states, parents, table)
            });
        Network::new(nodes.collect()).unwrap()
    })
}

fn evidence() -> impl Strategy<Value = Evidence> {
    let weights = vec(prop_oneof![1 => Just(0.0), 2 => 0.01..5.0], 4);
    vec(prop::option::weighted(0.3, weights), 8)
}

/// Every node's unnormalised marginal, by summing over every joint state.
fn enumerate(network: &Network, evidence: &Evidence) -> Vec<Vec<f64>> {
    let nodes = network.nodes();
    let mut sums: Vec<_> = nodes.iter().map(|n| vec![0.0; n.states.len()]).collect();
    for mut joint in 0..nodes.iter().map(|n| n.states.len()).product() {
        let (mut states, mut weight) = (Vec::new(), 1.0);
        for (node, likelihood) in nodes.iter().zip(evidence) {
            let state = joint % node.states.len();
            joint /= node.states.len();
            let row =
                (node.parents.iter()).fold(0, |row, &p| row * nodes[p].states.len() + states[p]);
            weight *= node.table[row * node.states.len() + state];
            weight *= likelihood.as_ref().map_or(1.0, |weights| weights[state]);
            states.push(state);
        }
        for (sum, state) in sums.iter_mut().zip(states) {
            sum[state] += weight;
        }
    }
    sums
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn one_query_matches_enumeration_as_evidence_changes(
        network in networks(),
        rounds in vec(evidence(), 3),
    ) {
        let mut query = Query::new(&JunctionTree::compile(&network).unwrap());
        for evidence in rounds {
            query.clear();
            for (index, (node, weights)) in network.nodes().iter().zip(&evidence).enumerate() {
                if let Some(weights) = weights {
                    query.set_state(index, 0);
                    query.set_likelihood(index, &weights[..node.states.len()]);
                }
            }
            for (index, sums) in enumerate(&network, &evidence).iter().enumerate() {
                let total: f64 = sums.iter().sum();
                if total == 0.0 {
                    prop_assert_eq!(query.marginal(index), Err(ImpossibleEvidence));
                    continue;
                }
                for (p, sum) in query.marginal(index).unwrap().iter().zip(sums) {
                    prop_assert!((p - sum / total).abs() < 1e-12);
                }
            }
        }
    }

    #[test]
    fn both_formats_read_back_exactly(network in networks()) {
        for format in [Format::Bif, Format::Hugin] {
            prop_assert_eq!(&format.parse(&format.write(&network).unwrap()).unwrap(), &network);
        }
    }

    #[test]
    fn a_damaged_file_never_panics(
        network in networks(),
        place: prop::sample::Index,
        lost in 0..20_usize,
        inserted in "[-(){};|=\"%/*, a0-9é]{0,3}",
    ) {
        for format in [Format::Bif, Format::Hugin] {
            let mut text = format.write(&network).unwrap();
            let start = place.index(text.len());
            text.replace_range(start..text.len().min(start + lost), &inserted);
            if let Ok(network) = format.parse(&text) {
                let mut query = Query::new(&JunctionTree::compile(&network).unwrap());
                prop_assert!((query.marginal(0).unwrap().iter().sum::<f64>() - 1.0).abs() < 1e-9);
            }
        }
    }
}

#[test]
fn thousands_of_findings_do_not_underflow() {
    let child = |index| node(index, 2, vec![0], vec![0.9, 0.1, 0.1, 0.9]);
    let mut nodes = vec![node(0, 2, vec![], vec![0.5, 0.5])];
    nodes.extend((1..=2001).map(child));
    let mut query = Query::new(&JunctionTree::compile(&Network::new(nodes).unwrap()).unwrap());
    for index in 1..=2001 {
        query.set_state(index, index % 2);
    }
    assert!((query.marginal(0).unwrap()[1] - 0.9).abs() < 1e-9);
}

#[test]
fn a_wide_grid_is_too_large_to_compile() {
    const SIDE: usize = 40;
    let cell = |index: usize| {
        let left = (!index.is_multiple_of(SIDE)).then(|| index - 1);
        let parents: Vec<_> = left.into_iter().chain(index.checked_sub(SIDE)).collect();
        let table = vec![0.5; 2 << parents.len()];
        node(index, 2, parents, table)
    };
    let grid = Network::new((0..SIDE * SIDE).map(cell).collect()).unwrap();
    assert!(matches!(JunctionTree::compile(&grid), Err(Error::TooLarge)));
}
