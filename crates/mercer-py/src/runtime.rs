//! Running a call outside the interpreter, while still answering its signals.

use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use mercer::Examples;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

use crate::error::exception;
use crate::rows::Rows;

#[pyclass(frozen, module = "mercer._native")]
pub struct Runtime(mercer::Runtime);

#[pymethods]
impl Runtime {
    #[new]
    #[pyo3(signature = (threads, memory = None, seconds = None, seed = 0))]
    fn new(threads: usize, memory: Option<f64>, seconds: Option<f64>, seed: u64) -> Self {
        let mut runtime = mercer::Runtime::default().threads(threads).seed(seed);
        if let Some(bytes) = memory {
            runtime = runtime.memory(bytes as usize);
        }
        // A limit too long to represent is none.
        if let Some(limit) = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()) {
            runtime = runtime.time_limit(limit);
        }
        Self(runtime)
    }
}

impl Runtime {
    /// Runs `task`. What a signal handler raises, such as `KeyboardInterrupt`, ends it.
    pub fn run<R: Send>(
        &self,
        py: Python<'_>,
        task: impl FnOnce(&mercer::Runtime) -> mercer::Result<R> + Send,
    ) -> PyResult<R> {
        match self.watch(py, task) {
            (_, Some(raised)) => Err(raised),
            (outcome, None) => outcome.map_err(exception),
        }
    }

    /// As [`Runtime::run`], for a task that may answer `KeyboardInterrupt` with a result.
    pub fn run_forgiving<R: Send>(
        &self,
        py: Python<'_>,
        task: impl FnOnce(&mercer::Runtime) -> mercer::Result<R> + Send,
    ) -> PyResult<R> {
        match self.watch(py, task) {
            (Ok(result), Some(raised)) if raised.is_instance_of::<PyKeyboardInterrupt>(py) => {
                Ok(result)
            }
            (_, Some(raised)) => Err(raised),
            (outcome, None) => outcome.map_err(exception),
        }
    }

    /// The task's outcome, and what a signal handler raised meanwhile.
    fn watch<R: Send>(
        &self,
        py: Python<'_>,
        task: impl FnOnce(&mercer::Runtime) -> mercer::Result<R> + Send,
    ) -> (mercer::Result<R>, Option<PyErr>) {
        let raised = Arc::new(OnceLock::<PyErr>::new());
        let runtime = self.0.clone().monitor({
            let raised = Arc::clone(&raised);
            move |_| match Python::try_attach(|py| py.check_signals()) {
                Some(Err(error)) => {
                    raised.get_or_init(|| error);
                    ControlFlow::Break(())
                }
                // A signal is seen once, but a task may make several calls.
                _ if raised.get().is_some() => ControlFlow::Break(()),
                _ => ControlFlow::Continue(()),
            }
        });
        let outcome = py.detach(|| task(&runtime));
        (outcome, raised.get().map(|error| error.clone_ref(py)))
    }

    /// As [`Runtime::run`], for a task on some rows.
    pub fn run_on<R: Send>(
        &self,
        rows: &Bound<'_, PyAny>,
        task: impl FnOnce(&Examples<'_>, &mercer::Runtime) -> mercer::Result<R> + Send,
    ) -> PyResult<R> {
        let held = Rows::hold(rows)?;
        let view = held.view()?;
        self.run(rows.py(), |runtime| match view.calls_python() {
            // One thread is the caller's own, where its function expects to run.
            true => task(&view.examples()?, &runtime.clone().threads(1)),
            false => task(&view.examples()?, runtime),
        })
    }
}
