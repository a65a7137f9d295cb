//! Which columns differ.
//!
//! Under a random split, the number of a sample's rows that meet a condition is hypergeometric. A count
//! scores the logarithm of how much less likely it is than the likeliest, which puts conditions of all
//! kinds and sizes on one scale. A column scores as its best condition. Its p-value is the share of the
//! splits in which *any* column scores as much: the single-step maximum adjustment.
//!
//! Many categories can each change by too little to show. So the sum of their scores competes too, put on
//! that scale as a normal variable with the mean and spread that it has over the splits.

use std::sync::{Mutex, PoisonError};

use mercer_kernels::Job;
use mercer_kernels::vectors::Vectors;

use super::ColumnDifference;
use super::conditions::{self, Chain, Condition, Quantity};
use super::splits::{LANES, Splits, count_marked};
use crate::sorting::SortByRank;
use crate::{Examples, Result};

/// Scores closer than this are tied, but for rounding.
const ROUNDING: f64 = 1e-7;
/// A sum over fewer categories is far from normal.
const MANY_CATEGORIES: usize = 10;
/// It counts only from this many deviations, since by chance some categories always lean each way.
const CLEAR_DEVIATIONS: f64 = 3.0;

/// A column's best condition, on the given split.
struct Finding {
    score: f64,
    condition: Condition,
    /// The rows of each sample that meet it.
    counts: [usize; 2],
}

/// The best score of any column, under each split.
struct MaxStatistic<'s> {
    splits: &'s Splits,
    /// ln k!, up to the number of rows.
    log_factorials: Vec<f64>,
    /// Each split's best score so far.
    best: Mutex<Vec<f64>>,
}

/// Those of the columns that vary, the clearest difference first.
pub fn differences(
    rows: &Examples<'_>,
    splits: &Splits,
    job: &Job<'_>,
) -> Result<Vec<ColumnDifference>> {
    let maximum = MaxStatistic::new(splits);
    let findings = match rows.as_table() {
        Some(table) => job.map((0..).zip(table.columns()), |(at, column)| {
            Ok((at, maximum.enter(&conditions::of_column(column), job)?))
        })?,
        None => maximum.enter_numbers(rows.vectors()?, job)?,
    };
    let mut findings =
        Vec::from_iter(findings.into_iter().filter_map(|(at, found)| Some((at, found?))));
    findings.sort_by_rank(|entry| -entry.1.score);

    let mut best = maximum.best.into_inner().unwrap_or_else(PoisonError::into_inner);
    let random = &mut best[1..=splits.permutations];
    random.sort_unstable_by(|a, b| b.total_cmp(a));
    let describe = |(at, Finding { score, condition, counts }): (u32, Finding)| {
        let name = rows.column_names().get(at as usize);
        let as_large = random.partition_point(|&other| other >= score - ROUNDING);
        ColumnDifference {
            name: name.cloned().unwrap_or_else(|| format!("column{at}")),
            condition: condition.to_string(),
            shares: [0, 1].map(|side| counts[side] as f64 / splits.sizes[side] as f64),
            p_value: (1 + as_large) as f64 / (1 + random.len()) as f64,
            feature: name.is_none().then_some(at),
        }
    };
    Ok(findings.into_iter().map(describe).collect())
}

impl<'s> MaxStatistic<'s> {
    fn new(splits: &'s Splits) -> Self {
        let mut log_factorials = vec![0.0];
        for number in 1..=splits.rows() {
            log_factorials.push(log_factorials[number - 1] + (number as f64).ln());
        }
        Self { splits, log_factorials, best: vec![0.0; splits.strips.len() * LANES].into() }
    }

    fn enter_numbers(
        &self,
        vectors: &Vectors<'_>,
        job: &Job<'_>,
    ) -> Result<Vec<(u32, Option<Finding>)>> {
        let rows = || (0..vectors.len()).map(|row| vectors.row(row));
        if !vectors.is_sparse() {
            return job.map(0..vectors.width() as u32, |at| {
                let chains = conditions::of_values(rows().map(|row| row.get(at)), Quantity::Number);
                Ok((at, self.enter(&chains, job)?))
            });
        }
        let mut entries = Vec::new();
        for (number, row) in (0..).zip(rows()) {
            row.for_each_nonzero(|column, value| entries.push((column, (value, number))));
        }
        entries.sort_unstable_by_key(|entry| entry.0);
        job.map(entries.chunk_by(|a, b| a.0 == b.0), |column| {
            let nonzero = column.iter().map(|entry| entry.1).collect();
            Ok((column[0].0, self.enter(&conditions::of_sparse(nonzero, vectors.len()), job)?))
        })
    }

    /// Scores a column on every split. `None` if no condition tells any rows apart.
    fn enter(&self, chains: &[Chain], job: &Job<'_>) -> Result<Option<Finding>> {
        let Splits { strips, marked, .. } = self.splits;
        let mut best = vec![0f64; strips.len() * LANES];
        let mut finding: Option<Finding> = None;
        let (mut totals, mut categories) = (vec![0.0; best.len()], Vec::new());
        for chain in chains {
            job.check()?;
            let mut counts = vec![[0; LANES]; strips.len()];
            let mut counted = 0;
            for &(size, ref condition) in &chain.conditions {
                if size == 0 || size == self.splits.rows() {
                    continue;
                }
                for (words, counts) in strips.iter().zip(&mut counts) {
                    count_marked(words, &chain.rows[counted..size], counts);
                }
                counted = size;
                let score_of = self.scorer(size);
                for (best, &count) in best.iter_mut().zip(counts.as_flattened()) {
                    *best = best.max(score_of(count as usize));
                }
                let count = counts[0][0] as usize;
                let own = [0, 1].map(|side| if side == *marked { count } else { size - count });
                let score = score_of(count);
                if finding.as_ref().is_none_or(|earlier| score > earlier.score + ROUNDING) {
                    finding = Some(Finding { score, condition: condition.clone(), counts: own });
                }
                if let Condition::Is(_) = condition {
                    categories.push((own, condition));
                    for (total, &count) in totals.iter_mut().zip(counts.as_flattened()) {
                        *total += score_of(count as usize);
                    }
                }
            }
        }
        if categories.len() >= MANY_CATEGORIES {
            let scores = normal_scores(&totals[..=self.splits.permutations]);
            best.iter_mut().zip(&scores).for_each(|(best, score)| *best = best.max(*score));
            if finding.as_ref().is_some_and(|earlier| scores[0] > earlier.score + ROUNDING) {
                finding = Some(self.gained_categories(categories, scores[0]));
            }
        }
        let mut overall = self.best.lock().unwrap_or_else(PoisonError::into_inner);
        overall.iter_mut().zip(best).for_each(|(overall, own)| *overall = overall.max(own));
        Ok(finding)
    }

    /// Those that have a larger share of the second sample than of the first, given each one's counts.
    fn gained_categories(
        &self,
        mut categories: Vec<([usize; 2], &Condition)>,
        score: f64,
    ) -> Finding {
        let sizes = self.splits.sizes;
        categories.retain(|(counts, _)| counts[1] * sizes[0] > counts[0] * sizes[1]);
        let counts = [0, 1].map(|side| categories.iter().map(|(counts, _)| counts[side]).sum());
        let condition = match categories[..] {
            [(_, only)] => only.clone(),
            _ => Condition::IsAmong(categories.len()),
        };
        Finding { score, condition, counts }
    }

    /// The score of each count of marked rows among the `size` that meet a condition.
    fn scorer(&self, size: usize) -> impl Fn(usize) -> f64 + '_ {
        let (len, marked) = (self.splits.rows(), self.splits.sizes[self.splits.marked]);
        let logs = &self.log_factorials;
        let surprise = move |count: usize| {
            let (unmarked, others) = (size - count, marked - count);
            logs[count] + logs[unmarked] + logs[others] + logs[len - size - others]
        };
        let least = surprise((size + 1) * (marked + 1) / (len + 2));
        move |count| surprise(count) - least
    }
}

/// Half the square of each total's deviations above their mean, or 0 if those are not clear.
fn normal_scores(totals: &[f64]) -> Vec<f64> {
    let len = totals.len() as f64;
    let mean = totals.iter().sum::<f64>() / len;
    let spread = (totals.iter().map(|total| (total - mean).powi(2)).sum::<f64>() / len).sqrt();
    let score = |total: &f64| match (total - mean) / spread.max(ROUNDING) {
        deviations @ CLEAR_DEVIATIONS.. => deviations * deviations / 2.0,
        _ => 0.0,
    };
    totals.iter().map(score).collect()
}
