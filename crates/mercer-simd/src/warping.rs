//! Dynamic time warping of one series against a panel of others, one to a lane.
//!
//! A series is stored step by step. Its channels share one path, and a cell costs the sum of their
//! squared differences.

use crate::vector::{Routine, Vector};
use crate::{Aligned, Float, Level, Pace};

const LANES: usize = f64::PANEL;
/// Rows of the table that are filled together, so that their chains of steps overlap.
const ROWS: usize = 4;

type Line = [f64; LANES];

/// Series that are not empty, packed.
pub struct Curves {
    channels: usize,
    /// In steps.
    lengths: Vec<usize>,
    values: Aligned<f64>,
    /// The last row of the table, after a first entry that stands before every series.
    row: Aligned<f64>,
    /// For each diagonal, infinity where it lies outside a lane's band, and otherwise zero.
    barriers: Aligned<f64>,
    /// For each of several channels, the series' values in the rows that are being filled.
    steps: Vec<[f64; ROWS]>,
}

/// How far a path may stray: step i of the series meets steps i − `behind` to i + `ahead` of a curve.
#[derive(Clone, Copy, Default)]
pub struct Band {
    pub behind: usize,
    pub ahead: usize,
}

impl Curves {
    pub const MOST: usize = LANES;

    pub fn new(curves: &[&[f64]], channels: usize) -> Self {
        let lengths: Vec<usize> = curves.iter().map(|curve| curve.len() / channels).collect();
        let longest = lengths.iter().copied().max().unwrap_or(0);
        let mut values = Aligned::zeros(longest * channels * LANES);
        for (lane, curve) in curves.iter().enumerate() {
            values[lane..].iter_mut().step_by(LANES).zip(*curve).for_each(|(to, from)| *to = *from);
        }
        let row = Aligned::zeros((longest + 1) * LANES);
        let steps = vec![[0.0; ROWS]; if channels > 1 { channels } else { 0 }];
        Self { channels, lengths, values, row, barriers: Aligned::default(), steps }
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

/// The costs of `N` steps of the series against one step of `W` vectors of curves. Both `steps` and
/// `lines` have an entry for each channel.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
fn costs<V: Vector<f64>, const N: usize, const W: usize>(
    steps: &[[f64; ROWS]],
    lines: &[Line],
    lane: usize,
) -> [[V; N]; W] {
    let mut costs = [[V::splat(0.0); N]; W];
    for at in 0..N {
        for w in 0..W {
            let values = V::load(&lines[0][lane + w * V::LANES..]);
            let difference = V::sub(V::splat(steps[0][at]), values);
            costs[w][at] = V::mul(difference, difference);
        }
    }
    // `zip` is not inlined here, and a call would empty the registers.
    for channel in 1..lines.len() {
        let (line, steps) = (&lines[channel], &steps[channel]);
        for at in 0..N {
            for w in 0..W {
                let values = V::load(&line[lane + w * V::LANES..]);
                let difference = V::sub(V::splat(steps[at]), values);
                costs[w][at] = V::mul_add(difference, difference, costs[w][at]);
            }
        }
    }
    costs
}

/// Warping of series that have several channels.
struct Multichannel<'a, 'p, const BANDED: bool>(Warping<'a, 'p, BANDED>);

impl<const BANDED: bool> Multichannel<'_, '_, BANDED> {
    /// Fills `N` rows from `first` on, for `W` vectors of curves.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn rows<V: Vector<f64>, const N: usize, const W: usize>(&mut self, first: usize, lane: usize) {
        let Curves { channels, values, row, barriers, steps, .. } = &mut *self.0.curves;
        let (values, barriers): (&[Line], &[Line]) = (values.as_chunks().0, barriers.as_chunks().0);
        let (row, channels): (&mut [Line], usize) = (row.as_chunks_mut().0, *channels);
        let (Band { behind, ahead }, longest) = (self.0.band, row.len() - 1);
        let (start, end) = match BANDED {
            true => (first.saturating_sub(behind), longest.min(first + N + ahead)),
            false => (0, longest),
        };
        let steps = &mut steps[..channels];
        for at in 0..N {
            let step = &self.0.series[(first + at) * channels..][..channels];
            for channel in 0..channels {
                steps[channel][at] = step[channel];
            }
        }
        // Saying so once spares a check at every load.
        assert!(lane <= LANES - W * V::LANES && channels > 1);
        let never = V::splat(f64::INFINITY);
        let (mut corners, mut left) = ([never; W], [[never; N]; W]);
        for w in 0..W {
            corners[w] = V::load(&row[start][lane + w * V::LANES..]);
            never.store(&mut row[start][lane + w * V::LANES..]);
        }
        for column in start..end {
            let costs = costs::<V, N, W>(steps, &values[column * channels..][..channels], lane);
            let barriers =
                if BANDED { &barriers[ROWS + behind + column + 1 - first - N..][..N] } else { &[] };
            let entry = &mut row[column + 1];
            let mut diagonal = corners;
            for w in 0..W {
                corners[w] = V::load(&entry[lane + w * V::LANES..]);
            }
            let mut above = corners;
            // Each cell waits for the one above it, so the vectors take turns.
            for at in 0..N {
                for w in 0..W {
                    let mut cost = costs[w][at];
                    if BANDED {
                        cost = V::add(cost, V::load(&barriers[N - 1 - at][lane + w * V::LANES..]));
                    }
                    above[w] = V::add(cost, V::min(above[w], V::min(diagonal[w], left[w][at])));
                    (diagonal[w], left[w][at]) = (left[w][at], above[w]);
                }
            }
            for w in 0..W {
                above[w].store(&mut entry[lane + w * V::LANES..]);
            }
        }
    }

    #[inline(always)]
    fn sweep<V: Vector<f64>, const W: usize>(mut self) {
        let Warping { curves, series, band, .. } = &mut self.0;
        curves.row.fill(f64::INFINITY);
        curves.row[..LANES].fill(0.0);
        let (length, longest) = (series.len() / curves.channels, curves.row.len() / LANES - 1);
        let span = if BANDED { longest.min(band.behind + band.ahead + ROWS) } else { longest };
        let (whole, work) = (length / ROWS * ROWS, ROWS * span * curves.channels);
        for lane in (0..curves.lengths.len()).step_by(W * V::LANES) {
            for first in (0..length).step_by(ROWS) {
                if !self.0.pace.allows(work) {
                    return;
                }
                match length - whole {
                    _ if first < whole => self.rows::<V, ROWS, W>(first, lane),
                    1 => self.rows::<V, 1, W>(first, lane),
                    2 => self.rows::<V, 2, W>(first, lane),
                    _ => self.rows::<V, 3, W>(first, lane),
                }
            }
        }
    }
}

impl<const BANDED: bool> Routine<f64> for Multichannel<'_, '_, BANDED> {
    type Output = ();

    /// Two vectors of curves, where a panel has them, make the eight sums that keep the multipliers
    /// busy.
    #[inline(always)]
    fn run<V: Vector<f64>>(self) {
        if V::PER_PANEL == 1 { self.sweep::<V, 1>() } else { self.sweep::<V, 2>() }
    }
}

impl Level {
    #[inline(always)]
    fn fill_table<const BANDED: bool>(self, warping: Warping<'_, '_, BANDED>) {
        match warping.curves.channels {
            1 => self.dispatch(warping),
            _ => self.dispatch(Multichannel(warping)),
        }
    }

    /// For each curve, the least sum of squared differences along a path. The series is not empty,
    /// and has the curves' channels. Each curve's band, if there are any, holds the path's end.
    pub fn warp(
        self,
        series: &[f64],
        curves: &mut Curves,
        bands: Option<&[Band]>,
        pace: &mut Pace<'_>,
    ) -> Line {
        match bands.map(|bands| curves.confine(bands)) {
            Some(band) => self.fill_table(Warping::<true> { curves, series, band, pace }),
            None => {
                self.fill_table(Warping::<false> { curves, series, band: Band::default(), pace })
            }
        }
        let mut sums = [0.0; LANES];
        for (lane, length) in curves.lengths.iter().enumerate() {
            sums[lane] = curves.row[length * LANES + lane];
        }
        sums
    }
}
