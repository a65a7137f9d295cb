//! What became of each column of a training table.

use std::collections::{HashMap, HashSet};

use crate::schema::names::listed;
use crate::schema::{Role, Schema};
use crate::{Preparation, Scaling, Treatment};

/// The columns, in the table's order.
pub struct Summary(pub Vec<ColumnSummary>);

/// What became of one column.
pub struct ColumnSummary {
    /// As the table has it.
    pub name: String,
    role: Role,
    /// `None` unless it is a feature.
    treatment: Option<(Treatment, Scaling)>,
    /// Whether a missing value is one of its categories.
    has_blank_category: bool,
}

impl Summary {
    /// `None` unless the rows were a table.
    pub fn new(schema: &Schema, preparation: Option<&Preparation>) -> Option<Self> {
        let preparation = preparation?;
        let summary = Some(preparation.summary()).filter(|summary| !summary.is_empty())?;
        let scaled = summary.iter().zip(preparation.scalings());
        let treatments: HashMap<&str, (Treatment, Scaling)> =
            scaled.map(|(&(name, treatment), scaling)| (name, (treatment, scaling))).collect();
        let features: HashSet<String> = preparation.feature_names().into_iter().collect();
        let column = |name: &str, role| ColumnSummary {
            name: name.into(),
            role,
            treatment: treatments.get(name).copied(),
            has_blank_category: features.contains(&format!("{name}=")),
        };
        Some(Self(match schema.columns.is_empty() {
            true => summary.iter().map(|(name, _)| column(name, Role::Numbers)).collect(),
            false => schema.columns.iter().map(|(name, role)| column(name, *role)).collect(),
        }))
    }

    /// One for each way of treating a column.
    pub fn lines(&self) -> Vec<String> {
        let mut groups: Vec<(String, Vec<String>)> = Vec::new();
        for column in &self.0 {
            let words = column.in_words();
            let name = column.with_detail(&column.name);
            match groups.iter_mut().find(|(known, _)| *known == words) {
                Some((_, names)) => names.push(name),
                None => groups.push((words, vec![name])),
            }
        }
        groups.into_iter().map(|(words, names)| format!("{words}: {}", listed(names))).collect()
    }
}

impl ColumnSummary {
    /// One word, for programs.
    pub fn keyword(&self) -> &'static str {
        match (self.treatment.map(|(treatment, _)| treatment), self.role) {
            (Some(Treatment::Numbers { .. }), _) => "numbers",
            (Some(Treatment::Categories(_)), _) => "categories",
            (Some(Treatment::Vectors { .. }), _) => "vectors",
            (Some(Treatment::Kept(_)), _) => "kept",
            (Some(Treatment::Constant), _) => "constant",
            (Some(Treatment::Identifier), _) => "identifier",
            (Some(Treatment::Text), _) => "text",
            (Some(Treatment::ManyCategories), _) => "many-categories",
            (Some(Treatment::Unread), _) => "unread",
            (None, Role::Label) => "label",
            (None, Role::Weight) => "weight",
            (None, Role::Id) => "id",
            (None, _) => "ignored",
        }
    }

    /// Its treatment, with what is particular to it.
    pub fn description(&self) -> String {
        self.with_detail(&self.in_words())
    }

    /// These suit every column that is treated so.
    fn in_words(&self) -> String {
        let Some((treatment, scaling)) = self.treatment else {
            return String::from(match self.role {
                Role::Label => "the label",
                Role::Weight => "the weights",
                Role::Id => "the rows' names",
                Role::Index => "left out, as a data frame's index",
                Role::Stray => "left out, as it has no name and is mostly blank",
                _ => "left out, as asked",
            });
        };
        let scaled = match scaling {
            Scaling::Standard => ", standardised",
            Scaling::Range => ", scaled from -1 to 1",
            Scaling::Learned => ", warped",
            _ => "",
        };
        let is_learned = scaling == Scaling::Learned;
        match treatment {
            Treatment::Numbers { .. } if is_learned && self.role == Role::Dates => {
                "dates, warped with their weekday, month and hour".into()
            }
            Treatment::Categories(_) if is_learned => "categories, with a weight for each".into(),
            Treatment::Numbers { .. } if self.role == Role::Dates => {
                format!("dates, as seconds since 1970{scaled}")
            }
            Treatment::Numbers { .. } => format!("numbers{scaled}"),
            Treatment::Categories(_) => "categories, as flags".into(),
            Treatment::Vectors { .. } => format!("{treatment}{scaled}"),
            other => other.to_string(),
        }
    }

    fn with_detail(&self, text: &str) -> String {
        let values = |count: usize| format!("{count} value{}", if count == 1 { "" } else { "s" });
        let is_learned = matches!(self.treatment, Some((_, Scaling::Learned)));
        match self.treatment.map(|(treatment, _)| treatment) {
            Some(Treatment::Numbers { missing: missing @ 1.. }) if is_learned => {
                format!("{text} ({missing} missing)")
            }
            Some(
                Treatment::Numbers { missing: missing @ 1.. }
                | Treatment::Vectors { missing: missing @ 1.., .. },
            ) => {
                format!("{text} (mean for {missing} missing)")
            }
            Some(Treatment::Categories(count)) if self.has_blank_category => {
                format!("{text} ({} and missing)", values(count - 1))
            }
            Some(Treatment::Categories(count)) => format!("{text} ({})", values(count)),
            _ => text.into(),
        }
    }
}
