//! Hints about memory, for work that would otherwise wait for it.

use crate::Float;

/// Zeros, in huge pages where the system gives those on request: the first touch of each small page
/// can cost more than filling it.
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

/// Starts fetching a value from memory, where the CPU has a stable way to ask.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch changes nothing that a program can see.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(value).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}
