//! Sequences of unequal length, stored end to end.

use std::ops::{Index, Range};

/// Sequence i is `values[starts[i]..starts[i + 1]]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Ragged<Values> {
    starts: Vec<usize>,
    values: Values,
}

pub type Strings = Ragged<String>;

impl<Values: Index<Range<usize>>> Ragged<Values> {
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, row: usize) -> &Values::Output {
        &self.values[self.starts[row]..self.starts[row + 1]]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Values::Output> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    pub fn starts(&self) -> &[usize] {
        &self.starts
    }

    pub fn values(&self) -> &Values {
        &self.values
    }

    /// In bytes, for strings.
    pub fn mean_length(&self) -> f64 {
        self.starts[self.len()] as f64 / self.len().max(1) as f64
    }
}

impl<Values: Default> Default for Ragged<Values> {
    fn default() -> Self {
        Self { starts: vec![0], values: Values::default() }
    }
}

fn cover(starts: &[usize], len: usize) -> bool {
    starts.first() == Some(&0) && starts.last() == Some(&len) && starts.is_sorted()
}

impl Strings {
    /// `None` unless the starts divide the text between letters.
    pub fn of_text(starts: Vec<usize>, values: String) -> Option<Self> {
        let whole = values.is_ascii() || starts.iter().all(|&start| values.is_char_boundary(start));
        (whole && cover(&starts, values.len())).then_some(Self { starts, values })
    }

    /// Whether most of those that are not empty have several words, as sequences and codes do not.
    pub fn are_prose(&self) -> bool {
        let present = self.iter().filter(|text| !text.is_empty());
        let has_words = |text: &&str| text.split_whitespace().nth(1).is_some();
        2 * present.clone().filter(has_words).count() > present.count()
    }
}

impl<T> Ragged<Vec<T>> {
    /// `None` unless the starts divide the values.
    pub fn of_values(starts: Vec<usize>, values: Vec<T>) -> Option<Self> {
        cover(&starts, values.len()).then_some(Self { starts, values })
    }

    /// Adds the sequence that `write` appends.
    pub fn push_with<R>(&mut self, write: impl FnOnce(&mut Vec<T>) -> R) -> R {
        let result = write(&mut self.values);
        self.starts.push(self.values.len());
        result
    }
}

impl<S: AsRef<str>> FromIterator<S> for Strings {
    fn from_iter<I: IntoIterator<Item = S>>(rows: I) -> Self {
        let mut all = Self::default();
        for row in rows {
            all.values.push_str(row.as_ref());
            all.starts.push(all.values.len());
        }
        all
    }
}
