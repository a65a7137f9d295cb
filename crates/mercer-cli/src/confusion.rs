//! How often each class was predicted for each true one.

use std::fmt;

use mercer::Class;
use mercer_report::class_name;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::data::Target;

/// With more classes, the matrix is too wide for a terminal, and only the JSON has it.
const MOST_SHOWN: usize = 30;
/// Labels with more values than this are not classes.
const MOST_CLASSES: usize = 2000;

pub struct Confusion {
    /// The model's classes, then any others that the labels have.
    classes: Vec<Class>,
    /// A row for each of those, with a count for each of the model's.
    counts: Vec<Vec<usize>>,
}

impl Confusion {
    /// `predicted` are places in the model's `classes`.
    pub fn new(classes: &[Class], predicted: &[u32], target: &Target) -> Option<Self> {
        let width = classes.len();
        let mut matrix = Self { classes: classes.into(), counts: vec![vec![0; width]; width] };
        let mut rows: FxHashMap<u64, usize> =
            classes.iter().map(|class| target.value_of(class).to_bits()).zip(0..).collect();
        for (&label, &place) in target.values.iter().zip(predicted).filter(|row| !row.0.is_nan()) {
            let row = rows.get(&label.to_bits()).copied().unwrap_or_else(|| {
                rows.insert(label.to_bits(), matrix.counts.len());
                matrix.classes.push(target.class(label));
                matrix.counts.push(vec![0; width]);
                matrix.counts.len() - 1
            });
            if row >= MOST_CLASSES {
                return None;
            }
            matrix.counts[row][place as usize] += 1;
        }
        Some(matrix)
    }

    /// The labels that the model never predicts, because it was not trained on them.
    pub fn unknown(&self) -> &[Class] {
        &self.classes[self.counts[0].len()..]
    }

    pub fn fits_a_terminal(&self) -> bool {
        self.classes.len() <= MOST_SHOWN
    }

    pub fn to_json(&self) -> Value {
        json!({ "classes": self.classes, "counts": self.counts })
    }
}

impl fmt::Display for Confusion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CORNER: &str = "true \\ predicted";
        let short = |class| class_name(class).chars().take(24).collect::<String>();
        let names: Vec<String> = self.classes.iter().map(short).collect();
        let margin = names.iter().map(|name| name.chars().count()).fold(CORNER.len(), usize::max);
        let digits = self.counts.iter().flatten().max().map_or(1, |most| most.to_string().len());
        let widths =
            || names[..self.counts[0].len()].iter().map(|name| name.chars().count().max(digits));
        write!(formatter, "{CORNER:margin$}")?;
        names
            .iter()
            .zip(widths())
            .try_for_each(|(name, width)| write!(formatter, "  {name:>width$}"))?;
        for (name, counts) in names.iter().zip(&self.counts) {
            write!(formatter, "\n{name:margin$}")?;
            counts
                .iter()
                .zip(widths())
                .try_for_each(|(count, width)| write!(formatter, "  {count:>width$}"))?;
        }
        Ok(())
    }
}
