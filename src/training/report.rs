//! What `train` and `evaluate` print.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::{Assessment, Dataset};
use crate::flow::{FlowState, Model, SHIPPED};

/// One model's scores, beside chance and the shipped models.
#[derive(Serialize)]
pub struct Report {
    participants: usize,
    sessions: usize,
    /// The model in question, then the shipped ones.
    models: Vec<Assessment>,
    warnings: Vec<String>,
}

impl Report {
    /// Scores the shipped models for comparison with `subject`.
    pub fn new(subject: Assessment, dataset: &Dataset) -> anyhow::Result<Self> {
        let mut models = vec![subject];
        for name in SHIPPED {
            if name != models[0].model {
                models.push(Assessment::of(&Model::load(name)?, dataset));
            }
        }

        let mut warnings = Vec::new();
        let recordings = dataset.people.iter().flat_map(|person| &person.recordings);
        let loaded = recordings
            .filter(|recording| recording.loaded_baseline)
            .count();
        if loaded > 0 {
            warnings.push(format!(
                "{loaded} of the baselines were taken during a task, so they do not stand for rest."
            ));
        }
        if let Some((one, other)) = dataset.twins() {
            warnings.push(format!(
                "{one} and {other} have the very same signals, so holding one out proves nothing."
            ));
        }
        for Assessment { model, .. } in models.iter().filter(|scores| !scores.held_out) {
            warnings.push(format!(
                "The {model} model has already seen some of these participants, which flatters it."
            ));
        }
        Ok(Self {
            participants: dataset.people.len(),
            sessions: dataset.sessions().count(),
            models,
            warnings,
        })
    }

    /// The outcome, in a sentence.
    pub fn conclusion(&self) -> String {
        let Assessment {
            model,
            balanced_accuracy,
            chance,
            beats_chance,
            standard_error,
            ..
        } = &self.models[0];
        let verdict = if *beats_chance {
            "beats"
        } else {
            "does not beat"
        };
        let doubt = match standard_error {
            None => " One person cannot show more.",
            Some(_) if !beats_chance && balanced_accuracy > chance => {
                " Its 95% confidence interval reaches down to chance."
            }
            Some(_) => "",
        };
        format!(
            "The {model} model {verdict} chance: balanced accuracy {balanced_accuracy:.2} against \
             {chance:.2}, over {}.{doubt}",
            counted(self.participants, "participant")
        )
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let subject = &self.models[0];
        let figure = |value: Option<f64>| value.map_or("-".to_owned(), |v| format!("{v:.3}"));
        writeln!(
            out,
            "{}, {}\n",
            counted(self.participants, "participant"),
            counted(self.sessions, "session")
        )?;
        writeln!(
            out,
            "accuracy  std. error  calibration error    AUC  held out  model"
        )?;
        for scores in &self.models {
            writeln!(
                out,
                "{:8.3}  {:>10}  {:17.3}  {:>5}  {:8}  {}",
                scores.balanced_accuracy,
                figure(scores.standard_error),
                scores.calibration_error,
                figure(scores.auc),
                if scores.held_out { "yes" } else { "no" },
                scores.model,
            )?;
        }
        writeln!(out, "{:8.3}  {:48}chance\n", subject.chance, "")?;

        writeln!(
            out,
            "Seconds by true state (rows) and the likeliest state (columns):"
        )?;
        writeln!(out, "          boredom     flow  anxiety     none")?;
        let names = FlowState::BY_LOAD.map(FlowState::name);
        for truth in names {
            let Some(counts) = subject.confusion.get(truth) else {
                continue;
            };
            write!(out, "{truth:8}")?;
            for verdict in names.into_iter().chain(["none"]) {
                write!(out, "{:9}", counts[verdict])?;
            }
            writeln!(out)?;
        }
        writeln!(out, "\n{}", self.conclusion())?;
        self.warnings
            .iter()
            .try_for_each(|warning| writeln!(out, "{warning}"))
    }
}
