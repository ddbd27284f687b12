//! Where the socket, the sessions and the config are when nothing names them.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Context;
use rustix::fs::{Access, access};

const SOCKET_NAME: &str = "cogflow.sock";
const SYSTEM_SOCKET_FOLDER: &str = "/run/cogflow";
const SYSTEM_CONFIG: &str = "/etc/cogflow/cogflow.toml";

/// Where a daemon listens: the first place whose folder it can write to.
pub fn socket_to_bind(given: Option<&Path>) -> anyhow::Result<PathBuf> {
    socket(given, |path| {
        access(crate::private::folder_of(path), Access::WRITE_OK).is_ok()
    })
}

/// Where a client connects: the first place where a daemon listens, or might behind a closed door.
pub fn socket_to_connect(given: Option<&Path>) -> anyhow::Result<PathBuf> {
    use std::io::ErrorKind::{ConnectionRefused, NotFound};
    socket(given, |path| {
        !std::os::unix::net::UnixStream::connect(path)
            .is_err_and(|error| matches!(error.kind(), NotFound | ConnectionRefused))
    })
}

fn socket(given: Option<&Path>, is_usable: impl Fn(&Path) -> bool) -> anyhow::Result<PathBuf> {
    if let Some(path) = given
        .map(Path::to_owned)
        .or_else(|| variable("COGFLOW_SOCKET"))
    {
        return Ok(path);
    }
    let folders = variable("XDG_RUNTIME_DIR")
        .into_iter()
        .chain([SYSTEM_SOCKET_FOLDER.into()]);
    match folders
        .map(|folder| folder.join(SOCKET_NAME))
        .find(|path| is_usable(path))
    {
        Some(path) => Ok(path),
        None => Ok(own_folder("XDG_STATE_HOME", ".local/state")?.join(SOCKET_NAME)),
    }
}

/// The folder of sessions.
pub fn data_dir(given: Option<&Path>) -> anyhow::Result<PathBuf> {
    match given {
        Some(path) => Ok(std::path::absolute(path)?),
        None => Ok(own_folder("XDG_DATA_HOME", ".local/share")?.join("sessions")),
    }
}

/// The user's config, or else the system's, if there is one.
pub fn config_file() -> Option<PathBuf> {
    let users = own_folder("XDG_CONFIG_HOME", ".config")
        .ok()
        .map(|folder| folder.join("cogflow.toml"));
    users
        .into_iter()
        .chain([SYSTEM_CONFIG.into()])
        .find(|path| path.exists())
}

fn own_folder(xdg_variable: &str, below_home: &str) -> anyhow::Result<PathBuf> {
    let base = variable(xdg_variable).or_else(|| Some(env::home_dir()?.join(below_home)));
    Ok(base
        .with_context(|| format!("there is no home folder; set {xdg_variable}"))?
        .join("cogflow"))
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}
