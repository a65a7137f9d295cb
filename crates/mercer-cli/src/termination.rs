//! SIGTERM and SIGHUP end the process as they usually do, but leave no temporary file.

use std::ffi::c_int;
use std::mem::MaybeUninit;

use signal_hook::consts::{SIGHUP, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

pub fn listen() {
    let heeded = [SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
    // Without a handler these signals still end the process, only less tidily.
    let Ok(mut signals) = Signals::new(heeded) else { return };
    std::thread::spawn(move || {
        for signal in &mut signals {
            mercer_io::abandon_output_files();
            let _ = emulate_default_handler(signal);
        }
    });
}

/// Under `nohup`, for example, SIGHUP is ignored, and must stay so.
#[expect(unsafe_code, reason = "no safe call reads a signal's action without replacing it")]
fn is_ignored(signal: c_int) -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with no new action the call only writes the present one, and zeros are a valid one.
    unsafe {
        libc::sigaction(signal, std::ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}
