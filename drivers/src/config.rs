//! One device's table in the config file.

use std::collections::BTreeSet;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, iter};

use serde::de::{self, DeserializeSeed, MapAccess};
use serde::{Deserialize, Deserializer, Serialize};

use crate::Sensor;
use crate::driver::{Driver, Route};
use crate::link::{Link, is_address};
use crate::options::{Key, Kind, Options, Value};
use crate::protocol::{DRIVERS, driver_named, driver_names};

static DRIVER: Key = Key::new("driver", Kind::Text);
static DELAY_MS: Key = Key::new("delay_ms", Kind::Real(0.0, 1000.0));

/// A driver, one way to reach its device, and options. It is checked as it is deserialized.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct DeviceConfig(Options);

/// Why a device's settings were refused, and how to mend them.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(crate) String);

impl DeviceConfig {
    /// The usual device for `sensor`, at a port, Bluetooth address (`ble:ADDRESS` for BLE),
    /// hidraw node, PCM pipe or ALSA device.
    pub fn from_flag(sensor: Sensor, place: &str) -> Result<Self, ConfigError> {
        let is_device = place.starts_with("/dev/")
            || Path::new(place)
                .metadata()
                .is_ok_and(|file| file.file_type().is_char_device());
        let ble_address = place.strip_prefix("ble:");
        let key = match sensor {
            _ if ble_address.is_some() => "ble",
            Sensor::Eeg if is_address(place) => "bluetooth",
            _ if is_address(place) => "ble",
            _ if place.starts_with("/dev/hidraw") || place.starts_with("/dev/cogflow/") => "hid",
            Sensor::Gsr if is_device => "port",
            Sensor::Gsr if place.contains('/') || Path::new(place).exists() => "pcm",
            Sensor::Gsr => "audio",
            Sensor::Eeg | Sensor::Ppg => "port",
        };
        let driver = DRIVERS
            .iter()
            .filter(|driver| driver.sensor == sensor)
            .find(|driver| driver.routes.iter().any(|way| way.link.key().name == key))
            .ok_or_else(|| {
                ConfigError(format!(
                    "no {sensor} driver connects by `{key}`; give a serial port, not {place:?}"
                ))
            })?;
        let options = [
            (DRIVER.name, driver.name),
            (key, ble_address.unwrap_or(place)),
        ]
        .map(|(key, text)| (key.to_owned(), Value::Text(text.to_owned())));
        Self::checked(Options(options.into())).map_err(ConfigError)
    }

    /// The value of its `driver` key.
    pub fn driver(&self) -> &'static str {
        self.table_entry().name
    }

    /// What it measures.
    pub fn sensor(&self) -> Sensor {
        self.table_entry().sensor
    }

    /// The port, address, device or command, for messages and to spot one device used twice.
    pub fn endpoint(&self) -> String {
        self.link().endpoint(&self.0)
    }

    /// The file that it opens, if it opens one.
    pub fn path(&self) -> Option<&Path> {
        let key = self.link().key();
        self.0.path(key).filter(|_| matches!(key.kind, Kind::Path))
    }

    /// Makes a relative path start from `base`.
    pub fn resolve_paths(&mut self, base: &Path) {
        if let Some(path) = self.path() {
            // Without its `.` parts, so that one file has one name.
            let resolved: PathBuf = base.join(path).components().collect();
            let resolved = Value::Text(resolved.to_string_lossy().into_owned());
            let key = self.link().key().name.to_owned();
            self.0.0.insert(key, resolved);
        }
    }

    /// The fixed time from a sample being taken to its arrival.
    pub fn delay(&self) -> Duration {
        Duration::from_secs_f64(self.0.real(&DELAY_MS).unwrap_or(0.0) / 1e3)
    }

    pub(crate) fn options(&self) -> &Options {
        &self.0
    }

    pub(crate) fn table_entry(&self) -> &'static Driver {
        let driver = self.0.text(&DRIVER).and_then(driver_named);
        driver.expect("checked on construction")
    }

    /// The routes over the configured link. Only BLE has several, one for each set of services.
    pub(crate) fn routes(&self) -> Vec<&'static Route> {
        let routes = self.table_entry().routes.iter();
        routes.filter(|way| self.0.has(way.link.key())).collect()
    }

    fn link(&self) -> &'static Link {
        &self.routes()[0].link
    }

    fn checked(options: Options) -> Result<Self, String> {
        let driver = options
            .text(&DRIVER)
            .and_then(driver_named)
            .ok_or_else(|| {
                let names: Vec<_> = driver_names().collect();
                format!("`driver` must be one of {}", names.join(", "))
            })?;
        let device = Self(options);
        let routes = device.routes();
        if names(routes.iter().map(|way| way.link.key())).len() != 1 {
            let ways = names(driver.routes.iter().map(|way| way.link.key()));
            let (name, ways) = (driver.name, ways.join(", "));
            return Err(format!("a {name} device needs exactly one of: {ways}"));
        }
        device.0.check(&keys_of(routes).collect::<Vec<_>>())?;
        Ok(device)
    }
}

fn keys_of(routes: impl IntoIterator<Item = &'static Route>) -> impl Iterator<Item = &'static Key> {
    let particular = routes.into_iter().flat_map(|route| {
        let options = [route.link.options(), route.keys, route.protocol.keys];
        iter::once(route.link.key()).chain(options.into_iter().flatten().copied())
    });
    [&DRIVER, &DELAY_MS].into_iter().chain(particular)
}

fn every_key() -> impl Iterator<Item = &'static Key> {
    keys_of(DRIVERS.iter().flat_map(|driver| driver.routes))
}

fn names(keys: impl Iterator<Item = &'static Key>) -> Vec<&'static str> {
    let unique: BTreeSet<_> = keys.map(|key| key.name).collect();
    unique.into_iter().collect()
}

// Each key and value is refused while it is being read, so that the error points at it.
impl<'de> Deserialize<'de> for DeviceConfig {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Table)
    }
}

struct Table;

impl<'de> de::Visitor<'de> for Table {
    type Value = DeviceConfig;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(r#"a table such as { driver = "thinkgear", port = "/dev/rfcomm0" }"#)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<DeviceConfig, A::Error> {
        let mut options = Options::default();
        while let Some(key) = map.next_key::<&'static Key>()? {
            let value = map.next_value_seed(key)?;
            options.0.insert(key.name.to_owned(), value);
        }
        DeviceConfig::checked(options).map_err(de::Error::custom)
    }
}

impl<'de> Deserialize<'de> for &'static Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        every_key().find(|key| key.name == name).ok_or_else(|| {
            let known = names(every_key()).join(", ");
            de::Error::custom(format!("unknown key `{name}`, expected one of {known}"))
        })
    }
}

impl<'de> DeserializeSeed<'de> for &Key {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        Value::deserialize(deserializer)
            .ok()
            .filter(|value| self.accepts(value))
            .ok_or_else(|| de::Error::custom(self.requirement()))
    }
}
