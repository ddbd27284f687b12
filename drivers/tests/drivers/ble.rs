//! BLE devices through the real btleplug, against a fake BlueZ on a private bus.

use std::time::Duration;

use cogflow_drivers::{Contact, Output, discover, thinkgear};

use crate::fake_bluez::{ADDRESS, Bus, FakeBluez};
use crate::rig::{Rig, block_on, eventually, in_own_process};
use crate::virtual_link::eeg;

const OXIMETER: &[&str] = &[
    "0000ff02-0000-1000-8000-00805f9b34fb",
    "0000ff01-0000-1000-8000-00805f9b34fb",
];
const MOBILE_2: &[&str] = &[
    "039afff4-2c94-11e3-9e06-0002a5d5c51b",
    "039afff8-2c94-11e3-9e06-0002a5d5c51b",
    "039affa0-2c94-11e3-9e06-0002a5d5c51b",
];
const UART: &[&str] = &["6e400003-b5a3-f393-e0a9-e50e24dcca9e"];
const STRAP: &[&str] = &["00002a37-0000-1000-8000-00805f9b34fb"];

fn on_private_bus(test: impl FnOnce()) {
    in_own_process(
        |folder| vec![("DBUS_SYSTEM_BUS_ADDRESS", Bus::address(folder))],
        |folder| {
            let _bus = Bus::start(folder);
            test();
        },
    );
}

fn start(driver: &str) -> Rig {
    Rig::start(&format!(
        "driver = '{driver}', ble = '{}'",
        ADDRESS.to_lowercase()
    ))
}

#[test]
#[ignore = "needs dbus-daemon"]
fn an_oximeter_is_started_afresh_after_every_kind_of_loss() {
    on_private_bus(|| {
        let mut rig = start("cms50");
        rig.until_disconnected("no Bluetooth adapter");
        let bluez = FakeBluez::new("SpO208", OXIMETER);
        bluez.state().empty_discoveries = 1;
        bluez.serve();
        rig.until_disconnected("no services");

        let stream = |rig: &mut Rig, samples| {
            eventually(|| bluez.state().written.contains(&vec![0x9B, 0x01, 0x1C]));
            bluez.notify(0, b"\xEB\x00\x06");
            bluez.notify(0, b"\x27\x04\x1C");
            assert_eq!(rig.until_samples(samples).last(), Some(&39.0));
        };
        stream(&mut rig, 1);
        bluez.drop_link();
        rig.until_disconnected("out of reach");
        stream(&mut rig, 2);

        let disconnects = bluez.state().disconnects;
        rig.until_stalled("no data from");
        eventually(|| bluez.state().disconnects > disconnects);
        stream(&mut rig, 3);
    });
}

#[test]
#[ignore = "needs dbus-daemon"]
fn a_mobile_2_is_listed_started_and_decoded() {
    on_private_bus(|| {
        let bluez = FakeBluez::new("MindWave Mobile\u{1b}", MOBILE_2);
        bluez.serve();
        let found = block_on(discover::ble_devices(Duration::ZERO)).unwrap();
        assert_eq!(
            (found[0].value.as_str(), found[0].driver),
            (ADDRESS, Some("thinkgear"))
        );
        assert_eq!(found[0].description, "MindWave Mobile ");

        let mut rig = start("thinkgear");
        eventually(|| bluez.state().written.len() >= 2);
        let commands = [(0x17, 0xE7), (0x15, 0xE9)]
            .map(|(code, sum)| [&[0x77, 1, code][..], &[0; 16], &[sum]].concat());
        assert_eq!(bluez.state().written[..2], commands);
        assert_eq!(bluez.state().subscribed, MOBILE_2[..2]);

        bluez.notify(
            1,
            &[&b"\0\0\xEA\0\0\x02\xC8\x04\0\x05\0"[..], &[0; 9]].concat(),
        );
        bluez.notify(0, &[0x80, 0x00].repeat(10));
        assert_eq!(
            rig.until_samples(10),
            [-32_768.0 * thinkgear::MICROVOLTS_PER_COUNT; 10]
        );
        assert!(rig.outputs.contains(&Output::Contact(Contact::Off)));
    });
}

#[test]
#[ignore = "needs dbus-daemon"]
fn packets_may_straddle_the_notifications_of_a_uart_service() {
    on_private_bus(|| {
        let bluez = FakeBluez::new("BrainLink", UART);
        bluez.serve();
        let mut rig = start("thinkgear");
        eventually(|| !bluez.state().subscribed.is_empty());
        eeg(0..600)
            .chunks(20)
            .for_each(|bytes| bluez.notify(0, bytes));
        assert_eq!(rig.until_samples(600).len(), 600);
        assert_eq!((rig.stats.bad_frames, bluez.state().written.len()), (0, 0));
    });
}

#[test]
#[ignore = "needs dbus-daemon"]
fn a_strap_gives_beats_and_is_refused_by_another_driver() {
    on_private_bus(|| {
        let bluez = FakeBluez::new("Polar H10", STRAP);
        bluez.serve();
        start("thinkgear").until_disconnected("not a device that this driver supports");

        let mut rig = start("heart-rate");
        eventually(|| !bluez.state().subscribed.is_empty());
        rig.until(|rig| {
            std::thread::sleep(Duration::from_millis(200));
            bluez.notify(0, b"\x16\x48\x55\x03");
            rig.outputs
                .iter()
                .any(|output| matches!(output, Output::Beat { .. }))
        });
    });
}
