//! What can be said of learned warps without learning them.

use mercer_kernels::expression::Input;

use super::fields::{Form, Part};
use super::{Study, Warps};
use crate::prepare::Plan;
use crate::prepare::step::Step;
use crate::{Error, Examples, Kernel, Preparation, Result, Scaling};

/// The warps that a descent would start from.
pub fn outline(examples: &Examples<'_>, weights: &[f64], kernel: &Kernel) -> Result<Preparation> {
    let on_warps = kernel_on_warps(kernel, examples)?;
    let Study { table, is_unnamed, design, .. } = Study::new(examples, weights, kernel)?;
    let used = table.used().count();
    let warps = Warps {
        table,
        is_unnamed,
        fields: design.fields,
        weights: design.start,
        mixture: None,
        column_weights: vec![1.0 / used as f64; used],
    };
    let plan = Plan::Learned(warps.into());
    Ok(Preparation { scaling: Scaling::Learned, plan, kernel: on_warps })
}

/// The kernel as it reads these rows once they are warped.
pub fn kernel_on_warps(kernel: &Kernel, examples: &Examples<'_>) -> Result<Kernel> {
    if !matches!(kernel.input(), Input::Numbers | Input::Columns) {
        return Err(Error::Data(format!(
            "learned scaling is for numbers, which {kernel} does not compare"
        )));
    }
    let (resolved, readers) = kernel.resolved(examples.column_names(), examples.width())?;
    if let Some(table) = examples.as_table()
        && let Some(at) =
            (0..readers.len()).find(|&at| readers[at].read_vectors(table.columns()[at].kind()))
    {
        return Err(Error::Data(format!(
            "learned scaling does not warp the lists in {}; choose another scaling, or train with --auto",
            table.describe(at)
        )));
    }
    Ok(match kernel.to_string().as_str() {
        "laplacian" => kernel.clone().or_gamma(1.0)?,
        _ => resolved,
    })
}

impl Warps {
    /// A name for each warped number, such as `mass`, `born (weekday)` or `island=Dream`.
    pub fn feature_names(&self) -> Vec<String> {
        let (used, mut names) = (Vec::from_iter(self.table.used()), Vec::new());
        for field in &self.fields {
            match (&field.form, used[field.column]) {
                (Form::Ramp(ramp), (column, _)) => names.push(match ramp.part {
                    Part::Value => column.clone(),
                    Part::Gap => format!("{column} (missing)"),
                    Part::Weekday => format!("{column} (weekday)"),
                    Part::Month => format!("{column} (month)"),
                    Part::Hour => format!("{column} (hour)"),
                }),
                (Form::Levels(_), (column, Step::Categories(levels))) => {
                    names.extend(levels.iter().map(|level| format!("{column}={level}")));
                    names.push(format!("{column} (other)"));
                }
                (Form::Levels(_), _) => {}
            }
        }
        names
    }
}
