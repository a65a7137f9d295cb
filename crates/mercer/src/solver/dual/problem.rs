//! The statement of one dual problem.

use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    /// Its coefficient p in the linear term.
    pub linear: f64,
    pub lower: f64,
    pub upper: f64,
    /// A feasible start, which fixes each side's sum.
    pub start: f64,
}

#[derive(Clone, Debug)]
pub struct Dual {
    /// The rows of the submatrix that take part. A row's place in this list is its *position*.
    pub rows: Vec<u32>,
    /// One for each position in turn, then in regression a second for each.
    pub variables: Vec<Variable>,
    /// The first variable of the second side; the number of variables if there is only one side.
    pub second_side: usize,
}

impl Dual {
    pub fn sides(&self) -> [Range<usize>; 2] {
        [0..self.second_side, self.second_side..self.variables.len()]
    }

    /// The position of a variable's row.
    #[inline]
    pub fn position(&self, variable: usize) -> usize {
        if variable < self.rows.len() { variable } else { variable - self.rows.len() }
    }

    /// The variables of the row at a position.
    #[inline]
    pub fn variables_at(&self, position: usize) -> impl Iterator<Item = usize> + use<> {
        (position..self.variables.len()).step_by(self.rows.len())
    }
}
