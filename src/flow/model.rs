//! Model files: reading, validating and writing.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, ensure};
use cogflow_bayes::{Format, JunctionTree, Network};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use toml::Spanned;

use super::Evidence;
use super::roles::Roles;

/// The names of the models that are built in.
pub const SHIPPED: [&str; 2] = ["default", "paper"];

const DEFAULT: &str = include_str!("../../config/models/default.toml");
const PAPER: &str = include_str!("../../config/models/paper.toml");

const VERSION: u32 = 1;

/// Room for the largest networks that can be compiled.
const MAX_FILE_MIB: u64 = 64;

/// Enough of SHA-256 to tell models apart at a glance.
const HASH_BYTES: usize = 6;

/// A network, and how the sensors feed it.
#[derive(Clone, Debug)]
pub struct Model {
    name: String,
    text: String,
    hash: String,
    origin: Origin,
    evidence: Evidence,
    network: Network,
    pub(super) tree: JunctionTree,
    pub(super) roles: Roles,
}

/// What a model was fitted to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Origin {
    /// The name and hash of the model that the fit started from.
    pub prior: String,
    /// How that fit did on participants who were held out.
    pub held_out: String,
    /// The people in it.
    pub participants: Vec<String>,
    /// The ids of their sessions.
    pub sessions: Vec<String>,
    /// The people in the fits that this one started from.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub earlier_participants: BTreeSet<String>,
}

impl Origin {
    /// Everyone who has shaped the model, in this fit or an earlier one.
    pub fn everyone(&self) -> impl Iterator<Item = &String> {
        self.participants.iter().chain(&self.earlier_participants)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelFile {
    version: u32,
    /// In BIF.
    network: Spanned<String>,
    evidence: Evidence,
    #[serde(default)]
    origin: Origin,
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

impl Model {
    /// `default`, `paper`, or the path of a model file, a `.net` or a `.bif`.
    pub fn load(spec: &str) -> anyhow::Result<Self> {
        match spec {
            "default" => Self::from_text(spec, DEFAULT),
            "paper" => Self::from_text(spec, PAPER),
            path => {
                // The name goes to every client, and the folder is none of their business.
                let name = Path::new(path).file_name().unwrap_or_default();
                Self::from_text(&name.to_string_lossy(), &read(path)?)
            }
        }
    }

    /// Reads what [`Self::name`] and [`Self::text`] gave. The name's extension gives the format.
    pub fn from_text(name: &str, text: &str) -> anyhow::Result<Self> {
        let model = match Format::of_path(Path::new(name)) {
            Some(format) => Self::from_network_text(name, text, format),
            None => Self::from_toml(name, text),
        };
        model.with_context(|| format!("the model {name:?} is not valid"))
    }

    /// A model from its parts, with the text of a file that gives it back.
    pub fn assemble(
        name: &str,
        network: &Network,
        evidence: Evidence,
        origin: Origin,
    ) -> anyhow::Result<Self> {
        let file = ModelFile {
            version: VERSION,
            network: Spanned::new(0..0, Format::Bif.write(network)?),
            evidence,
            origin,
        };
        Self::from_toml(name, &toml::to_string_pretty(&file)?)
    }

    /// `default`, `paper` or the file's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The start of the SHA-256 of [`Self::text`].
    pub fn hash(&self) -> &str {
        &self.hash
    }

    /// The whole file.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What it was fitted to; empty if nothing.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// How the sensors feed the network.
    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// For a dynamic model, one second of it.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// The node that takes a sensor's evidence.
    pub fn sensor_node(&self, sensor: cogflow_drivers::Sensor) -> usize {
        self.roles.sensors[sensor]
    }

    fn from_toml(name: &str, text: &str) -> anyhow::Result<Self> {
        let Versioned { version } = toml::from_str(text)?;
        ensure!(
            version == VERSION,
            "it has version {version}, and this cogflow reads version {VERSION}; upgrade cogflow"
        );
        let file: ModelFile = toml::from_str(text)?;
        // Blank lines in front make the parser count lines as the file does.
        let above = text[..file.network.span().start].matches('\n').count() + 1;
        let network = Format::Bif.parse(&("\n".repeat(above) + file.network.get_ref()))?;
        Self::new(name, text, network, file.evidence, file.origin)
    }

    /// A bare network is fed as the shipped model of its kind is.
    fn from_network_text(name: &str, text: &str, format: Format) -> anyhow::Result<Self> {
        let network = format.parse(text)?;
        let is_dynamic = network.find("previous_load").is_ok();
        let shipped = Self::load(if is_dynamic { "default" } else { "paper" })?;
        Self::new(name, text, network, shipped.evidence, Origin::default())
    }

    fn new(
        name: &str,
        text: &str,
        network: Network,
        evidence: Evidence,
        origin: Origin,
    ) -> anyhow::Result<Self> {
        evidence.validate()?;
        let tree = JunctionTree::compile(&network)?;
        Ok(Self {
            name: name.to_owned(),
            text: text.to_owned(),
            hash: hex::encode(&Sha256::digest(text)[..HASH_BYTES]),
            roles: Roles::find(&network, &tree, &evidence)?,
            origin,
            evidence,
            network,
            tree,
        })
    }
}

/// The network of whatever [`Model::load`] takes, or any other `.net` or `.bif`.
pub fn read_network(spec: &str) -> anyhow::Result<Network> {
    match Format::of_path(Path::new(spec)) {
        Some(format) => {
            (format.parse(&read(spec)?)).with_context(|| format!("{spec} is not a valid network"))
        }
        None => Ok(Model::load(spec)?.network),
    }
}

fn read(path: &str) -> anyhow::Result<String> {
    let limit = MAX_FILE_MIB << 20;
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .with_context(|| {
            format!("cannot read the model {path:?} (give default, paper or a file)")
        })?;
    ensure!(
        bytes.len() as u64 <= limit,
        "{path} is over the {MAX_FILE_MIB} MiB that a model may be"
    );
    String::from_utf8(bytes).with_context(|| format!("{path} is not UTF-8 text; save it as that"))
}
