//! Columns that were stored in float32, which has rounded their missing codes and long whole numbers.

use super::{Cells, Markers, Table};
use crate::{Fault, ReadError, number};

/// From here on, float32 does not hold every whole number.
const EXACT_SINGLES: f64 = (1 << f32::MANTISSA_DIGITS) as f64;

impl Table {
    /// Says what marks a missing value. In float32, a number such as −999.9 does so as it was rounded.
    pub fn set_markers(&mut self, markers: Markers) {
        self.markers = markers;
        for code in self.missing_codes() {
            let rounded = f64::from(code as f32);
            for &column in &self.singles {
                let Cells::Numbers(numbers) = &mut self.columns[column] else { continue };
                for number in numbers.iter_mut().filter(|number| **number == rounded) {
                    *number = f64::NAN;
                }
            }
        }
    }

    /// For a column whose digits spell dates: 20040115 has become 20040116.
    pub(super) fn refuse_rounded_dates(&self, column: usize) -> Result<(), ReadError> {
        if let Cells::Numbers(numbers) = &self.columns[column]
            && self.singles.contains(&column)
            && let Some(row) = numbers.iter().position(|&number| number >= EXACT_SINGLES)
        {
            let cell = number::spell(numbers[row]);
            return Err(self.bad_cell(row, column, &cell, Fault::RoundedDate));
        }
        Ok(())
    }
}
