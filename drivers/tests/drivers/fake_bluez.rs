//! As much of BlueZ as btleplug uses, on a private bus, with one device in range.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use dbus::Message;
use dbus::arg::{PropMap, RefArg, Variant};
use dbus::blocking::Connection;
use dbus::blocking::stdintf::org_freedesktop_dbus::PropertiesPropertiesChanged;
use dbus::message::SignalArgs;
use dbus_crossroads::{Crossroads, IfaceBuilder, IfaceToken};

pub const ADDRESS: &str = "00:11:22:AA:BB:CC";
const ADAPTER: &str = "/org/bluez/hci0";
const DEVICE: &str = "/org/bluez/hci0/dev_00_11_22_AA_BB_CC";
const SERVICE: &str = "/org/bluez/hci0/dev_00_11_22_AA_BB_CC/service0001";
const DEVICE_1: &str = "org.bluez.Device1";
const CHARACTERISTIC_1: &str = "org.bluez.GattCharacteristic1";

/// A private `dbus-daemon`.
pub struct Bus(Child);

impl Bus {
    pub fn address(folder: &Path) -> String {
        format!("unix:path={}/bus", folder.display())
    }

    pub fn start(folder: &Path) -> Self {
        let mut daemon = Command::new("dbus-daemon")
            .args(["--session", "--nofork", "--print-address", "--address"])
            .arg(Self::address(folder))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut ready = BufReader::new(daemon.stdout.take().unwrap());
        ready.read_line(&mut String::new()).unwrap();
        Self(daemon)
    }
}

impl Drop for Bus {
    fn drop(&mut self) {
        drop(self.0.kill());
        drop(self.0.wait());
    }
}

#[derive(Default)]
pub struct State {
    /// Connects that will show no services, as BlueZ's first sometimes does.
    pub empty_discoveries: u32,
    pub subscribed: Vec<String>,
    pub written: Vec<Vec<u8>>,
    pub disconnects: u32,
    scanned: bool,
    connected: bool,
    signals: Vec<Message>,
}

#[derive(Clone)]
pub struct FakeBluez {
    name: &'static str,
    characteristics: &'static [&'static str],
    state: Arc<Mutex<State>>,
}

impl FakeBluez {
    pub fn new(name: &'static str, characteristics: &'static [&'static str]) -> Self {
        Self {
            name,
            characteristics,
            state: Arc::default(),
        }
    }

    /// Serves the bus that `DBUS_SYSTEM_BUS_ADDRESS` names, until that bus ends.
    pub fn serve(&self) {
        let connection = Connection::new_system().unwrap();
        connection
            .request_name("org.bluez", false, false, true)
            .unwrap();
        let bluez = self.clone();
        std::thread::spawn(move || {
            let channel = connection.channel();
            while let Ok(call) = channel.blocking_pop_message(Duration::from_millis(10)) {
                if let Some(call) = call {
                    // Signals are refused, and need no answer.
                    let _ = bluez.objects().handle_message(call, channel);
                }
                for signal in bluez.state().signals.drain(..) {
                    channel.send(signal).unwrap();
                }
            }
        });
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn notify(&self, characteristic: usize, bytes: &[u8]) {
        let path = format!("{SERVICE}/char{characteristic:04}");
        self.announce(&path, CHARACTERISTIC_1, "Value", bytes.to_vec());
    }

    pub fn drop_link(&self) {
        let mut state = self.state();
        state.connected = false;
        state.subscribed.clear();
        state.written.clear();
        drop(state);
        self.announce(DEVICE, DEVICE_1, "Connected", false);
    }

    fn announce(&self, path: &str, interface: &str, name: &str, value: impl RefArg + 'static) {
        let change = PropertiesPropertiesChanged {
            interface_name: interface.to_owned(),
            changed_properties: HashMap::from([(name.to_owned(), Variant(Box::new(value) as _))]),
            invalidated_properties: Vec::new(),
        };
        self.state()
            .signals
            .push(change.to_emit_message(&path.into()));
    }

    /// The object tree as it stands.
    fn objects(&self) -> Crossroads {
        let (scanned, has_services) = {
            let state = self.state();
            (
                state.scanned,
                state.connected && state.empty_discoveries == 0,
            )
        };
        let mut tree = Crossroads::new();
        tree.insert("/", &[tree.object_manager()], ());
        let mut add =
            |path: &str, interface: &'static str, build: &dyn Fn(&mut IfaceBuilder<Self>)| {
                let token: IfaceToken<Self> = tree.register(interface, build);
                tree.insert(path.to_owned(), &[token], self.clone());
            };
        add(ADAPTER, "org.bluez.Adapter1", &adapter);
        if scanned {
            add(DEVICE, DEVICE_1, &device);
        }
        if has_services {
            add(SERVICE, "org.bluez.GattService1", &|service| {
                text(service, "UUID", "0000ff12-0000-1000-8000-00805f9b34fb");
                service.property("Primary").get(|_, _| Ok(true));
            });
            for (index, uuid) in self.characteristics.iter().enumerate() {
                let path = format!("{SERVICE}/char{index:04}");
                add(&path, CHARACTERISTIC_1, &|builder| {
                    characteristic(builder, uuid);
                });
            }
        }
        tree
    }
}

fn text(builder: &mut IfaceBuilder<FakeBluez>, name: &'static str, value: &'static str) {
    builder.property(name).get(move |_, _| Ok(value.to_owned()));
}

fn action(
    builder: &mut IfaceBuilder<FakeBluez>,
    name: &'static str,
    act: impl Fn(&FakeBluez) + Send + 'static,
) {
    builder.method(name, (), (), move |_, bluez, (): ()| {
        act(bluez);
        Ok(())
    });
}

fn adapter(builder: &mut IfaceBuilder<FakeBluez>) {
    text(builder, "Address", "00:00:00:00:00:01");
    text(builder, "AddressType", "public");
    text(builder, "Name", "lab");
    text(builder, "Alias", "lab");
    text(builder, "Modalias", "usb:v1D6Bp0246d0537");
    builder.property("Discovering").get(|_, _| Ok(false));
    builder
        .property("Powered")
        .get(|_, _| Ok(true))
        .set(|_, _, _| Ok(None));
    builder.method(
        "SetDiscoveryFilter",
        ("filter",),
        (),
        |_, _, _: (PropMap,)| Ok(()),
    );
    action(builder, "StartDiscovery", |bluez| {
        bluez.state().scanned = true;
    });
    action(builder, "StopDiscovery", |_| {});
}

fn device(builder: &mut IfaceBuilder<FakeBluez>) {
    text(builder, "Address", ADDRESS);
    text(builder, "AddressType", "random");
    builder
        .property("Name")
        .get(|_, bluez| Ok(bluez.name.to_owned()));
    for flag in ["Paired", "Trusted", "Blocked", "LegacyPairing"] {
        builder.property(flag).get(|_, _| Ok(false));
    }
    for flag in ["Connected", "ServicesResolved"] {
        builder
            .property(flag)
            .get(|_, bluez| Ok(bluez.state().connected));
    }
    action(builder, "Connect", |bluez| bluez.state().connected = true);
    action(builder, "Disconnect", |bluez| {
        bluez.drop_link();
        let mut state = bluez.state();
        state.disconnects += 1;
        state.empty_discoveries = state.empty_discoveries.saturating_sub(1);
    });
}

fn characteristic(builder: &mut IfaceBuilder<FakeBluez>, uuid: &'static str) {
    text(builder, "UUID", uuid);
    let flags = ["notify", "write-without-response"].map(str::to_owned);
    builder
        .property("Flags")
        .get(move |_, _| Ok(flags.to_vec()));
    action(builder, "StartNotify", move |bluez| {
        bluez.state().subscribed.push(uuid.to_owned());
    });
    builder.method(
        "WriteValue",
        ("value", "options"),
        (),
        |_, bluez, (value, _): (Vec<u8>, PropMap)| {
            bluez.state().written.push(value);
            Ok(())
        },
    );
}
