//! A sample of a source's rows, without replacement, in one pass.
//!
//! Each row waits an exponential time, whose rate is its weight and whose randomness is a hash of
//! the seed and its number. The earliest rows are the sample (Efraimidis and Spirakis, 2006).

use std::collections::HashMap;

use super::Chunk;
use crate::labels::Target;
use crate::{Error, Result};

/// Entries that may gather beyond the sample before the late ones are dropped.
const LEAST_SLACK: usize = 256;

#[derive(Clone)]
pub struct Entry {
    pub row: usize,
    pub weight: f64,
    /// The row's non-zeros, unless it is known only by its number.
    pub values: Vec<(u32, f64)>,
    time: f64,
    group: usize,
    place_in_group: usize,
}

impl Entry {
    pub fn of(chunk: &Chunk<'_>, row: usize, copy: bool) -> Self {
        let values = copy.then(|| chunk.examples.entries(row)).flatten().unwrap_or_default();
        let (row, weight) = (chunk.first_row + row, chunk.row_weight(row));
        Self { row, weight, values, time: 0.0, group: 0, place_in_group: 0 }
    }
}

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

/// The output function of SplitMix64.
pub fn mix(bits: u64) -> u64 {
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

impl Reservoir {
    /// With `per_class`, the classes take turns until they run out. `copy` keeps the rows' values.
    pub fn new(size: usize, seed: u64, per_class: bool, copy: bool) -> Self {
        let (entries, group_of_class) = Default::default();
        let deadlines = vec![f64::INFINITY];
        Self { size, seed: mix(seed), per_class, copy, entries, group_of_class, deadlines }
    }

    pub fn add(&mut self, chunk: &Chunk<'_>) -> Result<()> {
        let classes = match chunk.labels.map(|labels| &labels.target) {
            _ if !self.per_class => None,
            Some(Target::Classes { names, of_row }) => {
                Some((names.iter().map(|name| self.group(name)).collect::<Vec<_>>(), of_row))
            }
            _ => return Err(Error::Data("landmarks drawn per class need class labels".into())),
        };
        for row in 0..chunk.examples.len() {
            let group = classes.as_ref().map_or(0, |(groups, of_row)| groups[of_row[row] as usize]);
            let weight = chunk.row_weight(row);
            let step = ((chunk.first_row + row) as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let uniform = ((mix(self.seed.wrapping_add(step)) >> 12) as f64 + 0.5) / 2f64.powi(52);
            let time = (-uniform.ln() / weight).min(f64::MAX);
            if weight > 0.0 && time < self.deadlines[group] {
                self.entries.push(Entry { time, group, ..Entry::of(chunk, row, self.copy) });
                if self.entries.len() > self.size.saturating_add(LEAST_SLACK.max(self.size / 2)) {
                    self.drop_late();
                }
            }
        }
        Ok(())
    }

    fn group(&mut self, class: &crate::Class) -> usize {
        *self.group_of_class.entry(class.to_string()).or_insert_with(|| {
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
        self.entries.sort_by_key(|entry| entry.place_in_group);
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
