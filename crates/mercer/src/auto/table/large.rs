//! Fitting a table whose matrix is too large to factorise.

use std::time::{Duration, Instant};

use mercer_kernels::Job;

use super::partition::Partition;
use super::similarity::Similarity;
use super::standing::Standings;
use super::{Candidate, HASTY_ROWS, Search, pooled};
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
/// A fit is sized to take this part of the time left.
const SHARE_FOR_FIT: f64 = 0.8;

struct Rival {
    candidate: Candidate,
    similarity: Similarity,
}

/// The last fit's.
#[derive(Clone, Copy)]
struct Pace {
    rows: usize,
    took: Duration,
}

impl Pace {
    /// A fit's time grows with the square of its rows.
    fn rows_within(self, time: Duration) -> usize {
        (self.rows as f64 * (SHARE_FOR_FIT * time.div_duration_f64(self.took)).sqrt()) as usize
    }
}

impl Search<'_> {
    /// Fits ever more rows, and tells whether there was time for all.
    pub(super) fn fit_iteratively(&mut self, job: &Job<'_>) -> Result<bool> {
        let len = self.order.len();
        let mut rivals = Vec::new();
        for trial in self.trials.iter().rev() {
            let similarity = self.similarity(&trial.parameters, job)?;
            rivals.push(Rival { candidate: trial.candidate, similarity });
        }
        let ranking =
            (len > MOST_CONTESTED).then(|| self.keep_best(&mut rivals, job)).transpose()?;
        let may_be_cut_short = job.has_time_limit() || len > MOST_CONTESTED;
        let mut sizes = vec![len];
        while may_be_cut_short && sizes[0] > GROWTH * HASTY_ROWS {
            sizes.insert(0, sizes[0] / GROWTH);
        }
        let mut pace: Option<Pace> = None;
        for wanted in sizes {
            let size = match (pace, job.time_left()) {
                (Some(pace), Some(left)) => wanted.min(pace.rows_within(left)),
                _ => wanted,
            };
            // Under a quarter more rows are not worth another fit.
            if pace.is_some_and(|pace| 4 * size < 5 * pace.rows) {
                return Ok(false);
            }
            let started = Instant::now();
            let rows = self.partition(size, 0);
            let mut standings = Standings::new(self.labels, self.metric, rows.held_out().to_vec());
            let mut fits = Vec::new();
            for Rival { candidate, similarity } in &rivals {
                let (expansions, values) = similarity.iterate(&self.heads, &rows, job)?;
                standings.enter(*candidate, &self.heads, &values)?;
                fits.push(expansions);
            }
            pace = Some(Pace { rows: size, took: started.elapsed() });
            let leader = standings.leader();
            let at = rivals.iter().position(|rival| rival.candidate == leader.candidate);
            let at = at.expect("only rivals are entered");
            let mut outcome =
                standings.outcome(&rivals[at].similarity, &fits[at][leader.head], rows.all())?;
            if let Some(ranking) = ranking.clone() {
                (outcome.criterion, outcome.candidates) = ranking;
            }
            self.best = Some(outcome);
        }
        Ok(pace.is_some_and(|pace| pace.rows == len))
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
                let rows = Partition::new(rows, &self.folds, 0);
                let hold_out =
                    |rival: &Rival| rival.similarity.hold_out(&self.heads, &rows, &job.serial());
                let values = rivals.iter().map(hold_out).collect::<Result<Vec<_>>>()?;
                Ok(Some((rows.held_out().to_vec(), values)))
            })?;
        let patches = Vec::from_iter(patches.into_iter().flatten());
        let held_out = patches.iter().flat_map(|(rows, _)| rows).copied().collect();
        let mut standings = Standings::new(self.labels, self.metric, held_out);
        for (at, rival) in rivals.iter().enumerate() {
            let values = pooled(patches.iter().map(|(_, values)| &values[at]));
            standings.enter(rival.candidate, &self.heads, &values)?;
        }
        let slack = 1.0 + WORTH_MIXING * self.order.len() as f64 / MOST_CONTESTED as f64;
        standings.prefer(Candidate::Sharp, slack);
        rivals.retain(|rival| rival.candidate == standings.leader().candidate);
        self.heads = vec![self.heads.swap_remove(standings.leader().head)];
        Ok(standings.ranking())
    }
}
