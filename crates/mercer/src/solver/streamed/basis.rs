//! The change from a matrix's columns to features, φ = Tᵀ(k − μ).
//!
//! A *point* is the weights w followed by the intercept b.

use mercer_kernels::Job;

use super::Linear;
use super::curvature::RIDGE;
use crate::Result;
use crate::linalg::{View, add_scaled, dot, product, symmetric_inner_products};

pub struct Basis {
    centre: Vec<f64>,
    transform: Transform,
}

/// T, with a last row and column that carry the intercept through.
enum Transform {
    Diagonal(Vec<f64>),
    /// Column by column.
    Dense(Vec<f64>),
}

impl Basis {
    /// Each column, less its centre, times its scale.
    pub fn scaled(centre: Vec<f64>, mut scales: Vec<f64>) -> Self {
        scales.push(1.0);
        Self { centre, transform: Transform::Diagonal(scales) }
    }

    /// From Tᵀ: a row for each feature, with an entry for each column of the matrix.
    pub fn mixed(centre: Vec<f64>, features: &[f64]) -> Self {
        let mut values = Vec::with_capacity(features.len() + 2 * centre.len() + 1);
        for feature in features.chunks(centre.len()) {
            values.extend(feature);
            values.push(0.0);
        }
        values.resize(values.len() + centre.len(), 0.0);
        values.push(1.0);
        Self { centre, transform: Transform::Dense(values) }
    }

    pub fn centre(&self) -> &[f64] {
        &self.centre
    }

    /// The length of a point.
    pub fn unknowns(&self) -> usize {
        match &self.transform {
            Transform::Diagonal(scales) => scales.len(),
            Transform::Dense(values) => values.len() / (self.centre.len() + 1),
        }
    }

    /// A point as a function of the matrix's own rows.
    pub(super) fn function(&self, point: &[f64]) -> Linear {
        let columns = self.centre.len();
        let mut coefficients = vec![0.0; columns];
        match &self.transform {
            Transform::Diagonal(scales) => {
                (0..columns).for_each(|at| coefficients[at] = scales[at] * point[at]);
            }
            Transform::Dense(values) => {
                for (feature, &weight) in values.chunks(columns + 1).zip(point) {
                    add_scaled(&mut coefficients, weight, feature);
                }
            }
        }
        let intercept = point[point.len() - 1] - dot(&coefficients, &self.centre);
        Linear { coefficients, intercept }
    }

    /// The gradient by a point, from those by the coefficients and by the intercept.
    pub(super) fn gradient(&self, mut gradient: Vec<f64>, slope: f64) -> Vec<f64> {
        add_scaled(&mut gradient, -slope, &self.centre);
        gradient.push(slope);
        match &self.transform {
            Transform::Diagonal(scales) => {
                gradient.iter().zip(scales).map(|(g, s)| g * s).collect()
            }
            Transform::Dense(values) => {
                values.chunks(gradient.len()).map(|feature| dot(feature, &gradient)).collect()
            }
        }
    }

    /// The features whose curvature is swamped by the ridge on `square`, each with a guess at what
    /// it really is: the landmarks' own variance along it, times the rows' total `curvature`.
    pub(super) fn swamped(&self, square: &[f64], curvature: f64) -> Vec<(usize, f64)> {
        let Transform::Dense(values) = &self.transform else { return Vec::new() };
        let side = self.centre.len() + 1;
        let diagonal: Vec<f64> = square.iter().step_by(side + 1).copied().collect();
        let features = values.chunks(side).take(self.unknowns() - 1).enumerate();
        let swamped = features.filter_map(|(at, feature)| {
            let ridge: f64 = feature.iter().zip(&diagonal).map(|(t, d)| RIDGE * d * t * t).sum();
            let guess = 1.0 + curvature / (side as f64 * dot(feature, feature));
            (ridge > 10.0 * guess).then_some((at, guess))
        });
        swamped.collect()
    }

    /// The Hessian by a point, from that of the centred rows.
    pub(super) fn hessian(&self, mut square: Vec<f64>, job: &Job<'_>) -> Result<Vec<f64>> {
        let side = self.centre.len() + 1;
        match &self.transform {
            Transform::Diagonal(scales) => {
                for (line, scale) in square.chunks_mut(side).zip(scales) {
                    line.iter_mut().zip(scales).for_each(|(value, other)| *value *= scale * other);
                }
            }
            Transform::Dense(values) => {
                let features = View::new(values, side);
                let half = product(features, View::new(&square, side), job)?;
                drop(square);
                square = symmetric_inner_products(View::new(&half, side), features, job)?;
            }
        }
        Ok(square)
    }
}
