//! Participant ids.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_BYTES: usize = 64;

/// Letters, digits, `-`, `_` and `.`, starting with a letter or digit: always one plain folder name.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String")]
pub struct Participant(String);

impl Participant {
    /// The id's text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Participant {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        let is_plain = id.starts_with(char::is_alphanumeric)
            && id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        if is_plain && id.len() <= MAX_BYTES {
            return Ok(Self(id));
        }
        Err(format!(
            "a participant id starts with a letter or digit and holds up to {MAX_BYTES} letters, \
             digits, '-', '_' or '.', as in P017"
        ))
    }
}

impl FromStr for Participant {
    type Err = String;

    fn from_str(id: &str) -> Result<Self, String> {
        id.to_owned().try_into()
    }
}

impl fmt::Display for Participant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_cannot_leave_the_data_folder() {
        for id in [
            "", ".", "..", "../x", "a/b", "/etc", "_unnamed", "-rf", "a\0", "a\n",
        ] {
            assert!(id.parse::<Participant>().is_err(), "{id:?}");
        }
        assert!("x".repeat(65).parse::<Participant>().is_err());
        assert_eq!(
            "Zoë_01.b".parse::<Participant>().unwrap().as_str(),
            "Zoë_01.b"
        );
    }
}
