//! A file's labels as classes or values, and the weights of its rows and classes.

use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use mercer::{Class, Labels, Task};

use super::Data;
use crate::report::abridged;
use crate::session::Session;

/// From here on, different whole numbers in a file can be read as the same `f64`.
const EXACT_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

impl Data {
    /// `regression` is the flag to suggest when the labels are not classes.
    pub fn labels_for(&self, task: Task, regression: &str) -> Result<Labels> {
        match task {
            Task::Classification => Labels::classes(self.whole_labels(regression)?)
                .map_err(|error| anyhow!("{}: {error} ({regression})", self.origin.name)),
            Task::Regression => Ok(Labels::values(self.labels()?)?),
            _ => Ok(Labels::none(self.examples.len())),
        }
    }

    pub fn whole_labels(&self, regression: &str) -> Result<Vec<i64>> {
        let whole = |(row, &label): (usize, &f64)| {
            let problem = match label {
                _ if label.fract() != 0.0 => "is not a whole number, as a class must be",
                _ if label.abs() >= EXACT_INTEGERS => "is too large for a class",
                _ => return Ok(label as i64),
            };
            let place = self.origin.place(row);
            bail!(
                "{place}: the label {label:?} {problem}; to predict a quantity, use regression ({regression})"
            )
        };
        self.labels()?.iter().enumerate().map(whole).collect()
    }
}

/// One number on a line for each row of `data`.
pub fn read_weights(path: &Path, data: &Data, session: &Session) -> Result<Vec<f64>> {
    let (source, name) = session.open(path)?;
    let text = mercer_io::read_text(source, &name)?;
    let lines = (1..).zip(text.lines().map(str::trim));
    let lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let read = |(number, line): (usize, &str)| {
        weight(line).with_context(|| {
            let start: String = line.chars().take(40).collect();
            format!("{name}, line {number}: expected one weight, a finite number of 0 or more, but found {start:?}")
        })
    };
    let weights = lines.map(read).collect::<Result<Vec<_>>>()?;
    let (count, rows, data) = (weights.len(), data.examples.len(), &data.origin.name);
    ensure!(count == rows, "{name}: there are {count} weights for the {rows} rows of {data}");
    Ok(weights)
}

fn weight(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|weight: &f64| weight.is_finite() && *weight >= 0.0)
}

#[derive(Clone)]
pub enum ClassWeights {
    Balanced,
    /// Classes that are not listed have weight 1.
    Listed(Vec<(Class, f64)>),
}

impl FromStr for ClassWeights {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "balanced" {
            return Ok(Self::Balanced);
        }
        let mut listed: Vec<(Class, f64)> = Vec::new();
        for entry in text.split(',') {
            let parts = entry.split_once('=').and_then(|(label, value)| {
                let label =
                    label.trim().parse::<f64>().ok().filter(|label| label.fract() == 0.0)?;
                Some((Class::Integer(label as i64), weight(value)?))
            });
            let (class, weight) = parts.ok_or(
                "expected `balanced`, or labels with weights of 0 or more, such as 1=5,-1=0.5",
            )?;
            if listed.iter().any(|earlier| earlier.0 == class) {
                return Err(format!("the class {class} is listed twice"));
            }
            listed.push((class, weight));
        }
        Ok(Self::Listed(listed))
    }
}

impl ClassWeights {
    pub fn apply(&self, labels: Labels) -> Result<Labels> {
        let weights = self.for_classes(&labels)?;
        Ok(labels.class_weighted(weights)?)
    }

    pub fn for_classes(&self, labels: &Labels) -> Result<Vec<f64>> {
        let classes = labels.class_names();
        Ok(match self {
            Self::Balanced => labels.balanced_class_weights(),
            Self::Listed(listed) => {
                let mut weights = vec![1.0; classes.len()];
                for (class, weight) in listed {
                    let at = classes.iter().position(|known| known == class).with_context(|| {
                        let known = abridged(classes.iter().map(Class::to_string), ", ");
                        format!("there is a weight for the class {class}, but the classes are {known}")
                    })?;
                    weights[at] = *weight;
                }
                weights
            }
        })
    }
}
