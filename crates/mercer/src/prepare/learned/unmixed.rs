//! Warped rows before the smooth term's matrix mixes them, when each number is still one column's.

use mercer_kernels::examples::{Cells, Table};
use mercer_kernels::vectors::{Storage, Vectors};

use super::fields::Field;
use super::located::Warp;
use super::warps::{Mixture, Warps};
use crate::linalg::add_scaled;
use crate::prepare::step::Step;
use crate::{ColumnKind, Error, Examples, Result};

impl Warps {
    /// For each number of the unmixed rows, the place of its raw column: in a table, among those
    /// that are used.
    pub fn origins(&self) -> Vec<u32> {
        let warped = self.fields.iter().flat_map(|field| vec![field.column; field.width()]);
        let dimensions = self.mixture.iter().flat_map(|mixture| &mixture.dimensions);
        let unmixed = dimensions.map(|&(field, _)| self.fields[field].column);
        let steps = self.table.used().map(|(_, step)| step).enumerate();
        let kept = steps.filter(|(_, step)| matches!(step, Step::Kept(ColumnKind::Numbers)));
        let used = warped.chain(unmixed).chain(kept.map(|(at, _)| at));
        let places = self.table.used_places();
        used.map(|at| if self.is_unnamed { places[at] } else { at } as u32).collect()
    }

    /// The name of the column that holds the mixed rows, if there are any.
    pub fn mixed_name(&self) -> Option<String> {
        let [_, mixed] = self.names();
        self.mixture.is_some().then_some(mixed)
    }

    /// The same warps, whose matrix changes nothing.
    pub fn unmixed(&self) -> Self {
        let mut warps = self.clone();
        if let Some(Mixture { dimensions, mixing, .. }) = &mut warps.mixture {
            mixing.fill(0.0);
            mixing.iter_mut().step_by(dimensions.len() + 1).for_each(|diagonal| *diagonal = 1.0);
        }
        warps
    }

    /// From unmixed rows to those that the kernel sees.
    pub fn mix<'a>(&self, rows: &Examples<'a>) -> Result<Examples<'a>> {
        self.with_mixed_column(rows, |mixture, [_, unmixed], row, out| {
            unmixed.row(row).for_each_nonzero(|dimension, value| {
                add_scaled(
                    out,
                    value,
                    &mixture.mixing[dimension as usize * out.len()..][..out.len()],
                );
            });
        })
    }

    /// The reverse. The matrix may be singular, so the rows' positions are read from the sharp warps.
    pub fn unmix<'a>(&self, rows: &Examples<'a>) -> Result<Examples<'a>> {
        let Some(mixture) = &self.mixture else { return Ok(rows.clone()) };
        let sharp = Warp::all(&self.fields, &self.weights);
        let smooth = Warp::all(&self.fields, &mixture.weights);
        self.with_mixed_column(rows, |mixture, [warped, _], row, out| {
            let mut first = 0;
            for (at, field) in self.fields.iter().enumerate() {
                let number = |place: usize| warped.row(row).get((first + place) as u32);
                let position = match &sharp[at] {
                    Warp::Ramp(heights) => heights.position_of(number(0)),
                    Warp::Levels(weights) => {
                        let other = weights.len() - 1;
                        (0..other).find(|&level| number(level) != 0.0).unwrap_or(other) as f64
                    }
                };
                let (place, value) = smooth[at].entry(position);
                if let Ok(dimension) = mixture.dimensions.binary_search(&(at, place)) {
                    out[dimension] = value;
                }
                first += field.width();
            }
        })
    }

    /// Has `fill` write each row's mixed numbers anew, given the warped and the mixed column.
    fn with_mixed_column<'a>(
        &self,
        rows: &Examples<'a>,
        fill: impl Fn(&Mixture, [&Vectors<'_>; 2], usize, &mut [f64]),
    ) -> Result<Examples<'a>> {
        let Some(mixture) = &self.mixture else { return Ok(rows.clone()) };
        let inconsistent = || Error::Model("the model is inconsistent in its warps".into());
        let table = rows.as_table().filter(|table| table.names().starts_with(&self.names()));
        let mut columns = table.ok_or_else(inconsistent)?.columns().to_vec();
        let (Cells::Vectors(warped), Cells::Vectors(mixed)) =
            (columns[0].cells(), columns[1].cells())
        else {
            return Err(inconsistent());
        };
        let width = mixture.dimensions.len();
        if (warped.width(), mixed.width()) != (self.fields.iter().map(Field::width).sum(), width) {
            return Err(inconsistent());
        }
        let mut values = vec![0.0; rows.len() * width];
        for (row, out) in values.chunks_mut(width).enumerate() {
            fill(mixture, [warped, mixed], row, out);
        }
        columns[1] = Cells::Vectors(Vectors::new(Storage::Dense(values.into()), width)?).into();
        Ok(Table::new(rows.column_names().to_vec(), columns)?.into())
    }
}
