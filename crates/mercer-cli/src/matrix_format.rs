//! The formats that a matrix is written in, a row at a time.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use mercer::Class;
use mercer_io::Shortest;

use crate::data::Data;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Separated(char),
    Npy,
    Libsvm,
    /// LIBSVM text with each row's serial number at index 0.
    Precomputed,
    Json,
}

impl Format {
    pub fn of_path(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("npy") => Self::Npy,
            Some("svm" | "libsvm") => Self::Libsvm,
            Some("tsv") => Self::Separated('\t'),
            Some("txt") => Self::Separated(' '),
            _ => Self::Separated(','),
        }
    }

    /// The labels that this format writes, which must be numbers.
    pub fn labels(self, data: &Data) -> Result<Option<&[f64]>> {
        let Some(target) =
            data.target.as_ref().filter(|_| matches!(self, Self::Libsvm | Self::Precomputed))
        else {
            return Ok(None);
        };
        ensure!(
            target.targets() == 1,
            "{}: LIBSVM text holds one label for each row, but --label names {}; name one and \
             --ignore the others, or write .csv or .npy instead",
            data.origin.name,
            target.targets(),
        );
        let is_text = matches!(target.names.first(), Some(Class::Text(_)));
        ensure!(
            !is_text && !target.values.iter().any(|value| value.is_nan()),
            "{}: LIBSVM text needs a number as each row's label; write .csv or .npy instead",
            data.origin.name,
        );
        Ok(Some(&target.values))
    }

    /// Appends a row, which has at least one value.
    pub fn encode(
        self,
        values: &[f64],
        row: usize,
        label: Option<f64>,
        line: &mut Vec<u8>,
    ) -> io::Result<()> {
        match self {
            Self::Npy => line.extend(values.iter().flat_map(|value| value.to_le_bytes())),
            Self::Json => {
                line.extend((row > 0).then_some(b','));
                serde_json::to_writer(line, values)?;
            }
            Self::Separated(separator) => {
                values
                    .iter()
                    .try_for_each(|&value| write!(line, "{}{separator}", Shortest(value)))?;
                line.pop();
                line.push(b'\n');
            }
            Self::Libsvm | Self::Precomputed => {
                label.iter().try_for_each(|&label| write!(line, "{} ", Shortest(label)))?;
                if self == Self::Precomputed {
                    write!(line, "0:{} ", row + 1)?;
                }
                (1..)
                    .zip(values)
                    .try_for_each(|(index, &value)| write!(line, "{index}:{} ", Shortest(value)))?;
                line.pop();
                line.push(b'\n');
            }
        }
        Ok(())
    }
}

/// Version 1.0 of NumPy's format, padded so that the values start at byte 128.
pub fn npy_header(len: usize, width: usize) -> Vec<u8> {
    let fields = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({len}, {width}), }}");
    let fields = format!("{fields:117}\n");
    [b"\x93NUMPY\x01\x00", &(fields.len() as u16).to_le_bytes()[..], fields.as_bytes()].concat()
}
