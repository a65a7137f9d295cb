//! The lines that a spreadsheet has under its rows: totals, averages and remarks.

use std::ops::Range;

use super::cells::Cells;
use super::{Table, loose_form};

const TOTALS: [&str; 5] = ["total", "totals", "grandtotal", "subtotal", "sum"];
/// These and the rest may be categories or names too.
const MEANS: [&str; 4] = ["average", "averages", "avg", "mean"];
const MINIMA: [&str; 2] = ["min", "minimum"];
const MAXIMA: [&str; 2] = ["max", "maximum"];
const OTHER_STATISTICS: [&str; 6] = ["median", "count", "sd", "std", "stdev", "stddev"];
pub(crate) const MOST_LINES: usize = 12;
/// A cell with more words than this is prose, rather than a name.
const MOST_WORDS: usize = 3;
/// A sum of fewer terms could equal the last row by chance.
const FEWEST_TERMS: usize = 8;
/// Of three rows, one is often midway between the others.
const FEWEST_AVERAGED: usize = 3;
/// A summary may have been rounded by this share of itself.
const ROUNDING: f64 = 1e-3;

/// Whether a number is a certain summary of those above it, or `None` if that cannot be told.
type Judge = fn(Above<'_>, f64) -> Option<bool>;

impl Table {
    /// Removes them, with a warning for each. The last piece of a large table is given the totals of
    /// the `earlier` ones.
    pub(crate) fn remove_footer(&mut self, earlier: &[Totals]) {
        if let Some(first) = self.first_remark() {
            self.remove_from(first);
        }
        if let Some(first) = self.last_rows().find(|&row| self.starts_summaries(row, earlier)) {
            self.remove_from(first);
        }
    }

    /// Warns of any row that is kept, but may be no row.
    pub(crate) fn warn_of_footer(&mut self, earlier: &[Totals]) {
        let first_remark = self.first_remark();
        for row in self.last_rows() {
            let is_telling = |word: &&str| self.rows > FEWEST_TERMS || is_among(&TOTALS, word);
            let doubt = match self.summary_word(row).filter(is_telling) {
                Some(word) => format!("is called {word:?}, as a footer might be"),
                None if first_remark == Some(row) => "looks like a remark".into(),
                None if self.sums_up(row, row, earlier, is_clear_sum) => {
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

    /// Those that a footer may be among. A list of strings has none.
    fn last_rows(&self) -> Range<usize> {
        let is_list = !self.has_header && self.columns.len() <= 2;
        self.rows.saturating_sub(if is_list { 0 } else { MOST_LINES }).max(2)..self.rows
    }

    fn text(&self, column: usize, row: usize) -> Option<&str> {
        match &self.columns[column] {
            Cells::Untyped(texts) => Some(texts.get(row).trim()),
            _ => None,
        }
    }

    /// Whether a row has only words in its first cell, which no row above has.
    fn is_alone(&self, row: usize) -> bool {
        self.columns.len() > 2
            && self.text(0, row).is_some_and(|text| text.contains(char::is_alphabetic))
            && (1..self.columns.len()).all(|column| self.is_blank(column, row))
            && self.is_new(0, row)
    }

    fn is_new(&self, column: usize, row: usize) -> bool {
        (0..row).all(|above| self.text(column, above) != self.text(column, row))
    }

    /// Of the last rows that are alone, the first that stands apart or says that it is a remark.
    fn first_remark(&self) -> Option<usize> {
        let follows_a_gap = |row: usize| {
            let above = (0..self.columns.len()).filter_map(|column| self.text(column, row - 1));
            let breaks: usize = above.map(|cell| cell.matches('\n').count()).sum();
            self.lines[row] > self.lines[row - 1] + breaks + 1
        };
        let starts = |&row: &usize| {
            self.text(0, row).is_some_and(is_called_a_remark)
                || (follows_a_gap(row) && !follows_a_gap(row - 1))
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
        let statistics = [&MEANS[..], &MINIMA, &MAXIMA, &OTHER_STATISTICS];
        let is_statistic = statistics.iter().any(|names| is_among(names, word));
        let is_summary = is_among(&TOTALS, word) || (is_statistic && words.next().is_none());
        (is_summary && self.is_new(column, row)).then_some(word)
    }

    /// Whether only summaries and remarks are left from this row on, and one of them adds up as its
    /// name says. A row called `Max` starts them only if it has the largest values.
    fn starts_summaries(&self, first: usize, earlier: &[Totals]) -> bool {
        let sums_up = |row, judge: Judge| self.sums_up(row, first, earlier, judge);
        let is_named = |row| self.summary_word(row).is_some();
        let is_called = |row, names| self.summary_word(row).is_some_and(|it| is_among(names, it));
        let is_unnamed_sum = |row| self.has_header && !is_named(row) && sums_up(row, is_clear_sum);
        let adds_up = |row| {
            (is_called(row, &TOTALS) && sums_up(row, is_sum_or_mean))
                || (is_called(row, &MEANS) && sums_up(row, is_mean))
                || is_unnamed_sum(row)
        };
        let is_footer =
            |row| is_named(row) || (row > first && self.is_alone(row)) || is_unnamed_sum(row);
        (first..self.rows).all(is_footer)
            && (first..self.rows).any(adds_up)
            && (!is_called(first, &MINIMA) || sums_up(first, is_least))
            && (!is_called(first, &MAXIMA) || sums_up(first, is_largest))
    }

    /// Whether most of a row's numbers sum up those of the first `rows`.
    fn sums_up(&self, row: usize, rows: usize, earlier: &[Totals], judge: Judge) -> bool {
        let verdict = |at: usize, number: &dyn Fn(usize) -> f64| {
            let earlier = earlier.get(at).copied().unwrap_or_default();
            judge(Above { number, rows, earlier }, Some(number(row)).filter(|own| !own.is_nan())?)
        };
        let verdicts = self.columns.iter().enumerate().filter_map(|(at, cells)| match cells {
            Cells::Untyped(texts) => {
                verdict(at, &|row| self.marks.parse(texts.get(row)).unwrap_or(f64::NAN))
            }
            Cells::Parsed(numbers) => {
                numbers.lock().ok()?.as_ref().and_then(|all| verdict(at, &|row| all[row]))
            }
            _ => None,
        });
        verdicts.map(|agrees| if agrees { 1 } else { -1 }).sum::<i32>() > 0
    }

    fn remove_from(&mut self, first: usize) {
        for row in first..self.rows {
            let what = if self.is_alone(row) { "a remark" } else { "totals or averages" };
            let line = self.lines[row];
            self.warnings.push(format!(
                "line {line} holds {what}, it seems, so it is left out as a footer; if it is a row, \
                 give --all-rows"
            ));
        }
        self.truncate(first);
    }

    /// Keeps so many rows of a text file.
    pub(crate) fn truncate(&mut self, rows: usize) {
        self.rows = rows;
        self.lines.truncate(rows);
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

/// What a footer may say of a column's numbers.
#[derive(Clone, Copy, Default)]
pub(crate) struct Totals {
    count: usize,
    nonzero: usize,
    sum: f64,
    /// The least and the largest.
    extremes: Option<[f64; 2]>,
}

impl Totals {
    #[inline]
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        self.nonzero += usize::from(value != 0.0);
        self.sum += value;
        let [least, largest] = self.extremes.unwrap_or([value; 2]);
        self.extremes = Some([least.min(value), largest.max(value)]);
    }
}

/// A column's first rows, which are parsed only as far as a verdict needs.
#[derive(Clone, Copy)]
struct Above<'a> {
    number: &'a dyn Fn(usize) -> f64,
    rows: usize,
    earlier: Totals,
}

impl Above<'_> {
    fn own(self) -> impl Iterator<Item = f64> {
        (0..self.rows).map(self.number).filter(|value| !value.is_nan())
    }

    /// All the numbers lie between the least and the largest of these.
    fn bounds(self) -> impl Iterator<Item = f64> {
        self.own().chain(self.earlier.extremes.into_iter().flatten())
    }

    fn totals(self) -> Totals {
        let mut totals = self.earlier;
        self.own().for_each(|value| totals.add(value));
        totals
    }
}

fn rounds_to(summary: f64, shown: f64) -> bool {
    (shown - summary).abs() < ROUNDING * summary.abs()
}

/// `None` where any row would pass for the mean, as in a column of years.
fn is_mean(above: Above<'_>, last: f64) -> Option<bool> {
    let Totals { count, sum, .. } = above.totals();
    let mean = sum / count as f64;
    if above.bounds().chain([last]).all(|value| value == mean || rounds_to(mean, value)) {
        return None;
    }
    Some(count >= FEWEST_AVERAGED && rounds_to(mean, last))
}

/// A row of totals often has the mean of a column such as a price.
fn is_sum_or_mean(above: Above<'_>, last: f64) -> Option<bool> {
    Some(is_mean(above, last)? || rounds_to(above.totals().sum, last))
}

fn is_least(above: Above<'_>, last: f64) -> Option<bool> {
    above.bounds().reduce(f64::min).map(|least| least == last || rounds_to(least, last))
}

fn is_largest(above: Above<'_>, last: f64) -> Option<bool> {
    above.bounds().reduce(f64::max).map(|largest| largest == last || rounds_to(largest, last))
}

fn is_clear_sum(above: Above<'_>, last: f64) -> Option<bool> {
    let adds_up = |Totals { nonzero, sum, .. }| nonzero >= FEWEST_TERMS && rounds_to(sum, last);
    let is_far_larger = above.bounds().all(|value| 2.0 * value.abs() <= last.abs());
    Some(last != 0.0 && is_far_larger && adds_up(above.totals()))
}
