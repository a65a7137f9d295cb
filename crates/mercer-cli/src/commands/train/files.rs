//! The files that `train` reads.

use mercer::Kernel;

use crate::data::{DataFile, ReadOptions};

/// They are open, and have not been read yet.
pub struct Files {
    pub data: DataFile,
    pub options: ReadOptions,
    pub test: Option<DataFile>,
    pub test_options: ReadOptions,
}

impl Files {
    /// Whether both are LIBSVM text that can be read in passes.
    pub fn can_stream(&self, kernel: &Kernel) -> bool {
        self.data.can_stream(&self.options, kernel)
            && self.test.as_ref().is_none_or(|test| test.can_stream(&self.test_options, kernel))
    }
}
