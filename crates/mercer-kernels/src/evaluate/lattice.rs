//! Squared distances in `f32` between dense rows, from products of small whole numbers.
//!
//! Pixels and counts lie on a lattice: they are whole multiples of one step. Their distances are then
//! exact, and two to four times as fast. Other rows can be rounded to a fine lattice, which is enough
//! to tell most of their classes. Its origin is dithered, so that columns err independently. So is each
//! source, or the errors of rows that share values would add up instead of cancelling.

use std::f64::consts::LN_2;

use mercer_simd::{DenseSources, Float, IntegerTile, Level, Packing, Panels};

use super::dense::{Dense, centred};
use super::measure::{Scaled, sample_len};
use super::{Evaluator, Packed, Profile, Scratch, Strip};
use crate::lottery::lot;
use crate::vectors::{Row, Vectors};
use crate::{Examples, Job, Result};

/// With fewer columns or rows, the products are too small a part of the work.
const NARROWEST: usize = 32;
const FEWEST_ROWS: usize = 128;
/// The values that a step is guessed from.
const GUESSED_FROM: usize = 4096;
/// Values may be this share of their range off an exact lattice, as they are if they were ever `f32`.
const SLACK: f64 = 1e-7;
/// Within this many steps of the origin, half a squared distance fits an `i32`.
const FARTHEST: f64 = 32_760.0;
/// A rounded target may be this many times as far out as any source.
const HEADROOM: f64 = 1.25;
/// Rounding is not worth its close calls if its noise in a kernel's value would be more than this.
const MOST_NOISE: f64 = 1e-4;

struct Lattice {
    origin: Vec<f64>,
    step: f64,
    packing: Packing,
    /// How many steps a value may be off, if the lattice is exact.
    slack: Option<f64>,
    /// One for each column, unless it is exact.
    lots: Vec<u32>,
}

/// What a row adds to each of its distances, besides the inner product.
#[derive(Clone, Copy)]
struct Terms {
    as_source: i32,
    as_target: i32,
}

impl Lattice {
    /// The one that a sample of the rows lies on, if it is coarse enough.
    fn exact(vectors: &Vectors<'_>, level: Level) -> Option<Self> {
        let (width, mut values) = (vectors.width(), Vec::new());
        let (mut row_values, zeros) = (vec![0f64; width], vec![0.0; width]);
        let (mut least, mut most) = (f64::MAX, f64::MIN);
        let sample = vectors.sample(sample_len(width) / 2);
        let stride = (sample.len() * width).div_ceil(GUESSED_FROM);
        for (number, row) in sample.enumerate() {
            centred(row, &zeros, &mut row_values);
            values.extend(row_values.iter().skip(number % stride).step_by(stride));
            row_values.iter().for_each(|&x| (least, most) = (least.min(x), most.max(x)));
        }
        values.extend([least, most]);
        values.sort_unstable_by(f64::total_cmp);
        let gaps = values.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0);
        let steps = ((most - least) / gaps.reduce(f64::min)?).round();
        let (step, slack) = ((most - least) / steps, Some(SLACK * steps));
        let (origin, packing) = match steps {
            // A whole squared distance must fit an `i32`.
            _ if steps * steps * width as f64 > f64::from(i32::MAX) || !step.is_normal() => {
                return None;
            }
            ..256.0 if level.multiplies(Packing::Bytes) => (least, Packing::Bytes),
            _ => (least + step * (steps / 2.0).round(), Packing::Pairs),
        };
        Some(Self { origin: vec![origin; width], step, packing, slack, lots: Vec::new() })
    }

    /// The finest that holds rows within `radius` of the `centre`.
    fn rounding(centre: &[f64], radius: f64) -> Self {
        let step = HEADROOM * radius / FARTHEST;
        let dither = |column| (lot(0, column) >> 11) as f64 / (1u64 << 53) as f64;
        let origin = centre.iter().enumerate().map(|(at, middle)| middle + step * dither(at));
        let lots = Vec::from_iter((0..centre.len()).map(|column| lot(2, column) as u32));
        Self { origin: origin.collect(), step, packing: Packing::Pairs, slack: None, lots }
    }

    fn per_word(&self) -> usize {
        if self.packing == Packing::Bytes { 4 } else { 2 }
    }

    fn words(&self) -> usize {
        self.origin.len().div_ceil(self.per_word())
    }

    /// Moves each value by up to half a step, by lots that are the source's own.
    #[inline(always)]
    fn dither(&self, source: usize, values: &mut [f64]) {
        let (ticket, unit) = (lot(1, source) as u32 | 1, self.step / (1u64 << 32) as f64);
        for (value, lot) in values.iter_mut().zip(&self.lots) {
            *value += unit * f64::from(ticket.wrapping_mul(*lot) as i32);
        }
    }

    /// Writes a row's words as a source has them, and gives its terms. `None` if the lattice cannot
    /// hold it. `steps` has room for whole words, and ends in zeros.
    #[inline(always)]
    fn encode(
        &self,
        row: Row<'_>,
        source: Option<usize>,
        steps: &mut [f64],
        words: &mut [f32],
    ) -> Option<Terms> {
        // Adding this leaves a whole number in the low bits.
        const SHIFTER: f64 = 1.5 * (1u64 << 52) as f64;
        let is_bytes = self.packing == Packing::Bytes;
        let (least, most) = if is_bytes { (0.0, 255.0) } else { (-FARTHEST, FARTHEST) };
        let (per_step, slack) = (self.step.recip(), self.slack.unwrap_or(1.0));
        centred(row, &self.origin, &mut steps[..self.origin.len()]);
        if let Some(source) = source {
            self.dither(source, steps);
        }
        let (mut holds, mut sum, mut squares) = (true, 0i64, 0i64);
        for value in steps.iter_mut() {
            let shifted = *value * per_step + SHIFTER;
            let (rounded, whole) = (shifted - SHIFTER, i64::from(shifted.to_bits() as i32));
            holds &= ((*value * per_step - rounded).abs() <= slack)
                & (least <= rounded)
                & (rounded <= most);
            (sum, squares) = (sum.wrapping_add(whole), squares.wrapping_add(whole * whole));
            *value = f64::from_bits(whole as u64);
        }
        // Any order of the columns will do, so each part of the words takes a stretch of them.
        let bits = 32 / self.per_word() as u32;
        words.fill(0.0);
        for (shift, part) in (0..).step_by(bits as usize).zip(steps.chunks(words.len())) {
            for (word, whole) in words.iter_mut().zip(part) {
                let whole = whole.to_bits() as u32 & ((1 << bits) - 1);
                *word = f32::from_bits(word.to_bits() | whole << shift);
            }
        }
        let farthest =
            if self.slack.is_some() { f64::from(i32::MAX) / 4.0 } else { FARTHEST.powi(2) };
        let [as_source, as_target] = match self.slack {
            // A target's bytes are 128 less than a source's.
            _ if is_bytes => [squares - 256 * sum, squares],
            Some(_) => [squares; 2],
            None => [squares / 2; 2],
        };
        let is_near =
            if is_bytes { self.origin.len() <= 1 << 15 } else { squares as f64 <= farthest };
        (holds && is_near)
            .then_some(Terms { as_source: as_source as i32, as_target: as_target as i32 })
    }

    /// As [`Lattice::encode`], for several targets, or for sources from the one that is named.
    fn encode_all<'r>(
        &self,
        rows: impl Iterator<Item = Row<'r>>,
        first_source: Option<usize>,
        words: &mut [f32],
        level: Level,
    ) -> Vec<Option<Terms>> {
        let (mut steps, mut terms) = (vec![0.0; self.words() * self.per_word()], Vec::new());
        for (row, words) in rows.zip(words.chunks_mut(self.words())) {
            let source = first_source.map(|first| first + terms.len());
            terms.push(level.vectorize(
                #[inline(always)]
                || self.encode(row, source, &mut steps, words),
            ));
        }
        terms
    }
}

/// The sources on a lattice.
pub struct Encoded {
    lattice: Lattice,
    words: Vec<f32>,
    source_terms: Vec<i32>,
    target_terms: Vec<i32>,
}

impl Encoded {
    pub fn is_promising(vectors: &Vectors<'_>, level: Level) -> bool {
        let is_large = vectors.width() >= NARROWEST && vectors.len() >= FEWEST_ROWS;
        is_large && level.multiplies(Packing::Pairs)
    }

    /// If the rows lie on a lattice.
    pub fn exact(vectors: &Vectors<'_>, job: &Job<'_>) -> Result<Option<Self>> {
        if Self::is_promising(vectors, job.level)
            && let Some(lattice) = Lattice::exact(vectors, job.level)
        {
            return Self::new(lattice, vectors, job);
        }
        Ok(None)
    }

    /// For the kernel 2^(scale × squared distance), if its values would keep four digits.
    pub fn rounded(dense: &Dense<'_>, job: &Job<'_>) -> Result<Option<Self>> {
        let lattice = Lattice::rounding(dense.centre(), dense.radius());
        let is_fine = lattice.step.is_normal() && noise(dense.scaled, lattice.step) <= MOST_NOISE;
        if is_fine { Self::new(lattice, dense.sources.vectors()?, job) } else { Ok(None) }
    }

    /// `None` unless the lattice holds every row. A few of them usually show that it does not.
    fn new(lattice: Lattice, vectors: &Vectors<'_>, job: &Job<'_>) -> Result<Option<Self>> {
        let few = vectors.sample(8);
        let mut words = vec![0.0; few.len() * lattice.words()];
        if lattice.encode_all(few, None, &mut words, job.level).iter().any(Option::is_none) {
            return Ok(None);
        }
        let mut words = vec![0.0; vectors.len() * lattice.words()];
        let batch = job.batch(vectors.len(), vectors.width() as f64);
        let terms =
            job.map(words.chunks_mut(batch * lattice.words()).enumerate(), |(number, words)| {
                let rows = (number * batch..vectors.len()).map(|row| vectors.row(row));
                Ok(lattice.encode_all(rows, Some(number * batch), words, job.level))
            })?;
        let terms: Option<Vec<Terms>> = terms.into_iter().flatten().collect();
        let Some(terms) = terms else { return Ok(None) };
        let source_terms = terms.iter().map(|terms| terms.as_source).collect();
        let target_terms = terms.iter().map(|terms| terms.as_target).collect();
        Ok(Some(Self { lattice, words, source_terms, target_terms }))
    }
}

/// A squared distance r² errs by step × r × √(2/3), and the slope of exp(−γr²) times r is at most
/// √(γ/2e).
fn noise(scaled: Scaled, step: f64) -> f64 {
    step * (LN_2 * scaled.scale.abs() / (3.0 * std::f64::consts::E)).sqrt()
}

pub struct OnLattice<'a> {
    pub encoded: Encoded,
    /// For `f64`.
    pub dense: Dense<'a>,
    pub level: Level,
}

impl Evaluator for OnLattice<'_> {
    fn profile(&self) -> Profile {
        let Lattice { step, slack, origin, .. } = &self.encoded.lattice;
        let scaled = self.dense.scaled;
        let size = scaled.scale.abs() * self.dense.usual_size;
        let off_lattice = match slack {
            Some(slack) => 6.0 * noise(scaled, step * slack),
            // The squares of the roundings lengthen every distance.
            None => scaled.scale.abs() * step * step * origin.len() as f64 / 3.0,
        };
        let offered = scaled.fits_single(self.dense.radius().powi(2))
            && (scaled.scale * step * step).abs() > 1e-30;
        Profile {
            cost: self.encoded.lattice.words() as f64 + 4.0,
            // The relative error of an exponent matters only where the exponent is small.
            error: if offered {
                3.0 * size.min(1.0) * f32::ROUNDING + off_lattice
            } else {
                f64::INFINITY
            },
            noise: if slack.is_none() { noise(scaled, *step) } else { 0.0 },
            ..self.dense.profile()
        }
    }

    fn diagonal(&self, examples: &Examples<'_>, row: u32) -> Result<f64> {
        self.dense.diagonal(examples, row)
    }

    fn pack_single<'s>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, f32> {
        let Encoded { lattice, words, target_terms, .. } = &self.encoded;
        let vectors = targets.vectors()?;
        let (depth, lanes) = (lattice.words(), f32::padded(rows.len()));
        let mut strip = LatticeStrip {
            of: self,
            panels: Panels::zeros(rows.len(), depth),
            terms: vec![0; lanes],
            offsets: vec![0.0; lanes],
        };
        let mut own = vec![0.0; f32::PANEL.min(rows.len()) * depth];
        for (first, rows) in (0..).step_by(f32::PANEL).zip(rows.chunks(f32::PANEL)) {
            let rows = rows.iter().map(|&row| row as usize);
            if targets.is(&self.dense.sources) {
                for ((lane, row), own) in (first..).zip(rows).zip(own.chunks_mut(depth)) {
                    own.copy_from_slice(&words[row * depth..][..depth]);
                    strip.terms[lane] = target_terms[row];
                }
            } else {
                let terms = lattice.encode_all(
                    rows.map(|row| vectors.row(row)),
                    None,
                    &mut own,
                    self.level,
                );
                for (lane, terms) in (first..).zip(terms) {
                    // NaN has a row done again in `f64`.
                    match terms.filter(|_| vectors.width() <= lattice.origin.len()) {
                        Some(terms) => strip.terms[lane] = terms.as_target,
                        None => strip.offsets[lane] = f32::NAN,
                    }
                }
            }
            if lattice.packing == Packing::Bytes {
                // A target's bytes are signed, and 128 less.
                for word in &mut own {
                    *word = f32::from_bits(word.to_bits() ^ 0x8080_8080);
                }
            }
            strip.panels.set_panel(first / f32::PANEL, own.chunks(depth), self.level);
        }
        Ok(Box::new(strip))
    }

    fn pack_double<'s>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, f64> {
        self.dense.pack_double(targets, rows)
    }
}

struct LatticeStrip<'s> {
    of: &'s OnLattice<'s>,
    panels: Panels<f32>,
    terms: Vec<i32>,
    offsets: Vec<f32>,
}

impl Strip<f32> for LatticeStrip<'_> {
    fn fill(&self, sources: &[u32], out: &mut [f32], _: &mut Scratch<f32>) -> Result<()> {
        let Encoded { lattice, words, source_terms, .. } = &self.of.encoded;
        // Rounded rows give half of each distance, which leaves room for a finer step.
        let doubles = lattice.slack.is_some();
        let scale = self.of.dense.scaled.scale * lattice.step.powi(2);
        let tile = IntegerTile {
            packing: lattice.packing,
            sources: DenseSources { values: words, rows: sources },
            panels: &self.panels,
            source_terms,
            target_terms: &self.terms,
            target_offsets: &self.offsets,
            doubles,
            scale: (if doubles { scale } else { 2.0 * scale }) as f32,
        };
        self.of.level.integer_tile(tile, out);
        Ok(())
    }
}
