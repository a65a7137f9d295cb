//! Shapley values of any function of a row, from its worth on coalitions of columns.
//!
//! Each background row makes a game of its own, among the columns in which it differs from the row.
//! With few of those, every coalition is tried. Otherwise the columns join in random orders, and
//! each is credited with the change that it makes, so that the credits always add up. An order is
//! paired with its reverse, which is exact for whatever two columns do together.
//! The spread among the pairs gives the standard error.

use mercer_kernels::Job;
use mercer_kernels::lottery;

use super::hybrids::Pair;
use super::shares::{Problem, Shares, means};
use crate::linalg::add_scaled;
use crate::{Examples, Result};

/// Every coalition is tried if that takes at most this many kernel values for a row.
const AFFORDABLE: f64 = (1 << 25) as f64;
/// Making a hybrid costs about as much as this many kernel values.
const HYBRID_COST: usize = 64;
/// A caller's own kernel may take about this many times as long.
const OWN_KERNEL_COST: usize = 32;
const MOST_ENUMERATED: usize = 16;
/// The most values in the hybrids that exist at once, on one thread.
const MOST_VALUES: usize = 1 << 17;
/// The most pairs of rows whose results are held at once.
const PAIRS_AT_A_TIME: usize = 256;
/// The most pairs of orders whose worths are held at once.
const ORDERS_AT_A_TIME: usize = 16;

/// Gives each output for each row, as the kernel sees them.
pub type Worth<'w> = &'w (dyn Fn(&Examples<'_>, &Job<'_>) -> Result<Vec<f64>> + Sync);

pub struct Game<'g> {
    /// For each column, whether the worth depends on it.
    pub players: &'g [bool],
    pub worth: Worth<'g>,
}

/// What one background row adds, for each of its players and each output.
#[derive(Default)]
struct Outcome {
    players: Vec<u32>,
    values: Vec<f64>,
    /// Empty if the values are exact.
    variances: Vec<f64>,
}

impl Game<'_> {
    pub fn add(&self, problem: &Problem<'_>, shares: &mut Shares, job: &Job<'_>) -> Result<()> {
        let Problem { columns, rows, others, .. } = problem;
        let outputs = shares.outputs;
        if let [only] = self.columns()[..] {
            let base = means(&(self.worth)(&columns.prepared(others)?, job)?, outputs);
            shares.add_differences(only, &(self.worth)(&columns.prepared(rows)?, job)?, &base);
            return Ok(());
        }
        let (pairs, weight) = (rows.len() * others.len(), 1.0 / others.len() as f64);
        for first in (0..pairs).step_by(PAIRS_AT_A_TIME) {
            let outcomes = job.map(first..pairs.min(first + PAIRS_AT_A_TIME), |at| {
                let pair = Pair::new(problem, at / others.len(), at % others.len())?;
                let mut players = pair.differing();
                players.retain(|&column| self.players[column as usize]);
                PairGame { game: self, problem, pair, players, outputs }.play(&job.serial())
            })?;
            for (at, Outcome { players, values, variances }) in (first..).zip(outcomes) {
                let row = at / others.len();
                for (&column, values) in players.iter().zip(values.chunks(outputs)) {
                    add_scaled(shares.values(row, column), weight, values);
                }
                for (&column, variances) in players.iter().zip(variances.chunks(outputs)) {
                    add_scaled(shares.variances(row, column), weight * weight, variances);
                }
            }
        }
        Ok(())
    }

    fn columns(&self) -> Vec<u32> {
        (0..self.players.len() as u32).filter(|&column| self.players[column as usize]).collect()
    }
}

/// The game of one row against one background row.
struct PairGame<'r> {
    game: &'r Game<'r>,
    problem: &'r Problem<'r>,
    pair: Pair<'r>,
    players: Vec<u32>,
    outputs: usize,
}

impl PairGame<'_> {
    fn play(self, job: &Job<'_>) -> Result<Outcome> {
        let (count, others) = (self.players.len(), self.problem.others.len());
        if count == 0 {
            return Ok(Outcome::default());
        }
        // A spread needs two pairs.
        let pairs = self.problem.permutations.div_ceil(2 * others).max(2);
        let columns = self.problem.columns;
        let per_value = if columns.own_kernel.is_some() { OWN_KERNEL_COST } else { 1 };
        let cost = others * (per_value * columns.model.support().len() + HYBRID_COST);
        let affordable = (AFFORDABLE / cost as f64).max((2 * pairs * count) as f64);
        let (values, variances) = match count {
            ..=MOST_ENUMERATED if f64::from(1 << count) <= affordable => {
                (self.enumerate(job)?, Vec::new())
            }
            _ => self.sample(pairs, job)?,
        };
        Ok(Outcome { players: self.players, values, variances })
    }

    /// The outputs of `count` coalitions. `has(coalition, player)` says who is in them. Those of the
    /// first are subtracted, so that a huge intercept costs no digits.
    fn worths(
        &self,
        count: usize,
        has: impl Fn(usize, usize) -> bool,
        job: &Job<'_>,
    ) -> Result<Vec<f64>> {
        let at_a_time = (MOST_VALUES / self.pair.size().max(1)).clamp(32, 1024);
        let mut worths = Vec::with_capacity(count * self.outputs);
        for first in (0..count).step_by(at_a_time) {
            job.check()?;
            let takes = |nth: usize, column: u32| {
                self.players.binary_search(&column).is_ok_and(|player| has(first + nth, player))
            };
            let hybrids = self.pair.hybrids(at_a_time.min(count - first), &takes)?;
            worths.extend((self.game.worth)(&self.problem.columns.prepared(&hybrids)?, job)?);
        }
        let empty = worths[..self.outputs].to_vec();
        worths.chunks_mut(self.outputs).for_each(|worth| add_scaled(worth, -1.0, &empty));
        Ok(worths)
    }

    fn enumerate(&self, job: &Job<'_>) -> Result<Vec<f64>> {
        let count = self.players.len();
        let has = |coalition: usize, player: usize| coalition >> player & 1 == 1;
        let worths = self.worths(1 << count, has, job)?;
        // The chance that a given set of each size comes just before a player, in a random order.
        let mut chances = vec![1.0 / count as f64];
        for size in 1..count {
            chances.push(chances[size - 1] * size as f64 / (count - size) as f64);
        }
        let mut values = vec![0.0; count * self.outputs];
        for (player, values) in values.chunks_mut(self.outputs).enumerate() {
            for before in (0..1usize << count).filter(|&coalition| !has(coalition, player)) {
                let (after, chance) = (before | 1 << player, chances[before.count_ones() as usize]);
                for (output, value) in values.iter_mut().enumerate() {
                    let worth = |coalition: usize| worths[coalition * self.outputs + output];
                    *value += chance * (worth(after) - worth(before));
                }
            }
        }
        Ok(values)
    }

    /// The mean credits over so many `pairs` of orders, and their variances.
    fn sample(&self, pairs: usize, job: &Job<'_>) -> Result<(Vec<f64>, Vec<f64>)> {
        let len = self.players.len() * self.outputs;
        let (mut means, mut squares) = (vec![0.0; len], vec![0.0; len]);
        for first in (0..pairs).step_by(ORDERS_AT_A_TIME) {
            let numbers = first..pairs.min(first + ORDERS_AT_A_TIME);
            let orders = Vec::from_iter(numbers.map(|number| self.turns(number, job.seed())));
            for (seen, credits) in (first + 1..).zip(self.credits(&orders, job)?.chunks(len)) {
                for ((mean, square), credit) in means.iter_mut().zip(&mut squares).zip(credits) {
                    let shift = credit - *mean;
                    *mean += shift / seen as f64;
                    *square += shift * (credit - *mean);
                }
            }
        }
        squares.iter_mut().for_each(|square| *square /= (pairs * (pairs - 1)) as f64);
        Ok((means, squares))
    }

    /// Each player's turn, in one random order.
    fn turns(&self, number: usize, seed: u64) -> Vec<usize> {
        let seed = lottery::lot(seed ^ self.pair.fingerprint(), number);
        lottery::draw(0..self.players.len(), usize::MAX, seed)
    }

    /// For each order, each player's mean credit in it and in its reverse.
    fn credits(&self, orders: &[Vec<usize>], job: &Job<'_>) -> Result<Vec<f64>> {
        const EMPTY: usize = 0;
        const FULL: usize = 1;
        let count = self.players.len();
        // After those two come each order's cuts: the players before a cut, and then those after it.
        let cuts = count - 1;
        let has = |coalition: usize, player: usize| match coalition.checked_sub(2) {
            None => coalition == FULL,
            Some(at) => (orders[at / 2 / cuts][player] <= at / 2 % cuts) == (at % 2 == 0),
        };
        let worths = self.worths(2 + 2 * cuts * orders.len(), has, job)?;
        let mut credits = Vec::with_capacity(orders.len() * count * self.outputs);
        for (order, turns) in orders.iter().enumerate() {
            for (&turn, output) in
                turns.iter().flat_map(|turn| (0..self.outputs).map(move |output| (turn, output)))
            {
                // The worth of the first so many players, less that of the others.
                let lead = |players: usize| {
                    let [before, after] = match players {
                        0 => [EMPTY, FULL],
                        _ if players == count => [FULL, EMPTY],
                        _ => [0, 1].map(|side| 2 + 2 * (order * cuts + players - 1) + side),
                    };
                    worths[before * self.outputs + output] - worths[after * self.outputs + output]
                };
                credits.push((lead(turn + 1) - lead(turn)) / 2.0);
            }
        }
        Ok(credits)
    }
}
