//! Columns that were stored in float32 or float16, which has rounded their missing codes and long
//! whole numbers.

use half::f16;

use super::{Cells, Markers, Table};
use crate::{Fault, ReadError, number};

/// From here on, float32 does not hold every whole number.
const EXACT_SINGLES: f64 = (1 << f32::MANTISSA_DIGITS) as f64;

/// How numbers were stored. The coarsest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    Half,
    Single,
    Double,
}

impl Precision {
    pub fn round(self, number: f64) -> f64 {
        match self {
            Self::Half => f16::from_f64(number).into(),
            Self::Single => (number as f32).into(),
            Self::Double => number,
        }
    }
}

impl Table {
    /// Says what marks a missing value. A number such as −999.9 does so as its column has rounded it.
    pub fn set_markers(&mut self, markers: Markers) {
        self.markers = markers;
        for code in self.missing_codes() {
            for (cells, precision) in self.columns.iter_mut().zip(&self.precisions) {
                let rounded = precision.round(code);
                if let Cells::Numbers(numbers) = cells
                    && rounded != code
                {
                    let marked = numbers.iter_mut().filter(|number| **number == rounded);
                    marked.for_each(|number| *number = f64::NAN);
                }
            }
        }
    }

    /// For a column whose digits spell dates: in float32, 20040115 has become 20040116.
    pub(super) fn refuse_rounded_dates(&self, column: usize) -> Result<(), ReadError> {
        if let Cells::Numbers(numbers) = &self.columns[column]
            && self.precisions.get(column) == Some(&Precision::Single)
            && let Some(row) = numbers.iter().position(|&number| number >= EXACT_SINGLES)
        {
            let cell = number::spell(numbers[row]);
            return Err(self.bad_cell(row, column, &cell, Fault::RoundedDate));
        }
        Ok(())
    }
}
