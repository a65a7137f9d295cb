//! A table that need not fit in memory.
//!
//! It is read once to find what each column holds, and then as often as wanted, a piece at a time.
//! A piece is a [`Table`] whose columns have the kinds that they have in the whole.

use std::sync::Arc;

use crate::table::survey::{Portion, Surveyed};
use crate::{Problem, ReadError, Table};

pub(crate) type Pieces<'a> = Box<dyn Iterator<Item = Result<Table, ReadError>> + Send + 'a>;

/// A format's reader. Each reading gives the same pieces.
pub(crate) trait Rereadable: Send + Sync {
    fn pieces(&self) -> Pieces<'_>;
}

pub struct LargeTable {
    pub(crate) name: String,
    pub(crate) source: Box<dyn Rereadable>,
    pub(crate) columns: Arc<Vec<Surveyed>>,
    pub(crate) rows: usize,
    pub(crate) notes: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

impl LargeTable {
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Read on the current rayon pool. The first has the notes and warnings of the whole.
    pub fn pieces(&self) -> impl Iterator<Item = Result<Table, ReadError>> + Send {
        let (mut pieces, mut first_row) = (self.source.pieces(), 0);
        let changed = || Err(ReadError::of(&self.name, Problem::Changed));
        std::iter::from_fn(move || {
            let mut piece = match pieces.next() {
                Some(Ok(piece)) => piece,
                None if first_row < self.rows => return Some(changed()),
                end_or_error => return end_or_error,
            };
            if first_row + piece.rows() > self.rows || piece.names().len() != self.columns.len() {
                return Some(changed());
            }
            piece.portion =
                Portion::Piece { first_row, rows: self.rows, columns: self.columns.clone() };
            (piece.notes, piece.warnings) = Default::default();
            if first_row == 0 {
                (piece.notes, piece.warnings) = (self.notes.clone(), self.warnings.clone());
            }
            if !piece.lines().is_empty() {
                piece.sort_out_unnamed();
            }
            first_row += piece.rows();
            Some(Ok(piece))
        })
    }
}
