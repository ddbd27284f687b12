//! Times the library's inner loops for `benches/run`: `probe infer|spectrum JOB.json`.
//!
//! Prints the microseconds a case in the fastest pass, and the answer to the last case.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::io::stdout;
use std::path::PathBuf;
use std::time::Instant;
use std::{env, fs};

use anyhow::bail;
use cogflow_bayes::{Format, JunctionTree, Query};
use cogflow_signals::Spectrum;
use serde::Deserialize;

#[derive(Deserialize)]
struct InferenceJob {
    seconds: f64,
    network: PathBuf,
    cases: Vec<BTreeMap<String, usize>>,
    targets: Vec<String>,
}

#[derive(Deserialize)]
struct SpectrumJob {
    seconds: f64,
    cases: Vec<Vec<f64>>,
}

fn main() -> anyhow::Result<()> {
    let result = match &env::args().skip(1).collect::<Vec<_>>()[..] {
        [kernel, job] if kernel == "infer" => infer(&serde_json::from_slice(&fs::read(job)?)?)?,
        [kernel, job] if kernel == "spectrum" => {
            spectrum(&serde_json::from_slice(&fs::read(job)?)?)?
        }
        _ => bail!("usage: probe infer|spectrum JOB.json"),
    };
    Ok(serde_json::to_writer(stdout(), &result)?)
}

fn infer(job: &InferenceJob) -> anyhow::Result<(f64, Vec<f64>)> {
    let network = Format::Bif.parse(&fs::read_to_string(&job.network)?)?;
    let mut query = Query::new(&JunctionTree::compile(&network)?);
    // Nodes are looked up by name inside the timed loop, as they are on the Python side.
    time(job.seconds, &job.cases, |evidence, answer| {
        for (node, &state) in evidence {
            query.set_state(network.find(node)?, state);
        }
        for node in &job.targets {
            answer.extend(query.marginal(network.find(node)?)?);
        }
        Ok(())
    })
}

fn spectrum(job: &SpectrumJob) -> anyhow::Result<(f64, Vec<f64>)> {
    let mut spectrum = Spectrum::new(512.0);
    time(job.seconds, &job.cases, |window, answer| {
        answer.extend(spectrum.bands(window));
        Ok(())
    })
}

fn time<Case>(
    seconds: f64,
    cases: &[Case],
    mut work: impl FnMut(&Case, &mut Vec<f64>) -> anyhow::Result<()>,
) -> anyhow::Result<(f64, Vec<f64>)> {
    let (mut best_s, mut answer) = (f64::INFINITY, Vec::new());
    let began = Instant::now();
    while began.elapsed().as_secs_f64() < seconds {
        let start = Instant::now();
        for case in cases {
            answer.clear();
            work(case, black_box(&mut answer))?;
        }
        best_s = best_s.min(start.elapsed().as_secs_f64());
    }
    Ok((best_s / cases.len() as f64 * 1e6, answer))
}
