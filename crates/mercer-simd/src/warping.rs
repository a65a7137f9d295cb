//! Dynamic time warping of one series against a panel of others, one to a lane.

use crate::vector::{Routine, Vector};
use crate::{Aligned, Float, Level, Pace};

const LANES: usize = f64::PANEL;
/// Rows of the table that are filled together, so that their chains of steps overlap.
const ROWS: usize = 4;

type Line = [f64; LANES];

/// Series that are not empty, packed.
pub struct Curves {
    lengths: Vec<usize>,
    values: Aligned<f64>,
    /// The last row of the table, after a first entry that stands before every series.
    row: Aligned<f64>,
    /// For each diagonal, infinity where it lies outside a lane's band, and otherwise zero.
    barriers: Aligned<f64>,
}

/// How far a path may stray: step i of the series meets steps i − `behind` to i + `ahead` of a curve.
#[derive(Clone, Copy, Default)]
pub struct Band {
    pub behind: usize,
    pub ahead: usize,
}

impl Curves {
    pub const MOST: usize = LANES;

    pub fn new(curves: &[&[f64]]) -> Self {
        let lengths: Vec<usize> = curves.iter().map(|curve| curve.len()).collect();
        let longest = lengths.iter().copied().max().unwrap_or(0);
        let mut values = Aligned::zeros(longest * LANES);
        for (lane, curve) in curves.iter().enumerate() {
            values[lane..].iter_mut().step_by(LANES).zip(*curve).for_each(|(to, from)| *to = *from);
        }
        let row = Aligned::zeros((longest + 1) * LANES);
        Self { lengths, values, row, barriers: Aligned::default() }
    }

    /// Sets the barriers, and returns the band that holds every lane's.
    fn confine(&mut self, bands: &[Band]) -> Band {
        let widest = |side: fn(&Band) -> usize| bands.iter().map(side).max().unwrap_or(0);
        let all = Band { behind: widest(|band| band.behind), ahead: widest(|band| band.ahead) };
        self.barriers.reuse((all.behind + all.ahead + 2 * ROWS) * LANES);
        self.barriers.fill(f64::INFINITY);
        let lines: &mut [Line] = self.barriers.as_chunks_mut().0;
        let middle = ROWS + all.behind;
        for (lane, band) in bands.iter().enumerate() {
            let inside = &mut lines[middle - band.behind..=middle + band.ahead];
            inside.iter_mut().for_each(|line| line[lane] = 0.0);
        }
        all
    }
}

struct Warping<'a, 'p, const BANDED: bool> {
    curves: &'a mut Curves,
    series: &'a [f64],
    band: Band,
    pace: &'a mut Pace<'p>,
}

impl<const BANDED: bool> Warping<'_, '_, BANDED> {
    /// Fills `N` rows from `first` on.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn rows<V: Vector<f64>, const N: usize>(&mut self, first: usize, lane: usize) {
        let Curves { values, row, barriers, .. } = &mut *self.curves;
        let (values, barriers): (&[Line], &[Line]) = (values.as_chunks().0, barriers.as_chunks().0);
        let row: &mut [Line] = row.as_chunks_mut().0;
        let Band { behind, ahead } = self.band;
        let (start, end) = match BANDED {
            true => (first.saturating_sub(behind), values.len().min(first + N + ahead)),
            false => (0, values.len()),
        };
        let never = V::splat(f64::INFINITY);
        let (mut steps, mut left) = ([never; N], [never; N]);
        for at in 0..N {
            steps[at] = V::splat(self.series[first + at]);
        }
        let mut corner = V::load(&row[start][lane..]);
        never.store(&mut row[start][lane..]);
        let columns = values[start..end].iter().zip(&mut row[start + 1..]);
        for (column, (values, entry)) in (start..).zip(columns) {
            let values = V::load(&values[lane..]);
            let (mut diagonal, mut above) = (corner, V::load(&entry[lane..]));
            corner = above;
            let barriers =
                if BANDED { &barriers[ROWS + behind + column + 1 - first - N..][..N] } else { &[] };
            for at in 0..N {
                let difference = V::sub(steps[at], values);
                let least = V::min(above, V::min(diagonal, left[at]));
                above = V::mul_add(difference, difference, least);
                if BANDED {
                    above = V::max(above, V::load(&barriers[N - 1 - at][lane..]));
                }
                (diagonal, left[at]) = (left[at], above);
            }
            above.store(&mut entry[lane..]);
        }
    }
}

impl<const BANDED: bool> Routine<f64> for Warping<'_, '_, BANDED> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector<f64>>(mut self) {
        self.curves.row.fill(f64::INFINITY);
        self.curves.row[..LANES].fill(0.0);
        let whole = self.series.len() / ROWS * ROWS;
        let longest = self.curves.values.len() / LANES;
        let span =
            if BANDED { longest.min(self.band.behind + self.band.ahead + ROWS) } else { longest };
        for lane in (0..self.curves.lengths.len()).step_by(V::LANES) {
            for first in (0..whole).step_by(ROWS) {
                if !self.pace.allows(ROWS * span) {
                    return;
                }
                self.rows::<V, ROWS>(first, lane);
            }
            for first in whole..self.series.len() {
                self.rows::<V, 1>(first, lane);
            }
        }
    }
}

impl Level {
    /// For each curve, the least sum of squared differences along a path. The series is not empty,
    /// and each curve's band, if there are any, holds the path's end.
    pub fn warp(
        self,
        series: &[f64],
        curves: &mut Curves,
        bands: Option<&[Band]>,
        pace: &mut Pace<'_>,
    ) -> Line {
        match bands.map(|bands| curves.confine(bands)) {
            Some(band) => self.dispatch(Warping::<true> { curves, series, band, pace }),
            None => self.dispatch(Warping::<false> { curves, series, band: Band::default(), pace }),
        }
        let mut sums = [0.0; LANES];
        for (lane, length) in curves.lengths.iter().enumerate() {
            sums[lane] = curves.row[length * LANES + lane];
        }
        sums
    }
}
