//! `cogflow train` and `evaluate`, and the models on simulated people.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::{cogflow, fails, succeeds};

const BLOCK_S: usize = 30;
const BASELINE_S: usize = 10;

fn json(command: &mut Command) -> Value {
    serde_json::from_str(&succeeds(command.arg("--json"))).unwrap()
}

fn states(session: &Path, model: impl AsRef<Path>) -> Vec<Value> {
    let text = succeeds(
        cogflow()
            .arg("replay")
            .arg(session)
            .arg("--model")
            .arg(model.as_ref()),
    );
    let messages = text
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    messages
        .filter(|message| message["type"] == "state")
        .collect()
}

/// Imports rest and then a block for each event, with a 6 Hz rhythm whose power is low, medium or
/// high by the letters of `levels`.
fn record(folder: &Path, participant: &str, levels: &str, events: [&str; 3]) -> PathBuf {
    const RATE_HZ: usize = 128;
    let mut samples = vec!["time_s,value".to_owned()];
    for index in 0..(BASELINE_S + 3 * BLOCK_S) * RATE_HZ {
        let block = (index / RATE_HZ)
            .checked_sub(BASELINE_S)
            .map(|second| second / BLOCK_S);
        let microvolts = match block.map(|block| levels.as_bytes()[block]) {
            Some(b'H') => 22.0,
            Some(b'M') => 15.0,
            _ => 10.0,
        };
        let t = index as f64 / RATE_HZ as f64;
        let wave = |hz: f64| (std::f64::consts::TAU * hz * t).sin();
        samples.push(format!(
            "{t},{}",
            microvolts * wave(6.0) + 3.0 * wave(10.0) + wave(2.0) + wave(37.0)
        ));
    }
    let mut rows = vec!["time_s,event,value,to\n0,skill,high,".to_owned()];
    for (block, event) in events.iter().enumerate() {
        let start = BASELINE_S + block * BLOCK_S;
        let end = event
            .starts_with("label")
            .then(|| (start + BLOCK_S).to_string());
        rows.push(format!("{start},{event},{}", end.unwrap_or_default()));
    }
    fs::write(folder.join("eeg.csv"), samples.join("\n")).unwrap();
    fs::write(folder.join("events.csv"), rows.join("\n")).unwrap();
    let session = folder.join(format!("{participant}.mcap"));
    let mut import = cogflow();
    import
        .current_dir(folder)
        .args(["import", "--eeg", "eeg.csv", "--events", "events.csv"]);
    succeeds(
        import
            .args(["--baseline-s", "5", "--participant", participant, "-o"])
            .arg(&session),
    );
    session
}

const DIFFICULTIES: [&str; 3] = ["difficulty,low", "difficulty,medium", "difficulty,high"];
const LABELS: [&str; 3] = ["label,boredom", "label,flow", "label,anxiety"];

fn study(people: &[&str], events: [&str; 3]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (index, levels) in people.iter().enumerate() {
        record(folder.path(), &format!("p{index}"), levels, events);
    }
    folder
}

fn within(folder: &Path, arguments: &str) -> Command {
    let mut command = cogflow();
    command.current_dir(folder).args(arguments.split(' '));
    command
}

#[test]
fn raw_counts_reproduce_the_papers_five_people() {
    let folder = study(&["LMH", "LHM", "LMH", "LMH", "LMH"], DIFFICULTIES);
    succeeds(&mut within(
        folder.path(),
        "train . --model paper --prior-weight 0 -o counts.toml",
    ));
    for (context, row) in [
        ("high --evidence difficulty=low", [1.0, 0.0, 0.0]),
        ("high --evidence difficulty=medium", [0.0, 0.8, 0.2]),
        ("high --evidence difficulty=high", [0.0, 0.2, 0.8]),
        ("low --evidence difficulty=low", [0.5, 0.25, 0.25]),
    ] {
        let infer = format!("infer --model counts.toml --evidence skill={context}");
        let eeg = &json(&mut within(folder.path(), &infer))["eeg"];
        for (level, p) in ["low", "medium", "high"].into_iter().zip(row) {
            assert!(
                (eeg[level].as_f64().unwrap() - p).abs() < 1e-9,
                "{context}: {eeg}"
            );
        }
    }
}

#[test]
fn labels_give_a_private_model_that_beats_its_prior_on_a_stranger() {
    let folder = study(&["LMH"; 4], LABELS);
    let report = json(&mut within(
        folder.path(),
        "train . --prior-weight 1 -o lab.toml",
    ));
    let models = &report["models"];
    assert_eq!(
        [0, 1, 2].map(|i| &models[i]["model"]),
        ["fitted", "default", "paper"]
    );
    assert_eq!(
        [&models[0]["beats_chance"], &models[0]["held_out"]],
        [true, true]
    );

    let path = folder.path().join("lab.toml");
    assert_eq!(
        fs::metadata(&path).unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert!(fs::read_to_string(&path).unwrap().contains("p3.mcap"));
    assert!(fails(&mut within(folder.path(), "train . -o lab.toml")).contains("exists already"));
    let seen = succeeds(&mut within(folder.path(), "evaluate . --model lab.toml"));
    assert!(
        seen.contains("already seen some of these participants"),
        "{seen}"
    );

    record(folder.path(), "stranger", "LMH", LABELS);
    let report = json(&mut within(
        folder.path(),
        "evaluate stranger.mcap --model lab.toml",
    ));
    let [fitted, prior] =
        [0, 1].map(|i| report["models"][i]["balanced_accuracy"].as_f64().unwrap());
    assert!(fitted > prior + 0.1, "{report}");
}

#[test]
fn a_model_that_learns_nothing_says_so() {
    let folder = study(&["LMH", "HML", "MHL", "MLH"], LABELS);
    let report = succeeds(&mut within(folder.path(), "train . -o lab.toml"));
    assert!(report.contains("does not beat chance"), "{report}");
    assert!(
        fs::read_to_string(folder.path().join("lab.toml"))
            .unwrap()
            .contains("does not beat chance")
    );
}

#[test]
fn too_little_data_is_refused() {
    for (people, events, message) in [
        (&["LMH"; 2][..], LABELS, "needs 3 named participants"),
        (&["LMH"; 3], ["label,flow"; 3], "two states need"),
    ] {
        let folder = study(people, events);
        let error = fails(&mut within(folder.path(), "train . -o lab.toml"));
        assert!(error.contains(message), "{error}");
        assert!(!folder.path().join("lab.toml").exists());
    }
}

#[test]
fn an_edited_paper_network_drives_the_posterior() {
    let folder = tempfile::tempdir().unwrap();
    let session = record(folder.path(), "p", "LLL", DIFFICULTIES);
    let network = succeeds(cogflow().args(["network", "--model", "paper"]));
    let (head, tables) = network.split_once("potential ( observed").unwrap();
    let tables = tables.replacen("0.94\t0.05\t0.01", "0.0\t0.0\t1.0", 1);
    let edited = folder.path().join("edited.net");
    fs::write(&edited, format!("{head}potential ( observed{tables}")).unwrap();

    let anxiety = |model: &Path| {
        states(&session, model).last().unwrap()["posterior"]["anxiety"]
            .as_f64()
            .unwrap()
    };
    assert!(anxiety(&edited) > anxiety(Path::new("paper")) + 0.3);
}

#[test]
fn the_misleading_sensor_of_a_simulated_person_is_named() {
    // SDNN takes a minute to forget the last step, so only a step's last seconds are judged.
    const STEP_S: usize = 75;
    const JUDGED_S: usize = 10;
    let cases = ["boredom", "flow", "anxiety"]
        .map(|state| ["eeg", "gsr", "ppg"].map(|sensor| (state, sensor)));
    let mut scenario = vec![format!(
        "baseline_s = 60\n[[step]]\nseconds = {STEP_S}\nstate = 'rest'"
    )];
    scenario.extend(cases.as_flattened().iter().map(|(state, sensor)| {
        format!("[[step]]\nseconds = {STEP_S}\nstate = '{state}'\n{sensor} = 'misleading'")
    }));
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("scenario.toml"), scenario.join("\n")).unwrap();
    let simulate = format!(
        "simulate --dir . --scenario scenario.toml --record {}",
        10 * STEP_S
    );
    let session = folder
        .path()
        .join(succeeds(&mut within(folder.path(), &simulate)).trim());

    for model in ["default", "paper"] {
        let states = states(&session, model);
        let steps = states.chunks(STEP_S).skip(1).zip(cases.as_flattened());
        let named = steps.map(|(step, (_, sensor))| {
            let judged = step.iter().rev().take(JUDGED_S);
            judged
                .filter(|state| state["contradiction"]["suspect"] == *sensor)
                .count()
        });
        let named: Vec<_> = named.collect();
        assert!(
            named.iter().sum::<usize>() * 10 >= 9 * cases.as_flattened().len() * JUDGED_S,
            "{model}: {named:?}"
        );
    }
    assert!(fails(&mut within(folder.path(), "evaluate .")).contains("--allow-simulated"));
}
