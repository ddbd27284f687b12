//! Places the cuts between a feature's levels halfway between the states' typical values.

use super::counting::Block;
use super::{Person, rounded, shrunk_mean};
use crate::flow::{Cuts, Level, PerSensor};

/// The least distance between the cuts, and from rest to either, as a log ratio.
const CLEARANCE: f64 = 0.03;

pub fn fit(prior: &PerSensor<Cuts>, people: &[&Person], prior_weight: f64) -> PerSensor<Cuts> {
    let blocks = Block::all(people);
    PerSensor::from_fn(|sensor| {
        let prior = &prior[sensor];
        let [lower, upper] = prior.cuts;
        let half_gap = (upper - lower) / 2.0;
        let start = [lower - half_gap, lower + half_gap, upper + half_gap];
        // Where rest has the high level, the feature falls with load.
        let at_rest = prior.level(0.0);
        let level_of = |load: Level| {
            if at_rest == 2 {
                2 - load.index()
            } else {
                load.index()
            }
        };
        let [low, medium, high] = [0, 1, 2].map(|level| {
            let own = blocks
                .iter()
                .filter(|block| level_of(block.target) == level);
            let changes = own.filter_map(|b| Some((b.weight(), b.change(prior.feature)?)));
            shrunk_mean((prior_weight, start[level]), changes)
        });
        let fitted = Cuts {
            feature: prior.feature,
            cuts: [low.midpoint(medium), medium.midpoint(high)].map(rounded),
        };
        // Data that puts the levels out of order, or rest in another level, leaves the cuts alone.
        let keeps_rest = [-CLEARANCE, CLEARANCE]
            .iter()
            .all(|&x| fitted.level(x) == at_rest);
        let is_ordered = fitted.cuts[1] - fitted.cuts[0] >= CLEARANCE;
        if keeps_rest && is_ordered {
            fitted
        } else {
            prior.clone()
        }
    })
}
