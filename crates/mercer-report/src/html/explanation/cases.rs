//! Why the model gave some rows their answers.

use mercer::explain::{Cell, Influence};
use mercer::internal::overview::{Answer, Case, Overview, Reason};

use super::bars::{self, Bar, Row, sign_colours};
use super::words::{Scale, cell, count, excerpt, short};
use super::{ExplanationPage, directions, figures};
use crate::explanation::{by_size, standard_error, values_of};
use crate::html::{Text, figure, note};
use crate::number::{percentage, plain};

const MOST_COLUMNS: usize = 8;
/// The cases that are open at first. The others are a click away.
const OPEN_CASES: usize = 2;

pub fn all(page: &ExplanationPage<'_>, overview: &Overview) -> String {
    let explanation = page.subject.explanation;
    let one = |(at, case): (usize, &Case)| {
        let of_output = |&output: &usize| {
            let key = sign_colours().into_iter().zip(directions(explanation, overview, output));
            let key = Vec::from_iter(key);
            let is_negative = overview
                .pairs
                .get(output)
                .is_some_and(|pair| case.prediction == Answer::Class(pair.0));
            let drawn = [
                Some(values(page, case.row, output, &key)),
                influences(page, case.row, output, &key, is_negative),
            ];
            figures(drawn.into_iter().flatten())
        };
        format!(
            "<details class=\"case\"{}><summary>{}</summary>{}</details>\n",
            if at < OPEN_CASES { " open" } else { "" },
            heading(page, overview, case),
            case.outputs.iter().map(of_output).collect::<String>()
        )
    };
    let cases: String = overview.cases.iter().enumerate().map(one).collect();
    let precision = match explanation.standard_errors() {
        None => "The values are exact.",
        Some(_) => "The values are sampled, and ± is a standard error.",
    };
    let (score, background) = (explanation.score(), explanation.background());
    let mut text = format!(
        "The score is {score}. A Shapley value is what a cell adds to it, compared with the background: {background}. {precision}"
    );
    if overview.cases.iter().any(|case| case.reason != Reason::Chosen) {
        text +=
            &format!(" The rows were picked among the {} that were explained.", explanation.rows());
    }
    cases + &note(text)
}

fn heading(page: &ExplanationPage<'_>, overview: &Overview, case: &Case) -> String {
    let answer = |answer: &Answer| match answer {
        Answer::Class(class) => short(&overview.classes[*class]),
        Answer::Values(values) => {
            excerpt(&Vec::from_iter(values.iter().map(|&value| plain(value, 4))).join(", "))
        }
    };
    let id = page.ids.and_then(|ids| ids.get(case.place)).map(|id| format!(" ({})", short(id)));
    let name = format!("Row {}{}", case.place + page.first_row, id.unwrap_or_default());
    let mut says = format!("predicted {}", answer(&case.prediction));
    says.extend(case.probability.map(|share| format!(" ({})", percentage(share))));
    says.extend(case.label.as_ref().map(|label| format!(", labelled {}", answer(label))));
    let reason = match case.reason {
        Reason::Chosen => "",
        Reason::Surest => "surest of its class",
        Reason::SurestMistake => "surest mistake",
        Reason::ClosestCall => "closest call",
        Reason::Highest => "highest",
        Reason::Lowest => "lowest",
        Reason::LargestError => "largest error",
    };
    format!("<b>{}</b>: {} <small class=\"tag\">{reason}</small>", Text(name), Text(says))
}

/// The largest of a row's values, and the sum of the others.
fn values(page: &ExplanationPage<'_>, row: usize, output: usize, key: &[(&str, String)]) -> String {
    let explanation = page.subject.explanation;
    let (names, outputs) = (page.columns, explanation.output_names().len());
    let values = values_of(explanation, row, output);
    let columns = by_size(&values);
    let (shown, others) = bars::split(&columns, MOST_COLUMNS);
    let rest: f64 = others.iter().map(|&column| values[column]).sum();
    let scale = Scale::of(shown.iter().map(|&column| values[column]).chain([rest]));
    let of_column = |&column: &usize| {
        let error = standard_error(explanation, row, column, output);
        let error = error.map(|error| format!(" ±{}", scale.plain(error))).unwrap_or_default();
        Row {
            name: short(&names[column]),
            detail: match explanation.cell(row, column) {
                // The row is known only by its similarities.
                Cell::Missing if names.len() == 1 => String::new(),
                held => format!("= {}", cell(held)),
            },
            bars: vec![Bar::by_sign(values[column], scale.signed(values[column]) + &error)],
        }
    };
    let mut rows = Vec::from_iter(shown.iter().map(of_column));
    if !others.is_empty() {
        let bars = vec![Bar::by_sign(rest, scale.signed(rest))];
        rows.push(Row { name: count(others.len(), "other column"), detail: String::new(), bars });
    }
    let ends = [explanation.base_values()[output], explanation.scores()[row * outputs + output]];
    let [base, score] = ends.map(|end| scale.plain(end));
    let caption = format!("The background's score is {base}, and they take it to {score}.");
    figure("What its columns add", &bars::table(&rows), key, &caption)
}

/// Those for the prediction come first: they lower the output if it `is_negative`. `None` for a model
/// that keeps no training rows.
fn influences(
    page: &ExplanationPage<'_>,
    row: usize,
    output: usize,
    key: &[(&str, String)],
    is_negative: bool,
) -> Option<String> {
    let explanation = page.subject.explanation;
    let mut all = Vec::from_iter(explanation.rows_for(row, output));
    all.extend(explanation.rows_against(row, output).iter().rev());
    if is_negative {
        all.reverse();
    }
    let has_texts = all.first()?.text.is_some();
    let mut caption =
        String::from("A training row weighs by its coefficient and its similarity to this row");
    caption += if has_texts { "." } else { ", which is in brackets." };
    let scale = Scale::of(all.iter().map(|influence| influence.weight));
    let of_row = |influence: &Influence| Row {
        name: format!("row {}", influence.row + page.first_row),
        detail: match &influence.text {
            Some(text) => excerpt(text),
            None => format!("({})", plain(influence.similarity, 2)),
        },
        bars: vec![Bar::by_sign(influence.weight, scale.signed(influence.weight))],
    };
    let table = bars::table(&Vec::from_iter(all.into_iter().map(of_row)));
    Some(figure("Training rows for and against", &table, key, &caption))
}
