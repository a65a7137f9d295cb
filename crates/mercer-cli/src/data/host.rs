//! A session as the library's reader sees it.

use std::path::Path;

use mercer_io::Input;
use rayon::ThreadPool;

use super::{DataError, Host, Remark};
use crate::interrupt;
use crate::session::Session;

impl Host for Session {
    fn remark(&self, remark: Remark) {
        if remark.is_warning() { self.warn(remark) } else { self.note(remark) }
    }

    fn threads(&self) -> Result<&ThreadPool, DataError> {
        self.pool().map_err(|error| mercer::Error::Resources(format!("{error:#}")).into())
    }

    fn file(&self, path: &Path) -> Result<Input, DataError> {
        self.input(path).map_err(|error| mercer::Error::Data(format!("{error:#}")).into())
    }

    fn interruption(&self) -> fn() -> bool {
        interrupt::is_requested
    }

    fn ends_with_its_work(&self) -> bool {
        true
    }

    fn expecting_panics(&self, work: &mut dyn FnMut()) {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(|_| {}));
        work();
        std::panic::set_hook(report);
    }
}
