//! Sums over features for every pair of a few *source* rows and some packed *target* rows.
//!
//! Targets lie in the lanes. A source's value is broadcast, so sources need no packing, and a
//! sparse source costs only its non-zeros.

use std::marker::PhantomData;

use crate::exponential::decay;
use crate::output::add_to_totals;
use crate::vector::{Routine, Vector};
use crate::{Finish, Float, Level, Output, Panels};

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
    /// min(x, y)
    Minimum,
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
    /// min(x, y), of values that are not negative
    Minimum,
}

impl SparseTerm {
    /// The term for two non-zero values.
    #[inline]
    pub fn of(self, x: f64, y: f64) -> f64 {
        match self {
            Self::Product => x * y,
            Self::AbsoluteOverlap => (x - y).abs() - (x.abs() + y.abs()),
            Self::Harmonic => x * y / (x + y).max(f64::MIN_POSITIVE),
            Self::Minimum => x.min(y),
        }
    }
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
    Minimum(sum, x, y) = V::add(sum, V::min(x, y));
}

#[inline(always)]
fn nonzero_sum<T: Float, V: Vector<T>>(x: V, y: V) -> V {
    V::max(V::splat(T::of(if T::SINGLE { 1e-37 } else { 1e-307 })), V::add(x, y))
}

struct Tile<'a, T, Sources, Kind> {
    sources: Sources,
    panels: &'a Panels<T>,
    finish: Finish<'a, T>,
    term: PhantomData<Kind>,
}

/// A tile, and its [`Output::Values`].
struct Writing<'a, T, Sources, Kind>(Tile<'a, T, Sources, Kind>, &'a mut [T]);

/// A tile, and the weights and totals of its [`Output::Decayed`].
struct Summing<'a, T, Kind>(Tile<'a, T, DenseSources<'a, T>, Kind>, &'a [T], &'a mut [f64]);

impl<'a, T: Float, Sources, Kind> Tile<'a, T, Sources, Kind> {
    fn with<Other: Term>(self) -> Tile<'a, T, Sources, Other> {
        let Self { sources, panels, finish, .. } = self;
        Tile { sources, panels, finish, term: PhantomData }
    }

    #[inline(always)]
    fn target_offsets<V: Vector<T>, const N: usize>(&self, lane: usize) -> [V; N] {
        let mut offsets = [V::splat(T::ZERO); N];
        for (vector, offset) in offsets.iter_mut().enumerate() {
            *offset = V::load(&self.finish.target_offsets[lane + vector * V::LANES..]);
        }
        offsets
    }

    #[inline(always)]
    fn finish<V: Vector<T>, const N: usize>(&self, row: u32, offsets: &[V; N], sums: &mut [V; N]) {
        let own = V::splat(self.finish.source_offsets[row as usize]);
        for (sum, &offset) in sums.iter_mut().zip(offsets) {
            *sum = V::mul_add(*sum, V::splat(self.finish.scale), V::add(own, offset));
        }
    }
}

#[inline(always)]
fn store_all<T: Float, V: Vector<T>, const N: usize>(values: [V; N], out: &mut [T]) {
    let out = &mut out[..N * V::LANES];
    for (vector, value) in values.into_iter().enumerate() {
        value.store(&mut out[vector * V::LANES..]);
    }
}

impl<T: Float, Kind: Term> Tile<'_, T, DenseSources<'_, T>, Kind> {
    /// The finished sums of `M` sources from position `at` with `N` vectors of targets.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn block<V: Vector<T>, const M: usize, const N: usize>(
        &self,
        at: usize,
        columns: &[*const T; N],
        offsets: &[V; N],
    ) -> [[V; N]; M] {
        let depth = self.panels.depth;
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
            self.finish(numbers[m], offsets, &mut sums[m]);
        }
        sums
    }
}

/// Covers the lanes from `lane` in steps of `N` vectors, and returns the first lane left over.
trait Sweep<T> {
    fn sweep<V: Vector<T>, const N: usize>(&mut self, lane: usize) -> usize;

    /// Only the level with two vectors to a panel lacks the registers for four.
    #[inline(always)]
    fn sweep_all<V: Vector<T>>(&mut self) {
        if V::PER_PANEL == 2 {
            self.sweep::<V, 2>(0);
        } else {
            let lane = self.sweep::<V, 4>(0);
            if V::PER_PANEL == 1 {
                let lane = self.sweep::<V, 2>(lane);
                self.sweep::<V, 1>(lane);
            }
        }
    }
}

/// Takes the sources `$size` at a time for each size in turn, and hands `$take` each one's place and values.
macro_rules! for_each_source {
    ($tile:expr, $lane:expr, [$($size:tt),*], |$at:ident, $values:ident| $take:expr) => {
        let columns = $tile.panels.columns::<N>($lane, V::LANES);
        let (offsets, mut first) = ($tile.target_offsets::<V, N>($lane), 0);
        $(while $tile.sources.rows.len() - first >= $size {
            let block = $tile.block::<V, $size, N>(first, &columns, &offsets);
            for source in 0..$size {
                let ($at, $values) = (first + source, block[source]);
                $take
            }
            first += $size;
        })*
    };
}

impl<T: Float, Kind: Term> Sweep<T> for Writing<'_, T, DenseSources<'_, T>, Kind> {
    #[inline(always)]
    fn sweep<V: Vector<T>, const N: usize>(&mut self, mut lane: usize) -> usize {
        let Self(tile, out) = self;
        while lane + N * V::LANES <= tile.panels.lanes {
            for_each_source!(tile, lane, [6, 2, 1], |at, values| {
                store_all(values, &mut out[at * tile.panels.lanes + lane..]);
            });
            lane += N * V::LANES;
        }
        lane
    }
}

impl<T: Float, Kind: Term> Summing<'_, T, Kind> {
    /// Takes the sources `M` at a time.
    #[inline(always)]
    fn sum<V: Vector<T>, const M: usize, const N: usize>(&mut self, mut lane: usize) -> usize {
        let Self(tile, weights, totals) = self;
        let weights = &weights[..tile.sources.rows.len()];
        while lane + N * V::LANES <= tile.panels.lanes {
            let mut sums = [V::splat(T::ZERO); N];
            for_each_source!(tile, lane, [M, 1], |at, values| {
                for (sum, value) in sums.iter_mut().zip(values) {
                    *sum = V::mul_add(V::splat(weights[at]), decay(value), *sum);
                }
            });
            add_to_totals(&sums, &mut totals[lane..]);
            lane += N * V::LANES;
        }
        lane
    }
}

impl<T: Float, Kind: Term> Sweep<T> for Summing<'_, T, Kind> {
    /// It takes eight sums at once to keep the multipliers busy.
    #[inline(always)]
    fn sweep<V: Vector<T>, const N: usize>(&mut self, lane: usize) -> usize {
        if N <= 2 { self.sum::<V, 4, N>(lane) } else { self.sum::<V, 3, N>(lane) }
    }
}

impl<T: Float, Kind: Term> Routine<T> for Writing<'_, T, DenseSources<'_, T>, Kind> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<T>>(mut self) {
        self.sweep_all::<V>();
    }
}

impl<T: Float, Kind: Term> Routine<T> for Summing<'_, T, Kind> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<T>>(mut self) {
        self.sweep_all::<V>();
    }
}

impl<T: Float, Kind: Term> Writing<'_, T, SparseSources<'_, T>, Kind> {
    #[inline(always)]
    fn sweep<V: Vector<T>, const N: usize>(&mut self, mut lane: usize) -> usize {
        let Self(tile, out) = self;
        let (SparseSources { starts, features, values, rows }, panels) =
            (tile.sources, tile.panels);
        while lane + N * V::LANES <= panels.lanes {
            let (columns, offsets) =
                (panels.columns::<N>(lane, V::LANES), tile.target_offsets(lane));
            for (at, &row) in rows.iter().enumerate() {
                let mut sums = [V::splat(T::ZERO); N];
                let entries = starts[row as usize]..starts[row as usize + 1];
                for (&feature, &value) in features[entries.clone()].iter().zip(&values[entries]) {
                    assert!((feature as usize) < panels.depth);
                    let source = V::splat(value);
                    for (sum, column) in sums.iter_mut().zip(columns) {
                        // SAFETY: `columns` checked the lanes, and the assertion the line.
                        let target = unsafe { V::read(column.add(feature as usize * T::PANEL)) };
                        *sum = Kind::add(*sum, source, target);
                    }
                }
                tile.finish(row, &offsets, &mut sums);
                store_all(sums, &mut out[at * panels.lanes + lane..]);
            }
            lane += N * V::LANES;
        }
        lane
    }
}

impl<T: Float, Kind: Term> Routine<T> for Writing<'_, T, SparseSources<'_, T>, Kind> {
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
    /// Finishes a sum for each source and each of `panels.lanes()` targets.
    pub fn dense_tile<T: Float>(
        self,
        term: DenseTerm,
        sources: DenseSources<'_, T>,
        panels: &Panels<T>,
        finish: Finish<'_, T>,
        output: Output<'_, T>,
    ) {
        let tile = Tile { sources, panels, finish, term: PhantomData::<()> };
        match term {
            DenseTerm::Product => self.run_dense(tile.with::<Product>(), output),
            DenseTerm::SquaredDifference => {
                self.run_dense(tile.with::<SquaredDifference>(), output)
            }
            DenseTerm::AbsoluteDifference => {
                self.run_dense(tile.with::<AbsoluteDifference>(), output)
            }
            DenseTerm::ChiSquared => self.run_dense(tile.with::<ChiSquared>(), output),
            DenseTerm::Minimum => self.run_dense(tile.with::<Minimum>(), output),
        }
    }

    fn run_dense<T: Float, Kind: Term>(
        self,
        tile: Tile<'_, T, DenseSources<'_, T>, Kind>,
        output: Output<'_, T>,
    ) {
        match output {
            Output::Values(out) => self.dispatch(Writing(tile, out)),
            Output::Decayed { weights, totals } => self.dispatch(Summing(tile, weights, totals)),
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
        let tile = Tile { sources, panels, finish, term: PhantomData::<()> };
        match term {
            SparseTerm::Product => self.dispatch(Writing(tile.with::<Product>(), out)),
            SparseTerm::AbsoluteOverlap => {
                self.dispatch(Writing(tile.with::<AbsoluteOverlap>(), out))
            }
            SparseTerm::Harmonic => self.dispatch(Writing(tile.with::<Harmonic>(), out)),
            SparseTerm::Minimum => self.dispatch(Writing(tile.with::<Minimum>(), out)),
        }
    }
}
