//! A Newton step on the free variables, which ends the zigzag of pairwise steps on an
//! ill-conditioned kernel.
//!
//! With K + ridge = LLᵀ, the step is L⁻ᵀ applied to L⁻¹ × slopes, once that is projected away from
//! L⁻¹ × each constraint. A variable that reaches a bound on the way becomes one more constraint, so
//! one factorisation serves the whole path. The ridge is of the size of K's rounding; along a
//! direction that K does not see, it makes the step long enough to reach a bound.

use mercer_kernels::{Job, Result};

use crate::linalg::{BlockedCholesky, Cholesky, add_scaled, difference, dot, largest_size};

/// From this many variables on, the factorisation is faster in blocks.
const WORTH_BLOCKS: usize = 64;

/// The problem in the free variables alone.
pub struct Face {
    /// Row-major and square.
    pub kernel: Vec<f64>,
    pub slopes: Vec<f64>,
    pub values: Vec<f64>,
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
    pub second_side: usize,
    /// The relative precision of the kernel's values.
    pub rounding: f64,
}

/// Removes a vector's components along orthonormal ones.
#[inline(always)]
fn project<'b>(vector: &mut [f64], basis: impl IntoIterator<Item = &'b Vec<f64>>) {
    for direction in basis {
        let overlap = dot(vector, direction);
        add_scaled(vector, -overlap, direction);
    }
}

/// The Cholesky factor among the variables whose pivots are positive. The others stay where they are.
struct Factor {
    members: Vec<usize>,
    lower: Cholesky,
}

impl Factor {
    fn new(face: &Face, job: &Job<'_>) -> Result<Self> {
        let len = face.values.len();
        let share = 8.0 * face.rounding * (len as f64).sqrt();
        // A step of many times the bounds' width gains nothing, and costs digits.
        let steepest = largest_size(&face.slopes);
        let widest = face.upper.iter().zip(&face.lower).fold(0.0, |a, (u, l)| (u - l).max(a));
        let least = 1e-4 * steepest / widest + 1e-200;
        let ridge = |own: f64| share * own.abs() + least;
        if len >= WORTH_BLOCKS {
            let mut square = face.kernel.clone();
            square.iter_mut().step_by(len + 1).for_each(|own| *own += ridge(*own));
            if let Some(whole) = BlockedCholesky::new(square, len, &job.serial())? {
                return Ok(Self { members: (0..len).collect(), lower: whole.into() });
            }
        }
        let mut factor = Self { members: Vec::new(), lower: Cholesky::default() };
        job.level.vectorize(
            #[inline(always)]
            || {
                for (variable, kernel) in face.kernel.chunks(len).enumerate() {
                    let mut row =
                        Vec::from_iter(factor.members.iter().map(|&member| kernel[member]));
                    let ridge = ridge(kernel[variable]);
                    let pivot = factor.lower.pivot(&mut row, kernel[variable] + ridge);
                    if pivot > ridge / 4.0 {
                        factor.members.push(variable);
                        factor.lower.push(&row, pivot);
                    }
                }
            },
        );
        Ok(factor)
    }
}

/// The remaining step, before L⁻ᵀ, and an orthonormal basis of the constraints on it.
struct Path {
    remaining: Vec<f64>,
    constraints: Vec<Vec<f64>>,
}

impl Path {
    /// Keeps the sum of the given members fixed from here on.
    #[inline(always)]
    fn constrain(&mut self, factor: &Factor, members: std::ops::Range<usize>) {
        let mut normal = vec![0.0; self.remaining.len()];
        normal[members.clone()].fill(1.0);
        factor.lower.solve_lower(&mut normal, members.start);
        let original = dot(&normal, &normal);
        project(&mut normal, &self.constraints);
        // Once is not enough when most of the vector is removed.
        project(&mut normal, &self.constraints);
        let squared = dot(&normal, &normal);
        if squared > 1e-24 * original {
            normal.iter_mut().for_each(|value| *value /= squared.sqrt());
            self.constraints.push(normal);
            project(&mut self.remaining, self.constraints.iter().rev());
        }
    }
}

/// Better feasible values, if the step finds any.
pub fn step(face: &Face, job: &Job<'_>) -> Result<Option<Vec<f64>>> {
    let factor = Factor::new(face, job)?;
    Ok(job.level.vectorize(
        #[inline(always)]
        || {
            let values = follow_path(face, &factor);
            let changes = difference(&values, &face.values);
            let rows = face.kernel.chunks(changes.len()).zip(&changes);
            let curvature: f64 = rows.map(|(row, change)| change * dot(row, &changes)).sum();
            (dot(&face.slopes, &changes) > curvature / 2.0).then_some(values)
        },
    ))
}

#[inline(always)]
fn follow_path(face: &Face, factor: &Factor) -> Vec<f64> {
    let members = &factor.members;
    let second_side = members.partition_point(|&member| member < face.second_side);
    let sides = [0..second_side, second_side..members.len()];
    let mut remaining: Vec<f64> = members.iter().map(|&member| face.slopes[member]).collect();
    factor.lower.solve_lower(&mut remaining, 0);
    let mut path = Path { remaining, constraints: Vec::new() };
    for side in sides.iter().filter(|side| !side.is_empty()) {
        path.constrain(factor, side.clone());
    }

    let mut values = face.values.clone();
    let mut moving = vec![true; members.len()];
    loop {
        let mut direction = path.remaining.clone();
        factor.lower.solve_upper(&mut direction);
        // The constraints hold only to rounding so far; make them exact.
        for side in sides.clone() {
            let count = side.clone().filter(|&at| moving[at]).count();
            let mean = side.clone().filter(|&at| moving[at]).map(|at| direction[at]).sum::<f64>()
                / count as f64;
            side.for_each(|at| direction[at] = if moving[at] { direction[at] - mean } else { 0.0 });
        }
        if !direction.iter().all(|change| change.is_finite()) {
            return values;
        }
        let bound = |at: usize| {
            if direction[at] > 0.0 { face.upper[members[at]] } else { face.lower[members[at]] }
        };
        let shares = (0..members.len())
            .filter(|&at| direction[at] != 0.0)
            .map(|at| ((bound(at) - values[members[at]]) / direction[at], at));
        let blocked = shares.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|first| first.0 < 1.0);
        let share = blocked.map_or(1.0, |first| first.0);
        for (&member, change) in members.iter().zip(&direction) {
            values[member] =
                (values[member] + share * change).clamp(face.lower[member], face.upper[member]);
        }
        let Some((_, at)) = blocked else { return values };
        values[members[at]] = bound(at);
        moving[at] = false;
        path.remaining.iter_mut().for_each(|value| *value *= 1.0 - share);
        path.constrain(factor, at..at + 1);
    }
}
