//! Whether two samples differ, and in which columns and rows.
//!
//! ```
//! use mercer::compare::{TwoSampleTest, Verdict};
//! use mercer::{Column, Examples, Runtime};
//!
//! let patients = |youngest: usize| {
//!     let ages = Vec::from_iter((0..60).map(|row| (youngest + row * 7 % 30) as f64));
//!     let wards = (0..60).map(|row| ["east", "west"][row % 2]);
//!     Examples::table([("ward", Column::strings(wards)?), ("age", Column::numbers(ages)?)])
//! };
//! let found = TwoSampleTest::new().run(&patients(20)?, &patients(35)?, &Runtime::default())?;
//! assert_eq!(found.verdict(0.05), Verdict::Differ);
//! assert_eq!(found.columns[0].name, "age");
//! # Ok::<(), mercer::Error>(())
//! ```
//!
//! If the rows of both samples are independent draws from one distribution, every split of the pooled
//! rows into samples of those sizes is as likely as the given one. A p-value is the share of random
//! splits that look at least as different. That is exact so long as the similarity does not depend on
//! the split, so scales, categories and bandwidths are all learned from the pool.

mod bandwidth;
mod columns;
mod conditions;
mod discrepancy;
mod fate;
mod given;
mod matching;
mod outcome;
mod pool;
mod precision;
mod similarity;
mod splits;

use std::time::Duration;

use mercer_kernels::matrix::Precision;
use mercer_kernels::{Job, KernelMatrix};

use crate::{ColumnKind, Error, Examples, Kernel, Result, Runtime, Scaling};
use discrepancy::Discrepancy;
use given::Given;
pub use outcome::{ColumnDifference, Comparison, Sample, Verdict};
use pool::{Drawn, Pool};
use splits::Splits;

const MOST_PERMUTATIONS: usize = 1_000_000;
/// Of each sample. Time grows with the square of the rows, and these take seconds.
const USUAL_ROWS: usize = 5000;
const USUAL_COSTLY_ROWS: usize = 1000;

/// The kernel two-sample test: the unbiased squared maximum mean discrepancy (MMD²), with a
/// permutation p-value.
#[derive(Clone, Debug)]
pub struct TwoSampleTest {
    kernel: Kernel,
    permutations: usize,
    max_rows: Option<usize>,
    scaling: Option<Scaling>,
    names: [String; 2],
}

impl Default for TwoSampleTest {
    fn default() -> Self {
        Self {
            kernel: Kernel::default(),
            permutations: 999,
            max_rows: None,
            scaling: None,
            names: ["A".into(), "B".into()],
        }
    }
}

impl TwoSampleTest {
    /// With the kernel `rbf` and 999 permutations.
    pub fn new() -> Self {
        Self::default()
    }

    /// An omitted `gamma` of a distance is 1 ÷ the median distance among the pooled rows. Plain `rbf`
    /// gains a term for each column of text or series.
    ///
    /// For a precomputed kernel, each sample has a column for every row of the first and then of the
    /// second.
    pub fn kernel(self, kernel: Kernel) -> Self {
        Self { kernel, ..self }
    }

    /// The number of random splits. The least p-value is 1 ÷ (1 + this).
    pub fn permutations(self, permutations: usize) -> Self {
        Self { permutations, ..self }
    }

    /// Of a larger sample, this many rows are drawn by the runtime's seed. The default is 5,000, or
    /// 1,000 for an alignment or the caller's own similarity.
    pub fn max_rows(self, rows: usize) -> Self {
        Self { max_rows: Some(rows), ..self }
    }

    /// By default only a table's numbers are scaled, and only if the kernel omits `gamma`.
    pub fn scale(self, scaling: Scaling) -> Self {
        Self { scaling: Some(scaling), ..self }
    }

    /// What messages call the samples, in place of A and B.
    pub fn names(self, first: impl Into<String>, second: impl Into<String>) -> Self {
        Self { names: [first.into(), second.into()], ..self }
    }

    /// Compares two samples, each of at least two rows. Tables' columns are matched by name.
    pub fn run<'a>(
        &self,
        first: &Examples<'a>,
        second: &Examples<'a>,
        runtime: &Runtime,
    ) -> Result<Comparison> {
        let samples = [first, second];
        self.check(samples)?;
        let most = self.max_rows.unwrap_or_else(|| self.usual_rows(samples));
        let len = (first.len().min(most) + second.len().min(most)) as f64;
        let work = len * len * self.permutations as f64 / 16.0 + self.kernel.work(first, len * len);
        Job::run(runtime, work, |job| {
            let drawn = Drawn::new(samples, &self.names, most, job.seed());
            let compare = |job: &Job<'_>| match self.kernel.is_precomputed() {
                true => self.compare_given(&drawn, job),
                false => self.compare_rows(&drawn, job),
            };
            job.within_time_limit(Duration::ZERO, compare)?.ok_or(Error::TimeLimit)
        })
    }

    fn check(&self, samples: [&Examples<'_>; 2]) -> Result<()> {
        if !(1..=MOST_PERMUTATIONS).contains(&self.permutations) {
            let expected = format!("from 1 to {MOST_PERMUTATIONS}");
            return Err(Error::parameter("permutations", self.permutations, expected));
        } else if let Some(rows @ ..2) = self.max_rows {
            return Err(Error::parameter("max_rows", rows, "at least 2"));
        } else if self.scaling == Some(Scaling::Learned) {
            let problem = "a learned scaling needs labels, and a two-sample test has none";
            return Err(Error::Data(problem.into()));
        }
        match samples.iter().zip(&self.names).find(|(sample, _)| sample.len() < 2) {
            Some((sample, name)) if sample.is_empty() => {
                Err(Error::Data(format!("{name} has no rows")))
            }
            Some((_, name)) => Err(Error::Data(format!(
                "{name} has one row, and a two-sample test needs at least 2; to judge a single row, \
                 train a one-class SVM on the others"
            ))),
            None => Ok(()),
        }
    }

    fn usual_rows(&self, samples: [&Examples<'_>; 2]) -> usize {
        let is_costly = |sample: &&Examples<'_>| {
            let has_series = sample.as_table().is_some_and(|table| table.has(ColumnKind::Series));
            self.kernel.is_costly(sample) || (has_series && self.kernel == Kernel::default())
        };
        if samples.iter().any(is_costly) { USUAL_COSTLY_ROWS } else { USUAL_ROWS }
    }

    fn compare_rows(&self, drawn: &Drawn<'_, '_>, job: &Job<'_>) -> Result<Comparison> {
        let pool = Pool::new(drawn, &self.kernel, job)?;
        let locate = |error| drawn.locate(&pool.members, error);
        let (kernel, rows) = similarity::learn(&pool, self.scaling, job).map_err(locate)?;
        let matrix = KernelMatrix::new(&kernel, &rows, Precision::Double, job)?;
        let splits = Splits::draw(&pool.members, self.permutations, job)?;
        let block = |rows: &[u32], columns: &[u32], job: &Job<'_>| matrix.block(rows, columns, job);
        let discrepancy = Discrepancy::measure(&block, &splits, job).map_err(locate)?;

        let mut found = Comparison::new(kernel, &discrepancy, drawn, &pool.members);
        found.columns = columns::differences(&pool.rows, &splits, job)?;
        found.left_out = pool.remarks.left_out;
        found.warnings.extend(pool.remarks.warnings);
        Ok(found)
    }

    fn compare_given(&self, drawn: &Drawn<'_, '_>, job: &Job<'_>) -> Result<Comparison> {
        let kernel = given::settled(&self.kernel, drawn, job)?;
        let given = Given::new(&kernel, drawn, job)?;
        let splits = Splits::draw(&given.members, self.permutations, job)?;
        let block = |rows: &[u32], columns: &[u32], job: &Job<'_>| given.block(rows, columns, job);
        let discrepancy = Discrepancy::measure(&block, &splits, job)?;
        Ok(Comparison::new(kernel, &discrepancy, drawn, &given.members))
    }
}
