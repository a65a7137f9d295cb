//! The distance of dynamic time warping: the root of the least sum of squared differences.

use mercer_simd::{Band, Curves, Level, Pace};

use super::{Block, Comparison, Real};
use crate::{Examples, Result};

pub struct Warping {
    pub window: Option<f64>,
    pub level: Level,
}

/// A share of the longer length to each side, and the lengths' difference more where a path needs it.
fn band(window: f64, source: usize, target: usize) -> Band {
    // 0.29 × 100 is just under 29.
    let radius = (window * source.max(target) as f64 + 1e-9) as usize;
    Band {
        behind: radius + source.saturating_sub(target),
        ahead: radius + target.saturating_sub(source),
    }
}

impl Comparison for Warping {
    type Item = f64;

    fn read(&self, examples: &Examples<'_>, row: usize, out: &mut Vec<f64>) -> Result<()> {
        let start = out.len();
        if let Some(series) = examples.as_series()? {
            out.extend(series.get(row));
        } else {
            let vectors = examples.vectors()?;
            out.resize(start + vectors.width(), 0.0);
            vectors.row(row).add_to(1.0, &mut out[start..]);
        }
        // An empty series is as far from others as a single zero.
        out.resize(out.len().max(start + 1), 0.0);
        Ok(())
    }

    fn cost(&self, length: f64) -> f64 {
        10.0 * length * (4.0 + length * self.window.map_or(1.0, |share| (2.0 * share).min(1.0)))
    }

    fn compare(
        &self,
        sources: &[&[f64]],
        targets: &[&[f64]],
        out: &mut Block<'_, impl Real>,
        pace: &mut Pace<'_>,
    ) {
        for (first, targets) in (0..).step_by(Curves::MOST).zip(targets.chunks(Curves::MOST)) {
            let (mut curves, mut bands) = (Curves::new(targets), [Band::default(); Curves::MOST]);
            for (row, source) in sources.iter().enumerate() {
                let bands = self.window.map(|window| {
                    let pairs = bands.iter_mut().zip(targets);
                    pairs.for_each(|(own, target)| *own = band(window, source.len(), target.len()));
                    &bands[..targets.len()]
                });
                let sums = self.level.warp(source, &mut curves, bands, pace);
                out.write(row, first, &sums.map(f64::sqrt));
            }
        }
    }
}
