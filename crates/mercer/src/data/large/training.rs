//! A large table as rows to train on. After its survey, one reading tallies the labels and fits the
//! preparation, and another puts the prepared rows on disk.

use super::LargeFile;
use super::labels::{Coding, LabelTally};
use super::weights::Weights;
use crate::data::error::Result;
use crate::data::file::DataFile;
use crate::data::host::Host;
use crate::data::request::Request;
use crate::data::slips::twin_spellings;
use crate::data::spool::Spool;
use crate::data::store::Stored;
use crate::data::{Data, ReadOptions, TrainingSet};
use crate::learn::warning_of_axes;
use crate::prepare::Tally;
use crate::schema::Layout;
use crate::{Error, Kernel, Labels, Learner, Model, Preparation, Runtime, Scaling, Task, Warning};

/// A training table whose rows are on disk.
pub struct LargeSet {
    /// It tells of the whole table, but has only its first rows, and no labels or weights.
    pub outline: TrainingSet,
    /// Every row, prepared.
    pub rows: Spool,
    /// What a fit in memory would say of how the rows' series are read.
    warning: Option<Warning>,
}

/// A surveyed file, and what each reading of it shares.
struct Reading<'a> {
    file: &'a LargeFile,
    /// It asks for every feature, in the role that the first piece gave it.
    request: Request<'a>,
    weights: Weights,
}

impl LargeSet {
    /// As [`ReadOptions::training_set`], with about `piece_bytes` of the file in memory at a time.
    pub fn read(
        file: DataFile,
        options: &ReadOptions,
        kernel: Option<&Kernel>,
        task: Option<Task>,
        piece_bytes: usize,
        host: &dyn Host,
    ) -> Result<Self> {
        let request = Request { task, needs_label: true, ..Request::new(options, kernel, host) };
        if let Some(options) = request.without_idle_flag(&file) {
            return Self::read(file, &options, kernel, task, piece_bytes, host);
        }
        let file = &LargeFile::survey(file, &request, piece_bytes)?;
        let mut data = file.first(&request)?;
        data.target()?;
        let kernel = kernel.cloned().unwrap_or_else(|| data.default_kernel(options.scaling, host));
        let scaling = data.scaling(options.scaling, &kernel)?;

        let layout = every_feature(&data);
        let unnamed = ReadOptions { id: None, ..options.clone() };
        let request = Request { options: &unnamed, kernel: Some(&kernel), ..request }.like(&layout);
        let weights =
            Weights::read(options.weights.as_deref(), file.table.rows(), &data.origin, host)?;
        let mut reading = Reading { file, request, weights };
        let (coding, preparation) = reading.tally(&data, &kernel, scaling)?;
        data.layout.classes.clone_from(&coding.classes);
        if let Some(preparation) = &preparation {
            data.layout.require(&preparation.input_columns(), Some(preparation));
        }
        let (rows, warning) = reading.spool(&data, &kernel, &coding, preparation.as_ref())?;

        let is_scaled = options.scaling != Some(Scaling::None) && data.is_table_for(&kernel);
        let has_unit = is_scaled && coding.task == Task::Regression;
        let outline = TrainingSet {
            label_unit: if has_unit { rows.spread()? } else { 1.0 },
            data,
            task: coding.task,
            labels: Labels::none(0),
            weights: Vec::new(),
            kernel,
            scaling,
            preparation,
            left_out: Vec::new(),
            is_for_auto: false,
        };
        Ok(Self { outline, rows, warning })
    }

    /// Gives the model that [`TrainingSet::fit`] would, for a landmark learner.
    pub fn fit(&self, learner: &Learner, runtime: &Runtime) -> Result<Model> {
        let TrainingSet { preparation, data, .. } = &self.outline;
        let prepared = preparation.iter().try_fold(learner.clone(), Learner::prepared_by)?;
        let Learner::Landmark(svm) = prepared else {
            return Err(
                Error::Data("only a landmark learner reads its rows in passes".into()).into()
            );
        };
        let mut model =
            svm.fit_source(&self.rows, runtime).map_err(|error| self.rows.locate(error))?;
        if let Some(warning) = self.warning.clone() {
            model = model.amended(|parts| parts.description.warnings.push(warning))?;
        }
        if let Some(preparation) = preparation {
            model = model.asked_for(learner.kernel()).prepared_by(preparation.clone());
        }
        Ok(model.with_schema(data.layout.schema.clone()))
    }
}

fn every_feature(first: &Data) -> Layout {
    let mut layout = first.layout.clone();
    let has_names = !first.examples.column_names().is_empty();
    let features = layout.schema.columns.iter().filter(|(_, role)| has_names && role.is_feature());
    layout.columns = features.cloned().collect();
    layout
}

impl Reading<'_> {
    fn tally(
        &mut self,
        first: &Data,
        kernel: &Kernel,
        scaling: Option<Scaling>,
    ) -> Result<(Coding, Option<Preparation>)> {
        let host = self.request.host;
        let locate = |error| first.origin.locate(error);
        let mut labels = LabelTally::new(self.request.task, &first.layout.schema);
        let tally = scaling.filter(|_| !first.examples.column_names().is_empty());
        let mut tally =
            tally.map(|_| Tally::new(&first.examples, kernel)).transpose().map_err(locate)?;
        self.file.each(&self.request, &mut |mut piece| -> Result<()> {
            labels.add(&piece)?;
            let weights = self.weights.of(&mut piece)?;
            let examples = &piece.examples;
            host.threads()?
                .install(|| tally.iter_mut().for_each(|all| all.add(examples, &weights)));
            Ok(())
        })?;
        let coding = labels.finish(first, host)?;
        let preparation = tally.zip(scaling).map(|(tally, scaling)| tally.preparation(scaling));
        let preparation = preparation.transpose().map_err(locate)?;
        for (column, names) in preparation.iter().flat_map(Preparation::categories) {
            let names = names.iter().map(String::as_str);
            if let Some(warning) = twin_spellings(&format!("column {column:?}"), names) {
                host.remark(first.origin.file().warning(warning));
            }
        }
        Ok((coding, preparation))
    }

    fn spool(
        &mut self,
        first: &Data,
        kernel: &Kernel,
        coding: &Coding,
        preparation: Option<&Preparation>,
    ) -> Result<(Spool, Option<Warning>)> {
        let mut spool =
            Spool::new(&first.origin.name, first.layout.clone(), coding.task, &coding.classes)?;
        let (seen_by, mut warning) = (preparation.map_or(kernel, Preparation::kernel), None);
        self.file.each(&self.request, &mut |mut piece| {
            let weights = self.weights.of(&mut piece)?;
            let are_ones = weights.iter().all(|&weight| weight == 1.0);
            let examples = &piece.prepared(kernel, preparation)?;
            warning = warning.take().or_else(|| warning_of_axes(seen_by, examples));
            spool.push(Stored {
                examples,
                labels: &coding.of(&piece)?,
                weights: if are_ones { &[] } else { &weights },
                lines: &piece.origin.lines,
            })
        })?;
        Ok((spool, warning))
    }
}
