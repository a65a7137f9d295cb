//! Which columns each part of an expression reads.
//!
//! A base kernel sees the columns of the nearest list around it, or every column. Of those, a kernel
//! on numbers reads all that hold numbers, and a kernel on strings or series the one that holds them.
//! `words` joins all that hold strings. A column of lists that no `dtw` sees counts as numbers.

use serde::Serialize;

use super::{Base, Kernel, Node, divided};
use crate::examples::{Form, list_of_names};
use crate::{ColumnKind, Error, Examples, Result};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub enum Selector {
    Name(String),
    /// Counted from 0.
    Number(u32),
}

/// What a kernel compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Input {
    Numbers,
    Strings,
    /// Series, or rows of numbers taken as series.
    Series,
    /// A matrix with a column for each training row.
    Matrix,
    /// Columns that it lists, or columns of several kinds.
    Columns,
}

/// What a kernel expects of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reading {
    Unread,
    Numbers,
    Strings,
    /// A series, or one step of a series.
    Series,
    /// The kernel does not name the column, or has several uses for it: that depends on its kind.
    Any,
}

/// The kinds of base kernel that see a column.
#[derive(Clone, Copy, Debug, Default)]
pub struct Readers {
    pub numbers: bool,
    pub strings: bool,
    pub series: bool,
    /// Whether a list names the column.
    pub named: bool,
}

impl Readers {
    /// Whether a kernel on strings or series reads a column of this kind.
    pub fn read_sequences(self, kind: ColumnKind) -> bool {
        if kind == ColumnKind::Strings { self.strings } else { self.series }
    }

    /// Whether a column of this kind is lists that are to be read as vectors.
    pub fn read_vectors(self, kind: ColumnKind) -> bool {
        kind == ColumnKind::Series && self.numbers && !self.series
    }

    pub fn read(self, kind: ColumnKind) -> bool {
        self.read_sequences(kind) || (self.numbers && kind == ColumnKind::Numbers)
    }
}

/// The places of the listed columns among `width`, which have these names or none.
pub(super) fn places(selectors: &[Selector], names: &[&str], width: usize) -> Result<Vec<usize>> {
    let place = |selector: &Selector| match selector {
        &Selector::Number(number) if (number as usize) < width => Ok(number as usize),
        Selector::Number(number) => {
            Err(format!("the kernel reads column {number}, but there are {width}, counted from 0"))
        }
        Selector::Name(name) if names.is_empty() => Err(format!(
            "the kernel reads the column {name:?}, but these rows have no column names; give a \
             table, or number the columns from 0"
        )),
        Selector::Name(name) => names.iter().position(|known| known == name).ok_or_else(|| {
            let known = list_of_names(names);
            format!("the kernel reads the column {name:?}, but the columns are {known}")
        }),
    };
    let places: Vec<usize> =
        selectors.iter().map(place).collect::<Result<_, _>>().map_err(Error::Data)?;
    let mut sorted = places.clone();
    sorted.sort_unstable();
    match sorted.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(Error::Data(format!("the kernel lists column {} twice", pair[0]))),
        None => Ok(places),
    }
}

/// The listed columns of these rows, or of every row.
pub fn view(
    examples: &Examples<'_>,
    selectors: &[Selector],
    rows: Option<&[u32]>,
) -> Result<Examples<'static>> {
    if let Form::Table(table) = examples.form() {
        let names: Vec<&str> = table.names().iter().map(String::as_str).collect();
        let picked = table.pick(&places(selectors, &names, examples.width())?);
        return Ok(rows.map(|rows| picked.select(rows)).unwrap_or(picked).into());
    }
    // Sparse rows do not say how many zeros follow their last value.
    let width = if examples.is_sparse() { usize::MAX } else { examples.width() };
    let (places, vectors) = (places(selectors, &[], width)?, examples.vectors()?);
    let selected = rows.map(|rows| vectors.select(rows));
    Ok(selected.as_ref().unwrap_or(vectors).columns(&places).into())
}

impl Node {
    /// Names the columns that are listed by number, and records who sees the columns in `scope`.
    fn resolve(&mut self, scope: &[usize], names: &[&str], readers: &mut [Readers]) -> Result<()> {
        match self {
            Node::Base(base) => {
                for &place in scope {
                    let readers = &mut readers[place];
                    *match base.input() {
                        Input::Strings => &mut readers.strings,
                        Input::Series => &mut readers.series,
                        _ => &mut readers.numbers,
                    } = true;
                }
                Ok(())
            }
            Node::Columns(inner, selectors) => {
                let seen: Vec<&str> =
                    scope.iter().filter_map(|&at| names.get(at).copied()).collect();
                let places = places(selectors, &seen, scope.len())?;
                let scope: Vec<usize> = places.into_iter().map(|place| scope[place]).collect();
                for (selector, &place) in selectors.iter_mut().zip(&scope) {
                    readers[place].named = true;
                    if let Some(&name) = names.get(place) {
                        *selector = Selector::Name(name.into());
                    }
                }
                inner.resolve(&scope, names, readers)
            }
            _ => self.children_mut().try_for_each(|child| child.resolve(scope, names, readers)),
        }
    }

    /// Checks the lists against `width` columns that have no names, and may be billions.
    pub fn check_numbers(&self, width: usize) -> Result<()> {
        match self {
            Node::Columns(inner, listed) => inner.check_numbers(places(listed, &[], width)?.len()),
            _ => self.children().try_for_each(|child| child.check_numbers(width)),
        }
    }

    fn reads_as_series(&self, column: u32) -> bool {
        match self {
            Node::Base(base) => base.input() == Input::Series,
            Node::Columns(inner, listed) => {
                let place = listed.iter().position(|one| *one == Selector::Number(column));
                place.is_some_and(|place| inner.reads_as_series(place as u32))
            }
            _ => self.children().any(|child| child.reads_as_series(column)),
        }
    }

    /// Shows `visit` each base kernel, from left to right, with the columns that it sees.
    pub fn visit(
        &self,
        examples: &Examples<'_>,
        visit: &mut dyn FnMut(Base, &Examples<'_>) -> Result<()>,
    ) -> Result<()> {
        match self {
            &Node::Base(base) => visit(base, examples),
            Node::Columns(inner, columns) => inner.visit(&view(examples, columns, None)?, visit),
            Node::Lengths(inner, lengths) => inner.visit(&divided(examples, lengths, None)?, visit),
            _ => self.children().try_for_each(|child| child.visit(examples, visit)),
        }
    }
}

impl Kernel {
    /// What the kernel compares.
    pub fn input(&self) -> Input {
        let lists_columns = self.root.any(&|node| matches!(node, Node::Columns(..)));
        let is_only = |input: &Input| !self.root.has(|base| base.input() != *input);
        let plain = [Input::Numbers, Input::Strings, Input::Series, Input::Matrix];
        plain.into_iter().find(is_only).filter(|_| !lists_columns).unwrap_or(Input::Columns)
    }

    /// What the kernel expects of each column of a table with these names.
    #[doc(hidden)]
    pub fn reads(&self, names: &[impl AsRef<str>]) -> Result<Vec<Reading>> {
        let reading = |Readers { numbers, strings, series, named }| match (numbers, strings, series)
        {
            (false, false, false) => Reading::Unread,
            (_, true, false) if named => Reading::Strings,
            (_, false, true) if named => Reading::Series,
            (true, false, false) if named => Reading::Numbers,
            _ => Reading::Any,
        };
        Ok(self.resolved(names, names.len())?.1.into_iter().map(reading).collect())
    }

    /// The kernel with names for the columns that it numbers, and each column's readers. The `width`
    /// columns have these names, or none.
    #[doc(hidden)]
    pub fn resolved(
        &self,
        names: &[impl AsRef<str>],
        width: usize,
    ) -> Result<(Self, Vec<Readers>)> {
        let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
        let (mut kernel, mut readers) = (self.clone(), vec![Readers::default(); width]);
        kernel.root.resolve(&(0..width).collect::<Vec<_>>(), &names, &mut readers)?;
        Ok((kernel, readers))
    }

    /// Whether a kernel on series sees this column of plain rows.
    #[doc(hidden)]
    pub fn reads_as_series(&self, column: u32) -> bool {
        self.root.has(|base| base.input() == Input::Series) && self.root.reads_as_series(column)
    }

    /// A copy of some rows, with only the columns that this resolved kernel reads.
    #[doc(hidden)]
    pub fn keep(&self, examples: &Examples<'_>, rows: &[u32]) -> Result<Examples<'static>> {
        let Some(table) = examples.as_table() else { return examples.copy(rows) };
        let readers = self.resolved(table.names(), examples.width())?.1;
        let is_read = |&at: &usize| readers[at].read(table.columns()[at].kind());
        let read: Vec<usize> = (0..examples.width()).filter(is_read).collect();
        Ok(table.pick(&read).select(rows).into())
    }
}
