//! A model of two features: its regions, its boundary and margins, and its support vectors.

use mercer::diagnose::Diagnosis;
use mercer::internal::{class_pairs, label_number, select_labels};
use mercer::{Error, Examples, Labels, Model, Result, Runtime, Scaling, Task};

use super::chart::{Axis, Chart, HEIGHT, WIDTH};
use super::{colour, figure, scattered_rows};

/// The points on each side of the grid that the model is asked about.
const SIDE: usize = 90;
const MOST_POINTS: usize = 600;

pub struct Dot {
    pub at: (f64, f64),
    pub class: Option<usize>,
    pub is_support: bool,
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
    let rows = scattered_rows(examples.len(), MOST_POINTS);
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
    let along = |[low, high]: [f64; 2], step: f64| low + (high - low) * (step / (SIDE - 1) as f64);
    let (x_range, y_range) = (chart.x.range, chart.y.range);
    let point = |column: f64, row: f64| (along(x_range, column), along(y_range, row));
    let grid = (0..SIDE * SIDE)
        .flat_map(|at| <[f64; 2]>::from(point((at % SIDE) as f64, (at / SIDE) as f64)));
    let grid = Examples::dense(grid.collect::<Vec<_>>(), 2)?;

    if model.task() == Task::Classification {
        for (row, classes) in model.classify(&grid, runtime)?.chunks(SIDE).enumerate() {
            let mut column = 0;
            for run in classes.chunk_by(|a, b| a == b) {
                let (left, top) = chart.place(point(column as f64 - 0.5, row as f64 + 0.5));
                column += run.len();
                let (right, bottom) = chart.place(point(column as f64 - 0.5, row as f64 - 0.5));
                let (width, height) = ((right - left).min(WIDTH), (bottom - top).min(HEIGHT));
                chart.add(&format!(
                    "<rect x=\"{left:.2}\" y=\"{top:.2}\" width=\"{width:.2}\" height=\"{height:.2}\" fill=\"{}\" opacity=\"0.14\" shape-rendering=\"crispEdges\"/>",
                    colour(run[0] as usize)
                ));
            }
        }
    }
    for (values, level, is_dashed) in contours(model, &grid, runtime)? {
        let segments = crossings(&values, level)
            .into_iter()
            .map(|ends| ends.map(|(x, y)| chart.place(point(x, y))));
        let path: String = segments
            .map(|[a, b]| format!("M{:.1} {:.1}L{:.1} {:.1}", a.0, a.1, b.0, b.1))
            .collect();
        let (kind, width, opacity) =
            if is_dashed { ("margin", 0.8, 0.55) } else { ("boundary", 1.6, 1.0) };
        chart.add(&format!("<path class=\"{kind}\" d=\"{path}\" fill=\"none\" stroke=\"currentColor\" stroke-width=\"{width}\" opacity=\"{opacity}\"/>"));
    }
    for dot in dots.iter().step_by(dots.len().div_ceil(4 * MOST_POINTS).max(1)) {
        chart.dot(dot.at, colour(dot.class.unwrap_or(7)), dot.is_support);
    }
    let classes = model.classes().iter().take(16).enumerate();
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

/// Values on the grid, a level to trace in them, and whether it is a margin.
fn contours(
    model: &Model,
    grid: &Examples<'_>,
    runtime: &Runtime,
) -> Result<Vec<(Vec<f64>, f64, bool)>> {
    let (values, functions) = (model.decision_values(grid, runtime)?, model.intercepts().len());
    if model.task() == Task::Regression {
        let values: Vec<f64> = values.into_iter().step_by(functions).collect();
        let [low, high] = Axis::over("", values.clone()).range;
        return Ok((1..8)
            .map(|step| (values.clone(), low + (high - low) * f64::from(step) / 8.0, true))
            .collect());
    } else if model.task() == Task::Novelty {
        return Ok(vec![(values, 0.0, false)]);
    } else if functions == 1 {
        return Ok([0.0, -1.0, 1.0].map(|level| (values.clone(), level, level != 0.0)).into());
    }
    // How clearly each class wins: the least of its functions' values.
    let classes = model.classes().len();
    let pairs = Vec::from_iter(class_pairs(classes));
    let lead = |row: &[f64], class: usize| match model.is_one_against_rest() {
        true => (0..classes)
            .filter(|&other| other != class)
            .map(|other| (row[class] - row[other]) / 2.0)
            .fold(f64::MAX, f64::min),
        false => {
            let own = pairs.iter().zip(row).filter(|((a, b), _)| [*a, *b].contains(&class));
            own.map(|((_, later), &value)| if *later == class { value } else { -value })
                .fold(f64::MAX, f64::min)
        }
    };
    let leads = (0..classes.min(16))
        .map(|class| values.chunks(functions).map(|row| lead(row, class)).collect::<Vec<_>>());
    Ok(leads.flat_map(|lead| [(lead.clone(), 0.0, false), (lead, 1.0, true)]).collect())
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
