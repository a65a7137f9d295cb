//! The user's columns, and which of them each part of a prepared row comes from.
//!
//! Rows are *separate* when they are prepared, except that nothing has mixed their columns yet. Each
//! of their numbers, strings and series then has one *owner*, so that two rows can trade a column.

use std::ops::Range;

use mercer_kernels::Job;
use mercer_kernels::evaluate::check_width;
use mercer_kernels::examples::{Cells, Table};
use mercer_kernels::expression::{Factor, Term};
use mercer_kernels::vectors::Vectors;

use super::explanation::RawCells;
use super::own_kernel::OwnKernel;
use crate::prepare::learned::Warps;
use crate::schema::{Format, Role};
use crate::{Column, ColumnKind, Error, Examples, Input, Model, Preparation, Result};

pub struct Columns<'m> {
    pub model: &'m Model,
    pub names: Vec<String>,
    /// The owner of each number of a separate row, when they lie side by side.
    pub owners: Vec<u32>,
    /// If separate rows are a table, each of its columns.
    pub blocks: Vec<Block>,
    /// The model's learned warps, and those that leave the rows separate.
    warps: Option<(&'m Warps, Warps)>,
    pub own_kernel: Option<&'m OwnKernel<'m>>,
}

pub enum Block {
    /// Some of the numbers that lie side by side.
    Numbers(Range<usize>),
    /// Strings or series.
    Sequences { kind: ColumnKind, owner: u32 },
}

fn inconsistent() -> Error {
    Error::Model("the model is inconsistent in its columns".into())
}

/// Whether a row is a single string, series or row of similarities.
fn is_whole(model: &Model) -> bool {
    let is_sequence = matches!(model.kernel().input(), Input::Strings | Input::Series);
    model.kernel().is_precomputed() || (is_sequence && model.input_columns().is_empty())
}

impl<'m> Columns<'m> {
    /// How many there are, for raw rows of up to this `width`.
    pub fn count(model: &Model, width: usize) -> usize {
        match (model.input_columns().len(), model.preparation().and_then(Preparation::raw_width)) {
            _ if is_whole(model) => 1,
            (0, Some(fixed)) => fixed,
            (0, None) => width.max(model.width()),
            (named, _) => named,
        }
    }

    pub fn new(model: &'m Model, count: usize) -> Result<Self> {
        let warps = model.preparation().and_then(Preparation::warps);
        let mut columns = Self {
            model,
            names: names(model, count),
            owners: Vec::new(),
            blocks: Vec::new(),
            warps: warps.map(|warps| (warps, warps.unmixed())),
            own_kernel: None,
        };
        if is_whole(model) {
            return Ok(columns);
        }
        let origins = model.preparation().and_then(Preparation::origins);
        let table = model.support_vectors().and_then(Examples::as_table);
        let width = match table.filter(|_| model.kernel().input() != Input::Numbers) {
            Some(table) => columns.find_blocks(table)?,
            None if origins.is_some() => model.width(),
            None => count,
        };
        columns.owners = origins.unwrap_or_else(|| match columns.blocks.is_empty() {
            true => (0..count as u32).collect(),
            false => {
                (0..).zip(&columns.blocks).flat_map(|(at, block)| vec![at; block.width()]).collect()
            }
        });
        let are_owned = columns.owners.iter().all(|&owner| (owner as usize) < count);
        if !are_owned || columns.owners.len() != width {
            return Err(inconsistent());
        }
        Ok(columns)
    }

    pub fn of_own_kernel(model: &'m Model, kernel: &'m OwnKernel<'m>) -> Self {
        let owners = Vec::from_iter(0..kernel.support_vectors.width() as u32);
        let names = owners.iter().map(|at| format!("column{at}")).collect();
        Self { model, names, owners, blocks: Vec::new(), warps: None, own_kernel: Some(kernel) }
    }

    /// Gives the count of their numbers.
    fn find_blocks(&mut self, stored: &Table) -> Result<usize> {
        let mut width = 0;
        for (at, column) in stored.columns().iter().enumerate() {
            let first = width;
            width += match column.cells() {
                Cells::Numbers(_) => 1,
                Cells::Vectors(vectors) => vectors.width(),
                Cells::Strings(_) | Cells::Series(_) => 0,
            };
            if column.kind() == ColumnKind::Numbers {
                self.blocks.push(Block::Numbers(first..width));
                continue;
            }
            let name = stored.names().get(at);
            let owner = self.names.iter().position(|own| name.is_none_or(|name| name == own));
            let owner = owner.ok_or_else(inconsistent)? as u32;
            self.blocks.push(Block::Sequences { kind: column.kind(), owner });
        }
        Ok(width)
    }

    /// From raw rows that the schema has read.
    pub fn separate<'a>(&self, raw: &Examples<'a>, job: &Job<'_>) -> Result<Examples<'a>> {
        if self.own_kernel.is_some() {
            return check_width(raw, self.owners.len()).map(|()| raw.clone());
        }
        let (model, runtime) = (self.model, &job.nested());
        let prepared = match (&self.warps, model.preparation()) {
            (Some((_, unmixed)), _) => unmixed.apply(raw, runtime)?,
            (None, Some(preparation)) => preparation.apply_with(raw, runtime)?,
            (None, None) => raw.clone(),
        };
        self.uniform(model.kernel().conform(&prepared, model.support_vectors(), model.width())?)
    }

    /// From some of the model's own rows.
    pub fn separate_stored<'a>(&self, stored: &Examples<'a>) -> Result<Examples<'a>> {
        match &self.warps {
            Some((warps, _)) => self.uniform(warps.unmix(stored)?),
            None => self.uniform(stored.clone()),
        }
    }

    /// A model takes a table of numbers or a matrix alike, but rows that trade must have one form.
    fn uniform<'a>(&self, rows: Examples<'a>) -> Result<Examples<'a>> {
        match (rows.as_table(), self.blocks.is_empty()) {
            _ if is_whole(self.model) => Ok(rows),
            (Some(table), true) => self.uniform(table.gather_numbers()?.into()),
            (None, true) if rows.width() > self.owners.len() => Err(inconsistent()),
            (None, false) if self.blocks.iter().any(|block| block.width() != 1) => {
                Err(Error::Data("the model needs a table, but the rows are plain numbers".into()))
            }
            (None, false) => {
                let (vectors, names) = (rows.vectors()?, self.block_names());
                let columns =
                    (0..names.len() as u32).map(|at| Cells::Numbers(vectors.column(at).collect()));
                Ok(Table::new(names.to_vec(), columns.map(Column::from).collect())?.into())
            }
            _ => Ok(rows),
        }
    }

    /// From separate rows to those that the kernel sees.
    pub fn prepared<'a>(&self, separate: &Examples<'a>) -> Result<Examples<'a>> {
        match (&self.warps, self.own_kernel) {
            (Some((warps, _)), _) => warps.mix(separate),
            (None, Some(kernel)) => kernel.matrix(separate, self.model),
            (None, None) => Ok(separate.clone()),
        }
    }

    /// The numbers of separate rows, side by side, if they have any.
    pub fn numbers<'e, 'a>(&self, rows: &'e Examples<'a>) -> Result<Option<&'e Vectors<'a>>> {
        (!self.owners.is_empty()).then(|| rows.vectors()).transpose()
    }

    pub fn block_names(&self) -> &'m [String] {
        let stored = self.model.support_vectors().filter(|_| !self.blocks.is_empty());
        stored.map_or(&[], Examples::column_names)
    }

    fn kernel_width(&self) -> usize {
        if self.blocks.is_empty() { self.owners.len() } else { self.blocks.len() }
    }

    pub fn terms(&self) -> Result<Vec<Term>> {
        self.model.kernel().terms(self.block_names(), self.kernel_width())
    }

    /// The places of the numbers that a factor is shown, in its own order. `None` if some are mixed.
    pub fn numbers_seen(&self, factor: &Factor) -> Option<Vec<usize>> {
        if self.blocks.is_empty() {
            return Some(factor.places.to_vec());
        }
        let mixed = self.warps.as_ref().and_then(|(warps, _)| warps.mixed_name());
        let is_mixed =
            |&at: &usize| mixed.is_some() && self.block_names().get(at) == mixed.as_ref();
        let numbers = factor.places.iter().flat_map(|&at| self.blocks[at].numbers());
        (!factor.places.iter().any(is_mixed)).then(|| numbers.collect())
    }

    /// For each column, whether one of these factors reads it.
    pub fn read_by(&self, factors: &[Factor]) -> Result<Vec<bool>> {
        let mut are_read = vec![false; self.names.len()];
        for factor in factors {
            let (_, readers) = factor.kernel.resolved(self.block_names(), self.kernel_width())?;
            for (at, readers) in readers.into_iter().enumerate() {
                let (kind, owners) = match self.blocks.get(at) {
                    None => (ColumnKind::Numbers, &self.owners[at..=at]),
                    Some(Block::Numbers(span)) => (ColumnKind::Numbers, &self.owners[span.clone()]),
                    Some(Block::Sequences { kind, owner }) => (*kind, std::slice::from_ref(owner)),
                };
                owners.iter().for_each(|&owner| are_read[owner as usize] |= readers.read(kind));
            }
        }
        Ok(are_read)
    }

    /// What the rows hold in each column, as the user gave it.
    pub fn cells(&self, raw: &Examples<'_>, separate: &Examples<'_>) -> Result<RawCells> {
        let model = self.model;
        let numbers = |rows: &Examples<'_>| {
            Ok(RawCells::Numbers(rows.vectors()?.select(&Vec::from_iter(0..rows.len() as u32))))
        };
        if self.own_kernel.is_some() {
            return numbers(raw);
        } else if model.kernel().is_precomputed() {
            return Ok(RawCells::Unknown);
        } else if let Some(preparation) = model.preparation()
            && let Some(columns) = preparation.used_columns(raw)?
        {
            return Ok(RawCells::Columns(columns));
        }
        let rows = if model.preparation().is_some() { raw } else { separate };
        if let Some(table) = rows.as_table().filter(|_| model.preparation().is_none()) {
            let is_numbers = table.columns().iter().all(|one| one.kind() == ColumnKind::Numbers);
            if !(is_whole(model) && is_numbers) {
                return Ok(RawCells::Columns(table.columns().to_vec()));
            }
        }
        if !is_whole(model) {
            return numbers(rows);
        }
        let vectors = rows.vectors()?;
        let series = |row: usize| {
            Vec::from_iter((0..vectors.width() as u32).map(|step| vectors.row(row).get(step)))
        };
        Ok(RawCells::Columns(vec![Column::series((0..rows.len()).map(series))?]))
    }
}

impl Block {
    fn numbers(&self) -> Range<usize> {
        match self {
            Self::Numbers(span) => span.clone(),
            Self::Sequences { .. } => 0..0,
        }
    }

    fn width(&self) -> usize {
        self.numbers().len()
    }
}

fn names(model: &Model, count: usize) -> Vec<String> {
    let needed = model.input_columns();
    if is_whole(model) {
        let name = match model.kernel().input() {
            Input::Strings => "text",
            Input::Series => "series",
            _ => "similarities",
        };
        return vec![name.into()];
    } else if !needed.is_empty() {
        return needed.into_iter().map(|(name, _)| name.into()).collect();
    }
    let schema = model.schema().cloned().unwrap_or_default();
    let mut features = Vec::new();
    for name in schema.names_where(Role::is_feature) {
        match schema.list_length(name) {
            Some(length) => {
                features.extend((0..length.min(count)).map(|at| format!("{name}[{at}]")))
            }
            None => features.push(name.into()),
        }
    }
    // LIBSVM's own models have no record of their fit.
    let is_libsvm = schema.format == Some(Format::Libsvm) || model.iterations().is_empty();
    match is_libsvm {
        _ if features.len() == count => features,
        true => (0..count as u32).map(|at| format!("feature{}", schema.index(at))).collect(),
        false => (0..count).map(|at| format!("column{at}")).collect(),
    }
}
