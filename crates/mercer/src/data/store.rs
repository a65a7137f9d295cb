//! Chunks of rows in an unnamed temporary file.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::sync::{Mutex, PoisonError};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use mercer_kernels::examples::Form;
use mercer_kernels::vectors::Storage;

use super::error::{DataError, Problem, Result};
use crate::questions::{decode, encode};
use crate::{Error, Examples};

pub struct Store {
    file: Mutex<File>,
    shapes: Vec<Shape>,
}

/// A chunk. Each of its lists has an item for every row, or is empty.
pub struct Stored<'a> {
    pub examples: &'a Examples<'a>,
    pub labels: &'a [f64],
    pub weights: &'a [f64],
    pub lines: &'a [usize],
}

struct Shape {
    rows: usize,
    width: usize,
    values: Values,
    labels: usize,
    weights: usize,
    lines: usize,
}

#[derive(Clone, Copy)]
enum Values {
    Dense,
    /// So many entries.
    Sparse(usize),
    /// Rows of another form, as a message of so many bytes.
    Encoded(usize),
}

impl Store {
    pub fn new() -> Result<Self> {
        Ok(Self { file: Mutex::new(tempfile::tempfile().map_err(no_room)?), shapes: Vec::new() })
    }

    pub fn push(&mut self, Stored { examples, labels, weights, lines }: Stored<'_>) -> Result<()> {
        let file = self.file.get_mut().unwrap_or_else(PoisonError::into_inner);
        let mut write = |parts: &[&[u8]]| {
            parts.iter().try_for_each(|part| file.write_all(part)).map_err(no_room)
        };
        let storage = match examples.form() {
            Form::Vectors(vectors) => Some(vectors.storage()),
            _ => None,
        };
        let values = match storage {
            Some(Storage::Dense(values)) => write(&[cast_slice(values)]).map(|()| Values::Dense)?,
            Some(Storage::Sparse { starts, columns, values }) => {
                write(&[cast_slice(starts), cast_slice(columns), cast_slice(values)])?;
                Values::Sparse(values.len())
            }
            _ => {
                let message = encode(examples)?;
                write(&[&message]).map(|()| Values::Encoded(message.len()))?
            }
        };
        write(&[cast_slice(labels), cast_slice(weights), cast_slice(lines)])?;
        let (labels, weights, lines) = (labels.len(), weights.len(), lines.len());
        let (rows, width) = (examples.len(), examples.width());
        self.shapes.push(Shape { rows, width, values, labels, weights, lines });
        Ok(())
    }

    /// Gives `visit` each chunk in turn, with `shift` taken from each column of sparse rows.
    pub fn each<E: From<Error>>(
        &self,
        shift: u32,
        visit: &mut dyn FnMut(Stored<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let file = &mut *self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.rewind().map_err(unreadable)?;
        let (mut starts, mut columns, mut values) = (Vec::new(), Vec::<u32>::new(), Vec::new());
        let (mut message, mut labels, mut weights, mut lines) = Default::default();
        for shape in &self.shapes {
            let examples = &match shape.values {
                Values::Dense => Examples::dense(
                    read(file, &mut values, shape.rows * shape.width)?,
                    shape.width,
                )?,
                Values::Sparse(entries) => {
                    let starts = read(file, &mut starts, shape.rows + 1)?;
                    read(file, &mut columns, entries)?;
                    columns.iter_mut().for_each(|column| *column -= shift);
                    let width = shape.width.saturating_sub(shift as usize);
                    Examples::sparse(starts, &columns, read(file, &mut values, entries)?, width)?
                }
                Values::Encoded(bytes) => {
                    decode::<Examples<'static>>(read(file, &mut message, bytes)?)?
                }
            };
            visit(Stored {
                examples,
                labels: read(file, &mut labels, shape.labels)?,
                weights: read(file, &mut weights, shape.weights)?,
                lines: read(file, &mut lines, shape.lines)?,
            })?;
        }
        Ok(())
    }
}

/// The next `len` items of a temporary file.
pub fn read<'b, T: Pod>(
    file: &mut File,
    buffer: &'b mut Vec<T>,
    len: usize,
) -> crate::Result<&'b [T]> {
    buffer.resize(len, T::zeroed());
    file.read_exact(cast_slice_mut(buffer)).map_err(unreadable)?;
    Ok(buffer)
}

pub fn unreadable(cause: io::Error) -> Error {
    Error::Io { path: std::env::temp_dir(), cause }
}

pub fn no_room(cause: io::Error) -> DataError {
    DataError::new(None, Problem::NoRoom { directory: std::env::temp_dir(), cause })
}
