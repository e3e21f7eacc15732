//! Generates code for every function of the built-in library, for machines other than the host.
//!
//! This crate also turns on the feature that makes `oxcl-codegen`'s own tests generate every operation for AArch64.
#![cfg(test)]

use oxcl_builtins::Builtins;
use oxcl_codegen::cross::Machine;
use oxcl_ir::{
    Access, BinaryOp, Builder, Cast, Condition, Cursor, Function, Module, Op, Query, SUB_GROUP_SIZES, Scalar, Space,
    Symbols, Terminator, Type,
};
use oxcl_passes::{Body, Gang, Host, Needs, OptimisedFunctions, Plan, Program, Rows, Specialisation};

const GLOBAL: Access = Access { space: Space::Global, volatile: false };
const ARRAY_BYTES: i64 = 1 << 20;

/// A kernel that takes each argument of the built-in from an array, and puts the result in another.
fn caller(symbol: &str) -> Function {
    let callee = Builtins.function(symbol).unwrap();
    let mut out = Cursor::new(Function::new(&[Type::PTR], Type::VOID));
    let (mut array, id) = (out.function.params()[0], out.emit(Op::Query(Query::GlobalId, 0), &[], Type::I64));
    let in_memory = |ty: Type| if ty.scalar == Scalar::Bool { ty.with_scalar(Scalar::I8) } else { ty };
    let mut next_element = |out: &mut Cursor, ty: Type| {
        array = out.offset(array, ARRAY_BYTES);
        let offset = out.binary_imm(BinaryOp::Mul, id, in_memory(ty).bytes().into());
        out.binary(BinaryOp::PtrAdd, array, offset)
    };
    let mut arguments = Vec::new();
    for ty in callee.param_types() {
        let address = next_element(&mut out, ty);
        let value = out.load(GLOBAL, address, in_memory(ty));
        arguments.push(if ty.scalar == Scalar::Bool { out.compare_imm(Condition::Ne, value, 0) } else { value });
    }
    let result = out.emit(Op::Call(symbol.into()), &arguments, callee.result);
    if callee.result != Type::VOID {
        let address = next_element(&mut out, callee.result);
        let value =
            if callee.result.scalar == Scalar::Bool { out.cast(Cast::Zext, result, Scalar::I8) } else { result };
        out.store(GLOBAL, address, value);
    }
    out.terminate(Terminator::Return(None));
    out.function
}

/// The module's one kernel, with a vector of floats' worth of work-items in each step.
fn vectorised(module: &Module, machine: Machine) -> Function {
    let program = Program { module, optimised: &OptimisedFunctions::new(module, u64::MAX), library: &Builtins };
    let (kernel, lanes) = (&module.kernels[0], machine.generator().vector_bytes() as u16 / 4);
    let needs = Needs::of(&program, kernel, SUB_GROUP_SIZES[0]);
    let known = Specialisation {
        dimensions: 1,
        by_groups: true,
        one_row: needs.has_sub_groups,
        local_size: Some([64, 1, 1]),
        ..Specialisation::default()
    };
    let body = Body::new(&program, kernel, &needs, known, machine.has_fma()).unwrap();
    let lanes = lanes.max(needs.fewest_lanes());
    let plan = if lanes > 1 { Gang::new(lanes, 0, Rows::Whole).into() } else { Plan::SCALAR };
    let registers = oxcl_passes::Registers { count: 16, bytes: machine.generator().vector_bytes() };
    body.lower(
        kernel,
        &needs,
        plan,
        &Host {
            variable: &|_| 1 << 20,
            subroutine: &|_, _| 0,
            printf: 1 << 21,
            trap: 1 << 23,
            serve: 1 << 23,
            clock: 1 << 22,
            registers,
        },
    )
    .function
}

fn every_built_in_compiles(machine: Machine) {
    let source = b"kernel void call(global char *arrays) {}";
    let mut module = oxcl_opencl_c::compile(source, &Default::default(), &[], &Builtins).module.unwrap();
    assert!(Builtins::symbols().any(|symbol| symbol == "cl.sin.float"));
    for symbol in Builtins::symbols() {
        module.functions.get_mut(&module.kernels[0].function).unwrap().1 = caller(symbol);
        let function = vectorised(&module, machine);
        machine.check(&function).unwrap_or_else(|error| panic!("{symbol}: {error} in\n{function}"));
    }
}

#[test]
fn every_built_in_compiles_for_aarch64() {
    every_built_in_compiles(Machine::Aarch64);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn every_built_in_compiles_for_sse2() {
    every_built_in_compiles(Machine::Sse2);
}

#[test]
fn every_built_in_compiles_for_avx512() {
    every_built_in_compiles(Machine::Avx512);
}
