//! Arithmetic on one row, however it is stored.

#[derive(Clone, Copy, Debug)]
pub enum Row<'a> {
    Dense(&'a [f64]),
    DenseSingle(&'a [f32]),
    Sparse(&'a [u32], &'a [f64]),
}

/// Σ term(aᵢ, bᵢ), in eight interleaved sums so that it vectorises.
#[inline(always)]
pub fn sum_pairs<A: Copy, B: Copy>(a: &[A], b: &[B], term: impl Fn(A, B) -> f64) -> f64 {
    let len = a.len().min(b.len());
    let ((a_blocks, a_rest), (b_blocks, b_rest)) =
        (a[..len].as_chunks::<8>(), b[..len].as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for lane in 0..8 {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum();
    let [a, b, c, d, e, f, g, h] = sums;
    ((a + e) + (c + g)) + ((b + f) + (d + h)) + rest
}

impl Row<'_> {
    /// Visits (column, value) in ascending order.
    #[inline]
    pub fn for_each_nonzero(self, mut visit: impl FnMut(u32, f64)) {
        // Finding a block's non-zeros first spares a mispredicted branch for each value.
        #[inline(always)]
        fn scan<T: Copy + Into<f64>>(values: &[T], mut visit: impl FnMut(u32, f64)) {
            for (block, values) in values.chunks(32).enumerate() {
                let flags =
                    values.iter().enumerate().map(|(i, &x)| u32::from(x.into() != 0.0) << i);
                let mut nonzero = flags.fold(0, |all, flag| all | flag);
                while nonzero != 0 {
                    let at = nonzero.trailing_zeros();
                    visit(block as u32 * 32 + at, values[at as usize].into());
                    nonzero &= nonzero - 1;
                }
            }
        }
        match self {
            Row::Dense(values) => scan(values, visit),
            Row::DenseSingle(values) => scan(values, visit),
            Row::Sparse(columns, values) => {
                let entries = columns.iter().zip(values).filter(|(_, value)| **value != 0.0);
                entries.for_each(|(&column, &value)| visit(column, value));
            }
        }
    }

    /// The (column, value) of each non-zero, in ascending order.
    pub fn entries(self) -> Vec<(u32, f64)> {
        let mut entries = Vec::new();
        self.for_each_nonzero(|column, value| entries.push((column, value)));
        entries
    }

    /// Σ term(value) over the non-zeros, in order, so that storage does not affect it.
    pub fn sum_nonzero(self, term: impl Fn(f64) -> f64) -> f64 {
        let mut sum = 0.0;
        self.for_each_nonzero(|_, value| sum += term(value));
        sum
    }

    /// The inner product with `weights`, taken as zero past their end.
    #[inline]
    pub fn dot(self, weights: &[f64]) -> f64 {
        match self {
            Row::Dense(values) => sum_pairs(values, weights, |x, w| x * w),
            Row::DenseSingle(values) => sum_pairs(values, weights, |x, w| f64::from(x) * w),
            Row::Sparse(columns, values) => {
                let weight = |column: u32| weights.get(column as usize).copied().unwrap_or(0.0);
                columns.iter().zip(values).map(|(&column, value)| value * weight(column)).sum()
            }
        }
    }

    /// The inner product with another row.
    #[inline]
    pub fn inner(self, other: Row<'_>) -> f64 {
        if let Row::Dense(weights) = other {
            return self.dot(weights);
        }
        let mut sum = 0.0;
        self.for_each_nonzero(|column, value| sum += value * other.get(column));
        sum
    }

    /// Adds `factor` times this row to `totals`, which is at least as wide.
    #[inline]
    pub fn add_to(self, factor: f64, totals: &mut [f64]) {
        match self {
            Row::Dense(values) => totals.iter_mut().zip(values).for_each(|(t, x)| *t += factor * x),
            Row::DenseSingle(values) => {
                totals.iter_mut().zip(values).for_each(|(t, &x)| *t += factor * f64::from(x));
            }
            Row::Sparse(columns, values) => {
                columns.iter().zip(values).for_each(|(&c, x)| totals[c as usize] += factor * x);
            }
        }
    }

    /// The value in a column; zero past the end.
    #[inline]
    pub fn get(self, column: u32) -> f64 {
        match self {
            Row::Dense(values) => values.get(column as usize).copied().unwrap_or(0.0),
            Row::DenseSingle(values) => {
                values.get(column as usize).map_or(0.0, |&value| value.into())
            }
            Row::Sparse(columns, values) => {
                columns.binary_search(&column).map_or(0.0, |at| values[at])
            }
        }
    }
}
