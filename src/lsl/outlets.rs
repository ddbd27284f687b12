//! The streams that the daemon offers. Each appears with its first data.

use std::collections::HashMap;

use labstream::{Channel, Format, Outlet, StreamInfo};
use serde_json::json;

use super::Content;
use crate::export::streams::{Description, Series};
use crate::protocol::{Samples, State};

/// A measured rate stays within this share of the nominal one; beyond it, the device is another.
const SAME_RATE: f64 = 0.1;

pub struct Outlets {
    series: Vec<Series>,
    /// By station and stream. `None` could not be opened, which has been logged.
    open: HashMap<(String, &'static str), Option<Outlet>>,
}

impl Outlets {
    pub fn new(publish: &[Content]) -> Self {
        let posterior = publish
            .contains(&Content::Posterior)
            .then(Series::posterior);
        let features = publish.contains(&Content::Features).then(Series::features);
        Self {
            series: posterior.into_iter().chain(features).collect(),
            open: HashMap::new(),
        }
    }

    /// Every sample carries its own time, since a device's true rate is not its nominal one.
    pub fn push_samples(&mut self, samples: &Samples, start_s: f64) {
        let description = Description::signal(samples.sensor, samples.rate_hz.round().max(1.0));
        let key = (samples.station.clone(), description.name);
        if let Some(Some(outlet)) = self.open.get(&key)
            && (outlet.info().rate() / description.rate_hz - 1.0).abs() > SAME_RATE
        {
            self.open.remove(&key);
        }
        if let Some(outlet) = self
            .open
            .entry(key)
            .or_insert_with(|| open(&samples.station, &description))
        {
            for (index, &value) in samples.values.iter().enumerate() {
                push(outlet, &[value], start_s + index as f64 / samples.rate_hz);
            }
        }
    }

    pub fn push_state(&mut self, state: &State, at_s: f64) {
        for series in &self.series {
            let entry = self
                .open
                .entry((state.station.clone(), series.description.name));
            if let Some(outlet) = entry.or_insert_with(|| open(&state.station, &series.description))
                && outlet.has_consumers()
            {
                push(
                    outlet,
                    &series.values(&json!(state)).collect::<Vec<_>>(),
                    at_s,
                );
            }
        }
    }
}

fn push(outlet: &Outlet, values: &[f64], at_s: f64) {
    outlet
        .push_at(values, at_s)
        .expect("there is a value for each channel");
}

fn open(station: &str, description: &Description) -> Option<Outlet> {
    let name = format!("cogflow {station} {}", description.name);
    let channels = (description.channels.iter()).map(|channel| {
        Channel::new(&channel.label)
            .unit(channel.unit)
            .kind(description.kind)
    });
    let info = StreamInfo::builder(&name, description.kind, Format::Double64)
        .rate(description.rate_hz)
        .channels(channels);
    // Inlets find a restarted source by its id, which must not match another machine's.
    let outlet = info.clone().build().and_then(|unnamed| {
        let id = format!(
            "cogflow/{}/{station}/{}",
            unnamed.hostname(),
            description.name
        );
        Outlet::new(info.source_id(&id).build()?)
    });
    match &outlet {
        Ok(_) => tracing::info!("offering the LSL stream {name:?}"),
        Err(error) => tracing::error!(
            "cannot offer the LSL stream {name:?}: {error}; if the ports are used up, raise \
             PortRange in lsl_api.cfg or publish less"
        ),
    }
    outlet.ok()
}
