//! Data files as examples and labels, read just as the command line reads them.
//!
//! ```
//! use mercer::data::ReadOptions;
//! use mercer::{Learner, Runtime, Svm};
//! # let directory = tempfile::tempdir()?;
//! # let (farm, new) = (directory.path().join("farm.csv"), directory.path().join("new.csv"));
//!
//! std::fs::write(&farm, "mass,coat,animal\n1,wool,sheep\n2,wool,sheep\n-999,hair,goat\n9,hair,goat\n")?;
//! let (learner, runtime) = (Learner::from(Svm::classifier(1.0)), Runtime::default());
//! let set = ReadOptions::new().label("animal").missing("-999").read_training(&farm, &learner, &runtime)?;
//! let model = set.fit(&learner, &runtime)?;
//!
//! std::fs::write(&new, "Coat,Mass\nwool,-999\nhair,8\n")?;
//! let rows = ReadOptions::new().read_for(&model, &new, &runtime)?;
//! let classes = model.classify(&rows.examples, &runtime)?;
//! assert_eq!(model.classes()[classes[0] as usize].to_string(), "sheep");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Training rows settle what each column is, which words are missing and how numbers are written.
//! The model keeps that as its [`Schema`], and new rows are read by it. Whatever was assumed on the
//! way is among the [`Data::remarks`].

mod arff;
mod automatic;
mod dates;
mod error;
mod file;
mod host;
mod intake;
mod label_file;
mod large;
mod libsvm;
mod matrix;
mod multilabel;
mod npy;
mod options;
mod origin;
mod precomputed;
mod remark;
mod request;
mod samples;
mod sequences;
mod series;
mod slips;
mod spool;
mod store;
mod summary;
mod table;
mod target;
mod training;
mod weights;

pub use crate::schema::Schema;
pub use error::DataError;
pub use options::ReadOptions;
pub use remark::Remark;
pub use training::TrainingSet;

use crate::schema::{Format, Layout};
use crate::{Examples, Task};
use error::{Problem, Result};
use origin::Origin;
use target::Target;

/// What the front ends need besides; it is `mercer::internal::data`.
pub(crate) mod internal {
    pub use mercer_io::{MISSING_WORDS, Precision, Texts, Values};

    pub use super::file::DataFile;
    pub use super::host::{Host, Listener};
    pub use super::intake::Intake;
    pub use super::large::{LargeRows, LargeSet};
    pub use super::libsvm::read_rows;
    pub use super::origin::Origin;
    pub use super::request::Request;
    pub use super::spool::{Part, Purpose, Spool};
    pub use super::summary::{ColumnSummary, Summary};
    pub use super::target::{Target, class_number, whole_labels};
    pub use super::{Data, DataError, Ids, ReadOptions, Remark, TrainingSet};
    pub use crate::schema::{Format, Layout, Role, Schema};
}

/// The rows of a file.
pub struct Data {
    /// A table's have their columns' names.
    pub examples: Examples<'static>,
    /// What was assumed, and what looks like a slip. Show at least the warnings to the user.
    pub remarks: Vec<Remark>,
    #[doc(hidden)]
    pub target: Option<Target>,
    /// From a column of weights.
    #[doc(hidden)]
    pub weights: Option<Vec<f64>>,
    #[doc(hidden)]
    pub ids: Option<Ids>,
    #[doc(hidden)]
    pub layout: Layout,
    #[doc(hidden)]
    pub origin: Origin,
    /// What the file itself says that its labels are for.
    declared_task: Option<Task>,
    /// The rows as they were read, until a file of labels has been matched with them.
    table: Option<mercer_io::Table>,
}

/// The column that names the rows.
#[doc(hidden)]
pub struct Ids {
    pub name: String,
    pub values: Vec<String>,
}

#[doc(hidden)]
impl Data {
    fn new(examples: Examples<'static>, layout: Layout, origin: Origin) -> Self {
        Self {
            examples,
            remarks: Vec::new(),
            target: None,
            weights: None,
            ids: None,
            layout,
            origin,
            declared_task: None,
            table: None,
        }
    }

    pub fn is_libsvm(&self) -> bool {
        self.layout.schema.format == Some(Format::Libsvm)
    }

    /// The labels, which the file must have.
    pub fn target(&self) -> Result<&Target> {
        let problem = match self.layout.schema.format {
            Some(Format::Libsvm) => Problem::UnlabelledLines,
            Some(Format::Ts) => Problem::UnlabelledSeries,
            _ => Problem::NoLabels,
        };
        self.target.as_ref().ok_or_else(|| self.origin.fault(problem))
    }

    /// As numbers; see [`Target::values`].
    pub fn labels(&self) -> Option<&[f64]> {
        self.target.as_ref().map(|target| &target.values[..])
    }
}
