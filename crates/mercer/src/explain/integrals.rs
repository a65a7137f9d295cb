//! The integrals that give a [product term](super::product) its Shapley values.
//!
//! At each [node](super::quadrature), one pass forward and one back give every column the product of
//! the other columns' factors. Stored rows go side by side in lanes.

use super::quadrature::Rules;

pub const LANES: usize = 16;
/// Stored rows are skipped if none is more similar than this to any hybrid of two rows.
const NEGLIGIBLE: f64 = 1e-18;

pub type Lanes = [f64; LANES];

/// For the stored rows of one tile.
pub struct Integrals<'r> {
    rules: &'r Rules,
    /// Whether every factor is from 0 to 1.
    is_bounded: bool,
    /// The sums so far, for each live column.
    pub shares: Vec<Lanes>,
    /// The columns in which the two rows differ.
    differing: Vec<Differing>,
}

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Differing {
    /// c and a − c.
    start: Lanes,
    rise: Lanes,
    /// At one node, the product of all that comes before it.
    before: Lanes,
    integral: Lanes,
    at: usize,
}

impl<'r> Integrals<'r> {
    pub fn new(rules: &'r Rules, is_bounded: bool, live: usize) -> Self {
        let (shares, differing) = (vec![[0.0; LANES]; live], vec![Differing::default(); live]);
        Self { rules, is_bounded, shares, differing }
    }

    /// For two rows' cells. `common` is the factor of the columns that are not live.
    #[inline(always)]
    pub fn add(&mut self, factors: &[Lanes], mut common: Lanes, row: &[u32], other: &[u32]) {
        let (mut count, mut spread, mut largest) = (0, [0.0; LANES], [1.0; LANES]);
        for (at, (&own, &theirs)) in row.iter().zip(other).enumerate() {
            let (a, c) = (&factors[own as usize], &factors[theirs as usize]);
            if own == theirs {
                common = lanes(|lane| common[lane] * a[lane]);
                continue;
            }
            let column = &mut self.differing[count];
            (column.start, column.rise) = (*c, lanes(|lane| a[lane] - c[lane]));
            (column.integral, column.at) = ([0.0; LANES], at);
            spread = lanes(|lane| spread[lane] + column.rise[lane].abs());
            largest = lanes(|lane| largest[lane] * larger(a[lane], c[lane]));
            count += 1;
        }
        let most = |all: Lanes| all.into_iter().fold(0.0, larger);
        let is_far = most(lanes(|lane| largest[lane] * common[lane])) < NEGLIGIBLE;
        if count == 0 || (self.is_bounded && is_far) {
            return;
        }
        let spread = if self.is_bounded { most(spread) } else { f64::INFINITY };
        let differing = &mut self.differing[..count];
        for node in self.rules.nodes(count, spread) {
            let factor = |column: &Differing, lane: usize| {
                column.start[lane] + node.place * column.rise[lane]
            };
            let mut product = common;
            for column in differing.iter_mut() {
                column.before = product;
                product = lanes(|lane| product[lane] * factor(column, lane));
            }
            let mut after = [node.weight; LANES];
            for column in differing.iter_mut().rev() {
                column.integral =
                    lanes(|lane| column.integral[lane] + column.before[lane] * after[lane]);
                after = lanes(|lane| after[lane] * factor(column, lane));
            }
        }
        for column in differing.iter() {
            let shares = &mut self.shares[column.at];
            *shares = lanes(|lane| shares[lane] + column.rise[lane] * column.integral[lane]);
        }
    }
}

/// Unlike `f64::max`, this is one instruction.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// `std::array::from_fn` may not be inlined, and so not compiled for the CPU's level.
#[inline(always)]
fn lanes(value: impl Fn(usize) -> f64) -> Lanes {
    let mut lanes = [0.0; LANES];
    for (lane, slot) in lanes.iter_mut().enumerate() {
        *slot = value(lane);
    }
    lanes
}
