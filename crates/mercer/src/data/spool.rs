//! LIBSVM text that is parsed once, into an unnamed temporary file, and then read in passes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::sync::{Mutex, PoisonError};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use mercer_io::Input;
use mercer_io::libsvm::{FirstIndex, Rows};

use super::error::{DataError, Problem, Result};
use super::host::Host;
use super::libsvm;
use super::origin::Origin;
use super::remark::Warning;
use super::target::whole_labels;
use crate::schema::Layout;
use crate::{Chunk, Class, Error, Examples, Kernel, Labels, Source, Task};

/// A file's rows, which are on disk.
pub struct Spool {
    file: Mutex<File>,
    /// Each chunk's rows, values and width.
    shapes: Vec<(usize, usize, usize)>,
    /// What to take from each stored column. Only the last row settles a training file's first index.
    shift: u32,
    has_labels: bool,
    task: Task,
    /// The rows of each class, if the labels are classes.
    counts: BTreeMap<i64, usize>,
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
    /// It counts rows from the first of these.
    pub origin: &'a Origin,
}

impl Spool {
    /// Reads and checks a whole file. Training data settles its own layout; give that for any other.
    pub fn read(
        input: Input,
        purpose: &Purpose<'_>,
        training: Option<&Layout>,
        host: &dyn Host,
    ) -> Result<Self> {
        let name = input.name().to_owned();
        let first_index = training.map_or(FirstIndex::Zero, |layout| layout.schema.first_index());
        let mut chunks = input.libsvm().chunks(first_index);
        let mut spool = Self {
            file: Mutex::new(tempfile::tempfile().map_err(no_room)?),
            shapes: Vec::new(),
            shift: 0,
            has_labels: false,
            task: purpose.task,
            counts: BTreeMap::new(),
            class_weights: None,
            is_balanced: false,
            layout: libsvm::layout(first_index, 0),
            origin: Origin { name, lines: Vec::new() },
            rows: 0,
        };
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
        let file = self.file.get_mut().unwrap_or_else(PoisonError::into_inner);
        let labels_or_none = labels.as_deref().unwrap_or_default();
        let parts: [&[u8]; 5] = [
            cast_slice(&offsets),
            cast_slice(&columns),
            cast_slice(&values),
            cast_slice(labels_or_none),
            cast_slice(&lines),
        ];
        parts.into_iter().try_for_each(|part| file.write_all(part)).map_err(no_room)?;
        self.shapes.push((lines.len(), values.len(), width));
        self.rows += lines.len();
        self.layout.width = self.layout.width.max(width);

        let origin = Origin { name: self.origin.name.clone(), lines };
        let examples = Examples::sparse(offsets, columns, values, width)?;
        origin.check_kernel(purpose.kernel, &examples)?;
        self.has_labels = labels.is_some();
        let labels = match (labels, purpose.task) {
            (Some(labels), Task::Classification) => labels,
            (None, Task::Classification | Task::Regression) => {
                return Err(origin.fault(Problem::UnlabelledLines));
            }
            _ => return Ok(()),
        };
        for class in whole_labels(labels.into_iter(), &origin, purpose.regression)? {
            *self.counts.entry(class).or_default() += 1;
        }
        let (classes, remedy) =
            (Labels::numbered(self.classes(), Vec::new()), purpose.regression.into());
        classes.map(drop).map_err(|cause| self.origin.fault(Problem::Classes { cause, remedy }))
    }

    fn classes(&self) -> Vec<Class> {
        self.counts.keys().map(|&class| class.into()).collect()
    }

    /// A label for each class, whose weight is the number of its rows.
    pub fn class_totals(&self) -> Result<Labels, Error> {
        let counts: Vec<f64> = self.counts.values().map(|&count| count as f64).collect();
        Labels::numbered(self.classes(), (0..counts.len() as u32).collect())?.weighted(counts)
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
        let failed = |cause| Error::Io { path: std::env::temp_dir(), cause };
        let file = &mut *self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.rewind().map_err(failed)?;
        let (mut offsets, mut columns, mut values) = (Vec::new(), Vec::<u32>::new(), Vec::new());
        let (mut labels, mut first_row) = (Vec::new(), 0);
        let mut origin = Origin { name: self.origin.name.clone(), lines: Vec::new() };
        for &(rows, entries, width) in &self.shapes {
            read_into(file, &mut offsets, rows + 1)
                .and_then(|()| read_into(file, &mut columns, entries))
                .and_then(|()| read_into(file, &mut values, entries))
                .and_then(|()| read_into(file, &mut labels, if self.has_labels { rows } else { 0 }))
                .and_then(|()| read_into(file, &mut origin.lines, rows))
                .map_err(failed)?;
            columns.iter_mut().for_each(|column| *column -= self.shift);
            let width = width.saturating_sub(self.shift as usize);
            let examples = &Examples::sparse(&offsets, &columns, &values, width)?;
            visit(Part {
                first_row,
                examples,
                labels: self.has_labels.then_some(&labels),
                origin: &origin,
            })?;
            first_row += rows;
        }
        Ok(())
    }
}

impl Source for Spool {
    fn read(&self, visit: &mut dyn FnMut(&Chunk<'_>) -> crate::Result<()>) -> crate::Result<()> {
        let classes = Vec::from_iter(self.counts.keys().copied());
        let place = |&label: &f64| classes.partition_point(|&class| class < label as i64) as u32;
        self.each(|Part { first_row, examples, labels, .. }| {
            let (chunk, labels) = (Chunk::new(first_row, examples), labels.unwrap_or_default());
            let mut labels = match self.task {
                Task::Classification => {
                    Labels::numbered(self.classes(), labels.iter().map(place).collect())?
                }
                Task::Regression => Labels::values(labels)?,
                _ => return visit(&chunk),
            };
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

fn read_into<T: Pod>(file: &mut File, buffer: &mut Vec<T>, len: usize) -> io::Result<()> {
    buffer.resize(len, T::zeroed());
    file.read_exact(cast_slice_mut(buffer))
}

fn no_room(cause: io::Error) -> DataError {
    DataError::new(None, Problem::NoRoom { directory: std::env::temp_dir(), cause })
}
