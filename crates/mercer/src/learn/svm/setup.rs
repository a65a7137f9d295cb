//! The kernel and the rows as the solver sees them.

use mercer_kernels::Job;
use mercer_kernels::defaults::settle;

use super::formulation::Formulation;
use super::recentre::{self, Recentred};
use crate::{Examples, Kernel, Labels, Result};

pub struct Setup<'a> {
    /// It is settled.
    pub kernel: Kernel,
    /// The rows as they were given, which are those that the model keeps.
    pub given: &'a Examples<'a>,
    recentred: Option<Recentred>,
}

impl<'a> Setup<'a> {
    /// For examples that have been checked against the kernel.
    pub fn new(
        formulation: Formulation,
        kernel: &Kernel,
        given: &'a Examples<'a>,
        labels: &Labels,
        job: &Job<'_>,
    ) -> Result<Self> {
        let kernel = settle(kernel, given, labels.row_weights.as_deref(), job)?;
        let sums_to_zero = !matches!(formulation, Formulation::OneClass { .. });
        let may_move = kernel.is_linear() && sums_to_zero;
        let recentred = if may_move { recentre::if_far_from_origin(given)? } else { None };
        Ok(Self { kernel, given, recentred })
    }

    pub fn seen(&self) -> &Examples<'a> {
        self.recentred.as_ref().map_or(self.given, |recentred| &recentred.examples)
    }

    /// The ascending (column, value) entries of what was taken from each given row.
    pub fn centre(&self) -> &[(u32, f64)] {
        self.recentred.as_ref().map_or(&[], |recentred| &recentred.centre)
    }
}
