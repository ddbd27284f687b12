//! Finds the reading in a line of text, for which boards have no standard.

const SEPARATORS: [char; 3] = [';', '\t', ','];
const WORD_ENDS: [char; 6] = [' ', ':', '=', '"', '{', '}'];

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

    // In `Sensor 1: 5.25`, `{"gsr":5.25}` and `GSR,5.25` the reading follows its label.
    let labelled = text
        .split_once([':', '='])
        .filter(|(label, _)| !label.contains(SEPARATORS));
    let labelled = labelled.or_else(|| {
        text.split_once(SEPARATORS)
            .filter(|(_, rest)| !rest.contains(SEPARATORS))
    });
    let text = match labelled {
        Some((label, rest)) if column.is_none() && is_label(label) => rest,
        _ => text,
    };
    let index = column.map_or(0, |column| column - 1);
    let found = match SEPARATORS.into_iter().find(|&mark| text.contains(mark)) {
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

/// A line's letters, which stay the same from one reading to the next. Those of `1e5` or `nan` are
/// part of the number.
pub fn wording(line: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(line);
    let words = text.split(|mark| SEPARATORS.contains(&mark) || WORD_ENDS.contains(&mark));
    let labels = words.filter(|word| numbers(word).next().is_none());
    labels
        .flat_map(str::bytes)
        .filter(u8::is_ascii_alphabetic)
        .collect()
}

/// Whether a line looks like a reading even with no other to compare it with.
pub fn names_the_signal(wording: &[u8]) -> bool {
    let wording = String::from_utf8_lossy(wording).to_lowercase();
    wording.len() <= 20
        && ["gsr", "eda", "conduct", "resist", "raw"]
            .iter()
            .any(|name| wording.starts_with(name))
}

fn is_label(text: &str) -> bool {
    text.trim_start_matches(WORD_ENDS)
        .starts_with(char::is_alphabetic)
        && text.trim().parse::<f64>().is_err()
}

/// Passes over labels such as `GSR:` and units such as `uS`.
fn numbers(text: &str) -> impl Iterator<Item = f64> {
    text.split(WORD_ENDS).filter_map(|word| {
        let bare = ["uS", "us", "µS", "μS"]
            .iter()
            .find_map(|unit| word.strip_suffix(unit));
        bare.unwrap_or(word).parse().ok()
    })
}
