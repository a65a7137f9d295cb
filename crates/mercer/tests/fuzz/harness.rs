//! Running cases so that a panic, a hang or a large allocation fails the test.

use std::alloc::System;
use std::io::{Seek, Write};
use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, Once, PoisonError};
use std::time::{Duration, Instant};

use cap::Cap;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

#[global_allocator]
static ALLOCATOR: Cap<System> = Cap::new(System, usize::MAX);

/// Thousands of times what a case takes.
const HANG: Duration = Duration::from_secs(60);

/// Aborts if the task holds more than so many MiB. The allocator is shared, so tasks take turns.
pub fn within<R>(mebibytes: usize, task: impl FnOnce() -> R) -> R {
    static TURN: Mutex<()> = Mutex::new(());
    struct Lift;
    impl Drop for Lift {
        fn drop(&mut self) {
            ALLOCATOR.set_limit(usize::MAX).unwrap();
        }
    }
    // A backtrace needs memory, and running out while printing one deadlocks.
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            drop(Lift);
            report(panic);
        }));
    });
    let (_turn, _lift) = (TURN.lock().unwrap_or_else(PoisonError::into_inner), Lift);
    ALLOCATOR.set_limit(ALLOCATOR.allocated() + (mebibytes << 20)).unwrap();
    task()
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().expect("a whole number"))
}

/// `accepts` checks a case, and tells whether it was read rather than refused.
pub fn fuzz(
    name: &str,
    cases: usize,
    make: impl Fn(&mut ChaCha8Rng) -> Vec<u8>,
    accepts: fn(&[u8]) -> bool,
) {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fuzz-{name}"));
    let mut latest = std::fs::File::create(&path).unwrap();
    let mut rng = ChaCha8Rng::seed_from_u64(setting("MERCER_FUZZ_SEED").unwrap_or(0));
    let seconds = setting("MERCER_FUZZ_SECONDS");
    let ((send, inbox), (reply, replies)) = (channel::<Vec<u8>>(), channel());
    std::thread::spawn(move || inbox.iter().try_for_each(|case| reply.send(accepts(&case))));

    let (mut tried, mut accepted) = (0, 0);
    within(256, || {
        let start = Instant::now();
        while seconds.map_or(tried < cases, |seconds| start.elapsed().as_secs() < seconds) {
            let case = make(&mut rng);
            // Running out of memory aborts, so the case is written first.
            latest.rewind().and_then(|()| latest.write_all(&case)).unwrap();
            latest.set_len(case.len() as u64).unwrap();
            send.send(case).unwrap();
            match replies.recv_timeout(HANG) {
                Ok(was_read) => accepted += usize::from(was_read),
                Err(RecvTimeoutError::Timeout) => panic!("{} hangs", path.display()),
                Err(RecvTimeoutError::Disconnected) => panic!("{} panics", path.display()),
            }
            tried += 1;
        }
    });
    println!("{name}: {tried} cases, of which {accepted} were read");
    assert!((tried / 50..tried).contains(&accepted), "the cases do not probe both outcomes");
}

/// The files of a directory whose names end so, in the order of their names.
pub fn fixtures(directory: &str, ending: &str) -> Vec<Vec<u8>> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(directory).read_dir().unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|path| path.to_string_lossy().ends_with(ending)).collect();
    paths.sort();
    paths.iter().map(|path| std::fs::read(path).unwrap()).collect()
}

/// The models and maps of every version.
pub fn model_fixtures() -> Vec<Vec<u8>> {
    ["version-1", "version-2"]
        .map(|version| fixtures(&format!("tests/fixtures/{version}"), ""))
        .concat()
}
