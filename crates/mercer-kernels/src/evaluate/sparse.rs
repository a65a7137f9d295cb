//! A measure on rows that are mostly zero, at a cost that follows their non-zeros.
//!
//! A measure is the two rows' own sizes plus a sum over the columns that both have. The *frequent*
//! columns of the targets are packed densely, for vector arithmetic. The *rare* ones go into an
//! inverted index, so millions of columns cost nothing.

use std::ops::Range;
use std::sync::OnceLock;

use mercer_simd::{Finish, FlagSources, Flags, Float, Level, Panels, SparseSources};
use rustc_hash::FxHashMap;

use super::measure::{Measure, SAMPLE, Scaled, representative_size};
use super::{Evaluator, Packed, Precision, Profile, Scratch, Strip};
use super::{in_precision, pack_in_both_precisions};
use crate::vectors::{Row, Vectors};
use crate::{Examples, Job, Result};

/// A column is frequent when one row in this many has it.
const FREQUENT_ONE_IN: usize = 24;
/// Packed values that are affordable however few non-zeros the data has.
const AFFORDABLE_VALUES: usize = 12_000_000;
/// Up to this width, every column is packed if that is affordable.
const NARROW: usize = 384;

pub struct Sparse<'a> {
    scaled: Scaled,
    sources: Examples<'a>,
    level: Level,
    columns: Columns,
    split: Split,
    largest_size: f64,
    usual_size: f64,
    uniform: Option<Uniform>,
    layouts: (OnceLock<Layout<f32>>, OnceLock<Layout<f64>>),
}

/// Which columns are packed, and where.
enum Columns {
    All(usize),
    Frequent(FxHashMap<u32, u32>),
}

impl Columns {
    fn choose(vectors: &Vectors<'_>) -> Self {
        let sample = vectors.sample(SAMPLE);
        let sampled = sample.len().max(1);
        let mut counts = FxHashMap::<u32, usize>::default();
        sample.for_each(|row| row.for_each_nonzero(|c, _| *counts.entry(c).or_default() += 1));
        let per_row = counts.values().sum::<usize>().div_ceil(sampled);
        let affordable = (AFFORDABLE_VALUES / vectors.len().max(1)).max(2 * per_row);
        if vectors.width() <= NARROW.min(affordable) {
            return Self::All(vectors.width());
        }
        let frequent = counts.into_iter().filter(|(_, count)| count * FREQUENT_ONE_IN >= sampled);
        let mut frequent: Vec<_> =
            frequent.map(|(column, count)| (sampled - count, column)).collect();
        frequent.sort_unstable();
        Self::Frequent(frequent.iter().take(affordable).map(|entry| entry.1).zip(0..).collect())
    }

    fn depth(&self) -> usize {
        match self {
            Self::All(width) => *width,
            Self::Frequent(places) => places.len(),
        }
    }
}

/// Rows as entries: (place, value) for frequent columns and (column, value) for rare ones.
struct Split {
    frequent_starts: Vec<usize>,
    frequent: Vec<(u32, f64)>,
    rare_starts: Vec<usize>,
    rare: Vec<(u32, f64)>,
    sizes: Vec<f64>,
}

impl Split {
    fn new<'r>(rows: impl Iterator<Item = Row<'r>>, columns: &Columns, measure: Measure) -> Self {
        let (mut frequent_starts, mut rare_starts) = (vec![0], vec![0]);
        let (mut frequent, mut rare, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
        for row in rows {
            let mut size = 0.0;
            row.for_each_nonzero(|column, value| {
                size += measure.size(value);
                match columns {
                    Columns::All(width) if (column as usize) < *width => {
                        frequent.push((column, value))
                    }
                    Columns::All(_) => {}
                    Columns::Frequent(places) => match places.get(&column) {
                        Some(&place) => frequent.push((place, value)),
                        None => rare.push((column, value)),
                    },
                }
            });
            frequent_starts.push(frequent.len());
            rare_starts.push(rare.len());
            sizes.push(size);
        }
        Self { frequent_starts, frequent, rare_starts, rare, sizes }
    }

    fn join(parts: Vec<Self>) -> Self {
        let mut whole = Self::new(std::iter::empty(), &Columns::All(0), Measure::Dot);
        whole.frequent.reserve_exact(parts.iter().map(|part| part.frequent.len()).sum());
        whole.rare.reserve_exact(parts.iter().map(|part| part.rare.len()).sum());
        for part in parts {
            whole
                .frequent_starts
                .extend(part.frequent_starts[1..].iter().map(|start| start + whole.frequent.len()));
            whole
                .rare_starts
                .extend(part.rare_starts[1..].iter().map(|start| start + whole.rare.len()));
            whole.frequent.extend(part.frequent);
            whole.rare.extend(part.rare);
            whole.sizes.extend(part.sizes);
        }
        whole
    }

    fn frequent(&self, row: usize) -> &[(u32, f64)] {
        &self.frequent[self.frequent_starts[row]..self.frequent_starts[row + 1]]
    }

    fn rare(&self, row: usize) -> &[(u32, f64)] {
        &self.rare[self.rare_starts[row]..self.rare_starts[row + 1]]
    }
}

/// Sources whose frequent entries all have one value.
struct Uniform {
    value: f64,
    places: Vec<u32>,
}

impl Uniform {
    fn of(split: &Split) -> Option<Self> {
        let value = split.frequent.first()?.1;
        let countable =
            split.frequent_starts.windows(2).all(|row| row[1] - row[0] <= u8::MAX.into());
        let uniform = countable && split.frequent.iter().all(|entry| entry.1 == value);
        uniform
            .then(|| Self { value, places: split.frequent.iter().map(|entry| entry.0).collect() })
    }
}

/// The targets' frequent columns.
enum Frequent<'s, T> {
    Values(Panels<T>, &'s [(u32, T)]),
    Flags(Flags<T>, &'s Uniform),
}

/// The sources in one precision.
struct Layout<T> {
    /// The frequent entries; empty in `f64`, which uses them as they are.
    entries: Vec<(u32, T)>,
    offsets: Vec<T>,
}

impl<'a> Sparse<'a> {
    pub fn new(scaled: Scaled, sources: &Examples<'a>, job: &Job<'_>) -> Result<Self> {
        let vectors = sources.vectors()?;
        let columns = Columns::choose(vectors);
        let batch = job.batch(vectors.len(), vectors.values_per_row() + 50.0);
        let parts = job.map((0..vectors.len()).step_by(batch), |first| {
            let rows = (first..vectors.len().min(first + batch)).map(|row| vectors.row(row));
            Ok(Split::new(rows, &columns, scaled.measure))
        })?;
        let split = Split::join(parts);
        let largest_size = split.sizes.iter().copied().fold(0.0, f64::max);
        let (sources, level, layouts) = (sources.clone(), job.level, Default::default());
        let usual_size = representative_size(split.sizes.iter().copied());
        let uniform = Uniform::of(&split);
        Ok(Self {
            scaled,
            sources,
            level,
            columns,
            split,
            largest_size,
            usual_size,
            uniform,
            layouts,
        })
    }

    pub fn largest_size(&self) -> f64 {
        self.largest_size
    }

    fn offset<T: Float>(&self, size: f64) -> T {
        T::of(if self.scaled.measure == Measure::Dot { 0.0 } else { self.scaled.scale * size })
    }

    fn pack<'s, T: Precision>(&'s self, targets: &'s Examples<'s>, rows: &[u32]) -> Packed<'s, T> {
        let layout = in_precision::<OnceLock<Layout<T>>>(&self.layouts).get_or_init(|| {
            let entries = if T::SINGLE { &self.split.frequent[..] } else { &[] };
            Layout {
                entries: entries.iter().map(|&(place, value)| (place, T::of(value))).collect(),
                offsets: self.split.sizes.iter().map(|&size| self.offset(size)).collect(),
            }
        });
        let entries: &Vec<(u32, T)> =
            match (&self.split.frequent as &dyn std::any::Any).downcast_ref() {
                Some(double) => double,
                None => &layout.entries,
            };

        let vectors = targets.vectors()?;
        let fresh = (!targets.is(&self.sources)).then(|| {
            let rows = rows.iter().map(|&row| vectors.row(row as usize));
            Split::new(rows, &self.columns, self.scaled.measure)
        });
        // Counting rounds differently, so only a result that is checked or trained on may use it.
        let uniform = self.uniform.as_ref().filter(|uniform| match &fresh {
            Some(split) => T::SINGLE && split.frequent.iter().all(|entry| entry.1 == uniform.value),
            None => true,
        });
        let mut frequent = match uniform {
            Some(uniform) => {
                Frequent::Flags(Flags::none(rows.len(), self.columns.depth()), uniform)
            }
            None => Frequent::Values(Panels::zeros(rows.len(), self.columns.depth()), entries),
        };
        let mut offsets = vec![T::of(self.scaled.shift); T::padded(rows.len())];
        let mut rare = Vec::new();
        for (lane, &row) in rows.iter().enumerate() {
            let (split, row) =
                fresh.as_ref().map_or((&self.split, row as usize), |split| (split, lane));
            let own = split.frequent(row).iter();
            match &mut frequent {
                Frequent::Flags(flags, _) if fresh.is_some() => {
                    own.for_each(|entry| flags.set(lane, &[entry.0]))
                }
                Frequent::Flags(flags, Uniform { places, .. }) => {
                    flags.set(
                        lane,
                        &places[split.frequent_starts[row]..split.frequent_starts[row + 1]],
                    );
                }
                Frequent::Values(panels, _) => {
                    own.for_each(|entry| panels.set(lane, entry.0 as usize, T::of(entry.1)))
                }
            }
            rare.extend(
                split.rare(row).iter().map(|&(column, value)| (column, lane as u32, value)),
            );
            offsets[lane] += self.offset(split.sizes[row]);
        }
        let index = Index::new(&rare);
        Ok(Box::new(SparseStrip { sparse: self, layout, frequent, offsets, index }))
    }
}

impl Evaluator for Sparse<'_> {
    fn profile(&self) -> Profile {
        let rows = self.sources.len().max(1) as f64;
        let (frequent, rare) =
            (self.split.frequent.len() as f64 / rows, self.split.rare.len() as f64 / rows);
        let size = self.scaled.scale.abs() * self.usual_size;
        let roundings =
            2.0 * size * (1.5 + (frequent + rare).sqrt() / 4.0) + self.scaled.shift.abs();
        let offered = self.scaled.fits_single(self.largest_size);
        Profile {
            cost: if self.uniform.is_some() { 0.4 } else { 1.5 } * frequent + 2.0 * rare + 2.0,
            magnitude: self.scaled.scale.abs() * self.largest_size + self.scaled.shift.abs(),
            error: if offered { roundings * f32::ROUNDING } else { f64::INFINITY },
            holds_for_any_target: self.scaled.measure != Measure::Dot,
            // A longer strip shares each look-up in the index among more targets.
            strip_len: match (self.split.rare.is_empty(), &self.uniform) {
                (false, _) => 512,
                (true, Some(_)) => 256,
                (true, None) => 64,
            },
            run_len: if self.uniform.is_some() { 24 } else { 48 },
        }
    }

    fn diagonal(&self, examples: &Examples<'_>, row: u32) -> Result<f64> {
        Ok(self.scaled.diagonal(examples.vectors()?.row(row as usize)))
    }

    pack_in_both_precisions!();
}

/// For each rare column, the targets that have it.
struct Index {
    ranges: FxHashMap<u32, Range<u32>>,
    /// (lane, value)
    postings: Vec<(u32, f64)>,
}

impl Index {
    /// From (column, lane, value) entries, by a counting sort.
    fn new(entries: &[(u32, u32, f64)]) -> Self {
        let mut ranges = FxHashMap::with_capacity_and_hasher(entries.len() / 2, Default::default());
        entries.iter().for_each(|entry| ranges.entry(entry.0).or_insert(0..0).end += 1);
        let mut start = 0;
        for range in ranges.values_mut() {
            start += std::mem::replace(range, start..start).end;
        }
        let mut postings = vec![(0, 0.0); entries.len()];
        for &(column, lane, value) in entries {
            let range = ranges.get_mut(&column).expect("every column was counted");
            postings[range.end as usize] = (lane, value);
            range.end += 1;
        }
        Self { ranges, postings }
    }

    fn postings(&self, column: u32) -> &[(u32, f64)] {
        self.ranges
            .get(&column)
            .map_or(&[], |at| &self.postings[at.start as usize..at.end as usize])
    }
}

struct SparseStrip<'s, T> {
    sparse: &'s Sparse<'s>,
    layout: &'s Layout<T>,
    frequent: Frequent<'s, T>,
    offsets: Vec<T>,
    index: Index,
}

impl<T: Float> Strip<T> for SparseStrip<'_, T> {
    fn fill(&self, sources: &[u32], out: &mut [T], _: &mut Scratch<T>) -> Result<()> {
        let Sparse { scaled, level, split, .. } = self.sparse;
        let (term, factor) = scaled.measure.overlap();
        let scale = factor * scaled.scale;
        let (starts, source_offsets) = (&split.frequent_starts, &self.layout.offsets);
        let finish =
            |scale| Finish { scale: T::of(scale), source_offsets, target_offsets: &self.offsets };
        match &self.frequent {
            Frequent::Values(panels, entries) => {
                level.sparse_tile(
                    term,
                    SparseSources { starts, entries, rows: sources },
                    panels,
                    finish(scale),
                    out,
                );
            }
            Frequent::Flags(flags, Uniform { value, places }) => {
                let sources = FlagSources { starts, features: places, rows: sources };
                level.flag_tile(sources, flags, finish(scale * term.of(*value, *value)), out);
            }
        }
        if !self.index.postings.is_empty() {
            for (&source, out) in sources.iter().zip(out.chunks_mut(self.offsets.len())) {
                for &(column, x) in split.rare(source as usize) {
                    for &(lane, y) in self.index.postings(column) {
                        out[lane as usize] += T::of(scale * term.of(x, y));
                    }
                }
            }
        }
        Ok(())
    }
}
