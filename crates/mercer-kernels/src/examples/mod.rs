//! The examples that a learner is given, in any of their forms.

#[cfg(feature = "ndarray")]
mod array;
mod column;
mod ragged;
mod series;
mod similarity;
mod table;
mod texts;
mod transport;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

pub use column::{Cells, Column, ColumnKind};
pub use ragged::{Ragged, Strings};
pub use series::{ChannelAxis, Series, Shape};
pub use similarity::Similarity;
pub use table::{Table, list_of_names};

use crate::vectors::{self, Storage, Vectors};
use crate::{Error, Result, SimilarityError};

/// Writes the block of a matrix at the given rows and columns.
type BlockFunction<'a> =
    dyn Fn(&[u32], &[u32], &mut [f64]) -> Result<(), SimilarityError> + Send + Sync + 'a;

/// A set of examples to learn from or to predict. Cloning is cheap.
#[derive(Clone)]
pub struct Examples<'a>(Arc<Form<'a>>);

pub enum Form<'a> {
    Vectors(Vectors<'a>),
    Table(Table),
    /// A matrix of similarities whose blocks are computed on demand.
    Compared {
        len: usize,
        width: usize,
        block: Box<BlockFunction<'a>>,
    },
}

impl<'a> Examples<'a> {
    /// Rows of `width` numbers, one after another.
    pub fn dense(values: impl Into<Cow<'a, [f64]>>, width: usize) -> Result<Self> {
        Vectors::new(Storage::Dense(values.into()), width).map(Self::from)
    }

    /// As [`Examples::dense`]. The results are those of the same numbers in `f64`.
    pub fn dense_f32(values: impl Into<Cow<'a, [f32]>>, width: usize) -> Result<Self> {
        Vectors::new(Storage::DenseSingle(values.into()), width).map(Self::from)
    }

    /// Compressed sparse rows: row i has the `columns` and `values` in `starts[i]..starts[i + 1]`.
    /// Columns may come in any order, and the values of a repeated one are summed.
    pub fn sparse(
        starts: impl Into<Cow<'a, [usize]>>,
        columns: impl Into<Cow<'a, [u32]>>,
        values: impl Into<Cow<'a, [f64]>>,
        width: usize,
    ) -> Result<Self> {
        let (starts, columns, values) = (starts.into(), columns.into(), values.into());
        Vectors::new(Storage::Sparse { starts, columns, values }, width).map(Self::from)
    }

    /// Strings, for the kernels `words`, `edit`, `spectrum` and `smith_waterman`.
    pub fn strings(rows: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        Table::new(Vec::new(), vec![Column::strings(rows)?]).map(Self::from)
    }

    /// Series, which may differ in length, for the kernel `dtw`.
    pub fn series(rows: impl IntoIterator<Item = impl AsRef<[f64]>>) -> Result<Self> {
        Table::new(Vec::new(), vec![Column::series(rows)?]).map(Self::from)
    }

    /// Series with several channels, as [`Column::multichannel`] takes them.
    pub fn multichannel(
        rows: impl IntoIterator<Item = impl AsRef<[f64]>>,
        channels: usize,
    ) -> Result<Self> {
        Table::new(Vec::new(), vec![Column::multichannel(rows, channels)?]).map(Self::from)
    }

    /// Named columns, for a kernel such as `rbf[age, fare] + edit[name]`. A model finds the columns
    /// of new rows by their names.
    pub fn table(columns: impl IntoIterator<Item = (impl Into<String>, Column)>) -> Result<Self> {
        let (names, columns) =
            columns.into_iter().map(|(name, cells)| (name.into(), cells)).unzip();
        Table::new(names, columns).map(Self::from)
    }

    /// Values of any type, known by their `similarity` to the `training` values. Use it with the
    /// kernel `precomputed`: it is that kernel's matrix, of which only the blocks that are needed
    /// get computed. To train, pass the training values as `values` too.
    pub fn compared<T: Sync>(
        similarity: &'a impl Similarity<T>,
        values: &'a [T],
        training: &'a [T],
    ) -> Self {
        let block = Box::new(move |rows: &[u32], columns: &[u32], out: &mut [f64]| {
            let pick = |from: &'a [T], at: &[u32]| at.iter().map(|&i| &from[i as usize]).collect();
            let (rows, columns): (Vec<_>, Vec<_>) = (pick(values, rows), pick(training, columns));
            similarity.compare_block(&rows, &columns, out)
        });
        Self(Arc::new(Form::Compared { len: values.len(), width: training.len(), block }))
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        match &*self.0 {
            Form::Vectors(vectors) => vectors.len(),
            Form::Table(table) => table.len(),
            Form::Compared { len, .. } => *len,
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        match &*self.0 {
            Form::Vectors(vectors) => vectors.width(),
            Form::Table(table) => table.columns().len(),
            Form::Compared { width, .. } => *width,
        }
    }

    /// The non-zero (column, value) entries of a row of numbers, in order. `None` if there is no
    /// such row, or the examples are not numbers.
    pub fn entries(&self, row: usize) -> Option<Vec<(u32, f64)>> {
        let vectors = self.vectors().ok().filter(|vectors| row < vectors.len())?;
        Some(vectors.row(row).entries())
    }

    /// A row's string. `None` if there is no such row, or not exactly one column of strings.
    pub fn string(&self, row: usize) -> Option<&str> {
        self.as_strings().ok().filter(|strings| row < strings.len()).map(|all| all.get(row))
    }

    /// The names of a table's columns; none for examples of another form.
    pub fn column_names(&self) -> &[String] {
        self.as_table().map_or(&[], Table::names)
    }

    /// A copy of the given rows. Examples that are known only by a similarity cannot be copied.
    pub fn select(&self, rows: &[usize]) -> Result<Examples<'static>> {
        if let Some(row) = rows.iter().find(|&&row| row >= self.len()) {
            return Err(Error::parameter("a selected row", row, format!("below {}", self.len())));
        }
        self.copy(&rows.iter().map(|&row| row as u32).collect::<Vec<_>>())
    }
}

/// What the other crates of Mercer need.
#[doc(hidden)]
impl<'a> Examples<'a> {
    pub fn form(&self) -> &Form<'a> {
        &self.0
    }

    /// The numbers in the rows: for a table, its columns of numbers.
    pub fn vectors(&self) -> Result<&Vectors<'a>> {
        match self.form() {
            Form::Vectors(vectors) => Ok(vectors),
            Form::Table(table) => table.numbers(),
            Form::Compared { .. } => Err(needs_precomputed()),
        }
    }

    pub fn as_table(&self) -> Option<&Table> {
        match self.form() {
            Form::Table(table) => Some(table),
            _ => None,
        }
    }

    pub fn is_sparse(&self) -> bool {
        matches!(self.form(), Form::Vectors(vectors) if vectors.is_sparse())
    }

    /// The one column of strings.
    pub fn as_strings(&self) -> Result<&Strings> {
        let table = match self.form() {
            Form::Table(table) => table,
            Form::Compared { .. } => return Err(needs_precomputed()),
            Form::Vectors(_) => {
                let problem = "the kernel compares strings, but the rows hold numbers";
                return Err(Error::Data(problem.into()));
            }
        };
        match table.columns()[table.only(ColumnKind::Strings)?].cells() {
            Cells::Strings(strings) => Ok(strings),
            _ => unreachable!("the column holds strings"),
        }
    }

    /// The one column of series, or `None` if each row's numbers are its series.
    pub fn as_series(&self) -> Result<Option<&Series>> {
        let Some(table) = self.as_table() else { return self.vectors().map(|_| None) };
        if !table.has(ColumnKind::Series) && table.has(ColumnKind::Numbers) {
            return table.padded_series();
        }
        match table.columns()[table.only(ColumnKind::Series)?].cells() {
            Cells::Series(series) => Ok(Some(series)),
            _ => unreachable!("the column holds series"),
        }
    }

    /// About the numbers or letters that a row holds.
    pub fn values_per_row(&self) -> f64 {
        let of_column = |column: &Column| match column.cells() {
            Cells::Numbers(_) => 1.0,
            Cells::Vectors(vectors) => vectors.values_per_row(),
            Cells::Strings(strings) => strings.mean_length(),
            Cells::Series(series) => series.mean_length(),
        };
        match self.form() {
            Form::Vectors(vectors) => vectors.values_per_row(),
            Form::Table(table) => table.columns().iter().map(of_column).sum(),
            Form::Compared { .. } => 0.0,
        }
    }

    /// As [`Examples::select`], for rows that are known to exist.
    pub fn copy(&self, rows: &[u32]) -> Result<Examples<'static>> {
        match self.form() {
            Form::Vectors(vectors) => Ok(vectors.select(rows).into()),
            Form::Table(table) => Ok(table.select(rows).into()),
            Form::Compared { .. } => Err(needs_precomputed()),
        }
    }

    /// The parts one after another. There is at least one.
    pub fn join(parts: &[&Examples<'_>]) -> Result<Examples<'static>> {
        let tables: Vec<&Table> = parts.iter().filter_map(|part| part.as_table()).collect();
        if tables.is_empty() {
            let blocks = parts.iter().map(|part| part.vectors()).collect::<Result<Vec<_>>>()?;
            return Ok(vectors::stacked(&blocks).into());
        }
        let joined = Table::join(&tables).filter(|_| tables.len() == parts.len());
        let problem = "the rows do not all have the same columns";
        joined.map(Examples::from).ok_or_else(|| Error::Data(problem.into()))
    }

    /// Some rows and, of a matrix, perhaps only some columns. All of them exist.
    pub fn part(&self, rows: &[usize], columns: Option<&Vec<usize>>) -> Result<Self> {
        if let Form::Compared { width, .. } = self.form() {
            let (whole, rows) = (self.clone(), rows.to_vec());
            let columns = columns.cloned().unwrap_or_else(|| (0..*width).collect());
            let (len, width) = (rows.len(), columns.len());
            let block = Box::new(move |at_rows: &[u32], at_columns: &[u32], out: &mut [f64]| {
                let Form::Compared { block, .. } = whole.form() else { return Ok(()) };
                let pick = |from: &[usize], at: &[u32]| {
                    Vec::from_iter(at.iter().map(|&i| from[i as usize] as u32))
                };
                block(&pick(&rows, at_rows), &pick(&columns, at_columns), out)
            });
            return Ok(Self(Arc::new(Form::Compared { len, width, block })));
        }
        let selected = self.select(rows)?;
        Ok(match columns {
            Some(columns) => selected.vectors()?.columns(columns).into(),
            None => selected,
        })
    }

    pub fn is(&self, other: &Examples<'_>) -> bool {
        std::ptr::addr_eq(Arc::as_ptr(&self.0), Arc::as_ptr(&other.0))
    }
}

#[doc(hidden)]
impl<'a> From<Vectors<'a>> for Examples<'a> {
    fn from(vectors: Vectors<'a>) -> Self {
        Self(Arc::new(Form::Vectors(vectors)))
    }
}

#[doc(hidden)]
impl From<Series> for Examples<'_> {
    fn from(series: Series) -> Self {
        Table::of_list(Cells::Series(series).into()).into()
    }
}

#[doc(hidden)]
impl From<Table> for Examples<'_> {
    fn from(table: Table) -> Self {
        Self(Arc::new(Form::Table(table)))
    }
}

fn needs_precomputed() -> Error {
    Error::Data("examples known only by a similarity need the kernel `precomputed`".into())
}

impl fmt::Debug for Examples<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Examples({} × {})", self.len(), self.width())
    }
}
