//! The `[console]` table of the config file.

use std::num::NonZeroU16;

use axum::http::Uri;
use serde::{Deserialize, Serialize};

use crate::flow::FlowState;

/// FLOW on a telephone keypad.
const DEFAULT_PORT: u16 = 3569;

/// The `[console]` table of the config file.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub(super) port: u16,
    pub(super) allowed_origins: Vec<Origin>,
    pub(super) study: Study,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            port: DEFAULT_PORT,
            allowed_origins: Vec::new(),
            study: Study::default(),
        }
    }
}

/// A site whose pages may connect, spelled as browsers send it.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct Origin(pub String);

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let refusal = || {
            format!(
                "{text:?} is not an origin; give scheme, host and port without a path or a \
                 wildcard, as in \"http://localhost:5173\""
            )
        };
        let uri: Uri = text.to_lowercase().parse().map_err(|_| refusal())?;
        let (scheme, usual_port) = match uri.scheme_str() {
            Some(scheme @ "http") => (scheme, 80),
            Some(scheme @ "https") => (scheme, 443),
            _ => return Err(refusal()),
        };
        let host = uri.host().ok_or_else(refusal)?;
        if uri.path() != "/" || host.contains('*') {
            return Err(refusal());
        }
        Ok(Self(match uri.port_u16() {
            Some(port) if port != usual_port => format!("{scheme}://{host}:{port}"),
            _ => format!("{scheme}://{host}"),
        }))
    }
}

/// What the study page is given. Puzzle counts, time limit and rests default to those of
/// Chatterjee et al. (2016).
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Study {
    baseline_s: u16,
    puzzle_s: NonZeroU16,
    rest_s: u16,
    low_puzzles: NonZeroU16,
    medium_puzzles: NonZeroU16,
    high_puzzles: NonZeroU16,
    adaptive_puzzles: NonZeroU16,
    adaptive_dwell_s: u16,
    items: Questionnaire,
}

impl Default for Study {
    fn default() -> Self {
        let count = |n| NonZeroU16::new(n).expect("defaults are not zero");
        Self {
            baseline_s: 60,
            puzzle_s: count(30),
            rest_s: 300,
            low_puzzles: count(10),
            medium_puzzles: count(6),
            high_puzzles: count(4),
            // As many as the three fixed blocks together.
            adaptive_puzzles: count(20),
            // The time that the model is given to show a change of load.
            adaptive_dwell_s: 20,
            items: Questionnaire::default(),
        }
    }
}

/// Statements to agree or disagree with: at least one for each state, so that each can win.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "Vec<Item>")]
struct Questionnaire(Vec<Item>);

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Item {
    state: FlowState,
    text: String,
}

impl Default for Questionnaire {
    fn default() -> Self {
        use FlowState::{Anxiety, Boredom, Flow};
        let items = [
            (Flow, "The puzzles held my whole attention."),
            (Boredom, "My thoughts drifted to other things."),
            (Anxiety, "I felt tense while I worked."),
            (Flow, "The puzzles stretched me just enough."),
            (Boredom, "I wished for something more interesting to do."),
            (Anxiety, "I worried that I would not manage."),
        ];
        let item = |(state, text): (_, &str)| Item {
            state,
            text: text.to_owned(),
        };
        Self(items.map(item).into())
    }
}

impl TryFrom<Vec<Item>> for Questionnaire {
    type Error = String;

    fn try_from(items: Vec<Item>) -> Result<Self, String> {
        let is_missing = |state: &FlowState| items.iter().all(|item| item.state != *state);
        match FlowState::ALL.into_iter().find(is_missing) {
            Some(state) => Err(format!(
                "the questionnaire asks nothing about {0}; add an item with state = \"{0}\"",
                state.name()
            )),
            None => Ok(Self(items)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn origin(text: &str) -> Option<String> {
        Some(Origin::try_from(text.to_owned()).ok()?.0)
    }

    #[test]
    fn origins_are_respelled_as_browsers_send_them() {
        let local = origin("http://LocalHost:5173/");
        assert_eq!(local.unwrap(), "http://localhost:5173");
        let secure = origin("https://tutor.example:443");
        assert_eq!(secure.unwrap(), "https://tutor.example");
    }

    #[test]
    fn what_is_not_one_site_is_refused() {
        for text in [
            "*",
            "null",
            "localhost:5173",
            "https://*.example",
            "https://tutor.example/lesson",
            "file:///tutor.html",
        ] {
            assert_eq!(origin(text), None, "{text}");
        }
    }

    #[test]
    fn a_questionnaire_must_cover_every_state() {
        let text = r#"study.items = [{ state = "flow", text = "I was absorbed." }]"#;
        let error = toml::from_str::<Config>(text).unwrap_err().to_string();
        assert!(error.contains("state = \"boredom\""), "{error}");
    }
}
