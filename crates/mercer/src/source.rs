//! Rows that come a chunk at a time, so that they need not all fit in memory.

use crate::{Error, Examples, Labels, Result};

/// Rows that can be read in chunks, any number of times.
///
/// [`Examples`] are a source of one chunk, and so is a pair `(&Examples, &Labels)`.
pub trait Source: Sync {
    /// Gives `visit` each chunk in order, and stops at the first error. Every reading must give the
    /// same rows, though it may cut them differently.
    fn read(&self, visit: &mut dyn FnMut(&Chunk<'_>) -> Result<()>) -> Result<()>;
}

/// Consecutive rows of a [`Source`]. Sparse chunks may differ in width, and each chunk's labels may
/// list their own classes.
#[derive(Clone, Debug)]
pub struct Chunk<'a> {
    pub(crate) first_row: usize,
    pub(crate) examples: &'a Examples<'a>,
    pub(crate) labels: Option<&'a Labels>,
}

impl<'a> Chunk<'a> {
    /// The rows that follow the source's first `first_row`.
    pub fn new(first_row: usize, examples: &'a Examples<'a>) -> Self {
        Self { first_row, examples, labels: None }
    }

    /// Gives the rows labels and weights. For weights alone, start from [`Labels::none`].
    pub fn labelled(self, labels: &'a Labels) -> Result<Self> {
        labels.check_len(self.examples.len())?;
        Ok(Self { labels: Some(labels), ..self })
    }

    /// The number in the whole source of this chunk's first row.
    pub fn first_row(&self) -> usize {
        self.first_row
    }

    /// The rows themselves.
    pub fn examples(&self) -> &'a Examples<'a> {
        self.examples
    }

    /// Their labels and weights, if they were given any.
    pub fn labels(&self) -> Option<&'a Labels> {
        self.labels
    }

    /// A row's own weight, without its class's.
    pub(crate) fn row_weight(&self, row: usize) -> f64 {
        self.labels.map_or(1.0, |labels| labels.row_weight(row))
    }

    /// Makes an error about one of this chunk's rows name it by its number in the source.
    pub(crate) fn locate(&self, error: Error) -> Error {
        match error {
            Error::Row { row, problem } => Error::Row { row: self.first_row + row, problem },
            other => other,
        }
    }
}

impl Source for Examples<'_> {
    fn read(&self, visit: &mut dyn FnMut(&Chunk<'_>) -> Result<()>) -> Result<()> {
        visit(&Chunk::new(0, self))
    }
}

impl Source for (&Examples<'_>, &Labels) {
    fn read(&self, visit: &mut dyn FnMut(&Chunk<'_>) -> Result<()>) -> Result<()> {
        visit(&Chunk::new(0, self.0).labelled(self.1)?)
    }
}
