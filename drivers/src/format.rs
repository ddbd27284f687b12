//! The stored description of a link's bytes.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::driver::{Decoder, Protocol};
use crate::options::Options;
use crate::protocol::DRIVERS;

/// Which protocol a link speaks, and all that its decoder needs to know.
///
/// Session logs store it as `{"protocol":"gsr-serial","options":{"unit":"ohms"}}`. Bytes with a
/// new meaning get a new protocol name, so old logs stay readable.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Format {
    protocol: &'static Protocol,
    options: Options,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    protocol: String,
    #[serde(default)]
    options: Options,
}

impl Format {
    pub(crate) fn new(protocol: &'static Protocol, options: &Options) -> Self {
        let options = options.only(protocol.keys);
        Self { protocol, options }
    }

    /// The protocol of this stored name, with default options.
    pub fn named(name: &str) -> Option<Self> {
        DRIVERS
            .iter()
            .flat_map(|driver| driver.routes)
            .find(|route| route.protocol.name == name)
            .map(|route| Self::new(route.protocol, &Options::default()))
    }

    /// The protocol's stored name.
    pub fn name(&self) -> &'static str {
        self.protocol.name
    }

    pub(crate) fn decoder(&self) -> Box<dyn Decoder> {
        (self.protocol.decoder)(&self.options)
    }
}

impl From<Format> for Stored {
    fn from(format: Format) -> Self {
        Self {
            protocol: format.name().to_owned(),
            options: format.options,
        }
    }
}

impl TryFrom<Stored> for Format {
    type Error = String;

    fn try_from(Stored { protocol, options }: Stored) -> Result<Self, String> {
        let Self { protocol, .. } = Self::named(&protocol)
            .ok_or_else(|| format!("unknown protocol {protocol:?}; use a newer cogflow"))?;
        options.check(protocol.keys)?;
        Ok(Self { protocol, options })
    }
}

impl PartialEq for Format {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name() && self.options == other.options
    }
}

impl fmt::Debug for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {:?}", self.name(), self.options.0)
    }
}
