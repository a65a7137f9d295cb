//! What was predicted for the rows that the text shows, and which outputs bear on that.

use anyhow::Result;
use mercer::explain::{Explanation, Score};
use mercer::internal::class_pairs;
use mercer::{Examples, Model, Task};
use mercer_report::Highlight;

use crate::prediction::label_list;
use crate::session::Session;

/// For the first of the `chosen` rows, which have these names.
pub fn highlights(
    model: &Model,
    explanation: &Explanation,
    chosen: &Examples<'_>,
    names: &[String],
    session: &Session,
) -> Result<Vec<Highlight>> {
    let classes = model.classes();
    let shown = chosen.select(&Vec::from_iter(0..names.len()))?;
    let runtime = session.runtime("predicting");
    let mut highlights = Vec::new();
    if model.is_multilabel() {
        for (row, places) in model.predict_labels(&shown, &runtime)?.iter().enumerate() {
            let predicted = match places.is_empty() {
                true => "no label".into(),
                false => label_list(places, |place| classes[place].to_string()),
            };
            let heading = format!("row {}: predicted {predicted}", names[row]);
            let scores = &explanation.scores()[row * classes.len()..][..classes.len()];
            highlights.push(Highlight { row, heading, outputs: of_labels(places, scores) });
        }
    } else if model.task() == Task::Classification {
        for (row, &class) in model.classify(&shown, &runtime)?.iter().enumerate() {
            let heading = format!("row {}: predicted {}", names[row], classes[class as usize]);
            let outputs = of_class(class as usize, model, explanation);
            highlights.push(Highlight { row, heading, outputs });
        }
    } else {
        for (row, name) in names.iter().enumerate() {
            let outputs = (0..explanation.output_names().len()).map(|output| (output, false));
            highlights.push(Highlight {
                row,
                heading: format!("row {name}"),
                outputs: outputs.collect(),
            });
        }
    }
    Ok(highlights)
}

/// The class's own output, or those of its pairs. A pair's is negative for its first class.
fn of_class(class: usize, model: &Model, explanation: &Explanation) -> Vec<(usize, bool)> {
    if explanation.output_names().len() == 1 {
        return vec![(0, class == 0)];
    }
    let classes = model.classes().len();
    let has_pairs = classes > 2 && !model.is_one_against_rest();
    if !has_pairs || explanation.score() != Score::Decision {
        return vec![(class, false)];
    }
    let mut outputs = Vec::new();
    for (output, (first, second)) in class_pairs(classes).enumerate() {
        if class == first || class == second {
            outputs.push((output, class == first));
        }
    }
    outputs
}

/// The predicted labels' outputs, or else the one that came nearest.
fn of_labels(places: &[u32], scores: &[f64]) -> Vec<(usize, bool)> {
    if places.is_empty() {
        let nearest = (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        return Vec::from_iter(nearest.map(|output| (output, false)));
    }
    places.iter().map(|&place| (place as usize, false)).collect()
}
