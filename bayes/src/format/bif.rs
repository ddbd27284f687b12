//! The Bayesian Interchange Format.

use super::tokens::{Dialect, Tokens};
use super::{Draft, numbers};
use crate::{Error, MAX_ENTRIES, Network, Node};

/// `=`, `<` and `/` are no punctuation here: published networks have states such as `>=7.5`.
const DIALECT: Dialect = Dialect {
    punctuation: "{}()[]|,;",
    line_comment: "//",
};

pub fn parse(text: &str) -> Result<Draft, Error> {
    let mut tokens = Tokens::new(text, DIALECT)?;
    let mut draft = Draft::default();
    let mut entries = 0;
    while !tokens.at_end() {
        if tokens.accept("network")? {
            tokens.skip_past("}")?;
        } else if tokens.accept("variable")? {
            let name = tokens.name()?;
            let states = read_states(&mut tokens)?;
            draft.declare(&tokens, name, &states)?;
        } else if tokens.accept("probability")? {
            let child = draft.read_family(&mut tokens)?;
            // A `default` row lets a few bytes ask for any amount of memory.
            entries += draft.nodes[child].entries(&draft.nodes)?;
            if entries > MAX_ENTRIES {
                return Err(Error::TooLarge);
            }
            draft.nodes[child].table = read_table(&mut tokens, &draft.nodes[child], &draft.nodes)?;
        } else {
            return Err(tokens.unexpected("`network`, `variable` or `probability`"));
        }
    }
    Ok(draft)
}

pub fn write(network: &Network) -> Vec<String> {
    let nodes = network.nodes();
    let mut lines = vec!["network unknown {\n}".to_owned()];
    for node in nodes {
        let states = list(node.states.iter().map(String::as_str));
        lines.push(format!("variable {} {{", list([&*node.name])));
        lines.push(format!(
            "  type discrete [ {} ] {{ {states} }};\n}}",
            node.states.len()
        ));
    }
    for node in nodes {
        let name = list([&*node.name]);
        if node.parents.is_empty() {
            lines.push(format!("probability ( {name} ) {{"));
            lines.push(format!("  table {};", numbers(&node.table, ", ")));
        } else {
            let parents = list(node.parents.iter().map(|&parent| &*nodes[parent].name));
            lines.push(format!("probability ( {name} | {parents} ) {{"));
            for (index, row) in node.rows().enumerate() {
                let given = list(node.row_states(nodes, index));
                lines.push(format!("  ({given}) {};", numbers(row, ", ")));
            }
        }
        lines.push("}".to_owned());
    }
    lines
}

/// Names with commas between them, quoted only where they must be: few readers know quotes.
fn list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let spell = |name: &str| {
        if name.is_empty() || name.starts_with('/') || name.contains(|c| DIALECT.ends_word(c)) {
            format!("\"{name}\"")
        } else {
            name.to_owned()
        }
    };
    names.into_iter().map(spell).collect::<Vec<_>>().join(", ")
}

fn read_states<'a>(tokens: &mut Tokens<'a>) -> Result<Vec<&'a str>, Error> {
    let mut states = Vec::new();
    tokens.expect("{")?;
    while !tokens.accept("}")? {
        if tokens.accept("property")? {
            tokens.skip_past(";")?;
            continue;
        }
        for word in ["type", "discrete", "["] {
            tokens.expect(word)?;
        }
        let count = tokens.name()?;
        tokens.expect("]")?;
        tokens.expect("{")?;
        states = tokens.names_until("}")?;
        if count.parse() != Ok(states.len()) {
            let listed = states.len();
            return Err(tokens.error(format!("{listed} states are listed, not {count:?}")));
        }
        tokens.expect(";")?;
    }
    Ok(states)
}

fn read_table(tokens: &mut Tokens, node: &Node, nodes: &[Node]) -> Result<Vec<f64>, Error> {
    // No number that is read is NaN, so it can mark what has not been given.
    let mut table = vec![f64::NAN; node.entries(nodes)?];
    if table.is_empty() {
        return Err(node.error("or one of its parents has no states"));
    }
    let width = node.states.len();
    let rows = table.len() / width;
    let mut default = None;
    tokens.expect("{")?;
    while !tokens.accept("}")? {
        if tokens.accept("property")? {
            tokens.skip_past(";")?;
        } else if tokens.accept("default")? {
            default = Some(read_numbers(tokens, width)?);
        } else if tokens.accept("table")? {
            // In this form the node's own state changes slowest.
            for (index, p) in read_numbers(tokens, table.len())?.into_iter().enumerate() {
                table[index % rows * width + index / rows] = p;
            }
        } else {
            let row = &mut table[read_row_index(tokens, node, nodes)? * width..][..width];
            if !row[0].is_nan() {
                return Err(tokens.error("this row is given twice".to_owned()));
            }
            row.copy_from_slice(&read_numbers(tokens, width)?);
        }
    }
    for (index, row) in table.chunks_mut(width).enumerate() {
        if row[0].is_nan() {
            let given = || node.row_states(nodes, index).join(", ");
            let missing = || node.error(format!("has no row for ({})", given().escape_debug()));
            row.copy_from_slice(default.as_ref().ok_or_else(missing)?);
        }
    }
    Ok(table)
}

fn read_row_index(tokens: &mut Tokens, node: &Node, nodes: &[Node]) -> Result<usize, Error> {
    tokens.expect("(")?;
    let states = tokens.names_until(")")?;
    if states.len() != node.parents.len() {
        let parents = node.parents.len();
        return Err(tokens.error(format!(
            "a row must name one state for each of {parents} parents"
        )));
    }
    let mut row = 0;
    for (&parent, state) in node.parents.iter().zip(states) {
        let index = nodes[parent].find_state(state);
        row = row * nodes[parent].states.len() + index.map_err(|e| tokens.error(e.to_string()))?;
    }
    Ok(row)
}

fn read_numbers(tokens: &mut Tokens, count: usize) -> Result<Vec<f64>, Error> {
    let mut values = Vec::new();
    while !tokens.accept(";")? {
        values.push(tokens.number()?);
        tokens.accept(",")?;
    }
    if values.len() != count {
        let found = values.len();
        return Err(tokens.error(format!("expected {count} probabilities, found {found}")));
    }
    Ok(values)
}
