//! How a column is stored.

use std::sync::Mutex;

use super::Sparse;

pub(crate) enum Cells {
    /// Text from a format that has no types, so it may spell numbers.
    Untyped(Texts),
    /// Such text that spells only plain numbers, as those numbers until they are taken.
    Parsed(Mutex<Option<Vec<f64>>>),
    Text(Texts),
    /// NaN is a missing value.
    Numbers(Vec<f64>),
    /// The same, without the zeros.
    Sparse(Sparse),
    /// As seconds since 1970, or NaN.
    Dates(Vec<f64>),
    Series(Series),
    /// Of the type named. It is an error only if the column is used.
    Unreadable(String),
}

impl Cells {
    pub fn len(&self) -> Option<usize> {
        match self {
            Self::Untyped(texts) | Self::Text(texts) => Some(texts.len()),
            Self::Numbers(numbers) | Self::Dates(numbers) => Some(numbers.len()),
            Self::Sparse(sparse) => Some(sparse.len),
            Self::Series(series) => Some(series.starts.len()),
            Self::Parsed(numbers) => numbers.lock().ok()?.as_ref().map(Vec::len),
            Self::Unreadable(_) => None,
        }
    }

    pub fn texts(&self) -> Option<&Texts> {
        match self {
            Self::Untyped(texts) | Self::Text(texts) => Some(texts),
            _ => None,
        }
    }

    pub fn kind(&self) -> &str {
        match self {
            Self::Untyped(_) | Self::Text(_) => "text",
            Self::Numbers(_) | Self::Parsed(_) | Self::Sparse(_) => "numbers",
            Self::Dates(_) => "dates",
            Self::Series(_) => "series",
            Self::Unreadable(kind) => kind,
        }
    }
}

/// Strings, end to end in one allocation.
#[derive(Clone, Debug, Default)]
pub struct Texts {
    text: String,
    ends: Vec<u32>,
}

impl Texts {
    /// A missing number is blank.
    pub(crate) fn of_numbers(numbers: &[f64], spell: fn(f64) -> String) -> Self {
        let text = |&number: &f64| if number.is_nan() { String::new() } else { spell(number) };
        numbers.iter().map(text).collect()
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    #[inline]
    pub fn get(&self, row: usize) -> &str {
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[row] as usize]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    /// Each cell's bytes, which are quicker to reach than its text.
    pub(crate) fn bytes(&self) -> impl Iterator<Item = &[u8]> {
        let mut start = 0;
        self.ends.iter().map(move |&end| {
            &self.text.as_bytes()[std::mem::replace(&mut start, end as usize)..end as usize]
        })
    }

    #[inline]
    pub(crate) fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(self.text.len() as u32);
    }

    pub(crate) fn extend_last(&mut self, text: &str) {
        self.ends.pop();
        self.push(text);
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.ends.truncate(len);
        self.text.truncate(self.ends.last().map_or(0, |&end| end as usize));
    }

    pub(crate) fn append(&mut self, other: &Self) {
        let before = self.text.len() as u32;
        self.text.push_str(&other.text);
        self.ends.extend(other.ends.iter().map(|end| before.wrapping_add(*end)));
    }

    /// All of them, with nothing between.
    pub fn joined(&self) -> &str {
        &self.text
    }

    /// Where each starts in [`Texts::joined`], and then where the last ends.
    pub fn starts(&self) -> Vec<usize> {
        [0].into_iter().chain(self.ends.iter().map(|&end| end as usize)).collect()
    }

    /// Whether the ends have overflowed. A table checks this before it reads any cell.
    pub(crate) fn is_too_large(&self) -> bool {
        self.text.len() > u32::MAX as usize
    }
}

impl<T: AsRef<str>> FromIterator<T> for Texts {
    fn from_iter<I: IntoIterator<Item = T>>(strings: I) -> Self {
        let mut texts = Self::default();
        strings.into_iter().for_each(|text| texts.push(text.as_ref()));
        texts
    }
}

#[derive(Default)]
pub(crate) struct Series {
    pub starts: Vec<usize>,
    pub values: Vec<f64>,
    /// The [shape](super::Table::arrays) of each, as far as the last that has two axes.
    pub shapes: Vec<(usize, bool)>,
}

impl Series {
    pub const FLAT: (usize, bool) = (1, true);

    pub fn get(&self, row: usize) -> &[f64] {
        &self.values[self.starts[row]..*self.starts.get(row + 1).unwrap_or(&self.values.len())]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Problem, Table};

    /// The zeros are never written, so they take no memory.
    #[cfg(target_pointer_width = "64")]
    #[test]
    fn a_column_with_too_much_text_is_refused() {
        let texts = Texts { text: String::from_utf8(vec![0; 1 << 32]).unwrap(), ends: vec![0] };
        let error = Table::new("t", None, vec![Cells::Text(texts)], Vec::new()).err().unwrap();
        assert!(matches!(error.problem, Problem::LargeColumn));
    }
}
