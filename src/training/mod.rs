//! Fits models to labelled sessions, and scores them on people whom they have not seen.

mod assessment;
mod counting;
mod cuts;
mod dataset;
mod regression;
mod report;
mod scores;
mod tally;

use crate::flow::{Evidence, Indicator, Model, Origin};

pub use assessment::Assessment;
pub use dataset::{Dataset, Person};
pub use report::Report;

/// How a model is fitted.
#[derive(Clone, Debug, clap::Args)]
pub struct Method {
    /// How many participants the starting model counts for; 0 gives raw counts
    #[arg(long, value_name = "PEOPLE", default_value_t = 5)]
    pub prior_weight: u16,
    /// Into how many groups participants are split for holding out, at most
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(2..))]
    pub folds: u16,
    /// Keep this feature's weight as the starting model has it
    #[arg(long, value_name = "FEATURE", value_parser = |name: &str| Indicator::try_from(name.to_owned()))]
    pub hold: Vec<Indicator>,
}

impl Method {
    /// Moves `prior` towards what `people` show.
    pub fn fit(&self, prior: &Model, people: &[&Person], origin: Origin) -> anyhow::Result<Model> {
        let weight = f64::from(self.prior_weight);
        let evidence = match prior.evidence() {
            Evidence::Levels(start) => Evidence::Levels(cuts::fit(start, people, weight)),
            Evidence::Scores(start) => {
                Evidence::Scores(scores::fit(prior, start, people, weight, &self.hold))
            }
        };
        let network = counting::fit(prior, &evidence, people, weight)?;
        Model::assemble("fitted", &network, evidence, origin)
    }
}

/// The mean of `(weight, value)` pairs and a prior value, which stands when nothing has weight.
fn shrunk_mean(prior: (f64, f64), values: impl IntoIterator<Item = (f64, f64)>) -> f64 {
    let add = |(total, sum), (weight, value): (f64, f64)| (total + weight, sum + weight * value);
    let (total, sum) = values.into_iter().fold(add((0.0, 0.0), prior), add);
    if total > 0.0 { sum / total } else { prior.1 }
}

/// Four places keep a model file readable, and are finer than any study can tell.
fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}
