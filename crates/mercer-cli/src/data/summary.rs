//! Telling the user how a table's columns were read.

use std::collections::{HashMap, HashSet};

use mercer::{Preparation, Scaling, Treatment};
use mercer_report::{Report, abridged, printable};
use serde_json::{Value, json};

use super::Layout;
use super::layout::Schema;
use crate::session::Session;

/// What became of each column of a training table.
pub struct Columns(Vec<Entry>);

struct Entry {
    name: String,
    /// One word, for programs.
    role: &'static str,
    /// In words that suit every column that is treated so.
    treatment: String,
    /// What is particular to this one.
    detail: Option<String>,
}

impl Columns {
    /// `None` unless the rows were a table.
    pub fn new(layout: &Layout, preparation: Option<&Preparation>) -> Option<Self> {
        let (preparation, schema) = (preparation?, layout.schema.clone().unwrap_or_default());
        let summary = Some(preparation.summary()).filter(|summary| !summary.is_empty())?;
        let treated = summary.iter().zip(preparation.scalings());
        let treatments: HashMap<&str, (Treatment, Scaling)> =
            treated.map(|(&(name, treatment), scaling)| (name, (treatment, scaling))).collect();
        let features: HashSet<String> = preparation.feature_names().into_iter().collect();
        let dates: HashSet<&str> = schema.dates.iter().map(String::as_str).collect();
        let entry = |name: &str| {
            let Some(&(treatment, scaling)) = treatments.get(name) else {
                let (role, treatment) = other_role(name, &schema);
                return Entry {
                    name: name.into(),
                    role,
                    treatment: treatment.into(),
                    detail: None,
                };
            };
            let words = describe(treatment, dates.contains(name), scaling);
            let detail = match treatment {
                Treatment::Numbers { missing: missing @ 1.. } => {
                    Some(format!("mean for {missing} missing"))
                }
                Treatment::Categories(count) if features.contains(&format!("{name}=")) => {
                    Some(format!("{} and missing", values(count - 1)))
                }
                Treatment::Categories(count) => Some(values(count)),
                _ => None,
            };
            Entry { name: name.into(), role: role(treatment), treatment: words, detail }
        };
        Some(Self(match schema.names.is_empty() {
            true => summary.iter().map(|column| entry(column.0)).collect(),
            false => schema.names.iter().map(|name| entry(name)).collect(),
        }))
    }

    pub fn add_to(&self, report: &mut Report) {
        for (at, line) in self.lines().iter().enumerate() {
            report.row(if at == 0 { "columns" } else { "" }, line);
        }
        report.set("columns", self.to_json());
    }

    /// One for each way of treating a column.
    fn lines(&self) -> Vec<String> {
        let mut groups: Vec<(&str, Vec<String>)> = Vec::new();
        for entry in &self.0 {
            let name = entry.with_detail(&printable(&entry.name));
            match groups.iter_mut().find(|group| group.0 == entry.treatment) {
                Some(group) => group.1.push(name),
                None => groups.push((&entry.treatment, vec![name])),
            }
        }
        let line = |(treatment, names): (&str, Vec<String>)| {
            format!("{treatment}: {}", abridged(names.into_iter(), ", "))
        };
        groups.into_iter().map(line).collect()
    }

    fn to_json(&self) -> Value {
        let object = |entry: &Entry| {
            let description = entry.with_detail(&entry.treatment);
            json!({ "name": entry.name, "role": entry.role, "description": description })
        };
        self.0.iter().map(object).collect()
    }
}

impl Entry {
    fn with_detail(&self, text: &str) -> String {
        self.detail.as_ref().map_or(text.into(), |detail| format!("{text} ({detail})"))
    }
}

fn values(count: usize) -> String {
    format!("{count} value{}", if count == 1 { "" } else { "s" })
}

fn describe(treatment: Treatment, has_dates: bool, scaling: Scaling) -> String {
    let scaled = match scaling {
        Scaling::Standard => ", standardised",
        Scaling::Range => ", scaled from -1 to 1",
        _ => "",
    };
    match treatment {
        Treatment::Numbers { .. } if has_dates => format!("dates, as seconds since 1970{scaled}"),
        Treatment::Numbers { .. } => format!("numbers{scaled}"),
        Treatment::Categories(_) => "categories, as flags".into(),
        other => other.to_string(),
    }
}

/// Of a column that is no feature, as a word and in words.
fn other_role(name: &str, schema: &Schema) -> (&'static str, &'static str) {
    let is = |column: &Option<String>| column.as_deref() == Some(name);
    match name {
        _ if is(&schema.label) => ("label", "the label"),
        _ if is(&schema.weight) => ("weight", "the weights"),
        _ if is(&schema.id) => ("id", "the rows' names"),
        _ if schema.index.iter().any(|index| index == name) => {
            ("ignored", "left out, as it has no name, like a data frame's index")
        }
        _ => ("ignored", "left out, as asked"),
    }
}

fn role(treatment: Treatment) -> &'static str {
    match treatment {
        Treatment::Numbers { .. } => "numbers",
        Treatment::Categories(_) => "categories",
        Treatment::Kept(_) => "kept",
        Treatment::Constant => "constant",
        Treatment::Identifier => "identifier",
        Treatment::Text => "text",
        Treatment::ManyCategories => "many-categories",
        _ => "unread",
    }
}

/// Notes how each column is treated, and puts the same in the report's JSON under `key`.
pub fn describe_columns(
    layout: &Layout,
    preparation: Option<&Preparation>,
    (report, key): (&mut Report, &str),
    session: &Session,
) {
    let Some(columns) = Columns::new(layout, preparation) else {
        if preparation.is_some() && layout.schema.is_some() {
            session.note("the columns are scaled; to use them as they are, give --scale none");
        }
        return;
    };
    let has_header = layout.schema.as_ref().is_none_or(|schema| schema.has_header);
    let heading = if has_header { "columns" } else { "columns, with no header" };
    let lines = columns.lines().into_iter().map(|line| format!("  {line}"));
    session.note_lines([format!("{heading}:")].into_iter().chain(lines).collect());
    let text = columns.0.iter().find(|entry| entry.role == "text");
    if let (Some(entry), Some(preparation)) = (text, preparation) {
        let kernel = preparation.kernel_with_text(&entry.name);
        session.note(format_args!(
            "to learn from the text in {:?} too, give --kernel {}",
            entry.name,
            shlex::try_quote(&kernel).unwrap_or_default(),
        ));
    } else if let Some(entry) = columns.0.iter().find(|entry| entry.role == "identifier") {
        session.note(format_args!(
            "to keep a column such as {:?}, name it in the kernel: as in rbf[a, b] if it holds \
             numbers, or rbf + spectrum[a] if it holds strings",
            entry.name,
        ));
    }
    report.set(key, columns.to_json());
}
