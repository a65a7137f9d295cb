//! A measure on rows that are mostly non-zero.
//!
//! A squared distance is normally *expanded* as ‖x‖² + ‖y‖² − 2x·y about the sources' centre, which
//! makes it a matrix product. When the rows are spread so far that this would cancel, the
//! differences are taken directly.

use mercer_simd::{DenseSources, DenseTerm, Finish, Float, Level, Output, Panels, large_zeros};

use super::measure::{Measure, Scaled, representative_size, sample_len};
use super::{Evaluator, Packed, Profile, Real, Scratch, Strip, WeightedSum};
use super::{in_precision, pack_in_both_precisions};
use crate::vectors::{Row, Storage, Vectors, sum_pairs};
use crate::{Examples, Job, Result};

/// The largest scaled squared radius of a usual row that is expanded in `f32`.
const SINGLE_EXPANDS_UP_TO: f64 = 24.0;
const DOUBLE_EXPANDS_UP_TO: f64 = 250.0;
/// A centre whose squared length is within this many times a usual row's cancels no digit that matters.
const NEAR_ORIGIN: f64 = 16.0;
/// Past this many columns, the taller tile that only writes its values is the faster way to a sum.
const WIDEST_TO_FUSE: usize = 96;
/// The most values that are kept centred in `f64`. More would be a costly copy of the data.
const MOST_KEPT_DOUBLES: usize = 1 << 18;

pub struct Dense<'a> {
    pub scaled: Scaled,
    pub sources: Examples<'a>,
    level: Level,
    largest_size: f64,
    pub usual_size: f64,
    layouts: (Layout<f32>, Layout<f64>),
}

/// The sources in one precision.
#[derive(Default)]
struct Layout<T> {
    /// Subtracted from every row.
    centre: Vec<f64>,
    /// The centred rows. In `f64`, many rows are instead centred as they are needed.
    values: Vec<T>,
    /// Each source's part of the finished sum.
    offsets: Vec<T>,
    expanded: bool,
}

/// Writes `row − centre` to `out`, ignoring columns past its end.
#[inline(always)]
pub fn centred<T: Float>(row: Row<'_>, centre: &[f64], out: &mut [T]) {
    let zeros_from = |start: usize, out: &mut [T]| {
        out.iter_mut().zip(centre).skip(start).for_each(|(out, c)| *out = T::of(0.0 - c));
    };
    match row {
        Row::Dense(values) => {
            out.iter_mut().zip(values).zip(centre).for_each(|((out, x), c)| *out = T::of(x - c));
            zeros_from(values.len(), out);
        }
        Row::DenseSingle(values) => {
            let values = values.iter().map(|&x| f64::from(x));
            let width = values.len();
            out.iter_mut().zip(values).zip(centre).for_each(|((out, x), c)| *out = T::of(x - c));
            zeros_from(width, out);
        }
        Row::Sparse(columns, values) => {
            zeros_from(0, out);
            for (&column, x) in columns.iter().zip(values) {
                if let Some(c) = centre.get(column as usize) {
                    out[column as usize] = T::of(x - c);
                }
            }
        }
    }
}

#[inline(always)]
fn size<T: Float>(measure: Measure, values: &[T]) -> f64 {
    match measure {
        Measure::Dot | Measure::SquaredDistance => {
            sum_pairs(values, values, |x, _| x.widen() * x.widen())
        }
        _ => sum_pairs(values, values, |x, _| x.widen().abs()),
    }
}

/// The size of a centred row, and of its copy in `f32` if one is kept.
#[derive(Clone, Copy, Default)]
struct Sizes {
    single: f64,
    double: f64,
}

/// Gives every row's sizes, and writes the centred rows to `values` unless that is empty.
fn centre_all(
    vectors: &Vectors<'_>,
    centre: &[f64],
    measure: Measure,
    values: &mut [f32],
    job: &Job<'_>,
) -> Result<Vec<Sizes>> {
    let (len, width) = (vectors.len(), vectors.width());
    let mut sizes = vec![Sizes::default(); len];
    let batch = job.batch(len, width as f64);
    let mut batches_of_values = values.chunks_mut(batch * width.max(1));
    let batches = sizes.chunks_mut(batch).map(|sizes| (sizes, batches_of_values.next()));
    job.map(batches.enumerate(), |(number, (sizes, mut values))| {
        let mut wide = vec![0f64; width];
        job.level.vectorize(
            #[inline(always)]
            || {
                for (at, sizes) in sizes.iter_mut().enumerate() {
                    centred(vectors.row(number * batch + at), centre, &mut wide);
                    sizes.double = size(measure, &wide);
                    if let Some(values) = &mut values {
                        let narrow = &mut values[at * width..][..width];
                        narrow.iter_mut().zip(&wide).for_each(|(narrow, &x)| *narrow = x as f32);
                        sizes.single = size(measure, narrow);
                    }
                }
            },
        );
        Ok(())
    })?;
    Ok(sizes)
}

impl<'a> Dense<'a> {
    pub fn new(
        scaled: Scaled,
        sources: &Examples<'a>,
        single: bool,
        job: &Job<'_>,
    ) -> Result<Self> {
        let vectors = sources.vectors()?;
        let (len, width, measure) = (vectors.len(), vectors.width(), scaled.measure);
        let mut centre = vec![0.0; width];
        if matches!(measure, Measure::SquaredDistance | Measure::Manhattan) {
            let sample = vectors.sample(sample_len(width));
            let share = 1.0 / sample.len() as f64;
            sample.for_each(|row| row.add_to(share, &mut centre));
        }

        let mut values = large_zeros::<f32>(if single { len * width } else { 0 });
        let sizes = centre_all(vectors, &centre, measure, &mut values, job)?;
        let largest_size = sizes.iter().fold(0.0, |largest, sizes| sizes.double.max(largest));
        let usual_size = representative_size(sizes.iter().map(|sizes| sizes.double));
        let expands = |limit| {
            measure == Measure::SquaredDistance
                && !scaled.is_direct
                && scaled.scale.abs() * usual_size <= limit
        };
        let offset = |expanded, size: f64| if expanded { scaled.scale * size } else { 0.0 };
        let expanded = expands(SINGLE_EXPANDS_UP_TO);
        let offsets = sizes.iter().map(|sizes| offset(expanded, sizes.single) as f32).collect();
        let single = Layout { centre: centre.clone(), values, offsets, expanded };
        let expanded = expands(DOUBLE_EXPANDS_UP_TO);
        let offsets = sizes.iter().map(|sizes| offset(expanded, sizes.double)).collect();
        // Direct differences of the raw values are the most accurate of all.
        let centre = if expanded { centre } else { vec![0.0; width] };
        let mut values = vec![0.0; if len * width <= MOST_KEPT_DOUBLES { len * width } else { 0 }];
        for (row, values) in values.chunks_mut(width.max(1)).enumerate() {
            centred(vectors.row(row), &centre, values);
        }
        let double = Layout { centre, values, offsets, expanded };
        let (sources, level) = (sources.clone(), job.level);
        Ok(Self { scaled, sources, level, largest_size, usual_size, layouts: (single, double) })
    }

    pub fn centre(&self) -> &[f64] {
        &self.layouts.0.centre
    }

    /// For a squared distance, how far the sources reach from the centre.
    pub fn radius(&self) -> f64 {
        self.largest_size.sqrt()
    }

    fn pack<'s, T: Real>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, T> {
        let layout: &Layout<T> = in_precision(&self.layouts);
        let Scaled { measure, scale, shift, .. } = self.scaled;
        let (vectors, width) = (targets.vectors()?, layout.centre.len());
        let mut panels = Panels::zeros(rows.len(), width);
        let mut offsets = vec![T::of(shift); panels.lanes()];
        let laid_out = targets.is(&self.sources) && !layout.values.is_empty();
        // For new targets y, (x − c)·(y − c) is x·(y − c) less a term of the target's own. Sources that
        // are not laid out can then be read as they are.
        let centre_size = size(Measure::Dot, &layout.centre);
        let may_move = !targets.is(&self.sources) && centre_size <= NEAR_ORIGIN * self.usual_size;
        let has_raw_sources = layout.values.is_empty() && (centre_size == 0.0 || may_move);
        let mut values = vec![T::ZERO; if laid_out { 0 } else { rows.len().min(T::PANEL) * width }];
        for (panel, (rows, offsets)) in
            rows.chunks(T::PANEL).zip(offsets.chunks_mut(T::PANEL)).enumerate()
        {
            let rows = rows.iter().map(|&row| row as usize);
            if laid_out {
                for (offset, row) in offsets.iter_mut().zip(rows.clone()) {
                    *offset += layout.offsets[row];
                }
                panels.set_panel(panel, rows.map(|row| &layout.values[row * width..]), self.level);
                continue;
            }
            for (lane, row) in rows.clone().map(|row| vectors.row(row)).enumerate() {
                let values = &mut values[lane * width..][..width];
                let mut own = self.level.vectorize(
                    #[inline(always)]
                    || {
                        centred(row, &layout.centre, values);
                        let overlap = || sum_pairs(values, &layout.centre, |y, c| y.widen() * c);
                        match layout.expanded {
                            true if has_raw_sources => size(measure, values) + 2.0 * overlap(),
                            true => size(measure, values),
                            false => 0.0,
                        }
                    },
                );
                if vectors.width() > width {
                    // Features that no source has still count in a distance.
                    row.for_each_nonzero(|column, y| {
                        own += if column as usize >= width { measure.term(0.0, y) } else { 0.0 };
                    });
                }
                offsets[lane] += T::of(scale * own);
            }
            let rows = (0..rows.len()).map(|lane| &values[lane * width..]);
            panels.set_panel(panel, rows, self.level);
        }
        Ok(Box::new(DenseStrip { dense: self, layout, panels, offsets, has_raw_sources }))
    }
}

impl Evaluator for Dense<'_> {
    fn profile(&self) -> Profile {
        let (single, width) = (&self.layouts.0, self.sources.width() as f64);
        let size = self.scaled.scale.abs() * self.usual_size;
        let sum_roundings = 1.5 + width.sqrt() / 4.0;
        let (roundings, cost) = match self.scaled.measure {
            Measure::Dot => (size * sum_roundings + self.scaled.shift.abs(), 1.0),
            Measure::SquaredDistance if single.expanded => (2.0 * size * sum_roundings, 1.0),
            Measure::SquaredDistance => (size.sqrt() + sum_roundings, 1.5),
            Measure::Manhattan => (size + sum_roundings, 1.5),
            Measure::Intersection => (size * sum_roundings, 1.0),
            Measure::ChiSquared => (size.sqrt() + sum_roundings, 8.0),
        };
        let offered = !single.values.is_empty() && self.scaled.fits_single(self.largest_size);
        Profile {
            cost: cost * width + 2.0,
            magnitude: self.scaled.scale.abs() * self.largest_size + self.scaled.shift.abs(),
            error: if offered { roundings * f32::ROUNDING } else { f64::INFINITY },
            holds_for_any_target: self.scaled.measure.is_distance(),
            ..Profile::PLAIN
        }
    }

    fn diagonal(&self, examples: &Examples<'_>, row: u32) -> Result<f64> {
        Ok(self.scaled.diagonal(examples.vectors()?.row(row as usize)))
    }

    pack_in_both_precisions!();
}

struct DenseStrip<'s, T> {
    dense: &'s Dense<'s>,
    layout: &'s Layout<T>,
    panels: Panels<T>,
    offsets: Vec<T>,
    /// Whether the sources are multiplied without being centred.
    has_raw_sources: bool,
}

impl<T: Float> DenseStrip<'_, T> {
    fn tile(&self, sources: DenseSources<'_, T>, source_offsets: &[T], out: Output<'_, T>) {
        let Scaled { measure, scale, .. } = self.dense.scaled;
        let (term, scale) = match measure {
            Measure::Dot => (DenseTerm::Product, scale),
            Measure::SquaredDistance if self.layout.expanded => (DenseTerm::Product, -2.0 * scale),
            Measure::SquaredDistance => (DenseTerm::SquaredDifference, scale),
            Measure::Manhattan => (DenseTerm::AbsoluteDifference, scale),
            Measure::ChiSquared => (DenseTerm::ChiSquared, scale),
            Measure::Intersection => (DenseTerm::Minimum, scale),
        };
        let finish = Finish { scale: T::of(scale), source_offsets, target_offsets: &self.offsets };
        self.dense.level.dense_tile(term, sources, &self.panels, finish, out);
    }
}

impl<T: Real> Strip<T> for DenseStrip<'_, T> {
    fn fill(&self, sources: &[u32], out: &mut [T], scratch: &mut Scratch<T>) -> Result<()> {
        const PLACES: [u32; 12] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11];
        let Layout { centre, values, offsets, .. } = self.layout;
        if !values.is_empty() {
            self.tile(DenseSources { values, rows: sources }, offsets, Output::Values(out));
            return Ok(());
        }
        let (vectors, width) = (self.dense.sources.vectors()?, centre.len());
        if self.has_raw_sources
            && let Storage::Dense(values) = vectors.storage()
            && let Some(values) = T::of_doubles(values)
        {
            self.tile(DenseSources { values, rows: sources }, offsets, Output::Values(out));
            return Ok(());
        }
        let origin = vec![0.0; if self.has_raw_sources { width } else { 0 }];
        let centre = if self.has_raw_sources { &origin } else { centre };
        scratch.with(PLACES.len() * width, |values, _| {
            let blocks = out.chunks_mut(PLACES.len() * self.panels.lanes());
            for (sources, out) in sources.chunks(PLACES.len()).zip(blocks) {
                let mut own_offsets = [T::ZERO; PLACES.len()];
                self.dense.level.vectorize(
                    #[inline(always)]
                    || {
                        for (at, source) in sources.iter().map(|&s| s as usize).enumerate() {
                            centred(
                                vectors.row(source),
                                centre,
                                &mut values[at * width..][..width],
                            );
                            own_offsets[at] = offsets[source];
                        }
                    },
                );
                self.tile(
                    DenseSources { values, rows: &PLACES[..sources.len()] },
                    &own_offsets,
                    Output::Values(out),
                );
            }
        });
        Ok(())
    }

    fn add_decayed(&self, sum: &mut WeightedSum<'_, T>) -> bool {
        let Layout { centre, values, offsets, .. } = self.layout;
        // The longer series of `f64` needs more than sixteen registers.
        let would_spill = !T::SINGLE && self.dense.level.is_avx2();
        if values.is_empty() || centre.len() > WIDEST_TO_FUSE || would_spill {
            return false;
        }
        let output = Output::Decayed { weights: sum.weights, totals: sum.totals };
        self.tile(DenseSources { values, rows: sum.sources }, offsets, output);
        true
    }
}
