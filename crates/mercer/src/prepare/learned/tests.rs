//! The descent's loss against the engine's own kernel, and its gradient against differences.

use mercer_kernels::lottery::lot;

use super::objective::Objective;
use super::softmax::Softmax;
use super::*;
use crate::linalg::{BlockedCholesky, dot};
use crate::{Column, Runtime};

const ROWS: usize = 50;

fn uniform(stream: u64, at: usize) -> f64 {
    (lot(stream, at) % 10_000) as f64 / 10_000.0
}

/// Every kind of field, and a text.
fn table() -> Examples<'static> {
    let numbers = |stream, of: fn(f64) -> f64| {
        Column::numbers(Vec::from_iter((0..ROWS).map(|row| of(uniform(stream, row))))).unwrap()
    };
    let word =
        |stream, row| ["red", "green", "blue", "dull", "pale"][lot(stream, row) as usize % 5];
    let note = |row| format!("{} {} and {} {row}", word(5, row), word(6, row), word(7, row));
    Examples::table([
        ("mass", numbers(1, |share| (5.0 * share).exp())),
        ("age", numbers(2, |share| if share < 0.2 { f64::NAN } else { (9.0 * share).round() })),
        ("seen", numbers(3, |share| 1e9 + 1e8 * share).dates()),
        ("coat", Column::strings((0..ROWS).map(|row| word(4, row))).unwrap()),
        ("note", Column::strings((0..ROWS).map(note)).unwrap()),
    ])
    .unwrap()
}

/// Runs a check at parameters that are away from their start, with uneven weights.
fn check(labels: Result<Labels>, test: impl Fn(&Study, &Goal, Parameters, &Job<'_>) + Send + Sync) {
    let weights = Vec::from_iter((0..ROWS).map(|row| 0.5 + uniform(8, row)));
    let goal = Goal::new(&labels.unwrap().weighted(weights).unwrap());
    let run = |job: &Job<'_>| {
        let study = Study::with_texts(&table(), &goal.weights, job)?;
        assert_eq!((study.design.fields.len(), study.design.texts.len()), (8, 1));
        let mut parameters = Parameters::new(&study.design, &goal, true);
        for (at, value) in parameters.values.iter_mut().enumerate() {
            *value = 0.6 * (uniform(9, at) - 0.5);
        }
        test(&study, &goal, parameters, job);
        Ok(())
    };
    Job::run(&Runtime::default(), 0.0, run).unwrap();
}

fn evaluate(study: &Study, goal: &Goal, at: &Parameters, job: &Job<'_>) -> (f64, Vec<f64>) {
    let objective = Objective::new(&study.design, goal, study.design.rows.clone());
    objective.evaluate(at, &mut Softmax::new(goal.outputs()), job).unwrap().unwrap()
}

fn quantities() -> Result<Labels> {
    Labels::values(Vec::from_iter((0..ROWS).map(|row| uniform(1, row) + uniform(3, row))))
}

#[test]
fn the_loss_is_that_of_refitting_the_saved_kernel_without_each_row() {
    check(quantities(), |study, goal, parameters, job| {
        let preparation = study.preparation(&parameters).unwrap();
        let prepared = preparation.apply(&table()).unwrap();
        let kernel = settle(preparation.kernel(), &prepared, Some(&goal.weights), job).unwrap();
        let matrix = KernelMatrix::new(&kernel, &prepared, Precision::Double, job).unwrap();
        let squared_miss = |&row: &u32| {
            let others = Vec::from_iter((0..ROWS as u32).filter(|&other| other != row));
            let mut square = matrix.block(&others, &others, job).unwrap();
            for (own, &other) in square.iter_mut().step_by(ROWS).zip(&others) {
                *own += parameters.ridge() / goal.weights[other as usize];
            }
            let mut solved = goal.targets(&others);
            let factor = BlockedCholesky::new(square, ROWS - 1, job).unwrap().unwrap();
            factor.solve(&mut solved, job).unwrap();
            let estimate = dot(&solved, &matrix.block(&[row], &others, job).unwrap());
            goal.weights[row as usize] * (goal.targets(&[row])[0] - estimate).powi(2)
        };
        let error: f64 = study.design.rows.iter().map(squared_miss).sum();
        let (loss, _) = evaluate(study, goal, &parameters, job);
        // The expression has the shares to four digits.
        assert!((loss - ROWS as f64 / 2.0 * error.ln()).abs() < 0.02, "{loss} {error}");
    });
}

#[test]
fn the_gradient_matches_differences_in_every_block() {
    let classes =
        |count: f64| Labels::classes((0..ROWS).map(|row| (count * uniform(1, row)) as u32));
    for labels in [quantities(), classes(2.0), classes(3.0)] {
        check(labels, |study, goal, parameters, job| {
            let (_, gradient) = evaluate(study, goal, &parameters, job);
            let smooth = parameters.smooth.as_ref().unwrap();
            let (share, mixing) = (smooth.share, smooth.mixing.clone());
            let blocks = [0..1, 1..10, 10..share / 2, share / 2..share, share..share + 1, mixing];
            for block in blocks.into_iter().chain([parameters.texts.clone()]) {
                // Along the block's own gradient, the loss rises by that gradient's length.
                let length = dot(&gradient[block.clone()], &gradient[block.clone()]).sqrt();
                let loss = |step: f64| {
                    let mut moved = parameters.clone();
                    block.clone().for_each(|at| moved.values[at] += step * gradient[at] / length);
                    evaluate(study, goal, &moved, job).0
                };
                let rise = (loss(0.02) - loss(-0.02)) / 0.04;
                assert!(
                    (rise - length).abs() < 0.03 * length + 0.005,
                    "{block:?}: {rise} {length}"
                );
            }
        });
    }
}

#[test]
fn the_nearest_rows_are_those_of_a_full_sort() {
    check(quantities(), |Study { design, .. }, _, parameters, _| {
        let weights = parameters.weights(&parameters.sharp, design);
        let warps = Warp::all(&design.fields, &weights);
        for (centre, count) in (0..ROWS).zip([1, 3, 8, ROWS].into_iter().cycle()) {
            let distance = |&row: &u32| {
                let fields = warps.iter().zip(&design.located.0);
                fields.map(|(warp, at)| warp.distance(at[centre], at[row as usize])).sum::<f64>()
            };
            let mut sorted = design.rows.clone();
            sorted.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
            sorted[..count].sort_unstable();
            assert_eq!(design.nearest(centre, &design.rows, count, &weights), sorted[..count]);
        }
    });
}
