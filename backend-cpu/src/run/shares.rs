//! Deals out a launch's chunks. Each thread has a share of its own, and then helps with the others'.
//!
//! So no counter is contended until the end, and a thread meets the same memory in each launch: that which is in its
//! cache, and which it touched first.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crossbeam_utils::CachePadded;
use smallvec::SmallVec;

struct Share {
    next: AtomicU64,
    end: u64,
}

pub(super) struct Shares(SmallVec<[CachePadded<Share>; 1]>);

/// One thread's place among the shares.
pub(super) struct Claimant<'a> {
    shares: &'a Shares,
    at: usize,
    /// The shares that it has not seen the end of.
    open: usize,
}

impl Shares {
    /// With one, chunks are taken in order.
    pub fn new(chunks: u64, threads: usize) -> Self {
        let count = chunks.min(threads as u64);
        let share = |number: u64| {
            let [start, end] =
                [number, number + 1].map(|it| (u128::from(chunks) * u128::from(it) / u128::from(count)) as u64);
            CachePadded::new(Share { next: start.into(), end })
        };
        Self((0..count).map(share).collect())
    }

    pub fn claimant(&self, seat: usize) -> Claimant<'_> {
        Claimant { shares: self, at: seat.checked_rem(self.0.len()).unwrap_or(0), open: self.0.len() }
    }

    pub fn are_taken(&self) -> bool {
        self.0.iter().all(|share| share.next.load(Relaxed) >= share.end)
    }

    /// No more chunks are given out.
    pub fn close(&self) {
        self.0.iter().for_each(|share| _ = share.next.fetch_max(share.end, Relaxed));
    }
}

impl Claimant<'_> {
    /// Takes the next chunks, up to `most`. `together` says how many from a chunk on can be taken at once, up to a number.
    pub fn claim(&mut self, most: u64, together: impl Fn(u64, u64) -> u64) -> Option<Range<u64>> {
        while self.open > 0 {
            let Share { next, end } = &*self.shares.0[self.at];
            let after = |first: u64| first + if most == 1 { 1 } else { together(first, most.min(end - first)) };
            let first = next.fetch_update(Relaxed, Relaxed, |first| (first < *end).then(|| after(first)));
            if let Ok(first) = first {
                return Some(first..after(first));
            }
            (self.at, self.open) = (if self.at + 1 == self.shares.0.len() { 0 } else { self.at + 1 }, self.open - 1);
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_chunk_is_taken_once_and_a_thread_starts_on_its_own() {
        let mut random = fastrand::Rng::with_seed(1);
        for (chunks, threads) in (1..40).flat_map(|chunks| (1..7).map(move |threads| (chunks, threads))) {
            let shares = Shares::new(chunks, threads);
            let mut claimants: Vec<_> = (0..threads).map(|seat| shares.claimant(seat)).collect();
            let mut taken: Vec<_> =
                claimants.iter_mut().filter_map(|it| it.claim(1, |_, most| most)).flatten().collect();
            assert!(taken.iter().zip(0..).all(|(&first, seat)| first == chunks * seat / chunks.min(threads as u64)));
            while let Some(batch) = claimants[random.usize(..threads)].claim(random.u64(1..5), |_, most| most) {
                taken.extend(batch);
            }
            taken.sort_unstable();
            assert!(shares.are_taken() && taken.into_iter().eq(0..chunks));
        }
    }
}
