//! What `predict` says about each row, as lines, a table or JSON.

use std::io::{self, Write};
use std::ops::Range;

use mercer::Class;
use mercer::internal::{Classified, Predictions};
use mercer_io::Shortest;
use mercer_report::Report;
use serde_json::{Value, json};

use crate::data::Ids;
use crate::spreadsheet::Sheet;
use crate::terminal::on_one_line;

/// As many numbers for every row.
struct Columns {
    /// The name of them all, and of one.
    names: [&'static str; 2],
    values: Vec<f64>,
    per_row: usize,
}

pub struct Outcome<'a> {
    classes: &'a [Class],
    ids: Option<&'a Ids>,
    /// The classes as they are, and as they are shown on one line.
    names: Vec<(String, String)>,
    pub predictions: Predictions,
    columns: Vec<Columns>,
}

impl<'a> Outcome<'a> {
    pub fn new(classes: &'a [Class], ids: Option<&'a Ids>, predictions: Predictions) -> Self {
        let both = |class: &Class| (class.to_string(), on_one_line(&class.to_string()));
        let names = classes.iter().map(both).collect();
        Self { classes, ids, names, predictions, columns: Vec::new() }
    }

    pub fn add(&mut self, names: [&'static str; 2], values: Vec<f64>) {
        self.columns.push(Columns { names, per_row: values.len() / self.rows(), values });
    }

    /// The rows, and the values in each.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows(), 1 + self.numbers(0).count())
    }

    fn rows(&self) -> usize {
        match &self.predictions {
            Predictions::Classes(Classified { places, .. }) => places.len(),
            Predictions::Values(values) => values.len(),
        }
    }

    /// The scores and probabilities of a row.
    fn numbers(&self, row: usize) -> impl Iterator<Item = Shortest> {
        let of_row = self
            .columns
            .iter()
            .flat_map(move |Columns { values, per_row, .. }| &values[row * per_row..][..*per_row]);
        of_row.map(|&value| Shortest(value))
    }

    pub fn header(&self) -> Vec<String> {
        let mut header = Vec::from_iter(self.ids.map(|ids| ids.name.clone()));
        header.push("prediction".into());
        for &Columns { names: [_, name], per_row, .. } in &self.columns {
            match per_row {
                1 => header.push(name.into()),
                _ => header.extend(self.classes.iter().map(|class| format!("{name} {class}"))),
            }
        }
        header
    }

    pub fn write_lines(&self, rows: Range<usize>, output: &mut Vec<u8>) -> io::Result<()> {
        for row in rows {
            match &self.predictions {
                Predictions::Classes(Classified { places, .. }) => {
                    output.extend(self.names[places[row] as usize].1.as_bytes())
                }
                Predictions::Values(values) => write!(output, "{}", Shortest(values[row]))?,
            }
            self.numbers(row).try_for_each(|number| write!(output, " {number}"))?;
            output.push(b'\n');
        }
        Ok(())
    }

    /// Unless it `is_file`, it has exactly one line for each row.
    pub fn write_sheet(
        &self,
        rows: Range<usize>,
        mut sheet: Sheet<'_>,
        is_file: bool,
    ) -> io::Result<()> {
        for row in rows {
            match self.ids.map(|ids| &ids.values[row]) {
                Some(id) if is_file => sheet.cell(id)?,
                Some(id) => sheet.cell(&on_one_line(id))?,
                None => {}
            }
            match &self.predictions {
                Predictions::Classes(Classified { places, .. }) => {
                    let (name, shown) = &self.names[places[row] as usize];
                    sheet.cell(if is_file { name } else { shown })?
                }
                Predictions::Values(values) => sheet.cell(&Shortest(values[row]).to_string())?,
            }
            self.numbers(row).try_for_each(|number| sheet.cell(&number.to_string()))?;
            sheet.end_row()?;
        }
        sheet.finish()
    }

    pub fn add_to_json(&self, report: &mut Report) {
        let predictions = match &self.predictions {
            Predictions::Classes(Classified { places, .. }) => {
                places.iter().map(|&place| json!(self.classes[place as usize])).collect()
            }
            Predictions::Values(values) => json!(values),
        };
        report.set("predictions", predictions);
        if let Some(ids) = self.ids {
            report.set("ids", json!(ids.values));
        }
        for Columns { names: [name, _], values, per_row } in &self.columns {
            report.set(
                name,
                if *per_row == 1 {
                    json!(values)
                } else {
                    Value::from_iter(values.chunks(*per_row))
                },
            );
        }
    }
}
