//! Opens the socket, or takes it from systemd.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, chown};
use std::os::unix::net;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use tokio::net::{UnixListener, UnixStream};

use super::Access;
use super::access::Rights;
use crate::private;

/// `sun_path` holds 108 bytes, with the closing zero.
const MAX_PATH_BYTES: usize = 107;

/// A listening socket. One that we bound is removed on drop.
pub struct Listener {
    socket: UnixListener,
    path: PathBuf,
    is_ours: bool,
    access: Access,
}

impl Listener {
    /// The socket that systemd passed, if it did.
    pub fn activated(access: &Access) -> anyhow::Result<Option<Self>> {
        let passed = listenfd::ListenFd::from_env().take_unix_listener(0);
        let Some(socket) = passed.context("systemd passed a socket that is not a Unix stream")?
        else {
            return Ok(None);
        };
        let address = socket.local_addr()?;
        let path = address
            .as_pathname()
            .context("the socket unit must listen on a path")?;
        Self::new(socket, path, false, access).map(Some)
    }

    /// Listens at `path`. A stale socket there is replaced; a live one is an error.
    pub fn bind(path: &Path, access: &Access) -> anyhow::Result<Self> {
        let socket = bind(path).with_context(|| format!("cannot listen at {}", path.display()))?;
        Self::new(socket, path, true, access)
    }

    fn new(
        socket: net::UnixListener,
        path: &Path,
        is_ours: bool,
        access: &Access,
    ) -> anyhow::Result<Self> {
        socket.set_nonblocking(true)?;
        let listener = Self {
            socket: UnixListener::from_std(socket)?,
            path: path.to_owned(),
            is_ours,
            access: access.clone(),
        };
        // A socket unit sets the owner and mode of its own socket.
        if is_ours {
            fs::set_permissions(path, Permissions::from_mode(0o600))?;
            if let Some(group) = &access.group {
                share(path, group).with_context(|| {
                    format!("cannot give the socket to the group {group:?} named under [access]")
                })?;
            }
        }
        Ok(listener)
    }

    /// Where it listens.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(super) async fn accept(&self) -> io::Result<(UnixStream, Option<Rights>)> {
        let (stream, _) = self.socket.accept().await?;
        let rights = self.access.rights_of(stream.peer_cred()?.uid());
        Ok((stream, rights))
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if self.is_ours {
            let _ = fs::remove_file(&self.path);
        }
    }
}

fn bind(path: &Path) -> anyhow::Result<net::UnixListener> {
    ensure!(
        path.as_os_str().len() <= MAX_PATH_BYTES,
        "a socket's path holds {MAX_PATH_BYTES} bytes at most; choose a shorter one with --socket"
    );
    private::create_dir(private::folder_of(path))?;
    if let Ok(metadata) = fs::symlink_metadata(path) {
        ensure!(
            metadata.file_type().is_socket(),
            "a file is in the way; move it or use --socket"
        );
        match net::UnixStream::connect(path) {
            Ok(_) => bail!("another daemon is already running there; stop it or use --socket"),
            Err(error) if error.kind() == ErrorKind::ConnectionRefused => fs::remove_file(path)?,
            Err(error) => return Err(error.into()),
        }
    }
    // Nobody else may connect in the moment before the mode is set.
    let umask = rustix::process::umask(0o077.into());
    let socket = net::UnixListener::bind(path);
    rustix::process::umask(umask);
    Ok(socket?)
}

fn share(path: &Path, group: &str) -> anyhow::Result<()> {
    let group = nix::unistd::Group::from_name(group)?.context("there is no such group")?;
    chown(path, None, Some(group.gid.as_raw())).context("the daemon's user must be a member")?;
    Ok(fs::set_permissions(path, Permissions::from_mode(0o660))?)
}
