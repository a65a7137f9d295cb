//! AVX-512 (the foundation set alone, which every such CPU has).

use std::arch::x86_64::*;

use super::Vector;

const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;
/// The truth table of `(a & b) | c`.
const AND_OR: i32 = 0xEA;
/// The truth table of `a | b | c`.
const OR_OR: i32 = 0xFE;

impl Vector<f32> for __m512 {
    memory!(f32, _mm512_loadu_ps, _mm512_storeu_ps);
    operations! {
        fn splat(value: f32) -> Self = _mm512_set1_ps(value);
        fn add(a: Self, b: Self) -> Self = _mm512_add_ps(a, b);
        fn sub(a: Self, b: Self) -> Self = _mm512_sub_ps(a, b);
        fn mul(a: Self, b: Self) -> Self = _mm512_mul_ps(a, b);
        fn div(a: Self, b: Self) -> Self = _mm512_div_ps(a, b);
        fn rough_div(a: Self, b: Self) -> Self = _mm512_mul_ps(a, _mm512_rcp14_ps(b));
        fn mul_add(a: Self, b: Self, c: Self) -> Self = _mm512_fmadd_ps(a, b, c);
        fn max(a: Self, b: Self) -> Self = _mm512_max_ps(a, b);
        fn min(a: Self, b: Self) -> Self = _mm512_min_ps(a, b);
        fn abs(a: Self) -> Self = _mm512_abs_ps(a);
        fn round(a: Self) -> Self = _mm512_roundscale_ps::<NEAREST>(a);
        fn times_power_of_two(a: Self, n: Self) -> Self = _mm512_scalef_ps(a, n);
        fn tag(a: Self, keep: Self, tag: Self) -> Self = {
            let (a, keep) = (_mm512_castps_si512(a), _mm512_castps_si512(keep));
            let tag = _mm512_castps_si512(tag);
            _mm512_castsi512_ps(_mm512_ternarylogic_epi32::<AND_OR>(a, keep, tag))
        };
        fn add_bits(a: Self, b: Self) -> Self =
            _mm512_castsi512_ps(_mm512_add_epi32(_mm512_castps_si512(a), _mm512_castps_si512(b)));
        fn and(a: Self, b: Self) -> Self =
            _mm512_castsi512_ps(_mm512_and_si512(_mm512_castps_si512(a), _mm512_castps_si512(b)));
        fn or(a: Self, b: Self) -> Self =
            _mm512_castsi512_ps(_mm512_or_si512(_mm512_castps_si512(a), _mm512_castps_si512(b)));
        fn or_three(a: Self, b: Self, c: Self) -> Self = {
            let (a, b) = (_mm512_castps_si512(a), _mm512_castps_si512(b));
            _mm512_castsi512_ps(_mm512_ternarylogic_epi32::<OR_OR>(a, b, _mm512_castps_si512(c)))
        };
        fn xor(a: Self, b: Self) -> Self =
            _mm512_castsi512_ps(_mm512_xor_si512(_mm512_castps_si512(a), _mm512_castps_si512(b)));
        fn top_bit(a: Self) -> Self =
            _mm512_castsi512_ps(_mm512_srli_epi32::<31>(_mm512_castps_si512(a)));
        fn drop_byte(a: Self) -> Self =
            _mm512_castsi512_ps(_mm512_srli_epi32::<8>(_mm512_castps_si512(a)));
        fn largest(a: Self) -> f32 = _mm512_reduce_max_ps(a);
        fn interleave(a: Self, b: Self) -> [Self; 2] = {
            let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
            [_mm512_permutex2var_ps(a, low, b), _mm512_permutex2var_ps(a, high, b)]
        };
    }
}

impl Vector<f64> for __m512d {
    memory!(f64, _mm512_loadu_pd, _mm512_storeu_pd);
    operations! {
        fn splat(value: f64) -> Self = _mm512_set1_pd(value);
        fn add(a: Self, b: Self) -> Self = _mm512_add_pd(a, b);
        fn sub(a: Self, b: Self) -> Self = _mm512_sub_pd(a, b);
        fn mul(a: Self, b: Self) -> Self = _mm512_mul_pd(a, b);
        fn div(a: Self, b: Self) -> Self = _mm512_div_pd(a, b);
        fn rough_div(a: Self, b: Self) -> Self = _mm512_mul_pd(a, _mm512_rcp14_pd(b));
        fn mul_add(a: Self, b: Self, c: Self) -> Self = _mm512_fmadd_pd(a, b, c);
        fn max(a: Self, b: Self) -> Self = _mm512_max_pd(a, b);
        fn min(a: Self, b: Self) -> Self = _mm512_min_pd(a, b);
        fn abs(a: Self) -> Self = _mm512_abs_pd(a);
        fn round(a: Self) -> Self = _mm512_roundscale_pd::<NEAREST>(a);
        fn times_power_of_two(a: Self, n: Self) -> Self = _mm512_scalef_pd(a, n);
        fn tag(a: Self, keep: Self, tag: Self) -> Self = {
            let (a, keep) = (_mm512_castpd_si512(a), _mm512_castpd_si512(keep));
            let tag = _mm512_castpd_si512(tag);
            _mm512_castsi512_pd(_mm512_ternarylogic_epi32::<AND_OR>(a, keep, tag))
        };
        fn add_bits(a: Self, b: Self) -> Self =
            _mm512_castsi512_pd(_mm512_add_epi64(_mm512_castpd_si512(a), _mm512_castpd_si512(b)));
        fn and(a: Self, b: Self) -> Self =
            _mm512_castsi512_pd(_mm512_and_si512(_mm512_castpd_si512(a), _mm512_castpd_si512(b)));
        fn or(a: Self, b: Self) -> Self =
            _mm512_castsi512_pd(_mm512_or_si512(_mm512_castpd_si512(a), _mm512_castpd_si512(b)));
        fn xor(a: Self, b: Self) -> Self =
            _mm512_castsi512_pd(_mm512_xor_si512(_mm512_castpd_si512(a), _mm512_castpd_si512(b)));
        fn top_bit(a: Self) -> Self =
            _mm512_castsi512_pd(_mm512_srli_epi64::<63>(_mm512_castpd_si512(a)));
        fn drop_byte(a: Self) -> Self =
            _mm512_castsi512_pd(_mm512_srli_epi64::<8>(_mm512_castpd_si512(a)));
        fn largest(a: Self) -> f64 = _mm512_reduce_max_pd(a);
        fn interleave(a: Self, b: Self) -> [Self; 2] = {
            let low = _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11);
            let high = _mm512_add_epi64(low, _mm512_set1_epi64(4));
            [_mm512_permutex2var_pd(a, low, b), _mm512_permutex2var_pd(a, high, b)]
        };
    }
}
