//! How a column acts: its Shapley values, against what the rows hold in it.

use std::collections::BTreeMap;

use super::trend::{Bin, bins};
use crate::explain::{Cell, Explanation};
use crate::sorting::SortByRank;

/// Of several outputs, those that the column moves most.
const MOST_OUTPUTS: usize = 3;
/// So few different numbers are shown as categories.
const FEW_NUMBERS: usize = 8;
const MOST_LEVELS: usize = 10;

/// What one column adds to some outputs.
pub struct Effect {
    /// Its place in the explanation.
    pub column: usize,
    /// In ascending order.
    pub outputs: Vec<usize>,
    /// By the kind of its cells.
    pub shape: Shape,
}

/// How a column's values depend on its cells.
pub enum Shape {
    /// Of numbers or dates.
    Curve {
        /// For each output, each row's number and value.
        points: Vec<Vec<(f64, f64)>>,
        /// For each output, the means of its points.
        trends: Vec<Vec<Bin>>,
        /// The numbers are seconds since 1970.
        are_dates: bool,
        /// The rows that have no number.
        missing: Option<Level>,
    },
    /// Of categories, or a few numbers.
    Levels {
        /// The commonest.
        levels: Vec<Level>,
        /// How many there are besides.
        others: usize,
    },
    /// Of texts that seldom repeat: those that raise the one output most, then those that lower it.
    Extremes(Vec<Level>),
}

/// Rows that hold the same cell.
pub struct Level {
    /// The first of them.
    pub row: usize,
    /// How many they are.
    pub rows: usize,
    /// For each output, the mean of their values.
    pub means: Vec<f64>,
}

impl Effect {
    /// `None` where there is nothing to compare: the cells are series, or all alike.
    pub(super) fn new(explanation: &Explanation, column: usize) -> Option<Self> {
        let rows = explanation.rows();
        let cells = Vec::from_iter((0..rows).map(|row| explanation.cell(row, column)));
        if cells.iter().any(|cell| matches!(cell, Cell::Series(_))) {
            return None;
        }
        let mut groups = BTreeMap::<Option<String>, Vec<usize>>::new();
        for (row, cell) in cells.iter().enumerate() {
            let key = (!matches!(cell, Cell::Missing)).then(|| cell.to_string());
            groups.entry(key).or_default().push(row);
        }
        if groups.len() < 2 {
            return None;
        }
        let are_texts = cells.iter().any(|cell| matches!(cell, Cell::Text(_)));
        let is_free_text = are_texts && groups.len() > MOST_LEVELS.max(rows / 2);
        let outputs = most_moved(explanation, column, if is_free_text { 1 } else { MOST_OUTPUTS });
        let value = |row: usize, output: usize| explanation.value(row, column, output);
        let level = |rows: &Vec<usize>| {
            let sum = |output| rows.iter().map(|&row| value(row, output)).sum::<f64>();
            let means = outputs.iter().map(|&output| sum(output) / rows.len() as f64).collect();
            Level { row: rows[0], rows: rows.len(), means }
        };
        let shape = if is_free_text {
            extremes(groups.values().map(level).collect())
        } else if are_texts || groups.keys().flatten().count() <= FEW_NUMBERS {
            commonest(groups.values().map(level).collect(), &cells)
        } else {
            let of_output = |&output: &usize| {
                let point = |row: usize| Some((number(cells[row])?, value(row, output)));
                Vec::from_iter((0..rows).filter_map(point))
            };
            let points = Vec::from_iter(outputs.iter().map(of_output));
            Shape::Curve {
                trends: points.iter().map(|points| bins(points.clone(), false)).collect(),
                points,
                are_dates: cells.iter().any(|cell| matches!(cell, Cell::Date(_))),
                missing: groups.get(&None).map(level),
            }
        };
        Some(Self { column, outputs, shape })
    }
}

fn number(cell: Cell<'_>) -> Option<f64> {
    match cell {
        Cell::Number(number) | Cell::Date(number) => Some(number),
        _ => None,
    }
}

fn most_moved(explanation: &Explanation, column: usize, count: usize) -> Vec<usize> {
    let size = |output: usize| -> f64 {
        (0..explanation.rows()).map(|row| explanation.value(row, column, output).abs()).sum()
    };
    let sizes = Vec::from_iter((0..explanation.output_names().len()).map(size));
    let mut outputs = Vec::from_iter(0..sizes.len());
    outputs.sort_by_rank(|&at| -sizes[at]);
    outputs.truncate(count);
    outputs.sort_unstable();
    outputs
}

fn by_value(levels: &mut [Level]) {
    levels.sort_by_rank(|entry| -entry.means[0]);
}

fn extremes(mut levels: Vec<Level>) -> Shape {
    by_value(&mut levels);
    levels.drain(MOST_LEVELS / 2..levels.len() - MOST_LEVELS / 2);
    Shape::Extremes(levels)
}

/// Numbers come in their own order, and categories by what they add.
fn commonest(mut levels: Vec<Level>, cells: &[Cell<'_>]) -> Shape {
    let others = levels.len().saturating_sub(MOST_LEVELS);
    levels.sort_by_rank(|level| std::cmp::Reverse(level.rows));
    levels.truncate(MOST_LEVELS);
    by_value(&mut levels);
    let place = |level: &Level| number(cells[level.row]).unwrap_or(f64::INFINITY);
    levels.sort_by_rank(place);
    Shape::Levels { levels, others }
}
