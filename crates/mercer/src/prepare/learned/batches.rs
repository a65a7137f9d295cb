//! The rows that each step of the descent sees.

use rand::SeedableRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;

use super::design::Design;
use super::goal::Goal;
use crate::sorting::SortByRank;

/// Rare classes are drawn more often than their share, so that together they fill this much of a batch.
const RARE_SHARE: f64 = 0.125;

pub struct Batches<'b> {
    rows: &'b [u32],
    size: usize,
    /// One for each class, or one of all the rows.
    decks: Vec<Deck>,
    random: ChaCha8Rng,
}

/// Rows that are dealt in a random order, and shuffled again when they run out.
struct Deck {
    rows: Vec<u32>,
    dealt: usize,
    /// How many a batch gets, on average.
    quota: f64,
    /// What rounding has left over from earlier batches.
    owed: f64,
}

impl Deck {
    /// Its rows for the next batch.
    fn deal(&mut self, random: &mut ChaCha8Rng) -> &[u32] {
        self.owed += self.quota;
        let count = (self.owed as usize).min(self.rows.len());
        self.owed = self.owed.fract();
        if self.dealt + count > self.rows.len() {
            self.rows.shuffle(random);
            self.dealt = 0;
        }
        self.dealt += count;
        &self.rows[self.dealt - count..self.dealt]
    }
}

impl<'b> Batches<'b> {
    pub fn new(rows: &'b [u32], goal: &Goal, size: usize, seed: u64) -> Self {
        let class = |&row: &u32| goal.classes().map_or(0, |of_row| of_row[row as usize]);
        let mut sorted = rows.to_vec();
        sorted.sort_by_rank(class);
        let classes: Vec<&[u32]> = sorted.chunk_by(|a, b| class(a) == class(b)).collect();
        let size = size.min(rows.len());
        let fewest = RARE_SHARE * size as f64 / (classes.len() - 1).max(1) as f64;
        let quota = |class: &[u32]| {
            let count = class.len() as f64;
            (count * size as f64 / rows.len() as f64).max(fewest.min(count))
        };
        let shrink = size as f64 / classes.iter().map(|class| quota(class)).sum::<f64>();
        let deck = |class: &&[u32]| Deck {
            rows: class.to_vec(),
            dealt: class.len(),
            quota: shrink * quota(class),
            owed: 0.5,
        };
        let decks = classes.iter().map(deck).collect();
        Self { rows, size, decks, random: ChaCha8Rng::seed_from_u64(seed) }
    }

    pub fn random(&mut self) -> Vec<u32> {
        let mut batch = Vec::new();
        // With more classes than a batch has rows, a round may owe none of them a whole row.
        while batch.is_empty() {
            for deck in &mut self.decks {
                batch.extend(deck.deal(&mut self.random));
            }
        }
        if batch.len() > self.size {
            batch.shuffle(&mut self.random);
            batch.truncate(self.size);
        }
        batch
    }

    /// The rows nearest to a random one, by the sharp term with these `weights`. They show structure
    /// that is finer than the spacing of a random batch.
    pub fn neighbourhood(&mut self, design: &Design, weights: &[f64]) -> Vec<u32> {
        let deck = self.decks.choose_weighted(&mut self.random, |deck| deck.quota);
        let rows = deck.map_or(self.rows, |deck| &deck.rows);
        let centre = *rows.choose(&mut self.random).expect("a deck has rows") as usize;
        design.nearest(centre, self.rows, self.size, weights)
    }
}
