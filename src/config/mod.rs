//! The daemon's settings, and where things are looked for by default.

mod file;
pub mod places;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Context;
use cogflow_drivers::{DeviceConfig, Sensor};
use serde::Deserialize;

use crate::flow::Settings;
use crate::protocol::Participant;
use crate::server::Access;
use crate::{console, lsl};

/// Long enough to refit a sensor, shorter than swapping two participants.
const DEFAULT_OFF_BODY_S: u32 = 300;

/// Valid settings, with every path resolved.
#[derive(Clone, Debug)]
pub struct Config {
    /// Where to listen; see [`places::socket_to_bind`] for the default.
    pub socket: Option<PathBuf>,
    /// Where sessions go; see [`places::data_dir`] for the default.
    pub data_dir: Option<PathBuf>,
    /// `default`, `paper` or a file.
    pub model: String,
    /// Baseline length and debouncing.
    pub settings: Settings,
    /// When sessions begin.
    pub record: RecordWhen,
    /// A session ends after this long with every sensor off the body.
    pub off_body_s: u32,
    /// Whether the devices are virtual.
    pub simulated: bool,
    /// Who the first session is of.
    pub participant: Option<Participant>,
    /// Who may connect besides the owner.
    pub access: Access,
    /// The web console, if it is on.
    pub console: Option<console::Config>,
    /// Lab Streaming Layer, if it is on.
    pub lsl: Option<lsl::Config>,
    /// At least one station, no two with the same name or device.
    pub stations: Vec<StationConfig>,
}

/// One participant's desk.
#[derive(Clone, Debug)]
pub struct StationConfig {
    /// Its name.
    pub name: String,
    /// Its sensors.
    pub devices: BTreeMap<Sensor, DeviceConfig>,
}

/// When sessions begin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RecordWhen {
    /// With the first data, and with the next contact after a time off the body.
    #[default]
    Always,
    /// Only with `start_session`.
    OnCommand,
}

impl Config {
    /// Reads a config file. An error names the line and the fix.
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let text = std::fs::read_to_string(path)
            .with_context(|| format!("cannot read the config {}", path.display()))?;
        let folder = std::path::absolute(crate::private::folder_of(path))?;
        file::parse(&text, &folder).map_err(|mistake| mistake.locate(path, &text))
    }
}

/// One station without sensors.
impl Default for Config {
    fn default() -> Self {
        Self {
            socket: None,
            data_dir: None,
            model: "default".into(),
            settings: Settings::default(),
            record: RecordWhen::default(),
            off_body_s: DEFAULT_OFF_BODY_S,
            simulated: false,
            participant: None,
            access: Access::default(),
            console: None,
            lsl: None,
            stations: vec![StationConfig {
                name: "desk-1".into(),
                devices: BTreeMap::new(),
            }],
        }
    }
}
