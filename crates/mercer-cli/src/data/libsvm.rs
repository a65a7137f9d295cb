//! LIBSVM text, held in memory.

use std::path::Path;

use anyhow::Result;
use mercer::{Examples, Kernel};
use mercer_io::Input;
use mercer_io::libsvm::{FirstIndex, Rows};

use super::{Data, Layout, Origin, Target, precomputed};
use crate::interrupt;
use crate::session::Session;

impl Data {
    /// Reads a file for a kernel. Training data settles its own layout; give that for any other.
    pub fn read_libsvm(
        input: Input,
        kernel: &Kernel,
        training: Option<&Layout>,
        session: &Session,
    ) -> Result<Self> {
        let first_index = match training {
            None if kernel.is_precomputed() => Some(FirstIndex::One),
            training => training.map(|layout| layout.first_index),
        };
        let (mut rows, origin) = parse(input, first_index, session)?;
        let target = rows.labels.take().map(Target::of_numbers);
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
            (examples, Layout { first_index, ..Layout::of_width(width) })
        };
        Ok(Self { target, ..Self::new(examples, layout, origin) })
    }
}

/// A file's rows just as it has them.
pub fn read_rows(
    path: &Path,
    first_index: Option<FirstIndex>,
    session: &Session,
) -> Result<(Rows, Origin)> {
    parse(session.input(path)?, first_index, session)
}

fn parse(
    input: Input,
    first_index: Option<FirstIndex>,
    session: &Session,
) -> Result<(Rows, Origin)> {
    let name = input.name().to_owned();
    let read = || input.libsvm().read_until(first_index, interrupt::is_requested);
    let rows = session.pool()?.install(read)?;
    let lines = rows.lines.clone();
    Ok((rows, Origin { name, lines }))
}

impl Origin {
    pub(super) fn warn_of_index_zero(&self, row: usize, session: &Session) {
        session.warn(format_args!(
            "{}: the training data has no index 0, so it counts as a new feature; check that both \
             files number their features from the same index",
            self.place(row),
        ));
    }

    pub(super) fn warn_of_shift(&self, session: &Session) {
        session.warn(format_args!(
            "{}: the training data counts its features from 0, but this file has no index 0 and \
             goes one past the last; check that it does not count from 1",
            self.name,
        ));
    }
}
