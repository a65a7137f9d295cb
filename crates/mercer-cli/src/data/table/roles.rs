//! Which column is the label, and which are not features for another reason.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, Result, bail, ensure};
use mercer::Input as Compared;
use mercer_io::{Inferred, Table, loose_form};
use mercer_report::{abridged, printable};

use crate::data::{Data, Ids, Request, Target};

pub const USUAL_LABELS: [&str; 5] = ["label", "labels", "class", "target", "y"];

pub struct Roles {
    pub label: Option<usize>,
    pub weight: Option<usize>,
    pub id: Option<usize>,
    pub ignored: BTreeSet<usize>,
    pub categorical: BTreeSet<usize>,
    /// The columns that a header leaves unnamed, as it does a data frame's index.
    pub index: Vec<usize>,
    width: usize,
}

impl Roles {
    /// What the flags say.
    pub fn given(table: &Table, request: &Request<'_>) -> Result<Self> {
        let (options, width) = (request.options, table.names().len());
        let one = |flag, word: Option<&str>| word.map(|word| find(table, flag, word)).transpose();
        let many = |flag, lists: &[String]| {
            let words = lists.iter().flat_map(|list| match table.names().contains(list) {
                true => vec![list.as_str()],
                false => list.split(',').collect(),
            });
            words.map(|word| find(table, flag, word.trim())).collect::<Result<_>>()
        };
        let is_index = |&column: &usize| table.is_index(column) || table.is_stray(column);
        // New rows may lack the column that was the label in training.
        let trained = request.schema().and_then(|schema| schema.label.as_deref());
        let label = options
            .label
            .as_deref()
            .filter(|&word| Some(word) != trained || find(table, "", word).is_ok());
        let roles = Self {
            label: one("--label", label)?,
            weight: one("--weight-column", request.weight_column)?,
            id: one("--id", options.id.as_deref())?,
            ignored: many("--ignore", &options.ignore)?,
            categorical: many("--categorical", &options.categorical)?,
            index: (0..width).filter(is_index).collect(),
            width,
        };
        if let Some(label) = roles.label {
            let (name, is_taken) = (
                &table.names()[label],
                roles.weight == Some(label) || roles.ignored.contains(&label),
            );
            ensure!(
                !is_taken,
                "column {name:?} is the label, so it cannot be ignored or be the weights"
            );
        }
        Ok(roles)
    }

    /// The columns that have no other role.
    pub fn features(&self) -> Vec<usize> {
        let is_free = |column: &usize| {
            ![self.label, self.weight, self.id].contains(&Some(*column))
                && !self.ignored.contains(column)
                && self.index.binary_search(column).is_err()
        };
        (0..self.width).filter(is_free).collect()
    }

    /// A free column whose name marks it as the label.
    pub fn usual_label(&self, table: &Table) -> Option<usize> {
        let free = self.features();
        let named =
            |usual| free.iter().copied().find(|&at| table.names()[at].eq_ignore_ascii_case(usual));
        // Among coordinates, y is one of them.
        let has_coordinates = named("x").is_some() && named("z").is_some();
        USUAL_LABELS.into_iter().filter(|&usual| usual != "y" || !has_coordinates).find_map(named)
    }

    /// Chooses a label where no flag does, and says so. Unless `is_needed`, that takes a sign of one.
    pub fn infer_label(
        &mut self,
        table: &Table,
        is_tabbed: bool,
        is_needed: bool,
        request: &Request<'_>,
    ) {
        let free = self.features();
        let [first, .., last] = free[..] else { return };
        let is_text = |column| matches!(table.infer(column), Ok(Inferred::Text));
        let has_sequences =
            matches!(request.compares(), Some(Compared::Strings | Compared::Series));
        let is_content = |column| {
            is_free_text(table, column) || matches!(table.infer(column), Ok(Inferred::Series))
        };
        let starts_with_label = match table.has_header() {
            true => is_needed && is_content(last),
            false if is_content(first) && !is_content(last) && (free.len() == 2 || !is_tabbed) => {
                false
            }
            false if is_tabbed => true,
            false => {
                is_needed
                    && (has_sequences || is_content(last) || (is_text(first) && !is_text(last)))
            }
        };
        let (column, reason) = match self.usual_label(table) {
            Some(column) if is_needed || !table.names()[column].eq_ignore_ascii_case("y") => {
                (column, "by its name")
            }
            _ if starts_with_label => (first, "the first column"),
            _ if is_needed => (last, "the last column"),
            _ => return,
        };
        self.label = Some(column);
        let other = if request.needs_label { "" } else { ", or --no-label" };
        request.session.note(format_args!(
            "{}: the label is {:?}, {reason}; for another, give --label{other}",
            table.name(),
            table.names()[column],
        ));
    }

    /// Adds the labels, weights and ids.
    pub fn complete(&self, mut data: Data, table: &Table, request: &Request<'_>) -> Result<Data> {
        if let Some(column) = self.label {
            data.target = Some(Target::of_column(
                table,
                column,
                self.categorical.contains(&column),
                request,
            )?);
        }
        if let Some(column) = self.weight {
            let (weights, name) = (table.numbers(column)?, &table.names()[column]);
            if let Some(row) = weights.iter().position(|weight| weight.is_nan() || *weight < 0.0) {
                let cell = table.strings(column)?.get(row).to_owned();
                bail!(
                    "{}: column {name:?} has {cell:?}, but a weight is a number of 0 or more",
                    data.origin.place(row)
                );
            }
            data.weights = Some(weights);
        }
        if let Some(column) = self.id {
            let values = table.strings(column)?.iter().map(String::from).collect();
            data.ids = Some(Ids { name: table.names()[column].clone(), values });
        }
        Ok(data)
    }
}

/// Whether a column is text that seldom repeats, and so is no set of categories.
pub fn is_free_text(table: &Table, column: usize) -> bool {
    matches!(table.infer(column), Ok(Inferred::Text))
        && table.strings(column).is_ok_and(|cells| {
            let distinct = cells.iter().collect::<HashSet<_>>().len();
            2 * distinct > cells.len() && (distinct > 20 || distinct == cells.len())
        })
}

/// By its name, by its number, or by a name that differs only in case, spaces and punctuation.
fn find(table: &Table, flag: &str, word: &str) -> Result<usize> {
    let names = table.names();
    let numbered = || {
        let number = word.parse::<isize>().ok()?;
        let from = if number < 0 { names.len() } else { 0 };
        from.checked_add_signed(number).filter(|&column| column < names.len())
    };
    let loosely = || {
        let loose = loose_form(word);
        let mut like = (0..names.len()).filter(|&at| loose_form(&names[at]) == loose);
        like.next().filter(|_| like.next().is_none() && word.parse::<isize>().is_err())
    };
    names.iter().position(|name| name == word).or_else(numbered).or_else(loosely).with_context(|| {
        let known = abridged(names.iter().map(|name| printable(name)), ", ");
        format!("{}: {flag} names the column {word:?}, but the columns, counted from 0, are {known}", table.name())
    })
}
