//! AVX2 with FMA.

use std::arch::x86_64::*;

use super::{EXPONENT_SHIFTER_F32, EXPONENT_SHIFTER_F64, Vector};

const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;

impl Vector<f32> for __m256 {
    memory!(f32, _mm256_loadu_ps, _mm256_storeu_ps);
    operations! {
        fn splat(value: f32) -> Self = _mm256_set1_ps(value);
        fn add(a: Self, b: Self) -> Self = _mm256_add_ps(a, b);
        fn sub(a: Self, b: Self) -> Self = _mm256_sub_ps(a, b);
        fn mul(a: Self, b: Self) -> Self = _mm256_mul_ps(a, b);
        fn div(a: Self, b: Self) -> Self = _mm256_div_ps(a, b);
        fn rough_div(a: Self, b: Self) -> Self = _mm256_div_ps(a, b);
        fn mul_add(a: Self, b: Self, c: Self) -> Self = _mm256_fmadd_ps(a, b, c);
        fn max(a: Self, b: Self) -> Self = _mm256_max_ps(a, b);
        fn min(a: Self, b: Self) -> Self = _mm256_min_ps(a, b);
        fn abs(a: Self) -> Self = _mm256_andnot_ps(_mm256_set1_ps(-0.0), a);
        fn round(a: Self) -> Self = _mm256_round_ps::<NEAREST>(a);
        fn times_power_of_two(a: Self, n: Self) -> Self = {
            let biased = _mm256_add_ps(n, _mm256_set1_ps(EXPONENT_SHIFTER_F32));
            let power = _mm256_slli_epi32::<23>(_mm256_castps_si256(biased));
            _mm256_mul_ps(a, _mm256_castsi256_ps(power))
        };
        fn tag(a: Self, keep: Self, tag: Self) -> Self = _mm256_or_ps(_mm256_and_ps(a, keep), tag);
        fn add_bits(a: Self, b: Self) -> Self =
            _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(a), _mm256_castps_si256(b)));
        fn and(a: Self, b: Self) -> Self =
            _mm256_castsi256_ps(_mm256_and_si256(_mm256_castps_si256(a), _mm256_castps_si256(b)));
        fn or(a: Self, b: Self) -> Self =
            _mm256_castsi256_ps(_mm256_or_si256(_mm256_castps_si256(a), _mm256_castps_si256(b)));
        fn xor(a: Self, b: Self) -> Self =
            _mm256_castsi256_ps(_mm256_xor_si256(_mm256_castps_si256(a), _mm256_castps_si256(b)));
        fn top_bit(a: Self) -> Self =
            _mm256_castsi256_ps(_mm256_srli_epi32::<31>(_mm256_castps_si256(a)));
        fn drop_byte(a: Self) -> Self =
            _mm256_castsi256_ps(_mm256_srli_epi32::<8>(_mm256_castps_si256(a)));
        fn largest(a: Self) -> f32 = {
            let half = _mm_max_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps::<1>(a));
            let quarter = _mm_max_ps(half, _mm_movehl_ps(half, half));
            _mm_cvtss_f32(_mm_max_ss(quarter, _mm_movehdup_ps(quarter)))
        };
        fn interleave(a: Self, b: Self) -> [Self; 2] = {
            let (low, high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
            [_mm256_permute2f128_ps::<0x20>(low, high), _mm256_permute2f128_ps::<0x31>(low, high)]
        };
    }
}

impl Vector<f64> for __m256d {
    memory!(f64, _mm256_loadu_pd, _mm256_storeu_pd);
    operations! {
        fn splat(value: f64) -> Self = _mm256_set1_pd(value);
        fn add(a: Self, b: Self) -> Self = _mm256_add_pd(a, b);
        fn sub(a: Self, b: Self) -> Self = _mm256_sub_pd(a, b);
        fn mul(a: Self, b: Self) -> Self = _mm256_mul_pd(a, b);
        fn div(a: Self, b: Self) -> Self = _mm256_div_pd(a, b);
        fn rough_div(a: Self, b: Self) -> Self = _mm256_div_pd(a, b);
        fn mul_add(a: Self, b: Self, c: Self) -> Self = _mm256_fmadd_pd(a, b, c);
        fn max(a: Self, b: Self) -> Self = _mm256_max_pd(a, b);
        fn min(a: Self, b: Self) -> Self = _mm256_min_pd(a, b);
        fn abs(a: Self) -> Self = _mm256_andnot_pd(_mm256_set1_pd(-0.0), a);
        fn round(a: Self) -> Self = _mm256_round_pd::<NEAREST>(a);
        fn times_power_of_two(a: Self, n: Self) -> Self = {
            let biased = _mm256_add_pd(n, _mm256_set1_pd(EXPONENT_SHIFTER_F64));
            let power = _mm256_slli_epi64::<52>(_mm256_castpd_si256(biased));
            _mm256_mul_pd(a, _mm256_castsi256_pd(power))
        };
        fn tag(a: Self, keep: Self, tag: Self) -> Self = _mm256_or_pd(_mm256_and_pd(a, keep), tag);
        fn add_bits(a: Self, b: Self) -> Self =
            _mm256_castsi256_pd(_mm256_add_epi64(_mm256_castpd_si256(a), _mm256_castpd_si256(b)));
        fn and(a: Self, b: Self) -> Self =
            _mm256_castsi256_pd(_mm256_and_si256(_mm256_castpd_si256(a), _mm256_castpd_si256(b)));
        fn or(a: Self, b: Self) -> Self =
            _mm256_castsi256_pd(_mm256_or_si256(_mm256_castpd_si256(a), _mm256_castpd_si256(b)));
        fn xor(a: Self, b: Self) -> Self =
            _mm256_castsi256_pd(_mm256_xor_si256(_mm256_castpd_si256(a), _mm256_castpd_si256(b)));
        fn top_bit(a: Self) -> Self =
            _mm256_castsi256_pd(_mm256_srli_epi64::<63>(_mm256_castpd_si256(a)));
        fn drop_byte(a: Self) -> Self =
            _mm256_castsi256_pd(_mm256_srli_epi64::<8>(_mm256_castpd_si256(a)));
        fn largest(a: Self) -> f64 = {
            let half = _mm_max_pd(_mm256_castpd256_pd128(a), _mm256_extractf128_pd::<1>(a));
            _mm_cvtsd_f64(_mm_max_sd(half, _mm_unpackhi_pd(half, half)))
        };
        fn interleave(a: Self, b: Self) -> [Self; 2] = {
            let (low, high) = (_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b));
            [_mm256_permute2f128_pd::<0x20>(low, high), _mm256_permute2f128_pd::<0x31>(low, high)]
        };
    }
}
