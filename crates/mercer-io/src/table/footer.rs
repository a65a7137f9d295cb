//! The lines that a spreadsheet has under its rows: totals, averages and remarks.

use std::ops::Range;

use super::cells::Cells;
use super::{Table, loose_form};

const TOTALS: [&str; 5] = ["total", "totals", "grandtotal", "subtotal", "sum"];
/// These may be categories or names too.
const STATISTICS: [&str; 14] = [
    "average", "averages", "avg", "mean", "median", "min", "minimum", "max", "maximum", "count",
    "sd", "std", "stdev", "stddev",
];
pub(crate) const MOST_LINES: usize = 12;
/// A cell with more words than this is prose, rather than a name.
const MOST_WORDS: usize = 3;
/// A sum of fewer terms could equal the last row by chance.
const FEWEST_TERMS: usize = 8;
/// A summary may have been rounded by this share of itself.
const ROUNDING: f64 = 1e-3;

impl Table {
    /// Removes them, with a warning for each, and warns of any row that may be one. In rows to
    /// predict, a short name with no other value is a row.
    pub(crate) fn remove_footer(&mut self, is_to_predict: bool) {
        if !self.has_header && self.columns.len() <= 2 {
            return;
        }
        if let Some(first) = self.first_remark(is_to_predict) {
            self.remove_from(first);
        }
        if let Some(first) = self.last_rows().find(|&row| self.starts_summaries(row)) {
            self.remove_from(first);
        }
        for row in self.last_rows() {
            let is_telling = |word: &&str| self.rows > FEWEST_TERMS || is_among(&TOTALS, word);
            let doubt = match self.summary_word(row).filter(is_telling) {
                Some(word) => format!("is called {word:?}, but is not clearly a footer"),
                None if self.sums_up(row, row, is_clear_sum) => {
                    "has the sums of those above".into()
                }
                None => continue,
            };
            let line = self.lines[row];
            self.warnings.push(format!(
                "line {line} {doubt}; it is read as a row, so if it is none, delete it"
            ));
        }
    }

    fn last_rows(&self) -> Range<usize> {
        self.rows.saturating_sub(MOST_LINES).max(2)..self.rows
    }

    fn text(&self, column: usize, row: usize) -> Option<&str> {
        match &self.columns[column] {
            Cells::Untyped(texts) => Some(texts.get(row).trim()),
            _ => None,
        }
    }

    /// Whether a row has only words in its first cell, which no row above has.
    fn is_alone(&self, row: usize) -> bool {
        let is_blank = |column: usize| match &self.columns[column] {
            Cells::Parsed(numbers) => {
                numbers.lock().is_ok_and(|all| all.as_ref().is_some_and(|all| all[row].is_nan()))
            }
            _ => self.text(column, row) == Some(""),
        };
        self.columns.len() > 2
            && self.text(0, row).is_some_and(|text| text.contains(char::is_alphabetic))
            && (1..self.columns.len()).all(is_blank)
            && self.is_new(0, row)
    }

    fn is_new(&self, column: usize, row: usize) -> bool {
        (0..row).all(|above| self.text(column, above) != self.text(column, row))
    }

    /// Of the last rows that are alone, the first that stands apart or says that it is a remark.
    fn first_remark(&self, is_to_predict: bool) -> Option<usize> {
        let follows_a_gap = |row: usize| {
            let above = (0..self.columns.len()).filter_map(|column| self.text(column, row - 1));
            let breaks: usize = above.map(|cell| cell.matches('\n').count()).sum();
            self.lines[row] > self.lines[row - 1] + breaks + 1
        };
        let starts = |&row: &usize| {
            let text = self.text(0, row).unwrap_or_default();
            let may_be_row = is_to_predict && text.split(' ').count() < MOST_WORDS;
            is_called_a_remark(text)
                || (!may_be_row && follows_a_gap(row) && !follows_a_gap(row - 1))
        };
        self.last_rows().rev().take_while(|&row| self.is_alone(row)).filter(starts).last()
    }

    /// A row's first text, if that names a summary and no row above has it. Beside other text, a
    /// word such as `average` is a category.
    fn summary_word(&self, row: usize) -> Option<&str> {
        let cells = (0..self.columns.len()).filter_map(|at| Some((at, self.text(at, row)?)));
        let mut words = cells.filter(|(_, cell)| {
            !self.markers.is_missing_number(cell)
                && self.marks.parse(cell).is_err()
                && cell.contains(char::is_alphabetic)
        });
        let (column, word) = words.next()?;
        let is_summary =
            is_among(&TOTALS, word) || (is_among(&STATISTICS, word) && words.next().is_none());
        (is_summary && self.is_new(column, row)).then_some(word)
    }

    /// Whether only summaries and remarks are left from this row on, and one of them adds up.
    fn starts_summaries(&self, first: usize) -> bool {
        let is_named = |row| self.summary_word(row).is_some();
        let is_sum = |row| self.has_header && self.sums_up(row, first, is_clear_sum);
        let adds_up = |row| {
            if is_named(row) { self.sums_up(row, first, is_sum_or_mean) } else { is_sum(row) }
        };
        (first..self.rows)
            .all(|row| is_named(row) || (row > first && self.is_alone(row)) || is_sum(row))
            && (first..self.rows).any(adds_up)
    }

    /// Whether most of a row's numbers sum up those of the first `rows`.
    fn sums_up(&self, row: usize, rows: usize, judge: fn(Above<'_>, f64) -> Option<bool>) -> bool {
        let verdict = |number: &dyn Fn(usize) -> f64| {
            judge(Above { number, rows }, Some(number(row)).filter(|own| !own.is_nan())?)
        };
        let verdicts = self.columns.iter().filter_map(|cells| match cells {
            Cells::Untyped(texts) => {
                verdict(&|row| self.marks.parse(texts.get(row)).unwrap_or(f64::NAN))
            }
            Cells::Parsed(numbers) => {
                numbers.lock().ok()?.as_ref().and_then(|all| verdict(&|row| all[row]))
            }
            _ => None,
        });
        verdicts.map(|agrees| if agrees { 1 } else { -1 }).sum::<i32>() > 0
    }

    fn remove_from(&mut self, first: usize) {
        for row in first..self.rows {
            let what = if self.is_alone(row) { "a remark" } else { "totals or averages" };
            self.warnings.push(format!("line {} holds {what}, so it is left out", self.lines[row]));
        }
        self.rows = first;
        self.lines.truncate(first);
        self.spellings.take();
        for cells in &mut self.columns {
            match cells {
                Cells::Untyped(texts) => texts.truncate(self.rows),
                Cells::Parsed(numbers) => {
                    numbers.get_mut().into_iter().flatten().for_each(|all| all.truncate(self.rows))
                }
                _ => {}
            }
        }
    }
}

pub(crate) fn is_called_a_remark(text: &str) -> bool {
    let start = loose_form(text.split(':').next().unwrap_or(text));
    ["source", "sources", "note", "notes"].contains(&&*start)
}

/// Whether a short text starts or ends with one of the names, as `Total (30 rows)` does.
fn is_among(names: &[&str], text: &str) -> bool {
    let words = Vec::from_iter(text.split_whitespace().take(MOST_WORDS + 1));
    let mut ends = words.first().into_iter().chain(words.last());
    words.len() <= MOST_WORDS
        && ends.any(|word| word.len() < 16 && names.contains(&&*loose_form(word)))
}

/// A column's first rows, which are parsed only as far as a verdict needs.
#[derive(Clone, Copy)]
struct Above<'a> {
    number: &'a dyn Fn(usize) -> f64,
    rows: usize,
}

fn present(above: Above<'_>) -> impl Iterator<Item = f64> {
    (0..above.rows).map(above.number).filter(|value| !value.is_nan())
}

fn rounds_to(summary: f64, shown: f64) -> bool {
    (shown - summary).abs() < ROUNDING * summary.abs()
}

/// `None` where any row would pass for the mean, as in a column of years.
fn is_sum_or_mean(above: Above<'_>, last: f64) -> Option<bool> {
    let sum: f64 = present(above).sum();
    let mean = sum / present(above).count() as f64;
    if present(above).chain([last]).all(|value| value == mean || rounds_to(mean, value)) {
        return None;
    }
    Some(rounds_to(sum, last) || rounds_to(mean, last))
}

fn is_clear_sum(above: Above<'_>, last: f64) -> Option<bool> {
    Some(
        last != 0.0
            && present(above).all(|value| 2.0 * value.abs() <= last.abs())
            && present(above).filter(|&value| value != 0.0).count() >= FEWEST_TERMS
            && rounds_to(present(above).sum(), last),
    )
}
