//! From the decision functions' values to classes.

use mercer_kernels::matrix::Sums;

use super::{Description, Output, class_pairs};

/// Every decision function's value for a few rows.
pub struct Values<'v> {
    /// The values less the intercepts.
    pub sums: Sums<'v>,
    pub intercepts: &'v [f64],
}

impl Values<'_> {
    #[inline]
    fn of_function(&self, function: usize) -> impl Iterator<Item = f64> {
        let intercept = self.intercepts[function];
        self.sums.of_output(function).iter().map(move |sum| sum + intercept)
    }

    #[inline]
    pub fn of_row(&self, row: usize) -> impl Iterator<Item = f64> + Clone {
        self.sums.of_target(row).zip(self.intercepts).map(|(sum, intercept)| sum + intercept)
    }

    pub fn are_finite(&self) -> bool {
        (0..self.intercepts.len()).all(|function| {
            self.of_function(function).fold(true, |all, value| all & value.is_finite())
        })
    }
}

pub fn first_largest<T: PartialOrd>(values: impl Iterator<Item = T>) -> usize {
    values
        .enumerate()
        .reduce(|best, next| if next.1 > best.1 { next } else { best })
        .map_or(0, |best| best.0)
}

/// Writes each row's class, or `None` if the `errors` of the functions' values leave it in doubt.
pub fn classes(
    description: &Description,
    values: &Values<'_>,
    errors: Option<&[f64]>,
    out: &mut [Option<u32>],
) {
    let error = |function: usize| errors.map_or(0.0, |errors| errors[function]);
    let (classes, rows) = (description.classes.len(), values.sums.targets);
    if description.output == Output::OneAgainstRest {
        for (row, out) in out.iter_mut().enumerate() {
            let winner = first_largest(values.of_row(row));
            let least =
                values.of_row(row).nth(winner).map_or(f64::NAN, |value| value - error(winner));
            let mut others = values.of_row(row).enumerate().filter(|other| other.0 != winner);
            let clear =
                least.is_finite() && others.all(|(other, value)| value + error(other) <= least);
            *out = clear.then_some(winner as u32);
        }
        return;
    }
    // For each class and row, the pairs that it certainly loses and certainly wins.
    let (mut losses, mut wins) = (vec![0u32; classes * rows], vec![0u32; classes * rows]);
    for (function, (earlier, later)) in class_pairs(classes).enumerate() {
        let error = error(function);
        let mut tally = |winner: usize, loser: usize, sign: f64, least: f64| {
            let counts = wins[winner * rows..].iter_mut().zip(&mut losses[loser * rows..]);
            for (value, (wins, losses)) in values.of_function(function).zip(counts) {
                let certain = u32::from((sign * value >= least) & (sign * value <= f64::MAX));
                (*wins, *losses) = (*wins + certain, *losses + certain);
            }
        };
        tally(later, earlier, 1.0, error);
        tally(earlier, later, -1.0, error.next_up());
    }
    for (row, out) in out.iter_mut().enumerate() {
        let winner = first_largest(wins[row..].iter().step_by(rows));
        let most = |class: usize| classes as u32 - 1 - losses[class * rows + row];
        let beaten =
            |class: usize| most(class) + u32::from(class < winner) <= wins[winner * rows + row];
        *out = (0..classes).all(|class| class == winner || beaten(class)).then_some(winner as u32);
    }
}

/// Writes, row by row, 1 for each label that a row has and 0 for each that it lacks; or `None` if the
/// `errors` of the functions' values leave it in doubt.
pub fn labels(values: &Values<'_>, errors: Option<&[f64]>, out: &mut [Option<u32>]) {
    for (row, out) in out.chunks_mut(values.intercepts.len()).enumerate() {
        for (label, (out, value)) in out.iter_mut().zip(values.of_row(row)).enumerate() {
            let is_clear = errors.is_none_or(|errors| value.abs() > errors[label]);
            *out = (is_clear && value.is_finite()).then_some(u32::from(value > 0.0));
        }
    }
}

/// Each class's votes, plus a function of its summed values that is too small to overturn a vote.
pub fn class_scores(values: impl Iterator<Item = f64> + Clone, out: &mut [f64]) {
    let contests = class_pairs(out.len()).zip(values);
    out.fill(0.0);
    for ((earlier, later), value) in contests.clone() {
        out[earlier] -= value;
        out[later] += value;
    }
    for sum in out.iter_mut() {
        // Finite values may have an infinite sum.
        let bounded = sum.clamp(-1e300, 1e300);
        *sum = bounded / (3.0 * (bounded.abs() + 1.0));
    }
    contests.for_each(|((earlier, later), value)| {
        out[if value >= 0.0 { later } else { earlier }] += 1.0
    });
}
