//! Checks of the machine: disk, socket, permissions, and services that take serial ports.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use nix::unistd::{Gid, Group};
use rustix::fs::{Access, access, statvfs};

use super::{Finding, Grade};
use crate::config::{Config, places};
use crate::daemon;
use crate::server::Listener;

const PORT_THIEVES: [(&str, &str); 2] = [
    (
        "ModemManager",
        "it holds a new serial port for about 12 s; install 70-cogflow.rules in \
         /etc/udev/rules.d, or run `sudo systemctl disable --now ModemManager`",
    ),
    (
        "brltty",
        "it takes the MindWave's dongle for a braille display, and the port vanishes; unless \
         someone here needs braille, run `sudo apt remove brltty`",
    ),
];

/// Whether sessions can be written, judged without creating their folder.
pub fn disk(config: &Config) -> anyhow::Result<Finding> {
    let data_dir = places::data_dir(config.data_dir.as_deref())?;
    let existing = data_dir
        .ancestors()
        .find(|path| path.exists())
        .unwrap_or(&data_dir);
    let shown = existing.display();
    if !existing.is_dir() || access(existing, Access::WRITE_OK | Access::EXEC_OK).is_err() {
        let text = format!("{shown} is not a folder that you may write to; change `data_dir`");
        return Ok(Grade::Failure.finding("disk", text));
    }
    let disk = statvfs(existing)?;
    let free_mb = disk.f_bavail.saturating_mul(disk.f_frsize) / 1_000_000;
    let needed_mb = daemon::space_needed(config.stations.len()) / 1_000_000;
    let text = format!("{free_mb} MB free for {}", data_dir.display());
    Ok(if free_mb < needed_mb {
        let text = format!("only {text}; make it {needed_mb} MB, or change `data_dir`");
        Grade::Failure.finding("disk", text)
    } else {
        Grade::Ok.finding("disk", text)
    })
}

/// Opens the socket as the daemon would, and closes it again.
pub fn socket(config: &Config) -> anyhow::Result<Finding> {
    let path = places::socket_to_bind(config.socket.as_deref())?;
    Ok(match Listener::bind(&path, &config.access) {
        Ok(_) => Grade::Ok.finding("socket", format!("{} is free", path.display())),
        Err(error) => {
            Grade::Failure.finding("socket", format!("{error:#}; the sensors were not tried"))
        }
    })
}

/// A failure for each device node that exists but is closed to this user.
pub fn permissions(config: &Config) -> impl Iterator<Item = Finding> {
    let devices = config
        .stations
        .iter()
        .flat_map(|station| station.devices.values());
    devices.filter_map(|device| {
        let path = device.path()?;
        let node = path.metadata().ok()?;
        access(path, Access::READ_OK).err()?;
        let group = Group::from_gid(Gid::from_raw(node.gid())).ok().flatten();
        let fix = match group.filter(|_| node.gid() != 0 && node.mode() & 0o040 != 0) {
            Some(Group { name, .. }) => {
                format!("run `sudo usermod -aG {name} $USER` and log in again")
            }
            None => "install 70-cogflow.rules in /etc/udev/rules.d and plug it in again".to_owned(),
        };
        let text = format!("you may not open {}; {fix}", path.display());
        Some(Grade::Failure.finding("permissions", text))
    })
}

/// A warning for each running service that is known to take ports under /dev.
pub fn port_thieves(proc: &Path, config: &Config) -> Vec<Finding> {
    let mut devices = config
        .stations
        .iter()
        .flat_map(|station| station.devices.values());
    if !devices.any(|device| device.path().is_some_and(|path| path.starts_with("/dev"))) {
        return Vec::new();
    }
    let processes = fs::read_dir(proc).into_iter().flatten().flatten();
    let names: Vec<_> = processes
        .filter_map(|process| fs::read_to_string(process.path().join("comm")).ok())
        .collect();
    PORT_THIEVES
        .into_iter()
        .filter(|(thief, _)| names.iter().any(|name| name.trim_end() == *thief))
        .map(|(thief, text)| Grade::Warning.finding(format!("{thief} is running"), text))
        .collect()
}

#[cfg(test)]
mod tests {
    use cogflow_drivers::{DeviceConfig, Sensor};

    use super::*;

    #[test]
    fn a_service_that_takes_ports_is_named_when_a_port_is_at_stake() {
        let proc = tempfile::tempdir().unwrap();
        for (pid, name) in [("1", "systemd\n"), ("412", "brltty\n")] {
            fs::create_dir(proc.path().join(pid)).unwrap();
            fs::write(proc.path().join(pid).join("comm"), name).unwrap();
        }
        let mut config = Config::default();
        assert!(port_thieves(proc.path(), &config).is_empty());

        let headset = DeviceConfig::from_flag(Sensor::Eeg, "/dev/ttyUSB0").unwrap();
        config.stations[0].devices.insert(Sensor::Eeg, headset);
        let findings = port_thieves(proc.path(), &config);
        let subjects: Vec<_> = findings.iter().map(|finding| &finding.subject).collect();
        assert_eq!(subjects, ["brltty is running"]);
    }
}
