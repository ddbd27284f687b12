//! Requests, and reading them from a line.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use super::{Code, Label, Participant, Refusal, Topic};
use crate::flow::Level;

/// The longest marker text.
pub const MAX_MARK_BYTES: usize = 1024;
/// Unix seconds of the year 2200. Milliseconds, the usual slip, lie far above it.
pub const LATEST_TIME: f64 = 7_258_118_400.0;
/// Beyond the range of any published test.
const IQ_RANGE: std::ops::RangeInclusive<f64> = 10.0..=300.0;

/// One line from a client.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Request {
    /// Any value; the reply repeats it.
    #[serde(default)]
    pub id: Value,
    /// May be left out when there is only one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub station: Option<String>,
    /// Makes the request fail unless this is the running session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// What to do.
    #[serde(flatten)]
    pub command: Command,
}

/// What a client can ask for.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "cmd", rename_all = "snake_case", deny_unknown_fields)]
pub enum Command {
    /// Replaces the choice of messages.
    Subscribe {
        /// The topics to get.
        topics: Vec<Topic>,
        /// The stations to get them for; all when left out.
        stations: Option<Vec<String>>,
    },
    /// Ends any running session and begins a fresh one.
    StartSession {
        /// Who is recorded; the session is unnamed without it.
        participant: Option<Participant>,
        /// Their skill.
        skill: Option<Level>,
        /// Their IQ, in place of `skill`.
        iq: Option<f64>,
        /// Free text, stored with the session.
        notes: Option<String>,
    },
    /// Ends the session. Nothing is recorded until the next start.
    StopSession {
        /// Makes the request fail unless this is who is being recorded.
        participant: Option<Participant>,
    },
    /// Sets difficulty and skill. Left out keeps a value; `null` clears it.
    SetContext {
        /// The task's difficulty.
        #[serde(
            default,
            deserialize_with = "present",
            skip_serializing_if = "Option::is_none"
        )]
        difficulty: Option<Option<Level>>,
        /// The participant's skill.
        #[serde(
            default,
            deserialize_with = "present",
            skip_serializing_if = "Option::is_none"
        )]
        skill: Option<Option<Level>>,
        /// Their IQ, in place of `skill`.
        #[serde(
            default,
            deserialize_with = "present",
            skip_serializing_if = "Option::is_none"
        )]
        iq: Option<Option<f64>>,
    },
    /// Records a marker.
    Mark {
        /// Its text.
        label: String,
        /// Its time in Unix seconds; now when left out.
        t: Option<f64>,
        /// Any JSON to store with it.
        data: Option<Value>,
    },
    /// Records a self-report.
    Label(Label),
    /// Records a task result, which updates the belief about skill.
    Answer {
        /// Whether it was right.
        correct: bool,
        /// How long it took.
        response_s: Option<f64>,
        /// The item's difficulty; the context's when left out.
        difficulty: Option<Level>,
    },
    /// Gives the mean posterior and usable share of an interval of the running session.
    Summary {
        /// The start, in Unix seconds; as far back as is remembered when left out.
        from: Option<f64>,
        /// The end, in Unix seconds; now when left out.
        to: Option<f64>,
    },
    /// Takes the baseline again, from now.
    Baseline {},
    /// Gives the daemon's counters.
    Status {},
}

impl Request {
    /// Reads a line. The request's `id` comes back with a refusal too, where it could be read.
    pub fn parse(line: &[u8]) -> Result<Self, (Value, Refusal)> {
        let mut fields: Map<String, Value> = serde_json::from_slice(line).map_err(|error| {
            let refusal = Code::BadJson.because(format!("send one JSON object a line: {error}"));
            (Value::Null, refusal)
        })?;
        let id = fields.remove("id").unwrap_or_default();
        match Self::read_arguments(fields) {
            Ok(request) => Ok(Self { id, ..request }),
            Err(refusal) => Err((id, refusal)),
        }
    }

    fn read_arguments(mut fields: Map<String, Value>) -> Result<Self, Refusal> {
        let Some(Value::String(name)) = fields.get("cmd").cloned() else {
            return Err(Code::UnknownCommand.because("name the command in `cmd`"));
        };
        // Without its arguments, the name is the only variant that can be unknown.
        if let Err(error) = Command::deserialize(json!({ "cmd": name }))
            && error.to_string().starts_with("unknown variant")
        {
            let error = error.to_string().replacen("variant", "command", 1);
            return Err(Code::UnknownCommand.because(error));
        }

        let bad_argument = |error: String| Code::BadArgument.because(format!("{name}: {error}"));
        let mut text = |key: &str| {
            Option::<String>::deserialize(fields.remove(key).unwrap_or_default())
                .map_err(|error| bad_argument(format!("`{key}`: {error}")))
        };
        let (station, session) = (text("station")?, text("session")?);
        let command = Command::deserialize(Value::Object(fields))
            .map_err(|error| bad_argument(error.to_string()))?;
        command.check().map_err(bad_argument)?;
        Ok(Self {
            id: Value::Null,
            station,
            session,
            command,
        })
    }
}

impl Command {
    /// Refuses values that are well typed but cannot be meant.
    pub fn check(&self) -> Result<(), String> {
        match self {
            Self::StartSession { skill, iq, .. } => check_skill(skill.is_some(), *iq),
            Self::SetContext { skill, iq, .. } => {
                check_skill(skill.flatten().is_some(), iq.flatten())
            }
            Self::Mark { label, .. } if label.is_empty() || label.len() > MAX_MARK_BYTES => Err(
                format!("`label` holds 1 to {MAX_MARK_BYTES} bytes; put more in `data`"),
            ),
            Self::Mark { label, .. } if label.contains('\0') => {
                Err("`label` holds a NUL character, which no export could carry".into())
            }
            Self::Mark { t, .. } => t.map_or(Ok(()), |t| check_time("t", t)),
            Self::Label(Label { from, to, .. }) => {
                check_time("from", *from)?;
                check_time("to", *to)?;
                check_order(*from, *to)
            }
            Self::Summary {
                from: Some(from),
                to,
            } => {
                check_time("from", *from)?;
                check_order(*from, to.unwrap_or(f64::INFINITY))
            }
            Self::Answer {
                response_s: Some(seconds),
                ..
            } if *seconds < 0.0 => Err("`response_s` cannot be negative".into()),
            _ => Ok(()),
        }
    }
}

fn check_skill(has_skill: bool, iq: Option<f64>) -> Result<(), String> {
    match iq {
        Some(_) if has_skill => Err("give `skill` or `iq`, not both".into()),
        Some(iq) if !IQ_RANGE.contains(&iq) => Err(format!("`iq` of {iq} is not a possible score")),
        _ => Ok(()),
    }
}

fn check_time(name: &str, t: f64) -> Result<(), String> {
    if (0.0..LATEST_TIME).contains(&t) {
        return Ok(());
    }
    Err(format!(
        "`{name}` is {t}; give Unix seconds, not milliseconds"
    ))
}

fn check_order(from: f64, to: f64) -> Result<(), String> {
    if from < to {
        Ok(())
    } else {
        Err("`from` must be before `to`".into())
    }
}

/// Tells a field that is `null` from one that is left out.
fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code_of(line: &str) -> Code {
        Request::parse(line.as_bytes()).unwrap_err().1.code
    }

    #[test]
    fn null_clears_and_left_out_keeps() {
        let request = Request::parse(br#"{"id":7,"cmd":"set_context","skill":null}"#).unwrap();
        assert_eq!(request.id, 7);
        assert!(matches!(
            request.command,
            Command::SetContext {
                difficulty: None,
                skill: Some(None),
                iq: None
            }
        ));
    }

    #[test]
    fn each_mistake_gets_its_code() {
        assert_eq!(code_of("[1]"), Code::BadJson);
        assert_eq!(code_of(&"[".repeat(10_000)), Code::BadJson);
        assert_eq!(code_of(r#"{"id":1}"#), Code::UnknownCommand);
        assert_eq!(code_of(r#"{"cmd":"dance"}"#), Code::UnknownCommand);
        assert_eq!(
            code_of(r#"{"cmd":"set_context","skill":"huge"}"#),
            Code::BadArgument
        );
        assert_eq!(
            code_of(r#"{"cmd":"set_context","dificulty":"low"}"#),
            Code::BadArgument
        );
        assert_eq!(
            code_of(r#"{"cmd":"mark","label":"x","t":1.8e12}"#),
            Code::BadArgument
        );
        assert_eq!(
            code_of(r#"{"cmd":"label","state":"flow","from":9,"to":3}"#),
            Code::BadArgument
        );
        assert_eq!(
            code_of(r#"{"cmd":"status","station":3}"#),
            Code::BadArgument
        );
    }
}
