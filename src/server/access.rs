//! What users other than the daemon's own may do.

use serde::Deserialize;

use crate::protocol::{Code, Command, Refusal, Topic};

/// The `[access]` table of the config.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Access {
    /// The group whose members may connect.
    pub group: Option<String>,
    /// Whether they get `samples` and `beats`.
    pub raw_signals: bool,
    /// Whether they may start and stop sessions and retake the baseline.
    pub session_control: bool,
}

/// What one client may do.
#[derive(Clone, Copy)]
pub(super) struct Rights {
    raw_signals: bool,
    session_control: bool,
}

impl Access {
    /// `None` for a user who may not connect. The socket's permissions check group membership.
    pub(super) fn rights_of(&self, uid: u32) -> Option<Rights> {
        // Root can read the recordings anyway.
        if uid == 0 || uid == rustix::process::geteuid().as_raw() {
            return Some(Rights {
                raw_signals: true,
                session_control: true,
            });
        }
        let Self {
            raw_signals,
            session_control,
            ..
        } = *self;
        self.group.as_ref().map(|_| Rights {
            raw_signals,
            session_control,
        })
    }
}

impl Rights {
    pub fn check(self, command: &Command) -> Result<(), Refusal> {
        let needed = match command {
            Command::Subscribe { topics, .. }
                if !self.raw_signals
                    && topics
                        .iter()
                        .any(|topic| matches!(topic, Topic::Samples | Topic::Beats)) =>
            {
                "raw_signals"
            }
            Command::StartSession { .. } | Command::StopSession { .. } | Command::Baseline {}
                if !self.session_control =>
            {
                "session_control"
            }
            _ => return Ok(()),
        };
        Err(Code::Forbidden.because(format!(
            "this needs `{needed} = true` under [access] in the daemon's config"
        )))
    }
}
