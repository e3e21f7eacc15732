//! The clock of profiling, and of the host and device timers.

pub(crate) const SECOND: u64 = 1_000_000_000;

cfg_select! {
    unix => {
        /// In nanoseconds. It never goes back, and is the same in every process.
        pub fn now() -> u64 {
            read(libc::CLOCK_MONOTONIC)
        }

        pub(crate) fn read(clock: libc::clockid_t) -> u64 {
            let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
            // SAFETY: `time` is valid for writing.
            unsafe { libc::clock_gettime(clock, &mut time) };
            time.tv_sec as u64 * SECOND + time.tv_nsec as u64
        }
    }
    windows => {
        use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};

        /// In nanoseconds. It never goes back, and is the same in every process.
        pub fn now() -> u64 {
            let (mut ticks, mut frequency) = (0, 1);
            // SAFETY: both are valid for writing.
            unsafe { (QueryPerformanceCounter(&mut ticks), QueryPerformanceFrequency(&mut frequency)) };
            let (ticks, frequency) = (ticks as u64, frequency as u64);
            ticks / frequency * SECOND + ticks % frequency * SECOND / frequency
        }
    }
}
