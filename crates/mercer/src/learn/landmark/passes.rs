//! Passes over the rows' similarities, wherever the rows are.

use mercer_kernels::Job;
use serde::{Deserialize, Serialize};

use super::similarities::Similarities;
use crate::Result;
use crate::questions::{self, Cluster, Question, Topic};
use crate::solver::streamed::{Function, Matrix, Problem, Request, Solution, Sums, sums};

/// A question about the similarities.
pub trait Pass: Question {
    fn answer(&self, matrix: &mut impl Matrix, job: &Job<'_>) -> Result<Self::Answer>;
}

pub enum Passes<'a> {
    Local(Similarities<'a>),
    Remote { cluster: &'a dyn Cluster, c: f64 },
}

impl Passes<'_> {
    pub fn set_c(&mut self, value: f64) {
        match self {
            Self::Local(matrix) => matrix.kept.set_c(value),
            Self::Remote { c, .. } => *c = value,
        }
    }

    pub fn ask<Q: Pass>(&mut self, question: &Q, job: &Job<'_>) -> Result<Q::Answer> {
        match self {
            Self::Local(matrix) => question.answer(matrix, job),
            Self::Remote { cluster, c } => questions::ask(*cluster, question, *c, job),
        }
    }

    pub fn solve(
        &mut self,
        problem: &Problem,
        functions: &[Function],
        job: &Job<'_>,
    ) -> Result<Vec<Solution>> {
        let centre = problem.basis.centre();
        let pass =
            |requests, job: &Job<'_>| self.ask(&Summing { requests, centre: centre.to_vec() }, job);
        problem.solve(functions, pass, job)
    }
}

/// Asks for the sums that the solver's next steps need.
#[derive(Serialize, Deserialize)]
pub struct Summing {
    requests: Vec<Request>,
    centre: Vec<f64>,
}

impl Question for Summing {
    const TOPIC: Topic = Topic::Sums;
    type Answer = Vec<Sums>;

    fn merge(answer: &mut Vec<Sums>, later: Vec<Sums>) -> Result<()> {
        answer.iter_mut().zip(later).for_each(|(sums, later)| sums.merge(later));
        Ok(())
    }
}

impl Pass for Summing {
    fn answer(&self, matrix: &mut impl Matrix, job: &Job<'_>) -> Result<Vec<Sums>> {
        sums(&self.requests, &self.centre, matrix, job)
    }
}
