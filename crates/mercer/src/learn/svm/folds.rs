//! Held-out scores for calibration.
//!
//! A fold is the whole problem with some rows left out, so it shares that problem's stored kernel
//! values and starts from its solution. Rows are dealt to folds by their content. Copies of a row
//! are then held out together, and neither the rows' order nor weights in place of copies matter.

use super::formulation::{Formulation, Member};
use crate::Result;
use crate::learn::calibration::{Observation, fit_sigmoid};
use crate::model::Sigmoid;
use crate::solver::dual::{Settings, Solution, Solver};

const FOLDS: usize = 5;

pub struct Folds<'s> {
    pub formulation: Formulation,
    pub ceiling: f64,
    pub settings: Settings,
    pub whole: &'s Solution,
}

impl Folds<'_> {
    /// A row counts by its `own_weight`, without its class's, so that the probabilities are those of
    /// the rows as they come.
    pub fn calibrate(
        &self,
        solver: &mut Solver<'_>,
        members: &[Member],
        fingerprint: impl Fn(u32) -> u64,
        own_weight: impl Fn(u32) -> f64,
    ) -> Result<Sigmoid> {
        let mut observations = Vec::with_capacity(members.len());
        let mut observe = |members: &[Member], scores: Vec<f64>, solution: &Solution| {
            let reading = self.formulation.read(solution);
            observations.extend(members.iter().zip(scores).map(|(member, score)| Observation {
                score: reading.scale * score + reading.intercept,
                positive: member.target > 0.0,
                weight: own_weight(member.row),
            }));
        };
        let Some(fold_of) = deal(members, self.whole.point.scores.len(), fingerprint) else {
            // With a class this small, a fold's model would say little about the whole one.
            let scores = members.iter().map(|member| self.whole.point.scores[member.row as usize]);
            observe(members, scores.collect(), self.whole);
            return Ok(fit_sigmoid(&observations));
        };
        let settings = Settings { certify: false, ..self.settings };
        for fold in 0..FOLDS {
            let (held_out, rest): (Vec<Member>, Vec<_>) =
                members.iter().partition(|member| fold_of[member.row as usize] == fold);
            let solution = solver.solve(
                &self.formulation.dual(&rest, self.ceiling),
                Some(&self.whole.point),
                &settings,
            )?;
            let rows: Vec<u32> = held_out.iter().map(|member| member.row).collect();
            observe(
                &held_out,
                solver.scores(&rows, &solution.point, &self.whole.point)?,
                &solution,
            );
        }
        Ok(fit_sigmoid(&observations))
    }
}

/// The fold of each of the submatrix's `rows`, of which the members may be a sample. It is `None` if
/// a class has fewer distinct rows than there are folds.
fn deal(members: &[Member], rows: usize, fingerprint: impl Fn(u32) -> u64) -> Option<Vec<usize>> {
    let mut fold_of = vec![0; rows];
    for class in members.chunk_by(|a, b| a.target == b.target) {
        let mut by_content: Vec<_> =
            class.iter().map(|member| (fingerprint(member.row), member.row)).collect();
        by_content.sort_unstable();
        let mut distinct = 0;
        for copies in by_content.chunk_by(|a, b| a.0 == b.0) {
            copies.iter().for_each(|copy| fold_of[copy.1 as usize] = distinct % FOLDS);
            distinct += 1;
        }
        if distinct < FOLDS {
            return None;
        }
    }
    Some(fold_of)
}
