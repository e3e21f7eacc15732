//! Prints what an analysis concludes, a line for each value, block or loop.

use oxcl_filetest::Case;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::known_bits::KnownBits;
use oxcl_ir::loops::Loops;
use oxcl_ir::uses::homes;
use oxcl_ir::{Function, Type, Value};

use super::{lanes, memory, number};
use crate::abi::Geometry;
use crate::analysis::aliases::{Aliases, PlainAccess};
use crate::analysis::anchors::Anchors;
use crate::analysis::bounds::find_bounds;
use crate::analysis::induction::Trips;
use crate::analysis::trip_counts::Counted;
use crate::analysis::workload::Workload;
use crate::{Inputs, Model, vectorise};

/// `None` if the case is for a pass.
pub(super) fn describe(case: &Case, function: &Function) -> Option<String> {
    let cfg = Cfg::new(function);
    let (loops, homes) = (Loops::new(&cfg), homes(function, &cfg));
    let all =
        || cfg.order.iter().flat_map(|&block| function[block].params.iter().chain(&function[block].insts)).copied();
    let for_values = |line: &dyn Fn(Value) -> Option<String>| -> String {
        let results = all().filter(|&value| function.ty(value) != Type::VOID);
        results.filter_map(|value| Some(format!("{value}: {}\n", line(value)?))).collect()
    };
    let shapes = || vectorise::shapes_along(function, lanes(case), memory(case), &|_| false);
    let [global_size, local_size, groups] = [1024, 64, 16].map(|first| [first, 1, 1]);
    let geometry = &Geometry { global_size, local_size, groups, ..Geometry::default() };
    let inputs = Inputs { geometry, arguments: &[0, number::<i64>(case, "v1").unwrap_or(0) as u64] };
    Some(match case.group {
        "bounds" => find_bounds(function).iter().map(|it| format!("{:?}\n", it.passing(function, inputs))).collect(),
        "aliases" => {
            let aliases = Aliases::new(function, &cfg, memory(case).distinct_buffers);
            let stores = all().filter_map(|value| PlainAccess::of(function, value).filter(|it| it.stored.is_some()));
            let line = |store: PlainAccess| {
                let loads = all().filter(|&it| function.ty(it) != Type::VOID && aliases.conflict(function, &store, it));
                format!("the store to {} may overlap {:?}\n", store.address, loads.collect::<Vec<_>>())
            };
            stores.map(line).collect()
        }
        "anchors" => {
            let anchors = Anchors::new(function, &cfg, None);
            for_values(&|value| (function.ty(value) == Type::PTR).then(|| anchors.contains(value).to_string()))
        }
        "known_bits" => {
            let known = KnownBits::of_all(function, &cfg.order);
            for_values(&|value| {
                let KnownBits { max, zeros, is_single_bit } = known[value];
                (known[value] != KnownBits::default())
                    .then(|| format!("max {max:#x}, {zeros} zeros, single bit: {is_single_bit}"))
            })
        }
        "trip_counts" => {
            let line =
                |around| format!("{}: {:?}\n", loops.all[around].header, Counted::of(function, &cfg, &loops, around));
            loops.all.keys().rev().map(line).collect()
        }
        "induction" => for_values(&|value| {
            let around = loops.of(homes[value]?)?;
            Some(format!("{:?}", Trips { function, cfg: &cfg, loops: &loops, homes: &homes, around }.stride(value)))
        }),
        "shapes" | "assumptions" => {
            let shapes = shapes();
            let assumed = |value| shapes.assumed[value].map(|it| format!(", assuming {it:?}")).unwrap_or_default();
            for_values(&|value| Some(format!("{:?}{}", shapes.of(value), assumed(value))))
        }
        "alignment" => {
            let shapes = shapes();
            for_values(&|value| Some(format!("{} zeros, {:?}", shapes.alignment.zeros(value), shapes.of(value))))
        }
        "structure" => {
            let places = shapes().structure.places;
            let line = |&block| {
                let place = &places[block];
                let facts = [
                    (place.is_label, " label"),
                    (place.waits, " waits"),
                    (place.loses_lanes, " loses-lanes"),
                    (place.loop_loses_lanes, " loop-loses-lanes"),
                    (place.is_partial, " partial"),
                ];
                format!(
                    "{block}:{}\n",
                    facts.iter().filter(|(holds, _)| *holds).map(|(_, word)| *word).collect::<String>()
                )
            };
            cfg.order.iter().map(line).collect()
        }
        "waits" => format!("{:?}\n", vectorise::waiting(function, memory(case))),
        "estimate" => format!("{:#.1?}\n", vectorise::estimate(function, lanes(case), memory(case), Model::TYPICAL)),
        "workload" => {
            let workload = Workload::new(function, &cfg, &loops, Some(inputs));
            let line = |&block| format!("{block}: {} runs, {:?} trips\n", workload.runs(block), workload.trips[block]);
            loops.order.iter().filter(|&&block| loops.headed_by(block).is_some()).map(line).collect()
        }
        _ => return None,
    })
}
