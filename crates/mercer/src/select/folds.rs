//! Dividing rows into folds.

use std::collections::BTreeMap;

use mercer_kernels::{Job, lottery};

use crate::budget::over_budget;
use crate::labels::Target;
use crate::sorting::SortByRank;
use crate::{Error, Labels, Result};

/// Each split lists every row. More splits than this are refused if the lists exceed the budget.
const FEW_SPLITS: usize = 100;

/// How rows are held out. Those of weight 0 take no part.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Folds {
    /// This many, at random, each with its share of every class or of every range of values.
    Stratified(usize),
    /// This many, with all the rows of a group in one.
    Grouped {
        /// The number of folds.
        count: usize,
        /// Each row's group.
        groups: Vec<u64>,
    },
    /// A number for each row: the rows that share one are held out together.
    Numbered(Vec<u64>),
    /// Splits of your own, which may overlap or leave rows out.
    Given(Vec<Split>),
}

/// The rows to train on and to test on, counted from 0. A row that is listed twice counts twice.
#[derive(Clone, Debug)]
pub struct Split {
    /// The rows to fit.
    pub train: Vec<usize>,
    /// The rows to score.
    pub test: Vec<usize>,
}

impl Folds {
    /// For a search, in which each fold is scored alone.
    pub(crate) fn splits(&self, labels: &Labels, job: &Job<'_>) -> Result<Vec<Split>> {
        let rows = labels.rows_with_weight();
        match self {
            Self::Given(splits) => {
                return check_given(splits, labels.len()).map(|()| splits.clone());
            }
            &Self::Stratified(count @ 2..) => check_sizes(labels, &rows, count)?,
            _ => {}
        }
        let folds = self.partition(labels, job.seed())?;
        let bytes = (size_of::<usize>() * rows.len()) as f64 * folds.len() as f64;
        if folds.len() > FEW_SPLITS && bytes > job.memory() as f64 {
            let what = format!("a search on {} folds", folds.len());
            return Err(over_budget(&what, bytes, job.memory(), "fewer folds"));
        }
        let split = |test: Vec<usize>| {
            let train =
                rows.iter().copied().filter(|row| test.binary_search(row).is_err()).collect();
            Split { train, test }
        };
        Ok(folds.into_iter().map(split).collect())
    }

    /// The rows of each fold, in order. Each row that has weight is in one, and none is empty.
    pub(crate) fn partition(&self, labels: &Labels, seed: u64) -> Result<Vec<Vec<usize>>> {
        let refuse = |problem: String| Err(Error::Data(problem));
        let rows = labels.rows_with_weight();
        let mut folds = match self {
            Self::Given(_) => return refuse("splits of your own are for a search".into()),
            Self::Stratified(count @ (0 | 1)) | Self::Grouped { count: count @ (0 | 1), .. } => {
                return Err(Error::parameter("the number of folds", count, "at least 2"));
            }
            &Self::Stratified(count) if count > rows.len() => {
                return refuse(format!("{} rows are too few for {count} folds", rows.len()));
            }
            &Self::Stratified(count) => deal(labels, rows, count, seed),
            Self::Grouped { count, groups } => gather(by_number(labels, groups)?, *count, seed)?,
            Self::Numbered(numbers) => by_number(labels, numbers)?,
        };
        if folds.len() < 2 {
            return refuse("every row is in the same fold, so none is left to train on".into());
        }
        folds.iter_mut().for_each(|fold| fold.sort_unstable());
        Ok(folds)
    }
}

/// The rows that share each number.
fn by_number(labels: &Labels, numbers: &[u64]) -> Result<Vec<Vec<usize>>> {
    let (count, rows) = (numbers.len(), labels.len());
    if count != rows {
        return Err(Error::Data(format!("there are {count} groups or folds for {rows} rows")));
    }
    let mut groups = BTreeMap::<u64, Vec<usize>>::new();
    for row in labels.rows_with_weight() {
        groups.entry(numbers[row]).or_default().push(row);
    }
    Ok(groups.into_values().collect())
}

pub(super) fn check_given(splits: &[Split], rows: usize) -> Result<()> {
    let is_sound = |rows_of: &[usize]| !rows_of.is_empty() && rows_of.iter().all(|&row| row < rows);
    match splits.iter().position(|split| !is_sound(&split.train) || !is_sound(&split.test)) {
        Some(at) => {
            Err(Error::Data(format!("split {at} has an empty side, or a row past the {rows} rows")))
        }
        None if splits.is_empty() => Err(Error::Data("there are no splits".into())),
        None => Ok(()),
    }
}

fn check_sizes(labels: &Labels, rows: &[usize], folds: usize) -> Result<()> {
    let Target::Classes { names, of_row } = &labels.target else {
        let count = rows.len();
        let problem = format!("{count} rows are too few for {folds} folds, which need two each");
        return (count / 2 >= folds).then_some(()).ok_or(Error::Data(problem));
    };
    let mut counts = vec![0; names.len()];
    rows.iter().for_each(|&row| counts[of_row[row] as usize] += 1);
    match counts.into_iter().zip(names).filter(|class| class.0 > 0).min_by_key(|class| class.0) {
        Some((count, name)) if count < folds => Err(Error::Data(format!(
            "the class {name} has only {count} rows, fewer than the {folds} folds; use fewer folds, \
             or leave the class out"
        ))),
        _ => Ok(()),
    }
}

/// Deals the rows round, in the order of their labels and otherwise at random.
pub fn deal(labels: &Labels, mut rows: Vec<usize>, hands: usize, seed: u64) -> Vec<Vec<usize>> {
    let lot = |row: &usize| lottery::lot(seed, *row);
    rows.sort_by_rank(lot);
    match &labels.target {
        Target::Classes { of_row, .. } => rows.sort_by_rank(|&row| of_row[row]),
        Target::Sets { of_row, .. } => {
            // By their rarest label first, so that each hand has its share of those.
            let totals = labels.label_totals();
            let weight = |label: &&u32| totals[**label as usize][1];
            let rarest =
                |row: usize| of_row[row].iter().min_by(|a, b| weight(a).total_cmp(&weight(b)));
            rows.sort_by_cached_key(|&row| (rarest(row), &of_row[row]));
        }
        Target::Values(values) => {
            rows.sort_by_rank(|&row| values[row]);
            rows.chunks_mut(hands).for_each(|round| round.sort_by_rank(lot));
        }
        Target::Several { .. } | Target::None(_) => {}
    }
    (0..hands).map(|hand| rows.iter().skip(hand).step_by(hands).copied().collect()).collect()
}

/// Gives each group, the largest first, to the fold that has the fewest rows.
fn gather(mut groups: Vec<Vec<usize>>, count: usize, seed: u64) -> Result<Vec<Vec<usize>>> {
    if groups.len() < count {
        return Err(Error::Data(format!("{} groups are too few for {count} folds", groups.len())));
    }
    groups.sort_by_key(|rows| (std::cmp::Reverse(rows.len()), lottery::lot(seed, rows[0])));
    let mut folds = vec![Vec::new(); count];
    for rows in groups {
        if let Some(smallest) = folds.iter_mut().min_by_key(|fold| fold.len()) {
            smallest.extend(rows);
        }
    }
    Ok(folds)
}
