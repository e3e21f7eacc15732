//! The kinds of program. Most dwell on one kind of statement, and are short, so that nothing hides it from the passes
//! that look for it.

use fastrand::Rng;
use strum::{Display, VariantArray};

use super::control::Maker;
use super::{Generator, MOST_ITEMS};
use crate::client::Range;
use crate::kernels::abilities::Abilities;
use crate::number::{Number, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Display, clap::ValueEnum)]
#[strum(serialize_all = "kebab-case")]
pub enum Style {
    Plain,
    Indices,
    Mixed,
    Identities,
    Vectors,
    Counters,
    Walks,
    Totals,
    Tallies,
    Positions,
    Overlaps,
    Collectives,
    Waits,
    Pixels,
    Atomics,
}

use Style::*;

/// Seeds go round this list.
#[rustfmt::skip]
const ROUND: [Style; 24] = [
    Plain, Indices, Mixed, Identities, Vectors, Counters, Walks, Totals, Tallies, Indices, Positions, Overlaps,
    Collectives, Waits, Mixed, Indices, Identities, Vectors, Counters, Walks, Pixels, Indices, Positions, Atomics,
];

impl Style {
    /// Those that keep to OpenCL C 1.2.
    pub const PORTABLE: [Self; 2] = [Plain, Indices];

    /// A style that the device cannot run gives way to [`Mixed`].
    pub fn of(seed: u64, abilities: &Abilities) -> Self {
        let style = ROUND[(seed % ROUND.len() as u64) as usize];
        if style.suits(abilities) { style } else { Mixed }
    }

    pub fn suits(self, abilities: &Abilities) -> bool {
        match self {
            Collectives => abilities.group_functions,
            Waits => abilities.promises && abilities.ordered_atomics && abilities.group_functions,
            _ => true,
        }
    }

    /// The statement that it dwells on.
    pub(super) fn speciality(self) -> Option<Maker> {
        Some(match self {
            Plain | Indices | Mixed => return None,
            Identities => Generator::identities,
            Vectors => Generator::vector_work,
            Counters => Generator::odd_loop,
            Walks => Generator::walk,
            Totals => Generator::like_totals,
            Tallies => Generator::tallies,
            Positions => Generator::positions,
            Overlaps => Generator::overlap,
            Collectives => Generator::collective,
            Waits => Generator::waiting,
            Pixels => Generator::pixels,
            Atomics => Generator::atomics,
        })
    }

    /// The styles whose statements it may use too. Work-items that wait for one another cannot form sub-groups.
    pub(super) fn borrows_from(self, rng: &mut Rng) -> Vec<Self> {
        let mut others = vec![Identities, Vectors, Counters, Walks, Totals, Tallies, Positions, Overlaps, Pixels];
        match self {
            Plain | Indices => others.clear(),
            Mixed => others.extend([Collectives, Waits].get(rng.usize(..8))),
            _ => others.push(self),
        }
        others
    }

    pub(super) fn types(self, rng: &mut Rng) -> Vec<Number> {
        let mut types = vec![[Scalar::Int, Scalar::UInt, Scalar::Float][rng.usize(..3)].times(1)];
        let lanes: &[usize] = match self {
            Vectors => &[2, 2, 3, 4, 4, 4, 8, 16],
            _ if rng.u8(..3) == 0 => &[1, 2, 2, 3, 4, 4, 8, 16],
            _ => &[1],
        };
        for _ in 0..rng.usize(usize::from(matches!(self, Vectors | Identities))..5) {
            types.push(Scalar::VARIANTS[rng.usize(..Scalar::VARIANTS.len())].times(lanes[rng.usize(..lanes.len())]));
        }
        types
    }

    pub(super) fn range(self, abilities: &Abilities, rng: &mut Rng) -> Range {
        let has_few_items = matches!(self, Counters | Walks | Totals) && rng.bool();
        let is_one_row = matches!(self, Positions | Waits | Pixels) && rng.u8(..4) > 0;
        loop {
            let range = random_range(abilities, rng, has_few_items);
            let suits = match self {
                Indices | Vectors | Pixels => range.global.iter().any(|&row| row >= 48),
                Tallies | Collectives | Waits => !range.local.is_empty(),
                _ => true,
            };
            if suits && (!is_one_row || range.global.len() == 1) {
                return range;
            }
        }
    }
}

fn random_range(abilities: &Abilities, rng: &mut Rng, has_few_items: bool) -> Range {
    const SIZES: [usize; 20] = [1, 2, 3, 4, 5, 7, 8, 8, 13, 16, 16, 17, 24, 31, 32, 33, 48, 64, 65, 128];
    let dimensions = [1, 1, 1, 2, 2, 3][rng.usize(..6)];
    let (most_groups, shortest_row, most_items) = match rng.u8(..3) {
        _ if has_few_items => (2, 1, 6),
        // Long rows let a compiler assume that neighbouring work-items behave alike.
        0 => (12, 64, MOST_ITEMS),
        _ => (4, 1, 400),
    };
    let sizes = &SIZES[..if has_few_items { 3 } else { SIZES.len() }];
    loop {
        let local: Vec<usize> = (0..dimensions).map(|_| sizes[rng.usize(..sizes.len())]).collect();
        let global: Vec<usize> = local.iter().map(|size| size * rng.usize(1..=most_groups)).collect();
        let fits = local.iter().product::<usize>() <= 256 && global.iter().product::<usize>() <= most_items;
        if fits && global.iter().any(|&row| row >= shortest_row) {
            let offset = (0..if rng.u8(..3) == 0 { dimensions } else { 0 }).map(|_| rng.usize(..20)).collect();
            let mut range = Range { global, local, offset };
            match rng.u8(..8) {
                0 | 1 => range.local.clear(),
                2 if abilities.uneven_groups => {
                    range.global.iter_mut().zip(&range.local).for_each(|(all, &group)| *all -= rng.usize(..group))
                }
                _ => {}
            }
            // The largest side shrinks to one of its divisors, so that even groups stay even.
            while !abilities.fits_group(&range.local) {
                let side = range.local.iter_mut().max().expect("a group that is too large has a side");
                *side = (1..*side).rfind(|&part| side.is_multiple_of(part)).unwrap_or(1);
            }
            return range;
        }
    }
}
