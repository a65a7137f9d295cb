//! What a fit gives up in order to keep to its time limit.

use std::time::Duration;

use mercer_kernels::store::Matrix;

use super::formulation::{Formulation, Member, total_weight};
use super::{Function, Svm};
use crate::solver::dual::Stop;

/// One of several problems is still begun this long after the limit.
pub const GRACE: Duration = Duration::from_millis(500);
/// Vector operations that take a fraction of a second.
const BRIEF: f64 = 3e8;
/// A fit takes at least this many times the work of scoring its start.
const LEAST_PASSES: f64 = 2.0;

/// For a pair of classes, or a class and the rest, whose turn came too late.
pub fn unstarted(svm: &Svm) -> Function {
    // Each class is a whole margin short.
    Function { gap: 2.0, stop: Stop::TimeLimit, ..Function::constant(svm, 0.0) }
}

/// A ν problem starts with a share ν of its rows as support vectors, and has no intercept until
/// every row has been scored. If there is no time for that, this gives an even sample for which
/// there is. Each class keeps its weight.
pub fn sample(svm: &Svm, members: &[Member], matrix: &Matrix<'_>) -> Option<Vec<Member>> {
    let (nu, has_classes) = match svm.formulation {
        Formulation::NuClassifier { nu } => (nu, true),
        Formulation::NuRegressor { nu, .. } | Formulation::OneClass { nu } => (nu, false),
        Formulation::Classifier { .. } | Formulation::Regressor { .. } => return None,
    };
    let is_too_many = |rows: usize| {
        let work = matrix.profile().work((nu * rows as f64) as usize, rows);
        work > BRIEF && matrix.job().lacks_time_for(LEAST_PASSES * work)
    };
    let stride = (1..members.len() / 2).find(|stride| !is_too_many(members.len() / stride))?;
    let thinned = |class: &[Member]| {
        let mut kept: Vec<Member> = class.iter().step_by(stride).copied().collect();
        let growth = total_weight(class) / total_weight(&kept);
        kept.iter_mut().for_each(|member| member.weight *= growth);
        kept
    };
    let classes = members.chunk_by(|a, b| !has_classes || a.target == b.target);
    (stride > 1).then(|| classes.flat_map(thinned).collect())
}
