//! An event as the exports give it.

use serde_json::{Map, Value};

use crate::protocol::{Event, EventMessage};

pub struct Marker {
    /// Seconds since the session began; for a label, its start.
    pub t: f64,
    /// The event's name in the protocol.
    pub kind: String,
    /// Its other fields, with a label's times counted like `t`.
    pub fields: Map<String, Value>,
}

impl Marker {
    pub fn new(message: EventMessage, start_unix_s: f64) -> Self {
        // Unix seconds hold no more than microseconds, and the difference would show the noise.
        let elapsed_s = |unix_s: f64| ((unix_s - start_unix_s) * 1e6).round() / 1e6;
        let (mut t, mut event) = (elapsed_s(message.t), message.event);
        if let Event::Label(label) = &mut event {
            (label.from, label.to) = (elapsed_s(label.from), elapsed_s(label.to));
            t = label.from;
        }
        let Ok(Value::Object(mut fields)) = serde_json::to_value(event) else {
            unreachable!("an event is a tagged object");
        };
        let kind = plain(&fields.remove("event").unwrap_or_default());
        Self { t, kind, fields }
    }

    /// Whether a client sent this, rather than the session noting its own doings.
    pub fn is_from_client(&self) -> bool {
        ["mark", "context", "label", "answer", "baseline"].contains(&&*self.kind)
    }

    pub fn duration(&self) -> Option<f64> {
        Some(self.fields.get("to")?.as_f64()? - self.t)
    }

    /// A mark's own label, or else the kind and its plain fields: `context difficulty=high`.
    pub fn text(&self) -> String {
        if let Some(label) = self.fields.get("label") {
            return plain(label);
        }
        let fields = (self.fields.iter())
            .filter(|(_, value)| !value.is_null() && !value.is_object())
            .map(|(name, value)| format!("{name}={}", plain(value)));
        [self.kind.clone()]
            .into_iter()
            .chain(fields)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// Text without its quotes, and anything else as JSON.
pub fn plain(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}
