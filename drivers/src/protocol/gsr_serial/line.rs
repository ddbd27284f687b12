//! Finds the reading in a line of text, for which boards have no standard.

#[derive(Debug, PartialEq)]
pub enum Unreadable {
    NoNumber,
    NoSuchColumn,
    /// `5,25` is one reading or two.
    Ambiguous,
}

impl Unreadable {
    pub fn advice(&self) -> Option<&'static str> {
        match self {
            Self::NoNumber => None,
            Self::NoSuchColumn => Some("the lines have no number in that column; check `column`"),
            Self::Ambiguous => Some(
                "a line such as 5,25 is one reading or two; set `column`, or use a decimal point",
            ),
        }
    }
}

/// Columns count from 1. They are the fields between semicolons, tabs or commas, or in a line
/// with none of those, its numbers.
pub fn reading(line: &[u8], column: Option<usize>) -> Result<f64, Unreadable> {
    let text = str::from_utf8(line).map_err(|_| Unreadable::NoNumber)?;
    let text = text.trim_start_matches('\u{feff}');
    let is_noise = text.contains(|letter: char| letter.is_control() && letter != '\t');
    if is_noise || text.starts_with('#') {
        return Err(Unreadable::NoNumber);
    }
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_pair = |(left, right)| is_digits(left) && is_digits(right);
    if column.is_none() && text.trim().split_once(',').is_some_and(is_pair) {
        return Err(Unreadable::Ambiguous);
    }

    let index = column.map_or(0, |column| column - 1);
    let found = match [';', '\t', ',']
        .into_iter()
        .find(|&mark| text.contains(mark))
    {
        // Beside another separator, a comma is a decimal mark.
        Some(separator) => text
            .split(separator)
            .nth(index)
            .and_then(|field| numbers(&field.replace(',', ".")).next()),
        None => numbers(text).nth(index),
    };
    found.ok_or_else(|| match column {
        Some(_) if text.contains(|letter: char| letter.is_ascii_digit()) => {
            Unreadable::NoSuchColumn
        }
        _ => Unreadable::NoNumber,
    })
}

/// Passes over labels such as `GSR:` and units such as `uS`.
fn numbers(text: &str) -> impl Iterator<Item = f64> {
    text.split([' ', ':', '=', '"']).filter_map(|word| {
        let bare = ["uS", "us", "µS", "μS"]
            .iter()
            .find_map(|unit| word.strip_suffix(unit));
        bare.unwrap_or(word).parse().ok()
    })
}
