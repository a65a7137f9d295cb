//! A command's result, as lines for people and as JSON for programs.

use std::fmt::Display;
use std::io::{self, Write};

use mercer::Class;
use serde_json::{Map, Value};

#[derive(Default)]
pub struct Report {
    text: String,
    fields: Map<String, Value>,
}

impl Report {
    /// Adds to both forms.
    pub fn entry(&mut self, key: &str, value: impl Display + Into<Value>) {
        self.row(&key.replace('_', " "), &value);
        self.set(key, value);
    }

    /// Adds to the text only.
    pub fn row(&mut self, heading: &str, value: impl Display) {
        self.line(format_args!("{heading:16} {value}"));
    }

    /// Adds aligned columns to the text.
    pub fn table(&mut self, rows: Vec<Vec<String>>) {
        let rows: Vec<Vec<String>> =
            rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
        let width = |at: usize| {
            rows.iter()
                .filter_map(|row| row.get(at))
                .map(|cell| cell.chars().count())
                .max()
                .unwrap_or(0)
        };
        let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
        for row in &rows {
            let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  "));
            self.line(cells.collect::<String>().trim_end());
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn line(&mut self, line: impl Display) {
        self.text += &format!("{line}\n");
    }

    /// Adds to the JSON only.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.fields.insert(key.into(), value.into());
    }

    pub fn append(&mut self, other: Report) {
        self.text += &other.text;
        self.merge(other.fields);
    }

    pub fn merge(&mut self, fields: Map<String, Value>) {
        self.fields.extend(fields);
    }

    pub fn into_text(self) -> String {
        self.text
    }

    pub fn into_json(self) -> String {
        format!("{}\n", Value::Object(self.fields))
    }
}

pub fn class_name(class: &Class) -> String {
    printable(&class.to_string())
}

/// Text that stays on its line, and sends a terminal no commands.
pub fn printable(text: &str) -> String {
    let shown = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(shown).collect()
}

/// The start of a list, and its length if there is more.
pub fn abridged(items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    const SHOWN: usize = 30;
    let more = (items.len() > SHOWN).then(|| format!("... ({} in all)", items.len()));
    items.take(SHOWN).chain(more).collect::<Vec<_>>().join(separator)
}

/// Unlike `eprintln!`, this does not panic when nobody is listening.
pub fn to_stderr(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}
