//! What one row of an events file means.
//!
//! A row may name its kind and give one value (`12,difficulty,high`), fill columns that are named
//! after what they hold, or both.

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use serde_json::Value;

use crate::export::formula;
use crate::flow::{FlowState, Level};
use crate::import::cell::{Numbers, find_column, has_column, is_missing, key, quoted};
use crate::import::layout::SECONDS;
use crate::import::table::Table;
use crate::import::units;
use crate::protocol::{Command, Event, Label};

/// What `export` writes of a session's own doings, with their details under `data`.
const SESSION_EVENTS: [&str; 7] = [
    "sessionstarted",
    "sessionended",
    "baselinetaken",
    "baselinerestored",
    "skillrestored",
    "clockstep",
    "paused",
];

#[expect(clippy::option_option, reason = "as in the `set_context` request")]
pub enum Entry {
    /// The outer `None` keeps a level as it stands.
    Context {
        difficulty: Option<Option<Level>>,
        skill: Option<Option<Level>>,
    },
    Event(Event),
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Time,
    From,
    To,
    Kind,
    Text,
    Value,
    Difficulty,
    Skill,
    Iq,
    State,
    Correct,
    ResponseS,
    Ratings,
    Data,
}

/// The headings of each field, in the order of [`Field`].
const HEADINGS: [&[&str]; 14] = [
    &SECONDS,
    &["from", "froms", "start", "starts"],
    &["to", "tos", "end", "ends"],
    &["event", "type", "kind", "eventtype", "cmd"],
    &["label", "mark", "marker", "text", "trialtype"],
    &["value"],
    &["difficulty"],
    &["skill"],
    &["iq"],
    &["state"],
    &["correct"],
    &["responses", "responsetime"],
    &["ratings"],
    &["data"],
];

/// The column of each [`Field`].
pub struct Columns(Vec<Option<usize>>);

impl Columns {
    pub fn is_header(cells: &[String]) -> bool {
        let has_any = |fields: &[&[&str]]| fields.iter().any(|names| has_column(cells, names));
        has_any(&HEADINGS[..Field::To as usize]) && has_any(&HEADINGS[Field::Kind as usize..])
    }

    pub fn new(header: &[String]) -> Result<Self> {
        let columns = HEADINGS.iter().map(|names| find_column(header, names));
        let columns: Vec<_> = columns.collect::<Result<_>>()?;
        for (column, name) in header.iter().enumerate() {
            if !name.is_empty() && !columns.contains(&Some(column)) {
                tracing::warn!(
                    "the events' column {} is unknown and left out",
                    quoted(name)
                );
            }
        }
        Ok(Self(columns))
    }

    /// Whether the table's current row says only that times are seconds.
    pub fn is_units_row(&self, table: &Table) -> bool {
        let time = self.0[Field::Time as usize].or(self.0[Field::From as usize]);
        time.is_some_and(|column| units::of_time(table.cell(column)) == Some(1.0))
    }

    /// The time and the entries of the table's current row.
    pub fn read(&self, table: &Table, numbers: &mut Numbers) -> Result<(f64, Vec<Entry>)> {
        let cells = self.0.iter().map(|column| {
            let cell = column.map_or(&[][..], |column| table.cell(column));
            let text = str::from_utf8(cell)
                .ok()
                .context("the text is not UTF-8; save the file as CSV UTF-8")?;
            Ok(formula::unguard(text))
        });
        let mut row = Row {
            cells: cells.collect::<Result<_>>()?,
            numbers,
        };
        let (time, from) = (row.number(Field::Time)?, row.number(Field::From)?);
        let t = time.or(from).context("the row has no time")?;
        Ok((t, row.entries(from.unwrap_or(t))?))
    }
}

struct Row<'a> {
    cells: Vec<String>,
    numbers: &'a mut Numbers,
}

impl Row<'_> {
    fn entries(mut self, from: f64) -> Result<Vec<Entry>> {
        let kind = self.take(Field::Kind).unwrap_or_default();
        let (mut events, mut mark) = (Vec::new(), None);
        match &*key(&kind) {
            name if SESSION_EVENTS.contains(&name) && self.has(Field::Data) => {
                return Ok(Vec::new());
            }
            "baseline" => events.push(Event::Baseline),
            "context" | "setcontext" => {}
            "mark" | "marker" => {
                // Here even "NA" is somebody's text.
                let text = std::mem::take(&mut self.cells[Field::Text as usize]);
                mark = Some(text)
                    .filter(|text| !text.is_empty())
                    .or_else(|| self.take(Field::Value));
                ensure!(mark.is_some(), "a mark needs a label");
            }
            "difficulty" => self.fill_from_value(Field::Difficulty)?,
            "skill" => self.fill_from_value(Field::Skill)?,
            "iq" => self.fill_from_value(Field::Iq)?,
            "answer" => self.fill_from_value(Field::Correct)?,
            "label" | "state" => self.fill_from_value(Field::State)?,
            _ if self.has(Field::To) && !self.has(Field::State) => {
                self.cells[Field::State as usize] = self.take_value().unwrap_or(kind);
            }
            _ if kind.is_empty() => {}
            _ => mark = Some(self.mark_of_other_kind(kind)?),
        }
        let texts = [mark, self.take(Field::Text), self.take(Field::Value)];
        if let Some(label) = texts
            .into_iter()
            .flatten()
            .reduce(|all, text| format!("{all} {text}"))
        {
            events.push(self.mark(label)?);
        }
        events.extend(self.label(from)?);
        events.extend(self.answer()?);
        let entries: Vec<_> = (self.context()?.into_iter())
            .chain(events.into_iter().map(Entry::Event))
            .collect();
        ensure!(
            !entries.is_empty(),
            "the row says nothing in a known column: event, label, value, difficulty, skill, iq, \
             state or correct"
        );
        Ok(entries)
    }

    /// Any other kind is a marker's text, unless its value suggests a misspelt kind.
    fn mark_of_other_kind(&mut self, kind: String) -> Result<String> {
        let Some(value) = self.take_value() else {
            return Ok(kind);
        };
        ensure!(
            named::<Level>(&value).is_err() && named::<FlowState>(&value).is_err(),
            "unknown event {}; write mark, difficulty, skill, iq, label, answer or baseline",
            quoted(&kind)
        );
        Ok(format!("{kind} {value}"))
    }

    fn mark(&mut self, label: String) -> Result<Event> {
        check(&Command::Mark {
            label: label.clone(),
            t: None,
            data: None,
        })?;
        let data = self
            .take(Field::Data)
            .map(|text| serde_json::from_str(&text).unwrap_or(Value::String(text)));
        Ok(Event::Mark { label, data })
    }

    fn label(&mut self, from: f64) -> Result<Option<Event>> {
        let to = self.number(Field::To)?;
        let Some(state) = self.take(Field::State) else {
            ensure!(
                to.is_none(),
                "only a label has an end; give its state, or leave `to` empty"
            );
            return Ok(None);
        };
        let state = named(&state)?;
        let to = to.context("a label needs its end in a column called `to`")?;
        ensure!(from < to, "`from` must be before `to`");
        let ratings = serde_json::from_str(self.take(Field::Ratings).as_deref().unwrap_or("{}"))
            .context(r#"write ratings as JSON, such as {"flow": 4}"#)?;
        Ok(Some(Event::Label(Label {
            state,
            from,
            to,
            ratings,
        })))
    }

    /// Takes the row's difficulty as the item's own.
    fn answer(&mut self) -> Result<Option<Event>> {
        let Some(text) = self.take(Field::Correct) else {
            return Ok(None);
        };
        let correct = match &*text.to_lowercase() {
            "true" | "yes" | "1" | "1.0" | "correct" | "right" => true,
            "false" | "no" | "0" | "0.0" | "incorrect" | "wrong" => false,
            _ => bail!("{} is no answer; write true or false", quoted(&text)),
        };
        let response_s = self.number(Field::ResponseS)?;
        let difficulty = self.level(Field::Difficulty)?.flatten();
        check(&Command::Answer {
            correct,
            response_s,
            difficulty,
        })?;
        Ok(Some(Event::Answer {
            correct,
            response_s,
            difficulty,
        }))
    }

    fn context(&mut self) -> Result<Option<Entry>> {
        let (difficulty, skill) = (self.level(Field::Difficulty)?, self.level(Field::Skill)?);
        let iq = self.number(Field::Iq)?;
        check(&Command::SetContext {
            difficulty,
            skill,
            iq: Some(iq),
        })?;
        let skill = iq.map(|iq| Some(Level::from_iq(iq))).or(skill);
        Ok((difficulty.is_some() || skill.is_some())
            .then_some(Entry::Context { difficulty, skill }))
    }

    #[expect(clippy::option_option, reason = "as in the `set_context` request")]
    fn level(&mut self, field: Field) -> Result<Option<Option<Level>>> {
        let read = |text: String| (key(&text) != "unknown").then(|| named(&text)).transpose();
        self.take(field).map(read).transpose()
    }

    fn number(&mut self, field: Field) -> Result<Option<f64>> {
        self.numbers.read(self.cells[field as usize].as_bytes())
    }

    fn fill_from_value(&mut self, field: Field) -> Result<()> {
        if !self.has(field) {
            let heading = HEADINGS[field as usize][0];
            self.cells[field as usize] = self
                .take_value()
                .with_context(|| format!("the row gives no `{heading}`"))?;
        }
        Ok(())
    }

    fn take_value(&mut self) -> Option<String> {
        self.take(Field::Value).or_else(|| self.take(Field::Text))
    }

    fn take(&mut self, field: Field) -> Option<String> {
        self.has(field)
            .then(|| std::mem::take(&mut self.cells[field as usize]))
    }

    fn has(&self, field: Field) -> bool {
        !is_missing(self.cells[field as usize].as_bytes())
    }
}

/// An imported event must be one that the socket would have accepted.
fn check(command: &Command) -> Result<()> {
    command.check().map_err(anyhow::Error::msg)
}

fn named<T: ValueEnum>(text: &str) -> Result<T> {
    T::from_str(&key(text), true).map_err(|_| {
        let values = T::value_variants().iter().filter_map(T::to_possible_value);
        let names: Vec<_> = values.map(|value| value.get_name().to_owned()).collect();
        anyhow!("{} is not one of {}", quoted(text), names.join(", "))
    })
}
