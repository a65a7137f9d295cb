//! Every routine, at every level that this CPU has and every tail size, against plain `f64`.

use mercer_simd::{
    DenseSources, DenseTerm, Finish, FlagSources, Flags, Float, Level, Output, Panels, Scanner,
    SparseSources, SparseTerm,
};

/// Well-spread numbers in (0, 1) that both precisions hold exactly.
fn numbers<T: Float>(count: usize, seed: usize) -> Vec<T> {
    let hash = |i: usize| ((i + 7919 * seed + 1) as u64).pow(2).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (0..count).map(|i| T::of(((hash(i) >> 44) as f64 + 0.5) / f64::from(1 << 20))).collect()
}

#[track_caller]
fn assert_close<T: Float>(got: f64, want: f64, scale: f64, level: Level) {
    assert!((got - want).abs() <= T::ROUNDING * scale, "{level}: {got} is not {want}");
}

macro_rules! in_both_precisions {
    ($($check:ident),*) => {$(
        mod $check {
            #[test]
            fn single() {
                super::Level::available().into_iter().for_each(super::$check::<f32>);
            }
            #[test]
            fn double() {
                super::Level::available().into_iter().for_each(super::$check::<f64>);
            }
        }
    )*};
}

in_both_precisions!(tiles, exponentials, weighted_sums, scans);

fn tiles<T: Float>(level: Level) {
    let shapes =
        (0..=145).chain([256, 340]).map(|targets| (targets, 1 + targets % 14, targets % 5));
    for (targets, sources, depth) in
        shapes.chain((0..=33).chain([64, 130]).map(|size| (81, size, size)))
    {
        check_tile::<T>(level, targets, sources, depth);
    }
}

fn check_tile<T: Float>(level: Level, targets: usize, sources: usize, depth: usize) {
    let thin = |v: T| if v.widen() < 0.3 { T::ZERO } else { v };
    let left: Vec<T> = numbers(sources * depth, 1).into_iter().map(thin).collect();
    let right: Vec<T> = numbers(targets * depth, 2).into_iter().map(thin).collect();
    let mut panels = Panels::zeros(targets, depth);
    for (panel, first) in (0..targets).step_by(T::PANEL).enumerate() {
        panels.set_panel(
            panel,
            (first..targets.min(first + T::PANEL)).map(|row| &right[row * depth..]),
            level,
        );
    }
    let lanes = panels.lanes();
    let (source_offsets, target_offsets) = (&numbers(sources, 3), &numbers(lanes, 4));
    let finish = Finish { scale: T::of(-0.5), source_offsets, target_offsets };
    let rows: &Vec<u32> = &(0..sources as u32).rev().collect();
    let mut out = vec![T::ZERO; sources * lanes];
    let check = |out: &[T], term: &dyn Fn(f64, f64) -> f64| {
        for (at, source) in rows.iter().map(|&row| row as usize).enumerate() {
            for target in 0..targets {
                let pairs = left[source * depth..].iter().zip(&right[target * depth..]).take(depth);
                let sum: f64 = pairs.map(|(x, y)| term(x.widen(), y.widen())).sum();
                let want =
                    source_offsets[source].widen() + target_offsets[target].widen() - sum / 2.0;
                let scale = 8.0 + (depth * depth) as f64;
                assert_close::<T>(out[at * lanes + target].widen(), want, scale, level);
            }
        }
    };
    let check_outputs = |tile: &dyn Fn(Output<'_, T>), term: &dyn Fn(f64, f64) -> f64| {
        let (mut out, weights) = (vec![T::ZERO; sources * lanes], &numbers::<T>(sources, 5));
        tile(Output::Values(&mut out));
        check(&out, term);
        let (mut fused, mut apart) = (vec![1.0; lanes], vec![1.0; lanes]);
        tile(Output::Decayed { weights, totals: &mut fused });
        level.decay(&mut out);
        level.add_weighted(weights.iter().copied().zip(out.chunks(lanes.max(1))), &mut apart);
        assert_eq!(fused, apart, "{level}");
    };
    let over_sum = |top: f64, x: f64, y: f64| if x + y > 0.0 { top / (x + y) } else { 0.0 };

    let dense: [(_, &dyn Fn(f64, f64) -> f64); 5] = [
        (DenseTerm::Product, &|x, y| x * y),
        (DenseTerm::SquaredDifference, &|x, y| (x - y).powi(2)),
        (DenseTerm::AbsoluteDifference, &|x, y| (x - y).abs()),
        (DenseTerm::Minimum, &|x, y| x.min(y)),
        (DenseTerm::ChiSquared, &|x, y| over_sum((x - y).powi(2), x, y)),
    ];
    for (term, formula) in dense {
        let sources = DenseSources { values: &left, rows };
        check_outputs(&|output| level.dense_tile(term, sources, &panels, finish, output), formula);
    }

    let (mut starts, mut entries) = (vec![0], Vec::new());
    for row in 0..sources {
        let values = left[row * depth..][..depth].iter().copied();
        entries.extend((0..).zip(values).filter(|(_, value)| *value != T::ZERO));
        starts.push(entries.len());
    }
    let (features, values): (Vec<u32>, Vec<T>) = entries.into_iter().unzip();
    let sparse: [(_, &dyn Fn(f64, f64) -> f64); 4] = [
        (SparseTerm::Product, &|x, y| x * y),
        (SparseTerm::AbsoluteOverlap, &|x, y| -2.0 * x.min(y)),
        (SparseTerm::Minimum, &|x, y| x.min(y)),
        (SparseTerm::Harmonic, &|x, y| over_sum(x * y, x, y)),
    ];
    for (term, formula) in sparse {
        let sources = SparseSources { starts: &starts, features: &features, values: &values, rows };
        level.sparse_tile(term, sources, &panels, finish, &mut out);
        check(&out, formula);
    }

    let mut flags = Flags::none(targets, depth);
    (0..right.len())
        .filter(|&at| right[at] != T::ZERO)
        .for_each(|at| flags.set(at / depth, &[(at % depth) as u32]));
    let sources = FlagSources { starts: &starts, features: &features, rows };
    let tile = |output: Output<'_, T>| level.flag_tile(sources, &flags, finish, output);
    check_outputs(&tile, &|x, y| f64::from(x * y != 0.0));
}

fn exponentials<T: Float>(level: Level) {
    let check = |map: &dyn Fn(&mut [T]), exact: fn(f64) -> f64, low: f64, high: f64, slack: f64| {
        let spread = numbers::<f64>(4096, 5).into_iter().map(|u| T::of(low + u * (high - low)));
        let inputs: Vec<T> = spread.collect();
        let mut outputs = inputs.clone();
        map(&mut outputs);
        for (x, y) in inputs.into_iter().zip(outputs) {
            assert_close::<T>(y.widen(), exact(x.widen()), slack * exact(x.widen()).abs(), level);
        }
    };
    check(&|values| level.decay(values), f64::exp2, -79.0, 0.0, 6.0);
    check(&|values| level.exp(values), f64::exp, -60.0, 60.0, 150.0);
    check(&|values| level.tanh(values), f64::tanh, -30.0, 30.0, 24.0);
    check(&|values| level.tanh(values), f64::tanh, -1e-3, 1e-3, 24.0);

    let at = |map: &dyn Fn(&mut [T]), x: f64| {
        let mut values = vec![T::of(x); T::PANEL];
        map(&mut values);
        values[0].widen()
    };
    assert_eq!(at(&|values| level.decay(values), 0.0), 1.0);
    let floor = if T::SINGLE { 2f64.powi(-80) } else { 0.0 };
    assert_eq!(at(&|values| level.decay(values), f64::NEG_INFINITY), floor);
    assert!(at(&|values| level.decay(values), f64::NAN).is_nan());
    assert_eq!(at(&|values| level.exp(values), 1e4), f64::INFINITY);
    assert_eq!(at(&|values| level.tanh(values), -1e30), -1.0);
}

fn weighted_sums<T: Float>(level: Level) {
    for (panels, count) in (0..=20).map(|panels| (panels, panels % 7)) {
        let lanes = panels * T::PANEL;
        let (values, weights) = (numbers::<T>(count * lanes, 6), numbers::<T>(count, 7));
        let rows = (0..count).map(|row| (weights[row], &values[row * lanes..][..lanes]));
        let mut totals = vec![1.0; lanes];
        level.add_weighted(rows.clone(), &mut totals);
        for (lane, total) in totals.into_iter().enumerate() {
            let sum: f64 =
                rows.clone().map(|(weight, row)| weight.widen() * row[lane].widen()).sum();
            assert_close::<T>(total, 1.0 + sum, 32.0, level);
        }
    }
    let (values, weights) = (numbers::<T>(48 * 32, 6), numbers::<T>(32, 7));
    let (rows, mut sums) = (values.as_chunks::<32>().0, [T::ONE; 48]);
    level.inner_products(rows, &weights.as_chunks().0[0], &mut sums);
    for (row, sum) in rows.iter().zip(sums) {
        let exact: f64 = row.iter().zip(&weights).map(|(x, w)| x.widen() * w.widen()).sum();
        assert_close::<T>(sum.widen(), exact, 128.0, level);
    }
}

fn scans<T: Float>(level: Level) {
    for len in (2..=12).map(|panels| panels * T::PANEL) {
        let scanner = Scanner::<T>::new(level, len);
        let range = T::PANEL..len;
        let penalty = |i| if i % 3 == 0 { Scanner::barred() } else { Scanner::allowed() };
        let penalties: Vec<T> = (0..len).map(penalty).collect();
        let open = || range.clone().filter(|i| i % 3 != 0);
        let (before, raised, lowered) = (numbers::<T>(len, 8), numbers(len, 9), numbers(len, 10));

        let mut slopes = before.clone();
        let change = (T::of(0.25), &raised[..], &lowered[..]);
        let top = scanner.step(range.clone(), &mut slopes, change, &penalties);
        assert_eq!(slopes[..T::PANEL], before[..T::PANEL]);
        for i in range.clone() {
            let want = before[i].widen() + (lowered[i].widen() - raised[i].widen()) / 4.0;
            assert_close::<T>(slopes[i].widen(), want, 2.0, level);
        }
        assert!(
            !top.is_multiple_of(3)
                && open().all(|i| slopes[i].widen() <= slopes[top].widen() + 1e-4)
        );

        let diagonal = (&vec![T::ONE; len][..], T::of(1e-6));
        let partner = scanner.partner(range.clone(), &slopes, (top, &raised), diagonal, &penalties);
        let drop = |i: usize| (slopes[top].widen() - slopes[i].widen()).max(0.0);
        let gain = |i: usize| drop(i).powi(2) / (2.0 - 2.0 * raised[i].widen());
        assert!(!partner.position.is_multiple_of(3));
        assert!(open().all(|i| gain(i) <= gain(partner.position) * 1.001));
        assert_close::<T>(partner.gap.widen(), open().map(drop).fold(0.0, f64::max), 2.0, level);
    }
}
