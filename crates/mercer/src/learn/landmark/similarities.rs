//! The rows' similarities to the landmarks, as a matrix that is read in passes.
//!
//! The first blocks are kept if they are costly to compute and fit the budget. The others are
//! computed in each pass, a strip at a time, and used while they are in the processor's cache.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use mercer_kernels::lottery::mix;
use mercer_kernels::{Job, KernelMatrix};
use mercer_simd::{Aligned, Float};

use super::census::{Census, changed};
use crate::features::Drawn;
use crate::solver::streamed::{BLOCK_ROWS, Matrix, Row, Strip};
use crate::{Chunk, Result, Source};

/// A value that takes more vector operations than this is quicker to read from memory.
const WORTH_KEEPING: f64 = 24.0;
/// The most bytes of blocks' sums that wait to be merged.
const MOST_WAITING: usize = 32 << 20;

pub struct Similarities<'a> {
    pub source: &'a dyn Source,
    /// The numbers of the source's rows.
    pub rows: Range<usize>,
    pub census: &'a Census,
    pub drawn: &'a Drawn,
    /// The landmarks' own matrix, which saves computing their rows; or empty.
    pub gram: &'a [f64],
    pub kept: &'a mut Kept,
    /// The bytes that blocks may take.
    pub room: usize,
}

/// What lasts from pass to pass.
pub struct Kept {
    c: f64,
    among_landmarks: Option<KernelMatrix<'static>>,
    blocks: Vec<Vec<Held>>,
}

/// A strip that owns its values.
struct Held {
    rows: Vec<Row>,
    values: Aligned<f64>,
}

impl Held {
    fn strip(&self) -> Strip<'_> {
        Strip { rows: &self.rows, values: &self.values }
    }
}

/// Computes the strips of one chunk.
struct Computer<'c, Reading> {
    chunk: &'c Chunk<'c>,
    reading: Reading,
    matrix: &'c KernelMatrix<'c>,
    landmarks: &'c [u32],
    /// The landmarks' matrix, and the place there of each row that is one.
    gram: &'c [f64],
    place_of_row: &'c HashMap<usize, usize>,
    c: f64,
    job: &'c Job<'c>,
}

impl<Reading: Fn(usize) -> (f64, f64) + Sync> Computer<'_, Reading> {
    /// Which of the source's rows in this range have weight, by their numbers in the chunk.
    fn places(&self, rows: Range<usize>) -> Vec<u32> {
        let places = rows.map(|row| row - self.chunk.first_row);
        places.filter(|&place| (self.reading)(place).1 > 0.0).map(|place| place as u32).collect()
    }

    fn fill(&self, places: &[u32], values: &mut [f64]) -> Result<()> {
        let (lanes, job) = (f64::padded(places.len()), &self.job.serial());
        self.matrix.columns(places, job)?.fill(self.landmarks, values, lanes, job)
    }

    /// Shares the work among the threads, and copies the landmarks' own rows from their matrix.
    fn fill_costly(&self, places: &[u32], values: &mut [f64]) -> Result<()> {
        let landmark = |place: u32| self.place_of_row.get(&(self.chunk.first_row + place as usize));
        let known: Vec<_> = places.iter().map(|&place| landmark(place)).collect();
        let others: Vec<u32> =
            places.iter().copied().filter(|&at| landmark(at).is_none()).collect();
        let mut computed = self.matrix.block(self.landmarks, &others, self.job)?.into_iter();
        let columns = values.chunks_mut(f64::padded(places.len()));
        for (column, start) in columns.zip((0..).step_by(self.landmarks.len())) {
            for (value, known) in column.iter_mut().zip(&known) {
                let own = known.map(|&at| self.gram[start + at]);
                *value = own.or_else(|| computed.next()).unwrap_or_default();
            }
        }
        Ok(())
    }

    /// Reuses the buffers of `spare`, if there is one.
    fn compute(&self, places: &[u32], spare: Option<Held>) -> Result<Held> {
        self.job.check()?;
        let mut values = spare.map(|spare| spare.values).unwrap_or_default();
        let lanes = f64::padded(places.len());
        values.reuse(lanes * self.landmarks.len());
        let filled = match self.matrix.profile().costly {
            true => self.fill_costly(places, &mut values),
            false => self.fill(places, &mut values),
        };
        filled.map_err(|error| self.chunk.locate(error))?;
        if places.len() < lanes {
            values.chunks_mut(lanes).for_each(|column| column[places.len()..].fill(0.0));
        }
        let salt = mix(!self.job.seed());
        let row = |&place: &u32| {
            let (label, weight) = (self.reading)(place as usize);
            let number = (self.chunk.first_row + place as usize) as u64;
            let lot = mix(salt.wrapping_add(number.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
            let mut row = Row { label, weight, cost: 0.0, lot };
            row.set_c(self.c);
            row
        };
        Ok(Held { rows: places.iter().map(row).collect(), values })
    }
}

/// The strips that a block would have had, if no chunk had ended inside it.
fn regroup(pieces: Vec<Held>, strip_len: usize, landmarks: usize) -> Vec<Held> {
    let lanes = pieces.iter().flat_map(|piece| (0..piece.rows.len()).map(move |at| (piece, at)));
    let gather = |lanes: &[(&Held, usize)]| {
        let stride = f64::padded(lanes.len());
        let mut values = Aligned::zeros(stride * landmarks);
        for (lane, &(piece, at)) in lanes.iter().enumerate() {
            let (strip, places) = (piece.strip(), values[lane..].iter_mut().step_by(stride));
            places.zip(strip.row(at)).for_each(|(place, value)| *place = value);
        }
        Held { rows: lanes.iter().map(|&(piece, at)| piece.rows[at]).collect(), values }
    };
    lanes.collect::<Vec<_>>().chunks(strip_len).map(gather).collect()
}

impl Default for Kept {
    fn default() -> Self {
        Self { c: 1.0, among_landmarks: None, blocks: Vec::new() }
    }
}

impl Kept {
    pub fn set_c(&mut self, c: f64) {
        if std::mem::replace(&mut self.c, c) != c {
            let rows = self.blocks.iter_mut().flatten().flat_map(|held| &mut held.rows);
            rows.for_each(|row| row.set_c(c));
        }
    }
}

impl Matrix for Similarities<'_> {
    fn pass<Sum: Send>(
        &mut self,
        values: usize,
        add: impl Fn(&mut Option<Sum>, &Strip<'_>) + Sync,
        mut merge: impl FnMut(Sum) -> Result<()>,
        job: &Job<'_>,
    ) -> Result<()> {
        let Self {
            source, rows: Range { start: first, end: last }, census, drawn, gram, room, ..
        } = *self;
        let Kept { c, ref mut among_landmarks, blocks: ref mut kept } = *self.kept;
        let waiting = MOST_WAITING.min(job.memory() / 16) / (size_of::<f64>() * values.max(1));
        let most = if job.threads() == 1 { 1 } else { 64 };
        let wave = job.threads() * (waiting / job.threads()).clamp(1, most);
        let sum_of = |strips: &[Held]| {
            let mut sum = None;
            strips.iter().for_each(|held| add(&mut sum, &held.strip()));
            sum
        };
        for blocks in kept.chunks(wave) {
            let sums = job.map(blocks, |strips| Ok(sum_of(strips)))?;
            sums.into_iter().flatten().try_for_each(&mut merge)?;
        }

        let landmarks: Vec<u32> = (0..drawn.len() as u32).collect();
        let place_of_row = &drawn.rows.iter().copied().zip(0..gram.len().isqrt()).collect();
        let start_of = |block: usize| last.min(first + block * BLOCK_ROWS);
        let rows_of = |block: usize| start_of(block)..start_of(block + 1);
        // The first row that has not been computed, and the part of its block that has.
        let (mut next, mut pieces) = (start_of(kept.len()), Vec::new());
        if next == last {
            return Ok(());
        }
        // Where freed memory goes straight back to the system, a new buffer for each block is slow.
        let spares = Mutex::new(Vec::new());
        let spares = || spares.lock().unwrap_or_else(PoisonError::into_inner);
        source.read(&mut |chunk| {
            let end = chunk.first_row + chunk.examples.len();
            if chunk.first_row > next || end > last {
                return Err(changed());
            }
            if among_landmarks.is_none() {
                *among_landmarks = drawn.matrix(job)?;
            }
            let matrix = &match among_landmarks {
                Some(matrix) => matrix.against(chunk.examples),
                None => {
                    KernelMatrix::precomputed(&drawn.kernel, &drawn.columns(), chunk.examples, job)?
                }
            };
            let (profile, reading) = (matrix.profile(), census.reading(chunk)?);
            let computer = Computer {
                chunk,
                reading,
                matrix,
                landmarks: &landmarks,
                gram,
                place_of_row,
                c,
                job,
            };
            let row_bytes = size_of::<f64>() * landmarks.len() + size_of::<Row>();
            let is_kept = |block| {
                profile.cost > WORTH_KEEPING && (rows_of(block).end - first) * row_bytes <= room
            };
            let whole_block = |block: usize| {
                let (mut sum, mut strips) = (None, Vec::new());
                let mut spare = if is_kept(block) { None } else { spares().pop() };
                for places in computer.places(rows_of(block)).chunks(profile.strip_len) {
                    let held = computer.compute(places, spare.take())?;
                    add(&mut sum, &held.strip());
                    if is_kept(block) { strips.push(held) } else { spare = Some(held) }
                }
                spares().extend(spare);
                Ok((sum, is_kept(block).then_some(strips)))
            };
            while next < end {
                let block = (next - first) / BLOCK_ROWS;
                let rows = rows_of(block);
                let results = if next == rows.start && rows.end <= end {
                    let count = (block..block + wave)
                        .take_while(|&block| {
                            rows_of(block).start < end && rows_of(block).end <= end
                        })
                        .count();
                    next = rows_of(block + count - 1).end;
                    job.map(block..block + count, whole_block)?
                } else {
                    let places = computer.places(next..end.min(rows.end));
                    let strips = places.chunks(profile.strip_len);
                    pieces.extend(job.map(strips, |places| computer.compute(places, None))?);
                    next = end.min(rows.end);
                    if next < rows.end {
                        break;
                    }
                    let strips =
                        regroup(std::mem::take(&mut pieces), profile.strip_len, drawn.len());
                    vec![(sum_of(&strips), is_kept(block).then_some(strips))]
                };
                for (sum, strips) in results {
                    kept.extend(strips);
                    sum.into_iter().try_for_each(&mut merge)?;
                }
            }
            Ok(())
        })?;
        if next == last { Ok(()) } else { Err(changed()) }
    }
}
