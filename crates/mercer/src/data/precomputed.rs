//! A kernel matrix in LIBSVM text.
//!
//! In LIBSVM's layout, index 0 holds a training row's serial number, and index j holds a row's
//! similarity to the training row whose serial number is j. So the training file may be any of the
//! rows of a larger matrix, in any order. A plain matrix has its columns in the training rows' order.

use mercer_io::libsvm::{FirstIndex, Rows};

use super::error::{Problem, Result};
use super::libsvm;
use super::origin::Origin;
use crate::Examples;
use crate::schema::{Format, Layout};

/// A column for each training row. Training `rows` were read with a first index of 1.
pub fn matrix(
    rows: Rows,
    training: Option<&Layout>,
    origin: &Origin,
) -> Result<(Examples<'static>, Layout)> {
    let mut layout = training.cloned().map_or_else(|| training_layout(&rows, origin), Ok)?;
    layout.schema.format = Some(Format::Libsvm);
    // Training rows that turn out to count from 0 have their first column set aside.
    let shift = usize::from(layout.schema.first_index() != rows.first_index);
    let serial_numbers = layout.schema.serial_numbers.as_ref();
    let found = rows.width + shift;
    let needed =
        serial_numbers.into_iter().flatten().max().map_or(layout.width, |&last| last as usize);
    let may_be_wider = layout.may_be_wider || !rows.index_zero.is_empty();
    if found < needed || (found > needed && !may_be_wider) {
        return Err(origin.fault(Problem::MatrixWidth { needed, found, may_name_others: false }));
    }
    let column_of = |at: usize| serial_numbers.map_or(at, |numbers| numbers[at] as usize - 1);
    let mut matrix = Vec::new();
    if matrix.try_reserve_exact(rows.len().saturating_mul(layout.width)).is_err() {
        return Err(origin.fault(Problem::LargeMatrix { rows: rows.len(), width: layout.width }));
    }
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
    let plain = |first_index| Ok(libsvm::layout(first_index, rows.len()));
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
        _ => Err(origin.place(row).fault(Problem::SerialNumber(rows.width))),
    };
    let numbers = (0..rows.len()).map(serial_number).collect::<Result<Vec<_>>>()?;
    let in_order = numbers.iter().copied().eq(1..=rows.len() as u32);
    let mut layout = libsvm::layout(FirstIndex::One, rows.len());
    layout.schema.serial_numbers = (!in_order).then_some(numbers);
    Ok(Layout { may_be_wider: true, ..layout })
}
