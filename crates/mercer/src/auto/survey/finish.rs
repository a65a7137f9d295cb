//! From a fit to some of the rows to the model that the caller gets.

use super::contest::{Contest, FoldModel};
use super::setting::Setting;
use crate::auto::{Cutoff, renumber_support};
use crate::learn::calibration::{Observation, fit_sigmoid};
use crate::model::{Sigmoid, class_pairs};
use crate::{Examples, Labels, Model, Result, Runtime, Task, WarningKind};

/// For a class too rare to have been held out: it keeps the decision, and gives 0.88 at the margin.
const UNCALIBRATED: Sigmoid = Sigmoid { slope: 2.0, offset: 0.0 };

/// A model of some of the rows.
pub struct Fit {
    pub model: Model,
    /// The row that each of its examples is, among all.
    rows: Vec<usize>,
    /// The number that it was trained on.
    trained_on: usize,
    /// Those of a fold, if it is the model of one.
    pub held_out: Vec<usize>,
}

impl Fit {
    pub fn new(
        setting: &Setting,
        examples: &Examples<'_>,
        labels: &Labels,
        rows: &[usize],
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut rows = rows.to_vec();
        rows.sort_unstable();
        let own_labels = labels.select(&rows);
        let own =
            if rows.len() == examples.len() { examples.clone() } else { examples.select(&rows)? };
        let learner = setting.learner(&own_labels, rows.len(), true);
        let model = learner.fit(&own, &own_labels, runtime).map_err(|error| error.among(&rows))?;
        Ok(Self { model, trained_on: rows.len(), rows, held_out: Vec::new() })
    }

    pub fn of_fold(contest: &Contest, FoldModel { model, numbers_sample }: &FoldModel) -> Self {
        let split = &contest.splits[0];
        let among_all =
            |places: &[usize]| places.iter().map(|&place| contest.rows[place]).collect();
        Self {
            model: model.clone(),
            rows: if *numbers_sample { contest.rows.clone() } else { among_all(&split.train) },
            trained_on: split.train.len(),
            held_out: among_all(&split.test),
        }
    }

    /// The model, numbering its support among all the rows. If it lacks probabilities, they are
    /// calibrated on the `unseen` rows.
    pub fn finished(
        &self,
        examples: &Examples<'_>,
        labels: &Labels,
        unseen: &[usize],
        cutoff: Option<Cutoff>,
        runtime: &Runtime,
    ) -> Result<Model> {
        let mut parts = self.model.parts().clone();
        renumber_support(&mut parts, &self.rows);
        if self.model.task() == Task::Classification && parts.sigmoids.is_empty() {
            parts.sigmoids = calibrate(&self.model, examples, labels, unseen, runtime)?;
        }
        let warnings = &mut parts.description.warnings;
        // Landmarks, which that warning advises, had their chance.
        warnings.retain(|warning| warning.kind != WarningKind::Indefinite);
        warnings.extend(cutoff.map(|cutoff| cutoff.warning(self.trained_on, examples.len())));
        Model::new(parts)
    }
}

/// A sigmoid for each decision function, from the `unseen` ones of all the rows.
fn calibrate(
    model: &Model,
    examples: &Examples<'_>,
    labels: &Labels,
    unseen: &[usize],
    runtime: &Runtime,
) -> Result<Vec<Sigmoid>> {
    let (names, of_row) = labels.as_classes()?;
    let classes = names.len() as u32;
    let mut has_rows = vec![false; names.len()];
    of_row.iter().for_each(|&class| has_rows[class as usize] = true);
    // The class that each function is positive for, and the one that it is against if there is just one.
    let sides: Vec<(u32, Option<u32>)> = if classes > 2 && model.is_one_against_rest() {
        (0..classes).map(|class| (class, None)).collect()
    } else {
        class_pairs(names.len()).map(|(first, later)| (later as u32, Some(first as u32))).collect()
    };
    let values = model.decision_values(&examples.select(unseen)?, runtime)?;
    let sigmoid = |(function, &(own, rival)): (usize, &(u32, Option<u32>))| {
        if !has_rows[own as usize] {
            return Sigmoid::foregone(-1.0);
        } else if rival.is_some_and(|rival| !has_rows[rival as usize]) {
            return Sigmoid::foregone(1.0);
        }
        let mut observations = Vec::new();
        for (&row, values) in unseen.iter().zip(values.chunks(sides.len())) {
            let positive = of_row[row] == own;
            if positive || rival.is_none_or(|rival| of_row[row] == rival) {
                let (score, weight) = (values[function], labels.row_weight(row));
                observations.push(Observation { score, positive, weight });
            }
        }
        let has = |side: bool| observations.iter().any(|one| one.positive == side);
        if has(true) && has(false) { fit_sigmoid(&observations) } else { UNCALIBRATED }
    };
    Ok(sides.iter().enumerate().map(sigmoid).collect())
}
