//! One pass over a source: its shape, and the kernel parameters that come from the data.

use mercer_kernels::Job;
use mercer_kernels::defaults::Settling;
use mercer_kernels::vectors::SparseRows;

use super::{Chunk, Source};
use crate::{Error, Examples, Kernel, Result};

pub struct Survey {
    /// With every omitted parameter filled in.
    pub kernel: Kernel,
    /// A table's columns, with no rows.
    pub template: Option<Examples<'static>>,
    /// All rows, those of weight 0 included.
    pub rows: usize,
    pub width: usize,
    /// Whether any chunk was sparse.
    pub sparse: bool,
    pub total_weight: f64,
}

impl Survey {
    /// Reads the source, and shows `visit` each checked chunk on the way.
    pub fn take(
        kernel: &Kernel,
        source: &dyn Source,
        job: &Job<'_>,
        mut visit: impl FnMut(&Chunk<'_>) -> Result<()>,
    ) -> Result<Self> {
        let mut settling = Settling::new(kernel);
        let (kernel, template) = (kernel.clone(), None);
        let mut survey =
            Self { kernel, template, rows: 0, width: 0, sparse: false, total_weight: 0.0 };
        source.read(&mut |chunk| {
            job.check()?;
            survey.add(chunk)?;
            settling.add((chunk.examples, chunk.first_row), &|row| chunk.row_weight(row), job)?;
            visit(chunk)
        })?;
        if survey.rows == 0 {
            return Err(Error::Data("there are no rows".into()));
        } else if survey.total_weight == 0.0 {
            return Err(Error::Data("every weight is zero, so there are no rows".into()));
        } else if survey.total_weight.is_infinite() {
            return Err(Error::Data("the weights' sum overflows; scale them down".into()));
        }
        let names = survey.template.as_ref().map_or(&[][..], Examples::column_names);
        survey.kernel = settling.finish(names, survey.width, job)?;
        Ok(survey)
    }

    /// Landmarks as a model keeps them: with the columns that the kernel reads, or as wide as the
    /// widest sparse chunk.
    pub fn keep(&self, landmarks: &Examples<'_>) -> Result<Examples<'static>> {
        if landmarks.as_table().is_none() && (self.sparse || landmarks.is_sparse()) {
            return Examples::join(&[landmarks, &SparseRows::default().finish(self.width).into()]);
        }
        self.kernel.keep(landmarks, &(0..landmarks.len() as u32).collect::<Vec<_>>())
    }

    fn add(&mut self, chunk: &Chunk<'_>) -> Result<()> {
        let examples = chunk.examples;
        if chunk.first_row != self.rows {
            return Err(Error::Data(format!(
                "a chunk starts at row {}, but {} rows came before it",
                chunk.first_row, self.rows
            )));
        }
        self.sparse |= examples.is_sparse();
        if self.rows > 0 && !self.sparse && examples.width() != self.width {
            let problem =
                format!("it has {} features, but earlier rows {}", examples.width(), self.width);
            return Err(Error::Row { row: self.rows, problem });
        }
        self.kernel.check(examples).map_err(|error| chunk.locate(error))?;
        if examples.as_table().is_some() {
            let none = examples.copy(&[])?;
            self.template =
                Some(Examples::join(&[self.template.as_ref().unwrap_or(&none), &none])?);
        }
        (0..examples.len()).for_each(|row| self.total_weight += chunk.row_weight(row));
        self.rows += examples.len();
        self.width = self.width.max(examples.width());
        Ok(())
    }
}
