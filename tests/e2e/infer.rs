//! `cogflow infer` and `cogflow network`.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::support::{cogflow, fails, succeeds};

fn infer(model: &str, evidence: &str) -> Command {
    let mut command = cogflow();
    command.args(["infer", "--json", "--model", model]);
    command.args(
        evidence
            .split_whitespace()
            .flat_map(|finding| ["--evidence", finding]),
    );
    command
}

fn marginals(model: &str, evidence: &str) -> Value {
    serde_json::from_str(&succeeds(&mut infer(model, evidence))).unwrap()
}

fn likeliest<'a>(marginal: &'a Value, except: &str) -> &'a str {
    let states = marginal
        .as_object()
        .unwrap()
        .iter()
        .filter(|(state, _)| *state != except);
    let probability = |p: &Value| p.as_f64().unwrap();
    states
        .max_by(|a, b| probability(a.1).total_cmp(&probability(b.1)))
        .unwrap()
        .0
}

#[track_caller]
fn assert_levels(marginal: &Value, expected: [f64; 3]) {
    for (level, p) in ["low", "medium", "high"].into_iter().zip(expected) {
        assert!(
            (marginal[level].as_f64().unwrap() - p).abs() < 1e-12,
            "{marginal}"
        );
    }
}

#[test]
fn the_papers_printed_table_comes_back() {
    for (skill, rows) in [
        (
            "high",
            [[0.98, 0.01, 0.01], [0.02, 0.79, 0.19], [0.02, 0.19, 0.79]],
        ),
        (
            "medium",
            [[0.98, 0.01, 0.01], [0.01, 0.98, 0.01], [0.01, 0.01, 0.98]],
        ),
        (
            "low",
            [[0.5, 0.25, 0.25], [0.25, 0.5, 0.25], [0.25, 0.25, 0.5]],
        ),
    ] {
        for (difficulty, row) in ["low", "medium", "high"].into_iter().zip(rows) {
            let answer = marginals("paper", &format!("skill={skill} difficulty={difficulty}"));
            assert_levels(&answer["eeg"], row);
        }
    }
}

#[test]
fn the_papers_four_cases_come_out_as_it_tells_them() {
    for (context, sensors, desired, observed, outcome) in [
        (
            "skill=high difficulty=high",
            "eeg=high gsr=medium hrv=medium",
            "flow",
            "flow",
            "flow",
        ),
        (
            "skill=high difficulty=low",
            "eeg=low gsr=low hrv=low",
            "boredom",
            "boredom",
            "contradiction",
        ),
        (
            "skill=low difficulty=high",
            "eeg=medium gsr=medium hrv=medium",
            "anxiety",
            "flow",
            "contradiction",
        ),
        (
            "skill=low difficulty=low",
            "eeg=low gsr=medium hrv=medium",
            "flow",
            "flow",
            "flow",
        ),
    ] {
        let answer = marginals("paper", context);
        assert_eq!(likeliest(&answer["outcome"], "contradiction"), desired);
        let answer = marginals("paper", &format!("{context} {sensors}"));
        let states = ["desired", "observed", "outcome"].map(|node| likeliest(&answer[node], ""));
        assert_eq!(states, [desired, observed, outcome], "{context}");
    }
}

#[test]
fn soft_evidence_reweighs_a_node() {
    let answer = marginals("paper", "skill=low difficulty=low eeg=1,2,4");
    assert_levels(&answer["eeg"], [0.25, 0.25, 0.5]);
}

#[test]
fn bad_evidence_is_explained() {
    for (evidence, message) in [
        ("eeg", "NODE=STATE"),
        ("heart=low", "no node \"heart\""),
        ("eeg=huge", "only [\"low\", \"medium\", \"high\"]"),
        ("eeg=1,2", "a weight of 0 or more for each"),
        ("eeg=1,NaN,1", "a weight of 0 or more for each"),
        ("eeg=low eeg=high", "twice"),
        (
            "observed=flow desired=flow outcome=contradiction",
            "impossible",
        ),
    ] {
        let error = fails(&mut infer("paper", evidence));
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn an_exported_network_answers_like_its_model() {
    let folder = tempfile::tempdir().unwrap();
    for (model, format) in [("paper", "net"), ("default", "bif")] {
        let path = folder.path().join(format!("{model}.{format}"));
        fs::write(
            &path,
            succeeds(cogflow().args(["network", "--model", model, "--format", format])),
        )
        .unwrap();
        assert_eq!(
            marginals(path.to_str().unwrap(), "eeg=high"),
            marginals(model, "eeg=high")
        );
    }
}

#[test]
fn a_model_file_is_validated() {
    let paper = include_str!("../../config/models/paper.toml");
    let row = "(low, low) 0.50, 0.25, 0.25;";
    let line = paper.lines().position(|line| line.contains(row)).unwrap() + 1;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("edited.toml");
    for (from, to, message) in [
        ("version = 1", "version = 2", "reads version 1"),
        (
            row,
            "(low, low) 0.50, 0.25;",
            &format!("line {line}: expected 3 probabilities"),
        ),
        (
            row,
            "(low, low) 0.50, 0.25, 0.5;",
            "row for (low, low) that sums to 1.25",
        ),
        ("hrv", "pulse", "needs a node \"hrv\""),
        ("\"activity\"", "\"luck\"", "choose from activity"),
        ("\"activity\"", "\"level\"", "level belongs under gsr"),
        ("cuts = [0.", "cuts = [9.", "cuts must rise"),
        ("feature =", "featur =", "unknown field `featur`"),
    ] {
        fs::write(&path, paper.replace(from, to)).unwrap();
        let error = fails(&mut infer(path.to_str().unwrap(), ""));
        assert!(error.contains(message), "{error}");
    }
}
