//! The keys of a device's config table, and their checked values.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// A config key and the values it takes.
pub struct Key {
    pub name: &'static str,
    pub kind: Kind,
}

/// Limits are inclusive.
pub enum Kind {
    Text,
    /// Relative to the config file.
    Path,
    /// A program and its arguments.
    Words,
    Whole(u32, u32),
    Real(f64, f64),
    Choice(&'static [&'static str]),
    /// Text that passes the check, and how to describe such text.
    Checked(fn(&str) -> bool, &'static str),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Whole(u32),
    Real(f64),
    Text(String),
    Words(Vec<String>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Options(pub BTreeMap<String, Value>);

impl Key {
    pub const fn new(name: &'static str, kind: Kind) -> Self {
        Self { name, kind }
    }

    pub fn accepts(&self, value: &Value) -> bool {
        match (&self.kind, value) {
            (Kind::Text | Kind::Path, Value::Text(text)) => !text.trim().is_empty(),
            (Kind::Words, Value::Words(words)) => !words.is_empty(),
            (Kind::Whole(min, max), Value::Whole(number)) => (min..=max).contains(&number),
            (Kind::Real(min, max), Value::Whole(number)) => {
                (*min..=*max).contains(&f64::from(*number))
            }
            (Kind::Real(min, max), Value::Real(number)) => (min..=max).contains(&number),
            (Kind::Choice(names), Value::Text(text)) => names.contains(&text.as_str()),
            (Kind::Checked(check, _), Value::Text(text)) => check(text),
            _ => false,
        }
    }

    /// What to tell someone whose value was refused.
    pub fn requirement(&self) -> String {
        let wanted = match &self.kind {
            Kind::Text => "a name in quotes".to_owned(),
            Kind::Path => "a path in quotes".to_owned(),
            Kind::Words => r#"a list such as ["program", "argument"]"#.to_owned(),
            Kind::Whole(min, max) => format!("a whole number from {min} to {max}"),
            Kind::Real(min, max) => format!("a number from {min} to {max}"),
            Kind::Choice(names) => format!("one of {}", names.join(", ")),
            Kind::Checked(_, description) => (*description).to_owned(),
        };
        format!("`{}` must be {wanted}", self.name)
    }
}

impl Options {
    pub fn has(&self, key: &Key) -> bool {
        self.0.contains_key(key.name)
    }

    pub fn text(&self, key: &Key) -> Option<&str> {
        match self.0.get(key.name)? {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn path(&self, key: &Key) -> Option<&Path> {
        self.text(key).map(Path::new)
    }

    pub fn words(&self, key: &Key) -> Option<&[String]> {
        match self.0.get(key.name)? {
            Value::Words(words) => Some(words),
            _ => None,
        }
    }

    pub fn whole(&self, key: &Key) -> Option<u32> {
        match self.0.get(key.name)? {
            Value::Whole(number) => Some(*number),
            _ => None,
        }
    }

    pub fn real(&self, key: &Key) -> Option<f64> {
        match self.0.get(key.name)? {
            Value::Real(number) => Some(*number),
            _ => self.whole(key).map(f64::from),
        }
    }

    /// Refuses a key that is not among `keys`, or a value that its key does not take.
    pub fn check(&self, keys: &[&Key]) -> Result<(), String> {
        for (name, value) in &self.0 {
            let Some(key) = keys.iter().find(|key| key.name == name) else {
                return Err(format!("`{name}` does not apply to this device; remove it"));
            };
            if !key.accepts(value) {
                return Err(key.requirement());
            }
        }
        Ok(())
    }

    /// The options among `keys`.
    pub fn only(&self, keys: &[&Key]) -> Self {
        let mut chosen = self.0.clone();
        chosen.retain(|name, _| keys.iter().any(|key| key.name == name));
        Self(chosen)
    }
}
