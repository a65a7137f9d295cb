//! Large buffers, whose first touch of each small page can cost more than filling it.

use crate::Float;

/// Zeros, in huge pages where the system gives those on request.
pub fn large_zeros<T: Float>(len: usize) -> Vec<T> {
    #[allow(unused_mut)]
    let mut values = vec![T::ZERO; len];
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let skipped = values.as_ptr().align_offset(HUGE_PAGE).min(len);
        let aligned = &mut values[skipped..];
        let bytes = size_of_val(aligned) / HUGE_PAGE * HUGE_PAGE;
        if bytes > 0 {
            // SAFETY: the range is within the buffer, and the advice leaves its contents alone.
            unsafe { libc::madvise(aligned.as_mut_ptr().cast(), bytes, libc::MADV_HUGEPAGE) };
        }
    }
    values
}
