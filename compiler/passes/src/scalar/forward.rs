//! Gives a load the value that its place is known to hold, and drops a store that another overwrites unread.
//!
//! The builder does the first only until the next store to the same address space. This pass looks past the stores that
//! cannot [overlap](crate::analysis::aliases) the place. In `a[0] -= x * a[1]; b[0] = y; a[0] *= z`, the first value of
//! `a[0]` never reaches memory.
//!
//! No other work-item may touch the place meanwhile, since that would be a race: any barrier, atomic, fence, volatile
//! access or call ends all that is known. So does the end of a block.
//!
//! Needs: constants at the ends of [addresses](super::addresses). Keeps: the graph. It needs rebuilding afterwards.

use std::collections::VecDeque;

use cranelift_entity::EntitySet;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::{Function, Op, Space, Value};

use crate::analysis::aliases::{Aliases, PlainAccess};

/// Each access is compared with this many places at most.
const MOST_PLACES: usize = 96;

struct Place {
    access: PlainAccess,
    holds: Value,
    /// The store that wrote it, until something may have read that.
    unread: Option<Value>,
}

/// Returns whether anything changed.
pub(crate) fn forward_stores(function: &mut Function, distinct_params: bool) -> bool {
    let cfg = Cfg::new(function);
    let aliases = Aliases::new(function, &cfg, distinct_params);
    let (mut places, mut overwritten, mut changed) = (VecDeque::<Place>::new(), EntitySet::new(), false);
    for &block in &cfg.order {
        places.clear();
        for at in 0..function[block].insts.len() {
            let value = function[block].insts[at];
            let Some(access) = PlainAccess::of(function, value) else {
                if !function[value].op.is_pure() && !matches!(function[value].op, Op::Count(_) | Op::Assert(_)) {
                    places.clear();
                }
                continue;
            };
            let same = places.iter().rposition(|place| place.access.has_place_of(&access));
            match (access.stored, same) {
                (None, Some(same)) => {
                    (function[value].op, function[value].args) = (Op::Bitcast, [places[same].holds][..].into());
                    changed = true;
                    continue;
                }
                (None, None) if access.space == Space::Constant => continue,
                (None, None) => {
                    let stores = places.iter_mut().filter(|place| place.unread.is_some());
                    stores
                        .filter(|it| aliases.may_overlap(function, &it.access, &access))
                        .for_each(|it| it.unread = None);
                }
                (Some(_), same) => {
                    if let Some(store) = same.and_then(|same| places[same].unread) {
                        changed |= overwritten.insert(store);
                    }
                    places.retain(|place| !aliases.may_overlap(function, &place.access, &access));
                }
            }
            places.drain(..usize::from(places.len() == MOST_PLACES));
            places.push_back(Place {
                access,
                holds: access.stored.unwrap_or(value),
                unread: access.stored.map(|_| value),
            });
        }
        function[block].insts.retain(|&value| !overwritten.contains(value));
    }
    changed
}
