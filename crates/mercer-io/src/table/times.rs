//! Times of day and durations in text, such as `12:30:05`. They are seconds, as in a typed file.

use super::{Table, Texts};
use crate::date::clock_seconds;
use crate::{Fault, ReadError};

impl Table {
    /// Whether most of the first cells are such times.
    pub(super) fn has_times(&self, column: usize) -> bool {
        let is_time = |cell: &str| clock_seconds(cell.trim()).is_some();
        self.telling_text(column).is_some_and(|texts| self.are_mostly(texts, is_time))
    }

    /// The column's `texts` as seconds, with NaN for a missing time.
    pub(super) fn times(&self, column: usize, texts: &Texts) -> Result<Vec<f64>, ReadError> {
        let seconds = |(row, cell): (usize, &str)| {
            if self.markers.is_missing_number(cell) {
                return Ok(f64::NAN);
            }
            clock_seconds(cell).ok_or_else(|| self.bad_cell(row, column, cell, Fault::NotTime))
        };
        texts.iter().map(str::trim).enumerate().map(seconds).collect()
    }
}
