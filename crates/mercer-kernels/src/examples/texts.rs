//! The columns of strings that `words` reads as one text.

use std::borrow::Cow;

use super::{Cells, Examples, Strings, Table};
use crate::Result;

/// At least one column.
pub struct Texts<'e>(Vec<&'e Strings>);

impl Examples<'_> {
    pub(crate) fn as_texts(&self) -> Result<Texts<'_>> {
        let columns = self.as_table().into_iter().flat_map(Table::columns);
        let strings = columns.filter_map(|column| match column.cells() {
            Cells::Strings(strings) => Some(strings),
            _ => None,
        });
        let strings: Vec<_> = strings.collect();
        Ok(Texts(if strings.is_empty() { vec![self.as_strings()?] } else { strings }))
    }
}

impl Texts<'_> {
    /// The row's strings, with a space between them.
    pub fn get(&self, row: usize) -> Cow<'_, str> {
        match self.0[..] {
            [only] => only.get(row).into(),
            _ => Vec::from_iter(self.0.iter().map(|column| column.get(row))).join(" ").into(),
        }
    }

    pub fn mean_length(&self) -> f64 {
        self.0.iter().map(|column| column.mean_length()).sum()
    }
}
