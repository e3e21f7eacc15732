//! Joins a work-item's accesses to neighbouring addresses, which a transposition then serves for all lanes.
//!
//! Within a block, loads rise to the first of their group and stores sink to the last, past accesses that cannot
//! [overlap](crate::analysis::aliases) them. A joined load may cover a gap, which lies between two valid addresses.
//!
//! Needs and keeps: LCSSA, and no vectors of the source.

use cranelift_entity::SecondaryMap;
use oxcl_ir::{Builder, Cursor, Function, Op, Scalar, Type, Value};
use rustc_hash::FxHashMap;

use super::scalarise::reinterpret;
use super::shapes::{Shape, Shapes};
use crate::analysis::aliases::{Aliases, PlainAccess};

const WIDEST_BYTES: i64 = 32;
/// How many other accesses one may move past; it keeps the search linear.
const FURTHEST_MOVE: usize = 96;

#[derive(Clone, Copy)]
struct Member {
    value: Value,
    /// Among the block's accesses.
    position: usize,
    access: PlainAccess,
}

/// Gives the function with joined accesses, if there are any. It must be widened as it is: simplifying would spread its
/// vectors beyond loads, stores, `Extract` and `Build`.
pub(super) fn join_fields(function: &Function, shapes: &Shapes, distinct_params: bool) -> Option<Function> {
    let aliases = Aliases::new(function, &shapes.structure.cfg, distinct_params);
    let mut groups = SecondaryMap::<Value, Vec<Member>>::new();
    let mut found = false;
    for &block in &shapes.structure.cfg.order {
        let accesses: Vec<_> =
            function[block].insts.iter().copied().filter(|&value| !function[value].op.is_pure()).collect();
        for group in find_groups(function, shapes, &aliases, &accesses) {
            groups[leader(&group).value].clone_from(&group);
            found = true;
        }
    }
    found.then(|| {
        let mut out = Cursor::new(function.clone());
        for &block in &shapes.structure.cfg.order {
            out.switch_to(block);
            for value in std::mem::take(&mut out.function[block].insts) {
                out.location = function[value].location;
                if !groups[value].is_empty() {
                    access_whole(&mut out, &groups[value]);
                }
                out.function[block].insts.push(value);
            }
            // A store that was joined has no operands left.
            let mut insts = std::mem::take(&mut out.function[block].insts);
            let joined_stores: Vec<_> =
                insts.iter().flat_map(|&value| &groups[value]).filter(|m| m.access.stored.is_some()).collect();
            joined_stores.iter().for_each(|member| out.function[member.value].args.clear());
            insts.retain(|&value| {
                !(matches!(out.function[value].op, Op::Store(_)) && out.function[value].args.is_empty())
            });
            out.function[block].insts = insts;
        }
        out.function
    })
}

/// Loads happen at the first of them, and stores at the last.
fn leader(group: &[Member]) -> &Member {
    let rank = |member: &&Member| if member.access.stored.is_some() { !member.position } else { member.position };
    group.iter().min_by_key(rank).expect("a group has members")
}

fn find_groups(function: &Function, shapes: &Shapes, aliases: &Aliases, accesses: &[Value]) -> Vec<Vec<Member>> {
    let mut families = FxHashMap::<_, Vec<Member>>::default();
    for (position, &value) in accesses.iter().enumerate() {
        let Some(access) = PlainAccess::of(function, value) else { continue };
        let is_spread = match shapes.of(access.base) {
            Shape::Linear { stride: Some(stride), .. } => stride.unsigned_abs() > access.ty.bytes().into(),
            shape => shape != Shape::Uniform,
        };
        if is_spread {
            let family = (access.base, access.ty.bytes(), access.stored.is_some());
            families.entry(family).or_default().push(Member { value, position, access });
        }
    }
    // Loads are grouped first, so that a store does not sink past the place that a load of its data has risen to.
    let mut families: Vec<_> = families.into_values().collect();
    families.sort_by_key(|family| family[0].access.stored.is_some());
    let mut risen = FxHashMap::<Value, Vec<Value>>::default();
    let can_meet = |group: &[Member], risen: &FxHashMap<Value, Vec<Value>>| {
        let at = leader(group).position;
        group.iter().all(|member| {
            let passed = &accesses[member.position.min(at)..=member.position.max(at)];
            let is_in_the_way =
                |&other: &Value| other != member.value && aliases.conflict(function, &member.access, other);
            let arrived = passed.iter().filter_map(|other| risen.get(other)).flatten();
            passed.len() <= FURTHEST_MOVE && !passed.iter().chain(arrived).any(is_in_the_way)
        })
    };
    let mut groups = Vec::new();
    for mut family in families {
        family.sort_by_key(|member| member.access.offset);
        let mut rest = &family[..];
        while let Some(first) = rest.first() {
            let (start, bytes) = (first.access.offset, i64::from(first.access.ty.bytes()));
            // Loads may skip an element; stores may not.
            let reach = if first.access.stored.is_some() { bytes } else { 2 * bytes };
            let follows = |pair: &[Member]| {
                let gap = pair[1].access.offset - pair[0].access.offset;
                (gap == bytes || gap == reach) && pair[1].access.end() - start <= WIDEST_BYTES
            };
            let longest = 1 + rest.windows(2).take_while(|pair| follows(pair)).count();
            let count = (2..=longest).rev().find(|&count| can_meet(&rest[..count], &risen)).unwrap_or(1);
            if count > 1 && first.access.stored.is_none() {
                risen.insert(leader(&rest[..count]).value, rest[..count].iter().map(|member| member.value).collect());
            }
            groups.extend((count > 1).then(|| rest[..count].to_vec()));
            rest = &rest[count..];
        }
    }
    groups
}

/// Emits one access for the group, and makes each load a copy of its field.
fn access_whole(out: &mut Cursor, group: &[Member]) {
    let first = group[0].access;
    let (element, span) = (first.ty, (group[group.len() - 1].access.end() - first.offset) as u32);
    let fields = element.with_lanes((span / element.bytes()) as u16);
    // Small fields travel as words, which shifts take apart faster than a transposition.
    let word =
        [Scalar::I32, Scalar::I16].into_iter().find(|word| word.bytes() > element.bytes() && span % word.bytes() == 0);
    let whole = word.map_or(fields, |word| Type::new(word, (span / word.bytes()) as u16));
    let address = out.offset(first.base, first.offset);
    if first.stored.is_some() {
        let values: Vec<_> =
            group.iter().filter_map(|member| Some(out.bitcast(member.access.stored?, element))).collect();
        let mut stored = out.build(&values);
        if word.is_some() {
            let words = reinterpret(out, stored, whole);
            stored = out.build(&words);
        }
        return out.store(first.space.into(), address, stored);
    }
    let loaded = out.load(first.space.into(), address, whole);
    let values = reinterpret(out, loaded, fields);
    for member in group {
        let field = values[((member.access.offset - first.offset) / i64::from(element.bytes())) as usize];
        (out.function[member.value].op, out.function[member.value].args) = (Op::Bitcast, [field][..].into());
    }
}
