//! `cogflow report`, on imported sessions whose contents are known.

use std::fmt::Write;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use tempfile::tempdir;

use crate::support::{cogflow, fails, succeeds};

/// Skin conductance at 5 Hz: 4 µS for a minute, then 6 µS, with nothing from 130 to 150 s.
fn import(folder: &Path, seconds: u32, events: &str) {
    let mut samples = String::from("time_s,value\n");
    for t in (0..seconds * 5).map(|index| f64::from(index) / 5.0) {
        let level = if t < 60.0 { 4.0 } else { 6.0 };
        if !(130.0..150.0).contains(&t) {
            writeln!(samples, "{t},{:.4}", level + 0.002 * t.sin()).unwrap();
        }
    }
    fs::write(folder.join("gsr.csv"), samples).unwrap();
    let columns = "time_s,event,label,difficulty,state,from,to,correct\n";
    fs::write(folder.join("events.csv"), format!("{columns}{events}")).unwrap();
    let arguments = "import --gsr gsr.csv --events events.csv --baseline-s 5 -o session.mcap";
    succeeds(cogflow().current_dir(folder).args(arguments.split(' ')));
}

fn report(folder: &Path) -> Command {
    let mut command = cogflow();
    command
        .current_dir(folder)
        .args(["report", "session.mcap", "-o", "page.html"]);
    command
}

fn page(folder: &Path) -> String {
    assert_eq!(succeeds(&mut report(folder)), "");
    fs::read_to_string(folder.join("page.html")).unwrap()
}

/// The cells of the first table row that begins with `first`.
fn row<'a>(page: &'a str, first: &str) -> Vec<&'a str> {
    let (_, rest) = page
        .split_once(&format!("<tr><td>{first}</td><td>"))
        .unwrap();
    let (cells, _) = rest.split_once("</td></tr>").unwrap();
    cells.split("</td><td>").collect()
}

#[test]
fn blocks_labels_gaps_and_markers_are_tabulated() {
    let folder = tempdir().unwrap();
    let events = "20,context,,low,,,,\n30,answer,,,,,,true\n40,answer,,,,,,false\n\
        50,context,,medium,,,,\n80,context,,high,,,,\n90,mark,<script>alert(1)</script>,,,,,\n\
        120,context,,low,,,,\n170,label,,,anxiety,80,120,\n";
    import(folder.path(), 180, events);
    let page = page(folder.path());

    let (low, high) = (row(&page, "low"), row(&page, "high"));
    assert_eq!(
        [low[0], low[1], low[7], low[9]],
        ["0:20", "0:50", "4.00", "1 of 2"]
    );
    assert_eq!(
        [high[0], high[1], high[7], high[9]],
        ["1:20", "2:00", "6.00", "–"]
    );
    assert_eq!(high[8], "–", "there was no pulse sensor");
    assert_eq!(row(&page, "anxiety"), high);
    assert_eq!(row(&page, "Skin")[5..], ["800", "1", "20.2 s", "5.00 Hz"]);
    assert_eq!(
        row(&page, "&lt;script&gt;alert(1)&lt;/script&gt;"),
        ["1", "1:30"]
    );
    assert!(!page.contains("<script"));
}

#[test]
fn without_difficulties_the_markers_divide_the_blocks() {
    let folder = tempdir().unwrap();
    import(folder.path(), 100, "10,mark,rest,,,,,\n50,mark,task,,,,,\n");
    let page = page(folder.path());
    assert_eq!(row(&page, "rest")[..2], ["0:10", "0:50"]);
    assert_eq!(row(&page, "task")[..2], ["0:50", "1:40"]);
}

#[test]
fn the_page_does_not_grow_with_the_session() {
    let [short, long] = [300, 3000].map(|seconds| {
        let folder = tempdir().unwrap();
        let marks = (0..seconds).fold(String::new(), |rows, t| {
            rows + &format!("{t},mark,trial {t},,,,,\n")
        });
        import(folder.path(), seconds, &marks);
        page(folder.path())
    });
    assert!(long.contains("2800 more markers are left out"));
    assert!(
        long.len() < 2 * short.len(),
        "{} and {}",
        short.len(),
        long.len()
    );
}

#[test]
fn the_page_is_private_and_replaces_nothing() {
    let folder = tempdir().unwrap();
    assert!(fails(&mut report(folder.path())).contains("session.mcap"));
    import(folder.path(), 10, "1,mark,start,,,,,\n");
    let first = page(folder.path());
    let path = folder.path().join("page.html");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(fails(&mut report(folder.path())).contains("page.html exists"));
    assert_eq!(fs::read_to_string(path).unwrap(), first);
}
