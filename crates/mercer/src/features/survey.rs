//! One pass over the rows: their shape, the kernel parameters that come from them, and a sample.

use mercer_kernels::Job;
use mercer_kernels::defaults::Settling;
use mercer_kernels::vectors::SparseRows;
use serde::{Deserialize, Serialize};

use super::reservoir::{Entry, Reservoir};
use crate::questions::{Question, Reading, Rows, Topic};
use crate::{Chunk, Error, Examples, Kernel, Result, Source};

#[derive(Serialize, Deserialize)]
pub struct Survey {
    /// In the end, with every omitted parameter filled in.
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

/// The rows that a survey should bring back.
#[derive(Clone, Serialize, Deserialize)]
pub enum Wanted {
    Sample(Reservoir),
    /// Each row's number, and the row once it is found.
    Numbered(Vec<(usize, Option<Entry>)>),
}

impl Wanted {
    pub const NONE: Self = Self::Numbered(Vec::new());
}

/// Asks for a survey.
#[derive(Serialize, Deserialize)]
pub struct Surveying {
    kernel: Kernel,
    wanted: Wanted,
}

impl Question for Surveying {
    const TOPIC: Topic = Topic::Survey;
    type Answer = (Survey, Settling, Wanted);

    fn merge((survey, settling, wanted): &mut Self::Answer, later: Self::Answer) -> Result<()> {
        let Survey { template, rows, width, sparse, total_weight, .. } = later.0;
        survey.extend(template, rows, width, sparse)?;
        survey.total_weight += total_weight;
        settling.merge(later.1);
        match (wanted, later.2) {
            (Wanted::Sample(sample), Wanted::Sample(later)) => sample.merge(later),
            (Wanted::Numbered(all), Wanted::Numbered(later)) => {
                all.iter_mut().zip(later).for_each(|(row, later)| row.1 = row.1.take().or(later.1));
            }
            _ => unreachable!("every partition is asked the same"),
        }
        Ok(())
    }
}

impl Reading for Surveying {
    fn answer(&self, source: &dyn Source, first_row: usize, job: &Job<'_>) -> Result<Self::Answer> {
        let (mut settling, mut wanted) = (Settling::new(&self.kernel), self.wanted.clone());
        let mut survey = Survey {
            kernel: self.kernel.clone(),
            template: None,
            rows: 0,
            width: 0,
            sparse: false,
            total_weight: 0.0,
        };
        source.read(&mut |chunk| {
            job.check()?;
            survey.add(chunk, first_row)?;
            settling.add((chunk.examples, chunk.first_row), &|row| chunk.row_weight(row), job)?;
            let numbered = match &mut wanted {
                Wanted::Sample(sample) => return sample.add(chunk),
                Wanted::Numbered(numbered) => numbered,
            };
            let copy = !self.kernel.is_precomputed();
            for (row, entry) in numbered {
                if (chunk.first_row..chunk.first_row + chunk.examples.len()).contains(row) {
                    *entry = Some(Entry::of(chunk, *row - chunk.first_row, copy)?);
                }
            }
            Ok(())
        })?;
        Ok((survey, settling, wanted))
    }
}

impl Survey {
    /// Reads and checks the rows. A sample comes in the order of drawing.
    pub fn take(
        kernel: &Kernel,
        wanted: Wanted,
        rows: Rows<'_>,
        job: &Job<'_>,
    ) -> Result<(Self, Vec<Entry>)> {
        let question = Surveying { kernel: kernel.clone(), wanted };
        let (mut survey, settling, wanted) = rows.ask(&question, job)?;
        if survey.rows == 0 {
            return Err(Error::Data("there are no rows".into()));
        } else if survey.total_weight == 0.0 {
            return Err(Error::Data("every weight is zero, so there are no rows".into()));
        } else if survey.total_weight.is_infinite() {
            return Err(Error::Data("the weights' sum overflows; scale them down".into()));
        }
        let names = survey.template.as_ref().map_or(&[][..], Examples::column_names);
        survey.kernel = settling.finish(names, survey.width, job)?;
        let missing =
            |row| Error::parameter("a landmark's row", row, format!("below {}", survey.rows));
        let entries = match wanted {
            Wanted::Sample(sample) => sample.finish(),
            Wanted::Numbered(all) => {
                let found = all.into_iter().map(|(row, entry)| entry.ok_or_else(|| missing(row)));
                found.collect::<Result<_>>()?
            }
        };
        Ok((survey, entries))
    }

    /// Landmarks as a model keeps them: with the columns that the kernel reads, or as wide as the
    /// widest sparse chunk.
    pub fn keep(&self, landmarks: &Examples<'_>) -> Result<Examples<'static>> {
        if landmarks.as_table().is_none() && (self.sparse || landmarks.is_sparse()) {
            return Examples::join(&[landmarks, &SparseRows::default().finish(self.width).into()]);
        }
        self.kernel.keep(landmarks, &(0..landmarks.len() as u32).collect::<Vec<_>>())
    }

    /// The survey began at `first_row`.
    fn add(&mut self, chunk: &Chunk<'_>, first_row: usize) -> Result<()> {
        let (examples, before) = (chunk.examples, first_row + self.rows);
        if chunk.first_row != before {
            return Err(Error::Data(format!(
                "a chunk starts at row {}, but {before} rows came before it",
                chunk.first_row
            )));
        }
        let template = examples.as_table().map(|_| examples.copy(&[])).transpose()?;
        self.extend(template, examples.len(), examples.width(), examples.is_sparse())?;
        (0..examples.len()).for_each(|row| self.total_weight += chunk.row_weight(row));
        self.kernel.check(examples).map_err(|error| chunk.locate(error))
    }

    fn extend(
        &mut self,
        template: Option<Examples<'static>>,
        rows: usize,
        width: usize,
        sparse: bool,
    ) -> Result<()> {
        self.sparse |= sparse;
        if self.rows > 0 && !self.sparse && width != self.width {
            let problem = format!("it has {width} features, but earlier rows {}", self.width);
            return Err(Error::Row { row: self.rows, problem });
        }
        if let Some(none) = &template {
            self.template = Some(Examples::join(&[self.template.as_ref().unwrap_or(none), none])?);
        }
        self.rows += rows;
        self.width = self.width.max(width);
        Ok(())
    }
}
