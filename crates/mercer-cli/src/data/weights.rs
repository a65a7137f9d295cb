//! The weights of a file's classes.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use mercer::{Class, Labels};
use mercer_report::{abridged, class_name};

use super::class_number;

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
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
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
        match start > text.len() {
            true => Ok(Self::Listed(listed)),
            false => {
                Err("expected `balanced`, or labels with weights of 0 or more, such as 1=5,-1=0.5"
                    .into())
            }
        }
    }
}

impl ClassWeights {
    pub fn apply(&self, labels: Labels) -> Result<Labels> {
        if let Self::Balanced = self {
            return Ok(labels.balanced());
        }
        let weights = self.for_classes(&labels)?;
        Ok(labels.class_weighted(weights)?)
    }

    pub fn for_classes(&self, labels: &Labels) -> Result<Vec<f64>> {
        let classes = labels.class_names();
        Ok(match self {
            Self::Balanced => labels.balanced_class_weights(),
            Self::Listed(listed) => {
                let mut weights = vec![None; classes.len()];
                for (name, weight) in listed {
                    let is_like = |class: &Class| match class {
                        Class::Text(_) => false,
                        class => {
                            name.parse() == Ok(class_number(class))
                                || name.eq_ignore_ascii_case(&class.to_string())
                        }
                    };
                    let is_named = |class: &Class| class.to_string() == *name || is_like(class);
                    let at = classes.iter().position(is_named).with_context(|| {
                        let known = abridged(classes.iter().map(class_name), ", ");
                        format!(
                            "there is a weight for the class {name}, but the classes are {known}"
                        )
                    })?;
                    ensure!(
                        weights[at].replace(*weight).is_none(),
                        "the class {name} is listed twice"
                    );
                }
                let weights = weights.into_iter().map(|weight| weight.unwrap_or(1.0));
                match labels.is_multilabel() {
                    // A label's weight is for the rows that have it.
                    true => weights.flat_map(|weight| [1.0, weight]).collect(),
                    false => weights.collect(),
                }
            }
        })
    }
}
