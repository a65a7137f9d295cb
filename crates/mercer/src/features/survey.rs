//! One pass over a source: its shape, and the kernel parameters that come from the data.

use mercer_kernels::Job;
use mercer_kernels::evaluate::check_examples;
use mercer_kernels::vectors::Row;

use super::{Chunk, Source};
use crate::{Error, Kernel, Result};

pub struct Survey {
    /// With every omitted parameter filled in.
    pub kernel: Kernel,
    /// All rows, those of weight 0 included.
    pub rows: usize,
    pub width: usize,
    /// Whether any chunk was sparse.
    pub sparse: bool,
    pub total_weight: f64,
}

impl Survey {
    /// Reads the source, and shows `visit` each checked chunk on the way.
    pub fn take(
        kernel: &Kernel,
        source: &dyn Source,
        job: &Job<'_>,
        mut visit: impl FnMut(&Chunk<'_>) -> Result<()>,
    ) -> Result<Self> {
        let kernel = kernel.clone().or_degree(3)?.or_coef0(0.0)?;
        let mut survey = Self { kernel, rows: 0, width: 0, sparse: false, total_weight: 0.0 };
        let mut spread = survey.kernel.omits_gamma().then(Spread::default);
        source.read(&mut |chunk| {
            job.check()?;
            survey.add(chunk, spread.as_mut())?;
            visit(chunk)
        })?;
        if survey.rows == 0 {
            return Err(Error::Data("there are no rows".into()));
        } else if survey.total_weight == 0.0 {
            return Err(Error::Data("every weight is zero, so there are no rows".into()));
        } else if survey.total_weight.is_infinite() {
            return Err(Error::Data("the weights' sum overflows; scale them down".into()));
        }
        if let Some(spread) = spread {
            let gamma = spread.gamma(survey.total_weight, survey.width)?;
            survey.kernel = survey.kernel.or_gamma(gamma)?;
        }
        Ok(survey)
    }

    fn add(&mut self, chunk: &Chunk<'_>, mut spread: Option<&mut Spread>) -> Result<()> {
        let examples = chunk.examples;
        if chunk.first_row != self.rows {
            return Err(Error::Data(format!(
                "a chunk starts at row {}, but {} rows came before it",
                chunk.first_row, self.rows
            )));
        }
        self.sparse |= examples.vectors().is_ok_and(|vectors| vectors.is_sparse());
        if self.rows > 0 && !self.sparse && examples.width() != self.width {
            let problem =
                format!("it has {} features, but earlier rows {}", examples.width(), self.width);
            return Err(Error::Row { row: self.rows, problem });
        }
        check_examples(&self.kernel, examples).map_err(|error| chunk.locate(error))?;
        for row in 0..examples.len() {
            let weight = chunk.row_weight(row);
            self.total_weight += weight;
            if let Some(spread) = spread.as_mut().filter(|_| weight > 0.0) {
                spread.add(examples.vectors()?.row(row), weight);
            }
        }
        self.rows += examples.len();
        self.width = self.width.max(examples.width());
        Ok(())
    }
}

/// The weighted mean and variance of the non-zero values, updated row by row so that chunks play no
/// part. The zeros join at the end, when the width is known.
#[derive(Default)]
struct Spread {
    /// The first value. Measuring from it keeps the digits of values that are far from zero.
    origin: Option<f64>,
    weight: f64,
    mean: f64,
    squares: f64,
    /// The weight of the zeros in the first `width` columns, and that of the rows.
    zeros: f64,
    width: f64,
    row_weight: f64,
}

impl Spread {
    fn add(&mut self, row: Row<'_>, weight: f64) {
        let (mut first, mut count, mut sum, mut squares) = (None, 0.0, 0.0, 0.0);
        row.for_each_nonzero(|_, value| {
            let offset = value - *first.get_or_insert(value);
            count += 1.0;
            sum += offset;
            squares += offset * offset;
        });
        self.widen(count);
        self.zeros += weight * (self.width - count);
        self.row_weight += weight;
        if let Some(first) = first {
            let mean = first - *self.origin.get_or_insert(first) + sum / count;
            self.merge(weight * count, mean, weight * (squares - sum * sum / count));
        }
    }

    fn widen(&mut self, width: f64) {
        if width > self.width {
            self.zeros += self.row_weight * (width - self.width);
            self.width = width;
        }
    }

    fn merge(&mut self, weight: f64, mean: f64, squares: f64) {
        let (shift, share) = (mean - self.mean, weight / (self.weight + weight));
        self.squares += squares + shift * shift * self.weight * share;
        self.mean += shift * share;
        self.weight += weight;
    }

    /// As `default_gamma`.
    fn gamma(mut self, total_weight: f64, width: usize) -> Result<f64> {
        self.widen(width as f64);
        if let Some(origin) = self.origin.filter(|_| self.zeros > 0.0) {
            self.merge(self.zeros, -origin, 0.0);
        }
        match total_weight / self.squares {
            _ if self.squares == 0.0 => Ok(1.0),
            gamma if gamma.is_normal() => Ok(gamma),
            _ => Err(Error::Overflow),
        }
    }
}
