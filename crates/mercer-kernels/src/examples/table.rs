//! Rows whose columns differ in kind. A list of strings or series is a table of one unnamed column.

use std::borrow::Borrow;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Cells, Column, ColumnKind, Series, Shape};
use crate::vectors::{SparseRows, Storage, Vectors};
use crate::{Error, Result};

pub struct Table {
    /// Empty for a plain list.
    names: Vec<String>,
    columns: Vec<Column>,
    numbers: OnceLock<Vectors<'static>>,
    padded_series: OnceLock<Option<Series>>,
}

impl Table {
    /// There is a name for each column, or none for a single one.
    pub fn new(names: Vec<String>, columns: Vec<Column>) -> Result<Self> {
        let fail = |problem: String| Err(Error::Data(problem));
        let Some(len) = columns.first().map(Column::len) else {
            return fail("the table has no columns".into());
        };
        if names.len() != columns.len() && (columns.len() > 1 || !names.is_empty()) {
            return fail("the table needs a name for each column".into());
        } else if len > u32::MAX as usize {
            return fail(format!("there are over {} rows", u32::MAX));
        }
        let mut seen = FxHashSet::default();
        for (name, column) in names.iter().zip(&columns) {
            if column.len() != len {
                let (rows, first) = (column.len(), &names[0]);
                return fail(format!("column {name:?} has {rows} rows, but {first:?} has {len}"));
            } else if !seen.insert(name) {
                return fail(format!("two columns are called {name:?}"));
            }
        }
        Ok(Self::of(names, columns))
    }

    pub(super) fn of_list(column: Column) -> Self {
        Self::of(Vec::new(), vec![column])
    }

    fn of(names: Vec<String>, columns: Vec<Column>) -> Self {
        Self { names, columns, numbers: OnceLock::new(), padded_series: OnceLock::new() }
    }

    pub fn len(&self) -> usize {
        self.columns[0].len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn places(&self) -> FxHashMap<&str, usize> {
        self.names.iter().map(String::as_str).zip(0..).collect()
    }

    /// How a message refers to a column.
    pub fn describe(&self, place: usize) -> String {
        self.names.get(place).map_or("the input".into(), |name| format!("column {name:?}"))
    }

    pub fn has(&self, kind: ColumnKind) -> bool {
        self.columns.iter().any(|column| column.kind() == kind)
    }

    /// The column that a kernel on strings or series reads.
    pub fn only(&self, kind: ColumnKind) -> Result<usize> {
        let mut places = (0..self.columns.len()).filter(|&at| self.columns[at].kind() == kind);
        match (places.next(), places.next()) {
            (Some(place), None) => Ok(place),
            (None, _) => Err(self.lacks(kind)),
            (Some(a), Some(b)) => Err(Error::Data(format!(
                "a kernel on {kind} reads one column, but {} and {} both hold {kind}; name one, as \
                 in K[{:?}]",
                self.describe(a),
                self.describe(b),
                self.names[a],
            ))),
        }
    }

    fn lacks(&self, kind: ColumnKind) -> Error {
        let (first, others) = (self.describe(0), self.columns.len() > 1);
        let rest = if others { format!(", and no other holds {kind}") } else { String::new() };
        let (held, suited) = match self.columns[0].kind() {
            held @ ColumnKind::Strings => (held, "words, edit, spectrum or smith_waterman"),
            held @ ColumnKind::Series => (held, "dtw"),
            held => (held, "rbf, linear and the other kernels on numbers"),
        };
        Error::Data(format!(
            "the kernel compares {kind}, but {first} holds {held}{rest}; for {held}, use {suited}"
        ))
    }

    /// The columns at these places, which are distinct and not none. Their cells are shared.
    pub fn pick(&self, places: &[usize]) -> Self {
        let names = places.iter().filter_map(|&at| self.names.get(at).cloned()).collect();
        let columns = places.iter().map(|&at| self.columns[at].clone()).collect();
        Self::of(names, columns)
    }

    pub fn select(&self, rows: &[u32]) -> Self {
        let columns = self.columns.iter().map(|column| column.select(rows)).collect();
        Self::of(self.names.clone(), columns)
    }

    /// The parts one after another, if their columns are the same.
    pub fn join(parts: &[&Self]) -> Option<Self> {
        let names = &parts.first()?.names;
        if parts.iter().any(|part| part.names != *names) {
            return None;
        }
        let column = |at| Column::join(parts.iter().map(|part| &part.columns[at]));
        let columns = (0..parts[0].columns.len()).map(column).collect::<Option<_>>()?;
        Some(Self::of(names.clone(), columns))
    }

    /// A column of lists as one of vectors, which have the length of training if that is `known`.
    pub fn vectors_at(&self, place: usize, known: Option<usize>) -> Result<Column> {
        let (column, name) = (&self.columns[place], self.describe(place));
        match column.cells() {
            Cells::Vectors(all) if known.is_none_or(|known| known == all.width()) => {
                Ok(column.clone())
            }
            _ => {
                let problem =
                    || format!("{name} holds {}, but in training it held vectors", column.kind());
                let lists = column.lists().ok_or_else(|| Error::Data(problem()))?;
                lists.to_vectors(&name, known).map(Column::of_vectors)
            }
        }
    }

    /// Each row's numbers as a series, if NaN pads some of them.
    pub(super) fn padded_series(&self) -> Result<Option<&Series>> {
        if let Some(known) = self.padded_series.get() {
            return Ok(known.as_ref());
        }
        let numeric = self.columns.iter().filter(|column| column.kind() == ColumnKind::Numbers);
        let steps: Option<Vec<&[f64]>> = numeric
            .map(|column| match column.cells() {
                Cells::Numbers(values) => Some(&values[..]),
                _ => None,
            })
            .collect();
        let has_gaps = |last: &&[f64]| last.iter().any(|value| value.is_nan());
        let series = match steps.filter(|steps| steps.last().is_some_and(has_gaps)) {
            Some(steps) => {
                let cell =
                    |row: usize| (Vec::from_iter(steps.iter().map(|step| step[row])), Shape::FLAT);
                Some(Series::new((0..self.len()).map(cell))?)
            }
            None => self.numbers().map(|_| None)?,
        };
        Ok(self.padded_series.get_or_init(|| series).as_ref())
    }

    /// The columns of numbers, side by side.
    pub fn numbers(&self) -> Result<&Vectors<'static>> {
        if let Some(numbers) = self.numbers.get() {
            return Ok(numbers);
        }
        let numbers = self.gather_numbers()?;
        Ok(self.numbers.get_or_init(|| numbers))
    }

    /// As [`Table::numbers`], without keeping them.
    pub fn gather_numbers(&self) -> Result<Vectors<'static>> {
        let (mut blocks, mut width, mut values) = (Vec::new(), 0, 0.0);
        for (place, column) in self.columns.iter().enumerate() {
            let (own_width, own_values) = match column.cells() {
                Cells::Vectors(vectors) => (vectors.width(), vectors.values_per_row()),
                Cells::Numbers(values) => match values.iter().position(|value| value.is_nan()) {
                    Some(row) => {
                        let column = self.describe(place);
                        let problem = format!("{column} is missing (NaN); remove or replace it");
                        return Err(Error::Row { row, problem });
                    }
                    None => (1, 1.0),
                },
                _ => continue,
            };
            blocks.push((width as u32, column.cells()));
            (width, values) = (width + own_width, values + own_values);
        }
        if width == 0 {
            return Err(self.lacks(ColumnKind::Numbers));
        } else if width > u32::MAX as usize {
            return Err(Error::Data(format!("there are over {} features", u32::MAX)));
        }
        let is_sparse = 3.0 * values < width as f64;
        side_by_side(&blocks, self.len(), width, is_sparse)
    }
}

/// The names of columns, as far as a message has room for them.
pub fn list_of_names(names: &[impl Borrow<str>]) -> String {
    const MOST: usize = 30;
    let more = if names.len() > MOST { ", ..." } else { "" };
    names[..names.len().min(MOST)].join(", ") + more
}

/// Columns are turned into rows this many at a time, which stay in the cache meanwhile.
const BAND_ROWS: usize = 64;

/// Each block comes with its first column.
fn side_by_side(
    blocks: &[(u32, &Cells)],
    len: usize,
    width: usize,
    is_sparse: bool,
) -> Result<Vectors<'static>> {
    if !is_sparse {
        let mut values = vec![0.0; len * width];
        for (band, rows) in values.chunks_mut(BAND_ROWS * width).enumerate() {
            for &(first, cells) in blocks {
                for (row, values) in (band * BAND_ROWS..).zip(rows.chunks_mut(width)) {
                    each_number(cells, row, |column, x| values[(first + column) as usize] = x);
                }
            }
        }
        return Vectors::new(Storage::Dense(values.into()), width);
    }
    let (mut rows, mut entries) = (SparseRows::default(), Vec::new());
    for row in 0..len {
        entries.clear();
        for &(first, cells) in blocks {
            each_number(cells, row, |column, x| entries.push((first + column, x)));
        }
        rows.push_unordered(&mut entries);
    }
    Ok(rows.finish(width))
}

#[inline(always)]
fn each_number(cells: &Cells, row: usize, mut visit: impl FnMut(u32, f64)) {
    match cells {
        Cells::Numbers(numbers) => visit(0, numbers[row]),
        Cells::Vectors(vectors) => vectors.row(row).for_each_nonzero(visit),
        _ => {}
    }
}
