//! What the solvers need of a matrix.

/// A matrix with a row for each example and a column for each weight.
pub trait Matrix {
    fn len(&self) -> usize;

    fn width(&self) -> usize;

    /// The mean number of values that an operation on a row touches.
    fn values_per_row(&self) -> f64;

    /// Visits a row's (column, value) entries in ascending order. Zeros may be left out.
    fn for_each(&self, row: usize, visit: impl FnMut(usize, f64));

    fn dot(&self, row: usize, weights: &[f64]) -> f64;

    /// Adds `factor` times a row to `totals`.
    fn add_to(&self, row: usize, factor: f64, totals: &mut [f64]);

    /// Adds factor × xxᵀ for each (row, factor) to the lower triangle of a row-major square.
    fn add_outer_products(&self, terms: &[(usize, f64)], square: &mut [f64]) {
        let (width, mut entries) = (self.width(), Vec::new());
        for &(row, factor) in terms {
            entries.clear();
            self.for_each(row, |column, value| entries.push((column, value)));
            for (at, &(column, value)) in entries.iter().enumerate() {
                let (line, scaled) = (&mut square[column * width..][..width], factor * value);
                entries[..=at].iter().for_each(|&(other, value)| line[other] += scaled * value);
            }
        }
    }

    fn squared_norm(&self, row: usize) -> f64 {
        let mut sum = 0.0;
        self.for_each(row, |_, value| sum += value * value);
        sum
    }

    /// Every row's inner product with `weights`.
    fn times(&self, weights: &[f64]) -> Vec<f64> {
        (0..self.len()).map(|row| self.dot(row, weights)).collect()
    }

    /// The sum of the rows, each times its factor.
    fn combine(&self, factors: &[f64]) -> Vec<f64> {
        let mut totals = vec![0.0; self.width()];
        for (row, &factor) in factors.iter().enumerate().filter(|term| *term.1 != 0.0) {
            self.add_to(row, factor, &mut totals);
        }
        totals
    }

    /// The work of reading every row twice.
    fn pass_cost(&self) -> f64 {
        2.0 * self.len() as f64 * (self.values_per_row() + 4.0)
    }
}
