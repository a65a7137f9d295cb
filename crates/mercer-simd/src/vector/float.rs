//! The two precisions that the routines run in.

use std::fmt::Debug;
use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub};

use super::Vectors;
use super::strip::Multiply;

/// `f32` or `f64`.
pub trait Float:
    Vectors
    + Multiply
    + Copy
    + Debug
    + Default
    + PartialOrd
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + MulAssign
    + 'static
{
    const ZERO: Self;
    const ONE: Self;
    /// The largest relative error of one rounding.
    const ROUNDING: f64;
    /// The exponent of the smallest power of two that is too large to represent.
    const OVERFLOW: f64;
    /// Values in one cache line, which is the number of rows in a panel.
    const PANEL: usize = 64 / size_of::<Self>();
    const SINGLE: bool = size_of::<Self>() == 4;

    fn of(value: f64) -> Self;
    fn widen(self) -> f64;
    fn root(self) -> Self;
    fn bits(self) -> u64;
    fn with_bits(bits: u64) -> Self;

    /// `len` rounded up to whole panels.
    #[inline]
    fn padded(len: usize) -> usize {
        len.next_multiple_of(Self::PANEL)
    }
}

macro_rules! float {
    ($float:ty) => {
        impl Float for $float {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const ROUNDING: f64 = <$float>::EPSILON as f64 / 2.0;
            const OVERFLOW: f64 = <$float>::MAX_EXP as f64;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn widen(self) -> f64 {
                self.into()
            }
            #[inline(always)]
            fn root(self) -> Self {
                self.sqrt()
            }
            #[inline(always)]
            fn bits(self) -> u64 {
                self.to_bits().into()
            }
            #[inline(always)]
            fn with_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }
        }
    };
}

float!(f32);
float!(f64);
