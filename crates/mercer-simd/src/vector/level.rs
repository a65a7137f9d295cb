//! Choosing an instruction set at run time, and running a routine on it.

use std::fmt;

use super::{Float, Reference, Vector};

const VARIABLE: &str = "MERCER_SIMD";

/// An instruction set that this CPU has. No other kind can be constructed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level(Kind);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "aarch64")]
    Neon,
    Reference,
}

/// The environment asks for a level that is unknown, or that this CPU lacks.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{VARIABLE}={requested} is not a level that this CPU has; choose from {available}")]
pub struct LevelError {
    requested: String,
    available: String,
}

/// A computation that is generic over the vector type.
pub(crate) trait Routine<T: Float> {
    type Output;

    /// Implementations are `#[inline(always)]`, to be compiled with the caller's CPU features.
    fn run<V: Vector<T>>(self) -> Self::Output;
}

impl Level {
    /// The levels that this CPU has, fastest first.
    pub fn available() -> Vec<Level> {
        let mut levels = Vec::new();
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("popcnt")
        {
            if is_x86_feature_detected!("avx512f") {
                levels.push(Level(Kind::Avx512));
            }
            levels.push(Level(Kind::Avx2));
        }
        #[cfg(target_arch = "aarch64")]
        if std::arch::is_aarch64_feature_detected!("neon") {
            levels.push(Level(Kind::Neon));
        }
        levels.push(Level(Kind::Reference));
        levels
    }

    /// The level that `MERCER_SIMD` names, or else the fastest.
    pub fn from_environment() -> Result<Level, LevelError> {
        let levels = Self::available();
        let requested = std::env::var_os(VARIABLE).unwrap_or_default();
        if requested.is_empty() {
            return Ok(levels[0]);
        }
        let found = levels.iter().find(|level| requested.eq_ignore_ascii_case(level.name()));
        found.copied().ok_or_else(|| LevelError {
            requested: requested.to_string_lossy().into_owned(),
            available: levels.iter().map(|level| level.name()).collect::<Vec<_>>().join(", "),
        })
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512 => "avx512",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2 => "avx2",
            #[cfg(target_arch = "aarch64")]
            Kind::Neon => "neon",
            Kind::Reference => "reference",
        }
    }

    pub fn is_avx2(self) -> bool {
        self.name() == "avx2"
    }

    /// Whether it is AVX-512, on a CPU with the instructions for neural networks.
    pub(crate) fn has_vnni(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return self.0 == Kind::Avx512 && is_x86_feature_detected!("avx512vnni");
        #[cfg(not(target_arch = "x86_64"))]
        false
    }

    /// Runs plain loops compiled for this level. Mark the closure `#[inline(always)]`.
    #[inline]
    pub fn vectorize<R>(self, work: impl FnOnce() -> R) -> R {
        struct Plain<F>(F);
        impl<R, F: FnOnce() -> R> Routine<f32> for Plain<F> {
            type Output = R;

            #[inline(always)]
            fn run<V: Vector<f32>>(self) -> R {
                (self.0)()
            }
        }
        self.dispatch(Plain(work))
    }

    /// As [`Level::vectorize`], with the vector population count if this CPU has it.
    #[inline]
    pub(crate) fn vectorize_counting<R>(self, work: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        if self.0 == Kind::Avx512 && is_x86_feature_detected!("avx512vpopcntdq") {
            #[target_feature(enable = "avx512f,avx512vpopcntdq,popcnt")]
            fn with_counts<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            // SAFETY: the features were detected.
            return unsafe { with_counts(work) };
        }
        self.vectorize(work)
    }

    #[inline]
    pub(crate) fn dispatch<T: Float, R: Routine<T>>(self, routine: R) -> R::Output {
        match self.0 {
            // SAFETY: `available` found these features.
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512 => unsafe { with_avx512(routine) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2 => unsafe { with_avx2(routine) },
            #[cfg(target_arch = "aarch64")]
            Kind::Neon => routine.run::<T::Neon>(),
            Kind::Reference => routine.run::<Reference<T>>(),
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx2,fma,popcnt")]
fn with_avx512<T: Float, R: Routine<T>>(routine: R) -> R::Output {
    routine.run::<T::Avx512>()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,popcnt")]
fn with_avx2<T: Float, R: Routine<T>>(routine: R) -> R::Output {
    routine.run::<T::Avx2>()
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
