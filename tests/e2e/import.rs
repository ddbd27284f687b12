//! `cogflow import`, judged by what `export` gives back.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{cogflow, fails, real_data, succeeds};

/// A folder of input files, and the command that imports them.
pub struct Job {
    pub folder: TempDir,
    pub command: Command,
}

impl Job {
    pub fn new(files: &[(&str, &[u8])]) -> Self {
        let folder = TempDir::new().unwrap();
        let mut command = cogflow();
        command
            .current_dir(&folder)
            .args(["import", "-o", "s.mcap"]);
        for (kind, contents) in files {
            fs::write(folder.path().join(kind), contents).unwrap();
            command.args([&format!("--{kind}"), *kind]);
        }
        Self { folder, command }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn export(&self, format: &str) -> Command {
        let mut command = cogflow();
        command.current_dir(&self.folder);
        command.args(["export", "s.mcap", "--format", format, "-o", format]);
        command
    }

    /// Imports, and exports as CSV.
    pub fn run(mut self) -> Self {
        succeeds(&mut self.command);
        succeeds(&mut self.export("csv"));
        self
    }

    pub fn table(&self, name: &str) -> String {
        fs::read_to_string(self.path(&format!("csv/{name}.csv"))).unwrap()
    }

    fn replay(&self, topic: &str) -> Vec<Value> {
        let lines = succeeds(
            cogflow()
                .arg("replay")
                .arg(self.path("s.mcap"))
                .args(["--topics", topic]),
        );
        let messages = lines
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        messages
            .filter(|message| message["type"] != "hello")
            .collect()
    }

    /// The message of an import that must fail and leave nothing behind.
    fn refusal(mut self) -> String {
        let inputs = count_files(self.folder.path());
        let message = fails(&mut self.command);
        assert_eq!(count_files(self.folder.path()), inputs);
        message
    }
}

pub fn count_files(folder: &Path) -> usize {
    folder.read_dir().unwrap().count()
}

/// Skin conductance at 4 Hz, as `export` would write it.
pub fn skin(start_s: f64, seconds: u32) -> String {
    let rows = (0..seconds * 4).map(|row| {
        let value = 5.0 + f64::from(row * 7 % 16) / 512.0;
        format!("{:?},{value:?}\n", start_s + f64::from(row) / 4.0)
    });
    ["time_s,value\n".to_owned()]
        .into_iter()
        .chain(rows)
        .collect()
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn the_way_a_file_was_saved_makes_no_difference() {
    let plain = skin(0.0, 3);
    let each_line = |change: fn(&str, &str) -> String| -> String {
        let pairs = plain.lines().map(|line| line.split_once(',').unwrap());
        pairs.map(|(time, value)| change(time, value)).collect()
    };
    let forms = [
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        plain.replace('\n', "\n\n,\n"),
        plain.replace(',', "\t"),
        plain.replace(',', " "),
        plain.replace(',', ";").replace('.', ","),
        plain.replace("time_s,value\n", "\u{feff}"),
        plain.replace("time_s,value", "\u{feff}Time (s), EDA "),
        plain.replace(
            "time_s,value",
            "Study 3, pilot\n\"Time\",12:00\n\ntime_s,left hand\ns,µS",
        ),
        each_line(|time, value| format!("\"{time}\",\"{value}\"\n").replace('.', ",")),
        each_line(|time, value| format!("x,{value},{time},\n")),
    ];
    for form in forms
        .into_iter()
        .map(String::into_bytes)
        .chain([gzipped(&plain)])
    {
        let job = Job::new(&[("gsr", &form)]).run();
        assert_eq!(
            job.table("gsr"),
            plain,
            "{}",
            String::from_utf8_lossy(&form)
        );
    }
}

#[test]
fn what_is_ambiguous_or_broken_is_refused_with_its_line() {
    for (text, expected) in [
        ("time_s,value\n0,1\n0,25,1,5\n", "line 3: 4 cells"),
        (
            "time_s;value\n0.5;1\n\n1.0;1,234\n",
            "line 4: \"1,234\" has another decimal mark",
        ),
        (
            "time_s,value\r\n0.5,1\r\n1.0,1\r\n1.5,1\r\n1.0,1\r\n",
            "line 5: time goes back",
        ),
        ("time_s,value\n0.5,1\n1.0,inf\n", "line 3: \"inf\""),
        ("time_s,value\n0.5,1\n,2\n", "line 3: a value has no time"),
        (
            "time_s,value\n0.5,1\n1.0,1\n1e12,1\n",
            "line 4: time \"1e12\" is over",
        ),
        ("time_s,value\n0,1\n1,\"2\n2,3\n", "line 3: a quote opens"),
        (
            "time_s,left,right\n0,1,2\n1,1,2\n",
            "line 1: cannot tell which column",
        ),
        ("time_s,value,Value\n0,1,2\n1,1,2\n", "line 1: two columns"),
        ("time_s,kOhm\n0,100\n1,100\n", "line 1: \"kOhm\" is not in"),
        (
            "time_s,GSR (kΩ)\n0,100\n1,100\n",
            "line 1: \"GSR (kΩ)\" is not in",
        ),
        ("time_s,EDA [nS]\n0,100\n1,100\n", "is not in"),
        ("time,value\ns,V\n0,1\n1,1\n", "line 2: \"V\" is not in"),
        (
            "time,value\nms,uS\n0,1\n200,1\n",
            "line 2: the times are in",
        ),
        ("time_s,value\n0,98000\n1,99000\n", "no skin gives"),
        (
            ",value\n0,5.0\n1,5.1\n",
            "no column is known to hold seconds",
        ),
        ("time_s,value\n0,1\n250,1\n500,1\n", "times must be seconds"),
        ("time_s,value\n0,NaN\n1,\n", "fewer than two rows"),
        ("t\0i\0m\0e\0", "save it as CSV UTF-8"),
        ("", "the file is empty"),
    ] {
        let message = Job::new(&[("gsr", text.as_bytes())]).refusal();
        assert!(message.contains(expected), "{text:?}: {message}");
    }
}

#[test]
fn a_fault_deep_in_a_file_is_found_on_its_line_and_leaves_nothing() {
    let rows = (0..30_000).map(|row| format!("{:.4},1.5\r\n", f64::from(row) / 2000.0));
    let long: String = rows.collect();
    let message = Job::new(&[("eeg", format!("{long}15.0,x\r\n").as_bytes())]).refusal();
    assert!(message.contains("line 30001"), "{message}");

    let packed = gzipped(&long);
    let message = Job::new(&[("eeg", &packed[..packed.len() - 100])]).refusal();
    assert!(message.contains("cut short"), "{message}");
}

#[test]
fn an_existing_session_is_left_alone() {
    let mut job = Job::new(&[("gsr", skin(0.0, 1).as_bytes())]);
    fs::write(job.path("s.mcap"), "precious").unwrap();
    assert!(fails(&mut job.command).contains("exists already"));
    assert_eq!(fs::read(job.path("s.mcap")).unwrap(), b"precious");
}

#[test]
fn an_esense_export_gives_its_samples_and_markers() {
    let export = "DESCRIPTION;VALUE\nRECORDING NAME;Test\nTOTAL SCR;3\n\nSTATISTICS\n\
        SEKUNDA;MICROSIEMENS;ZNACZNIKI CZASU;SCR;SCR/MIN;ZNACZNIK\n\
        0,2;8,10;12:00:00:200;0;0;\n0,4;8,25;12:00:00:400;0;0;start\n0,6;8,5;Wstrzymane;0;0;\n";
    let job = Job::new(&[("gsr", export.as_bytes())]).run();
    assert_eq!(
        job.table("gsr"),
        "time_s,value\n0.0,8.1\n0.2,8.25\n0.4,8.5\n"
    );
    assert!(job.table("events").contains("0.2,mark,start,"));
    assert!(
        Job::new(&[("eeg", export.as_bytes())])
            .refusal()
            .contains("--gsr")
    );
}

#[test]
fn files_share_one_origin_and_unix_times_keep_their_date() {
    let wave =
        (0..200).map(|row| format!("{},{}\n", 1_700_000_002_000 + i64::from(row) * 20, row % 9));
    let wave: String = ["time_ms,value\n".into()].into_iter().chain(wave).collect();
    let job = Job::new(&[
        ("gsr", skin(1_700_000_000.5, 6).as_bytes()),
        ("ppg", wave.as_bytes()),
    ])
    .run();
    assert!(job.table("ppg").starts_with("time_s,value\n1.5,0.0\n"));
    assert!(
        job.table("states")
            .lines()
            .nth(1)
            .unwrap()
            .starts_with("1.0,1700000001.5,")
    );
    assert!(job.table("session").contains("2023-11-14T22:13:20.5Z"));

    let apart = Job::new(&[("gsr", skin(0.0, 6).as_bytes()), ("ppg", wave.as_bytes())]);
    assert!(apart.refusal().contains("one origin"));
}

#[test]
fn a_gap_of_days_is_a_gap_and_costs_little() {
    let text = skin(-10.0, 10) + skin(200_000.0, 10).trim_start_matches("time_s,value\n");
    let job = Job::new(&[("gsr", text.as_bytes())]).run();
    let states = job.replay("state");
    assert!(states.len() < 1000, "{}", states.len());
    assert!(states[100]["features"]["gsr"].is_null());
    assert_eq!(states.last().unwrap()["elapsed_s"], 200_020.0);
}

#[test]
fn typed_events_reach_the_pipeline() {
    let events = "Time;Event;Value;To\n\
        112;Answer;yes\n102;difficulty;High\n103;IQ;80\n104,5;eyes closed\n\
        105;label;anxiety;110\n108;mark;Round 1\n114;baseline\n116;difficulty;unknown\n";
    let mut job = Job::new(&[
        ("gsr", skin(100.0, 20).as_bytes()),
        ("events", events.as_bytes()),
    ]);
    job.command
        .args(["--participant", "P7", "--model", "paper"]);
    let job = job.run();
    let rows = job.table("events");
    assert_eq!(
        rows.lines()
            .skip(1)
            .map(|row| row.trim_end_matches(','))
            .collect::<Vec<_>>(),
        [
            "2.0,context,,high,unknown",
            "3.0,context,,high,low",
            "4.5,mark,eyes closed",
            "5.0,label,,,,anxiety,5.0,10.0",
            "8.0,mark,Round 1",
            "12.0,answer,,,,,,,true",
            "14.0,baseline",
            "16.0,context,,unknown,low",
        ]
    );
    let states = job.replay("state");
    assert!(states[0]["expected"].is_null());
    assert!(states[5]["expected"]["anxiety"].as_f64().unwrap() > 0.5);
    assert_eq!(
        (&states[5]["participant"], &states[5]["model"]["name"]),
        (&"P7".into(), &"paper".into())
    );
    let label = job
        .replay("events")
        .into_iter()
        .find(|event| event["event"] == "label")
        .unwrap();
    assert_eq!(
        (&label["from"], &label["to"]),
        (&105.0.into(), &110.0.into())
    );
}

#[test]
fn doubtful_events_are_refused_with_their_line() {
    for (events, expected) in [
        (
            "time_s,event,value\n1,dificulty,high\n",
            "line 2: unknown event",
        ),
        (
            "time_s,difficulty\n1,low\n2,hard\n",
            "line 3: \"hard\" is not one of low, medium, high",
        ),
        (
            "time_s,label,dificulty\n1,,high\n",
            "line 2: the row says nothing",
        ),
        ("time_s,state\n1,flow\n", "line 2: a label needs its end"),
        ("from,to,state\n5,2,flow\n", "line 2: `from` must be before"),
        ("time_s,label\n1:30,start\n", "line 2: \"1:30\""),
        (
            "time_s,label\n1700000000,start\n",
            "line 2: time 1700000000 is over an hour outside",
        ),
        ("1,start\n", "found no header"),
    ] {
        let message = Job::new(&[
            ("gsr", skin(0.0, 5).as_bytes()),
            ("events", events.as_bytes()),
        ])
        .refusal();
        assert!(message.contains(expected), "{events:?}: {message}");
    }
}

#[test]
#[ignore = "needs COGFLOW_DATA"]
fn real_recordings_give_their_rates_and_no_gaps() {
    for (flag, file, expected) in [
        (
            "--eeg",
            "cityu/s01/cal_high_t2.eeg",
            "7680 samples, 512.00 Hz, gaps: 0",
        ),
        (
            "--gsr",
            "cogwear/s00/rest1.gsr",
            "807 samples, 4.00 Hz, gaps: 0",
        ),
        (
            "--ppg",
            "maus/s01/0back.ppg",
            "46080 samples, 256.00 Hz, gaps: 0",
        ),
    ] {
        let mut job = Job::new(&[]);
        let output = job
            .command
            .arg(flag)
            .arg(real_data(&format!("load/{file}.csv.gz")))
            .output();
        let report = String::from_utf8(output.unwrap().stderr).unwrap();
        assert!(report.contains(expected), "{report}");
    }
}
