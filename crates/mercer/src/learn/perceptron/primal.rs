//! A linear perceptron's weights, held as w itself.

use mercer_kernels::vectors::{Storage, Vectors};

use super::passes::Weights;
use crate::model::{Coefficients, Description, History, Parts, Update};
use crate::{Error, Examples, Result, Variant};

const MOST_WEIGHTS: usize = 1 << 24;

pub struct Primal<'a> {
    vectors: &'a Vectors<'a>,
    /// As [`History::primal`].
    values: Vec<f64>,
    functions: usize,
    stride: usize,
    bias: f64,
}

impl<'a> Primal<'a> {
    pub fn has_room(description: &Description) -> bool {
        (1..=MOST_WEIGHTS).contains(&(description.functions() * description.width))
    }

    pub fn new(
        description: &Description,
        examples: &'a Examples<'a>,
        history: &History,
    ) -> Result<Self> {
        let (functions, stride) = (description.functions(), description.width + 1);
        if !Self::has_room(description) {
            return Err(Error::Data(format!(
                "this batch has {} features, far more than the first, which set how w is held",
                description.width
            )));
        }
        // Sparse rows may be wider than the earlier ones.
        let mut values = vec![0.0; 2 * functions * stride];
        let earlier = history.primal.chunks((history.primal.len() / (2 * functions)).max(1));
        for (new, old) in values.chunks_mut(stride).zip(earlier) {
            new[..old.len()].copy_from_slice(old);
        }
        Ok(Self {
            vectors: examples.vectors()?,
            values,
            functions,
            stride,
            bias: history.bias.into(),
        })
    }

    pub fn finish(self, description: Description, history: History) -> Result<Parts> {
        let (last, timed) = self.values.split_at(self.functions * self.stride);
        let share = f64::from(history.variant == Variant::Averaged) / history.mistakes.presented;
        let all: Vec<f64> =
            last.iter().zip(timed).map(|(last, timed)| last - share * timed).collect();
        let weights: Vec<f64> =
            all.chunks(self.stride).flat_map(|row| &row[1..]).copied().collect();
        let weights = Vectors::new(Storage::Dense(weights.into()), description.width);
        Ok(Parts {
            weights: Some(weights.map_err(|_| Error::Overflow)?),
            history: Some(History { primal: self.values, ..history }),
            ..Parts::new(
                description,
                Coefficients::from_functions((0..self.functions).map(|_| Vec::new())),
                all.into_iter().step_by(self.stride).collect(),
            )
        })
    }
}

impl Weights for Primal<'_> {
    fn own_value(&self, row: u32) -> Result<f64> {
        Ok(self.vectors.row(row as usize).sum_nonzero(|x| x * x))
    }

    fn enter(&mut self, _: usize) -> Result<()> {
        Ok(())
    }

    fn scores(&self, _: usize, row: u32, out: &mut Vec<f64>) {
        let (row, functions) = (self.vectors.row(row as usize), self.values.chunks(self.stride));
        out.clear();
        out.extend(functions.take(self.functions).map(|w| w[0] + row.dot(&w[1..])));
    }

    fn add(&mut self, update: Update) -> Result<()> {
        let row = self.vectors.row(update.place as usize);
        for (function, change) in update.changes(self.functions) {
            for (at, change) in
                [(function, change), (self.functions + function, change * update.time)]
            {
                let w = &mut self.values[at * self.stride..][..self.stride];
                w[0] += change * self.bias;
                row.add_to(change, &mut w[1..]);
            }
        }
        Ok(())
    }

    fn is_psd(&self) -> bool {
        true
    }
}
