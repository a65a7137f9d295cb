//! Learning a table's similarity from its labels.
//!
//! Each number gets a rising, piecewise linear warp, and each category a weight for each level. The
//! similarity is a sum of terms: a [sharp](sharp) one of the warped rows, perhaps a [smooth](smooth) one
//! of mixed rows, and one for each column of text. All their parameters [descend](descent) together on
//! kernel ridge's leave-one-out [loss](objective).

mod batches;
mod columns;
mod descent;
mod design;
mod fields;
mod goal;
mod located;
mod objective;
mod outline;
mod parameters;
mod sharp;
mod smooth;
mod softmax;
#[cfg(test)]
mod tests;
mod unmixed;
mod warps;

use mercer_kernels::defaults::settle;
use mercer_kernels::matrix::Precision;
use mercer_kernels::{Job, KernelMatrix};

use super::Plan;
use super::table::TablePlan;
use crate::labels::Target;
use crate::{Error, Examples, Kernel, Labels, Preparation, Result, Scaling};
use columns::Text;
pub use columns::{has_fields, named, plan};
pub use descent::{Schedule, descend};
pub use design::Design;
pub use goal::Goal;
use located::Warp;
pub use outline::{kernel_on_warps, outline};
pub use parameters::Parameters;
use warps::Mixture;
pub use warps::Warps;

/// Training rows whose columns have been read, ready for descents.
pub struct Study {
    table: TablePlan,
    is_unnamed: bool,
    /// One for each text of the design.
    texts: Vec<TextTerm>,
    pub design: Design,
}

/// The term of the similarity that compares some columns of text.
struct TextTerm {
    expression: String,
    /// Each column's place among those that are used, and its share of the letters.
    columns: Vec<(usize, f64)>,
}

impl Study {
    /// With a term for each column of free text.
    pub fn with_texts(examples: &Examples<'_>, weights: &[f64], job: &Job<'_>) -> Result<Self> {
        let named = named(examples)?;
        let (table, texts) = columns::plan_with_texts(&named, weights)?;
        let mut study = Self::of_plan(table, &named, weights, examples.column_names().is_empty())?;
        for Text { columns, term } in texts {
            let kernel = settle(&term.parse()?, &columns, Some(weights), job)?;
            study.design.texts.push(KernelMatrix::new(&kernel, &columns, Precision::Double, job)?);
            let table = columns.as_table().expect("texts have names");
            let source = |(at, name): (usize, &String)| {
                let place = study.table.used().take_while(|used| used.0 != name).count();
                let letters = Examples::from(table.pick(&[at])).values_per_row();
                (place, letters / columns.values_per_row())
            };
            let sources = table.names().iter().enumerate().map(source).collect();
            study.texts.push(TextTerm { expression: term, columns: sources });
        }
        Ok(study)
    }

    /// The columns that the `kernel` reads as strings or series are kept as they are.
    fn new(examples: &Examples<'_>, weights: &[f64], kernel: &Kernel) -> Result<Self> {
        let named = named(examples)?;
        let table = columns::plan(&named, weights, kernel)?;
        Self::of_plan(table, &named, weights, examples.column_names().is_empty())
    }

    fn of_plan(
        table: TablePlan,
        named: &Examples<'_>,
        weights: &[f64],
        is_unnamed: bool,
    ) -> Result<Self> {
        let design = {
            let found = table.find(named)?;
            let encoded = found.iter().map(|(name, step, column)| step.encode(name, column));
            let columns: Vec<_> = found.iter().map(|entry| &entry.2).collect();
            Design::new(&columns, &encoded.collect::<Result<Vec<_>>>()?, weights)?
        };
        Ok(Self { table, is_unnamed, texts: Vec::new(), design })
    }

    /// The preparation with these parameters, whose kernel is the learned similarity.
    pub fn preparation(&self, parameters: &Parameters) -> Result<Preparation> {
        let warps = self.warps(parameters);
        let [warped, mixed] = warps.names();
        let mut expression = String::from("laplacian(gamma=1)");
        if !warps.is_flat() {
            expression += &format!("[{warped}]");
        }
        if let Some(smooth) = &parameters.smooth {
            let share = parameters.values[smooth.share].exp();
            expression += &format!(" + {share:.3e} * matern(nu=1.5, gamma=1)[{mixed}]");
        }
        for (text, share) in self.texts.iter().zip(parameters.text_shares()) {
            expression += &format!(" + {share:.3e} * {}", text.expression);
        }
        let (plan, kernel) = (Plan::Learned(warps.into()), expression.parse()?);
        Ok(Preparation { scaling: Scaling::Learned, plan, kernel })
    }

    fn warps(&self, parameters: &Parameters) -> Warps {
        let design = &self.design;
        let mixture = parameters.smooth.as_ref().map(|smooth| Mixture {
            weights: parameters.weights(&smooth.scales, design),
            dimensions: design.mixed.clone(),
            // The kernel `matern` multiplies a distance by √3.
            mixing: parameters.mixing(smooth).iter().map(|value| value / 3f64.sqrt()).collect(),
        });
        let mut warps = Warps {
            table: self.table.clone(),
            is_unnamed: self.is_unnamed,
            fields: design.fields.clone(),
            weights: parameters.weights(&parameters.sharp, design),
            mixture,
            column_weights: Vec::new(),
        };
        warps.column_weights = self.column_weights(&warps, parameters);
        warps
    }

    /// How much a row's similarity to itself falls when one column takes another row's value, as a
    /// share of that for all the columns.
    fn column_weights(&self, warps: &Warps, parameters: &Parameters) -> Vec<f64> {
        let Design { fields, located, .. } = &self.design;
        let (mut falls, pairs) = (vec![0.0; self.table.used().count()], self.design.pairs());
        let sharp = Warp::all(fields, &warps.weights);
        let mut smooth = None;
        if let (Some(mixture), Some(part)) = (&warps.mixture, &parameters.smooth) {
            let share = parameters.values[part.share].exp();
            smooth = Some((mixture, Warp::all(fields, &mixture.weights), share));
        }
        let places = Vec::from_iter(0..fields.len());
        for own in places.chunk_by(|&a, &b| fields[a].column == fields[b].column) {
            let fall = &mut falls[fields[own[0]].column];
            for (a, b) in pairs.clone() {
                let ends = own.iter().map(|&at| (at, located.0[at][a], located.0[at][b]));
                let distance: f64 = ends.clone().map(|(at, a, b)| sharp[at].distance(a, b)).sum();
                *fall += 1.0 - (-distance).exp();
                if let Some((mixture, warps, share)) = &smooth {
                    let mut shift = vec![0.0; mixture.dimensions.len()];
                    for (at, a, b) in ends {
                        let (place, value) = warps[at].entry(b);
                        mixture.add(at, warps[at].entry(a), &mut shift);
                        mixture.add(at, (place, -value), &mut shift);
                    }
                    let r = (3.0 * crate::linalg::dot(&shift, &shift)).sqrt();
                    *fall += share * (1.0 - (1.0 + r) * (-r).exp()).max(0.0);
                }
            }
        }
        // Two texts have next to nothing in common.
        for (text, share) in self.texts.iter().zip(parameters.text_shares()) {
            for &(place, part) in &text.columns {
                falls[place] += part * share * pairs.clone().count() as f64;
            }
        }
        let total = falls.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        falls.iter().map(|fall| fall / total).collect()
    }
}

/// The sharp term's warps, for any kernel on numbers.
pub fn preparation(
    examples: &Examples<'_>,
    labels: &Labels,
    kernel: &Kernel,
    job: &Job<'_>,
) -> Result<Preparation> {
    if matches!(labels.target, Target::None(_)) {
        return Err(Error::Data("learned scaling needs labels to learn from".into()));
    } else if labels.is_multilabel() {
        let problem = "the rows have several labels each, and learned scaling takes one";
        return Err(Error::Data(problem.into()));
    }
    let on_warps = kernel_on_warps(kernel, examples)?;
    labels.weights(examples.len())?;
    let goal = Goal::new(labels);
    let study = Study::new(examples, &goal.weights, kernel)?;
    let design = &study.design;
    let mut parameters = Parameters::new(design, &goal, false);
    let schedule = Schedule::new(design.rows.len(), true, job.time_left().map(|left| left / 3));
    descend((design, &goal), &design.rows, &mut parameters, schedule, job.seed(), job)?;
    let plan = Plan::Learned(study.warps(&parameters).into());
    Ok(Preparation { scaling: Scaling::Learned, plan, kernel: on_warps })
}
