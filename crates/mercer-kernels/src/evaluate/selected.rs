//! A similarity that sees only some of the columns, or sees them divided by lengths.

use super::{Evaluator, Packed, Profile, Real, pack_in_both_precisions};
use crate::expression::{Selector, divided, view};
use crate::{Error, Examples, Result};

/// What becomes of rows before the similarity sees them.
pub enum Lens {
    Columns(Vec<Selector>),
    Lengths(Vec<f64>),
}

impl Lens {
    /// These rows, or all.
    pub fn show(&self, examples: &Examples<'_>, rows: Option<&[u32]>) -> Result<Examples<'static>> {
        match self {
            Self::Columns(columns) => view(examples, columns, rows),
            Self::Lengths(lengths) => divided(examples, lengths, rows),
        }
    }
}

pub struct Selected<'a> {
    /// Bound to `seen`.
    pub inner: Box<dyn Evaluator + 'a>,
    pub lens: Lens,
    pub sources: Examples<'a>,
    /// The sources, through the lens.
    pub seen: Examples<'static>,
}

impl Selected<'_> {
    /// Runs `task` on some rows through the lens, and on the numbers that the rows have there.
    fn with_view<R>(
        &self,
        examples: &Examples<'_>,
        rows: &[u32],
        task: impl FnOnce(&Examples<'static>, &[u32]) -> Result<R>,
    ) -> Result<R> {
        if examples.is(&self.sources) {
            return task(&self.seen, rows);
        }
        let places: Vec<u32> = (0..rows.len() as u32).collect();
        let renumber =
            |error: Error| error.among(&Vec::from_iter(rows.iter().map(|&row| row as usize)));
        task(&self.lens.show(examples, Some(rows))?, &places).map_err(renumber)
    }

    fn pack<'s, T: Real>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, T> {
        self.with_view(targets, rows, |seen, rows| T::pack(&*self.inner, seen, rows))
    }
}

impl Evaluator for Selected<'_> {
    fn profile(&self) -> Profile {
        self.inner.profile()
    }

    fn diagonal(&self, examples: &Examples<'_>, row: u32) -> Result<f64> {
        self.with_view(examples, &[row], |seen, rows| self.inner.diagonal(seen, rows[0]))
    }

    pack_in_both_precisions!();
}
