//! A kernel matrix in LIBSVM text.
//!
//! In LIBSVM's layout, index 0 holds a training row's serial number, and index j holds a row's
//! similarity to the training row whose serial number is j. So the training file may be any of the
//! rows of a larger matrix, in any order. A plain matrix has its columns in the training rows' order.

use anyhow::{Context, Result, bail, ensure};
use mercer::Examples;
use mercer_io::libsvm::{FirstIndex, Rows};

use super::{Layout, Origin};

/// A column for each training row. Training `rows` were read with a first index of 1.
pub fn matrix(
    rows: Rows,
    training: Option<&Layout>,
    origin: &Origin,
) -> Result<(Examples<'static>, Layout)> {
    let layout = training.cloned().map_or_else(|| training_layout(&rows, origin), Ok)?;
    // Training rows that turn out to count from 0 have their first column set aside.
    let shift = usize::from(layout.first_index != rows.first_index);
    let (name, given) = (&origin.name, rows.width + shift);
    let needed =
        layout.serial_numbers.iter().flatten().max().map_or(layout.width, |&last| last as usize);
    ensure!(
        given == needed || (given > needed && (layout.may_be_wider || !rows.index_zero.is_empty())),
        "{name}: a precomputed kernel needs a column for each of the {needed} training rows, but the matrix has {given}",
    );
    let column_of =
        |at: usize| layout.serial_numbers.as_ref().map_or(at, |numbers| numbers[at] as usize - 1);
    let mut matrix = Vec::new();
    matrix.try_reserve_exact(rows.len().saturating_mul(layout.width)).ok().with_context(|| {
        format!(
            "{name}: a matrix of {} × {} values does not fit in memory",
            rows.len(),
            layout.width
        )
    })?;
    for ends in rows.offsets.windows(2) {
        let (columns, values) = (&rows.columns[ends[0]..ends[1]], &rows.values[ends[0]..ends[1]]);
        let value = |column: usize| match columns.get(column) {
            Some(&found) if found as usize == column => values[column],
            _ => columns.binary_search(&(column as u32)).map_or(0.0, |at| values[at]),
        };
        matrix.extend(
            (0..layout.width).map(|at| column_of(at).checked_sub(shift).map_or(0.0, value)),
        );
    }
    if shift == 1 {
        rows.index_zero.iter().for_each(|&(row, value)| matrix[row * layout.width] = value);
    }
    Ok((Examples::dense(matrix, layout.width)?, layout))
}

fn training_layout(rows: &Rows, origin: &Origin) -> Result<Layout> {
    let plain = |first_index| Ok(Layout { first_index, ..Layout::of_width(rows.len()) });
    if rows.index_zero.is_empty() {
        return plain(FirstIndex::One);
    } else if rows.width + 1 == rows.len() {
        return plain(FirstIndex::Zero);
    }
    let serial_number = |row: usize| match rows.index_zero.get(row) {
        Some(&(at, number))
            if at == row
                && number.fract() == 0.0
                && (1.0..=rows.width as f64).contains(&number) =>
        {
            Ok(number as u32)
        }
        _ => bail!(
            "{}: index 0 must hold the row's serial number, a whole number from 1 to {}",
            origin.place(row),
            rows.width,
        ),
    };
    let numbers = (0..rows.len()).map(serial_number).collect::<Result<Vec<_>>>()?;
    let in_order = numbers.iter().copied().eq(1..=rows.len() as u32);
    let serial_numbers = (!in_order).then_some(numbers);
    Ok(Layout { serial_numbers, may_be_wider: true, ..Layout::of_width(rows.len()) })
}
