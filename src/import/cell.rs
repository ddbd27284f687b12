//! What the text of one cell means: a number, a missing value or a name.

use anyhow::{Result, bail, ensure};

/// How pandas, R, MATLAB, databases and spreadsheets write a missing value.
const MISSING: [&str; 8] = ["", "nan", "na", "n/a", "#n/a", "null", "none", "-"];
/// Beyond any time or reading, and small enough that fourth powers stay finite.
pub const LARGEST: f64 = 1e15;
/// Enough of a cell to recognise it in a message.
const SHOWN_CHARACTERS: usize = 40;

/// Reads the numbers of one file, which must keep to one decimal mark: `1,234` beside `0.5` could
/// be either a thousand or one.
#[derive(Default)]
pub struct Numbers {
    mark: Option<u8>,
}

impl Numbers {
    /// Whether the file has shown that it uses decimal points.
    pub fn uses_points(&self) -> bool {
        self.mark == Some(b'.')
    }

    /// The number in `cell`, or `None` if it is missing.
    pub fn read(&mut self, cell: &[u8]) -> Result<Option<f64>> {
        let parsed = fast_float2::parse::<f64, _>(cell).or_else(|_| {
            let text = String::from_utf8_lossy(cell);
            fast_float2::parse(text.trim().replace(',', ".").replace('\u{2212}', "-"))
        });
        let number = match parsed {
            Ok(number) if number.abs() <= LARGEST => number,
            Ok(number) if number.is_nan() => return Ok(None),
            _ if is_missing(cell) => return Ok(None),
            _ => bail!(
                "{} is not a usable number; write a plain one such as 12.5, with no unit or \
                 thousands separator",
                quoted(cell)
            ),
        };
        if let Some(&mark) = cell.iter().find(|byte| matches!(byte, b'.' | b',')) {
            ensure!(
                *self.mark.get_or_insert(mark) == mark,
                "{} has another decimal mark than the numbers before it; use points or commas \
                 throughout, with no thousands separator",
                quoted(cell)
            );
        }
        Ok(Some(number))
    }
}

/// Whether `cell` says that there is no value.
pub fn is_missing(cell: &[u8]) -> bool {
    MISSING
        .iter()
        .any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

/// A name without case, spaces or punctuation, so that `Time (s)` and `time_s` are the same.
pub fn key(name: &str) -> String {
    name.chars()
        .map(|letter| match letter {
            'µ' | 'μ' => 'u',
            // The full-width forms of East Asian keyboards mirror ASCII.
            '！'..='～' => char::from_u32(u32::from(letter) - 0xfee0).unwrap_or(letter),
            _ => letter,
        })
        .filter(|letter| letter.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// The column with the first of `names` that `header` has.
pub fn find_column(header: &[String], names: &[&str]) -> Result<Option<usize>> {
    let keys: Vec<_> = header.iter().map(|name| key(name)).collect();
    for name in names {
        if let Some(column) = keys.iter().position(|key| key == name) {
            ensure!(
                !keys[column + 1..].contains(&keys[column]),
                "two columns are called {}; rename or remove one",
                quoted(&header[column])
            );
            return Ok(Some(column));
        }
    }
    Ok(None)
}

/// Whether `header` has a column with one of `names`.
pub fn has_column(header: &[String], names: &[&str]) -> bool {
    header.iter().any(|name| names.contains(&&*key(name)))
}

/// A cell for a message: shortened, and with control characters escaped.
pub fn quoted(cell: impl AsRef<[u8]>) -> String {
    let text = String::from_utf8_lossy(cell.as_ref());
    let start: String = text.chars().take(SHOWN_CHARACTERS).collect();
    format!("{start:?}")
}
