//! Cells with two axes, which Parquet keeps as lists of lists, or as flat lists that Arrow calls tensors.

use serde::Deserialize;

use crate::table::{Cells, Series};

/// The shape of each cell of one of Arrow's `fixed_shape_tensor` columns.
#[derive(Clone, Copy, PartialEq)]
pub struct Tensor {
    axes: usize,
    /// The size of the last axis, as it is stored.
    width: usize,
    /// Whether its axes are stored in another order than they are meant in.
    is_permuted: bool,
}

impl Tensor {
    pub fn parse(json: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Description {
            shape: Vec<usize>,
            permutation: Option<Vec<usize>>,
        }
        let Description { shape, permutation } = serde_json::from_slice(json).ok()?;
        let width = shape.last().map_or(1, |&size| size.max(1));
        let is_permuted = permutation.is_some_and(|order| !order.is_sorted());
        Some(Self { axes: shape.len(), width, is_permuted })
    }

    /// Gives the flat lists their shape.
    pub fn fold(self, mut series: Series) -> Cells {
        let rows = series.starts.len();
        if self.axes > 2 {
            return Cells::Unreadable(format!("tensors with {} axes", self.axes));
        } else if (0..rows).any(|row| !series.get(row).len().is_multiple_of(self.width)) {
            return Cells::Unreadable("tensors that do not have their declared shape".into());
        } else if self.axes < 2 {
            return Cells::Series(series);
        }
        for row in 0..rows {
            let lines = series.get(row).len() / self.width;
            series.shapes.push(shape(if self.is_permuted { lines } else { self.width }));
            if self.is_permuted {
                let stored = series.get(row).to_vec();
                let meant = &mut series.values[series.starts[row]..];
                for (at, value) in stored.into_iter().enumerate() {
                    meant[at % self.width * lines + at / self.width] = value;
                }
            }
        }
        Cells::Series(series)
    }
}

/// Gives lists of lists their shape, from the row and the length of each inner list. The rows are
/// counted from `first_row` in a message.
pub fn fold_nested(mut series: Series, lines: &[(usize, usize)], first_row: usize) -> Cells {
    for own in lines.chunk_by(|one, next| one.0 == next.0) {
        let (row, width) = own[0];
        if own.iter().any(|&(_, length)| length != width) {
            let row = first_row + row;
            return Cells::Unreadable(format!(
                "lists of lists of unequal lengths, as in row {row}"
            ));
        }
        series.shapes.push(shape(width));
    }
    Cells::Series(series)
}

/// Of an array whose last axis has this size. Only the kernel says which axis holds its channels.
fn shape(width: usize) -> (usize, bool) {
    if width == 0 { Series::FLAT } else { (width, false) }
}
