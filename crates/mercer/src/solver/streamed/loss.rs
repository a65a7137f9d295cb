//! What a row pays for its score.

use serde::{Deserialize, Serialize};

use super::Row;

/// A row's score is free within an interval: beyond the margin, or within ε of its value.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    /// The distance from the interval. Within some width of it, a parabola stands in.
    Distance,
    SquaredDistance,
    /// ln(1 + exp(−margin)), for classes only.
    Logistic,
}

/// One decision function to fit.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Function {
    /// The class that it favours, or `None` for regression.
    pub class: Option<u32>,
    pub epsilon: f64,
    /// The best constant, roughly, and the size of its errors.
    pub start: f64,
    pub spread: f64,
    /// A fold that it does not see, and the number of folds.
    pub held_out: Option<(u32, u32)>,
}

/// A row's loss and its derivatives by the score.
#[derive(Default)]
pub struct Response {
    pub loss: f64,
    pub slope: f64,
    pub curvature: f64,
    /// The row's part of the duality gap that rounding the corner leaves.
    pub gap: f64,
}

impl Function {
    pub fn sees(&self, row: &Row) -> bool {
        self.held_out.is_none_or(|(fold, folds)| row.fold(folds) != fold)
    }

    pub fn favours(&self, row: &Row) -> bool {
        self.class.map(f64::from) == Some(row.label)
    }

    #[inline]
    pub(super) fn respond(&self, shape: Shape, width: f64, row: &Row, score: f64) -> Response {
        // The direction in which the score should move, and how far.
        let (sign, distance) = match self.class {
            Some(_) if self.favours(row) => (1.0, 1.0 - score),
            Some(_) => (-1.0, 1.0 + score),
            None => ((row.label - score).signum(), (row.label - score).abs() - self.epsilon),
        };
        let [loss, pull, curvature, gap] = match shape {
            Shape::Logistic => {
                let (margin, tail) = (sign * score, (-score.abs()).exp());
                let pull = if margin > 0.0 { tail } else { 1.0 } / (1.0 + tail);
                [tail.ln_1p() - margin.min(0.0), pull, tail / (1.0 + tail).powi(2), 0.0]
            }
            Shape::SquaredDistance if distance < 0.0 => return Response::default(),
            Shape::SquaredDistance => [distance * distance, 2.0 * distance, 2.0, 0.0],
            Shape::Distance if distance < 0.0 => [0.0, 0.0, beside(-distance, width), 0.0],
            Shape::Distance if distance > width => {
                [distance - width / 2.0, 1.0, beside(distance - width, width), 0.0]
            }
            Shape::Distance => {
                let pull = distance / width;
                [pull * distance / 2.0, pull, 1.0 / width, distance * (1.0 - pull)]
            }
        }
        .map(|value| row.cost * value);
        Response { loss, slope: -sign * pull, curvature, gap }
    }
}

/// The curvature lent to a row this far outside a rounded corner. A step is likely to carry such rows
/// in, and would overshoot if the Hessian knew nothing of them.
fn beside(outside: f64, width: f64) -> f64 {
    if outside < 2.0 * width { 0.1 / width } else { 0.0 }
}
