//! How often each class was predicted for each true one.

use mercer::Class;
use serde_json::{Value, json};

use crate::text::{class_name, cut};

/// With more classes, the matrix is too wide for a terminal, and only the JSON has it.
const MOST_SHOWN: usize = 30;
const LONGEST_NAME: usize = 24;
const CORNER: &str = "true \\ predicted";

pub struct Confusion {
    /// The model's classes, then any others that the labels have.
    classes: Vec<Class>,
    /// How many of those are the model's.
    known: usize,
    /// A row for each class, with a count for each of the model's.
    counts: Vec<Vec<usize>>,
}

impl Confusion {
    /// For a model's classes and those that only the labels have, with nothing counted yet.
    pub fn new(known: &[Class], unknown: &[Class]) -> Self {
        let classes = [known, unknown].concat();
        Self { known: known.len(), counts: vec![vec![0; known.len()]; classes.len()], classes }
    }

    /// Counts one row, by the places of its classes.
    pub fn count(&mut self, actual: usize, predicted: usize) {
        self.counts[actual][predicted] += 1;
    }

    /// The labels that the model never predicts, because it was not trained on them.
    pub fn unknown(&self) -> &[Class] {
        &self.classes[self.known..]
    }

    /// A row for each true class.
    pub(crate) fn counts(&self) -> &[Vec<usize>] {
        &self.counts
    }

    pub fn to_json(&self) -> Value {
        json!({ "classes": self.classes, "counts": self.counts })
    }

    /// The matrix as text, if it fits a terminal.
    pub fn lines(&self) -> Option<Vec<String>> {
        if self.classes.len() > MOST_SHOWN {
            return None;
        }
        let short = |class| cut(&class_name(class), LONGEST_NAME, "");
        let names: Vec<String> = self.classes.iter().map(short).collect();
        let margin = names.iter().map(|name| name.chars().count()).fold(CORNER.len(), usize::max);
        let digits = self.counts.iter().flatten().max().map_or(1, |most| most.to_string().len());
        let line = |heading: &str, cells: &[String]| {
            let mut line = format!("{heading:margin$}");
            for (cell, name) in cells.iter().zip(&names) {
                line += &format!("  {cell:>width$}", width = name.chars().count().max(digits));
            }
            line
        };
        let mut lines = vec![line(CORNER, &names[..self.known])];
        for (name, counts) in names.iter().zip(&self.counts) {
            lines.push(line(name, &Vec::from_iter(counts.iter().map(usize::to_string))));
        }
        Some(lines)
    }
}
