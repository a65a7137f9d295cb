//! Opening a file, and settling its format.

use std::path::Path;

use mercer_io::{Format, Input};

use super::error::Result;
use super::host::{Host, Listener};
use super::origin::Place;
use super::remark::Warning;
use super::request::Request;
use super::{Data, ReadOptions, TrainingSet};
use crate::schema::{self, Layout};
use crate::{ColumnKind, Input as Compared, Kernel, Learner, Model, Runtime, Scaling};

impl ReadOptions {
    /// Reads a file in any format, with its labels, for the learner's kernel and task.
    pub fn read_training(
        &self,
        path: impl AsRef<Path>,
        learner: &Learner,
        runtime: &Runtime,
    ) -> Result<TrainingSet> {
        let host = Listener::new(runtime);
        let file = DataFile::open(path.as_ref(), self, &host)?;
        let mut set =
            self.training_set(file, Some(&learner.kernel()), Some(learner.task()), &host)?;
        set.data.warn_of_left_out(set.preparation.as_ref(), &host);
        set.data.remarks = host.into_remarks();
        Ok(set)
    }

    /// Reads rows for a model to predict, by its schema. Each row of the file is one of the examples.
    pub fn read_for(
        &self,
        model: &Model,
        path: impl AsRef<Path>,
        runtime: &Runtime,
    ) -> Result<Data> {
        let (host, layout) = (Listener::new(runtime), model.layout());
        let request = Request::new(self, Some(model.kernel()), &host).like(&layout);
        let mut data = Request { task: Some(model.task()), ..request }.read(path.as_ref())?;
        data.unseen(model.preparation(), runtime, &host)?;
        data.remarks = host.into_remarks();
        Ok(data)
    }
}

/// A file whose format is known, and which has not yet been read.
pub struct DataFile {
    /// Its content.
    pub input: Input,
    pub(super) format: Format,
}

impl DataFile {
    /// The format is what the options say, or else what the content looks like.
    pub fn open(path: &Path, options: &ReadOptions, host: &dyn Host) -> Result<Self> {
        let input = host.file(path)?.encoding(options.encoding);
        // The flags that imply CSV, such as `--skip`, apply to a workbook too, and may be another file's.
        let is_other_table =
            matches!(input.named_format(), Some(Format::Parquet | Format::Npy | Format::Arff));
        let is_no_csv = input.is_zip() || (options.dialect.is_shared && is_other_table);
        let said = options.format.filter(|&said| said != Format::Delimited || !is_no_csv);
        let format = said.map_or_else(|| input.format(), Ok)?;
        Ok(Self { input, format })
    }

    /// Whether it can be read in passes, without holding anything for every row.
    pub fn can_stream(&self, options: &ReadOptions, kernel: &Kernel) -> bool {
        let is_plain = options.inputs().next().is_none()
            && options.column_flag().is_none()
            && options.dialect.markers.missing.is_empty()
            && options.dialect.markers.literal.is_empty()
            && options.dialect.decimal.is_none()
            && options.scaling.is_none_or(|scaling| scaling == Scaling::None);
        self.format == Format::Libsvm && is_plain && !kernel.is_precomputed()
    }

    /// Text that could be rows like the training rows is read as such, whatever else it resembles.
    pub(super) fn suit(&mut self, training: &Layout, request: &Request<'_>) -> Result<()> {
        let trained = training.schema.format;
        if request.options.format.is_some() || self.input.named_format() == Some(self.format) {
            return Ok(());
        }
        let takes_text = request.compares() == Some(Compared::Strings)
            || training.columns.iter().any(|(_, role)| role.kind() == Some(ColumnKind::Strings));
        let was_table = trained.is_some_and(|format| format != schema::Format::Libsvm);
        match self.format {
            Format::Fasta if trained != Some(schema::Format::Fasta) => {
                let warning = if takes_text && self.input.is_plainly_fasta()? {
                    Warning::TakenForFasta
                } else {
                    self.format = Format::Delimited;
                    Warning::LooksLikeFasta
                };
                request.host.remark(Place::file(self.input.name()).warning(warning));
            }
            Format::Libsvm if takes_text => self.format = Format::Delimited,
            Format::Libsvm if was_table => self.format = self.input.format_or(Format::Delimited)?,
            _ => {}
        }
        Ok(())
    }
}
