//! Numbers to and from text, with nothing lost.

use std::fmt::{self, Display, LowerExp};

/// Displays the fewest digits that read back as the same number, with an exponent at the extremes.
#[derive(Clone, Copy, Debug)]
pub struct Shortest(pub f64);

impl Display for Shortest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0.0 || (1e-5..1e16).contains(&self.0.abs()) {
            Display::fmt(&self.0, formatter)
        } else {
            LowerExp::fmt(&self.0, formatter)
        }
    }
}

pub(crate) fn spell(number: f64) -> String {
    Shortest(number).to_string()
}

/// The finite number that the text starts with, and its length. Most in a data file are short decimals,
/// which are read here with no branch on their sign or on the length of their fraction.
#[inline]
pub(crate) fn leading_number(text: &[u8]) -> Option<(f64, usize)> {
    let any =
        || fast_float2::parse_partial::<f64, _>(text).ok().filter(|(value, _)| value.is_finite());
    short_decimal(text).or_else(any)
}

/// Up to seven digits on each side of the point. They and the power of ten are exact in `f64`, so
/// their quotient is correctly rounded.
#[inline(always)]
fn short_decimal(text: &[u8]) -> Option<(f64, usize)> {
    const POWERS: [u32; 8] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000];
    let text: &[u8; 24] = text.first_chunk()?;
    let sign = usize::from(text[0] == b'-');
    let (mut digits, mut end, mut power) = (0, sign, 1);
    while text[end].is_ascii_digit() && end < sign + 7 {
        (digits, end) = (10 * digits + i64::from(text[end] - b'0'), end + 1);
    }
    if end == sign {
        return None;
    } else if text[end] == b'.' {
        let (fraction, count) = leading_digits(*text[end + 1..].first_chunk()?);
        power = *POWERS.get(count)?;
        (digits, end) = (digits * i64::from(power) + fraction, end + 1 + count);
    }
    let size = digits as f64 / f64::from(power);
    let goes_on = matches!(text[end], b'0'..=b'9' | b'e' | b'E');
    (!goes_on).then(|| (f64::from_bits(size.to_bits() | (sign as u64) << 63), end))
}

/// The value and the count of the digits that eight bytes start with, worked out in one word.
#[inline(always)]
fn leading_digits(bytes: [u8; 8]) -> (i64, usize) {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    let values = u64::from_le_bytes(bytes) ^ (EACH * u64::from(b'0'));
    let above_nine = (values.wrapping_add(EACH * (0x80 - 10)) | values) & (EACH * 0x80);
    let count = above_nine.trailing_zeros() / 8;
    let ones = values.unbounded_shl(64 - 8 * count);
    let twos = (10 * ones + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (100 * twos + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    (i64::from((10_000 * fours + (fours >> 32)) as u32), count as usize)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn a_leading_number_is_the_longest_that_the_standard_library_reads() {
        let (mut random, mut short) = (ChaCha8Rng::seed_from_u64(0), 0);
        let letters = b"0123456789012345678900099..-e,/:\xb9";
        for _ in 0..50_000 {
            let mut text = [0; 26].map(|_| letters[random.random_range(0..letters.len())]);
            text[0] = if random.random_ratio(1, 3) { b'-' } else { text[0] };
            let number = |len| Some((str::from_utf8(&text[..len]).ok()?.parse().ok()?, len));
            let bits = |(value, len): (f64, usize)| (value.to_bits(), len);
            let expected =
                (1..=text.len()).rev().find_map(number).filter(|it: &(f64, _)| it.0.is_finite());
            assert_eq!(leading_number(&text).map(bits), expected.map(bits), "{text:?}");
            short += usize::from(short_decimal(&text).is_some());
        }
        assert!(short > 10_000);
    }
}
