//! Telling the user how a table's columns were read.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use mercer::{Preparation, Scaling, Treatment};
use mercer_io::loose_form;
use serde_json::{Value, json};

use super::{Data, Layout};
use crate::report::{Report, abridged, printable};
use crate::session::Session;

/// A column with more values than this is not searched for slips of spelling.
const MOST_COMPARED: usize = 200;

/// What became of each column of a training table.
pub struct Columns {
    entries: Vec<Entry>,
    scaling: Scaling,
}

struct Entry {
    name: String,
    /// One word, for programs.
    role: &'static str,
    description: String,
}

impl Columns {
    /// `None` unless the rows were a table.
    pub fn new(layout: &Layout, preparation: Option<&Preparation>) -> Option<Self> {
        let (preparation, schema) = (preparation?, layout.schema.clone().unwrap_or_default());
        let summary = Some(preparation.summary()).filter(|summary| !summary.is_empty())?;
        let treatments: HashMap<&str, Treatment> = summary.iter().copied().collect();
        let entry = |name: &str| {
            let is = |column: &Option<String>| column.as_deref() == Some(name);
            let (role, description) = match treatments.get(name) {
                Some(treatment) => (role(*treatment), treatment.to_string()),
                None if is(&schema.label) => ("label", "the label".into()),
                None if is(&schema.weight) => ("weight", "the weights".into()),
                None if is(&schema.id) => ("id", "the rows' names".into()),
                None => ("ignored", "left out".into()),
            };
            Entry { name: name.into(), role, description }
        };
        let entries = match schema.names.is_empty() {
            true => summary.iter().map(|column| entry(column.0)).collect(),
            false => schema.names.iter().map(|name| entry(name)).collect(),
        };
        Some(Self { entries, scaling: preparation.scaling() })
    }

    pub fn add_to(&self, report: &mut Report) {
        for (at, line) in self.lines().iter().enumerate() {
            report.row(if at == 0 { "columns" } else { "" }, line);
        }
        report.set("columns", self.to_json());
    }

    /// One for each way of treating a column.
    fn lines(&self) -> Vec<String> {
        let mut groups: Vec<(&Entry, Vec<String>)> = Vec::new();
        let mut places = HashMap::new();
        for entry in &self.entries {
            let place = *places.entry(&entry.description).or_insert(groups.len());
            if place == groups.len() {
                groups.push((entry, Vec::new()));
            }
            groups[place].1.push(printable(&entry.name));
        }
        let line = |(entry, names): (&Entry, Vec<String>)| {
            let scaled = match (entry.role, self.scaling) {
                ("numbers", Scaling::Standard) => ", standardised",
                ("numbers", Scaling::Range) => ", scaled from -1 to 1",
                _ => "",
            };
            format!("{}: {}{scaled}", abridged(names.into_iter(), ", "), entry.description)
        };
        groups.into_iter().map(line).collect()
    }

    fn to_json(&self) -> Value {
        let entry = |Entry { name, role, description }: &Entry| json!({ "name": name, "role": role, "description": description });
        self.entries.iter().map(entry).collect()
    }
}

fn role(treatment: Treatment) -> &'static str {
    match treatment {
        Treatment::Numbers { .. } => "numbers",
        Treatment::Categories(_) => "categories",
        Treatment::Kept(_) => "kept",
        Treatment::Constant => "constant",
        Treatment::Identifier => "identifier",
        _ => "unread",
    }
}

/// Notes how each column is treated, and gives the same as JSON.
pub fn describe_columns(
    layout: &Layout,
    preparation: Option<&Preparation>,
    session: &Session,
) -> Option<Value> {
    let Some(columns) = Columns::new(layout, preparation) else {
        if preparation.is_some() && layout.schema.is_some() {
            session.note("the columns are scaled; to use them as they are, give --scale none");
        }
        return None;
    };
    let has_header = layout.schema.as_ref().is_none_or(|schema| schema.has_header);
    let heading = if has_header { "columns" } else { "columns, with no header" };
    session.note(format_args!("{heading}:\n  {}", abridged(columns.lines().into_iter(), "\n  ")));
    Some(columns.to_json())
}

/// Counts the categories that training did not have, as `unseen` in the report.
pub fn warn_of_unseen(
    preparation: Option<&Preparation>,
    data: &Data,
    report: &mut Report,
    session: &Session,
) -> Result<()> {
    let Some(preparation) = preparation else { return Ok(()) };
    let unseen = preparation.unseen(&data.examples).map_err(|error| data.origin.locate(error))?;
    for (column, count) in &unseen {
        session.warn(format_args!(
            "{}: in {count} of {} rows, column {column:?} has a category unseen in training, which counts as none of the others",
            data.origin.name,
            data.examples.len(),
        ));
    }
    report.set("unseen", Value::from_iter(unseen));
    Ok(())
}

/// Warns of two values that are probably one, such as `Male` and `male.`.
pub fn warn_of_spellings<'a>(
    what: &str,
    mut values: impl Iterator<Item = &'a str>,
    session: &Session,
) {
    let mut distinct = BTreeSet::new();
    if values.any(|value| distinct.insert(value) && distinct.len() > MOST_COMPARED) {
        return;
    }
    // Signs tell grades and ranges apart, as in B+ and <5.
    let key = |value: &str| {
        (loose_form(value), value.matches(['+', '-', '<', '>', '=', '#']).collect::<String>())
    };
    let mut spellings = HashMap::new();
    let mut words = distinct
        .into_iter()
        .filter(|value| value.chars().filter(|letter| letter.is_alphabetic()).nth(1).is_some());
    if let Some((one, other)) =
        words.find_map(|value| Some((spellings.insert(key(value), value)?, value)))
    {
        session.warn(format_args!(
            "{what} has both {one:?} and {other:?}, which count as different; if they are one, correct the spelling"
        ));
    }
}
