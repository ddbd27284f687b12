//! One person's seconds as a model judged them.

use super::Person;
use crate::flow::{Evidence, Model, Observer, Triple};

/// No single second costs more than a forecast of one in a thousand.
const MIN_PROBABILITY: f64 = 1e-3;

/// For each true state, its seconds' posteriors. States are indices into a [`Triple`].
pub struct Tally(pub [Vec<Option<Triple>>; 3]);

impl Tally {
    /// Runs the filter as it runs live, with `evidence` in place of the model's own.
    pub fn new(model: &Model, evidence: &Evidence, person: &Person) -> Self {
        let mut posteriors: [Vec<_>; 3] = Default::default();
        for recording in &person.recordings {
            let mut observer = Observer::new(model);
            for second in &recording.seconds {
                let posterior = observer.observe(evidence, &second.observation);
                if let Some(target) = second.target {
                    let is_usable = second.observation.is_usable();
                    posteriors[target.index()].push(is_usable.then_some(posterior));
                }
            }
        }
        Self(posteriors)
    }

    /// The states that occur in anyone's seconds. A model is asked to choose among these only.
    pub fn states(tallies: &[Self]) -> Vec<usize> {
        let occurs = |&state: &usize| tallies.iter().any(|tally| !tally.0[state].is_empty());
        (0..3).filter(occurs).collect()
    }

    /// The mean over this person's states of the mean loss of their seconds.
    pub fn log_loss(&self, states: &[usize]) -> f64 {
        self.balanced_mean(|truth, posterior| {
            -among(states, posterior)[truth].max(MIN_PROBABILITY).ln()
        })
    }

    /// The mean over this person's states of the mean `value` of their seconds.
    pub fn balanced_mean(&self, value: impl Fn(usize, Option<Triple>) -> f64) -> f64 {
        let own = || {
            self.0
                .iter()
                .enumerate()
                .filter(|(_, seconds)| !seconds.is_empty())
        };
        let means = own().map(|(truth, seconds)| {
            seconds.iter().map(|&p| value(truth, p)).sum::<f64>() / seconds.len() as f64
        });
        means.sum::<f64>() / own().count() as f64
    }

    /// The chance that a second of anxiety leans further that way than a second of boredom does.
    pub fn auc(&self) -> Option<f64> {
        let [mut low, high] = [0, 2].map(|state| {
            let lean = |posterior: &Option<Triple>| posterior.map_or(0.0, |p| p[2] - p[0]);
            self.0[state].iter().map(lean).collect::<Vec<_>>()
        });
        low.sort_by(f64::total_cmp);
        let twice_beaten =
            |&x: &f64| low.partition_point(|&l| l < x) + low.partition_point(|&l| l <= x);
        let pairs = low.len() * high.len();
        (pairs > 0)
            .then(|| high.iter().map(twice_beaten).sum::<usize>() as f64 / (2 * pairs) as f64)
    }
}

/// A posterior given that the state is one of `states`. No posterior is an even guess.
pub fn among(states: &[usize], posterior: Option<Triple>) -> Triple {
    let total = |weights: &Triple| states.iter().map(|&state| weights[state]).sum::<f64>();
    let weights = posterior.filter(|p| total(p) > 0.0).unwrap_or([1.0; 3]);
    let mut given = [0.0; 3];
    let total = total(&weights);
    for &state in states {
        given[state] = weights[state] / total;
    }
    given
}
