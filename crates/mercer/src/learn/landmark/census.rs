//! One pass over a source's labels: the classes, and how the weight is spread.

use std::cmp::Ordering;

use mercer_kernels::Job;

use crate::labels::Target;
use crate::{Chunk, Class, Error, Labels, Result, Source};

#[derive(Default)]
pub struct Census {
    /// All rows, and those that have weight.
    pub rows: usize,
    pub weighted_rows: usize,
    pub weight: f64,
    pub classes: Vec<Class>,
    /// For each class, the number of its rows that have weight, and their weight.
    pub tallies: Vec<(usize, f64)>,
    /// For regression, the values' mean, and their weighted squares about it.
    pub mean: f64,
    squares: f64,
}

impl Census {
    pub fn take(source: &dyn Source, classifies: bool, job: &Job<'_>) -> Result<Self> {
        let (mut census, mut lists_differ) = (Self::default(), false);
        source.read(&mut |chunk| {
            job.check()?;
            let labels = chunk.labels.filter(|labels| match labels.target {
                Target::Classes { .. } => classifies,
                Target::Values(_) => !classifies,
                Target::None(_) => false,
            });
            let labels = labels.ok_or_else(|| match classifies {
                true => Error::Data("a classifier needs class labels".into()),
                false => Error::Data("a regressor needs numeric labels".into()),
            })?;
            if labels.class_names() != census.classes {
                lists_differ |= !census.classes.is_empty();
                census.learn_classes(labels)?;
            }
            census.add(chunk)
        })?;
        if lists_differ {
            let mut all: Vec<_> = census.classes.into_iter().zip(census.tallies).collect();
            all.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal));
            (census.classes, census.tallies) = all.into_iter().unzip();
        }
        census.check()?;
        Ok(census)
    }

    fn learn_classes(&mut self, labels: &Labels) -> Result<()> {
        for class in labels.class_names() {
            if !self.classes.contains(class) {
                self.classes.push(class.clone());
                self.tallies.push((0, 0.0));
            }
        }
        Labels::numbered(self.classes.clone(), Vec::new()).map(drop)
    }

    fn add(&mut self, chunk: &Chunk<'_>) -> Result<()> {
        let reading = self.reading(chunk)?;
        for (label, weight) in (0..chunk.examples.len()).map(reading).filter(|row| row.1 > 0.0) {
            self.weighted_rows += 1;
            self.weight += weight;
            if self.classes.is_empty() {
                let shift = label - self.mean;
                self.mean += shift * (weight / self.weight);
                self.squares += weight * shift * (label - self.mean);
            } else {
                let tally = &mut self.tallies[label as usize];
                *tally = (tally.0 + 1, tally.1 + weight);
            }
        }
        self.rows += chunk.examples.len();
        Ok(())
    }

    /// Gives a chunk's row's label, which is its value or its place in `classes`, and its weight.
    pub fn reading<'c>(
        &self,
        chunk: &'c Chunk<'_>,
    ) -> Result<impl Fn(usize) -> (f64, f64) + Sync + use<'c>> {
        let labels: &Labels = chunk.labels.ok_or_else(changed)?;
        let place = |class| self.classes.iter().position(|known| known == class);
        let places: Option<Vec<usize>> = labels.class_names().iter().map(place).collect();
        let places = places.ok_or_else(changed)?;
        Ok(move |row: usize| {
            let label = match &labels.target {
                Target::Classes { of_row, .. } => places[of_row[row] as usize] as f64,
                Target::Values(values) => values[row],
                Target::None(_) => f64::NAN,
            };
            (label, labels.weight(row))
        })
    }

    /// Has the rules on weights and classes that labels in memory have.
    fn check(&self) -> Result<()> {
        if self.rows > u32::MAX as usize {
            return Err(Error::Data(format!("there are over {} rows", u32::MAX)));
        } else if !(self.weight + self.squares).is_finite() {
            return Err(Error::Data("the weights or labels overflow; scale them down".into()));
        }
        let (summary, weights) = match self.classes.len() {
            _ if self.rows == 0 => (Labels::none(0), Vec::new()),
            0 => (Labels::none(1), vec![self.weight]),
            count => (
                Labels::numbered(self.classes.clone(), (0..count as u32).collect())?,
                self.tallies.iter().map(|tally| tally.1).collect(),
            ),
        };
        let rows = weights.len();
        summary.weighted(weights)?.weights(rows).map(drop)
    }

    /// The values' standard deviation, or 1 if they have none.
    pub fn spread(&self) -> f64 {
        Some((self.squares / self.weight).sqrt()).filter(|size| size.is_normal()).unwrap_or(1.0)
    }
}

pub fn changed() -> Error {
    Error::Data("the rows changed between two readings".into())
}
