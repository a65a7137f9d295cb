//! A measure on rows that are mostly zero, at a cost that follows their non-zeros.
//!
//! A measure is the two rows' own sizes plus a sum over the columns that both have. The *frequent*
//! columns of the targets are packed densely, for vector arithmetic. The *rare* ones go into an
//! inverted index, so millions of columns cost nothing.

mod index;
mod split;

use std::any::Any;
use std::sync::OnceLock;

use mercer_simd::{Finish, FlagSources, Flags, Float, Level, Output, Panels, SparseSources};

use super::measure::{Scaled, representative_size};
use super::{Evaluator, Packed, Profile, Real, Scratch, Strip, WeightedSum};
use super::{in_precision, pack_in_both_precisions};
use crate::{Examples, Job, Result};
use index::{Index, Posting};
use split::{Columns, Entries, Split};

pub struct Sparse<'a> {
    scaled: Scaled,
    sources: Examples<'a>,
    level: Level,
    columns: Columns,
    split: Split,
    largest_size: f64,
    usual_size: f64,
    /// The value of every frequent entry, if they have only one.
    uniform: Option<f64>,
    single_values: OnceLock<Vec<f32>>,
    offsets: (Vec<f32>, Vec<f64>),
}

/// A row's own part of the finished sum.
fn offset(scaled: Scaled, size: f64) -> f64 {
    if scaled.measure.is_distance() { scaled.scale * size } else { 0.0 }
}

impl<'a> Sparse<'a> {
    pub fn new(scaled: Scaled, sources: &Examples<'a>, job: &Job<'_>) -> Result<Self> {
        let vectors = sources.vectors()?;
        let columns = Columns::choose(vectors, job)?;
        // Threads pay for finding the non-zeros of dense rows, but not for the copy that joins their parts.
        let batch = if vectors.is_sparse() {
            vectors.len().max(1)
        } else {
            job.batch(vectors.len(), vectors.values_per_row() + 50.0)
        };
        let split = Split::join(job.map((0..vectors.len()).step_by(batch), |first| {
            let rows = (first..vectors.len().min(first + batch)).map(|row| vectors.row(row));
            let rows = rows.take_while(|_| job.check().is_ok());
            let part = Split::new(rows, &columns, scaled.measure);
            job.check().map(|()| part)
        })?);
        let offsets = split.sizes.iter().map(|&size| offset(scaled, size));
        Ok(Self {
            scaled,
            sources: sources.clone(),
            level: job.level,
            columns,
            largest_size: split.sizes.iter().copied().fold(0.0, f64::max),
            usual_size: representative_size(split.sizes.iter().copied()),
            uniform: split.uniform_value(),
            single_values: OnceLock::new(),
            offsets: offsets.map(|offset| (offset as f32, offset)).unzip(),
            split,
        })
    }

    pub fn largest_size(&self) -> f64 {
        self.largest_size
    }

    /// The values of the sources' frequent entries.
    fn values<T: Float>(&self) -> &[T] {
        let double = &self.split.frequent.values;
        let narrow = || double.iter().map(|&value| value as f32).collect();
        let values: &dyn Any =
            if T::SINGLE { self.single_values.get_or_init(narrow) } else { double };
        values.downcast_ref::<Vec<T>>().expect("one of the two precisions")
    }

    fn pack<'s, T: Real>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, T> {
        let vectors = targets.vectors()?;
        let fresh = (!targets.is(&self.sources)).then(|| {
            let rows = rows.iter().map(|&row| vectors.row(row as usize));
            Split::new(rows, &self.columns, self.scaled.measure)
        });
        // Counting rounds differently, and whether it applies to new rows depends on their
        // neighbours, so it is kept out of their final values.
        let uniform = self.uniform.filter(|&value| {
            fresh
                .as_ref()
                .is_none_or(|split| T::SINGLE && split.frequent.values.iter().all(|&x| x == value))
        });
        let depth = self.columns.depth();
        let mut frequent = match uniform {
            Some(value) => Frequent::Flags(Flags::none(rows.len(), depth), value),
            None => Frequent::Values(Panels::zeros(rows.len(), depth), self.values()),
        };
        let mut offsets = vec![T::of(self.scaled.shift); T::padded(rows.len())];
        let mut rare = Vec::new();
        for (lane, &row) in rows.iter().enumerate() {
            let (split, row) =
                fresh.as_ref().map_or((&self.split, row as usize), |split| (split, lane));
            match &mut frequent {
                Frequent::Flags(flags, _) => flags.set(lane, split.frequent.keys_of(row)),
                Frequent::Values(panels, _) => {
                    for (place, value) in split.frequent.of(row) {
                        panels.set(lane, place as usize, T::of(value));
                    }
                }
            }
            if !split.rare.keys.is_empty() {
                let posting =
                    |(column, value)| Posting { column, lane: lane as u32, value: T::of(value) };
                rare.extend(split.rare.of(row).map(posting));
            }
            offsets[lane] += T::of(offset(self.scaled, split.sizes[row]));
        }
        let source_offsets = in_precision::<Vec<T>>(&self.offsets);
        Ok(Box::new(SparseStrip {
            sparse: self,
            frequent,
            index: Index::new(&rare),
            source_offsets,
            offsets,
        }))
    }
}

impl Evaluator for Sparse<'_> {
    fn profile(&self) -> Profile {
        let (frequent, rare) = (self.split.frequent.per_row(), self.split.rare.per_row());
        let (scale, shift) = (self.scaled.scale.abs(), self.scaled.shift.abs());
        let roundings =
            2.0 * scale * self.usual_size * (1.5 + (frequent + rare).sqrt() / 4.0) + shift;
        let offered = self.scaled.fits_single(self.largest_size);
        let (cost, strip_len) = if self.uniform.is_some() { (0.4, 256) } else { (1.5, 64) };
        Profile {
            cost: cost * frequent + 2.0 * rare + 2.0,
            magnitude: scale * self.largest_size + shift,
            error: if offered { roundings * f32::ROUNDING } else { f64::INFINITY },
            holds_for_any_target: self.scaled.measure.is_distance(),
            // A longer strip shares each look-up in the index among more targets.
            strip_len: if rare > 0.0 { 512 } else { strip_len },
            ..Profile::PLAIN
        }
    }

    fn diagonal(&self, examples: &Examples<'_>, row: u32) -> Result<f64> {
        Ok(self.scaled.diagonal(examples.vectors()?.row(row as usize)))
    }

    pack_in_both_precisions!();
}

/// The targets' frequent columns, with the sources' values in them.
enum Frequent<'s, T> {
    Values(Panels<T>, &'s [T]),
    Flags(Flags<T>, f64),
}

struct SparseStrip<'s, T> {
    sparse: &'s Sparse<'s>,
    frequent: Frequent<'s, T>,
    index: Index<T>,
    source_offsets: &'s [T],
    offsets: Vec<T>,
}

impl<T: Float> SparseStrip<'_, T> {
    fn finish(&self, scale: f64) -> Finish<'_, T> {
        let (source_offsets, target_offsets) = (self.source_offsets, &self.offsets[..]);
        Finish { scale: T::of(scale), source_offsets, target_offsets }
    }

    /// For frequent entries that all have this `value`.
    fn count(&self, rows: &[u32], flags: &Flags<T>, value: f64, output: Output<'_, T>) {
        let Sparse { scaled, level, split, .. } = self.sparse;
        let (term, factor) = scaled.measure.overlap();
        let Entries { starts, keys: features, .. } = &split.frequent;
        let finish = self.finish(factor * scaled.scale * term.of(value, value));
        level.flag_tile(FlagSources { starts, features, rows }, flags, finish, output);
    }
}

impl<T: Float> Strip<T> for SparseStrip<'_, T> {
    fn add_decayed(&self, sum: &mut WeightedSum<'_, T>) -> bool {
        let Frequent::Flags(flags, value) = &self.frequent else { return false };
        // The counts, the sums and the series do not fit in sixteen registers together.
        if !self.index.is_empty() || self.sparse.level.is_avx2() {
            return false;
        }
        let output = Output::Decayed { weights: sum.weights, totals: sum.totals };
        self.count(sum.sources, flags, *value, output);
        true
    }

    fn fill(&self, rows: &[u32], out: &mut [T], _: &mut Scratch<T>) -> Result<()> {
        let Sparse { scaled, level, split, .. } = self.sparse;
        let (term, factor) = scaled.measure.overlap();
        let scale = factor * scaled.scale;
        let Entries { starts, keys: features, .. } = &split.frequent;
        match self.frequent {
            Frequent::Values(ref panels, values) => {
                let sources = SparseSources { starts, features, values, rows };
                level.sparse_tile(term, sources, panels, self.finish(scale), out);
            }
            Frequent::Flags(ref flags, value) => {
                self.count(rows, flags, value, Output::Values(out))
            }
        }
        if !self.index.is_empty() {
            for (&source, out) in rows.iter().zip(out.chunks_mut(self.offsets.len())) {
                for (column, x) in split.rare.of(source as usize) {
                    for &Posting { lane, value: y, .. } in self.index.postings(column) {
                        out[lane as usize] += T::of(scale * term.of(T::of(x).widen(), y.widen()));
                    }
                }
            }
        }
        Ok(())
    }
}
