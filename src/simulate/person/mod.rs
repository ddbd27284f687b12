//! A synthetic person: three signal generators that follow mental load.
//!
//! Each signal moves in the direction that public recordings show, but further and more regularly
//! than a real person's, so that a state can be read within seconds. The sizes are our choice.

mod brain;
mod heart;
mod skin;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::{Distribution, StandardNormal};

pub use brain::Brain;
pub use heart::Heart;
pub use skin::Skin;

/// A quantity at rest and under the highest load.
#[derive(Clone, Copy)]
struct Span(f64, f64);

impl Span {
    fn at(self, load: f64) -> f64 {
        self.0 + (self.1 - self.0) * load
    }

    /// The same ends, with equal steps of load giving equal factors.
    fn geometric_at(self, load: f64) -> f64 {
        self.0 * (self.1 / self.0).powf(load)
    }
}

/// Mental load from 0 to 1 as one organ follows it, with a first-order lag.
struct Lag {
    load: f64,
    share_per_sample: f64,
}

impl Lag {
    fn new(time_constant_s: f64, rate_hz: f64) -> Self {
        Self {
            load: 0.0,
            share_per_sample: 1.0 / (time_constant_s * rate_hz),
        }
    }

    fn follow(&mut self, load: f64) -> f64 {
        self.load += (load - self.load) * self.share_per_sample;
        self.load
    }
}

/// Random numbers from a named algorithm, so that a seed keeps its meaning between releases.
pub struct Chance(pub Xoshiro256PlusPlus);

impl Chance {
    /// The sequence that `seed` stands for.
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// A standard normal draw.
    pub fn normal(&mut self) -> f64 {
        StandardNormal.sample(&mut self.0)
    }

    /// A uniform draw within `share` of 1.
    fn near_one(&mut self, share: f64) -> f64 {
        rand::RngExt::random_range(&mut self.0, 1.0 - share..1.0 + share)
    }
}

/// Events that recur at a changing rate, at uneven intervals.
struct Recurrence {
    /// Mean intervals still to pass before the next event.
    remaining: f64,
}

impl Recurrence {
    fn is_due(&mut self, per_minute: f64, rate_hz: f64, chance: &mut Chance) -> bool {
        self.remaining -= per_minute / 60.0 / rate_hz;
        let due = self.remaining <= 0.0;
        if due {
            self.remaining = chance.near_one(0.5);
        }
        due
    }
}

/// A bell of height 1 around `centre`.
fn bell(x: f64, centre: f64, width: f64) -> f64 {
    let distance = (x - centre) / width;
    (-0.5 * distance * distance).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mean_and_deviation(values: &[f64]) -> (f64, f64) {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        (mean, (squares / count).sqrt())
    }

    #[test]
    fn load_quickens_and_steadies_the_heart() {
        let intervals = |load| {
            let mut heart = Heart::new(1);
            let high: Vec<_> = (0..120 * 60)
                .map(|_| heart.sample(load).wave > 65.0)
                .collect();
            let beats: Vec<_> = (1..high.len())
                .filter(|&i| high[i] && !high[i - 1])
                .collect();
            let intervals: Vec<_> = beats.windows(2).map(|b| (b[1] - b[0]) as f64).collect();
            mean_and_deviation(&intervals[20..])
        };
        let (rest, strain) = (intervals(0.0), intervals(1.0));
        assert!(strain.0 < 0.9 * rest.0, "{rest:?} {strain:?}");
        assert!(strain.1 < 0.6 * rest.1, "{rest:?} {strain:?}");
    }

    #[test]
    fn load_raises_skin_conductance_and_its_responses() {
        let conductance = |load| {
            let mut skin = Skin::new(1);
            let values: Vec<_> = (0..180 * 100).map(|_| skin.sample(load)).collect();
            mean_and_deviation(&values[60 * 100..])
        };
        let (rest, strain) = (conductance(0.0), conductance(1.0));
        assert!(strain.0 > 1.2 * rest.0, "{rest:?} {strain:?}");
        assert!(strain.1 > 2.0 * rest.1, "{rest:?} {strain:?}");
    }

    #[test]
    fn the_seed_decides_the_signal() {
        let second = |seed| {
            let mut brain = Brain::new(seed);
            (0..512).map(|_| brain.sample(0.5)).collect::<Vec<_>>()
        };
        assert_eq!(second(7), second(7));
        assert_ne!(second(7), second(8));
    }
}
