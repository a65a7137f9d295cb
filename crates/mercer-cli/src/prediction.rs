//! A model's predictions, set beside a file's labels.

use mercer::internal::{Assessment, Classified, Predictions};
use mercer::{Class, Labels, Model, Task};
use mercer_report::{Confusion, abridged, class_name};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::data::{Data, Target, class_number};
use crate::session::Session;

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

/// The predictions as the values of these labels, or of labels that are numbers. Lists of labels
/// have none.
pub fn numbers(predictions: &Predictions, model: &Model, target: Option<&Target>) -> Vec<f64> {
    match predictions {
        Predictions::Classes(classified) => {
            let values = class_values(model, target);
            classified.places.iter().map(|&place| values[place as usize]).collect()
        }
        Predictions::Labels(_) => Vec::new(),
        Predictions::Values(values) => values.clone(),
    }
}

/// The predictions for the parts of a file so far. They are all kept, as AUC needs.
#[derive(Default)]
pub struct Gathered(pub Option<Predictions>);

impl Gathered {
    pub fn add(&mut self, more: Predictions) {
        match &mut self.0 {
            Some(all) => all.append(&more),
            None => self.0 = Some(more),
        }
    }
}

/// `None` where there is nothing to compare the predictions with.
pub fn assess(
    predictions: &Predictions,
    model: &Model,
    target: Option<&Target>,
) -> Option<Assessment> {
    if model.is_multilabel() {
        return Assessment::of_labels(predictions, model.classes(), &label_sets(target?)?);
    } else if model.targets() > 1 || target.is_some_and(|target| target.targets() > 1) {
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

/// `None` unless rows have any number of labels. A row whose labels are missing has no weight.
fn label_sets(target: &Target) -> Option<Labels> {
    let labels = Labels::numbered_multilabel(target.names.clone(), target.sets.clone()?).ok()?;
    labels.weighted(presence(target)).ok()
}

/// For each row, 1 if it has a label and 0 if that is missing.
fn presence(target: &Target) -> Vec<f64> {
    target.values.iter().map(|label| f64::from(!label.is_nan())).collect()
}

/// Warns of the labels in a file's lists that a multi-label model was not trained on.
pub fn warn_of_unknown_labels(model: &Model, data: &Data, session: &Session) {
    let Some(target) = data.target.as_ref().filter(|target| target.sets.is_some()) else { return };
    let known: FxHashSet<String> = model.classes().iter().map(class_name).collect();
    let mut unknown = Vec::from_iter(target.names.iter().map(class_name));
    unknown.retain(|name| !known.contains(name));
    if !unknown.is_empty() {
        let (name, unknown) = (&data.origin.name, abridged(unknown.into_iter(), ", "));
        session.warn(format_args!(
            "{name}: the model was not trained on these labels, so they count as missed: {unknown}"
        ));
    }
}

/// A row's labels, with commas between.
pub fn label_list(places: &[u32], name: impl Fn(usize) -> String) -> String {
    Vec::from_iter(places.iter().map(|&place| name(place as usize))).join(",")
}

/// Labels that are classes, numbered as a model numbers them.
struct Places {
    /// The classes that only the labels have. They come after the model's.
    unknown: Vec<Class>,
    /// `None` is a missing label.
    of_row: Vec<Option<u32>>,
}

impl Places {
    /// `None` if the labels have too many values to be classes.
    fn new(model: &Model, target: &Target) -> Option<Self> {
        let mut places: FxHashMap<u64, usize> =
            class_values(model, Some(target)).into_iter().map(f64::to_bits).zip(0..).collect();
        let (mut unknown, mut of_row) = (Vec::new(), Vec::new());
        for &label in &target.values {
            let add = || {
                unknown.push(target.class(label));
                model.classes().len() + unknown.len() - 1
            };
            let place =
                (!label.is_nan()).then(|| *places.entry(label.to_bits()).or_insert_with(add));
            if place >= Some(MOST_CLASSES) {
                return None;
            }
            of_row.push(place.map(|place| place as u32));
        }
        Some(Self { unknown, of_row })
    }
}

/// `None` if the labels have too many values to be classes.
pub fn confusion(predicted: &Classified, model: &Model, target: &Target) -> Option<Confusion> {
    let Places { unknown, of_row } = Places::new(model, target)?;
    let mut confusion = Confusion::new(model.classes(), &unknown);
    for (actual, &predicted) in of_row.into_iter().zip(&predicted.places) {
        if let Some(actual) = actual {
            confusion.count(actual as usize, predicted as usize);
        }
    }
    Some(confusion)
}

/// The labels, if they are of the kind that the model predicts. A row without one has no weight.
pub fn labels_for(model: &Model, target: &Target) -> mercer::Result<Option<Labels>> {
    let are_signs = || target.values.iter().all(|label| label.abs() == 1.0);
    let labels = match model.task() {
        _ if model.is_multilabel() => return Ok(label_sets(target)),
        _ if target.targets() != model.targets() => return Ok(None),
        Task::Novelty if !are_signs() => return Ok(None),
        Task::Classification => {
            let Some(Places { unknown, of_row }) = Places::new(model, target) else {
                return Ok(None);
            };
            let places = of_row.into_iter().map(Option::unwrap_or_default);
            Labels::numbered([model.classes(), &unknown].concat(), places.collect())?
        }
        _ => {
            let values =
                target.by_row().into_iter().map(|label| if label.is_nan() { 0.0 } else { label });
            Labels::several_values(Vec::from_iter(values), target.targets())?
        }
    };
    labels.weighted(presence(target)).map(Some)
}
