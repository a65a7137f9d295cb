//! Variables whose rows are equal.
//!
//! Copies with the same label differ only by name, so one variable with the sum of their bounds stands
//! for them all. Copies with opposite labels, *twins*, can move together at no cost, so one of the two
//! ends at its bound. Putting it there at once spares a climb that rounding makes slow at a large C.

use mercer_kernels::store::Submatrix;
use rustc_hash::FxHashMap;

use super::state::State;
use super::{Dual, Point, Variable};

/// A problem without its copies.
pub struct Merged {
    pub dual: Dual,
    /// (position in the merged problem, position in the whole one) of each row that has a copy.
    members: Vec<(usize, usize)>,
    /// Positions in the merged problem.
    twins: Vec<[usize; 2]>,
}

impl Merged {
    /// `None` if no two of the problem's rows are equal.
    pub fn new(whole: &Dual, matrix: &Submatrix<'_, f64>) -> Option<Self> {
        let first_copies = Some(matrix.matrix().first_copies()).filter(|all| !all.is_empty())?;
        let (len, has_pairs) = (whole.rows.len(), whole.variables.len() > whole.rows.len());
        let (mut kept, mut members, mut twins) = (Vec::with_capacity(len), Vec::new(), Vec::new());
        let (mut alike, mut equal) = (FxHashMap::default(), FxHashMap::default());
        for (position, &row) in whole.rows.iter().enumerate() {
            let mut place = kept.len();
            if let Some(first) = first_copies[matrix.examples()[row as usize] as usize] {
                let label = whole.variables[position].linear.to_bits();
                place = *alike.entry((first, label, position < whole.second_side)).or_insert(place);
                members.push((place, position));
                let other = *equal.entry(first).or_insert(place);
                if place == kept.len() && other != place && whole.second_side == len && !has_pairs {
                    twins.push([other, place]);
                }
            }
            kept.extend((place == kept.len()).then_some(position));
        }
        if kept.len() == len && twins.is_empty() {
            return None;
        }
        let numbers = (0..whole.variables.len())
            .step_by(len)
            .flat_map(|first| kept.iter().map(move |at| first + at));
        let mut dual = Dual {
            rows: kept.iter().map(|&position| whole.rows[position]).collect(),
            second_side: numbers.clone().filter(|&number| number < whole.second_side).count(),
            variables: numbers.map(|number| whole.variables[number]).collect(),
        };
        for &(place, position) in members.iter().filter(|member| kept[member.0] != member.1) {
            for (sum, copy) in dual.variables_at(place).zip(whole.variables_at(position)) {
                let (sum, Variable { lower, upper, start, .. }) =
                    (&mut dual.variables[sum], whole.variables[copy]);
                (sum.lower, sum.upper, sum.start) =
                    (sum.lower + lower, sum.upper + upper, sum.start + start);
            }
        }
        Some(Self { dual, members, twins })
    }

    /// A point of the whole problem, with each set's coefficients on its first row.
    pub fn gather(&self, whole: &Dual, point: &Point) -> Point {
        let mut point = point.clone();
        for &(place, position) in &self.members {
            let own = std::mem::take(&mut point.coefficients[whole.rows[position] as usize]);
            point.coefficients[self.dual.rows[place] as usize] += own;
        }
        point
    }

    /// Moves each pair of twins as far apart as it can go. No score changes.
    pub fn part_twins(&self, state: &mut State<'_>) {
        for &[mut raised, mut lowered] in &self.twins {
            let variables = &self.dual.variables;
            if variables[raised].linear < variables[lowered].linear {
                (raised, lowered) = (lowered, raised);
            }
            let (upper, lower) = (variables[raised].upper, variables[lowered].lower);
            let sum = state.values[raised] + state.values[lowered];
            state.set_value(raised, upper.min(sum - lower));
            state.set_value(lowered, lower.max(sum - upper));
        }
    }

    /// Turns a point of the merged problem into one of the whole. Copies are filled in order, so that
    /// at most one is free.
    pub fn spread(&self, whole: &Dual, point: &mut Point) {
        let range = |dual: &Dual, position| {
            let variables = dual.variables_at(position).map(|number| dual.variables[number]);
            variables.fold((0.0, 0.0), |(lower, upper), own| (lower + own.lower, upper + own.upper))
        };
        let sums =
            Vec::from_iter(self.dual.rows.iter().map(|&row| point.coefficients[row as usize]));
        let mut rests = sums.clone();
        for &(place, position) in &self.members {
            let ((lower, upper), (least, most)) =
                (range(whole, position), range(&self.dual, place));
            let own = match sums[place] {
                // Subtraction could leave the last copy a rounding short of its bound.
                sum if sum >= most => upper,
                sum if sum <= least => lower,
                _ => rests[place].clamp(lower, upper),
            };
            rests[place] -= own;
            let row = whole.rows[position] as usize;
            point.coefficients[row] = own;
            point.scores[row] = point.scores[self.dual.rows[place] as usize];
        }
    }
}
