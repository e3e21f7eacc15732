//! Compares two pieces of code on alternate chunks of real launches.
//!
//! Neighbouring chunks do like work at the same time, which makes the comparison fair whatever the input and the
//! machine's load.

/// Pairs of chunks after which any lead counts.
const ENOUGH_PAIRS: usize = 40;
/// The fewest whose spread means anything.
const FEW_PAIRS: usize = 4;
/// A challenger's time over the incumbent's, below which it wins.
pub(super) const WINNING: f32 = 0.97;

/// The timings of one launch.
#[derive(Default)]
pub(crate) struct Samples {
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
pub(crate) struct Comparison {
    /// The challenger's time over the incumbent's.
    ratios: Vec<f32>,
}

impl Comparison {
    pub fn join(&mut self, later: Self) {
        self.ratios.extend(later.ratios);
    }

    /// The contender that has won every pair by so much that the other should take no more chunks.
    pub fn clear_winner(&self) -> Option<usize> {
        let margin = 1.0 + 1.2 / self.ratios.len() as f32;
        let wins_all = |lead: fn(f32) -> f32| self.ratios.iter().all(|&ratio| lead(ratio) > margin);
        [|ratio| ratio, f32::recip].into_iter().position(wins_all).filter(|_| self.ratios.len() >= 2)
    }

    pub fn median(&mut self) -> f32 {
        self.ratios.sort_unstable_by(f32::total_cmp);
        self.ratios.get(self.ratios.len() / 2).copied().unwrap_or(1.0)
    }

    pub fn is_decided(&mut self) -> bool {
        let (median, count) = (self.median(), self.ratios.len());
        // The true median seldom lies further out than the square root of the count from the middle.
        let outer = ((count as f32 / 2.0 - (count as f32).sqrt()).max(0.0)) as usize;
        let is_on_its_side = |at: usize| (self.ratios[at] < WINNING) == (median < WINNING);
        let is_clear = count >= FEW_PAIRS && is_on_its_side(outer) && is_on_its_side(count - 1 - outer);
        is_clear || self.ratios.len() >= ENOUGH_PAIRS || self.clear_winner().is_some()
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
    fn a_lead_needs_more_pairs_the_more_they_scatter() {
        assert!(!comparison(6, 0.9).is_decided());
        assert!(comparison(8, 0.9).is_decided());
        let scattered = |pairs| Comparison { ratios: [0.7, 0.9, 1.1].into_iter().cycle().take(pairs).collect() };
        assert!(!scattered(18).is_decided());
        assert!(scattered(40).is_decided());
        assert!((comparison(80, 0.9).median() - 0.9).abs() < 0.01);
    }

    #[test]
    fn far_slower_code_stops_at_once() {
        assert_eq!(comparison(4, 2.0).clear_winner(), Some(0));
        assert_eq!(comparison(4, 0.5).clear_winner(), Some(1));
        assert_eq!(comparison(4, 1.2).clear_winner(), None);
    }
}
