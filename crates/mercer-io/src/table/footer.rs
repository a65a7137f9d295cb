//! The lines that a spreadsheet has under its rows: totals, averages and remarks.

use super::cells::Cells;
use super::{Table, loose_form};

const SUMMARIES: [&str; 6] = ["total", "totals", "grandtotal", "sum", "average", "mean"];
const MOST_LINES: usize = 8;
/// A sum of fewer terms could equal the last row by chance.
const FEWEST_TERMS: usize = 8;
/// A summary may have been rounded by this share of itself.
const ROUNDING: f64 = 1e-3;

impl Table {
    /// Removes them, with a warning for each.
    pub(crate) fn remove_footer(&mut self) {
        if !self.has_header {
            return;
        }
        for _ in 0..self.remarks() {
            self.remove_last("a remark");
        }
        while self.rows > 2 && self.ends_in_a_summary() {
            self.remove_last("totals or averages");
        }
        if let Some(word) = self.summary_word().filter(|_| self.rows > FEWEST_TERMS) {
            self.warnings.push(format!(
                "line {} is called {word:?}, but its numbers are not the sums or averages of those \
                 above, so it is read as a row; if it is none, delete it",
                self.lines[self.rows - 1],
            ));
        }
    }

    fn text(&self, column: usize, row: usize) -> Option<&str> {
        match &self.columns[column] {
            Cells::Untyped(texts) => Some(texts.get(row).trim()),
            _ => None,
        }
    }

    /// A column's numbers, with NaN for each other cell. `None` unless the last is a number.
    fn ending_in_a_number<R>(&self, column: usize, judge: impl Fn(&[f64]) -> R) -> Option<R> {
        let number = |cell| self.marks.parse(cell).ok();
        match &self.columns[column] {
            Cells::Untyped(texts) => number(texts.get(self.rows - 1)).map(|_| {
                judge(&Vec::from_iter(texts.iter().map(|cell| number(cell).unwrap_or(f64::NAN))))
            }),
            Cells::Parsed(numbers) => {
                let numbers = numbers.lock().ok()?;
                numbers.as_deref().filter(|all| !all[self.rows - 1].is_nan()).map(judge)
            }
            _ => None,
        }
    }

    /// The last rows that have only words in their first cell, if they stand apart or say so.
    fn remarks(&self) -> usize {
        let is_blank = |column: usize, row: usize| match &self.columns[column] {
            Cells::Parsed(numbers) => {
                numbers.lock().is_ok_and(|all| all.as_ref().is_some_and(|all| all[row].is_nan()))
            }
            _ => self.text(column, row) == Some(""),
        };
        let width = self.columns.len();
        let is_alone = |&row: &usize| {
            self.text(0, row).is_some_and(|text| text.contains(char::is_alphabetic))
                && (1..width).all(|column| is_blank(column, row))
        };
        let follows_a_gap = |row: usize| {
            let above = (0..width).filter_map(|column| self.text(column, row - 1));
            let breaks: usize = above.map(|cell| cell.matches('\n').count()).sum();
            self.lines[row] > self.lines[row - 1] + breaks + 1
        };
        let starts = |&row: &usize| {
            let first_word = self.text(0, row).and_then(|text| text.split(':').next());
            let is_named = ["source", "sources", "note", "notes"]
                .contains(&&*loose_form(first_word.unwrap_or_default()));
            is_named || (follows_a_gap(row) && !follows_a_gap(row - 1))
        };
        let alone = (2..self.rows).rev().take(MOST_LINES).take_while(is_alone);
        alone.filter(starts).last().filter(|_| width > 2).map_or(0, |first| self.rows - first)
    }

    /// The last row's word for a summary, if that is all its text and no row above has it. In any
    /// other row, a word such as `average` is a category.
    fn summary_word(&self) -> Option<&str> {
        let last = self.rows - 1;
        let cells = (0..self.columns.len()).filter_map(|at| Some((at, self.text(at, last)?)));
        let mut words = cells.filter(|(_, cell)| {
            !self.markers.is_missing_number(cell) && self.marks.parse(cell).is_err()
        });
        let (column, word) = words.next().filter(|_| words.next().is_none())?;
        let is_new = || (0..last).all(|row| self.text(column, row) != Some(word));
        (SUMMARIES.contains(&&*loose_form(word)) && is_new()).then_some(word)
    }

    /// Whether most of the last row's numbers sum up those above them.
    fn ends_in_a_summary(&self) -> bool {
        let judge = if self.summary_word().is_some() { is_sum_or_mean } else { is_clear_sum };
        let verdict = |at| {
            self.ending_in_a_number(at, |all| judge(&all[..self.rows - 1], all[self.rows - 1]))?
        };
        (0..self.columns.len())
            .filter_map(verdict)
            .map(|agrees| if agrees { 1 } else { -1 })
            .sum::<i32>()
            > 0
    }

    fn remove_last(&mut self, what: &str) {
        self.rows -= 1;
        self.warnings
            .push(format!("line {} holds {what}, so it is left out", self.lines[self.rows]));
        self.lines.pop();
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

fn present(values: &[f64]) -> impl Iterator<Item = f64> + Clone {
    values.iter().copied().filter(|value| !value.is_nan())
}

fn rounds_to(summary: f64, shown: f64) -> bool {
    (shown - summary).abs() < ROUNDING * summary.abs()
}

/// `None` where any row would pass for the mean, as in a column of years.
fn is_sum_or_mean(above: &[f64], last: f64) -> Option<bool> {
    let sum: f64 = present(above).sum();
    let mean = sum / present(above).count() as f64;
    if present(above).chain([last]).all(|value| value == mean || rounds_to(mean, value)) {
        return None;
    }
    Some(rounds_to(sum, last) || rounds_to(mean, last))
}

fn is_clear_sum(above: &[f64], last: f64) -> Option<bool> {
    Some(
        present(above).all(|value| 2.0 * value.abs() <= last.abs())
            && present(above).filter(|&value| value != 0.0).count() >= FEWEST_TERMS
            && rounds_to(present(above).sum(), last),
    )
}
