//! Sums over features for every pair of a few *source* rows and some packed *target* rows.
//!
//! Targets lie in the lanes. A source's value is broadcast, so sources need no packing, and a
//! sparse source costs only its non-zeros.

use std::marker::PhantomData;

use crate::vector::{Routine, Vector};
use crate::{Aligned, Float, Level};

/// Rows packed feature-major, in panels of [`Float::PANEL`] rows. Spare lanes are zero.
pub struct Panels<T> {
    values: Aligned<T>,
    depth: usize,
    lanes: usize,
}

impl<T: Float> Panels<T> {
    pub fn zeros(rows: usize, depth: usize) -> Self {
        let lanes = T::padded(rows);
        Self { values: Aligned::zeros(lanes * depth), depth, lanes }
    }

    /// The number of rows, rounded up to whole panels.
    pub fn lanes(&self) -> usize {
        self.lanes
    }

    #[inline]
    pub fn set(&mut self, row: usize, feature: usize, value: T) {
        self.values[(row / T::PANEL * self.depth + feature) * T::PANEL + row % T::PANEL] = value;
    }

    /// Fills a whole panel, from at most [`Float::PANEL`] rows.
    pub fn set_panel<'r>(&mut self, panel: usize, rows: impl Iterator<Item = &'r [T]>) {
        let depth = self.depth;
        let panel = &mut self.values[panel * depth * T::PANEL..][..depth * T::PANEL];
        let mut slices: [&[T]; 16] = [&[]; 16];
        let count = slices.iter_mut().zip(rows).map(|(slice, row)| *slice = &row[..depth]).count();
        // Taking the features in short stretches keeps the lines being written in the cache.
        for (first, lines) in (0..).step_by(64).zip(panel.chunks_mut(64 * T::PANEL)) {
            let (quads, rest) = slices[..count].as_chunks::<4>();
            for (lane, [a, b, c, d]) in (0..).step_by(4).zip(quads) {
                let values = a[first..].iter().zip(&b[first..]).zip(&c[first..]).zip(&d[first..]);
                for (line, (((&a, &b), &c), &d)) in lines.chunks_exact_mut(T::PANEL).zip(values) {
                    line[lane..lane + 4].copy_from_slice(&[a, b, c, d]);
                }
            }
            for (lane, row) in (4 * quads.len()..).zip(rest) {
                lines
                    .chunks_exact_mut(T::PANEL)
                    .zip(&row[first..])
                    .for_each(|(line, &value)| line[lane] = value);
            }
        }
    }
}

/// What one feature adds to a pair's sum, with x the source's value and y the target's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DenseTerm {
    /// xy
    Product,
    /// (x − y)²
    SquaredDifference,
    /// |x − y|
    AbsoluteDifference,
    /// (x − y)²/(x + y), or 0 when both are 0
    ChiSquared,
}

/// Terms that vanish when either value is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SparseTerm {
    /// xy
    Product,
    /// |x − y| − (|x| + |y|)
    AbsoluteOverlap,
    /// xy/(x + y)
    Harmonic,
}

impl SparseTerm {
    /// The term for two non-zero values.
    #[inline]
    pub fn of(self, x: f64, y: f64) -> f64 {
        match self {
            Self::Product => x * y,
            Self::AbsoluteOverlap => (x - y).abs() - (x.abs() + y.abs()),
            Self::Harmonic => x * y / (x + y).max(f64::MIN_POSITIVE),
        }
    }
}

/// Turns a pair's sum into `scale × sum + (source's offset + target's offset)`.
#[derive(Clone, Copy)]
pub struct Finish<'a, T> {
    pub scale: T,
    /// Indexed by the source's row number.
    pub source_offsets: &'a [T],
    /// One for each lane.
    pub target_offsets: &'a [T],
}

/// Chosen rows of a row-major matrix as wide as the panels are deep.
#[derive(Clone, Copy)]
pub struct DenseSources<'a, T> {
    pub values: &'a [T],
    pub rows: &'a [u32],
}

/// Chosen rows of a matrix of compressed sparse rows.
#[derive(Clone, Copy)]
pub struct SparseSources<'a, T> {
    pub starts: &'a [usize],
    pub features: &'a [u32],
    pub values: &'a [T],
    pub rows: &'a [u32],
}

trait Term {
    fn add<T: Float, V: Vector<T>>(sum: V, x: V, y: V) -> V;
}

macro_rules! terms {
    ($($name:ident($sum:ident, $x:ident, $y:ident) = $body:expr;)*) => {$(
        struct $name;
        impl Term for $name {
            #[inline(always)]
            fn add<T: Float, V: Vector<T>>($sum: V, $x: V, $y: V) -> V {
                $body
            }
        }
    )*};
}

terms! {
    Product(sum, x, y) = V::mul_add(x, y, sum);
    SquaredDifference(sum, x, y) = V::mul_add(V::sub(x, y), V::sub(x, y), sum);
    AbsoluteDifference(sum, x, y) = V::add(sum, V::abs(V::sub(x, y)));
    ChiSquared(sum, x, y) = V::mul_add(V::sub(x, y), V::div(V::sub(x, y), nonzero_sum(x, y)), sum);
    AbsoluteOverlap(sum, x, y) =
        V::add(sum, V::sub(V::abs(V::sub(x, y)), V::add(V::abs(x), V::abs(y))));
    Harmonic(sum, x, y) = V::add(sum, V::div(V::mul(x, y), nonzero_sum(x, y)));
}

#[inline(always)]
fn nonzero_sum<T: Float, V: Vector<T>>(x: V, y: V) -> V {
    V::max(V::splat(T::of(if T::SINGLE { 1e-37 } else { 1e-307 })), V::add(x, y))
}

struct Tile<'a, T, Sources, Kind> {
    sources: Sources,
    panels: &'a Panels<T>,
    finish: Finish<'a, T>,
    out: &'a mut [T],
    term: PhantomData<Kind>,
}

impl<'a, T: Float, Sources, Kind> Tile<'a, T, Sources, Kind> {
    fn with<Other: Term>(self) -> Tile<'a, T, Sources, Other> {
        let Self { sources, panels, finish, out, .. } = self;
        Tile { sources, panels, finish, out, term: PhantomData }
    }

    /// Where feature 0 of each of `N` vectors lies, counting vectors from lane `first_lane`.
    #[inline(always)]
    fn columns<V: Vector<T>, const N: usize>(&self, first_lane: usize) -> [*const T; N] {
        assert!(first_lane.is_multiple_of(T::PANEL));
        assert!(first_lane + N * V::LANES <= self.panels.lanes);
        let first = self.panels.values.as_ptr().wrapping_add(first_lane * self.panels.depth);
        let mut columns = [first; N];
        for (vector, column) in columns.iter_mut().enumerate() {
            let panel = vector / V::PER_PANEL * self.panels.depth * T::PANEL;
            *column = first.wrapping_add(panel + vector % V::PER_PANEL * V::LANES);
        }
        columns
    }

    #[inline(always)]
    fn write<V: Vector<T>, const N: usize>(
        &mut self,
        at: usize,
        row: u32,
        lane: usize,
        sums: [V; N],
    ) {
        let scale = V::splat(self.finish.scale);
        let source_offset = V::splat(self.finish.source_offsets[row as usize]);
        let target_offsets = &self.finish.target_offsets[lane..][..N * V::LANES];
        let out = &mut self.out[at * self.panels.lanes + lane..][..N * V::LANES];
        for (vector, sum) in sums.into_iter().enumerate() {
            let offset = V::add(source_offset, V::load(&target_offsets[vector * V::LANES..]));
            V::mul_add(sum, scale, offset).store(&mut out[vector * V::LANES..]);
        }
    }
}

impl<T: Float, Kind: Term> Tile<'_, T, DenseSources<'_, T>, Kind> {
    /// `M` sources from position `at` against `N` vectors of targets, held in registers.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn block<V: Vector<T>, const M: usize, const N: usize>(&mut self, at: usize, lane: usize) {
        let depth = self.panels.depth;
        let columns = self.columns::<V, N>(lane);
        let numbers = &self.sources.rows[at..at + M];
        let mut rows = [self.sources.values.as_ptr(); M];
        for m in 0..M {
            rows[m] = self.sources.values[numbers[m] as usize * depth..][..depth].as_ptr();
        }
        let mut sums = [[V::splat(T::ZERO); N]; M];
        for feature in 0..depth {
            let mut targets = [V::splat(T::ZERO); N];
            for n in 0..N {
                // SAFETY: `columns` checked the lanes, and each panel has `depth` lines.
                targets[n] = unsafe { V::read(columns[n].add(feature * T::PANEL)) };
            }
            for m in 0..M {
                // SAFETY: the row was sliced to `depth` values above.
                let source = V::splat(unsafe { *rows[m].add(feature) });
                for n in 0..N {
                    sums[m][n] = Kind::add(sums[m][n], source, targets[n]);
                }
            }
        }
        for m in 0..M {
            self.write(at + m, numbers[m], lane, sums[m]);
        }
    }

    /// Covers the lanes from `lane` in steps of `N` vectors, and returns the first lane left over.
    #[inline(always)]
    fn sweep<V: Vector<T>, const N: usize>(&mut self, mut lane: usize) -> usize {
        let count = self.sources.rows.len();
        while lane + N * V::LANES <= self.panels.lanes {
            let mut at = 0;
            while at + 6 <= count {
                self.block::<V, 6, N>(at, lane);
                at += 6;
            }
            while at + 2 <= count {
                self.block::<V, 2, N>(at, lane);
                at += 2;
            }
            if at < count {
                self.block::<V, 1, N>(at, lane);
            }
            lane += N * V::LANES;
        }
        lane
    }
}

impl<T: Float, Kind: Term> Routine<T> for Tile<'_, T, DenseSources<'_, T>, Kind> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<T>>(mut self) {
        if V::PER_PANEL == 2 {
            self.sweep::<V, 2>(0);
        } else {
            let lane = self.sweep::<V, 4>(0);
            if V::PER_PANEL == 1 {
                self.sweep::<V, 1>(lane);
            }
        }
    }
}

impl<T: Float, Kind: Term> Tile<'_, T, SparseSources<'_, T>, Kind> {
    #[inline(always)]
    fn sweep<V: Vector<T>, const N: usize>(&mut self, mut lane: usize) -> usize {
        let SparseSources { starts, features, values, rows } = self.sources;
        while lane + N * V::LANES <= self.panels.lanes {
            let columns = self.columns::<V, N>(lane);
            for (at, &row) in rows.iter().enumerate() {
                let mut sums = [V::splat(T::ZERO); N];
                let entries = starts[row as usize]..starts[row as usize + 1];
                for (&feature, &value) in features[entries.clone()].iter().zip(&values[entries]) {
                    assert!((feature as usize) < self.panels.depth);
                    let source = V::splat(value);
                    for (sum, column) in sums.iter_mut().zip(columns) {
                        // SAFETY: `columns` checked the lanes, and the assertion the line.
                        let target = unsafe { V::read(column.add(feature as usize * T::PANEL)) };
                        *sum = Kind::add(*sum, source, target);
                    }
                }
                self.write(at, row, lane, sums);
            }
            lane += N * V::LANES;
        }
        lane
    }
}

impl<T: Float, Kind: Term> Routine<T> for Tile<'_, T, SparseSources<'_, T>, Kind> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<T>>(mut self) {
        let lane = self.sweep::<V, 8>(0);
        let lane = self.sweep::<V, 4>(lane);
        match V::PER_PANEL {
            1 => self.sweep::<V, 1>(lane),
            2 => self.sweep::<V, 2>(lane),
            _ => lane,
        };
    }
}

impl Level {
    /// Writes one row of `panels.lanes()` finished sums to `out` for each source.
    pub fn dense_tile<T: Float>(
        self,
        term: DenseTerm,
        sources: DenseSources<'_, T>,
        panels: &Panels<T>,
        finish: Finish<'_, T>,
        out: &mut [T],
    ) {
        let tile = Tile { sources, panels, finish, out, term: PhantomData::<()> };
        match term {
            DenseTerm::Product => self.dispatch(tile.with::<Product>()),
            DenseTerm::SquaredDifference => self.dispatch(tile.with::<SquaredDifference>()),
            DenseTerm::AbsoluteDifference => self.dispatch(tile.with::<AbsoluteDifference>()),
            DenseTerm::ChiSquared => self.dispatch(tile.with::<ChiSquared>()),
        }
    }

    /// As [`Level::dense_tile`], for sparse sources.
    pub fn sparse_tile<T: Float>(
        self,
        term: SparseTerm,
        sources: SparseSources<'_, T>,
        panels: &Panels<T>,
        finish: Finish<'_, T>,
        out: &mut [T],
    ) {
        let tile = Tile { sources, panels, finish, out, term: PhantomData::<()> };
        match term {
            SparseTerm::Product => self.dispatch(tile.with::<Product>()),
            SparseTerm::AbsoluteOverlap => self.dispatch(tile.with::<AbsoluteOverlap>()),
            SparseTerm::Harmonic => self.dispatch(tile.with::<Harmonic>()),
        }
    }
}
