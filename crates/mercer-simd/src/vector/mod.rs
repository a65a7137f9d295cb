//! The vector operations that the routines are written in, in each precision and at each level.
//!
//! The methods are safe to call because these types are unnameable outside the crate, and inside
//! it only `Level::dispatch` chooses one, after its features have been detected.

/// Implements methods as single intrinsics or short expressions of them.
macro_rules! operations {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty = $body:expr;)*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe)]
        fn $name($($argument: $type),*) -> $output {
            // SAFETY: the CPU has this type's features (see the module's comment).
            unsafe { $body }
        }
    )*};
}

/// Implements the unchecked load and store.
macro_rules! memory {
    ($float:ty, $load:ident, $store:ident) => {
        #[inline(always)]
        unsafe fn read(from: *const $float) -> Self {
            // SAFETY: the caller vouches for the pointer, and the CPU has this type's features.
            unsafe { $load(from) }
        }
        #[inline(always)]
        unsafe fn write(self, to: *mut $float) {
            // SAFETY: as for `read`.
            unsafe { $store(to, self) }
        }
    };
}

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod float;
mod level;
#[cfg(target_arch = "aarch64")]
mod neon;
mod reference;
mod strip;

pub use float::Float;
pub(crate) use level::Routine;
pub use level::{Level, LevelError};
pub use strip::STRIP_WIDTH;

pub use reference::Reference;

/// A precision's vector type at each level.
pub trait Vectors: Sized {
    #[cfg(target_arch = "x86_64")]
    type Avx512: Vector<Self>;
    #[cfg(target_arch = "x86_64")]
    type Avx2: Vector<Self>;
    #[cfg(target_arch = "aarch64")]
    type Neon: Vector<Self>;
}

impl Vectors for f32 {
    #[cfg(target_arch = "x86_64")]
    type Avx512 = std::arch::x86_64::__m512;
    #[cfg(target_arch = "x86_64")]
    type Avx2 = std::arch::x86_64::__m256;
    #[cfg(target_arch = "aarch64")]
    type Neon = std::arch::aarch64::float32x4_t;
}

impl Vectors for f64 {
    #[cfg(target_arch = "x86_64")]
    type Avx512 = std::arch::x86_64::__m512d;
    #[cfg(target_arch = "x86_64")]
    type Avx2 = std::arch::x86_64::__m256d;
    #[cfg(target_arch = "aarch64")]
    type Neon = std::arch::aarch64::float64x2_t;
}

/// Added to a whole number, these leave its biased exponent in the low bits.
const EXPONENT_SHIFTER_F32: f32 = 8_388_608.0 + 127.0;
const EXPONENT_SHIFTER_F64: f64 = 4_503_599_627_370_496.0 + 1023.0;

pub trait Vector<T>: Copy {
    const LANES: usize = size_of::<Self>() / size_of::<T>();
    /// Vectors in a cache line.
    const PER_PANEL: usize = 64 / size_of::<Self>();

    /// # Safety
    /// `from` must be valid for reading `LANES` values.
    unsafe fn read(from: *const T) -> Self;
    /// # Safety
    /// `to` must be valid for writing `LANES` values.
    unsafe fn write(self, to: *mut T);

    fn splat(value: T) -> Self;
    fn add(a: Self, b: Self) -> Self;
    fn sub(a: Self, b: Self) -> Self;
    fn mul(a: Self, b: Self) -> Self;
    fn div(a: Self, b: Self) -> Self;
    /// `a / b` to at least four digits.
    fn rough_div(a: Self, b: Self) -> Self;
    /// `a × b + c`.
    fn mul_add(a: Self, b: Self, c: Self) -> Self;
    /// The larger; NaN if `b` is NaN.
    fn max(a: Self, b: Self) -> Self;
    /// The smaller; NaN if `b` is NaN.
    fn min(a: Self, b: Self) -> Self;
    fn abs(a: Self) -> Self;
    fn round(a: Self) -> Self;
    /// `a × 2ⁿ` for a whole `n` in the range of exponents.
    fn times_power_of_two(a: Self, n: Self) -> Self;
    /// The bits of `a` under the mask `keep`, with those of `tag`, which lie outside it.
    fn tag(a: Self, keep: Self, tag: Self) -> Self;
    /// The sum of each lane's bits as an integer.
    fn add_bits(a: Self, b: Self) -> Self;
    fn and(a: Self, b: Self) -> Self;
    fn or(a: Self, b: Self) -> Self;
    fn xor(a: Self, b: Self) -> Self;
    /// Each lane's highest bit, as its lowest.
    fn top_bit(a: Self) -> Self;
    /// Each lane's bits, shifted down by eight.
    fn drop_byte(a: Self) -> Self;
    fn largest(a: Self) -> T;
    /// The lanes of `a` and `b` in turn.
    fn interleave(a: Self, b: Self) -> [Self; 2];

    /// `a | b | c`, which the compiler does not always see to be one instruction.
    #[inline(always)]
    fn or_three(a: Self, b: Self, c: Self) -> Self {
        Self::or(a, Self::or(b, c))
    }

    #[inline(always)]
    fn load(from: &[T]) -> Self {
        // SAFETY: the slicing checks the length.
        unsafe { Self::read(from[..Self::LANES].as_ptr()) }
    }

    #[inline(always)]
    fn store(self, to: &mut [T]) {
        // SAFETY: the slicing checks the length.
        unsafe { self.write(to[..Self::LANES].as_mut_ptr()) }
    }
}
