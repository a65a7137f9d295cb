//! Spark's vectors, which become lists of numbers.
//!
//! One is a struct of a `type`, which is 0 for sparse and 1 for dense, and its `values`. A sparse one
//! also has its `size` and the `indices` of those values.

use parquet::errors::{ParquetError, Result};
use parquet::schema::types::SchemaDescriptor;

use super::Field;
use crate::table::{Cells, Series};

const MEMBERS: [&str; 4] = ["type", "size", "indices", "values"];

/// Makes one field of each vector's four. At most `zeros` are filled in.
pub fn with_vectors(
    fields: Vec<Field>,
    schema: &SchemaDescriptor,
    mut zeros: usize,
) -> Result<Vec<Field>> {
    let mut fields = fields.into_iter().enumerate();
    let mut joined = Vec::new();
    while let Some((at, mut field)) = fields.next() {
        if let Some(name) = vector_name(schema, at) {
            let rest = Vec::from_iter(fields.by_ref().take(3).map(|(_, field)| field.cells));
            let damaged = || ParquetError::General(format!("its vectors {name:?} are damaged"));
            field.cells = vectors(&field.cells, &rest, &mut zeros).ok_or_else(damaged)?;
            field.name = name;
        }
        joined.push(field);
    }
    Ok(joined)
}

/// Of the vector whose members start at this column, if there is one.
fn vector_name(schema: &SchemaDescriptor, at: usize) -> Option<String> {
    let columns = schema.columns().get(at..at + MEMBERS.len())?;
    let (_, path) = columns[0].path().parts().split_last()?;
    let are_members = columns.iter().zip(MEMBERS).all(|(column, member)| {
        let within = column.path().parts().strip_prefix(path).and_then(<[_]>::first);
        within.is_some_and(|name| name == member)
    });
    let depths = columns.iter().map(|column| column.max_rep_level());
    (are_members && !path.is_empty() && depths.eq([0, 0, 1, 1])).then(|| path.join("."))
}

/// `None` if the members disagree. A null vector is an empty list.
fn vectors(types: &Cells, rest: &[Cells], zeros: &mut usize) -> Option<Cells> {
    let (
        Cells::Numbers(types),
        [Cells::Numbers(sizes), Cells::Series(indices), Cells::Series(values)],
    ) = (types, rest)
    else {
        return None;
    };
    if [sizes.len(), indices.starts.len(), values.starts.len()] != [types.len(); 3] {
        return None;
    }
    let is_sparse = |row: usize| types[row] == 0.0;
    let length = |row| if is_sparse(row) { sizes[row] as usize } else { values.get(row).len() };
    let total = (0..types.len()).map(length).fold(0, usize::saturating_add);
    let mut all = Series::default();
    match zeros.checked_sub(total.saturating_sub(values.values.len())) {
        Some(left) if all.values.try_reserve_exact(total).is_ok() => *zeros = left,
        _ => {
            let kind = "sparse vectors too long to hold in full (Spark keeps them sparse with \
                        .write.format(\"libsvm\"))";
            return Some(Cells::Unreadable(kind.into()));
        }
    }
    for row in 0..types.len() {
        let start = all.values.len();
        all.starts.push(start);
        if !is_sparse(row) {
            all.values.extend(values.get(row));
            continue;
        } else if indices.get(row).len() != values.get(row).len() {
            return None;
        }
        all.values.resize(start + length(row), 0.0);
        for (&index, &value) in indices.get(row).iter().zip(values.get(row)) {
            *all.values[start..].get_mut(index as usize).filter(|_| index >= 0.0)? = value;
        }
    }
    Some(Cells::Series(all))
}
