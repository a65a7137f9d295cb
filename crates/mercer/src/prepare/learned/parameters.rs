//! What the descent learns, as one vector, with its prior.
//!
//! A piece's weight is its starting weight times exp(overall + its field's + its own), so that the
//! prior lets a whole column grow or fade more freely than one stretch of it.

use std::ops::Range;

use super::design::Design;
use super::goal::Goal;
use super::located::spans;

/// The ridge at the start, and the least that single precision can factorise with.
const FIRST_RIDGE: f64 = 0.1;
const LEAST_RIDGE: f64 = 1e-4;
/// The sharp term's mean distance at the start.
const FIRST_DISTANCE: f64 = 0.5;
/// The prior's inverse variances.
const FIELD_PRECISION: f64 = 1.0;
const PIECE_PRECISION: f64 = 4.0;
const SHARE_PRECISION: f64 = 0.25;
const MIXING_PRECISION: f64 = 100.0;
/// The smooth term overfits classes sooner than a quantity, so its prior is then this much tighter.
const CAUTION_FOR_CLASSES: f64 = 4.0;
/// No logarithm strays further from its start.
const BOUND: f64 = 12.0;

/// Each is 0 at the start, and has a normal prior about 0.
#[derive(Clone)]
pub struct Parameters {
    pub values: Vec<f64>,
    /// The prior's inverse variances.
    pub precisions: Vec<f64>,
    /// The logarithm of each text's share.
    pub texts: Range<usize>,
    pub sharp: Scales,
    pub smooth: Option<SmoothPart>,
}

/// Where the logarithms of one set of weights are.
#[derive(Clone)]
pub struct Scales {
    unit: f64,
    overall: usize,
    fields: Range<usize>,
    pieces: Range<usize>,
}

#[derive(Clone)]
pub struct SmoothPart {
    /// The logarithm of its share.
    pub share: usize,
    pub scales: Scales,
    /// The mixing matrix, less the identity.
    pub mixing: Range<usize>,
}

impl Parameters {
    /// The place of the ridge's logarithm.
    pub const RIDGE: usize = 0;

    pub fn new(design: &Design, goal: &Goal, has_smooth_term: bool) -> Self {
        let caution = if goal.classes().is_some() { CAUTION_FOR_CLASSES } else { 1.0 };
        let mut precisions = vec![0.0];
        let mut block = |len: usize, precision: f64| {
            precisions.resize(precisions.len() + len, precision);
            precisions.len() - len..precisions.len()
        };
        let mut scales = |unit: f64, piece_precision: f64| Scales {
            unit,
            overall: block(1, 0.0).start,
            fields: block(design.fields.len(), FIELD_PRECISION),
            pieces: block(design.start.len(), piece_precision),
        };
        let sharp = scales(FIRST_DISTANCE, PIECE_PRECISION);
        // Euclidean distances grow as the root of the number of fields, and Manhattan ones as that number.
        let unit = (design.fields.len() as f64).sqrt();
        let smooth = has_smooth_term.then(|| scales(unit, caution * PIECE_PRECISION));
        let smooth = smooth.map(|scales| SmoothPart {
            share: block(1, caution * SHARE_PRECISION).start,
            scales,
            mixing: block(design.mixed.len().pow(2), caution * MIXING_PRECISION),
        });
        let texts = block(design.texts.len(), 0.0);
        Self { values: vec![0.0; precisions.len()], precisions, texts, sharp, smooth }
    }

    /// Of some that are laid out alike.
    pub fn mean(all: &[&Self]) -> Self {
        let mut mean = all[0].clone();
        for (at, value) in mean.values.iter_mut().enumerate() {
            *value = all.iter().map(|one| one.values[at]).sum::<f64>() / all.len() as f64;
        }
        mean
    }

    /// For a row of the mean weight.
    pub fn ridge(&self) -> f64 {
        FIRST_RIDGE * self.values[Self::RIDGE].exp()
    }

    pub fn text_shares(&self) -> impl Iterator<Item = f64> {
        self.values[self.texts.clone()].iter().map(|value| value.exp())
    }

    pub fn keep_in_bounds(&mut self) {
        self.values.iter_mut().for_each(|value| *value = value.clamp(-BOUND, BOUND));
        let smooth = self.smooth.iter().map(|smooth| self.values[smooth.share].exp());
        let diagonal = 1.0 + smooth.chain(self.text_shares()).sum::<f64>();
        let least = (LEAST_RIDGE * diagonal / FIRST_RIDGE).ln();
        self.values[Self::RIDGE] = self.values[Self::RIDGE].max(least);
    }

    /// Each piece's.
    pub fn weights(&self, scales: &Scales, design: &Design) -> Vec<f64> {
        let mut weights = design.start.clone();
        let own = &self.values[scales.pieces.clone()];
        for ((_, span), of_field) in spans(&design.fields).zip(&self.values[scales.fields.clone()])
        {
            let shared = self.values[scales.overall] + of_field;
            span.for_each(|piece| weights[piece] *= scales.unit * (shared + own[piece]).exp());
        }
        weights
    }

    /// The mixing matrix, with a row for each mixed dimension.
    pub fn mixing(&self, smooth: &SmoothPart) -> Vec<f64> {
        let mut mixing = self.values[smooth.mixing.clone()].to_vec();
        let width = mixing.len().isqrt();
        mixing.iter_mut().step_by(width + 1).for_each(|own| *own += 1.0);
        mixing
    }
}

impl Scales {
    /// Writes the derivatives by these logarithms, from those by the `weights`.
    pub fn pull_back(
        &self,
        design: &Design,
        weights: &[f64],
        by_weight: &[f64],
        gradient: &mut [f64],
    ) {
        for ((_, span), field) in spans(&design.fields).zip(self.fields.clone()) {
            for piece in span {
                let slope = weights[piece] * by_weight[piece];
                gradient[self.pieces.start + piece] = slope;
                gradient[field] += slope;
                gradient[self.overall] += slope;
            }
        }
    }
}
