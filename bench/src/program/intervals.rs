//! Unions and intersections of stretches of time.

use std::ops::Range;
use std::time::Duration;

/// Nanoseconds, in order and without overlaps.
pub struct Intervals(Vec<Range<u64>>);

impl Intervals {
    /// Spans that only touch stay apart.
    pub fn union(mut spans: Vec<Range<u64>>) -> Self {
        spans.sort_unstable_by_key(|span| span.start);
        let mut merged = Vec::<Range<u64>>::new();
        for span in spans.into_iter().filter(|span| !span.is_empty()) {
            match merged.last_mut() {
                Some(last) if span.start < last.end => last.end = last.end.max(span.end),
                _ => merged.push(span),
            }
        }
        Self(merged)
    }

    fn within(&self, bounds: &Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let first = self.0.partition_point(|span| span.end <= bounds.start);
        let overlapping = self.0[first..].iter().take_while(|span| span.start < bounds.end);
        overlapping.map(|span| span.start.max(bounds.start)..span.end.min(bounds.end))
    }

    pub fn intersection(&self, other: &Self) -> Self {
        Self(self.0.iter().flat_map(|span| other.within(span)).collect())
    }

    pub fn total(&self) -> Duration {
        self.0.iter().cloned().map(length).sum()
    }

    /// Each interval's length, less what `other` covers of it.
    pub fn lengths_without(&self, other: &Self) -> impl Iterator<Item = Duration> {
        self.0.iter().map(|span| length(span.clone()) - other.within(span).map(length).sum())
    }
}

fn length(span: Range<u64>) -> Duration {
    Duration::from_nanos(span.end - span.start)
}
