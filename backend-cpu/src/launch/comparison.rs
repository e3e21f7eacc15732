//! Compares two pieces of code on alternate chunks of real launches.
//!
//! Neighbouring chunks do like work at the same time, which makes the comparison fair whatever the input and the
//! machine's load.

/// Pairs of chunks after which any lead counts.
const ENOUGH_PAIRS: usize = 40;
/// The same for a lead of a fifth.
const FEW_PAIRS: usize = 8;

/// The timings of one launch.
#[derive(Default)]
pub(super) struct Samples {
    /// For each pair of chunks, the incumbent's and the challenger's time for a unit of work.
    paces: Vec<[Option<f32>; 2]>,
    pub comparison: Comparison,
}

impl Samples {
    /// Who runs a chunk: 0 for the incumbent, 1 for the challenger. Each goes first in every other pair.
    pub fn contender(chunk: u64) -> usize {
        (chunk.div_ceil(2) % 2) as usize
    }

    pub fn add(&mut self, chunk: u64, pace: f32) {
        let pair = (chunk / 2) as usize;
        self.paces.resize(self.paces.len().max(pair + 1), [None; 2]);
        self.paces[pair][Self::contender(chunk)] = Some(pace);
        if let [Some(incumbent), Some(challenger)] = self.paces[pair] {
            self.comparison.ratios.push(challenger / incumbent);
        }
    }
}

#[derive(Default)]
pub(super) struct Comparison {
    /// The challenger's time over the incumbent's.
    ratios: Vec<f32>,
}

impl Comparison {
    pub fn join(&mut self, later: Self) {
        self.ratios.extend(later.ratios);
    }

    /// Whether the challenger has lost every pair by so much that it should take no more chunks.
    pub fn is_hopeless(&self) -> bool {
        let margin = 1.0 + 1.2 / self.ratios.len() as f32;
        self.ratios.len() >= 2 && self.ratios.iter().all(|&ratio| ratio > margin)
    }

    pub fn median(&mut self) -> f32 {
        self.ratios.sort_unstable_by(f32::total_cmp);
        self.ratios.get(self.ratios.len() / 2).copied().unwrap_or(1.0)
    }

    pub fn is_decided(&mut self) -> bool {
        let is_clear = self.ratios.len() >= FEW_PAIRS && !(0.8..1.2).contains(&self.median());
        is_clear || self.ratios.len() >= ENOUGH_PAIRS || self.is_hopeless()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The work of a chunk grows along the launch.
    fn comparison(chunks: u64, slowdown: f32) -> Comparison {
        let mut samples = Samples::default();
        (0..chunks)
            .rev()
            .for_each(|chunk| samples.add(chunk, (100 + chunk) as f32 * [1.0, slowdown][Samples::contender(chunk)]));
        samples.comparison
    }

    #[test]
    fn a_small_lead_needs_many_pairs() {
        assert!(!comparison(32, 0.9).is_decided());
        assert!(comparison(80, 0.9).is_decided());
        assert!((comparison(80, 0.9).median() - 0.9).abs() < 0.01);
    }

    #[test]
    fn a_far_slower_challenger_stops_at_once() {
        assert!(comparison(4, 2.0).is_hopeless());
        assert!(!comparison(4, 1.2).is_hopeless());
    }
}
