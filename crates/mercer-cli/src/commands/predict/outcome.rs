//! What `predict` says about each row, as lines, a table or JSON.

use std::io::{self, Write};
use std::ops::Range;

use mercer::internal::{Classified, Labelled, Predictions};
use mercer::{Class, Model};
use mercer_io::Shortest;
use mercer_report::Report;
use serde_json::{Value, json};

use crate::data::{Ids, Target};
use crate::prediction::label_list;
use crate::spreadsheet::Sheet;
use crate::terminal::on_one_line;

/// As many numbers for every row.
struct Columns {
    /// The name of them all, in JSON.
    key: &'static str,
    /// The name of one, in a table's header.
    heading: &'static str,
    values: Vec<f64>,
    per_row: usize,
}

/// How many labels lie in their intervals, of so many.
#[derive(Default)]
pub struct Coverage {
    pub held: usize,
    pub known: usize,
}

pub struct Outcome<'a> {
    classes: &'a [Class],
    ids: Option<&'a Ids>,
    /// The classes as they are.
    names: Vec<String>,
    /// The same, as they are shown on one line.
    shown: Vec<String>,
    pub predictions: Predictions,
    /// A name for each value that a row is given.
    targets: Vec<String>,
    columns: Vec<Columns>,
    /// One for each of the values, or none.
    intervals: Vec<[f64; 2]>,
}

impl<'a> Outcome<'a> {
    pub fn new(model: &'a Model, ids: Option<&'a Ids>, predictions: Predictions) -> Self {
        let (classes, targets) = (model.classes(), model.target_names());
        let names = Vec::from_iter(classes.iter().map(Class::to_string));
        let shown = names.iter().map(|name| on_one_line(name)).collect();
        Self {
            classes,
            ids,
            names,
            shown,
            predictions,
            targets,
            columns: Vec::new(),
            intervals: Vec::new(),
        }
    }

    pub fn add_intervals(&mut self, intervals: Vec<[f64; 2]>) {
        for (side, name) in ["lower", "upper"].into_iter().enumerate() {
            self.add(name, name, intervals.iter().map(|bounds| bounds[side]).collect());
        }
        self.intervals = intervals;
    }

    /// It counts nothing unless there is an interval for each label.
    pub fn coverage(&self, target: Option<&Target>) -> Coverage {
        let labels = target.filter(|_| !self.intervals.is_empty()).map(Target::by_row);
        let labels = labels.filter(|all| all.len() == self.intervals.len()).unwrap_or_default();
        let pairs = self.intervals.iter().zip(&labels);
        let held =
            pairs.filter(|&([lower, upper], label)| (lower..=upper).contains(&label)).count();
        Coverage { held, known: labels.iter().filter(|label| !label.is_nan()).count() }
    }

    pub fn add(&mut self, key: &'static str, heading: &'static str, values: Vec<f64>) {
        self.columns.push(Columns { key, heading, per_row: values.len() / self.rows(), values });
    }

    /// The rows, and the values in each.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows(), 1 + self.numbers(0).count())
    }

    fn rows(&self) -> usize {
        match &self.predictions {
            Predictions::Classes(Classified { places, .. }) => places.len(),
            Predictions::Labels(Labelled { of_row, .. }) => of_row.len(),
            Predictions::Values(values) => values.len() / self.targets.len(),
        }
    }

    /// What follows a row's class or first value.
    fn numbers(&self, row: usize) -> impl Iterator<Item = Shortest> {
        let further = match &self.predictions {
            Predictions::Values(values) => {
                &values[row * self.targets.len()..][1..self.targets.len()]
            }
            Predictions::Classes(_) | Predictions::Labels(_) => &[],
        };
        let of_row = self
            .columns
            .iter()
            .flat_map(move |Columns { values, per_row, .. }| &values[row * per_row..][..*per_row]);
        further.iter().chain(of_row).map(|&value| Shortest(value))
    }

    pub fn header(&self) -> Vec<String> {
        let mut header = Vec::from_iter(self.ids.map(|ids| ids.name.clone()));
        let parts = if self.classes.is_empty() { &self.targets } else { &self.names };
        let columns = self.columns.iter().map(|columns| (columns.heading, columns.per_row));
        for (name, per_row) in [("prediction", self.targets.len())].into_iter().chain(columns) {
            match per_row {
                1 => header.push(name.into()),
                _ => header.extend(parts.iter().map(|part| format!("{name} {part}"))),
            }
        }
        header
    }

    pub fn write_lines(&self, rows: Range<usize>, output: &mut Vec<u8>) -> io::Result<()> {
        for row in rows {
            match &self.predictions {
                Predictions::Classes(Classified { places, .. }) => {
                    output.extend(self.shown[places[row] as usize].as_bytes())
                }
                Predictions::Labels(Labelled { of_row, .. }) => {
                    output.extend(label_list(&of_row[row], |at| self.shown[at].clone()).as_bytes())
                }
                Predictions::Values(values) => {
                    write!(output, "{}", Shortest(values[row * self.targets.len()]))?
                }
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
        let names = if is_file { &self.names } else { &self.shown };
        for row in rows {
            match self.ids.map(|ids| &ids.values[row]) {
                Some(id) if is_file => sheet.cell(id)?,
                Some(id) => sheet.cell(&on_one_line(id))?,
                None => {}
            }
            match &self.predictions {
                Predictions::Classes(Classified { places, .. }) => {
                    sheet.cell(&names[places[row] as usize])?
                }
                Predictions::Labels(Labelled { of_row, .. }) => {
                    sheet.cell(&label_list(&of_row[row], |at| names[at].clone()))?
                }
                Predictions::Values(values) => {
                    sheet.cell(&Shortest(values[row * self.targets.len()]).to_string())?
                }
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
            Predictions::Labels(Labelled { of_row, .. }) => {
                let name = |&place: &u32| json!(self.classes[place as usize]);
                of_row.iter().map(|places| Value::from_iter(places.iter().map(name))).collect()
            }
            Predictions::Values(values) => by_row(values, self.targets.len()),
        };
        report.set("predictions", predictions);
        if let Some(ids) = self.ids {
            report.set("ids", json!(ids.values));
        }
        for Columns { key, values, per_row, .. } in &self.columns {
            report.set(key, by_row(values, *per_row));
        }
    }
}

/// A list of numbers, or of lists if a row has several.
fn by_row(values: &[f64], per_row: usize) -> Value {
    if per_row == 1 { json!(values) } else { Value::from_iter(values.chunks(per_row)) }
}
