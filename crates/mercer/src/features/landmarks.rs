//! Choosing the examples that others are compared with.

use std::time::Duration;

use mercer_kernels::matrix::Precision;
use mercer_kernels::{Job, KernelMatrix};
use rand::seq::index;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::reservoir::{Entry, Reservoir};
use super::survey::{Survey, Wanted};
use crate::budget::over_budget;
use crate::linalg::{Among, PivotedCholesky};
use crate::questions::Rows;
use crate::sorting::SortByRank;
use crate::{Chunk, Error, Examples, Kernel, Preparation, Result, Warning, WarningKind};

/// Pivots are chosen among this many uniformly drawn rows for each landmark.
const CANDIDATES_PER_PIVOT: usize = 8;
const LEAST_CANDIDATES: usize = 4096;

/// How many landmarks to take, and how.
///
/// A draw depends on the seed and on the rows' numbers, but not on how they are cut into chunks. A
/// row's chance is in proportion to its weight.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Landmarks {
    /// Drawn uniformly, without replacement.
    Uniform(usize),
    /// Drawn uniformly and independently, so that a row may repeat.
    WithReplacement(usize),
    /// This many in all, shared equally between the classes as far as their rows go.
    PerClass(usize),
    /// Drawn by randomly pivoted Cholesky, which prefers rows far from the span of those it has.
    /// It stops early if they come to span every row.
    Pivoted(usize),
    /// The rows with these numbers, counted from 0.
    Rows(Vec<usize>),
    /// These examples, which need not be among the rows.
    Given(Examples<'static>),
}

/// Landmarks, and what the pass that drew them learnt.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Drawn {
    /// With every omitted parameter filled in.
    pub kernel: Kernel,
    /// The landmarks' numbers in the source; none if they were given as examples.
    pub rows: Vec<usize>,
    /// The landmarks themselves, unless the kernel is `precomputed`.
    pub examples: Option<Examples<'static>>,
    /// The number of features.
    pub width: usize,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

impl Landmarks {
    /// The number asked for.
    pub fn count(&self) -> usize {
        match self {
            Self::Uniform(count)
            | Self::WithReplacement(count)
            | Self::PerClass(count)
            | Self::Pivoted(count) => *count,
            Self::Rows(rows) => rows.len(),
            Self::Given(examples) => examples.len(),
        }
    }

    /// Makes landmarks that were given as raw rows like the prepared rows.
    pub(crate) fn prepare(&mut self, preparation: &Preparation) -> Result<()> {
        if let Self::Given(examples) = self {
            *examples = preparation.apply(examples)?;
        }
        Ok(())
    }

    /// Draws the landmarks and settles the kernel, in one pass.
    pub(crate) fn draw(&self, kernel: &Kernel, source: Rows<'_>, job: &Job<'_>) -> Result<Drawn> {
        let (count, copy) = (self.count(), !kernel.is_precomputed());
        if count == 0 {
            return Err(Error::parameter("the number of landmarks", 0, "at least 1"));
        }
        let size = match self {
            Self::Given(examples) => return Drawn::given(examples, kernel, source, job),
            Self::Rows(rows) => {
                let wanted = Wanted::Numbered(rows.iter().map(|&row| (row, None)).collect());
                let (survey, entries) = Survey::take(kernel, wanted, source, job)?;
                return Drawn::new(&survey, &entries);
            }
            Self::Pivoted(_) if copy && !kernel.is_psd() => {
                return Err(Error::Data(format!(
                    "pivoted landmarks need a positive semi-definite kernel, which {kernel} may \
                     not be; draw them uniformly"
                )));
            }
            Self::Pivoted(_) => count.saturating_mul(CANDIDATES_PER_PIVOT).max(LEAST_CANDIDATES),
            _ => count,
        };
        let per_class = matches!(self, Self::PerClass(_));
        let wanted = Wanted::Sample(Reservoir::new(size, job.seed(), per_class, copy));
        let (survey, mut entries) = Survey::take(kernel, wanted, source, job)?;
        let (available, mut warnings) = (entries.len(), Vec::new());
        match self {
            Self::WithReplacement(_) => {
                check_budget(count, size_of::<Entry>() / 8 + survey.width, "the landmarks", job)?;
                entries = with_repeats(&entries, count, survey.total_weight, job.seed());
            }
            Self::Pivoted(_) if available > count => {
                let candidates = Drawn::new(&survey, &entries)?;
                let choose =
                    |job: &Job<'_>| candidates.among(source, job, |matrix| pivots(matrix, count));
                let pivots = job.within_time_limit(Duration::ZERO, choose)?;
                if pivots.is_none() {
                    warnings.push(Warning::of_time_limit("the landmarks were drawn uniformly"));
                }
                let pivots = pivots.unwrap_or_else(|| (0..count).collect());
                entries = pivots.into_iter().map(|pivot| entries[pivot].clone()).collect();
            }
            _ => {}
        }
        if !matches!(self, Self::WithReplacement(_)) {
            entries.sort_by_rank(|entry| entry.row);
        }
        let mut drawn = Drawn { warnings, ..Drawn::new(&survey, &entries)? };
        if available < count && entries.len() < count {
            let message = format!(
                "{count} landmarks were asked for, but there are only {available} rows, so every \
                 row is a landmark"
            );
            drawn.warnings.push(Warning { kind: WarningKind::FewRows, message });
        }
        Ok(drawn)
    }
}

/// Refuses a matrix of doubles that is larger than the memory budget.
pub(crate) fn check_budget(rows: usize, columns: usize, what: &str, job: &Job<'_>) -> Result<()> {
    let needed = 8.0 * rows as f64 * columns as f64;
    match needed <= job.memory() as f64 {
        true => Ok(()),
        false => Err(over_budget(what, needed, job.memory(), "fewer")),
    }
}

/// The places of at most `count` pivots, and at least one.
fn pivots(matrix: &Among<'_>, count: usize) -> Result<Vec<usize>> {
    check_budget(count, matrix.rows.len(), "choosing the landmarks by pivoting", matrix.job)?;
    let PivotedCholesky { pivots, .. } = PivotedCholesky::new(matrix, count, 0.0)?;
    Ok(if pivots.is_empty() { vec![0] } else { pivots })
}

/// Independent draws, from distinct rows in their order of drawing: a draw repeats an earlier row
/// with that row's share of the weight, and is otherwise the next new one.
fn with_repeats(distinct: &[Entry], count: usize, total_weight: f64, seed: u64) -> Vec<Entry> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut ends: Vec<f64> = Vec::new();
    let draw = |_| {
        let point = random.random::<f64>() * total_weight;
        let place = ends.partition_point(|&end| end <= point).min(distinct.len() - 1);
        if place == ends.len() {
            ends.push(ends.last().unwrap_or(&0.0) + distinct[place].weight);
        }
        distinct[place].clone()
    };
    (0..count).map(draw).collect()
}

impl Drawn {
    /// So few landmarks that their dense algebra takes only milliseconds.
    pub const FEW: usize = 128;

    fn new(survey: &Survey, entries: &[Entry]) -> Result<Self> {
        let Survey { ref kernel, width, rows: source_rows, .. } = *survey;
        let examples = if kernel.is_precomputed() {
            if source_rows != width {
                return Err(Error::Data(format!(
                    "a precomputed kernel must be a square matrix to draw landmarks from, but this \
                     one is {source_rows} × {width}"
                )));
            }
            None
        } else {
            let rows: Vec<_> = entries.iter().filter_map(|entry| entry.example.as_ref()).collect();
            Some(survey.keep(&Examples::join(&rows)?)?)
        };
        let width = examples.as_ref().map_or(width, Examples::width);
        let (kernel, rows) = (kernel.clone(), entries.iter().map(|entry| entry.row).collect());
        Ok(Self { kernel, rows, examples, width, warnings: Vec::new() })
    }

    fn given(
        examples: &Examples<'static>,
        kernel: &Kernel,
        source: Rows<'_>,
        job: &Job<'_>,
    ) -> Result<Self> {
        if kernel.is_precomputed() {
            let problem = "with the kernel `precomputed`, give the landmarks as row numbers";
            return Err(Error::Data(problem.into()));
        }
        let unusable = |error| Error::Data(format!("the landmarks are unusable: {error}"));
        let (survey, _) = Survey::take(kernel, Wanted::NONE, source, job)?;
        let template = survey.template.as_ref().map(|table| survey.keep(table)).transpose()?;
        let width = template.as_ref().map_or(survey.width, Examples::width);
        let width = if survey.sparse { examples.width() } else { width };
        let examples =
            survey.kernel.conform(examples, template.as_ref(), width).map_err(unusable)?;
        let examples = survey.keep(&examples)?;
        let (kernel, width) = (survey.kernel, examples.width());
        Ok(Self { kernel, rows: Vec::new(), examples: Some(examples), width, warnings: Vec::new() })
    }

    /// At most [`Drawn::FEW`] of the landmarks, at random, for when there is no time for them all.
    pub fn thinned(&self, seed: u64) -> Result<Self> {
        let mut thinned = self.clone();
        if self.len() > Self::FEW {
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            let mut kept = index::sample(&mut random, self.len(), Self::FEW).into_vec();
            kept.sort_unstable();
            thinned.rows = kept.iter().filter_map(|&at| self.rows.get(at).copied()).collect();
            thinned.examples = self.examples.as_ref().map(|all| all.select(&kept)).transpose()?;
            let effect = format!("only {} of the {} landmarks are used", Self::FEW, self.len());
            thinned.warnings.push(Warning::of_time_limit(&effect));
        }
        Ok(thinned)
    }

    pub fn len(&self) -> usize {
        self.examples.as_ref().map_or(self.rows.len(), Examples::len)
    }

    /// The matrix among the landmarks, unless the kernel is precomputed.
    pub fn matrix(&self, job: &Job<'_>) -> Result<Option<KernelMatrix<'static>>> {
        let bind = |examples| KernelMatrix::new(&self.kernel, examples, Precision::Double, job);
        self.examples.as_ref().map(bind).transpose()
    }

    /// The landmarks as columns of a precomputed matrix.
    pub fn columns(&self) -> Vec<u32> {
        self.rows.iter().map(|&row| row as u32).collect()
    }

    /// For each landmark in turn, every landmark's similarity to it. Only a precomputed kernel reads
    /// the source.
    pub fn gram(&self, source: Rows<'_>, job: &Job<'_>) -> Result<Vec<f64>> {
        check_budget(self.len(), self.len(), "the landmarks' Gram matrix", job)?;
        let all: Vec<usize> = (0..self.len()).collect();
        self.among(source, job, |matrix| matrix.block(&all, &all))
    }

    /// The theory's sizes are for a kernel that gives every row, unless it is empty, the length 1.
    pub(super) fn warn_unless_normalized(&mut self, source: Rows<'_>, job: &Job<'_>) -> Result<()> {
        let diagonal = self.among(source, job, |matrix| matrix.diagonal())?;
        if let Some(own) = diagonal.iter().find(|&&own| own != 0.0 && (own - 1.0).abs() > 1e-3) {
            let message = format!(
                "the sizes for a margin hold for a kernel with K(x, x) = 1, but a landmark has \
                 {own:.3e}; normalise the kernel, as in normalize(linear)"
            );
            self.warnings.push(Warning { kind: WarningKind::NotNormalized, message });
        }
        Ok(())
    }

    fn among<R>(
        &self,
        source: Rows<'_>,
        job: &Job<'_>,
        task: impl Fn(&Among<'_>) -> Result<R>,
    ) -> Result<R> {
        if let Some(matrix) = self.matrix(job)? {
            return task(&Among { matrix, rows: (0..self.len() as u32).collect(), job });
        }
        let mut result = None;
        source.matrix()?.read(&mut |&Chunk { examples, .. }| {
            self.kernel.check_training(examples)?;
            let all = Vec::from_iter(0..examples.len() as u32);
            let matrix = KernelMatrix::precomputed(&self.kernel, &all, examples, job)?;
            result = Some(task(&Among { matrix, rows: self.columns(), job })?);
            Ok(())
        })?;
        result.ok_or_else(|| Error::Data("the rows changed between two readings".into()))
    }
}
