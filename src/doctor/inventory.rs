//! The devices on this machine, as a listing and as the start of a config.

use std::fmt;
use std::time::Duration;

use cogflow_drivers::Sensor;
use cogflow_drivers::discover::{self, Found};

/// Devices advertise several times a second.
const BLE_SCAN: Duration = Duration::from_secs(3);

/// Each kind of link, with its devices or the reason why it could not be searched.
pub struct Inventory(Vec<(&'static str, Result<Vec<Found>, String>)>);

impl Inventory {
    /// Looks around, without opening or writing to any device.
    pub async fn take() -> Self {
        let ble = discover::ble_devices(BLE_SCAN).await;
        Self(vec![
            ("Serial ports", Ok(discover::serial_ports())),
            ("HID devices", Ok(discover::hid_devices())),
            (
                "Bluetooth LE devices",
                ble.map_err(|error| error.to_string()),
            ),
            ("Audio inputs", Ok(discover::audio_inputs())),
        ])
    }

    /// A config with a line for each likely device. Every line is commented out: the ids behind
    /// a guess are shared by other products, and a driver writes to the port that it is given.
    pub fn starter_config(&self) -> String {
        let mut lines = vec![
            "# Remove the # before one line for each sensor that you have, after checking that"
                .to_owned(),
            "# the device is really yours. Then run `cogflow doctor --config FILE`.\n".to_owned(),
            "[[station]]\nname = \"desk-1\"".to_owned(),
        ];
        for sensor in Sensor::ALL {
            lines.push(String::new());
            let devices = self.0.iter().flat_map(|(_, found)| found).flatten();
            let before = lines.len();
            lines.extend(
                devices
                    .filter(|found| found.sensor == Some(sensor))
                    .filter_map(|found| {
                        let (driver, setting) = (found.driver?, setting(found));
                        Some(format!(
                            "# {sensor} = {{ driver = \"{driver}\", {setting} }}  # {}",
                            found.description
                        ))
                    }),
            );
            if lines.len() == before {
                lines.push(format!(
                    "# {sensor} = {{ {} }}  # an example: none was found",
                    example(sensor)
                ));
            }
        }
        lines.join("\n")
    }
}

impl fmt::Display for Inventory {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (kind, devices) in &self.0 {
            match devices.as_deref() {
                Err(reason) => writeln!(formatter, "{kind}: {reason}")?,
                Ok([]) => writeln!(formatter, "{kind}: none")?,
                Ok(devices) => {
                    writeln!(formatter, "{kind}:")?;
                    for found in devices {
                        let guess = found.driver.map(|driver| format!(", perhaps {driver}"));
                        let guess = guess.unwrap_or_default();
                        writeln!(
                            formatter,
                            "  {}  {}{guess}",
                            setting(found),
                            found.description
                        )?;
                    }
                }
            }
        }
        Ok(())
    }
}

fn setting(found: &Found) -> String {
    format!("{} = {}", found.key, toml::Value::from(&*found.value))
}

fn example(sensor: Sensor) -> &'static str {
    match sensor {
        Sensor::Eeg => r#"driver = "thinkgear", port = "/dev/rfcomm0""#,
        Sensor::Gsr => r#"driver = "esense", audio = "default""#,
        Sensor::Ppg => r#"driver = "cms50", port = "/dev/ttyUSB0""#,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    #[test]
    fn a_starter_config_names_a_found_device_once_its_line_is_uncommented() {
        let cable = Found {
            key: "port",
            value: r#"/dev/serial/by-id/usb-"CP2102"\x20"#.into(),
            description: "ttyUSB3".into(),
            driver: Some("cms50"),
            sensor: Some(Sensor::Ppg),
        };
        let inventory = Inventory(vec![("Serial ports", Ok(vec![cable.clone()]))]);
        assert!(inventory.to_string().contains("ttyUSB3, perhaps cms50"));

        let mut text = inventory.starter_config();
        for sensor in Sensor::ALL {
            text = text.replace(&format!("\n# {sensor} = "), &format!("\n{sensor} = "));
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let devices = &Config::load(file.path()).unwrap().stations[0].devices;
        assert_eq!(devices.len(), 3);
        assert_eq!(devices[&Sensor::Ppg].endpoint(), cable.value);
    }
}
