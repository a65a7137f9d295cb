//! Columns of numbers that are nearly all zeros, and are filled in only when asked for.

use super::{Cells, Table};
use crate::limits::{FREE_CELLS, most_filled_cells};
use crate::{Problem, ReadError};

pub(crate) struct Sparse {
    pub len: usize,
    /// The rows that have a value, in order, and those values.
    pub entries: Vec<(usize, f64)>,
}

impl Sparse {
    pub fn filled(&self) -> Vec<f64> {
        let mut numbers = vec![0.0; self.len];
        self.entries.iter().for_each(|&(row, value)| numbers[row] = value);
        numbers
    }
}

impl Table {
    /// These columns as compressed sparse rows: offsets, indices and values. `None` unless all are
    /// sparse, with no value that is missing or infinite.
    pub fn sparse_rows(&self, columns: &[usize]) -> Option<(Vec<usize>, Vec<u32>, Vec<f64>)> {
        let columns = columns.iter().map(|&at| self.sparse(at)).collect::<Option<Vec<_>>>()?;
        let entries = || columns.iter().flat_map(|column| &column.entries);
        let codes = self.missing_codes();
        let is_plain = |value: &f64| value.is_finite() && !codes.contains(value);
        if !is_plain(&0.0) || !entries().all(|(_, value)| is_plain(value)) {
            return None;
        }
        let mut offsets = vec![0; self.rows + 1];
        entries().for_each(|(row, _)| offsets[row + 1] += 1);
        (0..self.rows).for_each(|row| offsets[row + 1] += offsets[row]);
        let (mut next, len) = (offsets.clone(), offsets[self.rows]);
        let (mut indices, mut values) = (vec![0; len], vec![0.0; len]);
        for (column, index) in columns.iter().zip(0..) {
            for &(row, value) in &column.entries {
                (indices[next[row]], values[next[row]]) = (index, value);
                next[row] += 1;
            }
        }
        Some((offsets, indices, values))
    }

    /// Refuses to fill in these columns if that would take too much memory.
    pub fn check_filling(&self, columns: &[usize]) -> Result<(), ReadError> {
        let sparse = || columns.iter().filter_map(|&at| self.sparse(at));
        let entries: usize = sparse().map(|column| column.entries.len()).sum();
        let zeros = sparse().count().saturating_mul(self.rows) - entries;
        match zeros <= most_filled_cells(entries, FREE_CELLS) {
            true => Ok(()),
            false => Err(ReadError::of(&self.name, Problem::ManyZeros)),
        }
    }

    fn sparse(&self, column: usize) -> Option<&Sparse> {
        match &self.columns[column] {
            Cells::Sparse(sparse) => Some(sparse),
            _ => None,
        }
    }
}
