//! Squared distances between rows of small whole numbers.
//!
//! One instruction multiplies two or four such numbers in each 32-bit lane, where a float has one.
//! The arithmetic is exact, so every instruction set gives the same bits.

use crate::{DenseSources, Level, Panels};

/// What a lane's word holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// Two `i16`.
    Pairs,
    /// Four bytes: `u8` in a source, and `i8` in a target.
    Bytes,
}

/// A pair's value is `scale` × (the source's term + the target's − the inner product of their words), plus the
/// target's offset. The words, and the terms, are the bits of whole numbers. Only the whole bracket
/// need fit an `i32`.
#[derive(Clone, Copy)]
pub struct IntegerTile<'a> {
    pub packing: Packing,
    pub sources: DenseSources<'a, f32>,
    pub panels: &'a Panels<f32>,
    /// Indexed by the source's row number.
    pub source_terms: &'a [i32],
    /// One for each lane.
    pub target_terms: &'a [i32],
    pub target_offsets: &'a [f32],
    /// Whether the inner product counts twice.
    pub doubles: bool,
    pub scale: f32,
}

impl Level {
    /// Whether such products are faster here than those of `f32`.
    pub fn multiplies(self, packing: Packing) -> bool {
        self.has_vnni() || (packing == Packing::Pairs && self.is_avx2())
    }

    /// Writes a row of values for each source. The level [multiplies](Level::multiplies) the packing.
    pub fn integer_tile(self, tile: IntegerTile<'_>, out: &mut [f32]) {
        assert!(self.multiplies(tile.packing));
        assert!(out.len() >= tile.sources.rows.len() * tile.panels.lanes());
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `multiplies` found the features.
        unsafe {
            match tile.packing {
                _ if self.is_avx2() => x86::with_avx2(tile, out),
                Packing::Pairs => x86::with_vnni::<false>(tile, out),
                Packing::Bytes => x86::with_vnni::<true>(tile, out),
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::IntegerTile;
    use crate::Float;
    use crate::vector::Vector;

    /// Whole numbers in the bits of a vector of floats.
    trait Words: Vector<f32> {
        /// # Safety
        /// The CPU has the instruction.
        unsafe fn dot<const BYTES: bool>(sum: Self, source: Self, target: Self) -> Self;
        /// `terms − sum`, as floats.
        ///
        /// # Safety
        /// As for `dot`.
        unsafe fn difference(terms: Self, sum: Self) -> Self;
    }

    impl Words for __m512 {
        #[inline(always)]
        unsafe fn dot<const BYTES: bool>(sum: Self, source: Self, target: Self) -> Self {
            // SAFETY: the caller vouches for the CPU.
            unsafe {
                let (source, target) = (_mm512_castps_si512(source), _mm512_castps_si512(target));
                _mm512_castsi512_ps(match BYTES {
                    true => _mm512_dpbusd_epi32(_mm512_castps_si512(sum), source, target),
                    false => _mm512_dpwssd_epi32(_mm512_castps_si512(sum), source, target),
                })
            }
        }

        #[inline(always)]
        unsafe fn difference(terms: Self, sum: Self) -> Self {
            // SAFETY: as above.
            unsafe {
                let (terms, sum) = (_mm512_castps_si512(terms), _mm512_castps_si512(sum));
                _mm512_cvtepi32_ps(_mm512_sub_epi32(terms, sum))
            }
        }
    }

    impl Words for __m256 {
        #[inline(always)]
        unsafe fn dot<const BYTES: bool>(sum: Self, source: Self, target: Self) -> Self {
            // SAFETY: the caller vouches for the CPU.
            unsafe {
                let (source, target) = (_mm256_castps_si256(source), _mm256_castps_si256(target));
                Self::add_bits(sum, _mm256_castsi256_ps(_mm256_madd_epi16(source, target)))
            }
        }

        #[inline(always)]
        unsafe fn difference(terms: Self, sum: Self) -> Self {
            // SAFETY: as above.
            unsafe {
                let (terms, sum) = (_mm256_castps_si256(terms), _mm256_castps_si256(sum));
                _mm256_cvtepi32_ps(_mm256_sub_epi32(terms, sum))
            }
        }
    }

    #[target_feature(enable = "avx512f,avx512vnni,avx2,fma")]
    pub fn with_vnni<const BYTES: bool>(tile: IntegerTile<'_>, out: &mut [f32]) {
        let lane = tile.sweep::<__m512, BYTES, 4>(0, out);
        tile.sweep::<__m512, BYTES, 1>(lane, out);
    }

    #[target_feature(enable = "avx2,fma")]
    pub fn with_avx2(tile: IntegerTile<'_>, out: &mut [f32]) {
        tile.sweep::<__m256, false, 2>(0, out);
    }

    impl IntegerTile<'_> {
        /// Covers the lanes from `lane` in steps of `N` vectors, and returns the first lane left over.
        #[inline(always)]
        fn sweep<V: Words, const BYTES: bool, const N: usize>(
            &self,
            mut lane: usize,
            out: &mut [f32],
        ) -> usize {
            let count = self.sources.rows.len();
            while lane + N * V::LANES <= self.panels.lanes {
                let mut at = 0;
                while at < count {
                    at += match count - at {
                        6.. => self.block::<V, BYTES, 6, N>(at, lane, out),
                        2.. => self.block::<V, BYTES, 2, N>(at, lane, out),
                        _ => self.block::<V, BYTES, 1, N>(at, lane, out),
                    };
                }
                lane += N * V::LANES;
            }
            lane
        }

        /// `M` sources from position `at` against `N` vectors of targets. Returns `M`.
        #[inline(always)]
        #[allow(clippy::needless_range_loop)]
        fn block<V: Words, const BYTES: bool, const M: usize, const N: usize>(
            &self,
            at: usize,
            lane: usize,
            out: &mut [f32],
        ) -> usize {
            let (depth, columns) = (self.panels.depth, self.panels.columns::<N>(lane, V::LANES));
            let numbers = &self.sources.rows[at..at + M];
            let mut rows = [self.sources.values.as_ptr(); M];
            for m in 0..M {
                rows[m] = self.sources.values[numbers[m] as usize * depth..][..depth].as_ptr();
            }
            let terms = self.target_terms[lane..][..N * V::LANES].as_ptr().cast::<f32>();
            let mut sums = [[V::splat(0.0); N]; M];
            // SAFETY: `columns` checked the lanes, each panel has `depth` lines, the rows and the terms
            // were sliced above, and only a function with the features comes here.
            unsafe {
                for word in 0..depth {
                    let mut targets = [V::splat(0.0); N];
                    for n in 0..N {
                        targets[n] = V::read(columns[n].add(word * f32::PANEL));
                    }
                    for m in 0..M {
                        let source = V::splat(*rows[m].add(word));
                        for n in 0..N {
                            sums[m][n] = V::dot::<BYTES>(sums[m][n], source, targets[n]);
                        }
                    }
                }
                let again = V::splat(f32::from_bits(if self.doubles { !0 } else { 0 }));
                for m in 0..M {
                    let own = f32::from_bits(self.source_terms[numbers[m] as usize] as u32);
                    let out = &mut out[(at + m) * self.panels.lanes + lane..][..N * V::LANES];
                    for n in 0..N {
                        let both = V::add_bits(V::splat(own), V::read(terms.add(n * V::LANES)));
                        let sum = V::add_bits(sums[m][n], V::and(sums[m][n], again));
                        let offset = V::load(&self.target_offsets[lane + n * V::LANES..]);
                        let value =
                            V::mul_add(V::difference(both, sum), V::splat(self.scale), offset);
                        value.store(&mut out[n * V::LANES..]);
                    }
                }
            }
            M
        }
    }
}
