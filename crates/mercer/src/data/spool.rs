//! Rows that are parsed once, into an unnamed temporary file, and then read in passes.

use std::collections::BTreeMap;

use mercer_io::Input;
use mercer_io::libsvm::{FirstIndex, Rows};

use super::error::{DataError, Problem, Result};
use super::host::Host;
use super::libsvm;
use super::origin::Origin;
use super::remark::Warning;
use super::store::{Store, Stored};
use super::target::whole_labels;
use crate::schema::Layout;
use crate::{Chunk, Class, Error, Examples, Kernel, Labels, Source, Task};

/// A file's rows, which are on disk.
pub struct Spool {
    store: Store,
    /// What to take from each stored column. Only the last row settles a training file's first index.
    shift: u32,
    task: Task,
    /// If the labels are classes: each one's label as it is stored, and the class with its rows' weight.
    totals: BTreeMap<i64, (Class, f64)>,
    class_weights: Option<Vec<f64>>,
    is_balanced: bool,
    /// What new rows must be like.
    pub layout: Layout,
    /// The file, for messages.
    pub origin: Origin,
    /// How many there are in all.
    pub rows: usize,
}

/// What the rows are for.
pub struct Purpose<'a> {
    /// It is checked on each part.
    pub kernel: &'a Kernel,
    /// Novelty needs no labels.
    pub task: Task,
    /// The flag to suggest when the labels are not classes.
    pub regression: &'a str,
}

/// Consecutive rows of a file.
pub struct Part<'a> {
    /// Its number in the file, from 0.
    pub first_row: usize,
    /// The rows themselves.
    pub examples: &'a Examples<'a>,
    /// One for each row, if the file has them.
    pub labels: Option<&'a [f64]>,
    /// The same.
    pub weights: Option<&'a [f64]>,
    /// It counts rows from the first of these.
    pub origin: &'a Origin,
}

impl Spool {
    /// With no rows yet. Any `classes` are stored as their places in this list.
    pub(super) fn new(name: &str, layout: Layout, task: Task, classes: &[Class]) -> Result<Self> {
        Ok(Self {
            store: Store::new()?,
            shift: 0,
            task,
            totals: (0..).zip(classes.iter().map(|class| (class.clone(), 0.0))).collect(),
            class_weights: None,
            is_balanced: false,
            layout,
            origin: Origin::named(name),
            rows: 0,
        })
    }

    /// Adds rows that have been checked.
    pub(super) fn push(&mut self, chunk: Stored<'_>) -> Result<()> {
        let classes = chunk.labels.iter().filter(|_| self.task == Task::Classification);
        for (row, label) in classes.map(|&label| label as i64).enumerate() {
            let (_, total) = self.totals.entry(label).or_insert_with(|| (label.into(), 0.0));
            *total += chunk.weights.get(row).unwrap_or(&1.0);
        }
        self.rows += chunk.examples.len();
        self.store.push(chunk)
    }

    /// Reads and checks a whole file of LIBSVM text. Training data settles its own layout; give that for any other.
    pub fn read(
        input: Input,
        purpose: &Purpose<'_>,
        training: Option<&Layout>,
        host: &dyn Host,
    ) -> Result<Self> {
        let name = input.name().to_owned();
        let first_index = training.map_or(FirstIndex::Zero, |layout| layout.schema.first_index());
        let mut chunks = input.libsvm().chunks(first_index);
        let mut spool = Self::new(&name, libsvm::layout(first_index, 0), purpose.task, &[])?;
        let (mut has_zero, mut has_warned, mut looks_shifted) = (false, false, false);
        while let Some(mut rows) = host.threads()?.install(|| chunks.next()).transpose()? {
            if host.interruption()() {
                return Err(Error::Interrupted.into());
            }
            spool.origin.lines = rows.lines.clone();
            if let (Some(&(row, _)), Some(training)) = (rows.index_zero.first(), training) {
                if !std::mem::replace(&mut has_warned, true) {
                    host.remark(spool.origin.place(row).warning(Warning::IndexZero));
                }
                rows.keep_index_zero(training.width);
            }
            has_zero |= rows.columns.contains(&0);
            looks_shifted |=
                training.is_some_and(|training| libsvm::looks_shifted(&rows, training));
            spool.add(rows, purpose)?;
        }
        spool.origin.lines.clear();
        if looks_shifted && !has_zero {
            host.remark(spool.origin.file().warning(Warning::Shifted));
        }
        if training.is_none() && spool.layout.width == 0 {
            return Err(spool.origin.fault(Problem::NoFeatures));
        } else if training.is_none() && !has_zero {
            spool.shift = 1;
            spool.layout = libsvm::layout(FirstIndex::One, spool.layout.width - 1);
        }
        Ok(spool)
    }

    fn add(&mut self, rows: Rows, purpose: &Purpose<'_>) -> Result<()> {
        let Rows { offsets, columns, values, width, labels, lines, .. } = rows;
        self.layout.width = self.layout.width.max(width);
        let origin = Origin { lines, ..Origin::named(&self.origin.name) };
        let examples = &Examples::sparse(offsets, columns, values, width)?;
        origin.check_kernel(purpose.kernel, examples)?;
        match (&labels, purpose.task) {
            (Some(labels), Task::Classification) => {
                whole_labels(labels.iter().copied(), &origin, purpose.regression)?;
            }
            (None, Task::Classification | Task::Regression) => {
                return Err(origin.fault(Problem::UnlabelledLines));
            }
            _ => {}
        }
        let labels = labels.as_deref().unwrap_or_default();
        self.push(Stored { examples, labels, weights: &[], lines: &origin.lines })?;
        let classes = Labels::numbered(self.classes(), Vec::new());
        let remedy = purpose.regression.into();
        classes.map(drop).map_err(|cause| self.origin.fault(Problem::Classes { cause, remedy }))
    }

    fn classes(&self) -> Vec<Class> {
        self.totals.values().map(|(class, _)| class.clone()).collect()
    }

    /// A label for each class, whose weight is that of its rows.
    pub fn class_totals(&self) -> Result<Labels, Error> {
        let totals: Vec<f64> = self.totals.values().map(|&(_, total)| total).collect();
        Labels::numbered(self.classes(), (0..totals.len() as u32).collect())?.weighted(totals)
    }

    /// The labels' standard deviation, as [`Labels::spread`] gives it.
    pub(super) fn spread(&self) -> Result<f64, Error> {
        let failure = std::cell::Cell::new(None);
        let spread = Labels::spread_of(&|visit| {
            let outcome = self.each(|Part { labels, weights, .. }| {
                let rows = labels.unwrap_or_default().iter().enumerate();
                rows.for_each(|(row, &label)| visit(label, weights.map_or(1.0, |all| all[row])));
                Ok::<(), Error>(())
            });
            failure.set(failure.take().or(outcome.err()));
        });
        failure.take().map_or(Ok(spread), Err)
    }

    /// Adds the file, and the line if there is one, to an error about these rows.
    pub fn locate(&self, error: Error) -> DataError {
        let Error::Row { row, problem } = error else { return self.origin.locate(error) };
        let mut place = self.origin.place(row);
        let search = self.each(|Part { first_row, examples, origin, .. }| {
            if (first_row..first_row + examples.len()).contains(&row) {
                place = origin.place(row - first_row);
            }
            Ok::<(), Error>(())
        });
        search.map_or_else(DataError::from, |()| place.fault(Problem::InRow(problem)))
    }

    /// One weight for each class, and whether they were chosen to balance the classes.
    pub fn weigh_classes(&mut self, weights: Vec<f64>, is_balanced: bool) {
        self.class_weights = Some(weights);
        self.is_balanced = is_balanced;
    }

    /// Gives `visit` each part in turn.
    pub fn each<E: From<Error>>(
        &self,
        mut visit: impl FnMut(Part<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut origin, mut first_row) = (Origin::named(&self.origin.name), 0);
        self.store.each(self.shift, &mut |Stored { examples, labels, weights, lines }| {
            lines.clone_into(&mut origin.lines);
            origin.first_row = first_row;
            let [labels, weights] = [labels, weights].map(|all| (!all.is_empty()).then_some(all));
            visit(Part { first_row, examples, labels, weights, origin: &origin })?;
            first_row += examples.len();
            Ok(())
        })
    }
}

impl Source for Spool {
    fn read(&self, visit: &mut dyn FnMut(&Chunk<'_>) -> crate::Result<()>) -> crate::Result<()> {
        let classes = Vec::from_iter(self.totals.keys().copied());
        let place = |&label: &f64| classes.partition_point(|&class| class < label as i64) as u32;
        self.each(|Part { first_row, examples, labels, weights, .. }| {
            let chunk = Chunk::new(first_row, examples);
            let labels = labels.unwrap_or_default();
            let mut labels = match self.task {
                Task::Classification => {
                    Labels::numbered(self.classes(), labels.iter().map(place).collect())?
                }
                Task::Regression => Labels::values(labels)?,
                _ => return visit(&chunk),
            };
            if let Some(weights) = weights {
                labels = labels.weighted(weights)?;
            }
            if let Some(weights) = &self.class_weights {
                labels = match self.is_balanced {
                    true => labels.balanced_by(weights.clone())?,
                    false => labels.class_weighted(weights.clone())?,
                };
            }
            visit(&chunk.labelled(&labels)?)
        })
    }
}
