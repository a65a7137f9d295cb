//! The distance of dynamic time warping: the root of the least sum of squared differences.
//! Several channels are warped together, along one path.

use mercer_simd::{Band, Curves, Level, Pace};

use super::{Block, Comparison, Real};
use crate::examples::ChannelAxis;
use crate::{Error, Examples, Result};

pub struct Warping {
    pub window: Option<f64>,
    pub axis: ChannelAxis,
    /// Those of the sources, if there are any.
    pub channels: Option<usize>,
    pub level: Level,
}

/// Whether a row has as many channels as the `others`.
pub fn check_row(
    examples: &Examples<'_>,
    row: usize,
    axis: ChannelAxis,
    channels: usize,
    others: &str,
) -> Result<()> {
    match examples.as_series()? {
        Some(series) => series.check_channels(row, axis, channels, others),
        None if channels == 1 => Ok(()),
        None => {
            let problem =
                format!("its numbers are a series of 1 channel, but {others} have {channels}");
            Err(Error::Row { row, problem })
        }
    }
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
        if let Some(channels) = self.channels {
            check_row(examples, row, self.axis, channels, "others")?;
        }
        let start = out.len();
        if let Some(series) = examples.as_series()? {
            series.append_steps(row, self.axis, out);
        } else {
            let vectors = examples.vectors()?;
            out.resize(start + vectors.width(), 0.0);
            vectors.row(row).add_to(1.0, &mut out[start..]);
        }
        // An empty series is as far from others as one step of zeros.
        out.resize(out.len().max(start + self.channels.unwrap_or(1)), 0.0);
        Ok(())
    }

    fn cost(&self, values: f64) -> f64 {
        let channels = self.channels.unwrap_or(1) as f64;
        let (length, band) =
            (values / channels, self.window.map_or(1.0, |share| (2.0 * share).min(1.0)));
        5.0 * (1.0 + channels) * length * (4.0 + length * band)
    }

    fn compare(
        &self,
        sources: &[&[f64]],
        targets: &[&[f64]],
        out: &mut Block<'_, impl Real>,
        pace: &mut Pace<'_>,
    ) {
        let channels = self.channels.unwrap_or(1);
        let steps = |values: &[f64]| values.len() / channels;
        for (first, targets) in (0..).step_by(Curves::MOST).zip(targets.chunks(Curves::MOST)) {
            let mut curves = Curves::new(targets, channels);
            let mut bands = Vec::new();
            for (row, source) in sources.iter().enumerate() {
                // Series often have one length, and then their bands stay.
                if let Some(window) = self.window
                    && (row == 0 || source.len() != sources[row - 1].len())
                {
                    let band_of = |target: &&[f64]| band(window, steps(source), steps(target));
                    bands.clear();
                    bands.extend(targets.iter().map(band_of));
                }
                let bands = self.window.is_some().then_some(&bands[..]);
                let sums = self.level.warp(source, &mut curves, bands, pace);
                out.write(row, first, &sums.map(f64::sqrt));
            }
        }
    }
}
