//! From a source to the solver's problem, and from its solutions to a model.

use std::time::Duration;

use mercer_kernels::Job;

use super::calibrate::{Calibrator, FOLDS};
use super::census::Census;
use super::passes::Passes;
use super::similarities::{Kept, Similarities};
use super::{LandmarkSvm, features};
use crate::features::{Drawn, check_budget};
use crate::learn::algorithm::{EachFit, recipe};
use crate::learn::checks;
use crate::model::{Description, NEVER, Output, Parts, Sigmoid};
use crate::questions::{Rows, encode};
use crate::solver::linear::{Settings, Stop};
use crate::solver::streamed::{Function, Problem, Shape, Solution, landmark_square};
use crate::{Error, Loss, Model, Penalty, Result, Warning, WarningKind};

/// Squares of the landmarks' size that are held at once: by a fit, and for each function in it.
const FIT_SQUARES: usize = 4;
const FUNCTION_SQUARES: usize = 3;
/// What a fit with few landmarks is given after the time limit, so as to have something to show.
const LAST_CHANCE: Duration = Duration::from_millis(700);

struct Fit<'a> {
    svm: &'a LandmarkSvm,
    census: &'a Census,
    drawn: &'a Drawn,
    /// The functions that have rows, each with its place in the model.
    functions: Vec<(usize, Function)>,
    seed: u64,
    /// How long after the time limit the fit is cut off.
    grace: Duration,
}

/// Hands `each` the model for each of these values of C.
pub fn fit(
    svm: &LandmarkSvm,
    costs: &[f64],
    source: Rows<'_>,
    job: &Job<'_>,
    each: &mut EachFit<'_>,
) -> Result<()> {
    let census = Census::take(source, svm.epsilon.is_none(), job)?;
    let landmarks = &svm.landmarks;
    let check_room = |count: usize| {
        let what = format!("a fit with {count} landmarks");
        check_budget(count, count.saturating_mul(FIT_SQUARES + FUNCTION_SQUARES), &what, job)
    };
    check_room(landmarks.count().min(census.weighted_rows))?;
    let mut drawn = landmarks.draw(&svm.kernel, source, job)?;
    check_room(drawn.len())?;
    if !svm.is_counted {
        drawn.warnings.retain(|warning| warning.kind != WarningKind::FewRows);
    }
    match Fit::new(svm, &census, &drawn, job).run(costs, source, job, each) {
        Err(Error::TimeLimit) if drawn.len() > Drawn::FEW => {
            let fewer = drawn.thinned(job.seed())?;
            Fit::new(svm, &census, &fewer, job).run(costs, source, job, each)
        }
        outcome => outcome,
    }
}

impl<'a> Fit<'a> {
    fn new(svm: &'a LandmarkSvm, census: &'a Census, drawn: &'a Drawn, job: &Job<'_>) -> Self {
        let has_few = drawn.len() <= Drawn::FEW;
        let grace = if has_few { job.grace_for(LAST_CHANCE) } else { Duration::ZERO };
        let fit = Self { svm, census, drawn, functions: Vec::new(), seed: job.seed(), grace };
        Self { functions: fit.functions(), ..fit }
    }

    /// Runs a step without which there is no model.
    fn in_time<R>(&self, job: &Job<'_>, step: impl FnOnce(&Job<'_>) -> Result<R>) -> Result<R> {
        job.within_time_limit(self.grace, step)?.ok_or(Error::TimeLimit)
    }

    fn functions(&self) -> Vec<(usize, Function)> {
        let Census { tallies, weight, mean, .. } = self.census;
        let plain = Function { class: None, epsilon: 0.0, start: 0.0, spread: 1.0, held_out: None };
        let favouring = |class: usize| {
            let share = (tallies[class].weight / weight).clamp(1e-12, 1.0 - 1e-12);
            let start = match self.svm.loss {
                Loss::Logistic => (share / (1.0 - share)).ln(),
                _ => 2.0 * share - 1.0,
            };
            Function { class: Some(class as u32), start, ..plain }
        };
        match self.svm.epsilon {
            Some(epsilon) => {
                vec![(0, Function { epsilon, start: *mean, spread: self.census.spread(), ..plain })]
            }
            None if tallies.len() == 2 => vec![(0, favouring(1))],
            None => {
                let present = (0..tallies.len()).filter(|&class| tallies[class].rows > 0);
                present.map(|class| (class, favouring(class))).collect()
            }
        }
    }

    /// The logistic loss gives probabilities itself, but those of the classes as they were weighted.
    fn calibrates(&self) -> bool {
        match self.svm.loss {
            Loss::Logistic => self.census.favours_a_class(),
            _ => self.svm.probabilities,
        }
    }

    /// How many functions to fit at a time, and the bytes that are left for similarities.
    fn share_memory(&self, job: &Job<'_>) -> (usize, usize) {
        // A function also holds a few hundred rows: those of its sample, and its corrections.
        let (count, row) = (self.drawn.len(), size_of::<f64>() * self.drawn.len());
        let per_function = row * (FUNCTION_SQUARES * count + 400);
        let free = (job.memory() - job.memory() / 8).saturating_sub(row * FIT_SQUARES * count);
        let wanted = self.functions.len().max(if self.calibrates() { FOLDS as usize } else { 1 });
        let group = (free / 2 / per_function).clamp(1, wanted);
        (group, free.saturating_sub(group * per_function))
    }

    fn run(
        &self,
        costs: &[f64],
        source: Rows<'_>,
        job: &Job<'_>,
        each: &mut EachFit<'_>,
    ) -> Result<()> {
        let Self { svm, census, drawn, .. } = *self;
        let (group, room) = self.share_memory(job);
        // Other fits of a search may hold some of the budget.
        let lease = job.lease();
        let row_bytes = size_of::<f64>() * (drawn.len() + 4);
        let room = row_bytes * lease.take_up_to(census.rows.min(room / row_bytes), row_bytes);
        let gram = self.in_time(job, |job| drawn.gram(source, job))?;
        let kept = &mut Kept::default();
        let mut matrix = match source {
            Rows::Local(source) => {
                let (rows, gram) = (0..census.rows, &gram);
                Passes::Local(Similarities { source, rows, census, drawn, gram, kept, room })
            }
            Rows::Remote(cluster) => {
                cluster.share(&encode(&(drawn, census))?)?;
                Passes::Remote { cluster, c: 1.0 }
            }
        };
        let cost = costs.iter().copied().fold(0.0, f64::max) * census.weight;
        let (basis, warnings) = self.in_time(job, |job| {
            features::basis(svm.chosen_mapping(), drawn, &gram, cost, &mut matrix, job)
        })?;
        let mut problem = Problem {
            landmarks: self.in_time(job, |job| landmark_square(&gram, basis.centre(), job))?,
            basis,
            shape: match svm.loss {
                Loss::Hinge => Shape::Distance,
                Loss::SquaredHinge => Shape::SquaredDistance,
                Loss::Logistic => Shape::Logistic,
            },
            is_l1: svm.penalty == Penalty::L1,
            rows: census.weighted_rows,
            cost,
            functions: self.functions.len(),
            settings: Settings::new(svm.tolerance, svm.max_passes, census.weighted_rows),
            grace: self.grace,
        };
        for (step, &c) in
            costs.iter().enumerate().take_while(|step| step.0 == 0 || !job.is_out_of_time())
        {
            let model = checks::positive("C", c).and_then(|()| {
                matrix.set_c(c);
                problem.cost = c * census.weight;
                let calibrator = Calibrator { problem: &problem, census, group };
                self.solve(c, calibrator, &mut matrix, warnings.clone(), job)
            });
            match model {
                Err(Error::TimeLimit) if step == 0 => return Err(Error::TimeLimit),
                Err(Error::TimeLimit) => break,
                model => each(step, model)?,
            }
        }
        Ok(())
    }

    fn solve(
        &self,
        c: f64,
        calibrator: Calibrator<'_>,
        matrix: &mut Passes<'_>,
        mut warnings: Vec<Warning>,
        job: &Job<'_>,
    ) -> Result<Model> {
        let Self { svm, drawn, .. } = self;
        let Calibrator { problem, group, .. } = calibrator;
        let calibrates = self.calibrates();
        let fits = 1 + if calibrates { calibrator.extra_fits() as usize } else { 0 };
        job.progress().problems = fits * self.functions.len();
        job.progress().support_vectors = drawn.len();

        let functions: Vec<Function> = self.functions.iter().map(|entry| entry.1).collect();
        let (mut solutions, mut sigmoids) = (Vec::new(), Vec::new());
        for group in functions.chunks(group) {
            let solved = matrix.solve(problem, group, job)?;
            if drawn.len() > Drawn::FEW && solved.iter().any(Solution::is_unstarted) {
                return Err(Error::TimeLimit);
            }
            solutions.extend(solved);
        }
        for (&function, solution) in functions.iter().zip(&solutions) {
            if calibrates {
                sigmoids.push(calibrator.sigmoid(function, &solution.function, matrix, job)?);
            } else if svm.loss == Loss::Logistic {
                sigmoids.push(Sigmoid { slope: 1.0, offset: 0.0 });
            }
        }
        if calibrates && job.is_out_of_time() {
            warnings.push(Warning::of_time_limit("the probabilities may be poorly calibrated"));
        }
        self.assemble(c, &solutions, &sigmoids, warnings)
    }

    fn describe(&self, c: f64, solutions: &[Solution]) -> Description {
        let Self { svm, census: Census { classes, .. }, drawn, .. } = *self;
        let output = match classes.len() {
            0 => Output::Value,
            count => Output::against_rest(count),
        };
        let mut parameters =
            vec![("C", c), ("landmarks", drawn.len() as f64), ("tol", svm.tolerance)];
        parameters.extend(svm.epsilon.map(|epsilon| ("epsilon", epsilon)));
        let learner = LandmarkSvm { c, ..svm.clone() };
        let recipe = recipe(&learner, self.census.class_weights(), self.seed);
        Description {
            classes: classes.clone(),
            support_counts: vec![0; classes.len()],
            gap: solutions.iter().map(|solution| solution.gap).fold(0.0, f64::max),
            warnings: drawn.warnings.iter().cloned().chain(self.warning(solutions)).collect(),
            ..Description::new(recipe, parameters, drawn.kernel.clone(), drawn.width, output)
        }
    }

    fn assemble(
        &self,
        c: f64,
        solutions: &[Solution],
        fitted: &[Sigmoid],
        warnings: Vec<Warning>,
    ) -> Result<Model> {
        let drawn = self.drawn;
        let mut description = self.describe(c, solutions);
        description.warnings.extend(warnings);
        let has_weight = |&at: &usize| solutions.iter().any(|s| s.function.coefficients[at] != 0.0);
        let kept: Vec<usize> = (0..drawn.len())
            .filter(|at| self.svm.penalty == Penalty::L2 || has_weight(at))
            .collect();

        let count = description.functions();
        description.iterations = vec![0; count];
        let (mut terms, mut intercepts) = (vec![Vec::new(); count], vec![NEVER; count]);
        let absent = Sigmoid::foregone(-1.0);
        let mut sigmoids = vec![absent; if fitted.is_empty() { 0 } else { count }];
        for (at, (&(place, _), solution)) in self.functions.iter().zip(solutions).enumerate() {
            let values = kept.iter().map(|&landmark| solution.function.coefficients[landmark]);
            terms[place] = (0..).zip(values).filter(|term| term.1 != 0.0).collect();
            intercepts[place] = solution.function.intercept;
            description.iterations[place] = solution.passes;
            if let Some(&sigmoid) = fitted.get(at) {
                sigmoids[place] = sigmoid;
            }
        }
        let examples = drawn.examples.as_ref().map(|all| all.select(&kept)).transpose()?;
        // Landmarks that were given apart from the rows are numbered among themselves.
        let support = kept.iter().map(|&at| *drawn.rows.get(at).unwrap_or(&at) as u32).collect();
        let parts = Parts::of_terms(description, (support, examples), intercepts, terms)?;
        Model::new(Parts { sigmoids, ..parts })
    }

    fn warning(&self, solutions: &[Solution]) -> Option<Warning> {
        let unfinished = solutions.iter().filter(|solution| solution.stop != Stop::Converged);
        let worst = unfinished.max_by(|a, b| a.gap.total_cmp(&b.gap))?;
        let cause = match worst.stop {
            Stop::TimeLimit => "the time limit was reached".into(),
            Stop::IterationLimit => format!(
                "the limit of {} passes was reached; raise it or lower C",
                self.svm.max_passes
            ),
            _ => "rounding hides any further gain; scale the features, or lower C".into(),
        };
        let message = format!(
            "the fit did not converge: its estimated relative gap is {:.3e}, against a tolerance of {:e}, because {cause}",
            worst.gap, self.svm.tolerance,
        );
        Some(Warning { kind: WarningKind::NotConverged, message })
    }
}
