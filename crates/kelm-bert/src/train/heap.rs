//! Keeps a pass's memory for the next pass.
//!
//! A pass frees all its activations. glibc would hand them back to the system, and faulting them in
//! again takes about a sixth of the next pass.

/// libtorch caches a kernel for each new shape, and those leave ever more holes in a kept heap.
const PASSES_BETWEEN_RELEASES: usize = 8;

/// Hands the memory that the process has freed back to the system, where the allocator would keep it.
pub fn release_memory() {
    allocator::release();
}

/// While one lives, the C allocator keeps what the process frees. Only speed depends on it.
pub(super) struct KeptHeap {
    passes: usize,
}

impl KeptHeap {
    pub fn new() -> Self {
        allocator::keep(true);
        Self { passes: 0 }
    }

    /// Call it when a pass has freed its activations.
    pub fn end_pass(&mut self) {
        self.passes += 1;
        if self.passes.is_multiple_of(PASSES_BETWEEN_RELEASES) {
            release_memory();
        }
    }
}

impl Drop for KeptHeap {
    fn drop(&mut self) {
        allocator::keep(false);
        release_memory();
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator {
    use std::ffi::c_int;

    const M_TRIM_THRESHOLD: c_int = -1;
    const M_MMAP_THRESHOLD: c_int = -3;
    const M_MMAP_MAX: c_int = -4;

    // SAFETY: the signatures are those of malloc.h. Both take the allocator's locks, and any value.
    unsafe extern "C" {
        safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
        safe fn malloc_trim(padding: usize) -> c_int;
    }

    pub fn keep(is_on: bool) {
        if is_on {
            mallopt(M_MMAP_MAX, 0);
            mallopt(M_TRIM_THRESHOLD, -1);
        } else {
            // The default, and the thresholds that glibc reaches by itself once it frees large blocks.
            mallopt(M_MMAP_MAX, 1 << 16);
            mallopt(M_MMAP_THRESHOLD, 32 << 20);
            mallopt(M_TRIM_THRESHOLD, 64 << 20);
        }
    }

    pub fn release() {
        malloc_trim(0);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
mod allocator {
    pub fn keep(_: bool) {}

    pub fn release() {}
}
