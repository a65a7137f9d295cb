//! The best local alignment of one query with each of a panel of subjects, one to a lane, with
//! affine gaps (Smith and Waterman, 1981; Gotoh, 1982).
//!
//! The query runs past a few of the subjects' positions at a time, whose scores then stay in the
//! first-level cache. A position past a subject's end scores below zero, so it changes no best.

use crate::vector::{Routine, Vector};
use crate::{Aligned, Float, Level, Pace};

const POSITIONS: usize = 4;

#[derive(Clone, Copy)]
pub enum Scoring<'a> {
    /// A square of scores, indexed by two symbols.
    Matrix { scores: &'a [i8], symbols: usize },
    /// Symbols are below 2²⁴, and the score of two that differ is not above zero.
    Equality { same: f64, different: f64 },
}

/// A gap of length L costs `open` + (L − 1) × `extend`, even where several shorter ones end to end
/// would cost less.
#[derive(Clone, Copy)]
pub struct Gaps {
    pub open: f64,
    pub extend: f64,
}

/// Strings of symbols, packed with their scores.
pub struct Subjects<'a, T> {
    scoring: Scoring<'a>,
    gaps: Gaps,
    count: usize,
    /// For each few positions, every symbol's scores against them, or else their own symbols.
    profile: Aligned<T>,
    /// For each letter of the query, the last score, and the best that ends in a gap.
    edge: Aligned<T>,
}

impl<'a, T: Float> Subjects<'a, T> {
    /// There are at most a panel of them.
    pub fn new(subjects: &[&[u32]], scoring: Scoring<'a>, gaps: Gaps) -> Self {
        let longest = subjects.iter().map(|subject| subject.len()).max().unwrap_or(0);
        let depth = scoring.depth();
        let mut profile = Aligned::zeros(longest.next_multiple_of(POSITIONS) * depth * T::PANEL);
        profile.fill(-T::ONE);
        let values = &mut *profile;
        for (lane, subject) in subjects.iter().enumerate() {
            for (at, &symbol) in subject.iter().enumerate() {
                let first = (at / POSITIONS * depth * POSITIONS + at % POSITIONS) * T::PANEL + lane;
                match scoring {
                    Scoring::Equality { .. } => values[first] = T::of(symbol.into()),
                    Scoring::Matrix { scores, symbols } => {
                        let places = values[first..].iter_mut().step_by(POSITIONS * T::PANEL);
                        let scores = &scores[symbol as usize * symbols..][..symbols];
                        scores.iter().zip(places).for_each(|(&from, to)| *to = T::of(from.into()));
                    }
                }
            }
        }
        Self { scoring, gaps, count: subjects.len(), profile, edge: Aligned::default() }
    }
}

impl Scoring<'_> {
    /// The lines of a profile for each position.
    fn depth(self) -> usize {
        match self {
            Self::Matrix { symbols, .. } => symbols,
            Self::Equality { .. } => 1,
        }
    }
}

/// `CHEAP_OPENING` if a gap costs less to open than to extend.
struct Alignment<'a, 's, 'p, T, const MATRIX: bool, const CHEAP_OPENING: bool> {
    subjects: &'a mut Subjects<'s, T>,
    query: &'a [u32],
    pace: &'a mut Pace<'p>,
}

impl<T: Float, const MATRIX: bool, const CHEAP_OPENING: bool> Routine<T>
    for Alignment<'_, '_, '_, T, MATRIX, CHEAP_OPENING>
{
    type Output = [T; 16];

    #[inline(always)]
    fn run<V: Vector<T>>(self) -> Self::Output {
        let Subjects { scoring, gaps, count, profile, edge } = self.subjects;
        let (same, different) = match *scoring {
            Scoring::Equality { same, different } => (same, different),
            Scoring::Matrix { .. } => (0.0, 0.0),
        };
        let steep = V::splat(T::of(2.0 * (different - same)));
        let (same, different) = (V::splat(T::of(same)), V::splat(T::of(different)));
        let (open, extend) = (V::splat(T::of(gaps.open)), V::splat(T::of(gaps.extend)));
        let (zero, span) = (V::splat(T::ZERO), POSITIONS * T::PANEL);
        edge.reuse(2 * T::PANEL * self.query.len());
        edge.fill(T::ZERO);
        let mut bests = [T::ZERO; 16];
        for lane in (0..*count).step_by(V::LANES) {
            let mut best = [zero; 2];
            for block in profile.chunks_exact(scoring.depth() * span) {
                if !self.pace.allows(POSITIONS * self.query.len()) {
                    return bests;
                }
                let (mut above, mut down) = ([zero; POSITIONS], [zero; POSITIONS]);
                let mut corner = zero;
                for (&symbol, edge) in self.query.iter().zip(edge.chunks_exact_mut(2 * T::PANEL)) {
                    let lines = &block[if MATRIX { symbol as usize * span } else { 0 }..][..span];
                    let own = V::splat(T::of(symbol.into()));
                    let mut diagonal = std::mem::replace(&mut corner, V::load(&edge[lane..]));
                    let mut across = V::load(&edge[T::PANEL + lane..]);
                    for at in 0..POSITIONS {
                        let mut score = V::load(&lines[at * T::PANEL + lane..]);
                        if !MATRIX {
                            let apart = V::abs(V::sub(score, own));
                            score = V::max(V::mul_add(apart, steep, same), different);
                        }
                        let paired = V::max(V::add(diagonal, score), zero);
                        let cell = V::max(V::max(paired, down[at]), across);
                        best[at % 2] = V::max(best[at % 2], paired);
                        diagonal = std::mem::replace(&mut above[at], cell);
                        // A gap must not open where one of its own kind has just ended. Where
                        // opening is dear, that never pays, and the cell serves for both.
                        let (before_across, before_down) = match CHEAP_OPENING {
                            true => (V::max(paired, down[at]), V::max(paired, across)),
                            false => (cell, cell),
                        };
                        across = V::max(V::sub(across, extend), V::sub(before_across, open));
                        down[at] = V::max(V::sub(down[at], extend), V::sub(before_down, open));
                    }
                    above[POSITIONS - 1].store(&mut edge[lane..]);
                    across.store(&mut edge[T::PANEL + lane..]);
                }
            }
            V::max(best[0], best[1]).store(&mut bests[lane..]);
        }
        bests
    }
}

impl Level {
    /// The query's best score with each subject.
    pub fn align<T: Float>(
        self,
        query: &[u32],
        subjects: &mut Subjects<'_, T>,
        pace: &mut Pace<'_>,
    ) -> [T; 16] {
        let is_matrix = matches!(subjects.scoring, Scoring::Matrix { .. });
        match (is_matrix, subjects.gaps.open < subjects.gaps.extend) {
            (true, true) => self.dispatch(Alignment::<T, true, true> { subjects, query, pace }),
            (true, false) => self.dispatch(Alignment::<T, true, false> { subjects, query, pace }),
            (false, true) => self.dispatch(Alignment::<T, false, true> { subjects, query, pace }),
            (false, false) => self.dispatch(Alignment::<T, false, false> { subjects, query, pace }),
        }
    }
}
