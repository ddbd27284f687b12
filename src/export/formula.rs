//! Keeps users' text from running as a formula when a spreadsheet opens a CSV file.

/// Where a cell may begin: a spreadsheet set to another separator splits inside our quotes.
const CELL_BREAKS: [char; 4] = [';', '\t', '\r', '\n'];

/// Puts an apostrophe wherever a cell could begin with a formula.
pub fn guard(text: &str) -> String {
    let pieces = text.split_inclusive(CELL_BREAKS);
    pieces
        .flat_map(|piece| [if needs_guard(piece) { "'" } else { "" }, piece])
        .collect()
}

/// The inverse of [`guard`].
pub fn unguard(text: &str) -> String {
    let pieces = text.split_inclusive(CELL_BREAKS);
    pieces
        .map(|piece| {
            piece
                .strip_prefix('\'')
                .filter(|rest| needs_guard(rest))
                .unwrap_or(piece)
        })
        .collect()
}

/// A leading apostrophe is guarded too, or the guard could not be told from it.
fn needs_guard(piece: &str) -> bool {
    piece
        .trim_start_matches([' ', '"'])
        .starts_with(['=', '+', '-', '@', '\'', '\t', '\r'])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_cell_starts_a_formula_and_the_text_comes_back(text in "[=+@'\" ;\t\r\na-]{0,12}") {
            let guarded = guard(&text);
            for cell in guarded.split(CELL_BREAKS) {
                prop_assert!(!cell.trim_start().starts_with(['=', '+', '-', '@']));
            }
            prop_assert_eq!(unguard(&guarded), text);
        }
    }
}
