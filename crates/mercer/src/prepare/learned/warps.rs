//! Learned warps as a model keeps them, and the rows that they make.

use mercer_kernels::Job;
use mercer_kernels::examples::{Cells, Table};
use mercer_kernels::vectors::{SparseRows, Storage, Vectors};
use serde::{Deserialize, Serialize};

use super::design::Dimension;
use super::fields::{Field, Form};
use super::located::{Located, Warp};
use crate::linalg::add_scaled;
use crate::prepare::encoded::SPARSE_WIDTH;
use crate::prepare::step::Step;
use crate::prepare::table::TablePlan;
use crate::{Column, Error, Examples, Result, Runtime};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Warps {
    /// How each column is read.
    pub table: TablePlan,
    /// Whether training had plain rows of numbers, whose columns are known by their places.
    pub is_unnamed: bool,
    pub(super) fields: Vec<Field>,
    /// Each piece's.
    pub(super) weights: Vec<f64>,
    pub(super) mixture: Option<Mixture>,
    /// One for each column that is used. They add up to 1.
    pub column_weights: Vec<f64>,
}

/// A second set of warps, and the matrix that mixes their numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mixture {
    pub weights: Vec<f64>,
    pub dimensions: Vec<Dimension>,
    /// A square, with a row for each of the dimensions.
    pub mixing: Vec<f64>,
}

impl Mixture {
    /// Adds a multiple of what one field's position gives to a mixed row.
    pub fn add(&self, field: usize, (place, value): (usize, f64), row: &mut [f64]) {
        if let Ok(dimension) = self.dimensions.binary_search(&(field, place)) {
            add_scaled(row, value, &self.mixing[dimension * row.len()..][..row.len()]);
        }
    }
}

/// Plain rows of numbers as a table of `width` columns. Sparse rows may be narrower or wider.
pub fn as_table(examples: &Examples<'_>, width: usize) -> Result<Examples<'static>> {
    let vectors = examples.vectors()?;
    if vectors.width() != width && !vectors.is_sparse() {
        let now = vectors.width();
        return Err(Error::Data(format!("the rows have {now} features, but training had {width}")));
    }
    let mut columns = vec![vec![0.0; vectors.len()]; width];
    for row in 0..vectors.len() {
        vectors.row(row).for_each_nonzero(|place, value| {
            if let Some(column) = columns.get_mut(place as usize) {
                column[row] = value;
            }
        });
    }
    let named = |(place, values)| (format!("column{place}"), Cells::Numbers(values).into());
    Examples::table(columns.into_iter().enumerate().map(named))
}

impl Warps {
    /// Plain rows of numbers if there is nothing else. Otherwise a table of the warped rows, the mixed
    /// ones, and the columns that are kept as they are.
    pub fn apply(&self, examples: &Examples<'_>, runtime: &Runtime) -> Result<Examples<'static>> {
        let by_place =
            self.is_unnamed.then(|| as_table(examples, self.table.width())).transpose()?;
        let (found, len) =
            (self.table.find(by_place.as_ref().unwrap_or(examples))?, examples.len());
        let encoded = found.iter().map(|(name, step, column)| step.encode(name, column));
        let located = Located::new(&self.fields, &encoded.collect::<Result<Vec<_>>>()?, len)?;
        let warped = self.warped(&located, len)?;
        if self.is_flat() {
            return Ok(warped.into());
        }
        let [warped_name, mixed_name] = self.names();
        let (mut names, mut columns) = (vec![warped_name], vec![Cells::Vectors(warped).into()]);
        if let Some(mixture) = &self.mixture {
            let work = (len * self.fields.len() * mixture.dimensions.len()) as f64;
            let mixed = Job::run(runtime, work, |job| self.mixed(mixture, &located, len, job))?;
            names.push(mixed_name);
            columns.push(Column::from(Cells::Vectors(mixed)));
        }
        for (name, step, column) in found.iter().filter(|entry| matches!(entry.1, Step::Kept(_))) {
            names.push(name.to_string());
            columns.push(step.apply(name, column, len)?);
        }
        Ok(Table::new(names, columns)?.into())
    }

    pub(super) fn is_flat(&self) -> bool {
        self.mixture.is_none() && !self.table.used().any(|entry| matches!(entry.1, Step::Kept(_)))
    }

    /// Those of the warped and the mixed rows, which no column of the user's has.
    pub(super) fn names(&self) -> [String; 2] {
        ["warped", "mixed"].map(String::from).map(|mut name| {
            while self.table.used().any(|entry| *entry.0 == name) {
                name.push('_');
            }
            name
        })
    }

    fn warped(&self, located: &Located, len: usize) -> Result<Vectors<'static>> {
        let warps = Warp::all(&self.fields, &self.weights);
        let entries = |row: usize| {
            let fields = self.fields.iter().zip(&warps).zip(&located.0);
            fields.scan(0, move |next, ((field, warp), positions)| {
                let (place, value) = warp.entry(positions[row]);
                Some((std::mem::replace(next, *next + field.width()) + place, value))
            })
        };
        let width: usize = self.fields.iter().map(Field::width).sum();
        if width > SPARSE_WIDTH * self.fields.len() {
            let (mut rows, mut line) = (SparseRows::default(), Vec::new());
            for row in 0..len {
                line.clear();
                line.extend(entries(row).map(|(place, value)| (place as u32, value)));
                rows.push_unordered(&mut line);
            }
            return Ok(rows.finish(width));
        }
        let mut values = vec![0.0; len * width];
        for (row, out) in values.chunks_mut(width).enumerate() {
            entries(row).for_each(|(place, value)| out[place] = value);
        }
        Vectors::new(Storage::Dense(values.into()), width)
    }

    fn mixed(
        &self,
        mixture: &Mixture,
        located: &Located,
        len: usize,
        job: &Job<'_>,
    ) -> Result<Vectors<'static>> {
        let (warps, width) = (Warp::all(&self.fields, &mixture.weights), mixture.dimensions.len());
        let batch = job.batch(len, (warps.len() * width) as f64);
        let mut values = vec![0.0; len * width];
        job.map(values.chunks_mut(batch * width).enumerate(), |(number, rows)| {
            for (row, out) in (number * batch..).zip(rows.chunks_mut(width)) {
                for (field, (warp, positions)) in warps.iter().zip(&located.0).enumerate() {
                    mixture.add(field, warp.entry(positions[row]), out);
                }
            }
            Ok(())
        })?;
        Vectors::new(Storage::Dense(values.into()), width)
    }

    pub fn is_sound(&self) -> bool {
        let steps: Vec<&Step> = self.table.used().map(|entry| entry.1).collect();
        let suits = |field: &Field| match (&field.form, steps.get(field.column)) {
            (Form::Ramp(ramp), Some(Step::Numbers { .. })) => ramp.is_sound(),
            (Form::Levels(count), Some(Step::Categories(names))) => *count == names.len() + 1,
            _ => false,
        };
        if self.fields.is_empty() || !self.fields.iter().all(suits) || !self.table.is_sound() {
            return false;
        }
        let pieces: usize = self.fields.iter().map(Field::pieces).sum();
        let are_weights = |weights: &[f64], len: usize| {
            weights.len() == len && weights.iter().all(|weight| (0.0..1e100).contains(weight))
        };
        let mixes = |Mixture { weights, dimensions, mixing }: &Mixture| {
            let exists = |&(field, place): &Dimension| {
                self.fields.get(field).is_some_and(|field| place < field.width())
            };
            are_weights(weights, pieces)
                && !dimensions.is_empty()
                && dimensions.is_sorted_by(|a, b| a < b)
                && dimensions.iter().all(exists)
                && mixing.len() == dimensions.len().pow(2)
        };
        are_weights(&self.weights, pieces)
            && are_weights(&self.column_weights, steps.len())
            && self.mixture.as_ref().is_none_or(mixes)
    }
}
