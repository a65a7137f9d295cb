//! The rows as a kernel with `lengths` sees them.

use crate::vectors::{SparseRows, Storage, Vectors};
use crate::{Error, Examples, Result};

/// The numbers of these rows, or of every row, divided by the lengths. A single length serves every
/// column. Sparse rows may have any width, and their columns past the list stay as they are.
pub fn divided(
    examples: &Examples<'_>,
    lengths: &[f64],
    rows: Option<&[u32]>,
) -> Result<Examples<'static>> {
    let vectors = examples.vectors()?;
    let (count, width) = (rows.map_or(vectors.len(), <[u32]>::len), vectors.width());
    if ![1, width].contains(&lengths.len()) && !examples.is_sparse() {
        let listed = lengths.len();
        return Err(Error::Data(format!("the kernel has {listed} lengths for {width} columns")));
    }
    let length = |column: u32| match lengths {
        &[shared] => shared,
        _ => lengths.get(column as usize).copied().unwrap_or(1.0),
    };
    let (mut dense, mut sparse, mut entries) = (Vec::new(), SparseRows::default(), Vec::new());
    for place in 0..count {
        let row = rows.map_or(place, |rows| rows[place] as usize);
        entries.clear();
        vectors.row(row).for_each_nonzero(|at, value| entries.push((at, value / length(at))));
        if let Some((column, _)) = entries.iter().find(|entry| entry.1.is_infinite()) {
            let problem = format!("column {column} overflows when it is divided by its length");
            return Err(Error::Row { row, problem });
        }
        if vectors.is_sparse() {
            sparse.push_unordered(&mut entries);
        } else {
            dense.resize((place + 1) * width, 0.0);
            entries.iter().for_each(|&(at, value)| dense[place * width + at as usize] = value);
        }
    }
    if vectors.is_sparse() {
        return Ok(sparse.finish(width).into());
    }
    Vectors::new(Storage::Dense(dense.into()), width).map(Examples::from)
}
