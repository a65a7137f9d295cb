//! The lines that a spreadsheet has under its rows: totals, averages and remarks.

use super::cells::Cells;
use super::{Table, loose_form};

const SUMMARIES: [&str; 6] = ["total", "totals", "grandtotal", "sum", "average", "mean"];
const MOST_LINES: usize = 8;
/// A sum of fewer terms could equal the last row by chance.
const FEWEST_TERMS: usize = 8;

impl Table {
    /// Removes them, with a note for each.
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
        let follows_a_gap = |row: usize| self.lines[row] > self.lines[row - 1] + 1;
        let starts = |&row: &usize| {
            let first_word = self.text(0, row).and_then(|text| text.split(':').next());
            let is_named = ["source", "sources", "note", "notes"]
                .contains(&&*loose_form(first_word.unwrap_or_default()));
            is_named || (follows_a_gap(row) && !follows_a_gap(row - 1))
        };
        let alone = (2..self.rows).rev().take(MOST_LINES).take_while(is_alone);
        alone.filter(starts).last().filter(|_| width > 2).map_or(0, |first| self.rows - first)
    }

    /// A row that is called a summary needs one column to bear that out, and another needs most.
    fn ends_in_a_summary(&self) -> bool {
        let (last, columns) = (self.rows - 1, 0..self.columns.len());
        let mut words = columns.clone().filter_map(|column| self.text(column, last));
        let is_named = words.any(|word| SUMMARIES.contains(&&*loose_form(word)));
        let sums_up = |values: &[f64]| {
            let earlier = values[..last].iter().filter(|value| !value.is_nan());
            let (count, terms, sum) = earlier.fold((0.0, 0, 0.0), |(count, terms, sum), &value| {
                (count + 1.0, terms + usize::from(value != 0.0), sum + value)
            });
            let equals = |summary: f64| (values[last] - summary).abs() < 1e-3 * summary.abs();
            match is_named {
                true => equals(sum) || equals(sum / count),
                false => {
                    let dwarfs_all = || !values[..last].iter().any(|x| 2.0 * x.abs() > sum.abs());
                    terms >= FEWEST_TERMS && equals(sum) && dwarfs_all()
                }
            }
        };
        let found: Vec<bool> =
            columns.filter_map(|at| self.ending_in_a_number(at, sums_up)).collect();
        let matches = found.iter().filter(|&&matches| matches).count();
        if is_named { matches > 0 } else { 2 * matches > found.len() }
    }

    fn remove_last(&mut self, what: &str) {
        self.rows -= 1;
        self.notes.push(format!("line {} holds {what}, so it is left out", self.lines[self.rows]));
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
