//! The sample, its hands, and one similarity's values on it.

use mercer_kernels::{Job, lottery};

use super::yardstick::Yardstick;
use crate::labels::Target;
use crate::learn::rounded;
use crate::linalg::largest_size;
use crate::select::{Metric, deal, square};
use crate::{Error, Examples, Kernel, Labels, Preparation, Result, Runtime, Scaling};

/// The sample is dealt into this many hands, and two classes must have a row for each.
pub const HANDS: usize = 4;
const FEWEST_ROWS: usize = 16;
/// The most rows for the curve, and for the figures that take a whole square of values.
const MOST_ROWS: usize = 12_000;
const MOST_IN_SQUARE: usize = 2000;
/// The vector operations that one kernel's square may take, and the rows that it has at any cost.
const MOST_WORK: f64 = 2e10;
const ROWS_AT_ANY_COST: usize = 400;

pub struct Sample {
    /// In a random order, so that its first rows are a sample too.
    pub rows: Vec<usize>,
    pub labels: Labels,
    pub population: usize,
    pub metric: Metric,
    /// With learned scaling, the labels of other rows, which the warps are learned from.
    pub for_warps: Option<Labels>,
    seed: u64,
}

/// Places in the sample.
pub struct Hands {
    pub fit: Vec<usize>,
    pub reference: Vec<usize>,
    pub evaluation: Vec<usize>,
}

impl Sample {
    pub fn draw<'k>(
        kernels: impl Iterator<Item = &'k Kernel>,
        examples: &Examples<'_>,
        labels: &Labels,
        metric: Metric,
        seed: u64,
    ) -> Result<Self> {
        let affordable = |kernel: &Kernel| {
            let rows =
                ((MOST_WORK / kernel.work(examples, 1.0)).sqrt() as usize).max(ROWS_AT_ANY_COST);
            let is_square = kernel.is_costly(examples) || kernel.is_precomputed();
            rows.min(if is_square { MOST_IN_SQUARE } else { MOST_ROWS })
        };
        let most = kernels.map(affordable).min().unwrap_or(MOST_ROWS);
        let present = labels.rows_with_weight();
        let population = present.len();
        let rows = lottery::draw(present, most, seed);
        let mut labels = labels.clone();
        labels.row_weights = None;
        let sample =
            Self { labels: labels.select(&rows), rows, population, metric, for_warps: None, seed };
        let mut counts = sample.class_counts();
        counts.sort_unstable();
        if population < FEWEST_ROWS
            || counts.iter().nth_back(1).is_some_and(|&second| second < HANDS)
        {
            return Err(Error::Data(format!(
                "there are too few rows to split into fit, reference and evaluation rows: a diagnosis \
                 needs {FEWEST_ROWS}, and {HANDS} in each of two classes, among the {} that it samples",
                sample.rows.len()
            )));
        }
        Ok(sample)
    }

    /// Whether the kernel is defined on these rows of `all`.
    pub fn check(&self, kernel: &Kernel, all: &Examples<'_>, scaling: Scaling) -> Result<()> {
        if kernel.is_precomputed() {
            return kernel.check_training(all);
        }
        let check = |raw: Examples<'_>| {
            let preparation = Preparation::outline(&raw, &self.labels, kernel, scaling)?;
            preparation.kernel().check(&preparation.apply(&raw)?)
        };
        all.select(&self.rows).and_then(check).map_err(|error| error.among(&self.rows))
    }

    /// These rows of `all` as the kernel sees them, and the kernel that reads them.
    fn prepare(
        &self,
        kernel: &Kernel,
        all: &Examples<'_>,
        scaling: Scaling,
        runtime: &Runtime,
    ) -> Result<(Kernel, Examples<'static>)> {
        let raw = all.select(&self.rows)?;
        let preparation = match &self.for_warps {
            Some(labels) => Preparation::fit_with(all, labels, kernel, scaling, runtime)?,
            None => Preparation::fit_with(&raw, &self.labels, kernel, scaling, runtime)?,
        };
        Ok((preparation.kernel().clone(), preparation.apply(&raw)?))
    }

    fn class_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.labels.class_names().len()];
        if let Target::Classes { of_row, .. } = &self.labels.target {
            of_row.iter().for_each(|&class| counts[class as usize] += 1);
        }
        counts
    }

    pub fn yardstick(&self) -> Yardstick<'_> {
        Yardstick { metric: self.metric, labels: &self.labels }
    }

    /// The hands among the first `len` rows. Each of four turns evaluates on another.
    pub fn hands(&self, len: usize, turn: usize) -> Hands {
        let mut hands = deal(&self.labels, (0..len).collect(), HANDS, self.seed);
        hands.rotate_left(turn);
        let [evaluation, reference, fit] =
            [hands.remove(0), hands.remove(0), hands.concat()].map(|mut rows| {
                rows.sort_unstable();
                rows
            });
        Hands { fit, reference, evaluation }
    }
}

/// The labels with weight on a third of the rows alone, and on the rest alone. Warps that had seen a
/// sample's labels would flatter every figure.
pub fn set_aside_for_warps(labels: &Labels, seed: u64) -> Result<(Labels, Labels)> {
    let mut rest: Vec<f64> = (0..labels.len()).map(|row| labels.row_weight(row)).collect();
    let mut third = vec![0.0; labels.len()];
    for &row in &deal(labels, labels.rows_with_weight(), 3, seed.wrapping_add(1))[0] {
        third[row] = std::mem::take(&mut rest[row]);
    }
    Ok((labels.clone().weighted(third)?, labels.clone().weighted(rest)?))
}

/// Each row's similarity to every row.
pub struct Square {
    pub values: Vec<f64>,
    pub len: usize,
}

impl Square {
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.len..][..self.len]
    }

    /// The symmetric part among some rows.
    pub fn among(&self, rows: &[usize]) -> Self {
        let mean = |i: usize, j: usize| 0.5 * self.row(i)[j] + 0.5 * self.row(j)[i];
        let values = rows.iter().flat_map(|&i| rows.iter().map(move |&j| mean(i, j))).collect();
        Self { values, len: rows.len() }
    }

    /// The values as the theory takes them, and the mean value of a row with itself before that. A
    /// kernel is normalised, and another similarity scaled into [−1, 1].
    pub fn bounded(&self, is_psd: bool) -> (Self, f64) {
        let largest = largest_size(&self.values);
        let own: Vec<f64> =
            (0..self.len).map(|row| if is_psd { self.row(row)[row] } else { largest }).collect();
        let factors: Vec<f64> =
            own.iter().map(|&own| if own > 0.0 { own.sqrt().recip() } else { 0.0 }).collect();
        let rows = self.values.chunks(self.len).zip(&factors);
        let values = rows.flat_map(|(row, a)| {
            row.iter().zip(&factors).map(move |(value, b)| (value * a * b).clamp(-1.0, 1.0))
        });
        (
            Self { values: values.collect(), len: self.len },
            own.iter().sum::<f64>() / self.len as f64,
        )
    }
}

/// One similarity on the sample.
pub struct Subject {
    pub kernel: Kernel,
    /// The sample's rows, prepared, unless the square covers them all and stands in for them.
    pub examples: Option<Examples<'static>>,
    /// Whether a preparation has scaled each column of a table in the way that suits it.
    pub is_scaled: bool,
    /// Among the sample's first rows.
    pub square: Square,
}

impl Subject {
    /// The kernel has passed [`Sample::check`].
    pub fn new(
        kernel: &Kernel,
        sample: &Sample,
        all: &Examples<'_>,
        scaling: Scaling,
        job: &Job<'_>,
    ) -> Result<Self> {
        let (runtime, len) = (job.nested(), sample.rows.len().min(MOST_IN_SQUARE));
        let is_scaled = scaling != Scaling::None && all.as_table().is_some();
        if kernel.is_precomputed() {
            let kernel = settled(kernel, all, &runtime)?;
            let values = square(&kernel, all, &sample.rows, &runtime)?;
            return Ok(Self { kernel, examples: None, is_scaled, square: Square { values, len } });
        }
        let of_sample = || {
            let (kernel, examples) = sample.prepare(kernel, all, scaling, &runtime)?;
            let kernel = settled(&kernel, &examples, &runtime)?;
            let values = square(&kernel, &examples, &Vec::from_iter(0..len), &runtime)?;
            let examples = (!kernel.is_costly(&examples)).then_some(examples);
            Ok(Self { kernel, examples, is_scaled, square: Square { values, len } })
        };
        of_sample().map_err(|error: Error| error.among(&sample.rows))
    }
}

/// With every parameter filled in. A gamma that comes from the rows is rounded to three digits before
/// it is judged, so that a short expression says exactly what the figures are of.
fn settled(kernel: &Kernel, examples: &Examples<'_>, runtime: &Runtime) -> Result<Kernel> {
    let exact = kernel.settled(examples, None, runtime)?;
    let gammas = Vec::from_iter(kernel.omitted_gammas(&exact).into_iter().map(rounded));
    if gammas.is_empty() {
        return Ok(exact);
    }
    kernel.clone().or_gammas(&gammas)?.settled(examples, None, runtime)
}
