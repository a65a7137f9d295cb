//! From the rows as they are written to a table's columns.

use super::attribute::Attribute;
use super::{Arff, Reader};
use crate::table::{Cells, Sparse};
use crate::{Problem, ReadError, Table, is_missing};

/// Numbers stay sparse if filling them in would take more zeros than this, and than so many for
/// each value. Smaller tables are the same as their dense form in every way.
const FEW_ZEROS: usize = 1 << 24;
const FEW_ZEROS_PER_VALUE: usize = 9;

enum Column {
    Dense(Vec<f64>),
    Sparse(Sparse),
}

impl Reader {
    /// At most `room` cells are filled in. A level counts as many as its text would fill.
    pub(super) fn into_arff(mut self, name: &str, room: usize) -> Result<Arff, ReadError> {
        let too_large = || ReadError::of(name, Problem::ManyZeros);
        let columns = self.take_columns(room).ok_or_else(too_large)?;
        let mut literal_levels = Vec::<String>::new();
        let mut text_room = room.saturating_mul(size_of::<f64>());
        for (attribute, column) in self.attributes.iter().zip(&columns) {
            let Column::Dense(numbers) = column else { continue };
            for level in attribute.levels_in(numbers).filter(|level| !level.is_empty()) {
                text_room = text_room.checked_sub(level.len()).ok_or_else(too_large)?;
                if is_missing(level) && !literal_levels.iter().any(|known| known == level) {
                    literal_levels.push(level.into());
                }
            }
        }
        let cells = self.attributes.iter().zip(columns).map(|(attribute, column)| match column {
            Column::Dense(numbers) => attribute.cells(numbers),
            Column::Sparse(sparse) => Cells::Sparse(sparse),
        });
        let names = self.attributes.iter().map(|attribute| attribute.name.clone()).collect();
        let lines = self.rows.iter().map(|row| row.line).collect();
        let mut table = Table::new(name, Some(names), cells.collect(), lines)?;
        let has_weights = self.rows.iter().any(|row| row.weight.is_some());
        table.notes.extend(has_weights.then(|| "its rows have weights".into()));
        let weights = has_weights.then(|| self.rows.iter().map(|row| row.weight.unwrap_or(1.0)));
        let labels =
            self.labels.filter(|count| (1..self.attributes.len()).contains(&count.unsigned_abs()));
        Ok(Arff { table, weights: weights.map(Iterator::collect), literal_levels, labels })
    }

    /// `None` if the dense ones need more room.
    fn take_columns(&mut self, room: usize) -> Option<Vec<Column>> {
        let (len, values) = (self.rows.len(), std::mem::take(&mut self.values));
        let zeros = len.saturating_mul(self.attributes.len()) - values.len();
        let is_wide = zeros > FEW_ZEROS.max(FEW_ZEROS_PER_VALUE * values.len());
        let is_sparse = |attribute: &Attribute| is_wide && attribute.is_numeric();
        let dense = self.attributes.iter().filter(|attribute| !is_sparse(attribute)).count();
        if len.saturating_mul(dense).saturating_sub(values.len()) > room {
            return None;
        }
        let column = |attribute| match is_sparse(attribute) {
            true => Column::Sparse(Sparse { len, entries: Vec::new() }),
            false => Column::Dense(vec![0.0; len]),
        };
        let mut columns = Vec::from_iter(self.attributes.iter().map(column));
        let mut values = values.into_iter();
        let mut indices = self.indices.iter();
        for (at, row) in self.rows.iter().enumerate() {
            if let Some(len) = row.sparse_len {
                for (&index, value) in indices.by_ref().take(len).zip(&mut values) {
                    columns[index as usize].set(at, value);
                }
            } else {
                for (column, value) in columns.iter_mut().zip(&mut values) {
                    column.set(at, value);
                }
            }
        }
        Some(columns)
    }
}

impl Column {
    fn set(&mut self, row: usize, value: f64) {
        match self {
            Self::Dense(numbers) => numbers[row] = value,
            Self::Sparse(sparse) => sparse.entries.extend((value != 0.0).then_some((row, value))),
        }
    }
}
