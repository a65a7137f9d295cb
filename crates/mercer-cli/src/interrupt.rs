//! Ctrl-C. Long work looks at a flag and unwinds, which removes its temporary files.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub const STATUS: u8 = 130;
/// After this long the command is taken to be blocked, on a pipe for example.
const GRACE: Duration = Duration::from_millis(600);

static REQUESTED: AtomicBool = AtomicBool::new(false);
/// Whether the work in hand has something to keep, and is worth waiting for.
static FORGIVING: AtomicBool = AtomicBool::new(false);

/// Replaces any earlier handler. Python's would only take effect once the command had ended.
pub fn listen() {
    static LISTENING: Once = Once::new();
    LISTENING.call_once(|| {
        #[cfg(unix)]
        crate::termination::listen();
        // Without a handler Ctrl-C still ends the process, only less tidily.
        let _ = ctrlc::set_handler(|| {
            REQUESTED.store(true, Relaxed);
            let since = Instant::now();
            while is_requested() {
                if since.elapsed() > GRACE * if FORGIVING.load(Relaxed) { 20 } else { 1 } {
                    mercer_io::abandon_output_files();
                    std::process::exit(STATUS.into());
                }
                std::thread::sleep(GRACE / 60);
            }
        });
    });
}

/// Runs work that may answer Ctrl-C with a result, in which case the command goes on.
pub fn forgiving<T>(work: impl FnOnce() -> mercer::Result<T>) -> mercer::Result<T> {
    FORGIVING.store(true, Relaxed);
    let outcome = work().inspect(|_| REQUESTED.store(false, Relaxed));
    FORGIVING.store(false, Relaxed);
    outcome
}

pub fn is_requested() -> bool {
    REQUESTED.load(Relaxed)
}

pub fn check() -> mercer::Result<()> {
    if is_requested() { Err(mercer::Error::Interrupted) } else { Ok(()) }
}
