//! A column as lists of numbers, each flat or with two axes.

use std::borrow::Cow;

use super::{Cells, Decimal, Marks, Series, Table};
use crate::error::excerpt;
use crate::{Problem, ReadError};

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
        let array = |row| match &self.columns[column] {
            Cells::Series(series) if !series.shapes.is_empty() => {
                let (width, is_by_steps) = series.shapes.get(row).copied().unwrap_or(Series::FLAT);
                Ok((series.get(row).into(), width, is_by_steps))
            }
            Cells::Untyped(texts) | Cells::Text(texts) if depth(texts.get(row)) > 1 => {
                self.nested_series(column, row, texts.get(row))
            }
            _ => Ok((self.flat_series(column, row)?, Series::FLAT.0, Series::FLAT.1)),
        };
        (0..self.rows).map(array).collect()
    }

    fn flat_series(&self, column: usize, row: usize) -> Result<Cow<'_, [f64]>, ReadError> {
        match &self.columns[column] {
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
                let mut words = self.words(column, row, texts.get(row))?;
                while words.pop_if(|last| self.markers.is_missing(last)).is_some() {}
                let number = |(at, word)| self.value(column, row, at, word);
                words.into_iter().enumerate().map(number).collect()
            }
            Cells::Numbers(numbers) if numbers[row].is_nan() => Ok(Cow::default()),
            _ => Err(self.wrong_kind(column, "lists of numbers")),
        }
    }

    /// Of text such as `[[1, 2], [3, 4]]`.
    fn nested_series(&self, column: usize, row: usize, cell: &str) -> Result<Array<'_>, ReadError> {
        let (mut values, mut width) = (Vec::new(), None);
        for line in cell.split(']') {
            let words = self.words(column, row, line)?;
            if !words.is_empty()
                && (depth(line) > 2 || *width.get_or_insert(words.len()) != words.len())
            {
                let name = &self.names[column];
                let problem =
                    format!("its lists in column {name:?} do not make an array of two axes");
                return Err(self.error(row, Problem::InRow(problem)));
            }
            for word in words {
                values.push(match self.markers.is_missing(word) {
                    true => f64::NAN,
                    false => self.value(column, row, values.len(), word)?,
                });
            }
        }
        Ok((values.into(), width.unwrap_or(1), false))
    }

    fn words<'t>(
        &self,
        column: usize,
        row: usize,
        list: &'t str,
    ) -> Result<Vec<&'t str>, ReadError> {
        let has_commas = matches!(self.marks, Marks::Known(Decimal::Comma));
        let is_gap = |letter| "[] ;\n".contains(letter) || (letter == ',' && !has_commas);
        let words = Vec::from_iter(list.split(is_gap).filter(|word| !word.is_empty()));
        match words.contains(&"...") {
            true => Err(self.error(row, Problem::CutList(self.names[column].clone()))),
            false => Ok(words),
        }
    }

    fn value(&self, column: usize, row: usize, at: usize, word: &str) -> Result<f64, ReadError> {
        self.marks.parse(word).map_err(|_| self.bad_value(column, row, at, &excerpt(word)))
    }

    fn bad_value(&self, column: usize, row: usize, at: usize, value: &str) -> ReadError {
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
