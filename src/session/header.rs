//! What a session says about itself.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use cogflow_drivers::{Moment, Sensor, Stream};
use serde::{Deserialize, Serialize};

use crate::flow::{Model, Settings};
use crate::protocol::Participant;
use crate::station::{Pipeline, Subject, Timeline};

/// Rises with any change that an older release could not read.
const FORMAT_VERSION: u32 = 1;

/// An imported session has no monotonic clock. Its origin leaves room for earlier times.
const IMPORTED_ORIGIN: Moment = Moment::from_nanos(1 << 50);

/// All that is fixed for a session, and needed to compute it again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    /// The version of the session format.
    pub format_version: u32,
    /// The release that wrote it.
    pub cogflow_version: String,
    /// The session's id.
    pub id: String,
    /// The station's name.
    pub station: String,
    /// Who was named at the start. [`super::Notes`] may name someone later.
    pub participant: Option<Participant>,
    /// The operator's free text.
    pub notes: Option<String>,
    /// Where the signals came from.
    pub source: Origin,
    /// Its clock.
    pub timeline: Timeline,
    /// Its sensors.
    pub sensors: BTreeMap<Sensor, SensorSetup>,
    /// The model that gave its states.
    pub model: StoredModel,
    /// Baseline length and debouncing.
    pub settings: Settings,
}

/// Where a session's signals came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// Real devices.
    Live,
    /// Virtual devices.
    Simulated,
    /// Another tool's files.
    Imported,
}

/// How a sensor was set up.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SensorSetup {
    /// Its table in the config, kept untyped so that config changes never break old sessions.
    pub device: serde_json::Value,
    /// The fixed delay that is taken off its sample times.
    pub delay_ns: u64,
}

/// A model, whole.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredModel {
    /// Its name.
    pub name: String,
    /// Its file's text.
    pub text: String,
}

impl Header {
    /// The header of a session that begins at the timeline's origin, as yet unnamed.
    pub fn new(
        station: &str,
        source: Origin,
        timeline: Timeline,
        sensors: BTreeMap<Sensor, SensorSetup>,
        model: &Model,
        settings: Settings,
    ) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            cogflow_version: env!("CARGO_PKG_VERSION").into(),
            id: super::store::new_id(station, timeline.origin_unix_ns),
            station: station.into(),
            participant: None,
            notes: None,
            source,
            timeline,
            sensors,
            model: StoredModel {
                name: model.name().into(),
                text: model.text().into(),
            },
            settings,
        }
    }

    /// The header of a session made from files, whose elapsed time is 0 at `start_unix_s`.
    pub fn imported(
        start_unix_s: f64,
        sensors: &[Sensor],
        model: &Model,
        settings: Settings,
    ) -> Self {
        let timeline = Timeline {
            origin: IMPORTED_ORIGIN,
            origin_unix_ns: Moment::default().offset_by(start_unix_s).as_nanos(),
        };
        let sensors = sensors
            .iter()
            .map(|&sensor| (sensor, SensorSetup::default()))
            .collect();
        Self::new(
            "imported",
            Origin::Imported,
            timeline,
            sensors,
            model,
            settings,
        )
    }

    pub(super) fn parse(json: &[u8]) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u32,
        }
        let Versioned { format_version } = serde_json::from_slice(json)?;
        if format_version > FORMAT_VERSION {
            bail!(
                "its format is version {format_version}, and this release reads up to \
                 {FORMAT_VERSION}; upgrade cogflow"
            );
        }
        serde_json::from_slice(json).context("its header is not valid")
    }

    /// Whose messages the session's are.
    pub fn subject(&self) -> Subject {
        Subject {
            station: self.station.clone(),
            session: Some(self.id.clone()),
            participant: self.participant.clone(),
            timeline: self.timeline,
        }
    }

    /// A fresh decoder for one of the session's sensors.
    pub fn stream(&self, sensor: Sensor) -> Stream {
        Stream::new(Duration::from_nanos(
            self.sensors.get(&sensor).map_or(0, |setup| setup.delay_ns),
        ))
    }

    /// A fresh pipeline for the session.
    pub fn pipeline(&self, model: Arc<Model>) -> Pipeline {
        Pipeline::new(
            self.subject(),
            self.sensors.keys().copied().collect(),
            model,
            self.settings,
        )
    }
}

impl Origin {
    /// The name that files and listings use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Live => "live",
            Self::Simulated => "simulated",
            Self::Imported => "imported",
        }
    }
}
