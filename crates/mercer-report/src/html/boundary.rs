//! A model of two features: its regions, its boundary and margins, and its support vectors.

use mercer::diagnose::Diagnosis;
use mercer::internal::{class_pairs, label_number, select_labels};
use mercer::{Error, Examples, Labels, Model, Result, Runtime, Scaling, Task};

use super::chart::{Axis, Chart, HEIGHT, WIDTH};
use super::{GREY, colour, figure, scattered_rows};

/// The points on each side of the grid that the model is asked about.
const SIDE: usize = 90;
/// The rows that a diagnosis's learner is fitted to.
const MOST_FITTED: usize = 600;
const MOST_DOTS: usize = 2400;
/// The classes that have a boundary, and a place in the key.
const MOST_CLASSES: usize = 16;
/// A regression's lines cut its range into this many.
const BANDS: u32 = 8;

pub struct Dot {
    pub at: (f64, f64),
    pub class: Option<usize>,
    pub is_support: bool,
}

/// A line along which some values on the grid have one level.
struct Contour {
    /// In grid units.
    segments: Vec<[(f64, f64); 2]>,
    is_thick: bool,
}

/// The two features of each row, if there are just two, and both are numbers.
pub fn plane(examples: &Examples<'_>) -> Option<Vec<(f64, f64)>> {
    let vectors =
        examples.vectors().ok().filter(|rows| rows.width() == 2 && examples.width() == 2)?;
    Some((0..vectors.len()).map(|row| (vectors.row(row).get(0), vectors.row(row).get(1))).collect())
}

/// A figure of the learner that a diagnosis suggests, fitted on some of the rows, if they have two
/// features.
pub fn boundary_of(
    diagnosis: &Diagnosis,
    examples: &Examples<'_>,
    labels: &Labels,
    scaling: Scaling,
    runtime: &Runtime,
) -> Result<Option<String>> {
    if examples.width() != 2 || diagnosis.kernel.is_precomputed() {
        return Ok(None);
    }
    let rows = scattered_rows(examples.len(), MOST_FITTED);
    let (sample, labels) = (examples.select(&rows)?, select_labels(labels, &rows));
    let Some(points) = plane(&sample) else { return Ok(None) };
    let model = match diagnosis.next.fit.fit_prepared(scaling, &sample, &labels, runtime) {
        Err(Error::Interrupted) => return Err(Error::Interrupted),
        Err(_) => return Ok(None),
        Ok(model) => model,
    };
    let dot = |(row, at): (usize, (f64, f64))| Dot {
        at,
        class: (!model.classes().is_empty()).then(|| label_number(&labels, row) as usize),
        is_support: model.support().contains(&(row as u32)),
    };
    let dots: Vec<Dot> = points.into_iter().enumerate().map(dot).collect();
    draw(&model, &dots, sample.column_names(), runtime).map(Some)
}

/// `names` are those of the two features, or none.
pub fn draw(
    model: &Model,
    dots: &[Dot],
    names: &[impl AsRef<str>],
    runtime: &Runtime,
) -> Result<String> {
    let name =
        |at: usize| names.get(at).map_or(format!("feature {at}"), |name| name.as_ref().into());
    let x = Axis::over(&name(0), dots.iter().map(|dot| dot.at.0)).padded();
    let mut chart = Chart::new(x, Axis::over(&name(1), dots.iter().map(|dot| dot.at.1)).padded());
    let places = (0..SIDE * SIDE).map(|at| ((at % SIDE) as f64, (at / SIDE) as f64));
    let grid = places.flat_map(|at| <[f64; 2]>::from(grid_point(&chart, at)));
    let grid = Examples::dense(grid.collect::<Vec<_>>(), 2)?;
    if model.task() == Task::Classification {
        shade(&mut chart, &model.classify(&grid, runtime)?);
    }
    for contour in contours(model, model.decision_values(&grid, runtime)?) {
        contour.draw(&mut chart);
    }
    for dot in dots.iter().step_by(dots.len().div_ceil(MOST_DOTS).max(1)) {
        chart.dot(dot.at, dot.class.map_or(GREY, colour), dot.is_support);
    }
    let classes = model.classes().iter().take(MOST_CLASSES).enumerate();
    let key: Vec<_> = classes.map(|(at, class)| (colour(at), class.to_string())).collect();
    let lines = match model.task() {
        Task::Regression if model.targets() > 1 => {
            "Lines join equal predictions of the first target."
        }
        Task::Regression => "Lines join equal predictions.",
        _ => "The thick line is the boundary, and thin ones are the margins.",
    };
    Ok(figure(
        "The boundary",
        &chart.svg(),
        &key,
        &format!("{lines} Ringed dots are support vectors or landmarks."),
    ))
}

/// The two features, at a place in grid units.
fn grid_point(chart: &Chart, (column, row): (f64, f64)) -> (f64, f64) {
    let along = |[low, high]: [f64; 2], step: f64| low + (high - low) * (step / (SIDE - 1) as f64);
    (along(chart.x.range, column), along(chart.y.range, row))
}

/// Colours the grid by its points' classes, a run of one class at a time.
fn shade(chart: &mut Chart, classes: &[u32]) {
    for (row, classes) in classes.chunks(SIDE).enumerate() {
        let mut column = 0;
        for run in classes.chunk_by(|a, b| a == b) {
            let corner = |column: usize, up: f64| {
                chart.place(grid_point(chart, (column as f64 - 0.5, row as f64 + up)))
            };
            let (left, top) = corner(column, 0.5);
            column += run.len();
            let (right, bottom) = corner(column, -0.5);
            let (width, height) = ((right - left).min(WIDTH), (bottom - top).min(HEIGHT));
            chart.add(&format!(
                "<rect x=\"{left:.2}\" y=\"{top:.2}\" width=\"{width:.2}\" height=\"{height:.2}\" fill=\"{}\" opacity=\"0.14\" shape-rendering=\"crispEdges\"/>",
                colour(run[0] as usize)
            ));
        }
    }
}

/// From the model's decision values on the grid.
fn contours(model: &Model, values: Vec<f64>) -> Vec<Contour> {
    let boundary = |values: &[f64]| Contour { segments: crossings(values, 0.0), is_thick: true };
    let thin = |values: &[f64], at| Contour { segments: crossings(values, at), is_thick: false };
    let functions = model.intercepts().len();
    match model.task() {
        Task::Regression => {
            let first_target = Vec::from_iter(values.into_iter().step_by(functions));
            let [low, high] = Axis::over("", first_target.iter().copied()).range;
            let level = |step: u32| low + (high - low) * f64::from(step) / f64::from(BANDS);
            (1..BANDS).map(|step| thin(&first_target, level(step))).collect()
        }
        Task::Novelty => vec![boundary(&values)],
        _ if functions == 1 => vec![boundary(&values), thin(&values, -1.0), thin(&values, 1.0)],
        _ => {
            let mut all = Vec::new();
            for class in 0..model.classes().len().min(MOST_CLASSES) {
                let leads = leads(model, &values, class);
                all.extend([boundary(&leads), thin(&leads, 1.0)]);
            }
            all
        }
    }
}

/// How clearly a class wins at each point: its least margin over another.
fn leads(model: &Model, values: &[f64], class: usize) -> Vec<f64> {
    let classes = model.classes().len();
    let rows = values.chunks(model.intercepts().len());
    if model.is_one_against_rest() {
        let others = (0..classes).filter(|&other| other != class);
        let lead = |row: &[f64]| {
            others.clone().map(|other| (row[class] - row[other]) / 2.0).fold(f64::MAX, f64::min)
        };
        return rows.map(lead).collect();
    }
    // A pair's function is positive for its later class.
    let mut signs = Vec::new();
    for (function, (earlier, later)) in class_pairs(classes).enumerate() {
        if class == earlier || class == later {
            signs.push((function, if class == later { 1.0 } else { -1.0 }));
        }
    }
    let lead = |row: &[f64]| {
        signs.iter().map(|&(function, sign)| sign * row[function]).fold(f64::MAX, f64::min)
    };
    rows.map(lead).collect()
}

impl Contour {
    fn draw(&self, chart: &mut Chart) {
        let mut path = String::new();
        for ends in &self.segments {
            let [from, to] = ends.map(|end| chart.place(grid_point(chart, end)));
            path += &format!("M{:.1} {:.1}L{:.1} {:.1}", from.0, from.1, to.0, to.1);
        }
        let (kind, width, opacity) =
            if self.is_thick { ("boundary", 1.6, 1.0) } else { ("margin", 0.8, 0.55) };
        chart.add(&format!("<path class=\"{kind}\" d=\"{path}\" fill=\"none\" stroke=\"currentColor\" stroke-width=\"{width}\" opacity=\"{opacity}\"/>"));
    }
}

/// The segments, in grid units, along which the values cross a level: marching squares.
fn crossings(values: &[f64], level: f64) -> Vec<[(f64, f64); 2]> {
    let mut segments = Vec::new();
    for (column, row) in
        (0..SIDE - 1).flat_map(|row| (0..SIDE - 1).map(move |column| (column, row)))
    {
        let corners = [(column, row), (column + 1, row), (column + 1, row + 1), (column, row + 1)];
        let crossing = |side: usize| {
            let (a, b) = (corners[side], corners[(side + 1) % 4]);
            let (from, to) = (values[a.1 * SIDE + a.0] - level, values[b.1 * SIDE + b.0] - level);
            let between =
                |a: usize, b: usize| a as f64 + (b as f64 - a as f64) * from / (from - to);
            ((from < 0.0) != (to < 0.0)).then(|| (between(a.0, b.0), between(a.1, b.1)))
        };
        segments.extend((0..4).filter_map(crossing).collect::<Vec<_>>().as_chunks().0);
    }
    segments
}
