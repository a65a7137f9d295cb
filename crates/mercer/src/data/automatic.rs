//! Reading a file for [`Auto`], which has no kernel yet to say how.

use std::path::Path;

use super::error::Result;
use super::file::DataFile;
use super::host::{Host, Listener};
use super::request::Request;
use super::{Data, ReadOptions, TrainingSet};
use crate::{Auto, Error, Labels, Model, Runtime, Task};

impl ReadOptions {
    /// Reads a file in any format, with its labels, for [`TrainingSet::fit_auto`]. With no task, the
    /// labels settle it.
    ///
    /// ```no_run
    /// use mercer::data::ReadOptions;
    /// use mercer::{Auto, Runtime};
    ///
    /// let runtime = Runtime::default();
    /// let set = ReadOptions::new().label("Survived").read_for_auto("titanic.csv", None, &runtime)?;
    /// set.fit_auto(&Auto::new(), &runtime)?.save("titanic.mercer")?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read_for_auto(
        &self,
        path: impl AsRef<Path>,
        task: Option<Task>,
        runtime: &Runtime,
    ) -> Result<TrainingSet> {
        let host = Listener::new(runtime);
        let mut set = self.auto_set(DataFile::open(path.as_ref(), self, &host)?, task, &host)?;
        set.data.remarks = host.into_remarks();
        Ok(set)
    }

    /// As [`ReadOptions::training_set`], but every column is read as its cells suggest, and none is
    /// judged yet.
    #[doc(hidden)]
    pub fn auto_set(
        &self,
        file: DataFile,
        task: Option<Task>,
        host: &dyn Host,
    ) -> Result<TrainingSet> {
        if self.scaling.is_some() {
            let problem = "an automatic fit chooses its own scaling, so none can be given";
            return Err(Error::Data(problem.into()).into());
        }
        let request = Request::new(self, None, host);
        let request = Request { task, needs_label: true, may_be_series: true, ..request };
        let mut data = request.read_file(file)?;
        let task = task.map_or_else(|| data.infer_task(host), Ok)?;
        let (labels, weights) = data.labels_and_weights(task, self, host)?;
        data.require_every_feature();
        let kernel = data.suited_kernel();
        Ok(TrainingSet {
            scaling: data.scaling(None, &kernel)?,
            data,
            task,
            labels,
            weights,
            kernel,
            preparation: None,
            label_unit: 1.0,
            left_out: Vec::new(),
            is_for_auto: true,
        })
    }
}

impl TrainingSet {
    /// Has [`Auto`] choose and fit a model, which keeps the schema and so takes raw rows.
    /// [`Model::preparation`] then says what became of each column.
    pub fn fit_auto(&self, auto: &Auto, runtime: &Runtime) -> Result<Model> {
        self.fit_auto_with(auto, &self.weighted_labels()?, runtime)
    }

    /// As [`TrainingSet::fit_auto`], with other labels or weights, such as [`Labels::balanced`] gives.
    pub fn fit_auto_with(&self, auto: &Auto, labels: &Labels, runtime: &Runtime) -> Result<Model> {
        let model = self.data.intake(None).fit_auto(auto, &self.data.examples, labels, runtime);
        model.map_err(|error| self.data.origin.locate(error))
    }
}

impl Data {
    /// A test file is read before the fit has chosen among the columns.
    fn require_every_feature(&mut self) {
        let Some(table) = self.examples.as_table() else { return };
        let columns = table.names().iter().zip(table.columns());
        let kinds = Vec::from_iter(columns.map(|(name, column)| (name.as_str(), column.kind())));
        self.layout.require(&kinds, None);
    }
}
