//! Random changes to bytes and text.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

const NUMBERS: &str = "0 1 2 -1 -0 0.5 65 1000 2001 100000 16000000 2147483647 2147483648 \
    4294967295 4294967296 18446744073709551615 1e-320 1e-200 1e38 1e154 1e308 -1e308 1e999 nan inf";
const BYTES: &[u8] = b"\0\t\n\r \"#'()+,-.:;=?[]^e|\x7f\x80\xc3\xfe\xff";

pub fn pick<'a, T>(rng: &mut ChaCha8Rng, choices: &'a [T]) -> &'a T {
    &choices[rng.random_range(0..choices.len())]
}

/// One of the seeds with a few changes, which may insert the `words` or part of another seed.
pub fn mutated(rng: &mut ChaCha8Rng, seeds: &[impl AsRef<[u8]>], words: &[&str]) -> Vec<u8> {
    let mut bytes = pick(rng, seeds).as_ref().to_vec();
    for _ in 0..*pick(rng, &[1, 1, 1, 2, 3, 6]) {
        let start = rng.random_range(0..=bytes.len());
        let end = bytes.len().min(start + *pick(rng, &[1, 1, 2, 4, 16, 64]));
        let (range, new) = match rng.random_range(0..12) {
            0 => (start..end, Vec::new()),
            1 => (start..end, (start..end).map(|_| rng.random()).collect()),
            2 => (start..start, vec![*pick(rng, BYTES)]),
            3 => (start..end, bytes[start..end].repeat(*pick(rng, &[2, 3, 70, 300]))),
            4 => {
                let other = pick(rng, seeds).as_ref();
                let from = rng.random_range(0..=other.len());
                (start..bytes.len(), other[from..].to_vec())
            }
            5 | 6 => (start..start, pick(rng, words).as_bytes().to_vec()),
            _ => {
                let is_digit = |at: &usize| bytes[*at].is_ascii_digit() || bytes[*at] == b'.';
                let first = (start..bytes.len()).find(is_digit).unwrap_or(start);
                let count = (first..bytes.len()).take_while(is_digit).count();
                let numbers: Vec<&str> = NUMBERS.split(' ').collect();
                (first..first + count, pick(rng, &numbers).as_bytes().to_vec())
            }
        };
        bytes.splice(range, new);
    }
    bytes
}

/// For a binary format, whose offsets must stay right: some bytes are overwritten in place.
pub fn overwritten(rng: &mut ChaCha8Rng, seeds: &[Vec<u8>]) -> Vec<u8> {
    let mut bytes = pick(rng, seeds).clone();
    for _ in 0..rng.random_range(1..3) {
        let random = [rng.random()];
        let runs: [&[u8]; 5] =
            [&random, &random, &[0], b"\xfe\xff\xff\xff\x07", b"\xfc\xff\xff\xff\x7f"];
        let start = rng.random_range(0..bytes.len());
        bytes[start..].iter_mut().zip(*pick(rng, &runs)).for_each(|(old, &new)| *old = new);
    }
    bytes
}
