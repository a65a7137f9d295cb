//! Ctrl-C. Long work looks at a flag and unwinds, which removes its temporary files.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

pub const STATUS: u8 = 130;
/// After this long the command is taken to be blocked, on a pipe for example.
const GRACE: Duration = Duration::from_millis(600);

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// Replaces any earlier handler. Python's would only take effect once the command had ended.
pub fn listen() {
    static LISTENING: Once = Once::new();
    LISTENING.call_once(|| {
        // Without a handler Ctrl-C still ends the process, only less tidily.
        let _ = ctrlc::set_handler(|| {
            REQUESTED.store(true, Relaxed);
            std::thread::sleep(GRACE);
            std::process::exit(STATUS.into());
        });
    });
}

pub fn is_requested() -> bool {
    REQUESTED.load(Relaxed)
}

pub fn check() -> mercer::Result<()> {
    if is_requested() { Err(mercer::Error::Interrupted) } else { Ok(()) }
}
