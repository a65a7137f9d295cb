//! The resources that a call may use.

use std::any::Any;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use super::Call;

type Monitor = dyn Fn(&Progress) -> ControlFlow<()> + Send + Sync;

/// Threads, memory, time, randomness and progress reports for a call.
///
/// The threads never change a result. The memory budget does not change an SVM's. It can change a large
/// ridge's within its tolerance, and a small one brings on the shortcuts of a Gaussian process or of
/// the automatic learner.
#[derive(Clone)]
pub struct Runtime {
    pub(crate) threads: usize,
    pub(crate) memory: usize,
    pub(crate) time_limit: Option<Duration>,
    pub(crate) seed: u64,
    pub(crate) monitor: Option<Arc<Monitor>>,
    /// A back end other than the CPU. Its type is known only to `matrix`, since back ends run jobs.
    pub(crate) backend: Option<Arc<dyn Any + Send + Sync>>,
    /// The call that this one is part of, whose threads, clock, budget and monitor it shares.
    pub(crate) outer: Option<Arc<Call>>,
}

/// How far a fit has come.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Progress {
    /// Since the call began.
    pub elapsed: Duration,
    /// Problems finished: there is one for each pair of classes, for example.
    pub solved: usize,
    /// Problems in all.
    pub problems: usize,
    /// The optimality gap of the problem that reported last, once one has.
    pub gap: Option<f64>,
    /// That problem's support vectors so far.
    pub support_vectors: usize,
}

impl Default for Runtime {
    /// Every core, 1 GiB, no time limit and seed 0.
    fn default() -> Self {
        Self {
            threads: 0,
            memory: 1 << 30,
            time_limit: None,
            seed: 0,
            monitor: None,
            backend: None,
            outer: None,
        }
    }
}

impl Runtime {
    /// The number of threads; 0 is one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// The budget in bytes for stored kernel values, which all of the call's caches share.
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: bytes, ..self }
    }

    /// After this long a fit wraps up, and returns the model so far with a warning.
    pub fn time_limit(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    /// The seed of every random choice.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// A function to call some twenty times a second, always on the calling thread. When it breaks,
    /// the call ends with [`Error::Interrupted`](crate::Error::Interrupted).
    pub fn monitor(
        self,
        monitor: impl Fn(&Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { monitor: Some(Arc::new(monitor)), ..self }
    }

    /// 0 is one for each core.
    #[doc(hidden)]
    pub fn most_threads(&self) -> usize {
        self.threads
    }

    #[doc(hidden)]
    pub fn without_time_limit(&self) -> Self {
        Self { time_limit: None, ..self.clone() }
    }

    #[doc(hidden)]
    pub fn with_share_of_time_limit(&self, share: f64) -> Self {
        Self { time_limit: self.time_limit.map(|limit| limit.mul_f64(share)), ..self.clone() }
    }
}
