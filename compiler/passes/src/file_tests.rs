//! Runs the files in `tests/`. A folder is named after the pass or analysis that its files are for.
//!
//! The first function of a file is the one under test. Each further one follows a line `; function NAME`.

mod analyses;

use oxcl_filetest::Case;
use oxcl_ir::{Function, Kernel, KernelParam, Linkage, Module, ParamKind, Query, Space, Type, Variable};

use crate::kernel::{add_loops, lower_rest, specialise};
use crate::loops::{fission, hoist, lcssa, prefetch, rotate, slp, unfuse, unroll};
use crate::rewrite::canonical::{in_lcssa, tidy};
use crate::rewrite::{rebuild, ssa};
use crate::scalar::{addresses, constant_params, forward, if_conversion, promote, reassociate, reducible, sink};
use crate::vectorise::{self, Lanes};
use crate::{
    Calls, Constant, Diagnostics, Gang, Host, Memory, Needs, OptimisedFunctions, Plan, Program, Registers, Rows,
    Specialisation, Waiting, pipeline, self_check,
};

const HOST: Host = Host {
    variable: &|_| 0x10000,
    subroutine: &|_, _| 0x20000,
    printf: 0x30000,
    trap: 0x30200,
    serve: 0x30200,
    clock: 0x30100,
    registers: Registers { count: 8, bytes: 32 },
};

#[test]
fn each_file_gives_its_expected_output() {
    oxcl_filetest::run(concat!(env!("CARGO_MANIFEST_DIR"), "/tests"), |case| {
        let module = module(case);
        let function = &module.functions["test"].1;
        oxcl_ir::verify(function).unwrap();
        Diagnostics { self_check: case.has("self-check"), ..Diagnostics::OFF }.during(|| {
            analyses::describe(case, function).unwrap_or_else(|| {
                let result = transformed(case, &module, function.clone());
                oxcl_ir::verify(&result).unwrap();
                result.to_string()
            })
        })
    });
}

fn transformed(case: &Case, module: &Module, mut function: Function) -> Function {
    let optimised = &OptimisedFunctions::new(module, number(case, "largest-inlined").unwrap_or(u64::MAX));
    let program = Program { module, optimised, library: &Module::default() };
    let (kernel, memory, known) = (&module.kernels[0], memory(case), specialisation(case));
    let needs = Needs::of(&program, kernel, 8);
    let mut in_place = |pass: fn(&mut Function)| {
        pass(&mut function);
        function.clone()
    };
    match case.group {
        "ssa" => in_place(ssa::construct),
        "lcssa" => in_place(|it| _ = lcssa::form_lcssa(it)),
        "constant_params" => in_place(|it| _ = constant_params::prune(it)),
        "promote" => tidy(in_place(|it| _ = promote::promote(it))),
        "if_conversion" => tidy(in_place(|it| _ = if_conversion::convert_ifs(it))),
        "simplify" => tidy(function),
        "reducible" => tidy(reducible::make_reducible(function)),
        "addresses" => tidy(addresses::separate_constants(&function, memory.small_objects)),
        "forward" => {
            forward::forward_stores(&mut function, memory.distinct_buffers);
            tidy(function)
        }
        "unfuse" => in_place(unfuse::unfuse_sparse_sums),
        "reassociate" => reassociate::reassociate(function),
        "sink" => sink::sink(function),
        "hoist" => hoist::hoist(function, memory.distinct_buffers),
        "rotate" => rotate::rotate_innermost(function),
        "fission" => fission::split_crowded_loops(function, HOST.registers),
        "prefetch" => prefetch::prefetch(&function),
        "slp" => slp::pack_reductions(&function),
        "unroll" => pipeline::settle_and_unroll(function),
        "partial_unroll" => {
            let closed = in_lcssa(function);
            tidy(rebuild::treat_loops(&closed, &unroll::worth_repeating(&closed)))
        }
        "loop_lanes" => pipeline::settle(vectorise::widen_loops(&in_lcssa(function), lanes(case).count as u8, memory)),
        "scalarise" => vectorise::split_vectors(&function, memory),
        "vectorise" => vectorise::vectorise(&in_lcssa(function), lanes(case), memory),
        "inline" | "specialise" => specialise(&program, kernel, &needs, &known, true).unwrap(),
        "subroutine" if let Some(lanes) = number(case, "lanes") => {
            program.subroutine(&kernel.function, true).unwrap().lower_for_gang(lanes, &HOST).0
        }
        "subroutine" => program.subroutine(&kernel.function, true).unwrap().lower(&HOST),
        "work_item_loops" | "regions" => {
            let plan = number(case, "lanes").map_or(Plan::SCALAR, |lanes| Gang::new(lanes, 0, Rows::Whole).into());
            tidy(add_loops(function, kernel, &known, plan, Waiting::Never).function)
        }
        "lower_rest" | "divide" => lower_rest(&function, &needs, 1, &HOST),
        "self_check" => self_check::lower_assertions(self_check::assert_known_bits(function)),
        other => panic!("no pass is called {other}"),
    }
}

fn number<T: std::str::FromStr>(case: &Case, name: &str) -> Option<T> {
    case.option(name).map(|text| text.parse().ok().expect(name))
}

fn memory(case: &Case) -> Memory {
    Memory { small_objects: case.has("small"), distinct_buffers: case.has("distinct") }
}

fn lanes(case: &Case) -> Lanes {
    Lanes {
        id: (Query::GlobalId, 0),
        count: number(case, "lanes").unwrap_or(4),
        sub_group_size: number(case, "sub-group").unwrap_or(8),
        is_packed: case.has("packed"),
        is_aligned: case.has("aligned"),
        origin_factor: 1,
        speculate: case.has("speculate"),
        peel: case.has("peel"),
        calls_together: case.has("calls-together"),
        anchored_params: None,
        has_merged_loops: case.has("merged-loops"),
    }
}

fn specialisation(case: &Case) -> Specialisation {
    let local_size = number(case, "local-size").map(|size| [size, 1, 1]);
    Specialisation {
        dimensions: 1,
        by_groups: case.has("by-groups"),
        local_size,
        arguments: number(case, "v1").map(|bits| Constant { param: 1, word: 0, bits }).into_iter().collect(),
        calls: if case.has("largest-inlined") { Calls::All } else { Calls::None },
        ..Specialisation::default()
    }
}

/// Its kernel is the first function, and takes a buffer for each `i64`.
fn module(case: &Case) -> Module {
    let mut module = Module::default();
    for named in format!("test\n{}", case.input).split("; function ") {
        let (name, text) = named.split_once('\n').unwrap();
        module.functions.insert(name.into(), (Linkage::Internal, text.parse().unwrap()));
    }
    let variable = |space, align, initial| Variable { space, bytes: 16, align, initial, relocations: Vec::new() };
    for (name, variable) in [
        ("tile", variable(Space::Local, 4, Vec::new())),
        ("neighbour", variable(Space::Local, number(case, "align").unwrap_or(4), Vec::new())),
        ("table", variable(Space::Constant, 4, (0..16).collect())),
    ] {
        module.variables.insert(name.into(), (Linkage::Internal, variable));
    }
    let param = |(index, ty)| KernelParam {
        name: String::new(),
        type_name: String::new(),
        kind: match ty {
            Type::PTR if index == 1 && case.has("struct") => ParamKind::Aggregate { bytes: 4, align: 4 },
            Type::PTR => ParamKind::Pointer(Space::Global),
            _ => ParamKind::Value(ty),
        },
        is_const: false,
        is_restrict: false,
        is_volatile: false,
        measures: None,
    };
    let params = module.functions["test"].1.param_types().into_iter().enumerate().map(param).collect();
    module.kernels.push(Kernel::new("test".into(), "test".into(), params));
    module
}
