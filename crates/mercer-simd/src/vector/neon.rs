//! NEON.

use std::arch::aarch64::*;

use super::{EXPONENT_SHIFTER_F32, EXPONENT_SHIFTER_F64, Vector};

impl Vector<f32> for float32x4_t {
    memory!(f32, vld1q_f32, vst1q_f32);
    operations! {
        fn splat(value: f32) -> Self = vdupq_n_f32(value);
        fn add(a: Self, b: Self) -> Self = vaddq_f32(a, b);
        fn sub(a: Self, b: Self) -> Self = vsubq_f32(a, b);
        fn mul(a: Self, b: Self) -> Self = vmulq_f32(a, b);
        fn div(a: Self, b: Self) -> Self = vdivq_f32(a, b);
        fn rough_div(a: Self, b: Self) -> Self = vdivq_f32(a, b);
        fn mul_add(a: Self, b: Self, c: Self) -> Self = vfmaq_f32(c, a, b);
        fn max(a: Self, b: Self) -> Self = vmaxq_f32(a, b);
        fn min(a: Self, b: Self) -> Self = vminq_f32(a, b);
        fn abs(a: Self) -> Self = vabsq_f32(a);
        fn round(a: Self) -> Self = vrndnq_f32(a);
        fn times_power_of_two(a: Self, n: Self) -> Self = {
            let biased = vreinterpretq_u32_f32(vaddq_f32(n, vdupq_n_f32(EXPONENT_SHIFTER_F32)));
            vmulq_f32(a, vreinterpretq_f32_u32(vshlq_n_u32::<23>(biased)))
        };
        fn tag(a: Self, keep: Self, tag: Self) -> Self =
            vbslq_f32(vreinterpretq_u32_f32(keep), a, tag);
        fn add_bits(a: Self, b: Self) -> Self =
            vreinterpretq_f32_u32(vaddq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)));
        fn and(a: Self, b: Self) -> Self =
            vreinterpretq_f32_u32(vandq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)));
        fn or(a: Self, b: Self) -> Self =
            vreinterpretq_f32_u32(vorrq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)));
        fn xor(a: Self, b: Self) -> Self =
            vreinterpretq_f32_u32(veorq_u32(vreinterpretq_u32_f32(a), vreinterpretq_u32_f32(b)));
        fn top_bit(a: Self) -> Self =
            vreinterpretq_f32_u32(vshrq_n_u32::<31>(vreinterpretq_u32_f32(a)));
        fn drop_byte(a: Self) -> Self =
            vreinterpretq_f32_u32(vshrq_n_u32::<8>(vreinterpretq_u32_f32(a)));
        fn largest(a: Self) -> f32 = vmaxvq_f32(a);
        fn interleave(a: Self, b: Self) -> [Self; 2] = [vzip1q_f32(a, b), vzip2q_f32(a, b)];
    }
}

impl Vector<f64> for float64x2_t {
    memory!(f64, vld1q_f64, vst1q_f64);
    operations! {
        fn splat(value: f64) -> Self = vdupq_n_f64(value);
        fn add(a: Self, b: Self) -> Self = vaddq_f64(a, b);
        fn sub(a: Self, b: Self) -> Self = vsubq_f64(a, b);
        fn mul(a: Self, b: Self) -> Self = vmulq_f64(a, b);
        fn div(a: Self, b: Self) -> Self = vdivq_f64(a, b);
        fn rough_div(a: Self, b: Self) -> Self = vdivq_f64(a, b);
        fn mul_add(a: Self, b: Self, c: Self) -> Self = vfmaq_f64(c, a, b);
        fn max(a: Self, b: Self) -> Self = vmaxq_f64(a, b);
        fn min(a: Self, b: Self) -> Self = vminq_f64(a, b);
        fn abs(a: Self) -> Self = vabsq_f64(a);
        fn round(a: Self) -> Self = vrndnq_f64(a);
        fn times_power_of_two(a: Self, n: Self) -> Self = {
            let biased = vreinterpretq_u64_f64(vaddq_f64(n, vdupq_n_f64(EXPONENT_SHIFTER_F64)));
            vmulq_f64(a, vreinterpretq_f64_u64(vshlq_n_u64::<52>(biased)))
        };
        fn tag(a: Self, keep: Self, tag: Self) -> Self =
            vbslq_f64(vreinterpretq_u64_f64(keep), a, tag);
        fn add_bits(a: Self, b: Self) -> Self =
            vreinterpretq_f64_u64(vaddq_u64(vreinterpretq_u64_f64(a), vreinterpretq_u64_f64(b)));
        fn and(a: Self, b: Self) -> Self =
            vreinterpretq_f64_u64(vandq_u64(vreinterpretq_u64_f64(a), vreinterpretq_u64_f64(b)));
        fn or(a: Self, b: Self) -> Self =
            vreinterpretq_f64_u64(vorrq_u64(vreinterpretq_u64_f64(a), vreinterpretq_u64_f64(b)));
        fn xor(a: Self, b: Self) -> Self =
            vreinterpretq_f64_u64(veorq_u64(vreinterpretq_u64_f64(a), vreinterpretq_u64_f64(b)));
        fn top_bit(a: Self) -> Self =
            vreinterpretq_f64_u64(vshrq_n_u64::<63>(vreinterpretq_u64_f64(a)));
        fn drop_byte(a: Self) -> Self =
            vreinterpretq_f64_u64(vshrq_n_u64::<8>(vreinterpretq_u64_f64(a)));
        fn largest(a: Self) -> f64 = vmaxvq_f64(a);
        fn interleave(a: Self, b: Self) -> [Self; 2] = [vzip1q_f64(a, b), vzip2q_f64(a, b)];
    }
}
