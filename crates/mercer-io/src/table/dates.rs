//! A column as dates, and whether that is what it holds.

use chrono::NaiveDate;

use super::{Cells, Table, Texts};
use crate::{Fault, ReadError, seconds_since_1970};

/// Whether a column holds dates is judged from this many of its cells.
const SAMPLE_CELLS: usize = 250;

impl Table {
    /// The column as seconds since 1970, with NaN for a missing date. A plain number is an error,
    /// since a spreadsheet counts its dates in days.
    pub fn dates(&self, column: usize) -> Result<Vec<f64>, ReadError> {
        if matches!(self.columns[column], Cells::Dates(_)) {
            let marked = Vec::from_iter(
                self.markers.missing.iter().filter_map(|word| seconds_since_1970(word)),
            );
            let unmarked = |seconds| if marked.contains(&seconds) { f64::NAN } else { seconds };
            return Ok(self.numbers(column)?.into_iter().map(unmarked).collect());
        }
        let seconds = |(row, cell): (usize, &str)| {
            let missing = || self.markers.is_missing_number(cell).then_some(f64::NAN);
            let seconds = missing().or_else(|| seconds_since_1970(cell));
            seconds.ok_or_else(|| self.bad_cell(row, column, cell, Fault::NotDate))
        };
        self.strings(column)?.iter().map(str::trim).enumerate().map(seconds).collect()
    }

    /// Whether most of the first cells are dates.
    pub fn has_dates(&self, column: usize) -> bool {
        match &self.columns[column] {
            Cells::Untyped(texts) | Cells::Text(texts) => {
                self.are_mostly(texts, |cell| seconds_since_1970(cell).is_some())
            }
            cells => matches!(cells, Cells::Dates(_)),
        }
    }

    /// Whether most of the first cells are like `01/02/2024` or `01-Feb-24`, which are not read as
    /// dates.
    pub fn has_unclear_dates(&self, column: usize) -> bool {
        let is_like_a_date = |cell: &str| {
            let day = cell.split(' ').next().unwrap_or(cell);
            let digits = |part: &str| part.parse::<u16>().map_or(0, |_| part.len());
            match Vec::from_iter(day.split(['/', '.', '-']).map(digits))[..] {
                [1 | 2, 1 | 2, 4] | [4, 1 | 2, 1 | 2] => true,
                [1 | 2, 1 | 2, 2] => day.contains('/'),
                _ => NaiveDate::parse_from_str(day, "%d-%b-%y").is_ok(),
            }
        };
        matches!(&self.columns[column], Cells::Untyped(texts) | Cells::Text(texts) if self.are_mostly(texts, is_like_a_date))
    }

    fn are_mostly(&self, texts: &Texts, test: impl Fn(&str) -> bool) -> bool {
        let present = texts.iter().filter(|cell| !self.markers.is_missing_number(cell));
        present.take(SAMPLE_CELLS).map(|cell| if test(cell) { 1 } else { -1 }).sum::<i32>() > 0
    }
}
