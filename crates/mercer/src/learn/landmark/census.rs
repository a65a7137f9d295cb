//! One pass over a source's labels: the classes, and how the weight is spread.

use std::cmp::Ordering;

use mercer_kernels::Job;
use serde::{Deserialize, Serialize};

use crate::labels::{ClassWeights, Target};
use crate::questions::{Question, Reading, Rows, Topic};
use crate::{Chunk, Class, Error, Labels, Result, Source};

#[derive(Default, Serialize, Deserialize)]
pub struct Census {
    /// All rows, and those that have weight.
    pub rows: usize,
    pub weighted_rows: usize,
    pub weight: f64,
    #[serde(with = "as_json")]
    pub classes: Vec<Class>,
    /// One for each class.
    pub tallies: Vec<Tally>,
    /// For regression, the values' mean, and their weighted squares about it.
    pub mean: f64,
    squares: f64,
    /// Whether chunks listed different classes, which then have no order of their own.
    lists_differ: bool,
    /// Whether the class weights were chosen to balance the classes.
    balanced: bool,
}

/// The number of a class's rows that have weight, and their weight.
#[derive(Default, Serialize, Deserialize)]
pub struct Tally {
    pub rows: usize,
    pub weight: f64,
    /// The factor in that weight which the class was given, if any.
    pub class_weight: Option<f64>,
}

impl Tally {
    fn add(&mut self, more: Self) {
        self.rows += more.rows;
        self.weight += more.weight;
        self.class_weight = self.class_weight.or(more.class_weight);
    }
}

/// Asks for a census.
#[derive(Serialize, Deserialize)]
pub struct Counting {
    classifies: bool,
}

impl Question for Counting {
    const TOPIC: Topic = Topic::Census;
    type Answer = Census;

    fn merge(census: &mut Census, later: Census) -> Result<()> {
        census.learn_classes(&later.classes)?;
        census.lists_differ |= later.lists_differ;
        census.balanced |= later.balanced;
        for (place, tally) in census.places(&later.classes)?.into_iter().zip(later.tallies) {
            census.tallies[place].add(tally);
        }
        if later.weight > 0.0 {
            let shift = later.mean - census.mean;
            let share = later.weight / (census.weight + later.weight);
            census.squares += later.squares + census.weight * share * shift * shift;
            census.mean += shift * share;
        }
        census.rows += later.rows;
        census.weighted_rows += later.weighted_rows;
        census.weight += later.weight;
        Ok(())
    }
}

impl Reading for Counting {
    fn answer(&self, source: &dyn Source, _: usize, job: &Job<'_>) -> Result<Census> {
        let (mut census, classifies) = (Census::default(), self.classifies);
        source.read(&mut |chunk| {
            job.check()?;
            let unlabelled = Labels::none(0);
            let labels = chunk.labels.unwrap_or(&unlabelled);
            labels.check_kind(classifies)?;
            census.learn_classes(labels.class_names())?;
            census.learn_class_weights(labels)?;
            census.add(chunk)
        })?;
        Ok(census)
    }
}

impl Census {
    pub fn take(rows: Rows<'_>, classifies: bool, job: &Job<'_>) -> Result<Self> {
        let mut census = rows.ask(&Counting { classifies }, job)?;
        if census.lists_differ {
            let mut all: Vec<_> = census.classes.into_iter().zip(census.tallies).collect();
            all.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal));
            (census.classes, census.tallies) = all.into_iter().unzip();
        }
        census.check()?;
        Ok(census)
    }

    fn learn_classes(&mut self, classes: &[Class]) -> Result<()> {
        if classes == self.classes {
            return Ok(());
        }
        self.lists_differ |= !self.classes.is_empty();
        for class in classes {
            if !self.classes.contains(class) {
                self.classes.push(class.clone());
                self.tallies.push(Tally::default());
            }
        }
        Labels::numbered(self.classes.clone(), Vec::new()).map(drop)
    }

    fn learn_class_weights(&mut self, labels: &Labels) -> Result<()> {
        let Some(ClassWeights { weights, balanced }) = &labels.class_weights else { return Ok(()) };
        for (place, &weight) in self.places(labels.class_names())?.into_iter().zip(weights) {
            self.tallies[place].class_weight.get_or_insert(weight);
        }
        self.balanced |= balanced;
        Ok(())
    }

    /// Each class's weight, from the first chunk that gave it one; `None` if none did.
    pub fn class_weights(&self) -> Option<ClassWeights> {
        let given = self.tallies.iter().map(|tally| tally.class_weight);
        let weights = given.clone().map(|weight| weight.unwrap_or(1.0)).collect();
        given.flatten().next().map(|_| ClassWeights { weights, balanced: self.balanced })
    }

    /// Whether the classes were given weights that differ.
    pub fn favours_a_class(&self) -> bool {
        self.class_weights().is_some_and(|all| all.weights.windows(2).any(|two| two[0] != two[1]))
    }

    fn places(&self, classes: &[Class]) -> Result<Vec<usize>> {
        let place = |class| self.classes.iter().position(|known| known == class);
        classes.iter().map(|class| place(class).ok_or_else(changed)).collect()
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
                self.tallies[label as usize].add(Tally { rows: 1, weight, class_weight: None });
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
        let places = self.places(labels.class_names())?;
        Ok(move |row: usize| {
            let label = match &labels.target {
                Target::Classes { of_row, .. } => places[of_row[row] as usize] as f64,
                Target::Values(values) => values[row],
                Target::Sets { .. } | Target::Several { .. } | Target::None(_) => f64::NAN,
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
                self.tallies.iter().map(|tally| tally.weight).collect(),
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

/// A class can be read back only from a format that says what type each value has.
mod as_json {
    use serde::{Deserialize, Deserializer, Serializer, de, ser};

    use crate::Class;

    pub fn serialize<S: Serializer>(classes: &[Class], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&serde_json::to_string(classes).map_err(ser::Error::custom)?)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Class>, D::Error> {
        serde_json::from_str(&String::deserialize(from)?).map_err(de::Error::custom)
    }
}
