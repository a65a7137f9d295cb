//! The schema of a file that has none in its header. Version 1 kept its parts in annotations.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Deserialize;

use super::{Format, Role, Schema};
use crate::{ColumnKind, Error, Input, Preparation, Result};

/// The annotation `table`, which the command line wrote for any format but LIBSVM text.
#[derive(Default, Deserialize)]
#[serde(default)]
struct TableNote {
    names: Vec<String>,
    has_header: bool,
    delimiter: Option<String>,
    label: Option<String>,
    weight: Option<String>,
    id: Option<String>,
    index: HashSet<String>,
    dates: HashSet<String>,
    strings: HashSet<String>,
    sequences: Option<ColumnKind>,
    /// The column of strings, if the model does not know it by name.
    unnamed: Option<String>,
    missing: Vec<String>,
    not_missing: Vec<String>,
}

/// What matters here of the annotation `python`.
#[derive(Deserialize)]
struct PythonNote {
    feature_names_in_: Vec<String>,
    /// A column of plain numbers has 0.
    #[serde(default)]
    list_lengths: Vec<(String, usize)>,
}

/// What a model or a map itself says of its input.
pub struct Taken<'a> {
    pub input: Input,
    pub width: usize,
    pub columns: Vec<(&'a str, ColumnKind)>,
    pub preparation: Option<&'a Preparation>,
}

impl Schema {
    /// Checks the schema in a file's header, or else makes one of its annotations if they say anything.
    pub(crate) fn of_file(
        stored: Option<Self>,
        annotations: &BTreeMap<String, String>,
        taken: &Taken<'_>,
    ) -> Result<Option<Self>> {
        let schema = match stored {
            Some(schema) => Some(schema),
            None => migrate(annotations, taken)?,
        };
        let serial_numbers = schema.as_ref().and_then(|schema| schema.serial_numbers.as_ref());
        match serial_numbers.is_none_or(|all| all.len() == taken.width && !all.contains(&0)) {
            true => Ok(schema),
            false => Err(malformed("serial_numbers")),
        }
    }
}

fn migrate(annotations: &BTreeMap<String, String>, taken: &Taken<'_>) -> Result<Option<Schema>> {
    let note = |key: &str| annotations.get(key).map(String::as_str);
    let mut schema = match (note("table"), note("first_index")) {
        (Some(text), _) => {
            of_table(serde_json::from_str(text).map_err(|_| malformed("table"))?, taken)
        }
        (None, Some(_)) => Schema::of_format(Format::Libsvm),
        (None, None) => return Ok(note("python").and_then(|text| of_frame(text, taken))),
    };
    schema.counts_from_zero = match note("first_index") {
        None | Some("1") => false,
        Some("0") => true,
        Some(_) => return Err(malformed("first_index")),
    };
    let numbers = note("serial_numbers").map(|text| text.split(' ').map(str::parse).collect());
    schema.serial_numbers = numbers.transpose().map_err(|_| malformed("serial_numbers"))?;
    Ok(Some(schema))
}

fn of_table(note: TableNote, taken: &Taken<'_>) -> Schema {
    let kinds: HashMap<&str, ColumnKind> = taken.columns.iter().copied().collect();
    let summary = taken.preparation.into_iter().flat_map(Preparation::summary);
    let features: HashSet<&str> = summary.map(|(name, _)| name).collect();
    let role = |name: &String| {
        let is = |column: &Option<String>| column.as_ref() == Some(name);
        match kinds.get(name.as_str()) {
            _ if is(&note.label) => Role::Label,
            _ if is(&note.weight) => Role::Weight,
            _ if is(&note.id) => Role::Id,
            _ if is(&note.unnamed) => Role::Strings,
            _ if note.index.contains(name) => Role::Index,
            Some(ColumnKind::Strings) if taken.input == Input::Strings => Role::Strings,
            Some(ColumnKind::Strings) if note.strings.contains(name) => Role::Strings,
            Some(ColumnKind::Strings) => Role::Categories,
            Some(ColumnKind::Series) => Role::Series,
            Some(_) if note.dates.contains(name) => Role::Dates,
            Some(_) => Role::Numbers,
            None if features.contains(name.as_str()) => Role::Unread,
            None => Role::Ignored,
        }
    };
    // Of a matrix's columns, only the label was named.
    let names = if note.names.is_empty() { note.label.as_slice() } else { &note.names };
    let is_fasta = note.names.is_empty() && note.sequences == Some(ColumnKind::Strings);
    Schema {
        columns: names.iter().map(|name| (name.clone(), role(name))).collect(),
        has_header: note.has_header,
        delimiter: note.delimiter,
        missing: note.missing,
        not_missing: note.not_missing,
        flattens_arrays: taken.input == Input::Series
            || kinds.values().any(|&kind| kind == ColumnKind::Series),
        ..Schema::of_format(if is_fasta { Format::Fasta } else { Format::Delimited })
    }
}

/// Python keeps the names of a frame that it gave as a matrix.
fn of_frame(text: &str, taken: &Taken<'_>) -> Option<Schema> {
    let note: PythonNote = serde_json::from_str(text).ok().filter(|_| taken.columns.is_empty())?;
    let columns = note.feature_names_in_.into_iter().map(|name| (name, Role::Numbers)).collect();
    let list_lengths = note.list_lengths.into_iter().filter(|&(_, length)| length > 0).collect();
    Some(Schema { columns, list_lengths, has_header: true, ..Schema::of_format(Format::Frame) })
}

fn malformed(entry: &str) -> Error {
    Error::Model(format!("the model's `{entry}` is malformed, or does not match its training rows"))
}
