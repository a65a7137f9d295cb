//! The weights of a file's classes.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use mercer::{Class, Labels, Task};
use mercer_report::{abridged, class_name};

use super::{Spool, TrainingSet, class_number};

fn weight(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|weight: &f64| weight.is_finite() && *weight >= 0.0)
}

#[derive(Clone)]
pub enum ClassWeights {
    Balanced,
    /// Classes that are not listed have weight 1.
    Listed(Vec<(String, f64)>),
}

impl FromStr for ClassWeights {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "balanced" {
            return Ok(Self::Balanced);
        }
        // A name may hold commas, so an entry ends only at one that follows a weight.
        let (mut listed, mut start) = (Vec::new(), 0);
        for end in text.match_indices(',').map(|found| found.0).chain([text.len()]) {
            if let Some((name, value)) = text[start..end].rsplit_once('=')
                && let Some(weight) = weight(value)
            {
                listed.push((name.trim().to_owned(), weight));
                start = end + 1;
            }
        }
        if start <= text.len() {
            return Err(
                "expected `balanced`, or labels with weights of 0 or more, such as 1=5,-1=0.5",
            );
        }
        Ok(Self::Listed(listed))
    }
}

/// The set's labels with the rows' weights, and any of the classes.
pub fn training_labels(set: &TrainingSet, class_weights: Option<&ClassWeights>) -> Result<Labels> {
    let labels = set.weighted_labels()?;
    let Some(class_weights) = class_weights else { return Ok(labels) };
    ensure!(
        set.task == Task::Classification,
        "--class-weight is for classes, and this is regression"
    );
    if let ClassWeights::Balanced = class_weights {
        return Ok(labels.balanced());
    }
    let weights = class_weights.for_classes(&labels)?;
    Ok(labels.class_weighted(weights)?)
}

impl ClassWeights {
    /// Gives them to rows that are on disk.
    pub fn weigh(&self, rows: &mut Spool) -> Result<()> {
        let weights = self.for_classes(&rows.class_totals()?)?;
        rows.weigh_classes(weights, matches!(self, Self::Balanced));
        Ok(())
    }

    fn for_classes(&self, labels: &Labels) -> Result<Vec<f64>> {
        let Self::Listed(listed) = self else { return Ok(labels.balanced_class_weights()) };
        let classes = labels.class_names();
        let mut weights = vec![None; classes.len()];
        for (name, weight) in listed {
            let at = classes.iter().position(|class| is_named(class, name)).with_context(|| {
                let known = abridged(classes.iter().map(class_name), ", ");
                format!("there is a weight for the class {name}, but the classes are {known}")
            })?;
            ensure!(weights[at].replace(*weight).is_none(), "the class {name} is listed twice");
        }
        let weights = weights.into_iter().map(|weight| weight.unwrap_or(1.0));
        Ok(match labels.is_multilabel() {
            // A label's weight is for the rows that have it.
            true => weights.flat_map(|weight| [1.0, weight]).collect(),
            false => weights.collect(),
        })
    }
}

/// Text must match exactly. A number or a truth value may be spelt in other ways.
fn is_named(class: &Class, name: &str) -> bool {
    match class {
        Class::Text(_) => class.to_string() == name,
        _ => {
            name.parse() == Ok(class_number(class)) || name.eq_ignore_ascii_case(&class.to_string())
        }
    }
}
