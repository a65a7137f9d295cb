//! Integer tiles against plain sums, at every level that has them.

use mercer_simd::{DenseSources, IntegerTile, Level, Packing, Panels};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn inner_product(packing: Packing, source: &[f32], target: &[f32]) -> i32 {
    let of_words = |(x, y): (&f32, &f32)| {
        let (x, y) = (x.to_bits(), y.to_bits());
        let pair = |shift: u32| i64::from((x >> shift) as i16) * i64::from((y >> shift) as i16);
        let byte = |shift: u32| i64::from((x >> shift) as u8) * i64::from((y >> shift) as i8);
        if packing == Packing::Pairs {
            pair(0) + pair(16)
        } else {
            [0, 8, 16, 24].map(byte).iter().sum()
        }
    };
    source.iter().zip(target).map(of_words).sum::<i64>() as i32
}

#[test]
fn products_are_exact_at_every_size() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let packings = |level: Level| [Packing::Pairs, Packing::Bytes].map(|packing| (level, packing));
    let offered = Level::available().into_iter().flat_map(packings);
    for (level, packing) in offered.filter(|(level, packing)| level.multiplies(*packing)) {
        for targets in 1..=150usize {
            let (sources, depth, doubles) = (1 + targets % 15, 1 + targets % 37, targets % 2 == 0);
            let mut words =
                |count| Vec::from_iter((0..count).map(|_| f32::from_bits(random.random())));
            let (left, right) = (words(sources * depth), words(targets * depth));
            let mut panels = Panels::zeros(targets, depth);
            for (panel, rows) in right.chunks(16 * depth).enumerate() {
                panels.set_panel(panel, rows.chunks(depth), level);
            }
            let lanes = panels.lanes();
            let (terms, rows) = (Vec::from_iter(0..160), Vec::from_iter(0..sources as u32));
            let tile = IntegerTile {
                packing,
                sources: DenseSources { values: &left, rows: &rows },
                panels: &panels,
                source_terms: &terms,
                target_terms: &terms,
                target_offsets: &vec![0.0; lanes],
                doubles,
                scale: 0.5,
            };
            let mut out = vec![0.0; sources * lanes];
            level.integer_tile(tile, &mut out);
            for (i, source) in left.chunks(depth).enumerate() {
                for (j, target) in right.chunks(depth).enumerate() {
                    let product = inner_product(packing, source, target);
                    let product = product.wrapping_mul(1 + i32::from(doubles));
                    let want = ((i + j) as i32).wrapping_sub(product) as f32 / 2.0;
                    assert_eq!(out[i * lanes + j], want, "{level}, {packing:?}");
                }
            }
        }
    }
}
