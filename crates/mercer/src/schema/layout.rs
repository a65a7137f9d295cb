//! What new rows must be like.

use std::collections::HashMap;

use super::{Role, Schema, names};
use crate::{Class, ColumnKind, Preparation, Treatment};

/// A schema, with what the model or map itself says of its input.
#[derive(Clone)]
pub struct Layout {
    /// The default, if there is none.
    pub schema: Schema,
    /// The number of features.
    pub width: usize,
    /// Whether a precomputed matrix may have columns past those that the model knows of.
    pub may_be_wider: bool,
    /// The columns that are taken by name, and how each is read.
    pub columns: Vec<(String, Role)>,
    /// The model's.
    pub classes: Vec<Class>,
    /// Whether a row may have any number of them.
    pub is_multilabel: bool,
}

/// The model needs columns that the rows lack.
#[derive(Debug, thiserror::Error)]
#[error("it has no column {absent}, which the model needs; its columns are {present}")]
pub struct AbsentColumns {
    absent: String,
    present: String,
}

impl Layout {
    /// With no columns by name.
    pub fn new(schema: Schema, width: usize) -> Self {
        let may_be_wider = schema.serial_numbers.is_some();
        Self {
            schema,
            width,
            may_be_wider,
            columns: Vec::new(),
            classes: Vec::new(),
            is_multilabel: false,
        }
    }

    /// Asks new rows for these columns. One that the schema does not describe is read as its kind
    /// and the preparation suggest.
    pub fn require(&mut self, columns: &[(&str, ColumnKind)], preparation: Option<&Preparation>) {
        let roles: HashMap<&str, Role> =
            self.schema.columns.iter().map(|(name, role)| (name.as_str(), *role)).collect();
        let treatments: HashMap<&str, Treatment> =
            preparation.into_iter().flat_map(Preparation::summary).collect();
        let role = |name: &str, kind: ColumnKind| match (roles.get(name), kind) {
            (Some(&role), _) if role.kind() == Some(kind) && role != Role::Unread => role,
            (_, ColumnKind::Strings) => match treatments.get(name) {
                Some(Treatment::Categories(_)) => Role::Categories,
                _ => Role::Strings,
            },
            (_, ColumnKind::Series) => Role::Series,
            _ => Role::Numbers,
        };
        self.columns =
            columns.iter().map(|&(name, kind)| (name.into(), role(name, kind))).collect();
    }

    /// The names to look for in a table. A model that takes its features in order may know theirs.
    pub fn needed_names(&self) -> Vec<&str> {
        match self.columns.is_empty() {
            true => self.schema.names_where(Role::is_feature).collect(),
            false => self.columns.iter().map(|(name, _)| name.as_str()).collect(),
        }
    }

    /// Where each needed column is among `names`, and the label if it is there.
    pub fn find(
        &self,
        names: &[impl AsRef<str>],
    ) -> Result<(Vec<usize>, Option<usize>), AbsentColumns> {
        let mut wanted = self.needed_names();
        let needed = wanted.len();
        wanted.extend(self.schema.label());
        let mut places = names::find(names, &wanted);
        let label = places.split_off(needed).pop().flatten();
        let absent = wanted.iter().zip(&places).filter(|(_, place)| place.is_none());
        let absent: Vec<String> = absent.map(|(name, _)| format!("{name:?}")).collect();
        match absent.is_empty() {
            true => Ok((places.into_iter().flatten().collect(), label)),
            false => {
                Err(AbsentColumns { absent: names::listed(absent), present: names::listed(names) })
            }
        }
    }

    /// What so many columns with no names are, if they are the training table's with or without
    /// its label.
    pub fn trained_names(&self, width: usize) -> Option<Vec<&str>> {
        let all = Vec::from_iter(self.schema.names_where(|_| true));
        let unlabelled = Vec::from_iter(self.schema.names_where(|role| role != Role::Label));
        [all, unlabelled].into_iter().find(|names| names.len() == width)
    }
}
