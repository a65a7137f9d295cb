//! Feature maps: exact distributions, independence of chunks and threads, and the file.

use mercer::internal::default_gamma;
use mercer::{
    Chunk, Error, Examples, FeatureMap, Features, Guarantee, Kernel, Labels, Landmarks, Model,
    Result, Runtime, Source, Svm,
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn kernel(expression: &str) -> Kernel {
    expression.parse().unwrap()
}

fn seeded(seed: u64) -> Runtime {
    Runtime::default().seed(seed)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Two-sided, at 4.5 standard errors.
#[track_caller]
fn assert_mean(draws: impl Iterator<Item = f64>, expected: f64) {
    let draws: Vec<f64> = draws.collect();
    let count = draws.len() as f64;
    let mean = draws.iter().sum::<f64>() / count;
    let error = draws.iter().map(|draw| (draw - mean).powi(2)).sum::<f64>().sqrt() / count;
    assert!((mean - expected).abs() <= 4.5 * error, "{mean} ± {error}, not {expected}");
}

/// Sparse rows, cut into chunks that are each as narrow as they can be.
struct Cut {
    examples: Examples<'static>,
    classes: Vec<i32>,
    weights: Vec<f64>,
    size: usize,
}

impl Cut {
    fn new(size: usize) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut value = |_| random.random_range(-1f64..1.0).max(0.0);
        let examples = Examples::dense(Vec::from_iter((0..3000 * 4).map(&mut value)), 4).unwrap();
        let classes = (0..3000).map(|row| if row % 1000 == 999 { 2 } else { row % 2 }).collect();
        Self { examples, classes, weights: (0..3000).map(|row| f64::from(row % 3)).collect(), size }
    }
}

impl Source for Cut {
    fn read(&self, visit: &mut dyn FnMut(&Chunk<'_>) -> Result<()>) -> Result<()> {
        for start in (0..self.examples.len()).step_by(self.size) {
            let rows = start..self.examples.len().min(start + self.size);
            let (mut starts, mut entries) = (vec![0], (Vec::new(), Vec::new()));
            for row in rows.clone() {
                entries.extend(self.examples.entries(row).unwrap());
                starts.push(entries.0.len());
            }
            let width = entries.0.iter().max().map_or(0, |&last: &u32| last as usize + 1);
            let examples = Examples::sparse(starts, entries.0, entries.1, width)?;
            let labels = Labels::classes(self.classes[rows.clone()].iter().copied())?;
            visit(&Chunk::new(start, &examples).labelled(&labels.weighted(&self.weights[rows])?)?)?;
        }
        Ok(())
    }
}

#[test]
fn chunks_and_threads_change_nothing() {
    use Landmarks::*;
    let whole = Cut::new(3000);
    let gamma = default_gamma(&whole.examples, Some(&whole.weights)).unwrap();
    for landmarks in [Uniform(400), WithReplacement(30), PerClass(30), Pivoted(90)] {
        let features = Features::span(kernel("rbf"), landmarks);
        let map = features.fit(&whole, &seeded(5).threads(1)).unwrap();
        for size in [1, 7, 1024] {
            let other = features.fit(&Cut::new(size), &seeded(5).threads(3)).unwrap();
            assert!(other.to_bytes() == map.to_bytes(), "{features:?} in chunks of {size}");
        }
        let [one, three] = [1, 3].map(|n| map.transform(&whole.examples, &seeded(0).threads(n)));
        assert!(one.unwrap() == three.unwrap());
        assert!(map.landmark_rows().iter().all(|&row| whole.weights[row] > 0.0));
        let found: f64 = map.kernel().to_string()[10..].trim_end_matches(')').parse().unwrap();
        assert!((found / gamma - 1.0).abs() < 1e-13);
    }
}

#[test]
fn classes_share_the_landmarks_as_far_as_their_rows_go() {
    let rows = Cut::new(100);
    let map = Features::raw(kernel("rbf"), Landmarks::PerClass(30)).fit(&rows, &seeded(0)).unwrap();
    let count =
        |class| map.landmark_rows().iter().filter(|&&row| rows.classes[row] == class).count();
    assert_eq!([0, 1, 2].map(count), [14, 14, 2]);
}

#[test]
fn a_bad_row_has_its_number_in_the_source() {
    let mut values = vec![1.0; 3000];
    values[2345] = -1.0;
    let rows = Cut { examples: Examples::dense(values, 1).unwrap(), ..Cut::new(100) };
    let outcome = Features::raw(kernel("chi2"), Landmarks::Uniform(3)).fit(&rows, &seeded(0));
    assert!(matches!(outcome, Err(Error::Row { row: 2345, .. })));
}

#[test]
fn the_mass_outside_the_span() {
    let identity = Vec::from_iter((0..256).map(|at| f64::from(at % 17 == 0)));
    let points = Examples::dense(identity, 16).unwrap();
    let features = Features::span(kernel("linear"), Landmarks::WithReplacement(32));
    let outside = (0..2000).map(|seed| {
        let images = features.fit(&points, &seeded(seed)).unwrap().transform(&points, &seeded(0));
        1.0 - images.map(|images| dot(&images, &images)).unwrap() / 16.0
    });
    assert_mean(outside, (15f64 / 16.0).powi(32));
}

#[test]
fn draws_have_their_exact_chances() {
    let points = Examples::dense(vec![1.0, 0.0, 1.0, 1.0, 0.0, 2.0], 2).unwrap();
    let labels = Labels::none(3).weighted([1.0, 2.0, 5.0]).unwrap();
    // Pivoting starts with a row in proportion to (1, 2, 4). The residuals are then (0, 1, 4),
    // (½, 0, 2) or (1, 1, 0).
    for (landmarks, rows, chance) in [
        (Landmarks::Pivoted(2), [0, 1], 1.0 / 7.0 * 0.2 + 2.0 / 7.0 * 0.2),
        (Landmarks::Pivoted(2), [0, 2], 1.0 / 7.0 * 0.8 + 4.0 / 7.0 * 0.5),
        (Landmarks::Uniform(2), [0, 2], 1.0 / 8.0 * 5.0 / 7.0 + 5.0 / 8.0 / 3.0),
        (Landmarks::WithReplacement(2), [1, 1], 1.0 / 16.0),
    ] {
        let features = Features::raw(kernel("linear"), landmarks);
        let drawn = (0..4000).map(|seed| features.fit(&(&points, &labels), &seeded(seed)).unwrap());
        assert_mean(drawn.map(|map| f64::from(map.landmark_rows() == rows)), chance);
    }
}

#[test]
fn pivoting_stops_at_the_rank() {
    let rows = Cut::new(3000).examples;
    let features = Features::span(kernel("(linear + 1)^3"), Landmarks::Pivoted(100));
    let map = features.fit(&rows, &seeded(0)).unwrap();
    assert_eq!(map.columns(), 35);
    for (row, image) in map.transform(&rows, &seeded(0)).unwrap().chunks(35).enumerate() {
        let square: f64 = rows.entries(row).unwrap().iter().map(|entry| entry.1 * entry.1).sum();
        assert!((dot(image, image) - (square + 1.0).powi(3)).abs() < 1e-8);
    }
}

#[test]
fn a_gaussian_projection_flips_signs_as_often_as_it_should() {
    let pair = Examples::dense(vec![1.0, 0.0, 0.3, 0.91f64.sqrt()], 2).unwrap();
    let product = |seed| {
        let map = Features::projection(10).fit(&pair, &seeded(seed)).unwrap();
        map.transform(&pair, &seeded(0)).map(|images| dot(&images[..10], &images[10..])).unwrap()
    };
    let products: Vec<f64> = (0..20_000).map(product).collect();
    assert_mean(products.iter().map(|&product| f64::from(product < 0.0)), 0.17172);
    assert_mean(products.iter().map(|product| (product - 0.3).powi(2)), 0.109);
}

#[test]
fn sizes_follow_the_bounds() {
    let guarantee = Guarantee::new(0.5, 0.1, 0.05).unwrap();
    // 160 (4 + ln 40) = 1230.2, and ln 3200 / (1/324 − 1/4374) = 2824.2
    assert_eq!(guarantee.projected(), (1231, 2825));
    let (landmarks, dimensions) = guarantee.projected_separable();
    let each_row = 0.025 / (dimensions as f64 / 0.1).ceil();
    assert_eq!(Guarantee::new(0.5, each_row, 0.025).unwrap().projected(), (landmarks, dimensions));
    assert!(Guarantee::new(1e-300, 1e-300, 1e-300).unwrap().projected_separable().0 > 1 << 60);
    assert!(Guarantee::new(f64::NAN, 0.1, 0.1).is_err() && Guarantee::new(0.5, 1.0, 0.1).is_err());
}

/// The span of the landmarks 0 and 1 under exp(−(x − y)²).
#[test]
fn a_map_of_format_version_1_stays_readable() {
    let map = FeatureMap::from_bytes(include_bytes!("../fixtures/version-1/span.map")).unwrap();
    let image = map.transform(&Examples::dense(vec![0.5], 1).unwrap(), &seeded(0)).unwrap();
    let expected = 2.0 * (-0.5f64).exp() / (1.0 + (-1f64).exp());
    assert!((dot(&image, &image) - expected).abs() < 1e-14);
}

#[test]
fn each_loader_names_the_other_kind_and_refuses_damage() {
    let rows = Examples::dense(vec![0.0, 1.0], 1).unwrap();
    let model = Svm::classifier(1.0).fit(&rows, &Labels::classes([0, 1]).unwrap(), &seeded(0));
    let error = FeatureMap::from_bytes(&model.unwrap().to_bytes()).unwrap_err();
    assert!(error.to_string().contains("a model, not a feature map"));
    let bytes = Features::projection(2).fit(&rows, &seeded(0)).unwrap().to_bytes();
    assert!(Model::from_bytes(&bytes).unwrap_err().to_string().contains("a feature map, not"));
    assert!((0..bytes.len()).all(|len| FeatureMap::from_bytes(&bytes[..len]).is_err()));
}
