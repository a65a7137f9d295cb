//! The running of one call within its resources.
//!
//! Threads belong to a call: they start with it and end with it. That costs some microseconds, which
//! small calls avoid by staying on the caller's thread, and it leaves nothing to go wrong in `fork`.

use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use mercer_simd::Level;

use crate::budget::{Budget, Lease};
use crate::matrix::Backend;
use crate::{Error, Progress, Result, Runtime};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
const MOST_THREADS: usize = 1024;
/// Work, in vector operations, that repays starting threads.
const WORTH_THREADS: f64 = 2e6;
/// Work that repays handing a task to a running thread.
const WORTH_A_TASK: f64 = 1.2e4;

/// The instruction set in use: `avx512`, `avx2`, `neon` or `reference`. It is the fastest that the
/// CPU has, unless the environment variable `MERCER_SIMD` names another.
pub fn simd_level() -> Result<&'static str> {
    level().map(Level::name)
}

fn level() -> Result<Level> {
    Level::from_environment().map_err(|error| Error::Resources(error.to_string()))
}

/// One call in progress.
pub struct Job<'a> {
    pub level: Level,
    runtime: &'a Runtime,
    threads: usize,
    call: Arc<Call>,
    /// The progress of a job within another, which the monitor is not shown.
    unseen: Option<Arc<Mutex<Progress>>>,
}

/// What a call shares with the jobs within it.
pub(crate) struct Call {
    started: Instant,
    interrupted: AtomicBool,
    progress: Mutex<Progress>,
    budget: Arc<Budget>,
    threads: usize,
}

impl<'a> Job<'a> {
    /// Runs `task`, which takes about `work` vector operations.
    pub fn run<R: Send>(
        runtime: &'a Runtime,
        work: f64,
        task: impl FnOnce(&Job<'a>) -> Result<R> + Send,
    ) -> Result<R> {
        if let Some(call) = runtime.outer.clone() {
            let (threads, unseen) = (call.threads, Some(Arc::default()));
            return task(&Job { level: level()?, runtime, threads, call, unseen });
        }
        let threads = match runtime.threads {
            threads if threads > MOST_THREADS => {
                let expected = format!("at most {MOST_THREADS}");
                return Err(Error::parameter("the number of threads", threads, expected));
            }
            _ if work < WORTH_THREADS => 1,
            0 => std::thread::available_parallelism().map_or(1, NonZero::get),
            threads => threads,
        };
        let (started, interrupted, progress) = (Instant::now(), false.into(), Mutex::default());
        let budget = Arc::new(Budget::new(runtime.memory));
        let call = Arc::new(Call { started, interrupted, progress, budget, threads });
        let job = &Job { level: level()?, runtime, threads, call, unseen: None };
        if threads == 1 {
            return task(job);
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool =
            pool.map_err(|cause| Error::Resources(format!("cannot start threads: {cause}")))?;
        let (sender, receiver) = mpsc::channel();
        let (task, finished) = (Mutex::new(Some((task, sender))), AtomicBool::new(false));
        let outcome = pool.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, _| {
                let first = lock(&task).take();
                match first {
                    Some((task, sender)) => {
                        let _finished = RaiseOnDrop(&finished);
                        drop(sender.send(task(job)));
                    }
                    None => stay_awake(|| finished.load(Relaxed)),
                }
            });
            loop {
                match receiver.recv_timeout(POLL_INTERVAL) {
                    Err(RecvTimeoutError::Timeout) => job.poll(),
                    outcome => return outcome,
                }
            }
        });
        // The monitor may have consumed a signal just as the task ended.
        job.check()?;
        outcome.expect("the scope passes on a panic in the task")
    }

    /// For calls that this job makes from its own threads.
    pub fn nested(&self) -> Runtime {
        Runtime { outer: Some(self.call.clone()), ..self.runtime.clone() }
    }

    /// The same job for a task that already has its share of the threads: it starts no others.
    pub fn serial(&self) -> Self {
        let (call, unseen) = (self.call.clone(), self.unseen.clone());
        Self { threads: 1, call, unseen, ..*self }
    }

    pub fn backend(&self) -> &dyn Backend {
        &*self.runtime.backend
    }

    /// An empty lease on the budget, through which a cache takes its memory.
    pub fn lease(&self) -> Lease {
        Lease::new(self.call.budget.clone())
    }

    pub fn has_time_limit(&self) -> bool {
        self.runtime.time_limit.is_some()
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The whole budget, however much of it is leased.
    pub fn memory(&self) -> usize {
        self.runtime.memory
    }

    pub fn seed(&self) -> u64 {
        self.runtime.seed
    }

    pub fn is_out_of_time(&self) -> bool {
        self.lacks_time_for(0.0)
    }

    /// Whether the time limit would pass during `work` more vector operations, at a hopeful speed.
    pub fn lacks_time_for(&self, work: f64) -> bool {
        let seconds =
            self.call.started.elapsed().as_secs_f64() + work / (3e9 * self.threads as f64);
        self.runtime.time_limit.is_some_and(|limit| seconds >= limit.as_secs_f64())
    }

    /// The figures that the monitor will be shown.
    pub fn progress(&self) -> MutexGuard<'_, Progress> {
        lock(self.unseen.as_deref().unwrap_or(&self.call.progress))
    }

    /// Fails if the monitor has asked to stop. Long loops call this every few milliseconds.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.call.threads == 1
            && self.runtime.monitor.is_some()
            && self.call.started.elapsed() > lock(&self.call.progress).elapsed + POLL_INTERVAL
        {
            self.poll();
        }
        if self.call.interrupted.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    fn poll(&self) {
        lock(&self.call.progress).elapsed = self.call.started.elapsed();
        let progress = lock(&self.call.progress).clone();
        if let Some(monitor) = &self.runtime.monitor
            && !self.call.interrupted.load(Relaxed)
            && monitor(&progress).is_break()
        {
            self.call.interrupted.store(true, Relaxed);
        }
    }

    /// How many of `count` items, each taking `work` vector operations, to give one task: enough to
    /// repay the task, and few enough to balance the threads and to answer an interruption.
    pub fn batch(&self, count: usize, work: f64) -> usize {
        let balanced = if self.threads == 1 { count } else { count.div_ceil(8 * self.threads) };
        let prompt = (1e7 / work.max(1.0)) as usize;
        balanced.min(prompt).max((WORTH_A_TASK / work.max(1.0)) as usize).max(1)
    }

    /// Runs `task` on every item, and returns the results in order, or the first item's error. The
    /// items start in order, at most one for each thread at a time, and none after one has failed.
    pub fn map<I: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = I>,
        task: impl Fn(I) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let checked = |item| self.check().and_then(|()| task(item));
        let items = items.into_iter();
        if self.threads == 1 || items.size_hint().1.is_some_and(|count| count <= 1) {
            return items.map(checked).collect();
        }
        let items: Vec<I> = items.collect();
        let workers = self.threads.min(items.len());
        let queue = Mutex::new(items.into_iter().enumerate());
        let batches = Mutex::new(Vec::new());
        let work = || {
            let turns = std::iter::from_fn(|| lock(&queue).next()).map(|(turn, item)| {
                (turn, checked(item).inspect_err(|_| lock(&queue).by_ref().for_each(drop)))
            });
            let batch: Vec<_> = turns.collect();
            lock(&batches).push(batch);
        };
        let finished: Vec<_> = (1..workers).map(|_| AtomicBool::new(false)).collect();
        rayon::in_place_scope(|scope| {
            for finished in &finished {
                scope.spawn(|_| {
                    let _finished = RaiseOnDrop(finished);
                    work();
                });
            }
            work();
            stay_awake(|| finished.iter().all(|finished| finished.load(Relaxed)));
        });
        let mut results: Vec<_> = lock(&batches).drain(..).flatten().collect();
        results.sort_by_key(|(turn, _)| *turn);
        results.into_iter().map(|(_, result)| result).collect()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Raises a flag even if the task panics, so that no thread waits for it for ever.
struct RaiseOnDrop<'f>(&'f AtomicBool);

impl Drop for RaiseOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// Takes on the pool's tasks until `done`. A solver's threaded steps are often shorter than waking a
/// thread takes, so an idle one polls for a while before it starts to nap.
fn stay_awake(done: impl Fn() -> bool) {
    let mut busy = Instant::now();
    while !done() {
        match rayon::yield_now() {
            Some(rayon::Yield::Executed) => busy = Instant::now(),
            _ if busy.elapsed() < Duration::from_millis(2) => std::thread::yield_now(),
            _ => std::thread::sleep(busy.elapsed().min(Duration::from_millis(64)) / 32),
        }
    }
}
