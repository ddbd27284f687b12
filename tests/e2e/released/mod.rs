//! Files of simulated signals as each format version wrote them, with their models inside.
//! They must open for ever: never write them again, only add newer ones.

use std::fs;
use std::path::Path;

use tempfile::tempdir;

use crate::support::{cogflow, replay, succeeds};

#[test]
fn every_released_session_opens_whole() {
    let simulated = [
        ("eeg", 6144, -2323.5472),
        ("gsr", 59, 357.9692),
        ("ppg", 720, 28967.0),
    ];
    let sessions = [
        ("simulated-v1.mcap", &simulated[..], 12, 5),
        ("imported-v1.mcap", &[("gsr", 40, 242.4398)], 8, 3),
    ];
    for (name, signals, states, events) in sessions {
        let session = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/e2e/released")
            .join(name);
        assert_eq!(replay(&session, "state").len(), states);
        assert_eq!(replay(&session, "events").len(), events);

        let folder = tempdir().unwrap();
        succeeds(
            cogflow()
                .arg("export")
                .arg(&session)
                .args(["--format", "csv", "-o"])
                .arg(folder.path()),
        );
        let table =
            |name: &str| fs::read_to_string(folder.path().join(format!("{name}.csv"))).unwrap();
        assert_eq!(table("states").lines().count(), 1 + states);
        for &(sensor, count, sum) in signals {
            let value = |row: &str| row.split(',').nth(1).unwrap().parse::<f64>().unwrap();
            let values: Vec<_> = table(sensor).lines().skip(1).map(value).collect();
            assert_eq!(values.len(), count, "{name}: {sensor}");
            assert!(
                (values.iter().sum::<f64>() - sum).abs() < 1e-3,
                "{name}: {sensor}"
            );
        }
    }
}
