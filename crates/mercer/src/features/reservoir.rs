//! A sample of a source's rows, without replacement, in one pass.

use std::collections::HashMap;

use mercer_kernels::lottery;
use serde::{Deserialize, Serialize};

use crate::labels::Target;
use crate::sorting::SortByRank;
use crate::{Chunk, Error, Examples, Result};

/// Entries that may gather beyond the sample before the late ones are dropped.
const LEAST_SLACK: usize = 256;

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub row: usize,
    pub weight: f64,
    /// The row, unless it is known only by its number.
    pub example: Option<Examples<'static>>,
    time: f64,
    group: usize,
    place_in_group: usize,
}

impl Entry {
    pub fn of(chunk: &Chunk<'_>, row: usize, copy: bool) -> Result<Self> {
        let example = copy.then(|| chunk.examples.copy(&[row as u32])).transpose()?;
        let (row, weight) = (chunk.first_row + row, chunk.row_weight(row));
        Ok(Self { row, weight, example, time: 0.0, group: 0, place_in_group: 0 })
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Reservoir {
    size: usize,
    seed: u64,
    per_class: bool,
    copy: bool,
    entries: Vec<Entry>,
    group_of_class: HashMap<String, usize>,
    /// For each group, the time from which a row can no longer be in the sample.
    deadlines: Vec<f64>,
}

impl Reservoir {
    /// With `per_class`, the classes take turns until they run out. `copy` keeps the rows' values.
    pub fn new(size: usize, seed: u64, per_class: bool, copy: bool) -> Self {
        Self {
            size,
            seed,
            per_class,
            copy,
            entries: Vec::new(),
            group_of_class: HashMap::new(),
            deadlines: vec![f64::INFINITY],
        }
    }

    pub fn add(&mut self, chunk: &Chunk<'_>) -> Result<()> {
        let classes = match chunk.labels.map(|labels| &labels.target) {
            _ if !self.per_class => None,
            Some(Target::Classes { names, of_row }) => Some((
                names.iter().map(|name| self.group(name.to_string())).collect::<Vec<_>>(),
                of_row,
            )),
            _ => return Err(Error::Data("landmarks drawn per class need class labels".into())),
        };
        for row in 0..chunk.examples.len() {
            let group = classes.as_ref().map_or(0, |(groups, of_row)| groups[of_row[row] as usize]);
            let weight = chunk.row_weight(row);
            let time = lottery::waiting_time(self.seed, chunk.first_row + row, weight);
            if weight > 0.0 && time < self.deadlines[group] {
                self.entries.push(Entry { time, group, ..Entry::of(chunk, row, self.copy)? });
                if self.entries.len() > self.size.saturating_add(LEAST_SLACK.max(self.size / 2)) {
                    self.drop_late();
                }
            }
        }
        Ok(())
    }

    /// Takes in a sample of other rows. A row that is too late for either is too late for both.
    pub fn merge(&mut self, other: Self) {
        let mut groups = vec![0; other.deadlines.len()];
        other.group_of_class.into_iter().for_each(|(class, at)| groups[at] = self.group(class));
        let entries = other.entries.into_iter();
        self.entries.extend(entries.map(|entry| Entry { group: groups[entry.group], ..entry }));
        self.drop_late();
    }

    fn group(&mut self, class: String) -> usize {
        *self.group_of_class.entry(class).or_insert_with(|| {
            self.deadlines.push(f64::INFINITY);
            self.deadlines.len() - 1
        })
    }

    fn drop_late(&mut self) {
        self.entries.sort_by(|a, b| a.time.total_cmp(&b.time).then(a.row.cmp(&b.row)));
        let mut counts = vec![0; self.deadlines.len()];
        for entry in &mut self.entries {
            entry.place_in_group = counts[entry.group];
            counts[entry.group] += 1;
        }
        self.entries.sort_by_rank(|entry| entry.place_in_group);
        for entry in self.entries.drain(self.size.min(self.entries.len())..) {
            self.deadlines[entry.group] = self.deadlines[entry.group].min(entry.time);
        }
    }

    /// The sample, in the order of drawing.
    pub fn finish(mut self) -> Vec<Entry> {
        self.drop_late();
        self.entries
    }
}
