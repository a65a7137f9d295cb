//! The running of one call within its resources.
//!
//! Threads belong to a call: they start with it and end with it. That costs some microseconds, which
//! small calls avoid by staying on the caller's thread, and it leaves nothing to go wrong in `fork`.

mod runtime;

use std::num::NonZero;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use mercer_simd::Level;

use crate::budget::{Budget, Lease};
use crate::{Error, Result};
pub use runtime::{Progress, Runtime};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// A wait is usually shorter than this, and yielding could hand the core to another process for long.
const SPIN: Duration = Duration::from_micros(50);
const MOST_THREADS: usize = 1024;
/// Work, in vector operations, that repays starting threads.
const WORTH_THREADS: f64 = 2e6;
/// Work that repays handing a task to a running thread.
const WORTH_A_TASK: f64 = 1.2e4;
/// Work after which an interruption is due an answer.
const LONGEST_TASK: f64 = 1e7;
/// Vector operations in a second, on one thread.
const HOPEFUL_SPEED: f64 = 3e9;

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
    /// How long after the call began this job's work is abandoned.
    deadline: Option<Duration>,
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
        let job = Self::start(runtime, work)?;
        if job.threads == 1 || runtime.outer.is_some() {
            return task(&job);
        }
        let mut outcome = None;
        job.on_new_threads(Box::new(|| outcome = Some(task(&job))))?;
        outcome.expect("the scope passes on a panic in the task")
    }

    fn start(runtime: &'a Runtime, work: f64) -> Result<Self> {
        if let Some(call) = runtime.outer.clone() {
            let (threads, unseen) = (call.threads, Some(Arc::default()));
            return Ok(Job { level: level()?, runtime, threads, call, unseen, deadline: None });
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
        let call = Arc::new(Call {
            started: Instant::now(),
            interrupted: false.into(),
            progress: Mutex::default(),
            budget: Arc::new(Budget::new(runtime.memory)),
            threads,
        });
        Ok(Job { level: level()?, runtime, threads, call, unseen: None, deadline: None })
    }

    /// Runs `task` in a pool while this thread calls the monitor. It is boxed so that all this is
    /// compiled once, not for each caller.
    fn on_new_threads(&self, task: Box<dyn FnOnce() + Send + '_>) -> Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads).build();
        let pool =
            pool.map_err(|cause| Error::Resources(format!("cannot start threads: {cause}")))?;
        // Nothing is sent: the channel closes when the task ends, even in a panic.
        let (sender, receiver) = mpsc::channel::<()>();
        let (task, finished) = (Mutex::new(Some((task, sender))), AtomicBool::new(false));
        pool.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, _| {
                let first = lock(&task).take();
                match first {
                    Some((task, _sender)) => {
                        let _finished = RaiseOnDrop(&finished);
                        task();
                    }
                    None => stay_awake(|| finished.load(Relaxed)),
                }
            });
            while receiver.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                self.poll();
            }
        });
        // The monitor may have consumed a signal just as the task ended.
        self.check()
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

    pub(crate) fn runtime(&self) -> &Runtime {
        self.runtime
    }

    /// An empty lease on the budget, through which a cache takes its memory.
    pub fn lease(&self) -> Lease {
        Lease::new(self.call.budget.clone())
    }

    pub fn has_time_limit(&self) -> bool {
        self.runtime.time_limit.is_some()
    }

    /// Until the time limit, if there is one.
    pub fn time_left(&self) -> Option<Duration> {
        self.runtime.time_limit.map(|limit| limit.saturating_sub(self.call.started.elapsed()))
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

    /// Whether this share of the time limit has passed.
    pub fn has_used(&self, share: f64) -> bool {
        let seconds = self.call.started.elapsed().as_secs_f64();
        self.runtime.time_limit.is_some_and(|limit| seconds >= share * limit.as_secs_f64())
    }

    /// Whether the time limit passed at least this long ago.
    pub fn is_overdue_by(&self, delay: Duration) -> bool {
        let limit = self.runtime.time_limit;
        limit.is_some_and(|limit| self.call.started.elapsed() >= limit.saturating_add(delay))
    }

    /// Whether the time limit would pass during `work` more vector operations, at a hopeful speed.
    pub fn lacks_time_for(&self, work: f64) -> bool {
        let needed = work / (HOPEFUL_SPEED * self.threads as f64);
        let end = || self.call.started.elapsed().as_secs_f64() + needed;
        self.runtime.time_limit.is_some_and(|limit| end() >= limit.as_secs_f64())
    }

    /// Runs `task` with a job whose checks also fail once the time limit, and then `grace`, have
    /// passed. Gives `None` if that is how the task ended.
    pub fn within_time_limit<R>(
        &self,
        grace: Duration,
        task: impl FnOnce(&Job<'a>) -> Result<R>,
    ) -> Result<Option<R>> {
        let deadline = self.runtime.time_limit.map(|limit| limit.saturating_add(grace));
        let job = Job { deadline, call: self.call.clone(), unseen: self.unseen.clone(), ..*self };
        match task(&job) {
            Err(Error::Interrupted) if job.is_past_deadline() => self.check().map(|()| None),
            Err(Error::TimeLimit) => self.check().map(|()| None),
            outcome => outcome.map(Some),
        }
    }

    /// The grace that leaves `time` for a task that starts now, however long ago the limit passed.
    pub fn grace_for(&self, time: Duration) -> Duration {
        let limit = self.runtime.time_limit.unwrap_or(Duration::MAX);
        self.call.started.elapsed().saturating_sub(limit) + time
    }

    #[inline]
    fn is_past_deadline(&self) -> bool {
        self.deadline.is_some_and(|deadline| self.call.started.elapsed() >= deadline)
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
        let must_stop = self.call.interrupted.load(Relaxed) || self.is_past_deadline();
        if must_stop { Err(Error::Interrupted) } else { Ok(()) }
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
        let prompt = (LONGEST_TASK / work.max(1.0)) as usize;
        balanced.min(prompt).max((WORTH_A_TASK / work.max(1.0)) as usize).max(1)
    }

    /// Runs `task` on every item, and returns the results in order, or the first item's error. The
    /// items start in order, at most one for each thread at a time, and none after one has failed.
    pub fn map<I: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = I>,
        task: impl Fn(I) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.map_all(items.into_iter().collect(), &task)
    }

    /// Callers whose items and results have the same types share one copy of this.
    fn map_all<I: Send, R: Send>(
        &self,
        items: Vec<I>,
        task: &(dyn Fn(I) -> Result<R> + Sync),
    ) -> Result<Vec<R>> {
        let slots: Vec<Mutex<Slot<I, R>>> =
            items.into_iter().map(|item| Slot { item: Some(item), result: None }.into()).collect();
        self.take_turns(slots.len(), &|turn| {
            let slot = &mut *lock(&slots[turn]);
            slot.result = slot.item.take().map(task).transpose()?;
            Ok(())
        })?;
        Ok(slots.iter().map(|slot| lock(slot).result.take().expect("no turn failed")).collect())
    }

    fn take_turns(&self, count: usize, task: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
        let checked = |turn| self.check().and_then(|()| task(turn));
        let workers = self.threads.min(count);
        if workers <= 1 {
            return (0..count).try_for_each(checked);
        }
        let (next, failures) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let work = || {
            let turns = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            for turn in turns.take_while(|&turn| turn < count) {
                if let Err(error) = checked(turn) {
                    next.store(count, Relaxed);
                    lock(&failures).push((turn, error));
                }
            }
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
        let first = lock(&failures).drain(..).min_by_key(|(turn, _)| *turn);
        first.map_or(Ok(()), |(_, error)| Err(error))
    }
}

/// An item of [`Job::map`], and later its result.
struct Slot<I, R> {
    item: Option<I>,
    result: Option<R>,
}

/// Poison is ignored, since the panic that caused it ends the call anyway.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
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
            _ if busy.elapsed() < SPIN => std::hint::spin_loop(),
            _ if busy.elapsed() < Duration::from_millis(2) => std::thread::yield_now(),
            _ => std::thread::sleep(busy.elapsed().min(Duration::from_millis(64)) / 32),
        }
    }
}
