//! A model's predictions, set beside a file's labels.

use mercer::internal::{Assessment, Classified, Predictions};
use mercer::{Class, Model};
use mercer_report::Confusion;
use rustc_hash::FxHashMap;

use crate::data::{Target, class_number};

/// Labels with more values than this are not classes.
const MOST_CLASSES: usize = 2000;

/// The values that these labels have for the model's classes, or that numeric labels would have.
fn class_values(model: &Model, target: Option<&Target>) -> Vec<f64> {
    let value = |class: &Class| match target {
        Some(target) => target.value_of(class),
        None => class_number(class),
    };
    model.classes().iter().map(value).collect()
}

/// The predictions as the values of these labels, or of labels that are numbers.
pub fn numbers(predictions: &Predictions, model: &Model, target: Option<&Target>) -> Vec<f64> {
    match predictions {
        Predictions::Classes(classified) => {
            let values = class_values(model, target);
            classified.places.iter().map(|&place| values[place as usize]).collect()
        }
        Predictions::Values(values) => values.clone(),
    }
}

/// `None` where there is nothing to compare the predictions with.
pub fn assess(
    predictions: &Predictions,
    model: &Model,
    target: Option<&Target>,
) -> Option<Assessment> {
    if model.targets() > 1 || target.is_some_and(|target| target.targets() > 1) {
        let target = target.filter(|target| target.targets() == model.targets())?;
        let predicted = numbers(predictions, model, None);
        return Assessment::of_targets(&predicted, &target.by_row(), model.targets());
    }
    let labels = target.map(|target| &target.values[..]);
    let assessment = Assessment::new(model.task(), &numbers(predictions, model, target), labels)?;
    if let Predictions::Classes(Classified { scores: Some(scores), .. }) = predictions
        && let [first, second] = class_values(model, target)[..]
    {
        return Some(assessment.with_auc(Assessment::auc(scores, labels?, [first, second])));
    }
    Some(assessment)
}

/// `None` if the labels have too many values to be classes.
pub fn confusion(predicted: &Classified, model: &Model, target: &Target) -> Option<Confusion> {
    let mut confusion = Confusion::new(model.classes());
    let mut places: FxHashMap<u64, usize> =
        class_values(model, Some(target)).into_iter().map(f64::to_bits).zip(0..).collect();
    for (&label, &predicted) in target.values.iter().zip(&predicted.places) {
        if label.is_nan() {
            continue;
        }
        let unknown = || confusion.add_unknown(target.class(label));
        let actual = *places.entry(label.to_bits()).or_insert_with(unknown);
        if actual >= MOST_CLASSES {
            return None;
        }
        confusion.count(actual, predicted as usize);
    }
    Some(confusion)
}
