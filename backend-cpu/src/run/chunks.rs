//! Cuts a box of ids into chunks.

use std::ops;

use super::range::Tile;

/// A grid of equal boxes.
pub(super) struct Chunks {
    whole: Tile,
    pub size: [u64; 3],
    counts: [u64; 3],
    pub count: u64,
}

impl Chunks {
    /// `granules` are the lanes along each dimension. Rows of lanes are cut last, since memory is likely to run along
    /// them; and the last dimensions first, for the same reason.
    pub fn new(whole: Tile, granules: [u64; 3], mut wanted: u64) -> Self {
        let (mut size, mut counts) = ([0, 1, 2].map(|d| whole.extent(d)), [1; 3]);
        let (mut order, mut rivals) = ([2, 1, 0], granules.iter().filter(|&&lanes| lanes > 1).count());
        order.sort_by_key(|&d| granules[d] > 1);
        for d in order {
            // A trial of two directions gets boxes that favour neither.
            let cuts = if granules[d] > 1 && std::mem::take(&mut rivals) > 1 { wanted.isqrt() } else { wanted };
            if cuts > 1 {
                size[d] = size[d].div_ceil(cuts).next_multiple_of(granules[d]);
                counts[d] = whole.extent(d).div_ceil(size[d]);
                wanted /= counts[d];
            }
        }
        Self { whole, size, counts, count: counts.iter().product() }
    }

    /// How many chunks from this one on form a box, up to `most`: a part of a row, whole rows, or whole slices.
    pub fn in_box(&self, mut number: u64, most: u64) -> u64 {
        let mut unit = 1;
        for count in self.counts.into_iter().filter(|&count| count > 1) {
            let units = (most / unit).min(count - number % count);
            if units < count {
                return units * unit;
            }
            (number, unit) = (number / count, unit * count);
        }
        unit
    }

    /// Of chunks that form a box.
    pub fn tile(&self, batch: ops::Range<u64>) -> Tile {
        let (mut number, mut length) = (batch.start, batch.end - batch.start);
        (0..3).filter(|&d| self.counts[d] > 1).fold(self.whole, |tile, d| {
            let start = tile.start[d] + number % self.counts[d] * self.size[d];
            let extent = self.size[d].saturating_mul(length).min(tile.end[d] - start);
            (number, length) = (number / self.counts[d], length.div_ceil(self.counts[d]));
            tile.with(d, start, start + extent)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_of_any_length_cover_a_box_once() {
        for (extents, granules) in [([100, 1, 1], [8, 1, 1]), ([37, 5, 1], [16, 1, 1]), ([9, 7, 3], [8, 4, 1])] {
            let whole = Tile { start: extents.map(|extent| u64::MAX - extent), end: [u64::MAX; 3] };
            for (wanted, length) in (1..70).flat_map(|wanted| [1, 3, 8, 25, 100].map(|length| (wanted, length))) {
                let (chunks, mut first, mut ids) = (Chunks::new(whole, granules, wanted), 0, Vec::new());
                while first < chunks.count {
                    let after = first + chunks.in_box(first, length);
                    let Tile { start, end } = chunks.tile(first..after);
                    for (y, z) in (start[1]..end[1]).flat_map(|y| (start[2]..end[2]).map(move |z| (y, z))) {
                        ids.extend((start[0]..end[0]).map(|x| [x, y, z]));
                    }
                    first = after;
                }
                assert!(ids.iter().all(|id| (0..3).all(|d| id[d] >= whole.start[d])));
                assert_eq!(ids.len() as u64, whole.volume());
                assert_eq!(ids.iter().collect::<std::collections::BTreeSet<_>>().len(), ids.len());
            }
        }
    }
}
