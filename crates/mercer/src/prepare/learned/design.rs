//! The training rows as the descent sees them.

use mercer_kernels::{KernelMatrix, lottery};

use super::fields::{Field, Form, Part, Ramp};
use super::located::{Located, Warp};
use crate::prepare::encoded::Encoded;
use crate::sorting::SortByRank;
use crate::{Column, Error, Result};

/// The most numbers that the smooth term mixes. It leaves out the rarer categories.
const MOST_MIXED: usize = 128;
/// With more numbers than this, there is no smooth term.
const MOST_MIXED_RAMPS: usize = 256;
/// The pairs of rows that a mean over pairs is taken on.
const PAIRS: usize = 1000;
/// The rows that the fields are ranked on, in a search for neighbours.
const RANKING_ROWS: usize = 32;

/// A number that the smooth term reads: a field, and the place among the field's numbers.
pub type Dimension = (usize, usize);

pub struct Design {
    pub fields: Vec<Field>,
    pub located: Located,
    /// The rows that have weight.
    pub rows: Vec<u32>,
    /// Each piece's weight before any learning. The mean Manhattan distance is then 1.
    pub start: Vec<f64>,
    /// In ascending order; none if the table is too wide to mix.
    pub mixed: Vec<Dimension>,
    /// The similarity of each column of text.
    pub texts: Vec<KernelMatrix<'static>>,
}

impl Design {
    /// From the columns that are used, as they came and as they were read.
    pub fn new(
        columns: &[&Column],
        encoded: &[Option<Encoded<'_>>],
        weights: &[f64],
    ) -> Result<Self> {
        let rows: Vec<u32> =
            (0..).zip(weights).filter(|row| *row.1 > 0.0).map(|row| row.0).collect();
        let (mut fields, mut start, mut common) = (Vec::new(), Vec::new(), Vec::new());
        for (column, encoded) in encoded.iter().enumerate() {
            match encoded {
                Some(Encoded::Numbers { values, .. }) => {
                    let is_dates = columns[column].is_dates();
                    for &part in if is_dates { Part::OF_DATES } else { Part::OF_NUMBERS } {
                        let values = rows.iter().map(|&row| values[row as usize]);
                        if let Some((ramp, lengths)) = Ramp::fit(part, values) {
                            fields.push(Field { column, form: Form::Ramp(ramp) });
                            start.extend(lengths);
                        }
                    }
                }
                Some(Encoded::Flags(lookup)) => {
                    let mut counts = vec![0usize; lookup.count()];
                    let levels = rows.iter().filter_map(|&row| lookup.place(row as usize));
                    levels.for_each(|level| counts[level as usize] += 1);
                    start.resize(start.len() + lookup.count() + 1, 1.0);
                    for (level, count) in counts.into_iter().enumerate() {
                        common.push((count, (fields.len(), level)));
                    }
                    fields.push(Field { column, form: Form::Levels(lookup.count() + 1) });
                }
                Some(Encoded::Vectors { .. }) | None => {}
            }
        }
        if fields.is_empty() {
            return Err(Error::Data(
                "there is nothing to learn from: no column of numbers or categories varies".into(),
            ));
        }
        let located = Located::new(&fields, encoded, weights.len())?;
        let mixed = mixed_dimensions(&fields, common);
        let mut design = Self { fields, located, rows, start, mixed, texts: Vec::new() };
        let mean = design.mean_distance();
        if mean > 0.0 {
            design.start.iter_mut().for_each(|weight| *weight /= mean);
        }
        Ok(design)
    }

    /// The `count` of some `rows` that are nearest to one, by the sharp term with these `weights`.
    pub fn nearest(&self, centre: usize, rows: &[u32], count: usize, weights: &[f64]) -> Vec<u32> {
        let warps = Warp::all(&self.fields, weights);
        let mut fields = Vec::from_iter(warps.iter().zip(&self.located.0));
        // The fields that part rows most come first, so that most rows are soon known to be too far.
        fields.sort_by_cached_key(|(warp, positions)| {
            let sample = rows.iter().step_by(rows.len().div_ceil(RANKING_ROWS));
            let distances =
                sample.map(|&row| warp.distance(positions[centre], positions[row as usize]));
            std::cmp::Reverse(distances.sum::<f64>().to_bits())
        });
        let (mut near, mut bound) = (Vec::<(f64, u32)>::new(), f64::INFINITY);
        for rows in rows.chunks(count) {
            let mut left = Vec::from_iter(rows.iter().map(|&row| (0.0, row)));
            for (warp, positions) in &fields {
                let (own, mut kept) = (warp.entry(positions[centre]), 0);
                for at in 0..left.len() {
                    let (so_far, row) = left[at];
                    let distance = so_far + Warp::between(own, warp.entry(positions[row as usize]));
                    left[kept] = (distance, row);
                    kept += usize::from(distance <= bound);
                }
                left.truncate(kept);
            }
            near.extend(left);
            if near.len() >= 2 * count {
                bound = keep_least(&mut near, count);
            }
        }
        keep_least(&mut near, count);
        let mut nearest: Vec<u32> = near.iter().map(|entry| entry.1).collect();
        nearest.sort_unstable();
        nearest
    }

    /// Some pairs of rows, which are always the same.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        let row = |draw| self.rows[(lottery::lot(0, draw) % self.rows.len() as u64) as usize];
        (0..PAIRS).map(move |pair| (row(2 * pair) as usize, row(2 * pair + 1) as usize))
    }

    /// Over pairs of rows, with the starting weights.
    fn mean_distance(&self) -> f64 {
        let in_field = |(warp, positions): (&Warp<'_>, &Vec<f64>)| {
            let distances = self.pairs().map(|(a, b)| warp.distance(positions[a], positions[b]));
            distances.sum::<f64>() / PAIRS as f64
        };
        Warp::all(&self.fields, &self.start).iter().zip(&self.located.0).map(in_field).sum()
    }
}

/// Keeps the first `count` rows by distance, and gives the last one's.
fn keep_least(rows: &mut Vec<(f64, u32)>, count: usize) -> f64 {
    // Distances are not negative, so their bits are in the same order.
    rows.select_nth_unstable_by_key(count - 1, |&(distance, row)| (distance.to_bits(), row));
    rows.truncate(count);
    rows[count - 1].0
}

/// Every ramp, and the commonest of the counted `levels` that there is room for.
fn mixed_dimensions(fields: &[Field], mut levels: Vec<(usize, Dimension)>) -> Vec<Dimension> {
    let ramps = (0..fields.len()).filter(|&at| matches!(fields[at].form, Form::Ramp(_)));
    let mut mixed: Vec<Dimension> = ramps.map(|at| (at, 0)).collect();
    levels.retain(|&(count, _)| count > 1);
    if mixed.len() > MOST_MIXED_RAMPS {
        return Vec::new();
    }
    levels.sort_by_rank(|&(count, _)| std::cmp::Reverse(count));
    let room = MOST_MIXED.saturating_sub(mixed.len());
    mixed.extend(levels.iter().take(room).map(|level| level.1));
    mixed.sort_unstable();
    mixed
}
