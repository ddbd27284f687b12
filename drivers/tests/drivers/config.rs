//! A device's table as users write it, and the format as session logs store it.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use cogflow_drivers::{DeviceConfig, Format, Sensor};

type Station = BTreeMap<String, DeviceConfig>;

pub fn device(table: &str) -> DeviceConfig {
    let station: Station = toml::from_str(&format!("device = {{ {table} }}")).unwrap();
    station.into_values().next().unwrap()
}

#[test]
fn a_table_survives_being_written_out() {
    let mut pipe = device(r#"driver = "esense", pcm = "tone.fifo", rate = 44100, delay_ms = 12.5"#);
    pipe.resolve_paths(Path::new("/lab"));
    assert_eq!(pipe.path(), Some(Path::new("/lab/tone.fifo")));
    assert_eq!(
        (pipe.sensor(), pipe.delay()),
        (Sensor::Gsr, Duration::from_micros(12_500))
    );
    assert_eq!(
        toml::from_str::<DeviceConfig>(&toml::to_string(&pipe).unwrap()).unwrap(),
        pipe
    );

    let mut card = device(r#"driver = "esense", audio = "default""#);
    card.resolve_paths(Path::new("/lab"));
    assert_eq!((card.endpoint().as_str(), card.path()), ("default", None));
}

#[test]
fn a_mistake_is_named_with_its_line_and_its_fix() {
    let mistakes = [
        ("driver = 'thinkgear'\nprot = 'x'", 3, "unknown key `prot`"),
        (
            "driver = 'thinkgear'\nport = 'x'\nbaud = '9600'",
            4,
            "`baud` must be a whole number",
        ),
        (
            "driver = 'thinkgear'\nble = 'MindWave'",
            3,
            "`ble` must be an address",
        ),
        (
            "driver = 'gsr-serial'\nport = 'x'\nunit = 'volts'",
            4,
            "one of microsiemens, ohms",
        ),
        (
            "driver = 'esense'\npcm = 'x'\ndelay_ms = nan",
            4,
            "from 0 to 1000",
        ),
        (
            "driver = 'neurosky'\nport = 'x'",
            1,
            "`driver` must be one of thinkgear, cms50",
        ),
        (
            "driver = 'cms50'",
            1,
            "exactly one of: ble, bluetooth, hid, port",
        ),
        (
            "driver = 'cms50'\nport = 'x'\nhid = 'y'",
            1,
            "exactly one of",
        ),
        (
            "driver = 'cms50'\nport = 'x'\nunit = 'ohms'",
            1,
            "`unit` does not apply",
        ),
    ];
    for (table, line, expected) in mistakes {
        let error = toml::from_str::<Station>(&format!("[device]\n{table}"))
            .unwrap_err()
            .to_string();
        assert!(
            error.contains(expected) && error.contains(&format!("line {line},")),
            "{error}"
        );
    }
}

#[test]
fn a_flag_picks_driver_and_link_by_its_shape() {
    let address = "00:11:22:AA:BB:CC";
    let flags = [
        (Sensor::Eeg, "/dev/rfcomm0", "thinkgear", "port"),
        (Sensor::Eeg, address, "thinkgear", "bluetooth"),
        (Sensor::Eeg, "ble:00:11:22:AA:BB:CC", "thinkgear", "ble"),
        (Sensor::Ppg, "oximeter", "cms50", "port"),
        (Sensor::Ppg, "/dev/hidraw3", "cms50", "hid"),
        (Sensor::Ppg, address, "cms50", "ble"),
        (Sensor::Gsr, "plughw:1,0", "esense", "audio"),
        (Sensor::Gsr, "./tone.fifo", "esense", "pcm"),
        (Sensor::Gsr, "/dev/ttyACM0", "gsr-serial", "port"),
    ];
    for (sensor, flag, driver, key) in flags {
        let value = flag.trim_start_matches("ble:");
        let expected = device(&format!("driver = '{driver}', {key} = '{value}'"));
        assert_eq!(DeviceConfig::from_flag(sensor, flag).unwrap(), expected);
    }
    assert!(DeviceConfig::from_flag(Sensor::Gsr, address).is_err());
}

#[test]
fn stored_formats_keep_their_spelling() {
    let stored = "protocol = \"gsr-serial\"\n\n[options]\ncolumn = 2\nunit = \"grove\"\n";
    let format: Format = toml::from_str(stored).unwrap();
    assert_eq!(toml::to_string(&format).unwrap(), stored);
    for refused in [
        "protocol = 'other'",
        "protocol = 'gsr-serial'\noptions = { column = 0 }",
    ] {
        assert!(toml::from_str::<Format>(refused).is_err());
    }
}
