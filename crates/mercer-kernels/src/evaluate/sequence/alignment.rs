//! The score of the best local alignment.

use mercer_simd::{Float, Gaps, Level, Pace, Scoring, Subjects};

use super::{Block, Comparison, LONGEST, Real, blosum};
use crate::expression::Scores;
use crate::{Examples, Result};

pub struct Alignment {
    scoring: Scoring<'static>,
    gaps: Gaps,
    /// Whether every score on the way is exact in `f32`, which has twice the lanes.
    fits_single: bool,
    level: Level,
}

impl Alignment {
    pub fn new(scores: Scores, gaps: Gaps, level: Level) -> Self {
        let (scoring, best, worst) = match scores {
            Scores::Equality { same: Some(same), different: Some(different) } => {
                (Scoring::Equality { same, different }, same, different)
            }
            _ => (blosum::SCORING, 11.0, -4.0),
        };
        // Counted in halves, the largest sum stays below 2²⁴.
        let most = f64::from(1 << 23) / LONGEST as f64;
        let is_small = |value: &f64| (2.0 * value).fract() == 0.0 && value.abs() <= most;
        let fits_single = [best, worst, gaps.open, gaps.extend].iter().all(is_small);
        Self { scoring, gaps, fits_single, level }
    }

    fn own_score(&self, &symbol: &u32) -> f64 {
        match self.scoring {
            Scoring::Equality { same, .. } => same,
            Scoring::Matrix { scores, symbols } => scores[symbol as usize * (symbols + 1)].into(),
        }
    }

    fn compare_in<T: Float>(
        &self,
        sources: &[&[u32]],
        targets: &[&[u32]],
        out: &mut Block<'_, impl Real>,
        pace: &mut Pace<'_>,
    ) {
        for (first, targets) in (0..).step_by(T::PANEL).zip(targets.chunks(T::PANEL)) {
            let mut subjects = Subjects::<T>::new(targets, self.scoring, self.gaps);
            for (row, source) in sources.iter().enumerate() {
                let scores = self.level.align(source, &mut subjects, pace).map(T::widen);
                out.write(row, first, &scores[..T::PANEL]);
            }
        }
    }
}

impl Comparison for Alignment {
    type Item = u32;

    fn read(&self, examples: &Examples<'_>, row: usize, out: &mut Vec<u32>) -> Result<()> {
        let letters = examples.as_strings()?.get(row).chars();
        match self.scoring {
            Scoring::Matrix { .. } => out.extend(letters.filter_map(blosum::symbol)),
            Scoring::Equality { .. } => out.extend(letters.map(u32::from)),
        }
        Ok(())
    }

    fn cost(&self, length: f64) -> f64 {
        length * length * if self.fits_single { 12.0 } else { 24.0 }
    }

    fn magnitude(&self, longest: &[u32]) -> f64 {
        longest.iter().map(|symbol| self.own_score(symbol).max(0.0)).sum()
    }

    fn own(&self, sequence: &[u32], pace: &mut Pace<'_>) -> f64 {
        let score = |symbol| self.own_score(symbol);
        // Nothing beats pairing each letter with itself, unless that loses points for some.
        if sequence.iter().all(|symbol| score(symbol) > 0.0) {
            return sequence.iter().map(score).fold(0.0, |sum, score| sum + score);
        }
        let mut own = [0f64];
        self.compare(&[sequence], &[sequence], &mut Block { values: &mut own, lanes: 1 }, pace);
        own[0]
    }

    fn compare(
        &self,
        sources: &[&[u32]],
        targets: &[&[u32]],
        out: &mut Block<'_, impl Real>,
        pace: &mut Pace<'_>,
    ) {
        match self.fits_single {
            true => self.compare_in::<f32>(sources, targets, out, pace),
            false => self.compare_in::<f64>(sources, targets, out, pace),
        }
    }
}
