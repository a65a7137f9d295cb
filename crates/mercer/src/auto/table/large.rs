//! Fitting a table whose matrix is too large to factorise.

use std::time::{Duration, Instant};

use mercer_kernels::Job;

use super::similarity::Similarity;
use super::standing::Standings;
use super::{CANDIDATES, HASTY_ROWS, Search, pooled};
use crate::Result;
use crate::select::Metric;

/// Up to this many rows, every candidate is fitted to all. Past it, they compete on patches.
pub const MOST_CONTESTED: usize = 16_000;
/// A patch is some neighbours, at the table's full density, and some rows from all over it.
const PATCHES: usize = 24;
const NEIGHBOURS: usize = 1000;
const STRANGERS: usize = 500;
/// The part of the time left that the patches may take.
const SHARE_FOR_PATCHES: f64 = 0.15;
/// The smooth term makes a fit several times slower, which matters more the larger it is. So it is kept
/// only if the loss without it is higher by this share for every [`MOST_CONTESTED`] rows.
const WORTH_MIXING: f64 = 0.02;
/// Each fit has this many times the rows of the last, so all but the final one cost little.
const GROWTH: usize = 5;

/// A candidate's place among the [`CANDIDATES`], and its similarity.
type Rival = (usize, Similarity);

impl Search<'_> {
    /// Fits ever more rows, and tells whether there was time for all.
    pub(super) fn fit_iteratively(&mut self, job: &Job<'_>) -> Result<bool> {
        let (len, mut rivals) = (self.order.len(), Vec::new());
        for trial in self.trials.iter().rev() {
            rivals.push((trial.candidate, self.similarity(&trial.parameters, job)?));
        }
        let ranking =
            (len > MOST_CONTESTED).then(|| self.keep_best(&mut rivals, job)).transpose()?;
        let may_be_cut_short = job.has_time_limit() || len > MOST_CONTESTED;
        let mut sizes = vec![len];
        while may_be_cut_short && sizes[0] > GROWTH * HASTY_ROWS {
            sizes.insert(0, sizes[0] / GROWTH);
        }
        // The rows and the time of the last fit.
        let mut pace: Option<(usize, Duration)> = None;
        for wanted in sizes {
            let affordable = pace.zip(job.time_left()).map_or(len, |((rows, took), left)| {
                (rows as f64 * (0.8 * left.div_duration_f64(took)).sqrt()) as usize
            });
            let size = wanted.min(affordable);
            if pace.is_some_and(|(rows, _)| 4 * size < 5 * rows) {
                return Ok(false);
            }
            let (started, (rows, first)) = (Instant::now(), self.split(size, 0));
            let mut standings = Standings::new(self.labels, self.metric, rows[first..].to_vec());
            let mut fits = Vec::new();
            for (at, (candidate, similarity)) in rivals.iter().enumerate() {
                let (expansions, values) = similarity.iterate(&self.heads, &rows, first, job)?;
                standings.enter((at, CANDIDATES[*candidate]), &self.heads, &values)?;
                fits.push(expansions);
            }
            pace = Some((size, started.elapsed()));
            let (at, head) = (standings.leader().similarity, standings.leader().head);
            let mut outcome = standings.outcome(&rivals[at].1, &fits[at][head], &rows)?;
            if let Some(ranking) = ranking.clone() {
                (outcome.criterion, outcome.candidates) = ranking;
            }
            self.best = Some(outcome);
        }
        Ok(pace.is_some_and(|(rows, _)| rows == len))
    }

    /// Keeps only the rival and the head that do best on the held-out rows of some patches, and gives
    /// the ranking. A plain sample would be unfair to a similarity that is finer than its spacing.
    fn keep_best(
        &mut self,
        rivals: &mut Vec<Rival>,
        job: &Job<'_>,
    ) -> Result<(Metric, Vec<(String, f64)>)> {
        let (design, started) = (&self.study.design, Instant::now());
        let sharp = &self.trials[self.trials.len() - 1].parameters;
        let weights = sharp.weights(&sharp.sharp, design);
        let time = job.time_left().map_or(Duration::MAX, |left| left.mul_f64(SHARE_FOR_PATCHES));
        let is_held_out = |row: usize| self.folds[row] == 0;
        let centres = self.order.iter().filter(|&&row| is_held_out(row)).take(PATCHES);
        let patches =
            job.map(centres.zip(self.order.chunks(STRANGERS)), |(&centre, strangers)| {
                if strangers[0] != self.order[0] && started.elapsed() > time {
                    return Ok(None);
                }
                let mut rows = design.nearest(centre, &design.rows, NEIGHBOURS, &weights);
                rows.extend(
                    strangers.iter().filter(|&&row| !is_held_out(row)).map(|&row| row as u32),
                );
                // Among many equal rows, the centre need not be one of its own nearest.
                rows.push(centre as u32);
                rows.sort_by_key(|&row| (is_held_out(row as usize), row));
                rows.dedup();
                let first = rows.partition_point(|&row| !is_held_out(row as usize));
                let hold_out =
                    |rival: &Rival| rival.1.hold_out(&self.heads, &rows, first, &job.serial());
                let values = rivals.iter().map(hold_out).collect::<Result<Vec<_>>>()?;
                Ok(Some((rows[first..].to_vec(), values)))
            })?;
        let patches = Vec::from_iter(patches.into_iter().flatten());
        let held_out = patches.iter().flat_map(|(rows, _)| rows).copied().collect();
        let mut standings = Standings::new(self.labels, self.metric, held_out);
        for (at, (candidate, _)) in rivals.iter().enumerate() {
            let values = pooled(patches.iter().map(|(_, values)| &values[at]));
            standings.enter((at, CANDIDATES[*candidate]), &self.heads, &values)?;
        }
        standings.prefer(0, 1.0 + WORTH_MIXING * self.order.len() as f64 / MOST_CONTESTED as f64);
        *rivals = vec![rivals.swap_remove(standings.leader().similarity)];
        self.heads = vec![self.heads.swap_remove(standings.leader().head)];
        Ok(standings.ranking())
    }
}
