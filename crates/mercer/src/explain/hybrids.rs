//! Rows that take some columns from one row, and the rest from another.

use std::collections::BTreeMap;

use mercer_kernels::examples::{Cells, Table};
use mercer_kernels::vectors::{SparseRows, Storage, Vectors};

use super::columns::Block;
use super::shares::Problem;
use crate::{Column, Examples, Result};

/// A row to explain, and one of the background.
pub struct Pair<'p> {
    problem: &'p Problem<'p>,
    /// Their places among those.
    places: [usize; 2],
    /// Each number that is not zero in both: its place, and its value in each.
    numbers: Vec<(u32, [f64; 2])>,
}

impl<'p> Pair<'p> {
    pub fn new(problem: &'p Problem<'p>, row: usize, other: usize) -> Result<Self> {
        let mut numbers = BTreeMap::<u32, [f64; 2]>::new();
        for (side, (rows, row)) in
            [(problem.rows, row), (problem.others, other)].into_iter().enumerate()
        {
            if let Some(vectors) = problem.columns.numbers(rows)? {
                let keep = |at, value| numbers.entry(at).or_default()[side] = value;
                vectors.row(row).for_each_nonzero(keep);
            }
        }
        Ok(Self { problem, places: [row, other], numbers: numbers.into_iter().collect() })
    }

    /// The two rows' cells in a column of their tables.
    fn cells(&self, at: usize) -> [&'p Cells; 2] {
        [self.problem.rows, self.problem.others].map(|rows| {
            rows.as_table().expect("rows with blocks are a table").columns()[at].cells()
        })
    }

    /// The columns in which the rows differ, in order. No other can change a score.
    pub fn differing(&self) -> Vec<u32> {
        let (columns, [row, other]) = (self.problem.columns, self.places);
        let numbers = self.numbers.iter().filter(|(_, [a, b])| a != b);
        let mut owners = Vec::from_iter(numbers.map(|&(at, _)| columns.owners[at as usize]));
        for (at, block) in columns.blocks.iter().enumerate() {
            let Block::Sequences { owner, .. } = *block else { continue };
            let are_equal = match self.cells(at) {
                [Cells::Strings(a), Cells::Strings(b)] => a.get(row) == b.get(other),
                [Cells::Series(a), Cells::Series(b)] => a.cell(row) == b.cell(other),
                _ => false,
            };
            owners.extend((!are_equal).then_some(owner));
        }
        owners.sort_unstable();
        owners.dedup();
        owners
    }

    /// Bits that tell most pairs apart, whatever the first row's place among its neighbours.
    pub fn fingerprint(&self) -> u64 {
        let step = |bits: u64, (_, [value, _]): &(u32, [f64; 2])| {
            mercer_kernels::lottery::mix(bits ^ value.to_bits())
        };
        self.numbers.iter().fold(self.places[1] as u64, step)
    }

    /// About the values that a hybrid holds.
    pub fn size(&self) -> usize {
        self.problem.rows.values_per_row() as usize + self.numbers.len()
    }

    /// `count` separate rows. `takes(hybrid, column)` says whether one has the first row's cell.
    pub fn hybrids(
        &self,
        count: usize,
        takes: &dyn Fn(usize, u32) -> bool,
    ) -> Result<Examples<'static>> {
        let (columns, [row, other]) = (self.problem.columns, self.places);
        if columns.blocks.is_empty() {
            return Ok(self.numbers_within(0..columns.owners.len(), count, takes)?.into());
        }
        let column = |(at, block): (usize, &Block)| match (block, self.cells(at)) {
            (Block::Numbers(span), [cells, _]) => {
                let vectors = self.numbers_within(span.clone(), count, takes)?;
                Ok(Column::from(match cells {
                    Cells::Vectors(_) => Cells::Vectors(vectors),
                    _ => Cells::Numbers((0..count).map(|nth| vectors.row(nth).get(0)).collect()),
                }))
            }
            (&Block::Sequences { owner, .. }, [Cells::Series(a), Cells::Series(b)]) => {
                let cell = |nth| if takes(nth, owner) { a.cell(row) } else { b.cell(other) };
                Ok(Cells::Series((0..count).map(cell).collect()).into())
            }
            (&Block::Sequences { owner, .. }, [Cells::Strings(a), Cells::Strings(b)]) => {
                let cell = |nth| if takes(nth, owner) { a.get(row) } else { b.get(other) };
                Column::strings((0..count).map(cell))
            }
            _ => unreachable!("both rows have the kinds of the stored ones"),
        };
        let cells = columns.blocks.iter().enumerate().map(column).collect::<Result<_>>()?;
        Ok(Table::new(columns.block_names().to_vec(), cells)?.into())
    }

    fn numbers_within(
        &self,
        span: std::ops::Range<usize>,
        count: usize,
        takes: &dyn Fn(usize, u32) -> bool,
    ) -> Result<Vectors<'static>> {
        let Problem { columns, rows, others, .. } = self.problem;
        let before = |end: usize| self.numbers.partition_point(|&(at, _)| (at as usize) < end);
        let (numbers, width) = (&self.numbers[before(span.start)..before(span.end)], span.len());
        let entries = |hybrid: usize| {
            numbers.iter().map(move |&(at, [first, second])| {
                let value = if takes(hybrid, columns.owners[at as usize]) { first } else { second };
                (at - span.start as u32, value)
            })
        };
        // Only sparse rows may be wider than the model's.
        if rows.is_sparse() || others.is_sparse() || width > 4 * numbers.len() + 4 {
            let (mut sparse, mut line) = (SparseRows::default(), Vec::new());
            for hybrid in 0..count {
                line.clear();
                line.extend(entries(hybrid).filter(|entry| entry.1 != 0.0));
                sparse.push_unordered(&mut line);
            }
            return Ok(sparse.finish(width));
        }
        let mut values = vec![0.0; count * width];
        for (hybrid, out) in values.chunks_mut(width).enumerate() {
            entries(hybrid).for_each(|(at, value)| out[at as usize] = value);
        }
        Vectors::new(Storage::Dense(values.into()), width)
    }
}
