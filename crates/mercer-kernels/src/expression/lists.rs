//! How a kernel takes a column of lists: as vectors, or as series with their channels on some axis.

use super::{Base, Kernel};
use crate::examples::{ChannelAxis, Table};
use crate::{ColumnKind, Examples, Result};

#[doc(hidden)]
impl Kernel {
    /// The rows with each column of lists that only kernels on numbers see made one of vectors.
    pub fn with_vectors<'a>(&self, examples: &Examples<'a>) -> Result<Examples<'a>> {
        let Some(table) = examples.as_table() else { return Ok(examples.clone()) };
        let (places, mut columns) = (self.places_of_vectors(table)?, table.columns().to_vec());
        for &place in &places {
            columns[place] = table.vectors_at(place, None)?;
        }
        match places.is_empty() {
            true => Ok(examples.clone()),
            false => Table::new(table.names().to_vec(), columns).map(Into::into),
        }
    }

    fn places_of_vectors(&self, table: &Table) -> Result<Vec<usize>> {
        if table.names().is_empty() || !table.has(ColumnKind::Series) || self.is_precomputed() {
            return Ok(Vec::new());
        }
        let (readers, columns) =
            (self.resolved(table.names(), table.names().len())?.1, table.columns());
        Ok((0..columns.len()).filter(|&at| readers[at].read_vectors(columns[at].kind())).collect())
    }

    /// With `channels=first` in each `dtw` that names no axis, if its arrays seem to have that order.
    pub fn with_likely_axes(&self, examples: &Examples<'_>) -> Self {
        let mut axes = Vec::new();
        // Rows that the kernel cannot read are refused later, by its check.
        let _ = self.root.visit(examples, &mut |base, seen| {
            if let Base::Dtw { .. } = base {
                axes.push(seen.as_series()?.map(|series| series.likely_axis()));
            }
            Ok(())
        });
        let (mut kernel, mut axes) = (self.clone(), axes.into_iter());
        kernel.root.for_each_base(&mut |base| {
            if let Base::Dtw { channels, .. } = base {
                let likely = axes.next().flatten().filter(|&axis| axis == ChannelAxis::First);
                *channels = channels.or(likely);
            }
        });
        kernel
    }
}
