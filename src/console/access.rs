//! Who gets in: the token, and the Host and Origin rules.

use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::config::Origin;
use crate::private;

const TOKEN_BYTES: usize = 16;

pub struct Access {
    port: u16,
    token: String,
    allowed_origins: Vec<Origin>,
}

impl Access {
    /// Keeps the token of the last daemon on this port, so that open pages outlive a restart.
    pub fn new(port: u16, address_file: &Path, allowed_origins: Vec<Origin>) -> Self {
        let token = saved_token(address_file, port)
            .unwrap_or_else(|| hex::encode(rand::random::<[u8; TOKEN_BYTES]>()));
        Self {
            port,
            token,
            allowed_origins,
        }
    }

    pub fn address(&self) -> String {
        address_prefix(self.port) + &self.token
    }

    /// Writes the address for the owner alone.
    pub fn save(&self, address_file: &Path) -> io::Result<()> {
        private::replace(address_file, (self.address() + "\n").as_bytes())
    }

    pub fn accepts_token(&self, token: &str) -> bool {
        token.as_bytes().ct_eq(self.token.as_bytes()).into()
    }

    /// Any other name that leads here is DNS rebinding.
    pub fn accepts_host(&self, host: &str) -> bool {
        host.rsplit_once(':').is_some_and(|(name, port)| {
            matches!(name, "127.0.0.1" | "localhost") && port == self.port.to_string()
        })
    }

    pub fn accepts_origin(&self, origin: &str, host: &str) -> bool {
        origin.strip_prefix("http://") == Some(host)
            || self.allowed_origins.iter().any(|known| known.0 == origin)
    }

    /// Shows that this server knows the token, without giving it away. A page asks before it sends
    /// the token, since anyone may take the port while the daemon is down. The port is hashed in
    /// so that the question cannot be passed on to a daemon on another one.
    pub fn proof(&self, challenge: &str) -> String {
        let text = format!("{}:{challenge}:{}", self.port, self.token);
        hex::encode(Sha256::digest(text))
    }
}

/// A browser never sends the fragment, so the token reaches no server by accident.
fn address_prefix(port: u16) -> String {
    format!("http://127.0.0.1:{port}/#token=")
}

/// The socket may lie in a shared folder, where someone else could plant a token of their choice.
fn saved_token(address_file: &Path, port: u16) -> Option<String> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(address_file, flags, Mode::empty()).ok()?);
    let metadata = file.metadata().ok()?;
    let shared = Mode::from_raw_mode(metadata.mode()).intersects(Mode::RWXG | Mode::RWXO);
    if shared || metadata.uid() != rustix::process::geteuid().as_raw() {
        return None;
    }
    let address = io::read_to_string(file).ok()?;
    let token = address.trim_end().strip_prefix(&address_prefix(port))?;
    (hex::decode(token).ok()?.len() == TOKEN_BYTES).then(|| token.to_owned())
}

#[cfg(test)]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_token_is_kept_only_for_the_same_port_and_from_a_private_file() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("cogflow.sock.console");
        let token_on = |port| Access::new(port, &file, Vec::new()).token;
        let first = Access::new(4000, &file, Vec::new());
        first.save(&file).unwrap();

        assert_eq!(fs::metadata(&file).unwrap().mode() & 0o777, 0o600);
        assert_eq!(token_on(4000), first.token);
        assert_ne!(token_on(4001), first.token);
        fs::set_permissions(&file, Permissions::from_mode(0o644)).unwrap();
        assert_ne!(token_on(4000), first.token);
    }

    #[test]
    fn an_empty_saved_token_is_not_used() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, address_prefix(4000)).unwrap();
        assert!(!Access::new(4000, file.path(), Vec::new()).accepts_token(""));
    }
}
