//! Hugin's NET language, as far as it describes discrete chance nodes.

use super::tokens::{Dialect, Tokens};
use super::{Draft, numbers};
use crate::{Error, Network, Node};

const DIALECT: Dialect = Dialect {
    punctuation: "{}()|;=",
    line_comment: "%",
};

/// The size of a node in an editor, and the spacing of the grid that nodes are put on.
const NODE_SIZE: (usize, usize) = (130, 55);
const GRID: (usize, usize) = (200, 130);

pub fn parse(text: &str) -> Result<Draft, Error> {
    let mut tokens = Tokens::new(text, DIALECT)?;
    let mut draft = Draft::default();
    while !tokens.at_end() {
        if tokens.accept("net")? {
            tokens.skip_past("}")?;
        } else if tokens.accept("potential")? {
            let child = draft.read_family(&mut tokens)?;
            let width = draft.nodes[child].states.len();
            let table = read_attribute(&mut tokens, "data", |tokens| read_data(tokens, width))?;
            draft.nodes[child].table = table;
        } else {
            tokens.accept("discrete")?;
            if !tokens.accept("node")? {
                return Err(tokens.unexpected("`net`, a discrete `node` or `potential`"));
            }
            let name = tokens.name()?;
            let states = read_attribute(&mut tokens, "states", |tokens| {
                tokens.expect("(")?;
                tokens.names_until(")")
            })?;
            draft.declare(&tokens, name, &states)?;
        }
    }
    Ok(draft)
}

pub fn write(network: &Network) -> Result<Vec<String>, Error> {
    let nodes = network.nodes();
    let (width, height) = NODE_SIZE;
    let mut lines = vec![format!("net\n{{\n\tnode_size = ({width} {height});\n}}\n")];
    let mut filled = vec![0; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        let name = &node.name;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
        if !name.chars().all(is_plain) || !name.starts_with(|c: char| !c.is_ascii_digit()) {
            return Err(node.error("needs a name of letters, digits and `_` in a .net file"));
        }
        // Each generation gets a line of its own, below its parents'.
        let depth = network.depth(index);
        let (x, y) = (filled[depth] * GRID.0, (depth + 1) * GRID.1);
        filled[depth] += 1;
        lines.push(format!("node {name}\n{{"));
        lines.push(format!("\tstates = (\"{}\" );", node.states.join("\" \"")));
        lines.push(format!(
            "\tposition = ({x} -{y});\n\tlabel = \"{name}\";\n}}"
        ));
    }
    for node in nodes {
        let mut family = vec![&*node.name, "|"];
        family.extend(node.parents.iter().map(|&parent| &*nodes[parent].name));
        lines.push(format!("potential ( {} )\n{{", family.join(" ")));
        lines.push(format!("\tdata = {};\n}}", nested_rows(node, nodes)));
    }
    Ok(lines)
}

/// The table in parentheses, with a level for each parent.
fn nested_rows(node: &Node, nodes: &[Node]) -> String {
    let row = |row| format!("(\t{}\t)", numbers(row, "\t"));
    let mut groups: Vec<_> = node.rows().map(row).collect();
    for &parent in node.parents.iter().rev() {
        let wrap = |members: &[String]| format!("({})", members.join("\n\t\t"));
        groups = groups
            .chunks(nodes[parent].states.len())
            .map(wrap)
            .collect();
    }
    groups.concat()
}

/// Reads the value of `wanted` from a block of `name = value;`, passing over the others.
fn read_attribute<'a, T>(
    tokens: &mut Tokens<'a>,
    wanted: &str,
    read: impl Fn(&mut Tokens<'a>) -> Result<Vec<T>, Error>,
) -> Result<Vec<T>, Error> {
    let mut values = Vec::new();
    tokens.expect("{")?;
    while !tokens.accept("}")? {
        let name = tokens.name()?;
        tokens.expect("=")?;
        if name == wanted {
            values = read(tokens)?;
            tokens.expect(";")?;
        } else {
            tokens.skip_past(";")?;
        }
    }
    Ok(values)
}

/// Numbers in parentheses. Nesting is optional, but no group may end in the middle of a row.
fn read_data(tokens: &mut Tokens, width: usize) -> Result<Vec<f64>, Error> {
    let mut values = Vec::new();
    tokens.expect("(")?;
    let mut depth = 1_usize;
    while depth > 0 {
        if tokens.accept("(")? {
            depth += 1;
        } else if tokens.accept(")")? {
            depth -= 1;
            if !values.len().is_multiple_of(width) {
                return Err(tokens.error(format!("a row needs {width} probabilities")));
            }
        } else {
            values.push(tokens.number()?);
        }
    }
    Ok(values)
}
