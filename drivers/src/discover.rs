//! Lists the devices that could be named in a config. None of them is opened or written to.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::Sensor;
use crate::driver::Driver;
use crate::link::{self, Link, LinkError};
use crate::protocol::DRIVERS;

/// One device, as a config would name it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    /// `port`, `hid`, `audio` or `ble`.
    pub key: &'static str,
    /// The value for that key.
    pub value: String,
    /// What the device calls itself.
    pub description: String,
    /// A guess from its ids or its name. Serial bridges are shared by many products.
    pub driver: Option<&'static str>,
    /// What that driver measures.
    pub sensor: Option<Sensor>,
}

/// The bridge chips in the MindWave's dongle and in Contec's cable.
const SERIAL_GUESSES: [(&str, &str); 4] = [
    ("1a86_", "thinkgear"),
    ("rfcomm", "thinkgear"),
    ("CP210", "cms50"),
    ("Arduino", "gsr-serial"),
];

/// USB and Bluetooth serial ports, each under the most stable path that it has.
pub fn serial_ports() -> Vec<Found> {
    serial_ports_in(Path::new("/dev"))
}

/// Every hidraw node.
pub fn hid_devices() -> Vec<Found> {
    hid_devices_in(Path::new("/sys/class/hidraw"))
}

/// The capture devices of every sound card, by names that survive a reboot.
pub fn audio_inputs() -> Vec<Found> {
    audio_inputs_in(Path::new("/proc/asound"))
}

/// The BLE devices that are known or show up during `scan`.
pub async fn ble_devices(scan: Duration) -> Result<Vec<Found>, LinkError> {
    let devices = link::scan(scan).await?.into_iter().map(|device| {
        let name = device.local_name.unwrap_or_default();
        let lower = name.to_lowercase();
        let driver = driver_with(|link| {
            link.gatt()
                .is_some_and(|gatt| gatt.names.iter().any(|part| lower.contains(part)))
        });
        found("ble", device.address.to_string(), &name, driver)
    });
    Ok(devices.collect())
}

fn serial_ports_in(dev: &Path) -> Vec<Found> {
    // Adapters without a serial number share one by-id name, so the others go by their socket.
    let stable = [
        entries(&dev.join("serial/by-id")),
        entries(&dev.join("serial/by-path")),
    ]
    .concat();
    let is_port = |path: &PathBuf| {
        ["ttyUSB", "ttyACM", "rfcomm"]
            .iter()
            .any(|kind| file_name(path).starts_with(kind))
    };
    let ports = entries(dev).into_iter().filter(is_port).map(|port| {
        let target = port.canonicalize().ok();
        let alias = stable
            .iter()
            .find(|link| link.canonicalize().ok() == target);
        let path = alias.unwrap_or(&port);
        let guess = SERIAL_GUESSES
            .iter()
            .find(|(part, _)| file_name(path).contains(part));
        let driver = guess.and_then(|(_, name)| crate::protocol::driver_named(name));
        found("port", path.display().to_string(), file_name(&port), driver)
    });
    ports.collect()
}

fn hid_devices_in(class: &Path) -> Vec<Found> {
    let devices = entries(class).into_iter().filter_map(|node| {
        let uevent = fs::read_to_string(node.join("device/uevent")).ok()?;
        let mut ids = field(&uevent, "HID_ID=")?.split(':').skip(1);
        let mut next_id = || u32::from_str_radix(ids.next()?, 16).ok();
        let id = (next_id()?, next_id()?);
        let driver =
            driver_with(|link| matches!(link, Link::Hid { usb_ids } if usb_ids.contains(&id)));
        let name = field(&uevent, "HID_NAME=").unwrap_or_default();
        let description = format!("{name} ({:04x}:{:04x})", id.0, id.1);
        Some(found(
            "hid",
            format!("/dev/{}", file_name(&node)),
            &description,
            driver,
        ))
    });
    devices.collect()
}

fn audio_inputs_in(asound: &Path) -> Vec<Found> {
    let cards = entries(asound)
        .into_iter()
        .filter(|card| !card.is_symlink());
    let inputs = cards.flat_map(|card| entries(&card)).filter_map(|pcm| {
        let device = file_name(&pcm).strip_prefix("pcm")?.strip_suffix('c')?;
        let card = fs::read_to_string(pcm.with_file_name("id")).ok()?;
        let info = fs::read_to_string(pcm.join("info")).ok()?;
        let value = format!("plughw:CARD={},DEV={device}", card.trim());
        let driver = driver_with(|link| matches!(link, Link::Audio(_)));
        Some(found(
            "audio",
            value,
            field(&info, "name: ").unwrap_or_default(),
            driver,
        ))
    });
    inputs.collect()
}

fn found(key: &'static str, value: String, description: &str, driver: Option<&Driver>) -> Found {
    Found {
        key,
        value,
        // Any device within radio range chooses its own name.
        description: description.replace(char::is_control, " "),
        driver: driver.map(|driver| driver.name),
        sensor: driver.map(|driver| driver.sensor),
    }
}

fn driver_with(fits: impl Fn(&Link) -> bool) -> Option<&'static Driver> {
    let mut drivers = DRIVERS.iter().copied();
    drivers.find(|driver| driver.routes.iter().any(|route| fits(&route.link)))
}

/// Sorted; a folder that is missing has none.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = listing.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn file_name(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

fn field<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(prefix))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    fn tree(files: &[(&str, &str)]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for (name, content) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            match content.strip_prefix("-> ") {
                Some(target) => symlink(target, path).unwrap(),
                None => fs::write(path, content).unwrap(),
            }
        }
        root
    }

    #[test]
    fn each_port_is_listed_once_under_its_most_stable_path() {
        let dev = tree(&[
            ("ttyS0", ""),
            ("ttyUSB0", ""),
            ("ttyUSB1", ""),
            ("rfcomm0", ""),
            ("serial/by-id/usb-Silicon_Labs_CP2102", "-> ../../ttyUSB0"),
            ("serial/by-path/usb-0:1", "-> ../../ttyUSB0"),
            ("serial/by-path/usb-0:2", "-> ../../ttyUSB1"),
        ]);
        let ports = serial_ports_in(dev.path());
        let listed = ports
            .iter()
            .map(|port| (file_name(port.value.as_ref()), port.driver));
        let expected = [
            ("rfcomm0", Some("thinkgear")),
            ("usb-Silicon_Labs_CP2102", Some("cms50")),
            ("usb-0:2", None),
        ];
        assert!(listed.eq(expected));
    }

    #[test]
    fn an_oximeter_is_told_from_a_keyboard() {
        let class = tree(&[
            (
                "hidraw0/device/uevent",
                "HID_ID=0003:0000046D:0000C31C\nHID_NAME=Keyboard\n",
            ),
            (
                "hidraw1/device/uevent",
                "HID_ID=0003:000028E9:0000028A\nHID_NAME=Pulse Oximeter\n",
            ),
        ]);
        let devices = hid_devices_in(class.path());
        let listed = devices
            .iter()
            .map(|device| (device.value.as_str(), device.sensor));
        assert!(listed.eq([("/dev/hidraw0", None), ("/dev/hidraw1", Some(Sensor::Ppg))]));
    }

    #[test]
    fn only_capture_devices_are_inputs() {
        let asound = tree(&[
            ("card1/id", "Device\n"),
            ("card1/pcm0c/info", "card: 1\nname: USB Audio\n"),
            ("card1/pcm0p/info", "card: 1\nname: USB Audio\n"),
            ("Device", "-> card1"),
        ]);
        let inputs = audio_inputs_in(asound.path());
        let listed = inputs
            .iter()
            .map(|input| (input.value.as_str(), input.description.as_str()));
        assert!(listed.eq([("plughw:CARD=Device,DEV=0", "USB Audio")]));
    }
}
