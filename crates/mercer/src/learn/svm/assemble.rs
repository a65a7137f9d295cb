//! Gathering fitted decision functions into a model that holds each support vector once.

use mercer_kernels::vectors::weighted_sums;

use super::plan::Plan;
use super::setup::Setup;
use super::{Function, Svm};
use crate::learn::algorithm::recipe;
use crate::model::{Coefficients, Description, Output, Parts, Warning};
use crate::sorting::SortByRank;
use crate::{Examples, Model, Result};

pub fn model(
    svm: &Svm,
    setup: &Setup<'_>,
    plan: &Plan<'_>,
    functions: &[Function],
    warnings: Vec<Warning>,
    seed: u64,
) -> Result<Model> {
    let (kernel, examples) = (&setup.kernel, setup.given);
    let mut is_support = vec![false; examples.len()];
    for &(row, _) in functions.iter().flat_map(|function| &function.terms) {
        is_support[row as usize] = true;
    }
    let mut support: Vec<u32> =
        (0..examples.len() as u32).filter(|&row| is_support[row as usize]).collect();
    support.sort_by_rank(|&row| plan.class_of(row));
    let mut place = vec![0; examples.len()];
    let mut support_counts = vec![0; plan.labels.class_names().len()];
    for (at, &row) in support.iter().enumerate() {
        place[row as usize] = at as u32;
        let counted = support_counts.get_mut(plan.class_of(row));
        if let Some(count) = counted.filter(|_| plan.output != Output::Multilabel) {
            *count += 1;
        }
    }
    let placed = |function: &Function| {
        function.terms.iter().map(|&(row, value)| (place[row as usize], value)).collect()
    };
    let coefficients = Coefficients::from_functions(functions.iter().map(placed));

    let mut intercepts: Vec<f64> = functions.iter().map(|function| function.intercept).collect();
    let mut weights = None;
    if kernel.is_linear() {
        let seen = setup.seen().vectors()?;
        let sums = weighted_sums(seen, functions.iter().map(|function| &function.terms[..]));
        for (function, intercept) in intercepts.iter_mut().enumerate() {
            let centre = setup.centre().iter();
            *intercept -=
                centre.map(|&(column, value)| value * sums.row(function).get(column)).sum::<f64>();
        }
        weights = Some(sums);
    }

    let gap = functions.iter().map(|function| function.gap).fold(0.0, f64::max);
    let output = match plan.output {
        // The free support vectors score within the gap of zero, and are inliers.
        Output::Inlier { .. } => {
            let precision = gap.min(svm.tolerance) + 1e-10 * intercepts[0].abs();
            Output::Inlier { precision: precision.max(f64::MIN_POSITIVE) }
        }
        output => output,
    };
    let recipe = recipe(svm, plan.labels.class_weights.clone(), seed);
    let mut parameters = svm.formulation.parameters();
    parameters.push(("tol", svm.tolerance));
    let stored = Parts::stored(kernel, examples, &support)?;
    let width = stored.as_ref().map_or(examples.width(), Examples::width);
    let description = Description {
        classes: plan.labels.class_names().to_vec(),
        support_counts,
        gap,
        iterations: functions.iter().map(|function| function.iterations).collect(),
        warnings,
        ..Description::new(recipe, parameters, kernel.clone(), width, output)
    };
    let sigmoids = functions.iter().filter_map(|function| function.sigmoid).collect();
    let parts = Parts::new(description, coefficients, intercepts);
    Model::new(Parts { support, examples: stored, weights, sigmoids, ..parts })
}
