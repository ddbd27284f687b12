//! Finds devices, and checks a config against this machine before a participant sits down.
//!
//! Listing opens nothing. Checking opens only the devices that the config names, and none while a
//! daemon is using them.

mod host;
mod inventory;
mod signal;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use inventory::Inventory;

use crate::client::Client;
use crate::config::{Config, places};
use crate::flow::Model;

/// The result of one check.
pub struct Finding {
    /// How serious it is.
    pub grade: Grade,
    /// What was checked.
    pub subject: String,
    /// What was found and, unless all is well, the fix.
    pub text: String,
}

/// How serious a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grade {
    /// All is well.
    Ok,
    /// Recording works, but look at this.
    Warning,
    /// Data would be lost.
    Failure,
}

/// Runs every check, giving the sensors up to `patience` to show a good signal.
pub async fn check(config: &Config, patience: Duration) -> anyhow::Result<Vec<Finding>> {
    let model = Arc::new(Model::load(&config.model)?);
    let mut findings = vec![Grade::Ok.finding("model", model.name())];
    findings.push(host::disk(config)?);
    let empty = config
        .stations
        .iter()
        .filter(|station| station.devices.is_empty());
    findings.extend(empty.map(|station| {
        Grade::Failure.finding(
            &station.name,
            "it has no sensors; add an eeg, gsr or ppg line",
        )
    }));

    let socket = places::socket_to_connect(config.socket.as_deref())?;
    if let Ok(client) = Client::connect(&socket).await {
        let text = format!(
            "a daemon is running at {}, so it judges the sensors",
            socket.display()
        );
        findings.push(Grade::Ok.finding("socket", text));
        findings.extend(signal::ask_daemon(client, config, patience).await?);
    } else {
        let socket = host::socket(config)?;
        // A daemon that we may not talk to could be reading those ports.
        let may_open = socket.grade != Grade::Failure;
        findings.push(socket);
        findings.extend(host::permissions(config));
        if may_open {
            findings.extend(signal::listen(config, &model, patience).await);
        }
    }
    findings.extend(host::port_thieves("/proc".as_ref(), config));
    Ok(findings)
}

impl Grade {
    fn finding(self, subject: impl Into<String>, text: impl Into<String>) -> Finding {
        Finding {
            grade: self,
            subject: subject.into(),
            text: text.into(),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let grade = match self.grade {
            Grade::Ok => "ok",
            Grade::Warning => "warn",
            Grade::Failure => "FAIL",
        };
        write!(formatter, "{grade:<4}  {}: {}", self.subject, self.text)
    }
}
