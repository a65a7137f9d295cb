//! Similarities that align two sequences, with one pair in each vector lane.
//!
//! A group of lanes takes as long as its longest sequence, so a strip sorts its targets by length.

mod alignment;
mod blosum;
mod edit;
mod warping;

use std::borrow::Cow;
use std::cell::Cell;
use std::cmp::Reverse;
use std::time::Duration;

use mercer_simd::{Gaps, Pace};

use super::{Evaluator, Packed, Profile, Real, Scratch, Strip, pack_in_both_precisions};
use crate::examples::Ragged;
use crate::expression::{Base, Scores};
use crate::{Error, Examples, Job, Result, Runtime};
use alignment::Alignment;
use edit::Edit;
use warping::{Warping, check_row};

/// The longest string or series to align. One pair of them takes seconds.
const LONGEST: usize = 100_000;
/// The most targets in a group.
const GROUP: usize = 16;
/// The vector operations in a block, which take some milliseconds.
const BLOCK_WORK: f64 = 3e7;
/// A long block is abandoned this long after the time limit.
const GRACE: Duration = Duration::from_secs(1);

/// A number for each pair of sequences, which is symmetric to the bit.
trait Comparison: Send + Sync {
    type Item: Clone + Send + Sync;

    /// Appends a row's sequence. The rows have been checked.
    fn read(&self, examples: &Examples<'_>, row: usize, out: &mut Vec<Self::Item>) -> Result<()>;

    /// The vector operations for sixteen pairs of this length.
    fn cost(&self, length: f64) -> f64;

    /// About the largest number, given the longest sequence.
    fn magnitude(&self, _: &[Self::Item]) -> f64 {
        1.0
    }

    /// A sequence's number with itself.
    fn own(&self, _: &[Self::Item], _: &mut Pace<'_>) -> f64 {
        0.0
    }

    /// Writes each source's numbers with the targets, which are in order of length.
    fn compare(
        &self,
        sources: &[&[Self::Item]],
        targets: &[&[Self::Item]],
        out: &mut Block<'_, impl Real>,
        pace: &mut Pace<'_>,
    );
}

/// A row of numbers for each source.
struct Block<'b, T> {
    values: &'b mut [T],
    lanes: usize,
}

impl<T: Real> Block<'_, T> {
    /// Writes a group's numbers from the lane `first` on, as far as the row goes.
    #[inline(always)]
    fn write(&mut self, row: usize, first: usize, numbers: &[f64]) {
        let out = &mut self.values[row * self.lanes..][first..self.lanes];
        let convert = |(out, &number): (&mut T, &f64)| *out = T::of(number);
        match out.get_mut(..numbers.len()) {
            // With its length known, this is a few vector moves.
            Some(whole) => whole.iter_mut().zip(numbers).for_each(convert),
            None => out.iter_mut().zip(numbers).for_each(convert),
        }
    }
}

/// The distance of `edit` or `dtw`, or the score of `smith_waterman`.
pub fn bind<'a>(
    base: Base,
    sources: &Examples<'a>,
    job: &Job<'_>,
) -> Result<Box<dyn Evaluator + 'a>> {
    let level = job.level;
    match base.with_constants() {
        Base::Dtw { window, channels: axis, .. } => {
            let channels = channels(base, sources)?.filter(|_| !sources.is_empty());
            let warping = Warping { window, axis: axis.unwrap_or_default(), channels, level };
            Sequences::bind(warping, sources, job)
        }
        Base::SmithWaterman { scores: Some(scores), open: Some(open), extend: Some(extend) } => {
            Sequences::bind(Alignment::new(scores, Gaps { open, extend }, level), sources, job)
        }
        _ => Sequences::bind(Edit::new(sources.as_strings()?, level), sources, job),
    }
}

/// Those of the series that `dtw` finds in these rows. `None` for any other kernel.
pub fn channels(base: Base, examples: &Examples<'_>) -> Result<Option<usize>> {
    let Base::Dtw { channels: axis, .. } = base else { return Ok(None) };
    Ok(Some(examples.as_series()?.map_or(1, |series| series.channels(axis.unwrap_or_default()))))
}

/// Whether `dtw` finds as many channels in every row as the `others` have.
pub fn check_channels(
    base: Base,
    examples: &Examples<'_>,
    channels: usize,
    others: &str,
) -> Result<()> {
    let Base::Dtw { channels: axis, .. } = base else { return Ok(()) };
    let axis = axis.unwrap_or_default();
    (0..examples.len()).try_for_each(|row| check_row(examples, row, axis, channels, others))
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
    if let Some(channels) = channels(base, examples)? {
        check_channels(base, examples, channels, "others")?;
        return match examples.as_series()? {
            Some(series) => too_long(&mut series.iter().map(|values| values.len() / channels)),
            None => too_long(&mut [examples.vectors()?.width()].into_iter()),
        };
    }
    let strings = examples.as_strings()?;
    too_long(&mut strings.iter().map(|text| text.chars().count()))?;
    match base.with_constants() {
        Base::SmithWaterman { scores: Some(Scores::Blosum62), .. } => blosum::check(strings),
        _ => Ok(()),
    }
}

struct Sequences<'a, C: Comparison> {
    comparison: C,
    examples: Examples<'a>,
    /// The sequences of the `examples`.
    sources: Ragged<Vec<C::Item>>,
    profile: Profile,
    /// Of the call that bound it, which is asked within a long block whether to go on.
    runtime: Runtime,
}

fn read_all<C: Comparison>(
    comparison: &C,
    examples: &Examples<'_>,
    rows: impl Iterator<Item = u32>,
) -> Result<Ragged<Vec<C::Item>>> {
    let mut sequences = Ragged::<Vec<C::Item>>::default();
    for row in rows {
        sequences.push_with(|out| comparison.read(examples, row as usize, out))?;
    }
    Ok(sequences)
}

impl<'a, C: Comparison + 'static> Sequences<'a, C> {
    fn bind(
        comparison: C,
        examples: &Examples<'a>,
        job: &Job<'_>,
    ) -> Result<Box<dyn Evaluator + 'a>> {
        let sources = read_all(&comparison, examples, 0..examples.len() as u32)?;
        let longest = sources.iter().max_by_key(|sequence| sequence.len()).unwrap_or_default();
        let cost = comparison.cost(sources.mean_length()) + 100.0;
        // The more targets are sorted together, the closer are the lengths within a group.
        let is_uneven = longest.len() as f64 > 1.2 * sources.mean_length();
        let wanted = if is_uneven { 256 } else { 64 };
        let groups = (BLOCK_WORK / cost) as usize;
        let strip_len = (groups / 8 * GROUP).clamp(GROUP, wanted);
        let profile = Profile {
            cost,
            magnitude: comparison.magnitude(longest).max(1.0),
            strip_len,
            run_len: (groups * GROUP / strip_len).clamp(1, 256),
            costly: true,
            ..Profile::PLAIN
        };
        let examples = examples.clone();
        Ok(Box::new(Self { comparison, examples, sources, profile, runtime: job.nested() }))
    }

    fn pack<'s, T: Real>(&'s self, examples: &Examples<'s>, rows: &[u32]) -> Packed<'s, T> {
        let (targets, places) = if examples.is(&self.examples) {
            (Cow::Borrowed(&self.sources), rows.to_vec())
        } else {
            let targets = read_all(&self.comparison, examples, rows.iter().copied())?;
            (Cow::Owned(targets), Vec::from_iter(0..rows.len() as u32))
        };
        let mut lanes: Vec<usize> = (0..rows.len()).collect();
        lanes.sort_by_key(|&lane| Reverse(targets.get(places[lane] as usize).len()));
        let mut ranks = vec![0; rows.len()];
        lanes.iter().enumerate().for_each(|(rank, &lane)| ranks[lane] = rank);
        let by_length = lanes.iter().map(|&lane| places[lane] as usize).collect();
        Ok(Box::new(SequenceStrip { sequences: self, targets, by_length, ranks }))
    }
}

impl<C: Comparison + 'static> Evaluator for Sequences<'_, C> {
    fn profile(&self) -> Profile {
        self.profile
    }

    fn diagonal(&self, examples: &Examples<'_>, row: u32) -> Result<f64> {
        let mut sequence = Vec::new();
        self.comparison.read(examples, row as usize, &mut sequence)?;
        paced(&self.runtime, |pace| self.comparison.own(&sequence, pace))
    }

    pack_in_both_precisions!();
}

struct SequenceStrip<'s, C: Comparison> {
    sequences: &'s Sequences<'s, C>,
    /// The sources serve, if the targets are among them.
    targets: Cow<'s, Ragged<Vec<C::Item>>>,
    /// The strip's places in `targets`, longest first.
    by_length: Vec<usize>,
    /// Each lane's place in `by_length`.
    ranks: Vec<usize>,
}

impl<C: Comparison, T: Real> Strip<T> for SequenceStrip<'_, C> {
    fn fill(&self, sources: &[u32], out: &mut [T], scratch: &mut Scratch<T>) -> Result<()> {
        let Sequences { comparison, sources: all, runtime, .. } = self.sequences;
        let sources: Vec<_> = sources.iter().map(|&source| all.get(source as usize)).collect();
        let targets: Vec<_> = self.by_length.iter().map(|&place| self.targets.get(place)).collect();
        let (count, lanes) = (targets.len(), T::padded(targets.len()));
        let mut block = Block { values: out, lanes };
        paced(runtime, |pace| comparison.compare(&sources, &targets, &mut block, pace))?;
        scratch.with(lanes, |sorted, _| {
            for row in out.chunks_exact_mut(lanes.max(1)) {
                sorted.copy_from_slice(row);
                row.iter_mut().zip(&self.ranks).for_each(|(out, &rank)| *out = sorted[rank]);
                row[count..].fill(T::ZERO);
            }
        });
        Ok(())
    }
}

/// Runs comparisons, unless an interruption or the time limit ends them.
fn paced<R>(runtime: &Runtime, compare: impl FnOnce(&mut Pace<'_>) -> R) -> Result<R> {
    let failure = Cell::new(None);
    let check = |job: &Job<'_>| match job.is_overdue_by(GRACE) {
        true => Err(Error::TimeLimit),
        false => job.check(),
    };
    let goes_on =
        || Job::run(runtime, 0.0, check).map_err(|error| failure.set(Some(error))).is_ok();
    let result = compare(&mut Pace::new(&goes_on));
    failure.into_inner().map_or(Ok(result), Err)
}
