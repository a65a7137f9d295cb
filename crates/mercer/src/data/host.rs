//! What reading needs from the program round it.

use std::cell::{OnceCell, RefCell};
use std::path::Path;

use mercer_io::{Input, Table};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::Remark;
use super::error::Result;
use crate::{Error, Runtime};

/// A front end: it has the files, the threads and the user's ear.
pub trait Host {
    /// Called as soon as there is something to say, since it may explain an error that follows.
    fn remark(&self, remark: Remark);

    /// The threads that parse.
    fn threads(&self) -> Result<&ThreadPool>;

    /// Opens a file.
    fn file(&self, path: &Path) -> Result<Input> {
        Ok(Input::open(path)?)
    }

    /// A function that says whether to stop.
    fn interruption(&self) -> fn() -> bool {
        || false
    }

    /// Whether the process ends when the work does. An array can then be used where it lies, since
    /// it need never be freed.
    fn ends_with_its_work(&self) -> bool {
        false
    }

    /// Does work in which the Parquet library may panic at some damage, which the reader turns into an
    /// error. A host may hold back the report of that panic.
    fn expecting_panics(&self, work: &mut dyn FnMut()) {
        work();
    }
}

impl dyn Host + '_ {
    /// Reads a Parquet file.
    pub(super) fn parquet(&self, input: Input) -> Result<Table> {
        Ok(self.decoding(|| input.parquet())??)
    }

    /// Does such work on the threads.
    pub(super) fn decoding<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Result<T> {
        let threads = self.threads()?;
        let mut work = Some(work);
        let mut outcome = None;
        self.expecting_panics(&mut || outcome = work.take().map(|work| threads.install(work)));
        Ok(outcome.expect("a host does the work that it is given"))
    }
}

/// A host that keeps the remarks for later. Its threads start when needed, and end with it.
pub struct Listener {
    threads: usize,
    pool: OnceCell<ThreadPool>,
    remarks: RefCell<Vec<Remark>>,
}

impl Listener {
    /// With as many threads as the runtime allows.
    pub fn new(runtime: &Runtime) -> Self {
        Self { threads: runtime.most_threads(), pool: OnceCell::new(), remarks: RefCell::default() }
    }

    /// In the order in which they were made.
    pub fn into_remarks(self) -> Vec<Remark> {
        self.remarks.into_inner()
    }
}

impl Host for Listener {
    fn remark(&self, remark: Remark) {
        self.remarks.borrow_mut().push(remark);
    }

    fn threads(&self) -> Result<&ThreadPool> {
        if let Some(pool) = self.pool.get() {
            return Ok(pool);
        }
        let pool = ThreadPoolBuilder::new().num_threads(self.threads).build();
        let pool =
            pool.map_err(|cause| Error::Resources(format!("cannot start threads: {cause}")))?;
        Ok(self.pool.get_or_init(|| pool))
    }
}
