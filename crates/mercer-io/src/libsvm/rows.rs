//! The rows of a file, and how its indices become columns.

use super::lists::{LabelLists, Listed};

/// The index that stands for column 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FirstIndex {
    Zero,
    One,
}

/// Rows in compressed sparse row form. Every number is finite, and each row's columns ascend
/// strictly. Zeros that the file spells out are kept.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rows {
    /// Row `i` is `offsets[i]..offsets[i + 1]` of `columns` and `values`.
    pub offsets: Vec<usize>,
    pub columns: Vec<u32>,
    pub values: Vec<f64>,
    /// One more than the largest column, or 0 if there is none.
    pub width: usize,
    /// `None` where no row has a label, or the rows have lists of them.
    pub labels: Option<Vec<f64>>,
    pub label_lists: Option<LabelLists>,
    /// Until the end of the file, the lines that do not start with exactly one label.
    pub(super) listed: Vec<Listed>,
    /// The line of the file that each row came from, counted from 1.
    pub lines: Vec<usize>,
    /// How indices were turned into columns.
    pub first_index: FirstIndex,
    /// The row and value of each index 0 met under [`FirstIndex::One`], where it has no column.
    /// Refuse these, or call [`keep_index_zero`](Self::keep_index_zero).
    pub index_zero: Vec<(usize, f64)>,
}

impl Rows {
    /// Until `finish`, columns are the file's own indices.
    pub(super) fn new() -> Self {
        Self {
            offsets: vec![0],
            columns: Vec::new(),
            values: Vec::new(),
            width: 0,
            labels: None,
            label_lists: None,
            listed: Vec::new(),
            lines: Vec::new(),
            first_index: FirstIndex::Zero,
            index_zero: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Treats index 0 as a feature unseen in training: moves `index_zero` into a new column, past
    /// both these rows' width and the training data's.
    ///
    /// # Panics
    /// If that column does not fit in a `u32`.
    pub fn keep_index_zero(&mut self, training_width: usize) {
        if self.index_zero.is_empty() {
            return;
        }
        let column = u32::try_from(self.width.max(training_width)).expect("a width fits in u32");
        self.width = column as usize + 1;
        let mut pending = std::mem::take(&mut self.index_zero);
        self.columns.resize(self.columns.len() + pending.len(), 0);
        self.values.resize(self.columns.len(), 0.0);
        // From the last row back, each row moves up by the entries still to be placed before it.
        for row in (0..self.len()).rev() {
            let (start, end) = (self.offsets[row], self.offsets[row + 1]);
            self.offsets[row + 1] += pending.len();
            if let Some((_, value)) = pending.pop_if(|entry| entry.0 == row) {
                self.columns[end + pending.len()] = column;
                self.values[end + pending.len()] = value;
            }
            self.columns.copy_within(start..end, start + pending.len());
            self.values.copy_within(start..end, start + pending.len());
        }
    }

    pub(super) fn append(&mut self, other: Rows, lines_before: usize) {
        let entries_before = self.columns.len();
        self.offsets.extend(other.offsets[1..].iter().map(|offset| entries_before + offset));
        self.lines.extend(other.lines.iter().map(|line| lines_before + line));
        let renumbered = |one: Listed| Listed { line: lines_before + one.line, ..one };
        self.listed.extend(other.listed.into_iter().map(renumbered));
        self.columns.extend(other.columns);
        self.values.extend(other.values);
        self.width = self.width.max(other.width);
        if let Some(labels) = other.labels {
            self.labels.get_or_insert_default().extend(labels);
        }
    }

    pub(super) fn finish(mut self, first_index: Option<FirstIndex>) -> Self {
        let has_zero = self.columns.contains(&0);
        self.first_index =
            first_index.unwrap_or(if has_zero { FirstIndex::Zero } else { FirstIndex::One });
        if self.first_index == FirstIndex::One {
            if has_zero {
                self.set_index_zero_aside();
            }
            self.columns.iter_mut().for_each(|column| *column -= 1);
            self.width = self.width.saturating_sub(1);
        }
        self.columns.shrink_to_fit();
        self.values.shrink_to_fit();
        self
    }

    fn set_index_zero_aside(&mut self) {
        let mut start = 0;
        for row in 0..self.len() {
            let end = self.offsets[row + 1];
            if self.columns[start..end].first() == Some(&0) {
                self.index_zero.push((row, self.values[start]));
                start += 1;
            }
            let removed = self.index_zero.len();
            self.columns.copy_within(start..end, start - removed);
            self.values.copy_within(start..end, start - removed);
            self.offsets[row + 1] -= removed;
            start = end;
        }
        self.columns.truncate(self.offsets[self.len()]);
        self.values.truncate(self.columns.len());
    }
}
