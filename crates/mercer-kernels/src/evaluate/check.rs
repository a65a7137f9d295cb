//! Whether a kernel is defined on some rows, and whether those go with a model's own.

use super::sequence;
use crate::examples::{Cells, Form, Table, list_of_names};
use crate::expression::{Base, Input};
use crate::vectors::Vectors;
use crate::{Column, ColumnKind, Error, Examples, Kernel, Result};

impl Kernel {
    /// Checks that the kernel is defined on these examples, as every fit and prediction does first.
    pub fn check(&self, examples: &Examples<'_>) -> Result<()> {
        if self.is_precomputed() {
            let distances = self.root.has(|base| matches!(base, Base::PrecomputedDistance { .. }));
            return match examples.form() {
                Form::Compared { .. } => Ok(()),
                Form::Table(_) => Err(Error::Data(
                    "a precomputed kernel takes a matrix of numbers, not strings or a table".into(),
                )),
                Form::Vectors(_) if distances => not_negative(examples, "a distance must be"),
                Form::Vectors(_) => Ok(()),
            };
        }
        self.root.visit(examples, &mut |base, seen| match base {
            Base::MinMax => not_negative(seen, "the minmax kernel needs values of"),
            Base::ChiSquared { .. } => not_negative(seen, "the chi2 kernel needs values of"),
            Base::Spectrum { .. } => seen.as_strings().map(drop),
            Base::Words => seen.as_texts().map(drop),
            _ if base.input() == Input::Numbers => numbers(seen).map(drop),
            _ => sequence::check(base, seen),
        })?;
        examples.as_table().map_or(Ok(()), |table| self.check_nothing_is_skipped(table))
    }

    /// As [`Kernel::check`], for the rows of a fit.
    #[doc(hidden)]
    pub fn check_training(&self, examples: &Examples<'_>) -> Result<()> {
        let (len, width) = (examples.len(), examples.width());
        self.check(examples)?;
        if self.is_precomputed() && len != width {
            return Err(Error::Data(format!(
                "a precomputed kernel must be a square matrix to train on, but this one is {len} × {width}"
            )));
        }
        Ok(())
    }

    #[doc(hidden)]
    pub fn needs_positive_values(&self) -> bool {
        self.root.has(|base| matches!(base, Base::ChiSquared { .. } | Base::MinMax))
    }

    /// Whether each `dtw` finds as many channels in new rows as in the `known` ones.
    fn check_channels(&self, examples: &Examples<'_>, known: &Examples<'_>) -> Result<()> {
        if known.is_empty() || !self.root.has(|base| base.input() == Input::Series) {
            return Ok(());
        }
        let mut counts = Vec::new();
        self.root.visit(known, &mut |base, seen| {
            counts.push(sequence::channels(base, seen)?);
            Ok(())
        })?;
        let mut counts = counts.into_iter();
        self.root.visit(examples, &mut |base, seen| match counts.next().flatten() {
            Some(count) => sequence::check_channels(base, seen, count, "the training series"),
            None => Ok(()),
        })
    }

    /// A column that is left out in silence would pass for one that the model uses.
    fn check_nothing_is_skipped(&self, table: &Table) -> Result<()> {
        let readers = self.resolved(table.names(), table.columns().len())?.1;
        for (place, (readers, column)) in readers.into_iter().zip(table.columns()).enumerate() {
            if (readers.named || readers.numbers) && !readers.read(column.kind()) {
                if readers.numbers {
                    check_lengths(table, place)?;
                }
                let (column, kind) = (table.describe(place), column.kind());
                return Err(Error::Data(format!(
                    "{column} holds {kind}, which the kernel on it does not compare; give it a \
                     kernel on {kind}, or list the other columns, as in rbf[a, b]"
                )));
            }
        }
        Ok(())
    }

    /// New rows, checked, and with their columns arranged as those of the `known` rows that they
    /// will be compared with. Where those are not kept, they had `width` columns.
    #[doc(hidden)]
    pub fn conform<'a>(
        &self,
        examples: &Examples<'a>,
        known: Option<&Examples<'_>>,
        width: usize,
    ) -> Result<Examples<'a>> {
        let mut examples = examples.clone();
        match (examples.as_table(), known.and_then(Examples::as_table)) {
            _ if self.is_precomputed() && examples.width() != width => {
                return Err(Error::Data(format!(
                    "a precomputed kernel needs a column for each of the {width} training rows, but \
                     the matrix has {}",
                    examples.width(),
                )));
            }
            (Some(new), Some(known)) if !new.names().is_empty() && !known.names().is_empty() => {
                examples = arranged_as(new, known)?.into();
            }
            _ if matches!(self.input(), Input::Strings | Input::Series | Input::Matrix) => {}
            (_, Some(known)) if known.columns().len() != examples.width() => {
                return Err(lacks(known.names().first().map_or("", String::as_str), known));
            }
            _ => {
                self.check(&examples)?;
                return check_width(&examples, width).map(|()| examples);
            }
        }
        known.map_or(Ok(()), |known| self.check_channels(&examples, known))?;
        self.check(&examples).map(|()| examples)
    }
}

/// Lists that are still lists under a kernel on numbers most likely differ in length.
fn check_lengths(table: &Table, place: usize) -> Result<()> {
    match table.columns()[place].cells() {
        Cells::Series(lists) if !table.names().is_empty() => {
            lists.vector_length(&table.describe(place), None).map(drop)
        }
        _ => Ok(()),
    }
}

fn numbers<'e, 'a>(examples: &'e Examples<'a>) -> Result<&'e Vectors<'a>> {
    if let Some(table) = examples.as_table().filter(|table| !table.has(ColumnKind::Numbers)) {
        (0..table.columns().len()).try_for_each(|place| check_lengths(table, place))?;
    }
    examples.vectors()
}

fn lacks(name: &str, known: &Table) -> Error {
    let needed = list_of_names(known.names());
    Error::Data(format!("the rows have no column {name:?}; the model needs {needed}"))
}

fn arranged_as(new: &Table, known: &Table) -> Result<Table> {
    let places = new.places();
    let arranged = |(name, column): (&String, &Column)| {
        let place = *places.get(name.as_str()).ok_or_else(|| lacks(name, known))?;
        if let Cells::Vectors(vectors) = column.cells() {
            return new.vectors_at(place, Some(vectors.width()));
        }
        let (now, then) = (new.columns()[place].kind(), column.kind());
        if now != then {
            let problem = format!("column {name:?} holds {now}, but in training it held {then}");
            return Err(Error::Data(problem));
        }
        Ok(new.columns()[place].clone())
    };
    let columns: Result<_> = known.names().iter().zip(known.columns()).map(arranged).collect();
    Table::new(known.names().to_vec(), columns?)
}

/// Only sparse rows, which do not say how many zeros follow their last value, may differ in width.
pub fn check_width(examples: &Examples<'_>, width: usize) -> Result<()> {
    if examples.width() == width || examples.is_sparse() {
        return Ok(());
    }
    let given = examples.width();
    Err(Error::Data(format!("the rows have {given} features, but {width} were expected")))
}

fn not_negative(examples: &Examples<'_>, rule: &str) -> Result<()> {
    let vectors = numbers(examples)?;
    for row in 0..vectors.len() {
        let mut negative = None;
        vectors.row(row).for_each_nonzero(|column, value| {
            negative = negative.or((value < 0.0).then_some((column, value)))
        });
        if let Some((column, value)) = negative {
            let problem = format!("it holds {value} in column {column}, but {rule} 0 or more");
            return Err(Error::Row { row, problem });
        }
    }
    Ok(())
}
