//! One column of a table.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Series, Shape, Strings};
use crate::vectors::{self, Vectors};
use crate::{Error, Result};

/// A column for [`Examples::table`](crate::Examples::table). Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Column {
    cells: Arc<Cells>,
    marks: Marks,
}

/// What is known of a column that its cells do not show.
#[derive(Clone, Copy, Debug, Default)]
struct Marks {
    is_dates: bool,
    is_categorical: bool,
    is_interpreted: bool,
    is_given_as_vectors: bool,
}

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ColumnKind {
    Numbers,
    Strings,
    Series,
}

#[derive(Debug)]
pub enum Cells {
    Numbers(Vec<f64>),
    /// Several numbers in each cell, such as an embedding, or the flags that encode a category.
    Vectors(Vectors<'static>),
    Strings(Strings),
    Series(Series),
}

impl Column {
    /// NaN is a missing value, which only a `Preparation` can fill in.
    pub fn numbers(values: impl Into<Vec<f64>>) -> Result<Self> {
        let values = values.into();
        // A count uses vector instructions, as a search does not.
        if values.iter().filter(|value| value.is_infinite()).count() > 0 {
            let row = values.iter().take_while(|value| !value.is_infinite()).count();
            return Err(Error::Row { row, problem: "it holds infinity".into() });
        }
        Ok(Cells::Numbers(values).into())
    }

    /// Text, for a kernel on strings or, through a `Preparation`, as categories.
    pub fn strings(rows: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        Ok(Cells::Strings(rows.into_iter().collect()).into())
    }

    /// The series may differ in length. Their values must be finite, except that NaN may pad the end.
    pub fn series(rows: impl IntoIterator<Item = impl AsRef<[f64]>>) -> Result<Self> {
        Self::multichannel(rows, 1)
    }

    /// As [`Column::series`], where each step has a value for every channel. A series is its steps
    /// one after another, whatever `dtw(channels=...)` says of arrays.
    ///
    /// ```
    /// # use mercer_kernels::{Column, Examples, Runtime, gram};
    /// let walks = [vec![0.0, 0.0, 3.0, 4.0], vec![0.0, 0.0]];
    /// let rows = Examples::table([("walk", Column::multichannel(walks, 2)?)])?;
    /// let matrix = gram(&"dtw(gamma=1)".parse()?, &rows, &rows, &Runtime::default())?;
    /// assert!((matrix[1].ln() + 5.0).abs() < 1e-12);
    /// # Ok::<(), mercer_kernels::Error>(())
    /// ```
    pub fn multichannel(
        rows: impl IntoIterator<Item = impl AsRef<[f64]>>,
        channels: usize,
    ) -> Result<Self> {
        if channels == 0 {
            return Err(Error::parameter("channels", channels, "1 or more"));
        }
        let cells = rows.into_iter().map(|values| (values, Shape::of_steps(channels)));
        Ok(Cells::Series(Series::new(cells)?).into())
    }

    /// Vectors of one length, such as embeddings, for any kernel on numbers.
    pub fn vectors(rows: impl IntoIterator<Item = impl AsRef<[f64]>>) -> Result<Self> {
        let lists = Series::new(rows.into_iter().map(|values| (values, Shape::FLAT)))?;
        lists.to_vectors("the column", None).map(Self::of_vectors)
    }

    pub(super) fn of_vectors(vectors: Vectors<'static>) -> Self {
        let marks = Marks { is_given_as_vectors: true, ..Marks::default() };
        Self { cells: Arc::new(Cells::Vectors(vectors)), marks }
    }

    /// Whether its vectors are the caller's, and no preparation's.
    #[doc(hidden)]
    pub fn is_given_as_vectors(&self) -> bool {
        self.marks.is_given_as_vectors
    }

    /// Its series or vectors, as lists. A reader takes a column of blanks for missing numbers.
    #[doc(hidden)]
    pub fn lists(&self) -> Option<Cow<'_, Series>> {
        let lists = match self.cells() {
            Cells::Series(series) => return Some(Cow::Borrowed(series)),
            Cells::Vectors(vectors) => Series::new((0..vectors.len()).map(|row| {
                let mut values = vec![0.0; vectors.width()];
                vectors.row(row).add_to(1.0, &mut values);
                (values, Shape::FLAT)
            })),
            Cells::Numbers(all) if all.iter().all(|value| value.is_nan()) => {
                Series::new(all.iter().map(|_| ([], Shape::FLAT)))
            }
            Cells::Numbers(_) | Cells::Strings(_) => return None,
        };
        lists.ok().map(Cow::Owned)
    }

    /// What it holds.
    pub fn kind(&self) -> ColumnKind {
        match self.cells() {
            Cells::Numbers(_) | Cells::Vectors(_) => ColumnKind::Numbers,
            Cells::Strings(_) => ColumnKind::Strings,
            Cells::Series(_) => ColumnKind::Series,
        }
    }

    /// Marks its numbers as dates: seconds since 1970.
    pub fn dates(mut self) -> Self {
        self.marks.is_dates = true;
        self
    }

    /// Whether it is marked as dates.
    pub fn is_dates(&self) -> bool {
        self.marks.is_dates
    }

    /// Marks its strings as categories, however many there are and whatever they look like.
    pub fn categorical(mut self) -> Self {
        self.marks.is_categorical = true;
        self
    }

    /// Whether it is marked as categories.
    pub fn is_categorical(&self) -> bool {
        self.marks.is_categorical
    }

    /// Marks it as read by a schema, after which only NaN and the empty string are missing.
    #[doc(hidden)]
    pub fn interpreted(mut self) -> Self {
        self.marks.is_interpreted = true;
        self
    }

    #[doc(hidden)]
    pub fn is_interpreted(&self) -> bool {
        self.marks.is_interpreted
    }

    #[doc(hidden)]
    pub fn cells(&self) -> &Cells {
        &self.cells
    }

    fn with_cells(&self, cells: Cells) -> Self {
        Self { cells: Arc::new(cells), marks: self.marks }
    }

    pub(super) fn len(&self) -> usize {
        match self.cells() {
            Cells::Numbers(values) => values.len(),
            Cells::Vectors(vectors) => vectors.len(),
            Cells::Strings(strings) => strings.len(),
            Cells::Series(series) => series.len(),
        }
    }

    pub(super) fn select(&self, rows: &[u32]) -> Self {
        let places = rows.iter().map(|&row| row as usize);
        self.with_cells(match self.cells() {
            Cells::Numbers(values) => Cells::Numbers(places.map(|row| values[row]).collect()),
            Cells::Vectors(vectors) => Cells::Vectors(vectors.select(rows)),
            Cells::Strings(all) => Cells::Strings(places.map(|row| all.get(row)).collect()),
            Cells::Series(all) => Cells::Series(places.map(|row| all.cell(row)).collect()),
        })
    }

    /// The parts one after another, if they are all of one sort.
    pub(super) fn join<'c>(parts: impl Iterator<Item = &'c Self>) -> Option<Self> {
        let (mut numbers, mut blocks) = (Vec::new(), Vec::new());
        let (mut strings, mut series) = (Vec::new(), Vec::new());
        let mut parts = parts.peekable();
        let first = *parts.peek()?;
        for cells in parts.map(Self::cells) {
            if std::mem::discriminant(first.cells()) != std::mem::discriminant(cells) {
                return None;
            }
            match cells {
                Cells::Numbers(values) => numbers.extend(values),
                Cells::Vectors(vectors) => blocks.push(vectors),
                Cells::Strings(all) => strings.extend(all.iter()),
                Cells::Series(all) => series.extend(all.cells()),
            }
        }
        Some(first.with_cells(match first.cells() {
            Cells::Numbers(_) => Cells::Numbers(numbers),
            Cells::Vectors(_) => Cells::Vectors(vectors::stacked(&blocks)),
            Cells::Strings(_) => Cells::Strings(strings.into_iter().collect()),
            Cells::Series(_) => Cells::Series(series.into_iter().collect()),
        }))
    }
}

#[doc(hidden)]
impl From<Cells> for Column {
    fn from(cells: Cells) -> Self {
        Self { cells: Arc::new(cells), marks: Marks::default() }
    }
}

impl std::fmt::Display for ColumnKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Numbers => "numbers",
            Self::Strings => "strings",
            Self::Series => "series",
        })
    }
}
