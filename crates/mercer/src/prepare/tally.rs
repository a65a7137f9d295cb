//! Fitting a table's preparation to rows that come a piece at a time.

use mercer_kernels::examples::Cells;
use mercer_kernels::expression::Readers;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::distinct::Distinct;
use super::identifiers::Numbering;
use super::lists::{ListPlan, Positions};
use super::scale::{Moments, Scaler};
use super::step::{Demand, MOST_CATEGORIES, Step};
use super::table::{MOST_NAME_BYTES, TablePlan};
use super::{Plan, Preparation, Scaling};
use crate::{Column, Examples, Kernel, Result};

/// What the rows with weight have had in each column. It gives the preparation that they would in
/// memory, to the last bit.
pub struct Tally {
    /// The first piece, which has the columns' names and kinds.
    first: Examples<'static>,
    kernel: Kernel,
    readers: Vec<Readers>,
    columns: Vec<Seen>,
}

enum Seen {
    Numbers {
        moments: Moments,
        missing: usize,
        numbering: Numbering,
    },
    Strings(Names),
    Lists(Positions),
    /// Its step does not depend on its cells.
    Nothing,
}

/// A column's different strings, as far as they could still be categories.
#[derive(Default)]
struct Names {
    first: FxHashSet<String>,
    bytes: usize,
    distinct: Distinct,
    present: usize,
}

impl Tally {
    /// For pieces like this one, which is a table with names that a schema has read.
    pub fn new(first: &Examples<'static>, kernel: &Kernel) -> Result<Self> {
        let names = first.column_names();
        let (kernel, readers) = kernel.resolved(names, names.len())?;
        let seen = |((name, column), readers): ((&String, &Column), &Readers)| match column.cells()
        {
            _ if readers.read_sequences(column.kind()) || !readers.numbers => Seen::Nothing,
            Cells::Numbers(_) => Seen::Numbers {
                moments: Moments::NONE,
                missing: 0,
                numbering: Numbering::new(name),
            },
            Cells::Strings(_) => Seen::Strings(Names::default()),
            Cells::Series(_) => Seen::Lists(Positions::new(0)),
            _ => Seen::Nothing,
        };
        let columns = names.iter().zip(columns_of(first)).zip(&readers).map(seen).collect();
        Ok(Self { first: first.clone(), kernel, readers, columns })
    }

    /// On the current rayon pool.
    pub fn add(&mut self, piece: &Examples<'_>, weights: &[f64]) {
        let columns = self.columns.par_iter_mut().zip(columns_of(piece));
        columns.for_each(|(seen, column)| seen.add(column, weights));
    }

    pub fn preparation(&self, scaling: Scaling) -> Result<Preparation> {
        let (names, columns) = (self.first.column_names(), columns_of(&self.first));
        let scaler = Scaler::new(scaling, &self.kernel);
        let step = |at: usize, demand: Demand| match &self.columns[at] {
            Seen::Numbers { moments, missing, numbering } => {
                let identifies = || !columns[at].is_dates() && numbering.identifies();
                Step::of_numbers(*moments, *missing, identifies, demand, scaler)
            }
            Seen::Strings(Names { first, distinct, present, .. }) => {
                let mut known = Vec::from_iter(first.iter().cloned());
                known.sort_unstable();
                let count = distinct.count().max(known.len());
                Step::of_strings(&names[at], known, count, *present, demand.is_wanted)
            }
            Seen::Lists(positions) if !positions.is_empty() => {
                ListPlan::fit(positions, scaler, demand.is_raw).map(Step::Vectors)
            }
            Seen::Lists(_) | Seen::Nothing => {
                Step::fit(&names[at], &columns[at], demand, &vec![1.0; self.first.len()], scaler)
            }
        };
        let plan = TablePlan::of_steps(names, columns, &self.kernel, &self.readers, scaler, &step)?;
        Ok(Preparation { scaling, plan: Plan::Table(plan), kernel: self.kernel.clone() })
    }
}

fn columns_of<'e>(examples: &'e Examples<'_>) -> &'e [Column] {
    examples.as_table().map_or(&[], |table| table.columns())
}

impl Seen {
    fn add(&mut self, column: &Column, weights: &[f64]) {
        match (self, column.cells()) {
            (Self::Numbers { moments, missing, numbering }, Cells::Numbers(values)) => {
                for (&value, &weight) in values.iter().zip(weights).filter(|row| *row.1 > 0.0) {
                    if value.is_nan() {
                        *missing += 1;
                    } else {
                        moments.add(value, weight);
                        numbering.add(value);
                    }
                }
            }
            (Self::Strings(names), Cells::Strings(strings)) => {
                let rows = strings.iter().zip(weights).filter(|row| *row.1 > 0.0);
                rows.for_each(|(text, _)| names.add(text.trim()));
            }
            (Self::Lists(positions), Cells::Series(lists)) => positions.add(lists, weights),
            _ => {}
        }
    }
}

impl Names {
    fn add(&mut self, name: &str) {
        self.present += usize::from(!name.is_empty());
        let is_full = self.first.len() > MOST_CATEGORIES || self.bytes > MOST_NAME_BYTES;
        if !is_full && self.first.contains(name) {
            return;
        } else if !is_full {
            self.bytes += name.len();
            self.first.insert(name.into());
        }
        self.distinct.add(name.as_bytes());
    }
}
