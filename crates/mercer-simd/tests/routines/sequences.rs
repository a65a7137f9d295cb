//! The routines on sequences and bits, at every level, against plain tables.

use mercer_simd::{Band, BitRows, Curves, Gaps, Level, Pace, Patterns, Scoring, Subjects, Texts};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn strings(random: &mut ChaCha8Rng, count: usize, longest: usize) -> Vec<Vec<u32>> {
    let mut string = |_| {
        let length = random.random_range(0..=longest);
        (0..length).map(|_| random.random_range(0..4)).collect()
    };
    (0..count).map(&mut string).collect()
}

fn unhurried() -> Pace<'static> {
    Pace::new(&|| true)
}

fn slices<T>(all: &[Vec<T>]) -> Vec<&[T]> {
    all.iter().map(Vec::as_slice).collect()
}

fn levenshtein(a: &[u32], b: &[u32]) -> usize {
    let mut row: Vec<usize> = (0..=b.len()).collect();
    for (i, x) in a.iter().enumerate() {
        let mut next = vec![i + 1];
        for (j, y) in b.iter().enumerate() {
            next.push((row[j] + usize::from(x != y)).min(row[j + 1] + 1).min(next[j] + 1));
        }
        row = next;
    }
    row[b.len()]
}

#[test]
fn edit_distances_are_exact_across_words_and_blocks() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for longest in [0, 1, 31, 33, 64, 97, 128, 130, 200, 300] {
        let (patterns, mut texts) =
            (strings(&mut random, 15, longest), strings(&mut random, 9, 150));
        texts.extend_from_slice(&patterns[..2]);
        let packed = Patterns::new(&slices(&patterns), 4);
        for level in Level::available() {
            let (mut batched, mut lines) = (Texts::new(&slices(&texts)), [[f64::NAN; 16]; 11]);
            level.edit_distances(&mut batched, &packed, &mut unhurried(), |text, line| {
                lines[text] = *line;
            });
            for (text, line) in texts.iter().zip(lines) {
                for (pattern, found) in patterns.iter().zip(line) {
                    let longer = pattern.len().max(text.len()).max(1) as f64;
                    assert_eq!(found, levenshtein(text, pattern) as f64 / longer, "{level}");
                }
            }
        }
    }
}

fn warping(a: &[f64], b: &[f64], channels: usize, band: Band) -> f64 {
    let [a, b] = [a, b].map(|values| Vec::from_iter(values.chunks(channels)));
    let mut table = vec![vec![f64::INFINITY; b.len() + 1]; a.len() + 1];
    table[0][0] = 0.0;
    for i in 0..a.len() {
        for j in i.saturating_sub(band.behind)..b.len().min(i + band.ahead + 1) {
            let least = table[i][j].min(table[i][j + 1]).min(table[i + 1][j]);
            table[i + 1][j + 1] =
                least + a[i].iter().zip(b[j]).map(|(x, y)| (x - y).powi(2)).sum::<f64>();
        }
    }
    table[a.len()][b.len()]
}

#[test]
fn warping_is_exact_with_and_without_bands() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for (longest, channels) in [0, 2, 5, 9, 40].into_iter().flat_map(|n| [1, 2, 5].map(|c| (n, c)))
    {
        let step =
            |letter: u32| (0..channels as u32).map(move |at| f64::from(letter * (at + 1) % 7));
        let whole = |string: Vec<u32>| string.into_iter().chain([1]).flat_map(step).collect();
        let all: Vec<Vec<f64>> = strings(&mut random, 12, longest).into_iter().map(whole).collect();
        let (curves, series) = all.split_at(7);
        for (level, radius) in
            Level::available().into_iter().flat_map(|l| [0, 3, 99].map(|r| (l, r)))
        {
            let mut packed = Curves::new(&slices(curves), channels);
            for series in series {
                let band = |curve: &Vec<f64>| Band {
                    behind: radius + series.len().saturating_sub(curve.len()) / channels,
                    ahead: radius + curve.len().saturating_sub(series.len()) / channels,
                };
                let bands: Vec<Band> = curves.iter().map(band).collect();
                let found = level.warp(
                    series,
                    &mut packed,
                    (radius < 99).then_some(&bands),
                    &mut unhurried(),
                );
                for (curve, found) in curves.iter().zip(found) {
                    assert_eq!(
                        found,
                        warping(series, curve, channels, band(curve)),
                        "{level}, {radius}"
                    );
                }
            }
        }
    }
}

/// Tries every length of gap, so it shares no recurrence with the routine. A gap is a whole run, so
/// it follows a pair of letters or a gap in the other string.
fn alignment(a: &[u32], b: &[u32], score: impl Fn(u32, u32) -> f64, gaps: Gaps) -> f64 {
    #[derive(Clone, Copy, Default)]
    struct Endings {
        pair: f64,
        down: f64,
        across: f64,
    }
    let mut table = vec![vec![Endings::default(); b.len() + 1]; a.len() + 1];
    let cost = |length: usize| gaps.open + (length - 1) as f64 * gaps.extend;
    for i in 1..=a.len() {
        for j in 1..=b.len() {
            let Endings { pair, down, across } = table[i - 1][j - 1];
            let pair = pair.max(down).max(across).max(0.0) + score(a[i - 1], b[j - 1]);
            let (mut down, mut across) = (f64::MIN, f64::MIN);
            for length in 1..=i {
                let before = table[i - length][j];
                down = down.max(before.pair.max(before.across) - cost(length));
            }
            for length in 1..=j {
                let before = table[i][j - length];
                across = across.max(before.pair.max(before.down) - cost(length));
            }
            table[i][j] = Endings { pair, down, across };
        }
    }
    table.iter().flatten().map(|endings| endings.pair).fold(0.0, f64::max)
}

#[test]
fn alignments_are_the_best_in_both_precisions() {
    const SCORES: [i8; 16] = [5, -1, 2, -4, -1, 3, -2, 0, 2, -2, 7, -3, -4, 0, -3, -1];
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let costs =
        [(3.0, 0.5), (1.0, 4.0), (0.0, 2.5), (0.5, 1.0), (2.0, 2.0), (2.0, 0.0), (0.0, 0.0)];
    let scorings = [
        Scoring::Matrix { scores: &SCORES, symbols: 4 },
        Scoring::Equality { same: 2.5, different: -1.0 },
        Scoring::Equality { same: 5.0, different: -40.0 },
    ];
    let shapes = [0, 3, 30].into_iter().flat_map(|longest| scorings.map(|one| (longest, one)));
    for ((longest, scoring), (open, extend)) in shapes.flat_map(|one| costs.map(|two| (one, two))) {
        let gaps = Gaps { open, extend };
        let score = |a: u32, b: u32| match scoring {
            Scoring::Equality { same, different } => [different, same][usize::from(a == b)],
            Scoring::Matrix { .. } => SCORES[(4 * a + b) as usize].into(),
        };
        let (subjects, queries) = (strings(&mut random, 15, longest), strings(&mut random, 4, 30));
        for level in Level::available() {
            let mut single = Subjects::<f32>::new(&slices(&subjects), scoring, gaps);
            let mut double = Subjects::<f64>::new(&slices(&subjects[..7]), scoring, gaps);
            for query in &queries {
                let best: Vec<f64> =
                    subjects.iter().map(|subject| alignment(query, subject, score, gaps)).collect();
                assert_eq!(
                    level.align(query, &mut single, &mut unhurried()).map(f64::from)[..15],
                    best,
                    "{level}"
                );
                assert_eq!(
                    level.align(query, &mut double, &mut unhurried())[..7],
                    best[..7],
                    "{level}"
                );
            }
        }
    }
}

/// Each call would take many seconds if it went on.
#[test]
fn a_refusal_ends_the_longest_comparisons() {
    let (string, series) = (vec![1; 100_000], vec![1.0; 100_000]);
    let (scoring, gaps) =
        (Scoring::Equality { same: 1.0, different: -1.0 }, Gaps { open: 1.0, extend: 1.0 });
    for level in Level::available() {
        let questions = std::cell::Cell::new(0);
        let refuse = || {
            questions.set(questions.get() + 1);
            false
        };
        level.align(
            &string,
            &mut Subjects::<f32>::new(&[&string], scoring, gaps),
            &mut Pace::new(&refuse),
        );
        let (mut texts, patterns) = (Texts::new(&[&string]), Patterns::new(&[&string], 2));
        level.edit_distances(&mut texts, &patterns, &mut Pace::new(&refuse), |_, _| {});
        for channels in [1, 2] {
            level.warp(
                &series,
                &mut Curves::new(&[&series], channels),
                None,
                &mut Pace::new(&refuse),
            );
        }
        assert_eq!(questions.get(), 4, "{level}");
    }
}

#[test]
fn shared_bits_are_counted() {
    let mut random = ChaCha8Rng::seed_from_u64(4);
    let rows: Vec<[u64; 3]> = (0..40).map(|_| random.random()).collect();
    let mut packed = BitRows::zeros(40, 3);
    rows.iter().enumerate().for_each(|(at, row)| packed.set(at, row));
    let has = |row: &[u64; 3], bit: usize| row[bit / 64] >> (bit % 64) & 1 == 1;
    let count = |row| (0..192).filter(|&bit| has(row, bit) && has(&rows[0], bit)).count() as f64;
    for level in Level::available() {
        let mut counts = [0f64; 40];
        level.shared_bits(&rows[0], &packed, &mut counts);
        assert_eq!(counts.to_vec(), rows.iter().map(count).collect::<Vec<_>>(), "{level}");
    }
}
