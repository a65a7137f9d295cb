//! The routines behind feature maps, at every level that this CPU has.

use mercer_simd::{LeftFactor, Level, RightFactor};

#[test]
fn products_of_whole_numbers_are_exact() {
    for (rows, depth, columns) in [(1, 1, 1), (7, 5, 33), (13, 200, 70), (6, 97, 128)] {
        let left = |row: usize, at: usize| ((row * 7 + at * 3) % 11) as f64 - 5.0;
        let right = |at: usize, column| if at < column { 0.0 } else { left(column, at + 1) };
        let values: Vec<_> =
            (0..depth * columns).map(|i| right(i / columns, i % columns)).collect();
        let mut block = LeftFactor::zeros(rows, depth);
        (0..rows).for_each(|row| block.set(row, 0, (0..depth).map(|at| left(row, at))));
        for level in Level::available() {
            let mut out = vec![f64::NAN; rows * columns];
            level.product(&block, &RightFactor::new(&values, columns), &mut out);
            for (i, &found) in out.iter().enumerate() {
                let terms = (0..depth).map(|at| left(i / columns, at) * right(at, i % columns));
                assert_eq!(found, terms.sum::<f64>(), "{level}");
            }
        }
    }
}

#[test]
fn the_cosine_is_as_accurate_as_its_argument() {
    let angles: Vec<f64> = (-4000..4000).map(|step| (f64::from(step) / 300.0).sinh()).collect();
    for level in Level::available() {
        let mut values = angles.clone();
        level.cos(&mut values);
        for (value, angle) in values.iter().zip(&angles) {
            let allowed = 2.0 * f64::EPSILON * (1.0 + angle.abs());
            assert!((value - angle.cos()).abs() <= allowed, "{level} at {angle}");
        }
    }
}
