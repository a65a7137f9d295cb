//! The Levenshtein distance over Unicode characters, divided by the longer length.

use mercer_simd::{Level, Pace, Patterns, Texts};
use rustc_hash::FxHashMap;

use super::{Block, Comparison, Real};
use crate::examples::Strings;
use crate::{Examples, Result};

/// The symbols below this are the characters themselves.
const ASCII: u32 = 128;

pub struct Edit {
    /// The symbols of the sources' other characters. Those that no source has share one more.
    symbols: FxHashMap<char, u32>,
    level: Level,
}

impl Edit {
    pub fn new(sources: &Strings, level: Level) -> Self {
        let mut symbols = FxHashMap::default();
        for letter in sources.values().chars().filter(|letter| !letter.is_ascii()) {
            let next = ASCII + symbols.len() as u32;
            symbols.entry(letter).or_insert(next);
        }
        Self { symbols, level }
    }

    fn unknown(&self) -> u32 {
        ASCII + self.symbols.len() as u32
    }
}

impl Comparison for Edit {
    type Item = u32;

    fn read(&self, examples: &Examples<'_>, row: usize, out: &mut Vec<u32>) -> Result<()> {
        let symbol = |letter: char| match letter.is_ascii() {
            true => letter.into(),
            false => self.symbols.get(&letter).copied().unwrap_or(self.unknown()),
        };
        out.extend(examples.as_strings()?.get(row).chars().map(symbol));
        Ok(())
    }

    fn cost(&self, length: f64) -> f64 {
        12.0 * length * (length / 32.0 + 0.5)
    }

    fn compare(
        &self,
        sources: &[&[u32]],
        targets: &[&[u32]],
        out: &mut Block<'_, impl Real>,
        pace: &mut Pace<'_>,
    ) {
        let mut texts = Texts::new(sources);
        for (first, targets) in (0..).step_by(Patterns::MOST).zip(targets.chunks(Patterns::MOST)) {
            let patterns = Patterns::new(targets, self.unknown() as usize + 1);
            let write = |row, shares: &[f64; Patterns::MOST]| out.write(row, first, shares);
            self.level.edit_distances(&mut texts, &patterns, pace, write);
        }
    }
}
