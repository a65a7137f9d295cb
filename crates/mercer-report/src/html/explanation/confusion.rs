//! Which classes the model takes for which.

use mercer::internal::SortByRank;
use mercer::internal::overview::Overview;

use super::words::{count, short};
use crate::confusion::Confusion;
use crate::html::{Text, figure, table};
use crate::text::headed;

/// A matrix of more classes is too large to read.
const MOST_IN_MATRIX: usize = 30;
/// With more classes, the mistakes are hard to find in the matrix, so they are listed too.
const FEW_CLASSES: usize = 5;
const MISTAKES_LISTED: usize = 8;
/// The letters that fit across a phone. With longer names, the columns are headed by numbers.
const LETTERS_ACROSS: usize = 24;

/// Each of the `pairs` is a row's true class, and the predicted one.
pub fn figures(pairs: &[(usize, usize)], overview: &Overview) -> Vec<String> {
    let (known, unknown) = overview.classes.split_at(overview.known);
    let mut confusion = Confusion::new(known, unknown);
    pairs.iter().for_each(|&(actual, predicted)| confusion.count(actual, predicted));
    let names = Vec::from_iter(overview.classes.iter().map(short));
    let matrix = (names.len() <= MOST_IN_MATRIX).then(|| matrix(&confusion, &names));
    let list = (names.len() > FEW_CLASSES).then(|| mistakes(&confusion, &names));
    matrix.into_iter().chain(list.flatten()).collect()
}

fn matrix(confusion: &Confusion, names: &[String]) -> String {
    let known = &names[..names.len() - confusion.unknown().len()];
    let letters = || known.iter().map(|name| name.chars().count());
    let is_numbered =
        letters().sum::<usize>() > LETTERS_ACROSS && letters().any(|letters| letters > 2);
    let heading = |(at, name): (usize, &String)| match is_numbered {
        true => format!("<th>{}</th>", at + 1),
        false => format!("<th>{}</th>", Text(name)),
    };
    let headings: String = known.iter().enumerate().map(heading).collect();
    let mut rows = format!("<tr><th></th>{headings}</tr>\n");
    for (actual, (name, counts)) in names.iter().zip(confusion.counts()).enumerate() {
        let total = counts.iter().sum::<usize>().max(1) as f64;
        let cell = |(predicted, &rows): (usize, &usize)| {
            let tint = if predicted == actual { "0,114,178" } else { "213,94,0" };
            // The root keeps a few mistakes visible beside many right answers.
            let depth = 0.55 * (rows as f64 / total).sqrt();
            match rows {
                0 => "<td class=\"none\">0</td>".into(),
                _ => format!("<td style=\"background:rgba({tint},{depth:.2})\">{rows}</td>"),
            }
        };
        let cells: String = counts.iter().enumerate().map(cell).collect();
        let number = if is_numbered { format!("{}. ", actual + 1) } else { String::new() };
        rows += &format!("<tr><th>{number}{}</th>{cells}</tr>\n", Text(name));
    }
    let mut caption = String::from("A row is a true class, and a column a predicted one.");
    if let unknown @ 1.. = confusion.unknown().len() {
        caption += &format!(" The model was not trained on the last {}.", count(unknown, "label"));
    }
    let size = match known.len() {
        ..=FEW_CLASSES => "",
        size if size <= 2 * FEW_CLASSES => " dense",
        _ => " dense wide",
    };
    let drawing =
        format!("<div class=\"scroll\"><table class=\"confusion{size}\">{rows}</table></div>");
    figure("Confusion matrix", &drawing, &[], &caption)
}

/// `None` if there are none.
fn mistakes(confusion: &Confusion, names: &[String]) -> Option<String> {
    let mut all = Vec::new();
    for (actual, counts) in confusion.counts().iter().enumerate() {
        for (predicted, &rows) in counts.iter().enumerate() {
            if predicted != actual && rows > 0 {
                all.push((rows, actual, predicted));
            }
        }
    }
    if all.is_empty() {
        return None;
    }
    all.sort_by_rank(|&(rows, ..)| std::cmp::Reverse(rows));
    let row = |&(rows, actual, predicted): &(usize, usize, usize)| {
        vec![names[actual].clone(), names[predicted].clone(), rows.to_string()]
    };
    let listed = all.iter().take(MISTAKES_LISTED).map(row);
    let listed = table(headed(&["true class", "taken for", "rows"], listed));
    let wrong = count(all.iter().map(|&(rows, ..)| rows).sum(), "row");
    Some(figure("The commonest mistakes", &listed, &[], &format!("It is wrong on {wrong} in all.")))
}
