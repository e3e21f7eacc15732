//! How a program's kernel time divides into serial and shared time, and what more cores would make of it.

use std::time::Duration;

use super::intervals::Intervals;
use super::trace;

/// No number of cores makes a shared span shorter than the time to wake the workers.
const WAKING: Duration = Duration::from_micros(10);

/// The sums over a program's processes.
#[derive(Debug, Default, PartialEq)]
pub struct Profile {
    pub launches: usize,
    pub kernel_time: Duration,
    pub stalled: Duration,
    /// Each shared span, less the stalls in it.
    pub shared: Vec<Duration>,
}

impl Profile {
    pub fn of(trace: &str) -> Self {
        let mut profile = Self::default();
        for spans in trace::spans_by_process(trace) {
            profile.launches += spans.launches.len();
            let launches = Intervals::union(spans.launches);
            // A process that ends within a launch leaves inner spans without their launch.
            let [shared, stalls] =
                [spans.shared, spans.stalls].map(|spans| Intervals::union(spans).intersection(&launches));
            profile.kernel_time += launches.total();
            profile.stalled += stalls.total();
            profile.shared.extend(shared.lengths_without(&stalls));
        }
        profile
    }

    pub fn serial(&self) -> Duration {
        self.kernel_time - self.shared.iter().sum()
    }

    /// The kernel time on `cores` by Amdahl's law, given that it was measured on `threads`.
    pub fn projected(&self, threads: u32, cores: u32) -> Duration {
        let scaled = |&span: &Duration| (span * threads / cores).max(span.min(WAKING));
        self.serial() + self.shared.iter().map(scaled).sum()
    }
}
