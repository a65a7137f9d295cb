//! Functions of one similarity, and sums and products of two, applied to blocks in the cache.

use std::f64::consts::LOG2_E;

use mercer_simd::{Float, Level};

use super::{Evaluator, Packed, Profile, Real, Scratch, Strip};
use super::{WeightedSum, pack_in_both_precisions};
use crate::{Examples, Result};

#[derive(Clone, Copy, Debug)]
pub enum Function {
    /// 2ˣ, for x ≤ 0.
    Decay,
    Exp,
    Tanh,
    /// Of s², the polynomial in s of this order, times e⁻ˢ.
    Matern {
        nu: f64,
    },
    Power(u32),
    Affine {
        scale: f64,
        shift: f64,
    },
}

/// By squaring, in the same order for every lane.
#[inline(always)]
fn raise<T: Float, const N: usize>(mut bases: [T; N], mut exponent: u32) -> [T; N] {
    let mut powers = [T::ONE; N];
    loop {
        if exponent & 1 == 1 {
            powers.iter_mut().zip(bases).for_each(|(power, base)| *power *= base);
        }
        exponent >>= 1;
        if exponent == 0 {
            return powers;
        }
        bases = bases.map(|base| base * base);
    }
}

/// The coefficients of s and s² in a Matérn function's polynomial.
fn matern_terms(nu: f64) -> [f64; 2] {
    [f64::from(nu > 1.0), f64::from(nu > 2.0) / 3.0]
}

fn matern<T: Float>(nu: f64, level: Level, values: &mut [T]) {
    let [linear, quadratic] = matern_terms(nu).map(T::of);
    // Past this the exponential is nothing, and the polynomial must not overflow.
    let farthest = T::of(1e6);
    let mut polynomials = [T::ZERO; 512];
    for values in values.chunks_mut(polynomials.len()) {
        level.vectorize(
            #[inline(always)]
            || {
                for (value, polynomial) in values.iter_mut().zip(&mut polynomials) {
                    let square = if *value < T::ZERO { T::ZERO } else { *value };
                    let s = if square > farthest { farthest } else { square }.root();
                    *polynomial = T::ONE + s * (linear + s * quadratic);
                    *value = s * T::of(-LOG2_E);
                }
            },
        );
        level.decay(values);
        level.vectorize(
            #[inline(always)]
            || values.iter_mut().zip(&polynomials).for_each(|(value, &factor)| *value *= factor),
        );
    }
}

impl Function {
    fn of(self, x: f64) -> f64 {
        match self {
            Self::Decay => x.exp2(),
            Self::Exp => x.exp(),
            Self::Tanh => x.tanh(),
            Self::Matern { nu } => {
                let (s, [linear, quadratic]) = (x.sqrt(), matern_terms(nu));
                (1.0 + s * (linear + s * quadratic)) * (-s).exp()
            }
            Self::Power(exponent) => raise([x], exponent)[0],
            Self::Affine { scale, shift } => scale * x + shift,
        }
    }

    fn apply<T: Float>(self, level: Level, values: &mut [T]) {
        match self {
            Self::Decay => level.decay(values),
            Self::Exp => level.exp(values),
            Self::Tanh => level.tanh(values),
            Self::Matern { nu } => matern(nu, level, values),
            Self::Power(exponent) => level.vectorize(
                #[inline(always)]
                || match exponent {
                    2 => values.iter_mut().for_each(|x| *x *= *x),
                    3 => values.iter_mut().for_each(|x| *x = *x * *x * *x),
                    _ => {
                        let (blocks, rest) = values.as_chunks_mut::<32>();
                        blocks.iter_mut().for_each(|block| *block = raise(*block, exponent));
                        rest.iter_mut().for_each(|x| *x = raise([*x], exponent)[0]);
                    }
                },
            ),
            Self::Affine { scale, shift } => level.vectorize(
                #[inline(always)]
                || values.iter_mut().for_each(|x| *x = T::of(scale) * *x + T::of(shift)),
            ),
        }
    }
}

pub struct Mapped<'a> {
    pub inner: Box<dyn Evaluator + 'a>,
    pub function: Function,
    pub level: Level,
}

impl Mapped<'_> {
    fn pack<'s, T: Real>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, T> {
        let inner = T::pack(&*self.inner, targets, rows)?;
        Ok(Box::new(MappedStrip { inner, function: self.function, level: self.level }))
    }
}

impl Evaluator for Mapped<'_> {
    fn profile(&self) -> Profile {
        let inner = self.inner.profile();
        let size = inner.magnitude;
        let (magnitude, slope, cost) = match self.function {
            Function::Decay => (1.0, std::f64::consts::LN_2, 8.0),
            Function::Exp => (size.exp(), size.exp(), 10.0),
            Function::Tanh => (size.tanh(), 1.0, 16.0),
            // Direct differences bound the error of the root, where the slope in s² is unbounded.
            Function::Matern { .. } => (1.0, 1.0, 16.0),
            Function::Power(n) => {
                (size.powf(n.into()), f64::from(n) * size.powf(f64::from(n) - 1.0), 3.0)
            }
            Function::Affine { scale, shift } => {
                (scale.abs() * size + shift.abs(), scale.abs(), 2.0)
            }
        };
        let in_range = size < 1e30 && (size > 1e-20 || matches!(self.function, Function::Decay));
        let error = slope * inner.error + 2.0 * f32::ROUNDING * magnitude;
        let error = if in_range && !error.is_nan() { error } else { f64::INFINITY };
        Profile { cost: inner.cost + cost, magnitude, error, ..inner }
    }

    fn diagonal(&self, examples: &Examples<'_>, row: u32) -> Result<f64> {
        Ok(self.function.of(self.inner.diagonal(examples, row)?))
    }

    pack_in_both_precisions!();
}

struct MappedStrip<'s, T> {
    inner: Box<dyn Strip<T> + 's>,
    function: Function,
    level: Level,
}

impl<T: Float> Strip<T> for MappedStrip<'_, T> {
    fn fill(&self, sources: &[u32], out: &mut [T], scratch: &mut Scratch<T>) -> Result<()> {
        self.inner.fill(sources, out, scratch)?;
        self.function.apply(self.level, out);
        Ok(())
    }

    fn add_weighted(&self, mut sum: WeightedSum<'_, T>, scratch: &mut Scratch<T>) -> Result<()> {
        if matches!(self.function, Function::Decay) && self.inner.add_decayed(&mut sum) {
            return Ok(());
        }
        sum.of_block(scratch, |sources, block, scratch| self.fill(sources, block, scratch))
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    Sum,
    Product,
}

pub struct Combined<'a> {
    pub parts: [Box<dyn Evaluator + 'a>; 2],
    pub operator: Operator,
    pub level: Level,
}

impl Combined<'_> {
    fn pack<'s, T: Real>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, T> {
        let parts =
            [T::pack(&*self.parts[0], targets, rows)?, T::pack(&*self.parts[1], targets, rows)?];
        Ok(Box::new(CombinedStrip { parts, operator: self.operator, level: self.level }))
    }
}

impl Evaluator for Combined<'_> {
    fn profile(&self) -> Profile {
        let [a, b] = self.parts.each_ref().map(|part| part.profile());
        let (magnitude, error) = match self.operator {
            Operator::Sum => (a.magnitude + b.magnitude, a.error + b.error),
            Operator::Product => {
                (a.magnitude * b.magnitude, a.error * b.magnitude + b.error * a.magnitude)
            }
        };
        let in_range = a.suits_single() && b.suits_single();
        Profile {
            cost: a.cost + b.cost + 2.0,
            magnitude,
            error: if in_range { error + f32::ROUNDING * magnitude } else { f64::INFINITY },
            noise: 0.0,
            holds_for_any_target: a.holds_for_any_target && b.holds_for_any_target,
            strip_len: a.strip_len.max(b.strip_len),
            run_len: a.run_len.max(b.run_len),
            costly: a.costly || b.costly,
            remembered: false,
            work_to_remember: 0.0,
        }
    }

    fn diagonal(&self, examples: &Examples<'_>, row: u32) -> Result<f64> {
        let (a, b) =
            (self.parts[0].diagonal(examples, row)?, self.parts[1].diagonal(examples, row)?);
        Ok(match self.operator {
            Operator::Sum => a + b,
            Operator::Product => a * b,
        })
    }

    pack_in_both_precisions!();
}

struct CombinedStrip<'s, T> {
    parts: [Box<dyn Strip<T> + 's>; 2],
    operator: Operator,
    level: Level,
}

impl<T: Float> Strip<T> for CombinedStrip<'_, T> {
    fn fill(&self, sources: &[u32], out: &mut [T], scratch: &mut Scratch<T>) -> Result<()> {
        self.parts[0].fill(sources, out, scratch)?;
        scratch.with(out.len(), |other, scratch| {
            self.parts[1].fill(sources, other, scratch)?;
            let pairs = out.iter_mut().zip(&*other);
            self.level.vectorize(
                #[inline(always)]
                || match self.operator {
                    Operator::Sum => pairs.for_each(|(a, b)| *a += *b),
                    Operator::Product => pairs.for_each(|(a, b)| *a *= *b),
                },
            );
            Ok(())
        })
    }
}
