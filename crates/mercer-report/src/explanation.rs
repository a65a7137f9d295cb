//! An explanation, as lines for people and as JSON.

use mercer::explain::{Background, Cell, Explanation, Influence, Score};
use mercer::internal::SortByRank;
use serde_json::{Value, json};

use crate::number::plain;
use crate::text::{cut, headed};
use crate::{Report, Significant};

/// The most letters of a cell or a training text that are shown.
const MOST_LETTERS: usize = 50;
const DIGITS: usize = 4;

/// One row of an explanation, as the text should show it.
pub struct Highlight {
    /// Its place in the explanation.
    pub row: usize,
    /// What the user calls it, and what was predicted.
    pub heading: String,
    /// Those that bear on the prediction, and whether each speaks for it by being negative.
    pub outputs: Vec<(usize, bool)>,
}

impl Report {
    /// What was explained and how, and the `top` columns that matter most.
    pub fn of_explanation(explanation: &Explanation, top: usize) -> Self {
        let mut report = Self::default();
        report.entry("rows", explanation.rows());
        report.entry("score", explanation.score().to_string());
        report.entry("background", explanation.background().to_string());
        if let Background::SupportVectors { .. } = explanation.background() {
            report.row("", "they may not be typical rows; give some with --background");
        }
        let errors = explanation.standard_errors();
        report.set("exact", errors.is_none());
        match errors.map(|errors| errors.iter().copied().fold(0.0, f64::max)) {
            None => report.row("values", "exact"),
            Some(largest) => report.row(
                "values",
                format_args!("sampled, with standard errors of up to {}", Significant(largest, 2)),
            ),
        }
        let (names, importances) = (explanation.feature_names(), explanation.importances());
        if names.len() > 1 && explanation.rows() > 1 {
            let line = |at: usize| vec![shortened(&names[at]), plain(importances[at], DIGITS)];
            let are_shares =
                explanation.score() == Score::Estimate && explanation.output_names().len() > 1;
            let heading = if are_shares { "mean share" } else { "mean effect" };
            let heaviest = by_size(&importances).into_iter().take(top);
            let mut lines = headed(&["column", heading], heaviest.map(line));
            if names.len() > top {
                lines.push(vec![format!("and {} more", names.len() - top)]);
            }
            report.line("");
            report.table(lines);
        }
        report.set("feature_names", names);
        report.set("output_names", explanation.output_names());
        report.set("base_values", explanation.base_values());
        report.set("importances", importances);
        report
    }

    /// Adds to the text how a row's score adds up from its `top` columns, and the training rows behind it.
    pub fn highlight(&mut self, explanation: &Explanation, highlight: &Highlight, top: usize) {
        let Highlight { row, heading, outputs } = highlight;
        self.line("");
        self.line(heading);
        for &(output, is_negative) in outputs {
            let mut lines = sum(explanation, *row, output, top);
            lines.iter_mut().for_each(|line| line.insert(0, String::new()));
            self.table(lines);
            let raising = explanation.rows_for(*row, output);
            let lowering = explanation.rows_against(*row, output);
            self.influences("for", if is_negative { lowering } else { raising });
            self.influences("against", if is_negative { raising } else { lowering });
        }
    }

    fn influences(&mut self, side: &str, influences: &[Influence]) {
        let brief = |one: &Influence| format!("{} ({})", one.row + 1, signed(one.weight));
        if influences.iter().any(|one| one.text.is_some()) {
            self.line(format_args!("  training rows {side}:"));
            let line = |one: &Influence| {
                vec!["  ".into(), brief(one), shortened(one.text.as_deref().unwrap_or_default())]
            };
            self.table(influences.iter().map(line).collect());
        } else if !influences.is_empty() {
            let listed = Vec::from_iter(influences.iter().map(brief)).join(", ");
            self.line(format_args!("  training rows {side}: {listed}"));
        }
    }

    /// Adds every row's numbers to the JSON. Each has a last axis for the outputs, if there are several.
    pub fn explained_rows(&mut self, explanation: &Explanation) {
        let (columns, outputs) =
            (explanation.feature_names().len(), explanation.output_names().len());
        let by_output = |items: Vec<Value>| match outputs {
            1 => items,
            _ => items.chunks(outputs).map(Value::from).collect(),
        };
        let numbers = |all: &[f64]| by_output(all.iter().copied().map(Value::from).collect());
        let by_row = |all: &[f64]| Value::from_iter(all.chunks(columns * outputs).map(numbers));
        self.set("values", by_row(explanation.values()));
        self.set("standard_errors", explanation.standard_errors().map(by_row));
        self.set("scores", numbers(explanation.scores()));
        let object = |one: &Influence| json!({ "row": one.row + 1, "weight": one.weight, "similarity": one.similarity });
        type Side = fn(&Explanation, usize, usize) -> &[Influence];
        let sides: [(_, Side); 2] =
            [("rows_for", Explanation::rows_for), ("rows_against", Explanation::rows_against)];
        for (key, side) in sides {
            let list = |at: usize| {
                side(explanation, at / outputs, at % outputs).iter().map(object).collect()
            };
            self.set(key, by_output((0..explanation.scores().len()).map(list).collect()));
        }
    }
}

/// From the base value, through the largest values, to the score.
fn sum(explanation: &Explanation, row: usize, output: usize, top: usize) -> Vec<Vec<String>> {
    let (names, outputs) = (explanation.feature_names(), explanation.output_names().len());
    let values = values_of(explanation, row, output);
    let mut order = by_size(&values);
    order.retain(|&at| values[at] != 0.0);
    let (shown, rest) = order.split_at(top.min(order.len()));

    // A space stands where a value has its plus sign.
    let total = |value: f64| signed(value).replacen('+', " ", usize::from(value >= 0.0));
    let mut lines = vec![vec!["base value".into(), total(explanation.base_values()[output])]];
    for &at in shown {
        let (name, mut value) = (shortened(&names[at]), signed(values[at]));
        if let Some(error) = standard_error(explanation, row, at, output) {
            value += &format!(" ± {}", Significant(error, 2));
        }
        let label = match explanation.cell(row, at) {
            Cell::Number(cell) => format!("{name} = {}", Significant(cell, 6)),
            Cell::Missing if names.len() == 1 => name,
            cell => format!("{name} = {}", shortened(&cell.to_string())),
        };
        lines.push(vec![label, value]);
    }
    if !rest.is_empty() {
        let together = signed(rest.iter().map(|&at| values[at]).sum());
        lines.push(vec![format!("{} more", rest.len()), together]);
    }
    let score = total(explanation.scores()[row * outputs + output]);
    let label = match (explanation.score(), shortened(&explanation.output_names()[output])) {
        (Score::Decision | Score::Votes, name) => format!("score for {name}"),
        (Score::LogOdds, name) => format!("log-odds of {name}"),
        (Score::Estimate, name) => name,
        (other, _) => other.to_string(),
    };
    lines.push(vec![label, score]);
    lines
}

/// Each column's, for one score.
pub fn values_of(explanation: &Explanation, row: usize, output: usize) -> Vec<f64> {
    let columns = 0..explanation.feature_names().len();
    columns.map(|column| explanation.value(row, column, output)).collect()
}

/// That of one value, unless all are exact.
pub fn standard_error(
    explanation: &Explanation,
    row: usize,
    column: usize,
    output: usize,
) -> Option<f64> {
    let (columns, outputs) = (explanation.feature_names().len(), explanation.output_names().len());
    Some(explanation.standard_errors()?[(row * columns + column) * outputs + output])
}

/// The places of these values, from the largest in size.
pub fn by_size(values: &[f64]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..values.len());
    order.sort_by_rank(|&at| -values[at].abs());
    order
}

fn signed(value: f64) -> String {
    format!("{}{}", if value < 0.0 { '-' } else { '+' }, plain(value.abs(), DIGITS))
}

fn shortened(text: &str) -> String {
    cut(text, MOST_LETTERS, "...")
}
