//! LIBSVM text, held in memory.

use std::path::Path;

use mercer_io::Input;
use mercer_io::libsvm::{FirstIndex, LabelLists, Labelling, Rows};

use super::error::{Problem, Result};
use super::host::Host;
use super::origin::Origin;
use super::remark::Warning;
use super::request::Request;
use super::target::Target;
use super::{Data, precomputed};
use crate::schema::{Format, Layout, Role, Schema};
use crate::{Examples, Kernel};

#[doc(hidden)]
impl Data {
    /// Reads a file for a kernel. Training data settles its own layout; give that for any other.
    pub fn read_libsvm(
        input: Input,
        kernel: &Kernel,
        training: Option<&Layout>,
        host: &dyn Host,
    ) -> Result<Self> {
        Self::read_with_lists(input, kernel, training, Labelling::One, host).map(|both| both.0)
    }

    /// Also gives the rows' lists of labels, if they have those in place of a target.
    pub(super) fn read_with_lists(
        input: Input,
        kernel: &Kernel,
        training: Option<&Layout>,
        labelling: Labelling,
        host: &dyn Host,
    ) -> Result<(Self, Option<LabelLists>)> {
        let first_index = match training {
            None if kernel.is_precomputed() => Some(FirstIndex::One),
            training => training.map(|layout| layout.schema.first_index()),
        };
        let (mut rows, origin) = parse(input, first_index, labelling, host)?;
        let lists = rows.label_lists.take();
        let target = rows.labels.take().map(Target::of_numbers);
        if kernel.is_precomputed() {
            let (examples, layout) = precomputed::matrix(rows, training, &origin)?;
            return Ok((Self { target, ..Self::new(examples, layout, origin) }, lists));
        }
        if let (Some(&(row, _)), Some(training)) = (rows.index_zero.first(), training) {
            host.remark(origin.place(row).warning(Warning::IndexZero));
            rows.keep_index_zero(training.width);
        }
        if training.is_some_and(|training| looks_shifted(&rows, training)) {
            host.remark(origin.file().warning(Warning::Shifted));
        }
        let Rows { offsets, columns, values, width, first_index, .. } = rows;
        if width == 0 && training.is_none() {
            return Err(origin.fault(Problem::NoFeatures));
        }
        let examples = Examples::sparse(offsets, columns, values, width)?;
        Ok((Self { target, ..Self::new(examples, layout(first_index, width), origin) }, lists))
    }

    /// Obeys the numbers that mark a missing value. Only a label can be missing, unless the rows are
    /// for a model of a table.
    pub(super) fn mark_missing(&mut self, request: &Request<'_>) -> Result<()> {
        let schema = &mut self.layout.schema;
        schema.missing = request.markers().missing;
        let codes = schema.missing_codes(Role::Numbers);
        if codes.is_empty() {
            return Ok(());
        }
        for label in self.target.iter_mut().flat_map(|target| &mut target.values) {
            *label = if codes.contains(label) { f64::NAN } else { *label };
        }
        let mut layout = request.training.unwrap_or(&self.layout).clone();
        layout.schema.missing.clone_from(&self.layout.schema.missing);
        self.examples =
            layout.conform(&self.examples).map_err(|error| self.origin.locate(error))?;
        Ok(())
    }
}

/// A file's rows just as it has them.
pub fn read_rows(
    path: &Path,
    first_index: Option<FirstIndex>,
    host: &dyn Host,
) -> Result<(Rows, Origin)> {
    parse(host.file(path)?, first_index, Labelling::One, host)
}

fn parse(
    input: Input,
    first_index: Option<FirstIndex>,
    labelling: Labelling,
    host: &dyn Host,
) -> Result<(Rows, Origin)> {
    let name = input.name().to_owned();
    let is_interrupted = host.interruption();
    let reader = input.libsvm().labelling(labelling);
    let rows = host.threads()?.install(|| reader.read_until(first_index, is_interrupted))?;
    let lines = rows.lines.clone();
    Ok((rows, Origin { name, lines, first_row: 0 }))
}

pub fn layout(first_index: FirstIndex, width: usize) -> Layout {
    let counts_from_zero = first_index == FirstIndex::Zero;
    Layout::new(Schema { counts_from_zero, ..Schema::of_format(Format::Libsvm) }, width)
}

/// Whether rows that were read as counting from 0 seem to count from 1.
pub fn looks_shifted(rows: &Rows, training: &Layout) -> bool {
    training.schema.counts_from_zero
        && rows.width == training.width + 1
        && !rows.columns.contains(&0)
}
