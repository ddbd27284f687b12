//! Network files.

mod bif;
mod hugin;
mod tokens;

use std::collections::HashMap;
use std::path::Path;

use crate::{Error, MAX_STATES, Network, Node};
use tokens::Tokens;

/// A file format for networks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The Bayesian Interchange Format, `.bif`.
    Bif,
    /// Hugin's `.net`, which `SamIam` also saves.
    Hugin,
}

impl Format {
    /// The format that a file name's extension stands for.
    pub fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "bif" => Some(Self::Bif),
            "net" => Some(Self::Hugin),
            _ => None,
        }
    }

    /// Reads and validates a network. Layout and other editors' properties are dropped.
    pub fn parse(self, text: &str) -> Result<Network, Error> {
        let text = text.trim_start_matches('\u{feff}');
        let draft = match self {
            Self::Bif => bif::parse(text)?,
            Self::Hugin => hugin::parse(text)?,
        };
        Network::new(draft.nodes)
    }

    /// Writes a network so that it reads back exactly. Fails on a name that the format forbids.
    pub fn write(self, network: &Network) -> Result<String, Error> {
        let lines = match self {
            Self::Bif => bif::write(network),
            Self::Hugin => hugin::write(network)?,
        };
        Ok(lines.join("\n") + "\n")
    }
}

/// The nodes read so far.
#[derive(Default)]
struct Draft {
    nodes: Vec<Node>,
    indices: HashMap<String, usize>,
}

impl Draft {
    fn declare(&mut self, tokens: &Tokens, name: &str, states: &[&str]) -> Result<(), Error> {
        if states.len() > MAX_STATES {
            return Err(tokens.error(format!("a node may have {MAX_STATES} states at most")));
        }
        self.indices.insert(name.to_owned(), self.nodes.len());
        self.nodes.push(Node {
            name: name.to_owned(),
            states: states.iter().map(|&state| state.to_owned()).collect(),
            parents: Vec::new(),
            table: Vec::new(),
        });
        Ok(())
    }

    /// Reads `( child | parent parent )`, which begins a table in both formats, and gives the child.
    fn read_family(&mut self, tokens: &mut Tokens) -> Result<usize, Error> {
        tokens.expect("(")?;
        let mut names = vec![tokens.name()?];
        tokens.accept("|")?;
        names.extend(tokens.names_until(")")?);
        let index = |name: &&str| {
            let undeclared = || tokens.error(format!("no node {name:?} is declared above"));
            self.indices.get(*name).copied().ok_or_else(undeclared)
        };
        let mut parents = names.iter().map(index).collect::<Result<Vec<_>, _>>()?;
        let child = parents.remove(0);
        if !self.nodes[child].table.is_empty() {
            return Err(tokens.error(format!("{:?} already has a table", names[0])));
        }
        self.nodes[child].parents = parents;
        Ok(child)
    }
}

/// The shortest digits that read back as the same numbers.
fn numbers(row: &[f64], separator: &str) -> String {
    let digits: Vec<_> = row.iter().map(|p| format!("{p:?}")).collect();
    digits.join(separator)
}
