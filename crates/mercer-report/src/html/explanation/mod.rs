//! The page of `mercer explain --html`.

mod bars;
mod calibration;
mod cases;
mod columns;
mod confusion;
mod performance;
mod words;

use mercer::explain::Explanation;
use mercer::internal::overview::{Overview, Subject};
use mercer::{Examples, Labels, Model, Result, Runtime};

use super::{Text, note, page, preformatted};
use crate::report::Report;

/// Of more chosen rows, the first are shown.
const MOST_CASES: usize = 50;

/// One page for a model: how well it does, what it goes by, and why it gave some rows their answers.
pub struct ExplanationPage<'a> {
    subject: Subject<'a>,
    title: &'a str,
    columns: &'a [String],
    first_row: usize,
    ids: Option<&'a [String]>,
}

impl<'a> ExplanationPage<'a> {
    /// The `explanation` is of the model on these raw rows.
    pub fn new(model: &'a Model, examples: &'a Examples<'a>, explanation: &'a Explanation) -> Self {
        let subject =
            Subject { model, examples, explanation, labels: None, explained: None, chosen: None };
        let columns = explanation.feature_names();
        Self { subject, title: "What the model learned", columns, first_row: 0, ids: None }
    }

    /// Adds the scores, the mistakes and the calibration. A row of weight 0 has no label.
    pub fn labels(mut self, labels: impl Into<Option<&'a Labels>>) -> Self {
        self.subject.labels = labels.into();
        self
    }

    /// Says that the explanation is of only these rows. The scores are still of them all.
    pub fn explained(mut self, rows: &'a [usize]) -> Self {
        self.subject.explained = Some(rows);
        self
    }

    /// Says why for these rows of the explanation, instead of the surest, the worst and the closest.
    pub fn chosen(mut self, rows: impl Into<Option<&'a [usize]>>) -> Self {
        self.subject.chosen = rows.into();
        self
    }

    pub fn title(self, title: &'a str) -> Self {
        Self { title, ..self }
    }

    /// Renames the explanation's columns, if there is a name for each.
    pub fn column_names(self, names: &'a [String]) -> Self {
        Self {
            columns: if names.len() == self.columns.len() { names } else { self.columns },
            ..self
        }
    }

    /// Counts rows, and training rows, from this number instead of 0.
    pub fn first_row(self, first_row: usize) -> Self {
        Self { first_row, ..self }
    }

    /// Names the rows, beside their numbers.
    pub fn ids(self, ids: impl Into<Option<&'a [String]>>) -> Self {
        Self { ids: ids.into(), ..self }
    }

    pub fn html(&self, runtime: &Runtime) -> Result<String> {
        let Subject { model, explanation, chosen, .. } = self.subject;
        let shown = chosen.map(|rows| &rows[..rows.len().min(MOST_CASES)]);
        let overview = Overview::new(&Subject { chosen: shown, ..self.subject }, runtime)?;
        let left_out = chosen.filter(|rows| rows.len() > MOST_CASES).map(|rows| {
            note(format_args!(
                "These are the first {MOST_CASES} of the {} chosen rows.",
                rows.len()
            ))
        });
        let mut parts = [
            performance::section(model, &overview),
            columns::importances(self, &overview),
            columns::effects(self, &overview),
            section(
                "Why these answers?",
                &(cases::all(self, &overview) + &left_out.unwrap_or_default()),
            ),
            format!(
                "<section><details><summary><h2>The model</h2></summary>{}</details></section>",
                preformatted(&Report::of_model_counting_from(self.first_row, model))
            ),
        ];
        // Whoever explains one row wants its answer first.
        if explanation.rows() == 1 {
            parts[..4].rotate_right(1);
        }
        Ok(page(self.title, &format!("<div class=\"explanation\">{}</div>", parts.concat())))
    }
}

fn section(heading: &str, body: &str) -> String {
    format!("<section><h2>{}</h2>{body}</section>\n", Text(heading))
}

fn figures(all: impl IntoIterator<Item = String>) -> String {
    format!("<div class=\"figures\">{}</div>", all.into_iter().collect::<String>())
}

fn paragraph(text: impl std::fmt::Display) -> String {
    format!("<p>{}</p>", Text(text))
}

/// What a positive value of an output does, and what a negative one does.
fn directions(explanation: &Explanation, overview: &Overview, output: usize) -> [String; 2] {
    let names = explanation.output_names();
    let name = words::short(&names[output]);
    match overview.pairs.get(output) {
        Some(&(first, second)) => [second, first]
            .map(|class| format!("towards {}", words::class(&overview.classes[class]))),
        None if overview.known > 0 => ["towards", "away from"]
            .map(|way| format!("{way} {}", words::class(&overview.classes[output]))),
        None if names.len() > 1 => [format!("raises {name}"), format!("lowers {name}")],
        None => ["raises it".into(), "lowers it".into()],
    }
}
