//! Sparse rows, with their frequent columns apart from their rare ones.

use rustc_hash::FxHashMap;

use crate::evaluate::measure::{Measure, SAMPLE};
use crate::vectors::{Row, Vectors};
use crate::{Job, Result};

/// A column is frequent when one row in this many has it.
const FREQUENT_ONE_IN: usize = 24;
/// Packed values that are affordable however few non-zeros the data has.
const AFFORDABLE_VALUES: usize = 12_000_000;
/// Up to this width, every column is packed if that is affordable.
const NARROW: usize = 384;

/// Which columns are packed, and in what place.
pub enum Columns {
    All(usize),
    Frequent(FxHashMap<u32, u32>),
}

impl Columns {
    pub fn choose(vectors: &Vectors<'_>, job: &Job<'_>) -> Result<Self> {
        let sample = vectors.sample(SAMPLE);
        let sampled = sample.len().max(1);
        let mut counts = FxHashMap::<u32, usize>::default();
        for row in sample {
            job.check()?;
            row.for_each_nonzero(|column, _| *counts.entry(column).or_default() += 1);
        }
        let per_row = counts.values().sum::<usize>().div_ceil(sampled);
        let affordable = (AFFORDABLE_VALUES / vectors.len().max(1)).max(2 * per_row);
        if vectors.width() <= NARROW.min(affordable) {
            return Ok(Self::All(vectors.width()));
        }
        let frequent = counts.into_iter().filter(|(_, count)| count * FREQUENT_ONE_IN >= sampled);
        let mut frequent: Vec<_> =
            frequent.map(|(column, count)| (sampled - count, column)).collect();
        frequent.sort_unstable();
        Ok(Self::Frequent(frequent.iter().take(affordable).map(|entry| entry.1).zip(0..).collect()))
    }

    pub fn depth(&self) -> usize {
        match self {
            Self::All(width) => *width,
            Self::Frequent(places) => places.len(),
        }
    }
}

/// Compressed rows of (key, value) entries.
pub struct Entries {
    pub starts: Vec<usize>,
    pub keys: Vec<u32>,
    pub values: Vec<f64>,
}

impl Entries {
    fn with_capacity(entries: usize) -> Self {
        Self {
            starts: vec![0],
            keys: Vec::with_capacity(entries),
            values: Vec::with_capacity(entries),
        }
    }

    #[inline]
    fn push(&mut self, key: u32, value: f64) {
        self.keys.push(key);
        self.values.push(value);
    }

    fn append(&mut self, other: Self) {
        self.starts.extend(other.starts[1..].iter().map(|start| start + self.keys.len()));
        self.keys.extend(other.keys);
        self.values.extend(other.values);
    }

    #[inline]
    pub fn keys_of(&self, row: usize) -> &[u32] {
        &self.keys[self.starts[row]..self.starts[row + 1]]
    }

    #[inline]
    pub fn of(&self, row: usize) -> impl Iterator<Item = (u32, f64)> + Clone {
        self.keys_of(row).iter().copied().zip(self.values[self.starts[row]..].iter().copied())
    }

    pub fn per_row(&self) -> f64 {
        self.keys.len() as f64 / (self.starts.len() - 1).max(1) as f64
    }
}

pub struct Split {
    /// Keyed by place.
    pub frequent: Entries,
    /// Keyed by column.
    pub rare: Entries,
    pub sizes: Vec<f64>,
}

impl Split {
    fn with_capacity(frequent: usize, rare: usize) -> Self {
        Self {
            frequent: Entries::with_capacity(frequent),
            rare: Entries::with_capacity(rare),
            sizes: Vec::new(),
        }
    }

    pub fn new<'r>(
        rows: impl Iterator<Item = Row<'r>>,
        columns: &Columns,
        measure: Measure,
    ) -> Self {
        let mut split = Self::with_capacity(0, 0);
        for row in rows {
            let mut size = 0.0;
            row.for_each_nonzero(|column, value| {
                size += measure.size(value);
                match columns {
                    Columns::All(width) if (column as usize) < *width => {
                        split.frequent.push(column, value)
                    }
                    // No source has this column, so it counts only in the size.
                    Columns::All(_) => {}
                    Columns::Frequent(places) => match places.get(&column) {
                        Some(&place) => split.frequent.push(place, value),
                        None => split.rare.push(column, value),
                    },
                }
            });
            split.frequent.starts.push(split.frequent.keys.len());
            split.rare.starts.push(split.rare.keys.len());
            split.sizes.push(size);
        }
        split
    }

    pub fn join(mut parts: Vec<Self>) -> Self {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        let frequent = parts.iter().map(|part| part.frequent.keys.len()).sum();
        let mut whole =
            Self::with_capacity(frequent, parts.iter().map(|part| part.rare.keys.len()).sum());
        for part in parts {
            whole.frequent.append(part.frequent);
            whole.rare.append(part.rare);
            whole.sizes.extend(part.sizes);
        }
        whole
    }

    /// The value that every frequent entry has, if there is one and a byte can count a row's.
    pub fn uniform_value(&self) -> Option<f64> {
        let Entries { starts, values, .. } = &self.frequent;
        let countable = starts.windows(2).all(|row| row[1] - row[0] <= u8::MAX.into());
        values
            .first()
            .copied()
            .filter(|first| countable && values.iter().all(|value| value == first))
    }
}
