//! Exact Shapley values of a term that is a product over the columns.
//!
//! For a row x, a background row b and a stored row z, let aⱼ = kⱼ(xⱼ, zⱼ) and cⱼ = kⱼ(bⱼ, zⱼ). Column
//! i then gets z's coefficient times
//!
//! (aᵢ − cᵢ) ∫₀¹ Π_{j≠i} (cⱼ + t (aⱼ − cⱼ)) dt.
//!
//! This module finds the factors, and [`Integrals`] evaluates the formula. A factor is computed once
//! for each distinct cell of a batch of rows, so categories and the zeros of sparse rows cost little.

use std::ops::Range;

use mercer_kernels::evaluate::Measure;
use mercer_kernels::expression::{Distance, Shape, Term};
use mercer_kernels::matrix::Precision;
use mercer_kernels::vectors::Row;
use mercer_kernels::{Job, KernelMatrix};
use rustc_hash::FxHashMap;

use super::columns::Columns;
use super::integrals::{Integrals, LANES, Lanes};
use super::quadrature::Rules;
use super::shares::{Problem, Shares};
use crate::linalg::add_scaled;
use crate::sorting::SortByRank;
use crate::{Examples, Result};

/// A batch has up to this many rows to explain, and as many of the background.
const MOST_ROWS: usize = 64;
/// The most sums that a task keeps for the rows of a batch.
const MOST_SUMS: usize = 1 << 19;
/// The stored rows are cut into this many tasks, whatever the number of threads.
const TASKS: usize = 32;

pub struct ProductTerm<'t> {
    columns: &'t Columns<'t>,
    stored: &'t Examples<'static>,
    decays: Vec<Decay>,
    /// Any other kernels, each of which reads just one column.
    singles: Vec<(u32, KernelMatrix<'static>)>,
    /// Each stored row's (function, coefficient) terms, times the term's weight.
    coefficients: Vec<Vec<(usize, f64)>>,
    rules: Rules,
}

/// exp(−γ Σ measure).
struct Decay {
    measure: Measure,
    gamma: f64,
    /// What each number is divided by; infinite if it is not read.
    lengths: Vec<f64>,
}

/// A number that is not zero, as one of the decays sees it.
#[derive(Clone, Copy)]
struct Entry {
    column: u32,
    /// The number's place, and the decay's.
    key: (u32, u32),
    value: f64,
}

/// Some rows to explain, and then some of the background.
struct Batch {
    explained: usize,
    len: usize,
    /// The columns in which some row has something.
    live: Vec<u32>,
    /// Each distinct cell: the place of its column among the live ones, and its entries.
    cells: Vec<(usize, Vec<Entry>)>,
    /// For each row, its cell in each live column.
    rows: Vec<u32>,
    /// The same rows as the kernel sees them, if there are singles.
    prepared: Option<Examples<'static>>,
}

impl<'t> ProductTerm<'t> {
    /// `None` if the term is no product over the columns.
    pub fn new(
        term: &Term,
        columns: &'t Columns<'t>,
        stored: &'t Examples<'static>,
        job: &Job<'_>,
    ) -> Result<Option<Self>> {
        let (mut decays, mut singles) = (Vec::new(), Vec::new());
        for factor in &term.factors {
            if let Shape::Decay { distance, gamma, ref lengths } = factor.shape
                && let Some(seen) = columns.numbers_seen(factor)
            {
                let mut all = vec![f64::INFINITY; columns.owners.len()];
                for (nth, at) in seen.into_iter().enumerate() {
                    let nth = if lengths.len() == 1 { 0 } else { nth };
                    all[at] = lengths.get(nth).copied().unwrap_or(1.0);
                }
                let measure = match distance {
                    Distance::Squared => Measure::SquaredDistance,
                    Distance::Manhattan => Measure::Manhattan,
                    Distance::ChiSquared => Measure::ChiSquared,
                };
                decays.push(Decay { measure, gamma, lengths: all });
                continue;
            }
            let are_read = columns.read_by(std::slice::from_ref(factor))?;
            let read = Vec::from_iter((0..).zip(are_read).filter(|&(_, is_read)| is_read));
            let [(column, _)] = read[..] else { return Ok(None) };
            singles
                .push((column, KernelMatrix::new(&factor.kernel, stored, Precision::Double, job)?));
        }
        let mut coefficients = vec![Vec::new(); stored.len()];
        for (function, terms) in columns.model.parts().coefficients.functions().enumerate() {
            for (place, coefficient) in terms {
                coefficients[place as usize].push((function, term.weight * coefficient));
            }
        }
        let rules = Rules::new(columns.names.len());
        Ok(Some(Self { columns, stored, decays, singles, coefficients, rules }))
    }

    pub fn add(&self, problem: &Problem<'_>, shares: &mut Shares, job: &Job<'_>) -> Result<()> {
        let (others, outputs) = (problem.others.len(), shares.outputs);
        let rows_at_a_time = (MOST_SUMS / (self.columns.names.len() * outputs)).clamp(1, MOST_ROWS);
        let task_len = self.stored.len().div_ceil(TASKS * LANES) * LANES;
        for rows in spans(0..problem.rows.len(), rows_at_a_time) {
            for background in spans(0..others, MOST_ROWS) {
                let batch = self.batch(problem, rows.clone(), background)?;
                let task = |stored| self.sums(&batch, stored, outputs, &job.serial());
                for sums in job.map(spans(0..self.stored.len(), task_len), task)? {
                    let places =
                        rows.clone().flat_map(|row| batch.live.iter().map(move |&at| (row, at)));
                    for ((row, column), sums) in places.zip(sums.chunks(outputs)) {
                        add_scaled(shares.values(row, column), 1.0 / others as f64, sums);
                    }
                }
            }
        }
        Ok(())
    }

    /// In the order of their columns.
    fn entries(&self, row: Option<Row<'_>>) -> Vec<Entry> {
        let mut entries = Vec::new();
        let Some(row) = row else { return entries };
        row.for_each_nonzero(|at, value| {
            for (nth, decay) in (0..).zip(&self.decays) {
                let value = value / decay.lengths[at as usize];
                let column = self.columns.owners[at as usize];
                entries.extend((value != 0.0).then_some(Entry { column, key: (at, nth), value }));
            }
        });
        entries.sort_by_rank(|entry| entry.column);
        entries
    }

    fn batch(
        &self,
        problem: &Problem<'_>,
        rows: Range<usize>,
        background: Range<usize>,
    ) -> Result<Batch> {
        let explained = rows.len();
        let first = problem.rows.select(&Vec::from_iter(rows))?;
        let joined =
            Examples::join(&[&first, &problem.others.select(&Vec::from_iter(background))?])?;
        let (numbers, len) = (self.columns.numbers(&joined)?, joined.len());
        let entries =
            Vec::from_iter((0..len).map(|row| self.entries(numbers.map(|all| all.row(row)))));
        let singles = Vec::from_iter(self.singles.iter().map(|single| single.0));
        let mut live = Vec::from_iter(entries.iter().flatten().map(|entry| entry.column));
        live.extend(&singles);
        live.sort_unstable();
        live.dedup();

        let (mut cells, mut rows) = (Vec::new(), Vec::new());
        let mut known = FxHashMap::default();
        for (row, entries) in entries.iter().enumerate() {
            for (at, &column) in live.iter().enumerate() {
                let cell = cell_of(entries, column);
                let bits = Vec::from_iter(cell.iter().map(|one| (one.key, one.value.to_bits())));
                // A single's factor is known by the row, so it shares no cell.
                let key = (column, singles.contains(&column).then_some(row), bits);
                rows.push(*known.entry(key).or_insert_with(|| {
                    cells.push((at, cell.to_vec()));
                    cells.len() as u32 - 1
                }));
            }
        }
        let prepared = (!singles.is_empty()).then(|| self.columns.prepared(&joined)).transpose()?;
        Ok(Batch { explained, len, live, cells, rows, prepared })
    }

    /// Σ γ × measure over two cells of one column.
    fn distance(&self, mut a: &[Entry], mut b: &[Entry]) -> f64 {
        let mut sum = 0.0;
        loop {
            let (entry, x, y);
            (entry, x, y, a, b) = match (a, b) {
                ([p, left @ ..], [q, right @ ..]) if p.key == q.key => {
                    (p, p.value, q.value, left, right)
                }
                ([p, left @ ..], [q, ..]) if p.key < q.key => (p, p.value, 0.0, left, b),
                ([p, left @ ..], []) => (p, p.value, 0.0, left, b),
                (_, [q, right @ ..]) => (q, 0.0, q.value, a, right),
                ([], []) => return sum,
            };
            let decay = &self.decays[entry.key.1 as usize];
            sum += decay.gamma * decay.measure.term(x, y);
        }
    }

    /// Writes each cell's factor against some stored rows. Returns that of all the other columns.
    fn decay_factors(
        &self,
        batch: &Batch,
        stored: Range<usize>,
        factors: &mut [Lanes],
    ) -> Result<Lanes> {
        let (numbers, mut rest) = (self.columns.numbers(self.stored)?, [0.0; LANES]);
        for (lane, place) in stored.enumerate() {
            let entries = self.entries(numbers.map(|all| all.row(place)));
            let (mut own, mut elsewhere) = (vec![&[][..]; batch.live.len()], 0.0);
            for cell in entries.chunk_by(|a, b| a.column == b.column) {
                match batch.live.binary_search(&cell[0].column) {
                    Ok(at) => own[at] = cell,
                    Err(_) => elsewhere += self.distance(&[], cell),
                }
            }
            rest[lane] = f64::exp(-elsewhere);
            for (factor, (at, cell)) in factors.iter_mut().zip(&batch.cells) {
                factor[lane] = f64::exp(-self.distance(cell, own[*at]));
            }
        }
        Ok(rest)
    }

    /// What some stored rows add, for each row to explain, live column and function.
    fn sums(
        &self,
        batch: &Batch,
        stored: Range<usize>,
        functions: usize,
        job: &Job<'_>,
    ) -> Result<Vec<f64>> {
        let live = batch.live.len();
        let mut sums = vec![0.0; batch.explained * live * functions];
        if live == 0 {
            return Ok(sums);
        }
        let targets = Vec::from_iter(0..batch.len as u32);
        let matrices = batch.prepared.iter().flat_map(|prepared| {
            self.singles.iter().map(move |(column, matrix)| (column, matrix.against(prepared)))
        });
        let matrices = Vec::from_iter(matrices);
        let packed = matrices.iter().map(|(_, matrix)| matrix.columns(&targets, job));
        let packed = packed.collect::<Result<Vec<_>>>()?;

        let (mut factors, mut block) = (vec![[0.0; LANES]; batch.cells.len()], Vec::new());
        let mut integrals = Integrals::new(&self.rules, self.singles.is_empty(), live);
        let (explained, background) = batch.rows.split_at(batch.explained * live);
        for tile in spans(stored, LANES) {
            let rest = self.decay_factors(batch, tile.clone(), &mut factors)?;
            for ((column, _), packed) in matrices.iter().zip(&packed) {
                let sources = Vec::from_iter(tile.clone().map(|place| place as u32));
                block.resize(sources.len() * batch.len, 0.0);
                packed.fill(&sources, &mut block, batch.len, job)?;
                let at = batch.live.partition_point(|live| live < column);
                for (lane, values) in block.chunks(batch.len).enumerate() {
                    for (cells, value) in batch.rows.chunks(live).zip(values) {
                        factors[cells[at] as usize][lane] *= value;
                    }
                }
            }
            for (row, sums) in explained.chunks(live).zip(sums.chunks_mut(live * functions)) {
                job.check()?;
                integrals.shares.fill([0.0; LANES]);
                job.level.vectorize(
                    #[inline(always)]
                    || {
                        for other in background.chunks(live) {
                            integrals.add(&factors, rest, row, other);
                        }
                    },
                );
                for (shares, sums) in integrals.shares.iter().zip(sums.chunks_mut(functions)) {
                    for (share, terms) in shares.iter().zip(&self.coefficients[tile.clone()]) {
                        terms
                            .iter()
                            .for_each(|&(function, weight)| sums[function] += weight * share);
                    }
                }
            }
        }
        Ok(sums)
    }
}

fn cell_of(entries: &[Entry], column: u32) -> &[Entry] {
    let first = entries.partition_point(|entry| entry.column < column);
    &entries[first..entries.partition_point(|entry| entry.column <= column)]
}

fn spans(all: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    all.clone().step_by(len).map(move |first| first..all.end.min(first + len))
}
