//! The weights of a large table's rows, a piece at a time.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::Path;

use bytemuck::cast_slice;

use crate::data::Data;
use crate::data::error::Result;
use crate::data::host::Host;
use crate::data::origin::Origin;
use crate::data::store::{self, no_room, unreadable};
use crate::data::weights::{check_count, read_in_parts};

/// Those of `--weights`, if it was given, in a temporary file.
pub struct Weights(Option<File>);

impl Weights {
    pub fn read(path: Option<&Path>, rows: usize, data: &Origin, host: &dyn Host) -> Result<Self> {
        let Some(path) = path else { return Ok(Self(None)) };
        let (mut file, mut count) = (tempfile::tempfile().map_err(no_room)?, 0);
        let name = read_in_parts(path, host, &mut |weights| {
            count += weights.len();
            file.write_all(cast_slice(weights)).map_err(no_room)
        })?;
        check_count(name, count, rows, data).map(|()| Self(Some(file)))
    }

    /// The pieces come in order. A row whose label is missing has none.
    pub fn of(&mut self, piece: &mut Data) -> Result<Vec<f64>> {
        let rows = piece.examples.len();
        let mut weights = piece.weights.take().unwrap_or_else(|| vec![1.0; rows]);
        if let Some(file) = &mut self.0 {
            if piece.origin.first_row == 0 {
                file.rewind().map_err(unreadable)?;
            }
            store::read(file, &mut weights, rows)?;
        }
        let labelled = weights.iter_mut().zip(&piece.target()?.values);
        labelled.filter(|(_, label)| label.is_nan()).for_each(|(weight, _)| *weight = 0.0);
        Ok(weights)
    }
}
