//! The eigenvalues and eigenvectors of a diagonal matrix plus one of rank one, D + zzᵀ.
//!
//! The eigenvalues are the roots of the secular equation 1 + Σ zᵢ² / (dᵢ − λ) = 0, one above each
//! pole dᵢ, and the eigenvectors are (D − λ)⁻¹z. Those are orthogonal only if the roots are exact, so
//! z is replaced by the nearby vector for which they are (Gu and Eisenstat, 1994).

use mercer_kernels::Job;
use mercer_kernels::vectors::sum_pairs;

use crate::Result;
use crate::linalg::dot;

/// A root usually takes five steps. Bisection, which guards them, could take about a hundred.
const MOST_STEPS: usize = 200;
/// A task takes this many roots.
const TASK_ROOTS: usize = 128;

/// An eigenvalue, held as its offset from the nearest pole so that it keeps its distance from it.
#[derive(Clone, Copy)]
struct Root {
    pole: f64,
    offset: f64,
}

impl Root {
    #[inline(always)]
    fn distance_to(self, pole: f64) -> f64 {
        (pole - self.pole) - self.offset
    }
}

pub struct Secular {
    poles: Vec<f64>,
    roots: Vec<Root>,
    weights: Vec<f64>,
}

impl Secular {
    /// The `poles` ascend strictly, and none of the `weights` z is zero.
    pub fn solve(poles: Vec<f64>, weights: &[f64], job: &Job<'_>) -> Result<Self> {
        let squares: Vec<f64> = weights.iter().map(|weight| weight * weight).collect();
        let roots = for_each_place(poles.len(), job, |place| {
            job.level.vectorize(
                #[inline(always)]
                || find_root(&poles, &squares, place),
            )
        })?;
        let weights = for_each_place(poles.len(), job, |place| {
            exact_weight(&poles, &roots, place).copysign(weights[place])
        })?;
        Ok(Self { poles, roots, weights })
    }

    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.roots.iter().map(|root| root.pole + root.offset)
    }

    /// Some `coordinates` of each unit eigenvector, a row for each.
    pub fn vectors(&self, coordinates: &[usize], job: &Job<'_>) -> Result<Vec<f64>> {
        let mut vectors = Vec::with_capacity(self.roots.len() * coordinates.len());
        let mut vector = Vec::new();
        for root in &self.roots {
            job.check()?;
            let terms = self.weights.iter().zip(&self.poles);
            vector.clear();
            vector.extend(terms.map(|(weight, &pole)| weight / root.distance_to(pole)));
            let scale = dot(&vector, &vector).sqrt().recip();
            vectors.extend(coordinates.iter().map(|&at| scale * vector[at]));
        }
        Ok(vectors)
    }
}

fn for_each_place<R: Send>(
    len: usize,
    job: &Job<'_>,
    task: impl Fn(usize) -> R + Sync,
) -> Result<Vec<R>> {
    let batches = job.map((0..len).step_by(TASK_ROOTS), |first| {
        Ok((first..len.min(first + TASK_ROOTS)).map(&task).collect::<Vec<R>>())
    })?;
    Ok(batches.into_iter().flatten().collect())
}

/// The size of zᵢ that makes the roots exact, by Löwner's formula.
fn exact_weight(poles: &[f64], roots: &[Root], place: usize) -> f64 {
    let pole = poles[place];
    let mut square = -roots[place].distance_to(pole);
    for (other, root) in roots.iter().enumerate() {
        if other != place {
            square *= root.distance_to(pole) / (pole - poles[other]);
        }
    }
    square.sqrt()
}

/// Some of the secular equation's terms, summed at a trial root.
struct Terms {
    value: f64,
    slope: f64,
}

impl Terms {
    #[inline(always)]
    fn at(root: Root, poles: &[f64], squares: &[f64]) -> Self {
        let value = sum_pairs(poles, squares, |pole, square| square / root.distance_to(pole));
        let slope = sum_pairs(poles, squares, |pole, square| {
            let distance = root.distance_to(pole);
            square / (distance * distance)
        });
        Self { value, slope }
    }
}

/// The root between the pole at `place` and the next. Each step replaces the terms on either side
/// by a constant and one pole with the same value and slope (Li's "middle way", 1993).
#[inline(always)]
fn find_root(poles: &[f64], squares: &[f64], place: usize) -> Root {
    let next = place + 1;
    // The last root lies at most ‖z‖² above its pole.
    let width = match poles.get(next) {
        Some(pole) => pole - poles[place],
        None => 2.0 * squares.iter().sum::<f64>(),
    };
    let mut root = Root { pole: poles[place], offset: width / 2.0 };
    // The interval's ends, and the bracket that narrows within it, as offsets.
    let (mut start, mut end) = (0.0, width);
    let (mut low, mut high) = (start, end);
    for step in 0..MOST_STEPS {
        let below = Terms::at(root, &poles[..next], &squares[..next]);
        let above = Terms::at(root, &poles[next..], &squares[next..]);
        let value = 1.0 + below.value + above.value;
        if value.abs() <= 2.0 * f64::EPSILON * (1.0 - below.value + above.value) {
            break;
        }
        if step == 0 && value < 0.0 && next < poles.len() {
            root = Root { pole: poles[next], offset: -width / 2.0 };
            (start, end) = (-width, 0.0);
            (low, high) = (start, end);
        }
        if value < 0.0 {
            low = root.offset;
        } else {
            high = root.offset;
        }

        // The model is constant + start_weight / (start − x) + end_weight / (end − x).
        let (to_start, to_end) = (start - root.offset, end - root.offset);
        let constant = value - to_start * below.slope - to_end * above.slope;
        let start_weight = to_start * to_start * below.slope;
        let end_weight = to_end * to_end * above.slope;
        // Its zeros are those of constant × x² − b x + c, since one of the ends is 0.
        let b = constant * (start + end) + start_weight + end_weight;
        let c = start_weight * end + end_weight * start;
        let spread = (b * b - 4.0 * constant * c).abs().sqrt();
        let zero = if b > 0.0 { 2.0 * c / (b + spread) } else { (b - spread) / (2.0 * constant) };

        let is_settled = |offset: f64| (offset - root.offset).abs() <= f64::EPSILON * offset.abs();
        let offset = if low < zero && zero < high { zero } else { (low + high) / 2.0 };
        if is_settled(zero) || is_settled(offset) {
            break;
        }
        root.offset = offset;
    }
    root
}
