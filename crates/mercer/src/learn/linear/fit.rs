//! From labels to the solver's problems, and from their solutions to a model.

use mercer_kernels::Job;

use super::design::{Design, Stored};
use super::{LinearSvm, Loss, Penalty};
use crate::labels::Target;
use crate::learn::algorithm::recipe;
use crate::model::{Coefficients, Description, NEVER, Output, Parts, Warning, WarningKind};
use crate::solver::linear::{self, Losses, Matrix, Settings, Solution, Stop};
use crate::{Error, Examples, Kernel, Labels, Model, Result, Runtime};

/// The solver forms squares of products of costs, features and labels, which must stay finite.
const LARGEST_SCALE: f64 = 1e100;

struct Plan<'a> {
    svm: &'a LinearSvm,
    labels: &'a Labels,
    /// The rows that have weight, and C times that weight.
    rows: Vec<usize>,
    cost: Vec<f64>,
    /// The functions that are solved for, by their places in the model.
    functions: Vec<usize>,
    settings: Settings,
}

pub fn fit(
    svm: &LinearSvm,
    examples: &Examples<'_>,
    labels: &Labels,
    runtime: &Runtime,
) -> Result<Model> {
    Kernel::linear().check(examples)?;
    let vectors = examples.vectors()?;
    let plan = Plan::new(svm, labels, vectors.len())?;
    // Threads share out the problems, so a single problem has no use for them.
    let others = if svm.crammer_singer { 0 } else { plan.functions.len() - 1 };
    let work = 20.0 * (others * plan.rows.len()) as f64 * (vectors.values_per_row() + 8.0);
    Job::run(runtime, work, |job| {
        let design = Design::new(vectors, &plan.rows, svm.intercept_scaling, job)?;
        plan.check_scale(&design)?;
        let solutions = match &design.matrix {
            Stored::Dense(matrix) => plan.solve(matrix, job)?,
            Stored::Sparse(matrix) => plan.solve(matrix, job)?,
        };
        plan.assemble(&design, vectors.width(), solutions, job.seed())
    })
}

impl<'a> Plan<'a> {
    fn new(svm: &'a LinearSvm, labels: &'a Labels, len: usize) -> Result<Self> {
        labels.check_kind(svm.epsilon.is_none())?;
        let weights = labels.weights(len)?;
        let rows: Vec<usize> = (0..len).filter(|&row| weights[row] > 0.0).collect();
        let cost = rows.iter().map(|&row| (svm.c * weights[row]).max(f64::MIN_POSITIVE)).collect();
        let functions = match &labels.target {
            Target::Classes { names, of_row } if names.len() > 2 => {
                let mut has_rows = vec![false; names.len()];
                rows.iter().for_each(|&row| has_rows[of_row[row] as usize] = true);
                (0..names.len()).filter(|&at| has_rows[at]).collect()
            }
            _ => vec![0],
        };
        let settings = Settings::new(svm.tolerance, svm.max_iterations, rows.len());
        Ok(Self { svm, labels, rows, cost, functions, settings })
    }

    fn check_scale(&self, design: &Design) -> Result<()> {
        let mut largest = design.magnitude.max(1.0);
        if let Target::Values(values) = &self.labels.target {
            largest = self.rows.iter().fold(largest, |most, &row| values[row].abs().max(most));
        }
        let cost: f64 = self.cost.iter().sum();
        if cost.max(1.0) * largest * largest > LARGEST_SCALE {
            return Err(Error::Data(format!(
                "values of up to {largest:.0e} with C = {:e} would overflow double precision; scale the features and labels, or lower C or the weights",
                self.svm.c,
            )));
        }
        Ok(())
    }

    fn losses(&self, function: usize) -> Losses {
        // The one function of two classes favours the second.
        let positive = if self.labels.has_two_classes() { 1 } else { function as u32 };
        let epsilon = self.svm.epsilon.unwrap_or(0.0);
        let interval = |&row: &usize| match &self.labels.target {
            Target::Values(values) => (values[row] - epsilon, values[row] + epsilon),
            Target::Classes { of_row, .. } if of_row[row] == positive => (1.0, f64::INFINITY),
            _ => (f64::NEG_INFINITY, -1.0),
        };
        let (lower, upper) = self.rows.iter().map(interval).unzip();
        Losses { lower, upper, cost: self.cost.clone(), squared: self.svm.loss != Loss::Hinge }
    }

    /// A solution for each of `functions`.
    fn solve(&self, matrix: &(impl Matrix + Sync), job: &Job<'_>) -> Result<Vec<Solution>> {
        if let (true, Target::Classes { of_row, .. }) =
            (self.svm.crammer_singer, &self.labels.target)
        {
            job.progress().problems = 1;
            let solutions = self.solve_jointly(matrix, of_row, job)?;
            job.progress().solved = 1;
            return Ok(solutions);
        }
        job.progress().problems = self.functions.len();
        job.map(&self.functions, |&function| {
            let losses = self.losses(function);
            let solution = match self.svm.penalty {
                Penalty::L2 => linear::solve_l2(matrix, &losses, &self.settings, job)?,
                Penalty::L1 => linear::solve_l1(matrix, &losses, &self.settings, job)?,
            };
            job.progress().solved += 1;
            Ok(solution)
        })
    }

    fn solve_jointly(
        &self,
        matrix: &impl Matrix,
        of_row: &[u32],
        job: &Job<'_>,
    ) -> Result<Vec<Solution>> {
        if let [function] = self.functions[..] {
            // Two classes' weights are opposite, and their difference is a hinge fit at twice the cost.
            let cost = self.cost.iter().map(|cost| 2.0 * cost).collect();
            let losses = Losses { cost, squared: false, ..self.losses(function) };
            return Ok(vec![linear::solve_l2(matrix, &losses, &self.settings, job)?]);
        }
        let place = |&row: &usize| {
            self.functions.partition_point(|&class| class < of_row[row] as usize) as u32
        };
        let class_of: Vec<u32> = self.rows.iter().map(place).collect();
        let (classes, cost) = (self.functions.len(), &self.cost);
        let problem = linear::Multiclass { matrix, classes, class_of: &class_of, cost };
        let all = problem.solve(&self.settings, job)?;
        let one = |weights: &[f64]| Solution { weights: weights.to_vec(), ..all };
        Ok(all.weights.chunks(matrix.width()).map(one).collect())
    }

    fn assemble(
        &self,
        design: &Design,
        width: usize,
        solutions: Vec<Solution>,
        seed: u64,
    ) -> Result<Model> {
        let (svm, classes) = (self.svm, self.labels.class_names());
        let output = match classes.len() {
            0 => Output::Value,
            count => Output::against_rest(count),
        };
        let mut parameters = vec![
            ("C", svm.c),
            ("intercept_scaling", svm.intercept_scaling),
            ("tol", svm.tolerance),
        ];
        parameters.extend(svm.epsilon.map(|epsilon| ("epsilon", epsilon)));
        let recipe = recipe(svm, self.labels.class_weights.clone(), seed);
        let mut description = Description {
            classes: classes.to_vec(),
            support_counts: vec![0; classes.len()],
            gap: solutions.iter().map(|solution| solution.gap).fold(0.0, f64::max),
            warnings: self.warning(design, &solutions).into_iter().collect(),
            ..Description::new(recipe, parameters, Kernel::linear(), width, output)
        };
        let count = description.functions();
        description.iterations = vec![0; count];
        let mut weights = vec![vec![0.0; design.width()]; count];
        let mut intercepts = vec![NEVER; count];
        for (&place, solution) in self.functions.iter().zip(solutions) {
            description.iterations[place] = solution.iterations;
            intercepts[place] = design.intercept(&solution.weights);
            weights[place] = solution.weights;
        }
        let no_terms = Coefficients::from_functions((0..count).map(|_| Vec::new()));
        let weights = Some(design.spread(&weights, width)?);
        Model::new(Parts { weights, ..Parts::new(description, no_terms, intercepts) })
    }

    fn warning(&self, design: &Design, solutions: &[Solution]) -> Option<Warning> {
        let unfinished =
            solutions.iter().zip(&self.functions).filter(|s| s.0.stop != Stop::Converged);
        let (worst, &class) = unfinished.max_by(|a, b| a.0.gap.total_cmp(&b.0.gap))?;
        let cause = match worst.stop {
            Stop::TimeLimit => "the time limit was reached".into(),
            Stop::IterationLimit => format!(
                "the limit of {} iterations was reached; raise it, lower C or scale the features",
                self.svm.max_iterations
            ),
            _ if design.magnitude > 1e4 => format!(
                "with features of up to {:.0e}, rounding hides any further gain; scale the features",
                design.magnitude
            ),
            _ => "rounding in double precision hides any further gain; raise the tolerance or lower C".into(),
        };
        let place = match solutions.len() > 1 && !self.svm.crammer_singer {
            true => format!(" for the class {} and the rest", self.labels.class_names()[class]),
            false => String::new(),
        };
        let message = format!(
            "the fit did not converge: its relative duality gap{place} is {:.3e}, above the tolerance of {:e}, because {cause}",
            worst.gap, self.svm.tolerance,
        );
        Some(Warning { kind: WarningKind::NotConverged, message })
    }
}
