//! Logistic regression with a Gaussian prior and a ceiling on the intercept.

/// Each sweep is a Newton step along every coefficient in turn. These bound the search.
const MAX_SWEEPS: usize = 100;
const SETTLED: f64 = 1e-3;
const MAX_STEP: f64 = 1.0;

/// One weighted observation.
pub struct Row {
    /// The first input is 1, for the intercept.
    pub inputs: Vec<f64>,
    /// The probability to be predicted.
    pub target: f64,
    pub weight: f64,
}

/// The likeliest coefficients, given a prior of each one's precision about each of `prior`.
pub fn fit(rows: &[Row], prior: &[f64], precisions: &[f64], max_intercept: f64) -> Vec<f64> {
    let mut coefficients = prior.to_vec();
    let score = |row: &Row| row.inputs.iter().zip(prior).map(|(x, c)| x * c).sum();
    let mut scores: Vec<f64> = rows.iter().map(score).collect();
    for _ in 0..MAX_SWEEPS {
        let mut largest_step = 0.0_f64;
        for (index, coefficient) in coefficients.iter_mut().enumerate() {
            let mut slope = precisions[index] * (prior[index] - *coefficient);
            let mut curvature = precisions[index];
            for (row, &score) in rows.iter().zip(&scores) {
                let (input, p) = (row.inputs[index], logistic(score));
                slope += row.weight * input * (row.target - p);
                curvature += row.weight * input * input * p * (1.0 - p);
            }
            let mut step = (slope / curvature).clamp(-MAX_STEP, MAX_STEP);
            if index == 0 {
                step = step.min(max_intercept - *coefficient);
            }
            *coefficient += step;
            for (row, score) in rows.iter().zip(&mut scores) {
                *score += step * row.inputs[index];
            }
            largest_step = largest_step.max(step.abs());
        }
        if largest_step < SETTLED {
            break;
        }
    }
    coefficients
}

/// The probability that log odds stand for.
pub fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows() -> Vec<Row> {
        let row = |x: f64| Row {
            inputs: vec![1.0, x],
            target: logistic(0.5 + 2.0 * x),
            weight: 1.0,
        };
        [-1.0, -0.3, 0.4, 1.5].map(row).into()
    }

    #[test]
    fn a_weak_prior_gives_way_to_the_data() {
        let fitted = fit(&rows(), &[0.0, -1.0], &[1e-6; 2], f64::INFINITY);
        assert!(
            (fitted[0] - 0.5).abs() < 0.01 && (fitted[1] - 2.0).abs() < 0.01,
            "{fitted:?}"
        );
    }

    #[test]
    fn a_firm_prior_holds() {
        assert!((fit(&rows(), &[0.0, -1.0], &[1e3; 2], f64::INFINITY)[1] + 1.0).abs() < 0.01);
    }

    #[test]
    fn the_intercept_stays_under_its_ceiling() {
        assert!((fit(&rows(), &[0.0, 0.0], &[1e-6; 2], -0.3)[0] + 0.3).abs() < 1e-9);
    }
}
