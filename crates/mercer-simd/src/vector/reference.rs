//! Plain arithmetic on four lanes, for any CPU.

use std::array::from_fn;

use super::Vector;
use crate::Float;

#[derive(Clone, Copy)]
pub struct Reference<T>([T; 4]);

impl<T: Float> Reference<T> {
    #[inline(always)]
    fn zip(self, other: Self, operation: impl Fn(T, T) -> T) -> Self {
        Self(from_fn(|lane| operation(self.0[lane], other.0[lane])))
    }
}

impl<T: Float> Vector<T> for Reference<T> {
    #[inline(always)]
    unsafe fn read(from: *const T) -> Self {
        // SAFETY: the caller vouches for four values, and an array is aligned as its elements are.
        Self(unsafe { from.cast::<[T; 4]>().read() })
    }

    #[inline(always)]
    unsafe fn write(self, to: *mut T) {
        // SAFETY: as for `read`.
        unsafe { to.cast::<[T; 4]>().write(self.0) }
    }

    operations! {
        fn splat(value: T) -> Self = Self([value; 4]);
        fn add(a: Self, b: Self) -> Self = a.zip(b, T::add);
        fn sub(a: Self, b: Self) -> Self = a.zip(b, T::sub);
        fn mul(a: Self, b: Self) -> Self = a.zip(b, T::mul);
        fn div(a: Self, b: Self) -> Self = a.zip(b, T::div);
        fn rough_div(a: Self, b: Self) -> Self = a.zip(b, T::div);
        fn mul_add(a: Self, b: Self, c: Self) -> Self = a.zip(b, T::mul).zip(c, T::add);
        fn max(a: Self, b: Self) -> Self = a.zip(b, |a, b| if a > b { a } else { b });
        fn min(a: Self, b: Self) -> Self = a.zip(b, |a, b| if a < b { a } else { b });
        fn abs(a: Self) -> Self = Self(a.0.map(|a| T::of(a.widen().abs())));
        fn round(a: Self) -> Self = Self(a.0.map(|a| T::of(a.widen().round_ties_even())));
        fn times_power_of_two(a: Self, n: Self) -> Self =
            a.zip(n, |a, n| a * T::of(f64::from_bits(((n.widen() + 1023.0) as u64) << 52)));
        fn tag(a: Self, keep: Self, tag: Self) -> Self =
            Self(from_fn(|i| T::with_bits(a.0[i].bits() & keep.0[i].bits() | tag.0[i].bits())));
        fn add_bits(a: Self, b: Self) -> Self =
            a.zip(b, |a, b| T::with_bits(a.bits().wrapping_add(b.bits())));
        fn and(a: Self, b: Self) -> Self = a.zip(b, |a, b| T::with_bits(a.bits() & b.bits()));
        fn or(a: Self, b: Self) -> Self = a.zip(b, |a, b| T::with_bits(a.bits() | b.bits()));
        fn xor(a: Self, b: Self) -> Self = a.zip(b, |a, b| T::with_bits(a.bits() ^ b.bits()));
        fn top_bit(a: Self) -> Self =
            Self(a.0.map(|a| T::with_bits(a.bits() >> (8 * size_of::<T>() - 1))));
        fn drop_byte(a: Self) -> Self =
            Self(a.0.map(|a| T::with_bits(a.bits() >> 8)));
        fn largest(a: Self) -> T = a.0.into_iter().fold(a.0[0], |a, b| if a > b { a } else { b });
        fn interleave(a: Self, b: Self) -> [Self; 2] =
            [0, 2].map(|at| Self([a.0[at], b.0[at], a.0[at + 1], b.0[at + 1]]));
    }
}
