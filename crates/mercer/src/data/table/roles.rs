//! Which column is the label, and which are not features for another reason.

use std::collections::BTreeSet;

use mercer_io::{Delimiter, Inferred, Table};

use super::kinds::{is_free_text, is_text};
use crate::Input as Compared;
use crate::data::error::{Problem, Result};
use crate::data::origin::{Origin, Place};
use crate::data::remark::{Note, Warning};
use crate::data::request::Request;
use crate::data::target::Target;
use crate::data::{Data, Ids, weights};
use crate::schema::{Role, Schema, names};

pub const USUAL_LABELS: [&str; 5] = ["label", "labels", "class", "target", "y"];

pub struct Roles {
    pub label: Option<usize>,
    /// Those after the first, of several targets.
    further_labels: Vec<usize>,
    weight: Option<usize>,
    pub id: Option<usize>,
    pub ignored: BTreeSet<usize>,
    pub categorical: BTreeSet<usize>,
    /// For each column, whether the file itself shows that it is no feature.
    set_aside: Vec<Option<Role>>,
    is_tabbed: bool,
}

impl Roles {
    /// What the options say.
    pub fn given(table: &Table, schema: &Schema, request: &Request<'_>) -> Result<Self> {
        let options = request.options;
        let one = |flag, word: Option<&str>| word.map(|word| find(table, flag, word)).transpose();
        let many = |flag, lists: &[String]| {
            let words = lists.iter().flat_map(|list| words(list, &[table.names()]));
            words.map(|word| find(table, flag, word)).collect::<Result<BTreeSet<_>>>()
        };
        let labels = given_labels(table, request)?;
        let categorical = many("--categorical", &options.categorical)?;
        let set_aside = |at: usize| match at {
            _ if categorical.contains(&at) => None,
            _ if table.is_index(at) => Some(Role::Index),
            _ => table.is_stray(at).then_some(Role::Stray),
        };
        let roles = Self {
            label: labels.first().copied(),
            further_labels: labels.iter().skip(1).copied().collect(),
            weight: one("--weight-column", options.weight_column.as_deref())?,
            id: one("--id", options.id.as_deref())?,
            ignored: many("--ignore", &options.ignore)?,
            set_aside: (0..table.names().len()).map(set_aside).collect(),
            categorical,
            is_tabbed: schema.delimiter.as_deref() == Some(Delimiter::Tab.name()),
        };
        let is_taken = |&at: &usize| roles.weight == Some(at) || roles.ignored.contains(&at);
        if let Some(at) = labels.into_iter().find(is_taken) {
            let problem = Problem::LabelIsTaken(table.names()[at].clone());
            return Err(Place::file(table.name()).fault(problem));
        }
        Ok(roles)
    }

    /// `None` for a feature.
    fn other_role(&self, at: usize) -> Option<Role> {
        match Some(at) {
            column if column == self.label || self.further_labels.contains(&at) => {
                Some(Role::Label)
            }
            column if column == self.weight => Some(Role::Weight),
            column if column == self.id => Some(Role::Id),
            _ => self.set_aside[at].or(self.ignored.contains(&at).then_some(Role::Ignored)),
        }
    }

    /// Whether any column has the rows' labels, weights or names.
    pub fn describes_rows(&self) -> bool {
        self.label.or(self.weight).or(self.id).is_some()
    }

    /// The columns that have no other role.
    pub fn features(&self) -> Vec<usize> {
        (0..self.set_aside.len()).filter(|&at| self.other_role(at).is_none()).collect()
    }

    /// Every column's name and role, given those of the features.
    pub fn of_columns(&self, table: &Table, features: Vec<Role>) -> Vec<(String, Role)> {
        let mut features = features.into_iter();
        let roles = (0..self.set_aside.len())
            .map_while(|at| self.other_role(at).or_else(|| features.next()));
        table.names().iter().cloned().zip(roles).collect()
    }

    /// A free column whose name marks it as the label.
    pub fn usual_label(&self, table: &Table) -> Option<usize> {
        let free = self.features();
        let named =
            |usual| free.iter().copied().find(|&at| table.names()[at].eq_ignore_ascii_case(usual));
        // Weka's word counts put it first, and may well count a word such as `class`.
        if let Some(at) = named("@@class@@") {
            return Some(at);
        }
        // Among coordinates, y is one of them.
        let has_coordinates = named("x").is_some() && named("z").is_some();
        USUAL_LABELS.into_iter().filter(|&usual| usual != "y" || !has_coordinates).find_map(named)
    }

    /// Chooses a label where no flag does, and says so. Unless `is_needed`, that takes a sign of one.
    pub fn infer_label(&mut self, table: &Table, is_needed: bool, request: &Request<'_>) {
        let free = self.features();
        let [first, .., last] = free[..] else { return };
        let has_sequences =
            matches!(request.compares(), Some(Compared::Strings | Compared::Series));
        let is_content =
            |at| is_free_text(table, at) || matches!(table.infer(at), Ok(Inferred::Series));
        let ends_with_label =
            || is_content(first) && !is_content(last) && (free.len() == 2 || !self.is_tabbed);
        let mut is_doubtful = false;
        let starts_with_label = if table.has_header() {
            is_needed && is_content(last)
        } else if ends_with_label() {
            false
        } else if self.is_tabbed || (is_needed && (has_sequences || is_content(last))) {
            true
        } else {
            is_doubtful = is_needed && is_text(table, first) && !is_text(table, last);
            is_doubtful
        };
        let (at, reason) = match self.usual_label(table) {
            Some(at) if is_needed || !table.names()[at].eq_ignore_ascii_case("y") => {
                (at, "by its name")
            }
            _ if starts_with_label => (first, "the first column"),
            _ if is_needed => (last, "the last column"),
            _ => return,
        };
        self.label = Some(at);
        let file = Place::file(table.name());
        let column = table.names()[at].clone();
        request.host.remark(match is_doubtful {
            true => file.warning(Warning::LabelComesFirst),
            false => file.note(Note::Label { column, reason, is_optional: !request.needs_label }),
        });
    }

    /// Adds the labels, weights and ids.
    pub fn complete(&self, mut data: Data, table: &Table, request: &Request<'_>) -> Result<Data> {
        if let Some(first) = self.label.filter(|_| !self.further_labels.is_empty()) {
            data.target = Some(Target::of_columns(table, first, &self.further_labels)?);
            let places = [first].into_iter().chain(self.further_labels.iter().copied());
            data.layout.schema.labels = places.map(|at| table.names()[at].clone()).collect();
        } else if let Some(at) = self.label {
            data.target =
                Some(Target::of_column(table, at, self.categorical.contains(&at), request)?);
        }
        if let Some(at) = self.weight {
            data.weights = Some(weights::of_column(table, at, &Origin::of_table(table))?);
        }
        if let Some(at) = self.id {
            let values = table.strings(at)?.iter().map(String::from).collect();
            data.ids = Some(Ids { name: table.names()[at].clone(), values });
        }
        Ok(data)
    }
}

/// The columns that `--label` names; or else a model's several targets, if the table has them all.
fn given_labels(table: &Table, request: &Request<'_>) -> Result<Vec<usize>> {
    let Some(given) = request.options.label.as_deref() else {
        let Some(training) = request.training.filter(|_| request.may_infer_label()) else {
            return Ok(Vec::new());
        };
        let schema = &training.schema;
        // With no names to go by, the columns are the training file's.
        let names = match table.has_header() && schema.has_header {
            true => table.names().iter().map(String::as_str).collect(),
            false => training.trained_names(table.names().len()).unwrap_or_default(),
        };
        let wanted: Vec<&str> = schema.labels.iter().map(String::as_str).collect();
        let places: Option<Vec<usize>> = names::find(&names, &wanted).into_iter().collect();
        return Ok(places.unwrap_or_default());
    };
    let words = words(given, &[table.names()]);
    // New rows may lack a column that was a label in training.
    let was_label = |word: &str| {
        request.schema().is_some_and(|own| own.names_of(Role::Label).any(|name| name == word))
    };
    let is_absent = |&word: &&str| was_label(word) && position(table.names(), word).is_none();
    if is_absent(&given) || words.iter().any(is_absent) {
        return Ok(Vec::new());
    }
    let mut labels = Vec::new();
    for word in words {
        let at = find(table, "--label", word)?;
        labels.extend((!labels.contains(&at)).then_some(at));
    }
    Ok(labels)
}

/// The columns in a list with commas between. A name in one of the `headers` is one, whatever it has.
pub fn words<'l>(list: &'l str, headers: &[&[String]]) -> Vec<&'l str> {
    match headers.iter().copied().flatten().any(|name| name == list) {
        true => vec![list],
        false => list.split(',').map(str::trim).collect(),
    }
}

/// By its name, by its number, or by a name that differs only in case, spaces and punctuation.
pub fn position(all: &[String], word: &str) -> Option<usize> {
    match word.parse::<isize>() {
        Ok(number) if !all.iter().any(|name| name == word) => {
            let from = if number < 0 { all.len() } else { 0 };
            from.checked_add_signed(number).filter(|&at| at < all.len())
        }
        _ => names::find_one(all, word),
    }
}

fn find(table: &Table, flag: &'static str, word: &str) -> Result<usize> {
    let all = table.names();
    position(all, word).ok_or_else(|| {
        let problem = Problem::UnknownColumn { flag, word: word.into(), known: names::listed(all) };
        Place::file(table.name()).fault(problem)
    })
}
