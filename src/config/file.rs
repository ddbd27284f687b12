//! The config file's TOML, and the checks that name the line of a mistake.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use cogflow_drivers::{DeviceConfig, Sensor};
use serde::Deserialize;
use toml::Spanned;

use super::{Config, RecordWhen, StationConfig};
use crate::flow::Settings;
use crate::server::Access;
use crate::{console, lsl};

const MAX_STATIONS: usize = 1000;
const MAX_NAME_BYTES: usize = 64;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    socket: Option<PathBuf>,
    data_dir: Option<PathBuf>,
    model: Option<String>,
    baseline_s: Option<Spanned<f64>>,
    change_threshold: Option<Spanned<f64>>,
    change_dwell_s: Option<Spanned<f64>>,
    #[serde(default)]
    record: RecordWhen,
    off_body_s: Option<Spanned<f64>>,
    #[serde(default)]
    simulated: bool,
    #[serde(default)]
    access: Access,
    console: Option<console::Config>,
    lsl: Option<lsl::Config>,
    #[serde(default)]
    station: Vec<Station>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Station {
    name: Spanned<String>,
    eeg: Option<Spanned<DeviceConfig>>,
    gsr: Option<Spanned<DeviceConfig>>,
    ppg: Option<Spanned<DeviceConfig>>,
}

/// What is wrong, and at which byte.
#[derive(Debug)]
pub(super) struct Mistake {
    offset: Option<usize>,
    message: String,
}

pub(super) fn parse(text: &str, folder: &Path) -> Result<Config, Mistake> {
    let file: File = toml::from_str(text).map_err(|error| Mistake {
        offset: error.span().map(|span| span.start),
        message: format!("{}{}", error.message(), layout_hint(error.message())),
    })?;
    let defaults = Config::default();
    let model = match file.model {
        Some(path) if !matches!(&*path, "default" | "paper") => resolve(folder, Path::new(&path))
            .to_string_lossy()
            .into_owned(),
        name => name.unwrap_or(defaults.model),
    };
    let usual = defaults.settings;
    let settings = Settings {
        baseline_s: seconds("baseline_s", file.baseline_s, Settings::BASELINE_S)?
            .unwrap_or(usual.baseline_s),
        change_threshold: within("change_threshold", file.change_threshold, 0.34..=0.99)?
            .unwrap_or(usual.change_threshold),
        change_dwell_s: seconds("change_dwell_s", file.change_dwell_s, 0..=600)?
            .unwrap_or(usual.change_dwell_s),
    };
    Ok(Config {
        socket: file.socket.map(|path| resolve(folder, &path)),
        data_dir: file.data_dir.map(|path| resolve(folder, &path)),
        model,
        settings,
        record: file.record,
        off_body_s: seconds("off_body_s", file.off_body_s, 3..=86_400)?
            .unwrap_or(defaults.off_body_s),
        simulated: file.simulated,
        participant: None,
        access: file.access,
        console: file.console,
        lsl: file.lsl,
        stations: stations(file.station, folder)?,
    })
}

/// The fix for the two slips of TOML's own layout, which its messages do not explain.
fn layout_hint(message: &str) -> &'static str {
    let is_misplaced = |key: &str| {
        let alone = toml::from_str::<File>(&format!("{key} = []"));
        !alone.is_err_and(|error| error.message().starts_with("unknown field"))
    };
    let unknown_key = message.strip_prefix("unknown field `");
    match unknown_key.and_then(|rest| rest.split_once('`')) {
        Some((key, _)) if is_misplaced(key) => "; move it above the first [table]",
        None if message.ends_with("map, expected a sequence") => "; write [[station]]",
        _ => "",
    }
}

fn stations(tables: Vec<Station>, folder: &Path) -> Result<Vec<StationConfig>, Mistake> {
    if !(1..=MAX_STATIONS).contains(&tables.len()) {
        let message = format!(
            "give 1 to {MAX_STATIONS} [[station]] tables, each with a name and its sensors; \
             `cogflow doctor` can print a starter config"
        );
        return Err(Mistake {
            offset: None,
            message,
        });
    }
    let (mut names, mut endpoints) = (HashSet::new(), HashSet::new());
    let mut stations = Vec::new();
    for Station {
        name,
        eeg,
        gsr,
        ppg,
    } in tables
    {
        let text = name.get_ref();
        if text.trim().is_empty() || text.len() > MAX_NAME_BYTES || text.contains(char::is_control)
        {
            let rule = format!("a station's name is 1 to {MAX_NAME_BYTES} bytes of plain text");
            return Err(Mistake::at(&name, rule));
        }
        if !names.insert(text.clone()) {
            return Err(Mistake::at(
                &name,
                "another station has this name; choose a new one",
            ));
        }

        let mut devices = BTreeMap::new();
        for (sensor, table) in [(Sensor::Eeg, eeg), (Sensor::Gsr, gsr), (Sensor::Ppg, ppg)] {
            let Some(table) = table else { continue };
            let mut device = table.get_ref().clone();
            device.resolve_paths(folder);
            if device.sensor() != sensor {
                let fix = format!(
                    "this driver is for `{0}`; write `{0} = ...`",
                    device.sensor()
                );
                return Err(Mistake::at(&table, fix));
            }
            if !endpoints.insert(device.endpoint()) {
                let fix = format!(
                    "{} is used twice; each sensor needs its own",
                    device.endpoint()
                );
                return Err(Mistake::at(&table, fix));
            }
            devices.insert(sensor, device);
        }
        stations.push(StationConfig {
            name: name.into_inner(),
            devices,
        });
    }
    Ok(stations)
}

/// Takes `60.0` as well as `60`.
fn seconds(
    key: &str,
    value: Option<Spanned<f64>>,
    range: RangeInclusive<u32>,
) -> Result<Option<u32>, Mistake> {
    if let Some(value) = value
        .as_ref()
        .filter(|value| value.get_ref().fract() != 0.0)
    {
        return Err(Mistake::at(
            value,
            format!("`{key}` is a whole number of seconds"),
        ));
    }
    let value = within(
        key,
        value,
        f64::from(*range.start())..=f64::from(*range.end()),
    )?;
    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "checked above"
    )]
    Ok(value.map(|seconds| seconds as u32))
}

fn within(
    key: &str,
    value: Option<Spanned<f64>>,
    range: RangeInclusive<f64>,
) -> Result<Option<f64>, Mistake> {
    match value {
        Some(value) if !range.contains(value.get_ref()) => Err(Mistake::at(
            &value,
            format!("set `{key}` from {} to {}", range.start(), range.end()),
        )),
        value => Ok(value.map(Spanned::into_inner)),
    }
}

fn resolve(folder: &Path, path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => folder.join(path),
    }
}

impl Mistake {
    fn at<T>(value: &Spanned<T>, message: impl Display) -> Self {
        Self {
            offset: Some(value.span().start),
            message: message.to_string(),
        }
    }

    pub fn locate(self, path: &Path, text: &str) -> anyhow::Error {
        let Some(before) = self.offset.and_then(|offset| text.get(..offset)) else {
            return anyhow::anyhow!("{}: {}", path.display(), self.message);
        };
        let index = before.matches('\n').count();
        let line: String = text
            .lines()
            .nth(index)
            .unwrap_or_default()
            .trim()
            .chars()
            .take(200)
            .collect();
        let line = line.replace(char::is_control, " ");
        anyhow::anyhow!(
            "{}, line {}: {}\n    {line}",
            path.display(),
            index + 1,
            self.message
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STATION: &str = "[[station]]\nname = 'a'\neeg = { driver = 'thinkgear', port = 'tty' }\n";

    fn complaint(text: &str) -> String {
        let mistake = parse(text, Path::new("/lab")).unwrap_err();
        mistake.locate(Path::new("c.toml"), text).to_string()
    }

    #[test]
    fn paths_are_relative_to_the_file() {
        let text = format!("data_dir = 'd'\nmodel = 'm.toml'\nbaseline_s = 30.0\n{STATION}");
        let config = parse(&text, Path::new("/lab")).unwrap();
        assert_eq!(config.data_dir.unwrap(), Path::new("/lab/d"));
        assert_eq!(
            (&*config.model, config.settings.baseline_s),
            ("/lab/m.toml", 30)
        );
        assert!(
            config.stations[0].devices[&Sensor::Eeg]
                .endpoint()
                .contains("/lab/tty")
        );
    }

    #[test]
    fn a_mistake_names_its_line_and_the_fix() {
        let cases = [
            (format!("\nbaseline = 5\n{STATION}"), "line 2", "baseline_s"),
            (format!("baseline_s = 2\n{STATION}"), "line 1", "from 3 to"),
            (format!("{STATION}{STATION}"), "line 5", "another station"),
            (
                format!("{STATION}{}", STATION.replace("'a'", "'b'")),
                "line 6",
                "used twice",
            ),
            (STATION.replace("eeg =", "ppg ="), "line 3", "write `eeg"),
            (STATION.replace("port", "prot"), "line 3", "port"),
            (
                format!("{STATION}baseline_s = 9"),
                "line 4",
                "move it above",
            ),
            (
                STATION.replace("[[station]]", "[station]"),
                "line 1",
                "write [[station]]",
            ),
            (
                format!("{STATION}ppg = {{ driver = 'cms50', port = './tty' }}"),
                "line 4",
                "used twice",
            ),
            (String::new(), "c.toml", "[[station]]"),
        ];
        for (text, place, fix) in cases {
            let complaint = complaint(&text);
            assert!(
                complaint.contains(place) && complaint.contains(fix),
                "{complaint}"
            );
        }
    }

    #[test]
    fn the_example_is_valid_with_and_without_its_comments_enabled() {
        let example = include_str!("../../config/cogflow.toml");
        parse(example, Path::new("/lab")).unwrap();
        let lines = example.lines().map(|line| {
            line.strip_prefix('#')
                .filter(|rest| !rest.starts_with(' '))
                .unwrap_or(line)
        });
        let enabled = lines.collect::<Vec<_>>().join("\n");
        assert!(
            parse(&enabled, Path::new("/lab"))
                .unwrap()
                .access
                .group
                .is_some()
        );
    }
}
