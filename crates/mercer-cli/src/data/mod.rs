//! Data files as examples and labels, with the place that each row came from.

mod chunks;
mod labels;
mod layout;
mod precomputed;
mod spool;

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use mercer::{Error, Examples, Kernel};
use mercer_io::libsvm::{FirstIndex, Reader, Rows};

pub use chunks::Chunks;
pub use labels::{ClassWeights, read_weights};
pub use layout::Layout;
pub use spool::{Purpose, Spool};

use crate::interrupt;
use crate::session::Session;

pub struct Data {
    pub examples: Examples<'static>,
    pub labels: Option<Vec<f64>>,
    pub layout: Layout,
    pub origin: Origin,
}

/// A file's name, and the line of each of its rows.
pub struct Origin {
    pub name: String,
    lines: Vec<usize>,
}

impl Data {
    /// Reads a file for a kernel. Training data settles its own layout; give that for any other.
    pub fn read(
        path: &Path,
        kernel: &Kernel,
        training: Option<&Layout>,
        session: &Session,
    ) -> Result<Self> {
        let first_index = match training {
            None if kernel.is_precomputed() => Some(FirstIndex::One),
            training => training.map(|layout| layout.first_index),
        };
        let (mut rows, origin) = read_rows(path, first_index, session)?;
        let labels = rows.labels.take();
        let (examples, layout) = if kernel.is_precomputed() {
            precomputed::matrix(rows, training, &origin)?
        } else {
            if let (Some(&(row, _)), Some(training)) = (rows.index_zero.first(), training) {
                origin.warn_of_index_zero(row, session);
                rows.keep_index_zero(training.width);
            }
            if training.is_some_and(|training| training.looks_shifted(&rows)) {
                origin.warn_of_shift(session);
            }
            let Rows { offsets, columns, values, width, first_index, .. } = rows;
            origin.check_has_features(width > 0 || training.is_some())?;
            let examples = Examples::sparse(offsets, columns, values, width)?;
            origin.check_kernel(kernel, &examples)?;
            (examples, Layout { first_index, width, serial_numbers: None, may_be_wider: false })
        };
        Ok(Self { examples, labels, layout, origin })
    }

    /// The labels, which the file must have.
    pub fn labels(&self) -> Result<&[f64]> {
        let name = &self.origin.name;
        self.labels.as_deref().ok_or_else(|| {
            anyhow!("{name}: the rows have no labels; each line must start with one")
        })
    }
}

/// A file's rows just as it has them.
pub fn read_rows(
    path: &Path,
    first_index: Option<FirstIndex>,
    session: &Session,
) -> Result<(Rows, Origin)> {
    let (source, name) = session.open(path)?;
    let read = || Reader::new(source, &name)?.read_until(first_index, interrupt::is_requested);
    let rows = session.pool()?.install(read)?;
    let lines = rows.lines.clone();
    Ok((rows, Origin { name, lines }))
}

impl Origin {
    pub fn place(&self, row: usize) -> String {
        format!("{}, line {}", self.name, self.lines[row])
    }

    fn warn_of_index_zero(&self, row: usize, session: &Session) {
        session.warn(format_args!(
            "{}: the training data has no index 0, so it counts as a new feature; check that both \
             files number their features from the same index",
            self.place(row),
        ));
    }

    fn warn_of_shift(&self, session: &Session) {
        session.warn(format_args!(
            "{}: the training data counts its features from 0, but this file has no index 0 and \
             goes one past the last; check that it does not count from 1",
            self.name,
        ));
    }

    fn check_has_features(&self, has_features: bool) -> Result<()> {
        let name = &self.name;
        ensure!(
            has_features,
            "{name}: the rows have no features; expected LIBSVM text, such as `1 3:0.5 7:2`"
        );
        Ok(())
    }

    fn check_kernel(&self, kernel: &Kernel, examples: &Examples<'_>) -> Result<()> {
        // An empty matrix asks only whether the kernel is defined on these rows.
        let matrix = mercer::gram(kernel, &examples.select(&[])?, examples, &Default::default());
        matrix.map(drop).map_err(|error| self.locate(error))
    }

    /// Adds the file, and the line if there is one, to an error about these rows.
    pub fn locate(&self, error: Error) -> anyhow::Error {
        match error {
            Error::Row { row, problem } if row < self.lines.len() => {
                anyhow!("{}: {problem}", self.place(row))
            }
            Error::Data(_) | Error::Inseparable(_) | Error::Overflow => {
                anyhow!("{}: {error}", self.name)
            }
            error => error.into(),
        }
    }
}
