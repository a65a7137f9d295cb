//! The course of one function's fit: from each pass's sums to the next request.

use mercer_kernels::Job;

use super::bfgs::Bfgs;
use super::curvature::Curvature;
use super::line_search::LineSearch;
use super::sums::{Request, Sums, Totals};
use super::{Function, Problem, Shape, Solution};
use crate::linalg::{add_scaled, difference, dot};
use crate::solver::Stop;
use crate::solver::secant::{STILL_STEEP, SUFFICIENT};
use crate::{Error, Result};

/// Rows for each unknown in the first Hessian, which is soon out of date, and in the later ones.
const FIRST_SAMPLE: f64 = 3.0;
const LATER_SAMPLE: f64 = 8.0;
/// The model's own estimate of what is left to gain is trusted only to within this factor.
const CAUTION: f64 = 10.0;
/// How much narrower a rounded corner becomes at a time.
const NARROWING: f64 = 4.0;
const MOST_TRIALS: u32 = 30;
/// After this many trials along a line, a step that is too short will do.
const MOST_SHORT_TRIALS: u32 = 10;
const MOST_POLISHING_PASSES: u64 = 250;

/// A sample that could be this many times larger is worth taking again.
const WORTHWHILE_GROWTH: f64 = 1.5;
/// A sampled Hessian is rough from the start, so it lasts longer than one from every row, with which
/// Newton's method converges fast.
const SAMPLED: Lifetime = Lifetime { change: 0.3, passes: 25 };
const EXACT: Lifetime = Lifetime { change: 0.02, passes: 10 };

/// How long a Hessian serves.
struct Lifetime {
    /// In the logarithm of the rows' total curvature.
    change: f64,
    passes: u64,
}

impl Lifetime {
    fn is_passed(&self, change: f64, age: u64) -> bool {
        change > self.change || age >= self.passes
    }
}

/// A point, and what a pass found there.
#[derive(Clone, Default)]
struct Place {
    point: Vec<f64>,
    objective: f64,
    /// Of the smooth part of the objective.
    gradient: Vec<f64>,
    totals: Totals,
}

/// When a Hessian was taken, from what share of the rows, and their total curvature then.
#[derive(Clone, Copy, Default)]
struct Sampled {
    pass: u64,
    share: f64,
    curvature: f64,
}

/// The best point within the tolerance.
struct GoodEnough {
    point: Vec<f64>,
    gap: f64,
    /// The pass that found the first such point.
    since: u64,
}

enum Next {
    /// A pass at the current point, with a Hessian from this share of the rows.
    Sample(f64),
    Trial(LineSearch),
}

pub struct Descent<'p> {
    problem: &'p Problem,
    function: Function,
    here: Place,
    next: Next,
    bfgs: Option<Bfgs>,
    /// The features along which it is far too stiff, with a better guess at their curvature.
    swamped: Vec<(usize, f64)>,
    /// Of the Hessian that the approximation started from.
    sampled: Sampled,
    /// Whether the point is still the one where that Hessian was taken.
    is_fresh: bool,
    width: f64,
    /// The optimum for the previous width.
    wider: Option<Vec<f64>>,
    /// What the last step gained; infinite until one is taken at this width.
    gain: f64,
    /// An objective this small counts as zero.
    negligible: f64,
    good_enough: Option<GoodEnough>,
    passes: u64,
    pub gap: f64,
    pub stop: Option<Stop>,
}

impl<'p> Descent<'p> {
    pub fn new(problem: &'p Problem, function: Function) -> Self {
        let mut point = vec![0.0; problem.basis.unknowns() - 1];
        point.push(function.start);
        Self {
            problem,
            function,
            here: Place { point, ..Place::default() },
            next: Next::Sample(problem.share(FIRST_SAMPLE, problem.rows as f64)),
            bfgs: None,
            swamped: Vec::new(),
            sampled: Sampled::default(),
            is_fresh: false,
            width: 2.0 * function.spread,
            wider: None,
            gain: 0.0,
            negligible: f64::MIN_POSITIVE,
            good_enough: None,
            passes: 0,
            gap: 1.0,
            stop: None,
        }
    }

    fn next_point(&self) -> Vec<f64> {
        let mut point = self.here.point.clone();
        if let Next::Trial(search) = &self.next {
            add_scaled(&mut point, search.length, &search.step);
        }
        point
    }

    pub fn request(&self) -> Request {
        let sample = if let Next::Sample(share) = self.next { share } else { 0.0 };
        let at = self.problem.basis.function(&self.next_point());
        Request {
            function: self.function,
            at,
            shape: self.problem.shape,
            width: self.width,
            sample,
        }
    }

    /// Whether any weight has left zero.
    pub fn has_moved(&self) -> bool {
        self.here.point.iter().rev().skip(1).any(|&weight| weight != 0.0)
    }

    /// One that has not stopped of itself was cut off by the time limit.
    pub fn solution(&self) -> Solution {
        let (point, gap, stop) = match &self.good_enough {
            Some(GoodEnough { point, gap, .. }) => (point, *gap, Stop::Converged),
            None => (&self.here.point, self.gap, self.stop.unwrap_or(Stop::TimeLimit)),
        };
        Solution { function: self.problem.basis.function(point), gap, passes: self.passes, stop }
    }

    /// Takes in the answer to [`Descent::request`].
    pub fn advance(&mut self, sums: Sums, job: &Job<'_>) -> Result<()> {
        let Sums { totals, gradient, hessian } = sums;
        let place = self.place(totals, gradient);
        self.passes += 1;
        if let (&Next::Sample(share), Some(hessian)) = (&self.next, hessian) {
            if !(place.objective + dot(&place.gradient, &place.gradient)).is_finite() {
                return Err(Error::Overflow);
            } else if self.passes == 1 {
                self.negligible = self.negligible.max(1e-14 * place.objective);
            }
            self.here = place;
            self.renew_hessian(hessian, share, job)?;
            self.plan(job)?;
        } else if self.accept(place) {
            self.plan(job)?;
        }
        let polished = self.good_enough.as_ref().map_or(0, |best| self.passes - best.since);
        if self.passes >= self.problem.settings.max_iterations || polished > MOST_POLISHING_PASSES {
            self.stop.get_or_insert(Stop::IterationLimit);
        }
        Ok(())
    }

    /// Starts the approximation anew, from the Hessian of a `share` of the rows at the current point.
    fn renew_hessian(&mut self, hessian: Curvature, share: f64, job: &Job<'_>) -> Result<()> {
        let Problem { basis, landmarks, is_l1, .. } = self.problem;
        let totals = self.here.totals;
        // The landmarks stand in for the rows that were missed, as if they were in the sample.
        let part = basis.unknowns() as f64 / (share * totals.curved).max(1.0);
        let stand_in = (1.0 - share) * 0.5 * part.min(1.0) * totals.curvature;
        // Its square is freed before the next is formed.
        self.bfgs = None;
        let square = hessian.finish(stand_in, landmarks);
        self.swamped = basis.swamped(&square, totals.curvature);
        let hessian = basis.hessian(square, job)?;
        let stiffness = if self.has_corners() { 1.0 / self.width } else { 1.0 };
        let usual = stiffness * self.problem.cost / self.problem.rows as f64;
        self.bfgs = Some(Bfgs::new(hessian, usual, *is_l1, job)?);
        self.sampled = Sampled { pass: self.passes, share, curvature: totals.curvature };
        self.is_fresh = true;
        Ok(())
    }

    fn has_corners(&self) -> bool {
        self.problem.shape == Shape::Distance
    }

    fn place(&self, totals: Totals, gradient: Vec<f64>) -> Place {
        let point = self.next_point();
        let mut gradient = self.problem.basis.gradient(gradient, totals.slope);
        let weights = &point[..point.len() - 1];
        let penalty = if self.problem.is_l1 {
            weights.iter().map(|weight| weight.abs()).sum()
        } else {
            add_scaled(&mut gradient, 1.0, weights);
            dot(weights, weights) / 2.0
        };
        Place { objective: totals.loss + penalty, point, gradient, totals }
    }

    /// The objective's slope along a step. The L1 penalty's is taken over the whole step.
    fn slope(&self, step: &[f64], gradient: &[f64]) -> f64 {
        let penalised = if self.problem.is_l1 { step.len() - 1 } else { 0 };
        let changes = self.here.point.iter().zip(step).map(|(w, d)| (w + d).abs() - w.abs());
        dot(step, gradient) + changes.take(penalised).sum::<f64>()
    }

    /// Moves to a trial's place if it will do, and otherwise chooses the next length.
    fn accept(&mut self, there: Place) -> bool {
        let Next::Trial(search) = &self.next else { return false };
        let slope = self.slope(&search.step, &there.gradient);
        let rise = there.objective - self.here.objective;
        // Where rounding hides the fall, the slopes still show it.
        let falls = rise <= SUFFICIENT * search.length * search.slope
            || (rise <= 1e-12 * self.here.objective && slope <= -0.8 * search.slope);
        let is_short = slope < STILL_STEEP * search.slope
            && !self.problem.is_l1
            && search.trials < MOST_SHORT_TRIALS;
        if falls && !is_short {
            let step = difference(&there.point, &self.here.point);
            let change = difference(&there.gradient, &self.here.gradient);
            self.bfgs.as_mut().expect("a trial follows a sample").correct(step, change);
            self.here = there;
            (self.gain, self.is_fresh) = (-rise, false);
            return true;
        } else if search.trials == MOST_TRIALS {
            self.give_up();
        } else if let Next::Trial(search) = &mut self.next {
            search.retry(falls, rise, slope);
        }
        false
    }

    /// No step gains anything: a new Hessian is the last resort.
    fn give_up(&mut self) {
        if self.is_fresh {
            self.stop = Some(Stop::Stalled);
        }
        self.next = Next::Sample(self.problem.share(LATER_SAMPLE, self.here.totals.curved));
    }

    fn plan(&mut self, job: &Job<'_>) -> Result<()> {
        let Place { point, gradient, totals, objective } = &self.here;
        let (settings, scale) = (&self.problem.settings, objective.max(self.negligible));
        let bfgs = self.bfgs.as_ref().expect("a plan follows a sample");
        let step = bfgs.step(point, gradient, job)?;
        let slope = self.slope(&step, gradient);
        let left = self.left_to_gain(slope);
        if left <= 1e-4 * totals.gap {
            self.gain = 0.0;
        }
        self.gap = if left.is_finite() { ((totals.gap + left) / scale).min(1.0) } else { 1.0 };
        let is_settled = self.gain <= settings.tolerance * scale;
        if self.gap <= settings.tolerance && is_settled {
            let first = GoodEnough { point: Vec::new(), gap: f64::INFINITY, since: self.passes };
            let best = self.good_enough.get_or_insert(first);
            if self.gap < best.gap {
                (best.point, best.gap) = (point.clone(), self.gap);
            }
            let polished = if self.has_corners() { 1e-10 } else { 1e-22 };
            if !settings.polish || self.gap <= polished {
                self.stop = Some(Stop::Converged);
                return Ok(());
            }
        }
        let share = self.problem.share(LATER_SAMPLE, totals.curved);
        let is_rounding_too_coarse =
            settings.polish || totals.gap > 0.7 * settings.tolerance * scale;
        let gain = if self.problem.is_l1 { CAUTION * self.gain } else { self.gain };
        if totals.gap > left.max(gain) && is_rounding_too_coarse {
            self.narrow();
        } else if slope >= 0.0 || !slope.is_finite() {
            self.give_up();
        } else if self.is_out_of_date(share) {
            self.next = Next::Sample(share);
        } else {
            self.next = Next::Trial(LineSearch::new(step, slope));
        }
        Ok(())
    }

    /// How far the smoothed objective may be above its least, given the slope of the model's step.
    fn left_to_gain(&self, slope: f64) -> f64 {
        let unseen = self.swamped.iter().map(|&(at, guess)| self.here.gradient[at].powi(2) / guess);
        let estimate = (CAUTION * slope.abs() + unseen.sum::<f64>()) / 2.0;
        let by_weights = &self.here.gradient[..self.here.gradient.len() - 1];
        // A corner's curvature ends within a short step, so the model sees too little. That of the
        // L2 penalty never ends, and gives a bound.
        match (self.has_corners(), self.problem.is_l1) {
            (false, _) => estimate,
            (true, true) => CAUTION * estimate,
            (true, false) => estimate.max(dot(by_weights, by_weights) / 2.0),
        }
    }

    /// While the same rows lie in the corner, the optimum moves in a line as the width falls.
    fn narrow(&mut self) {
        if let Some(wider) = self.wider.replace(self.here.point.clone()) {
            let last = wider.len() - 1;
            for (at, (value, wider)) in self.here.point.iter_mut().zip(wider).enumerate() {
                let ahead = *value + (*value - wider) / NARROWING;
                let would_cross = self.problem.is_l1 && at < last && ahead * *value <= 0.0;
                *value = if would_cross { 0.0 } else { ahead };
            }
        }
        (self.width, self.gain) = (self.width / NARROWING, f64::INFINITY);
        self.next = Next::Sample(self.problem.share(LATER_SAMPLE, self.here.totals.curved / 2.0));
    }

    /// Whether a Hessian from this share of the rows would repay its cost.
    fn is_out_of_date(&self, share: f64) -> bool {
        let Sampled { pass, share: old_share, curvature } = self.sampled;
        let totals = self.here.totals;
        let (age, change) = (self.passes - pass, (totals.curvature / curvature).ln().abs());
        let is_stale = if share < 1.0 {
            let can_sample_more = share > WORTHWHILE_GROWTH * old_share;
            SAMPLED.is_passed(change, age) || can_sample_more
        } else {
            let was_sampled = old_share < 1.0;
            EXACT.is_passed(change, age) || was_sampled || self.has_corners()
        };
        is_stale && age as f64 >= self.problem.hessian_passes(share * totals.curved)
    }
}

impl Problem {
    /// The share of `curved` rows to sample. Where rows far outnumber columns, a sample can be
    /// larger and still cost less than its pass.
    fn share(&self, per_unknown: f64, curved: f64) -> f64 {
        let free = 20.0 * self.rows as f64 / self.basis.centre().len() as f64;
        let wanted = (per_unknown * self.basis.unknowns() as f64).max(free).max(1024.0);
        (wanted / curved).min(1.0)
    }

    /// How many passes a Hessian from `sample` rows must last: about its cost, within limits.
    fn hessian_passes(&self, sample: f64) -> f64 {
        let columns = self.basis.centre().len() as f64;
        let pass = self.rows as f64 * (20.0 + 100.0 / self.functions as f64) + 100.0 * columns;
        let most = if self.settings.polish { 1.0 } else { 6.0 };
        (columns * (sample + 6.0 * columns) / pass).clamp(1.0, most)
    }
}
