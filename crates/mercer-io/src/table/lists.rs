//! A column as lists of numbers, each flat or with two axes.

use std::borrow::Cow;

use super::{Cells, Decimal, Marks, Series, Table};
use crate::error::excerpt;
use crate::{Problem, ReadError};

/// A list's text shows about how many numbers to make room for.
const USUAL_NUMBER_BYTES: usize = 6;

/// A cell's values, the size of its last axis, and whether that axis is known to hold the channels.
type Array<'t> = (Cow<'t, [f64]>, usize, bool);

impl Table {
    /// In text, a series is numbers between spaces or commas, as in `[1, 2.5]`. NaN may pad its end,
    /// and a missing one is empty.
    pub fn series(&self, column: usize) -> Result<Vec<Cow<'_, [f64]>>, ReadError> {
        (0..self.rows).map(|row| self.flat_series(column, row)).collect()
    }

    /// The same, where a cell may be a list of lists. The values of those are not checked.
    pub fn arrays(&self, column: usize) -> Result<Vec<Array<'_>>, ReadError> {
        let flat = |row| Ok((self.flat_series(column, row)?, Series::FLAT.0, Series::FLAT.1));
        let array = |row| match &self.columns[column] {
            _ if self.flattens_arrays => flat(row),
            Cells::Series(series) if !series.shapes.is_empty() => {
                let (width, is_by_steps) = series.shapes.get(row).copied().unwrap_or(Series::FLAT);
                Ok((series.get(row).into(), width, is_by_steps))
            }
            Cells::Untyped(texts) | Cells::Text(texts) if depth(texts.get(row)) > 1 => {
                self.nested_series(column, row, texts.get(row))
            }
            _ => flat(row),
        };
        (0..self.rows).map(array).collect()
    }

    fn flat_series(&self, column: usize, row: usize) -> Result<Cow<'_, [f64]>, ReadError> {
        match &self.columns[column] {
            // With no early exit, this check is vectorised.
            Cells::Series(series)
                if series.get(row).iter().fold(true, |all, one| all & one.is_finite()) =>
            {
                Ok(series.get(row).into())
            }
            Cells::Series(series) => {
                let values = series.get(row);
                let end = values.iter().rposition(|value| !value.is_nan());
                let values = &values[..end.map_or(0, |last| last + 1)];
                match values.iter().position(|value| !value.is_finite()) {
                    Some(at) => Err(self.bad_value(column, row, at, &values[at].to_string())),
                    None => Ok(values.into()),
                }
            }
            Cells::Untyped(_) | Cells::Text(_) | Cells::Parsed(_) => {
                let texts = self.strings(column)?;
                let mut words = self.words(texts.get(row));
                while words.clone().next_back().is_some_and(|last| self.markers.is_missing(last)) {
                    words.next_back();
                }
                let mut values = Vec::with_capacity(texts.get(row).len() / USUAL_NUMBER_BYTES);
                for word in words {
                    values.push(self.value(column, row, values.len(), word)?);
                }
                Ok(values.into())
            }
            Cells::Numbers(numbers) if numbers[row].is_nan() => Ok(Cow::default()),
            _ => Err(self.wrong_kind(column, "lists of numbers")),
        }
    }

    /// Of text such as `[[1, 2], [3, 4]]`.
    fn nested_series(&self, column: usize, row: usize, cell: &str) -> Result<Array<'_>, ReadError> {
        let (mut values, mut width) = (Vec::new(), None);
        for line in cell.split(']') {
            let start = values.len();
            for word in self.words(line) {
                values.push(match self.markers.is_missing(word) {
                    true => f64::NAN,
                    false => self.value(column, row, values.len(), word)?,
                });
            }
            let length = values.len() - start;
            if length > 0 && (depth(line) > 2 || *width.get_or_insert(length) != length) {
                let name = &self.names[column];
                let problem =
                    format!("its lists in column {name:?} do not make an array of two axes");
                return Err(self.error(row, Problem::InRow(problem)));
            }
        }
        Ok((values.into(), width.unwrap_or(1), false))
    }

    fn words<'t>(&self, list: &'t str) -> impl DoubleEndedIterator<Item = &'t str> + Clone {
        let commas_separate = !matches!(self.marks, Marks::Known(Decimal::Comma));
        let is_gap = move |letter| {
            matches!(letter, '[' | ']' | ' ' | ';' | '\n') || (letter == ',' && commas_separate)
        };
        list.split(is_gap).filter(|word| !word.is_empty())
    }

    #[inline]
    fn value(&self, column: usize, row: usize, at: usize, word: &str) -> Result<f64, ReadError> {
        self.marks.parse(word).map_err(|_| self.bad_value(column, row, at, &excerpt(word)))
    }

    #[cold]
    fn bad_value(&self, column: usize, row: usize, at: usize, value: &str) -> ReadError {
        if value == "..." {
            return self.error(row, Problem::CutList(self.names[column].clone()));
        }
        let place = format!("value {} of its list in column {:?}", at + 1, self.names[column]);
        let rule = "a vector or a series has only finite numbers, with no gaps";
        self.error(row, Problem::InRow(format!("{place} is {value:?}, but {rule}")))
    }
}

/// The brackets that open before a list's first value.
fn depth(list: &str) -> usize {
    let opening = list.chars().take_while(|&letter| letter == '[' || letter.is_whitespace());
    opening.filter(|&letter| letter == '[').count()
}
