//! A command's result, as lines for people and as JSON for programs.

use std::fmt::Display;

use serde_json::{Map, Value};

use crate::text::{is_unprintable, printable};

/// A cell of more letters runs on, and does not widen its column.
const WIDEST_COLUMN: usize = 200;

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

    /// Adds to the text only, with the heading beside the first value.
    pub(crate) fn rows(&mut self, heading: &str, values: &[String]) {
        for (at, value) in values.iter().enumerate() {
            self.row(if at == 0 { heading } else { "" }, value);
        }
    }

    /// Adds aligned columns to the text. No row is longer than the first.
    pub fn table(&mut self, mut rows: Vec<Vec<String>>) {
        let mut widths = vec![0; rows.first().map_or(0, Vec::len)];
        for row in &mut rows {
            for (cell, width) in row.iter_mut().zip(&mut widths) {
                *cell = printable(cell);
                if let letters @ ..=WIDEST_COLUMN = cell.chars().count() {
                    *width = letters.max(*width);
                }
            }
        }
        for row in &rows {
            let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  "));
            self.line(cells.collect::<String>().trim_end());
        }
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.lines()
    }

    /// Adds one line to the text. All text comes through here, and is made printable.
    pub fn line(&mut self, line: impl Display) {
        self.text += &printable(&line.to_string());
        self.text.push('\n');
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

    /// What is not printable is written as an escape, which a parser reads back exactly.
    pub fn into_json(self) -> String {
        let mut json = String::new();
        for letter in Value::Object(self.fields).to_string().chars() {
            if is_unprintable(letter) {
                json += &format!("\\u{:04x}", u32::from(letter));
            } else {
                json.push(letter);
            }
        }
        json + "\n"
    }
}
