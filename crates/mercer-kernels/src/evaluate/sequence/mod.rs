//! Similarities that align two sequences, with one pair in each vector lane.
//!
//! A group of lanes takes as long as its longest sequence, so a strip sorts its targets by length.

mod alignment;
mod blosum;
mod edit;
mod warping;

use mercer_simd::Level;

use super::{Evaluator, Packed, Profile, Real, Scratch, Strip, pack_in_both_precisions};
use crate::examples::Ragged;
use crate::expression::Base;
use crate::{Error, Examples, Result};
use alignment::Alignment;
use edit::Edit;
use warping::Warping;

/// The longest string or series to align. One pair of them takes seconds.
const LONGEST: usize = 100_000;
/// The most targets in a group.
const GROUP: usize = 16;
/// The vector operations in a block, which take some milliseconds.
const BLOCK_WORK: f64 = 3e7;

/// A number for each pair of sequences, which is symmetric to the bit.
trait Comparison: Send + Sync {
    type Item: Send + Sync;

    /// Appends a row's sequence. The rows have been checked.
    fn read(&self, examples: &Examples<'_>, row: usize, out: &mut Vec<Self::Item>) -> Result<()>;

    /// The vector operations for sixteen pairs of this length.
    fn cost(&self, length: f64) -> f64;

    /// A sequence's number with itself.
    fn own(&self, _: &[Self::Item]) -> f64 {
        0.0
    }

    /// Writes a line of numbers for each source, with a group of targets.
    fn compare(
        &self,
        sources: &[&[Self::Item]],
        targets: &[&[Self::Item]],
        out: &mut [[f64; GROUP]],
    );
}

/// The distance of `edit` or `dtw`, or the score of `smith_waterman`.
pub fn bind(base: Base, sources: &Examples<'_>, level: Level) -> Result<Box<dyn Evaluator>> {
    match base.with_constants() {
        Base::Dtw { window, .. } => Sequences::bind(Warping { window, level }, sources),
        Base::SmithWaterman { scores: Some(scores), open: Some(open), extend: Some(extend) } => {
            Sequences::bind(Alignment::new(scores, (open, extend), level), sources)
        }
        _ => Sequences::bind(Edit::new(sources.as_strings()?, level), sources),
    }
}

/// Checks the rows of a kernel that [`bind`] takes.
pub fn check(base: Base, examples: &Examples<'_>) -> Result<()> {
    let too_long = |lengths: &mut dyn Iterator<Item = usize>| {
        let Some((row, length)) = lengths.enumerate().find(|entry| entry.1 > LONGEST) else {
            return Ok(());
        };
        let problem =
            format!("its length is {length}, and the limit of {} is {LONGEST}", base.name());
        Err(Error::Row { row, problem })
    };
    if let Base::Dtw { .. } = base {
        return match examples.as_series()? {
            Some(series) => too_long(&mut series.iter().map(<[f64]>::len)),
            None => too_long(&mut [examples.vectors()?.width()].into_iter()),
        };
    }
    let strings = examples.as_strings()?;
    too_long(&mut strings.iter().map(|text| text.chars().count()))?;
    match base.with_constants() {
        Base::SmithWaterman { scores: Some(crate::expression::Scores::Blosum62), .. } => {
            blosum::check(strings)
        }
        _ => Ok(()),
    }
}

struct Sequences<C: Comparison> {
    comparison: C,
    sources: Ragged<Vec<C::Item>>,
    profile: Profile,
}

impl<C: Comparison + 'static> Sequences<C> {
    fn bind(comparison: C, examples: &Examples<'_>) -> Result<Box<dyn Evaluator>> {
        let mut sources = Ragged::<Vec<C::Item>>::default();
        for row in 0..examples.len() {
            sources.push_with(|out| comparison.read(examples, row, out))?;
        }
        let longest = sources.iter().max_by_key(|sequence| sequence.len()).unwrap_or_default();
        let cost = comparison.cost(sources.mean_length()) + 100.0;
        let wanted = if longest.len() as f64 > 1.2 * sources.mean_length() { 256 } else { 64 };
        let groups = (BLOCK_WORK / cost) as usize;
        let strip_len = (groups / 8 * GROUP).clamp(GROUP, wanted);
        let profile = Profile {
            cost,
            magnitude: comparison.own(longest).max(1.0),
            strip_len,
            run_len: (groups * GROUP / strip_len).clamp(1, 128),
            costly: true,
            ..Profile::PLAIN
        };
        Ok(Box::new(Self { comparison, sources, profile }))
    }

    fn pack<'s, T: Real>(&'s self, examples: &Examples<'s>, rows: &[u32]) -> Packed<'s, T> {
        let mut targets = Ragged::<Vec<C::Item>>::default();
        for &row in rows {
            targets.push_with(|out| self.comparison.read(examples, row as usize, out))?;
        }
        let mut by_length: Vec<usize> = (0..rows.len()).collect();
        by_length.sort_by_key(|&lane| std::cmp::Reverse(targets.get(lane).len()));
        Ok(Box::new(SequenceStrip { sequences: self, targets, by_length }))
    }
}

impl<C: Comparison + 'static> Evaluator for Sequences<C> {
    fn profile(&self) -> Profile {
        self.profile
    }

    fn diagonal(&self, examples: &Examples<'_>, row: u32) -> Result<f64> {
        let mut sequence = Vec::new();
        self.comparison.read(examples, row as usize, &mut sequence)?;
        Ok(self.comparison.own(&sequence))
    }

    pack_in_both_precisions!();
}

struct SequenceStrip<'s, C: Comparison> {
    sequences: &'s Sequences<C>,
    targets: Ragged<Vec<C::Item>>,
    by_length: Vec<usize>,
}

impl<C: Comparison, T: Real> Strip<T> for SequenceStrip<'_, C> {
    fn fill(&self, sources: &[u32], out: &mut [T], _: &mut Scratch<T>) -> Result<()> {
        let Sequences { comparison, sources: all, .. } = self.sequences;
        let sources: Vec<_> = sources.iter().map(|&source| all.get(source as usize)).collect();
        let mut lines = vec![[0.0; GROUP]; sources.len()];
        out.fill(T::ZERO);
        for lanes in self.by_length.chunks(GROUP) {
            let targets: Vec<_> = lanes.iter().map(|&lane| self.targets.get(lane)).collect();
            comparison.compare(&sources, &targets, &mut lines);
            for (line, out) in lines.iter().zip(out.chunks_mut(T::padded(self.by_length.len()))) {
                lanes.iter().zip(line).for_each(|(&lane, &value)| out[lane] = T::of(value));
            }
        }
        Ok(())
    }
}
