use crate::{accepted, refused};
use oxcl_ir::{Function, Symbols, Terminator, Value};

/// The computation of a value, without the instructions that it does not need.
fn spell(function: &Function, value: Value) -> String {
    let inst = &function[value];
    let operands: Vec<_> = inst.args.iter().map(|&operand| spell(function, operand)).collect();

    format!("{:?}:{}({})", inst.op, inst.ty, operands.join(", "))
}

fn result_of(expression: &str) -> String {
    let module = accepted(format!("ulong f(ulong x, uint u, int i, long l) {{ return {expression}; }}"), "");
    let function = module.function("f").unwrap();
    let Terminator::Return(Some(value)) = function[Function::ENTRY].terminator else { panic!("{function}") };
    spell(function, value)
}

#[test]
fn a_long_long_literal_costs_nothing_where_64_bits_give_the_same_result() {
    for expression in [
        "x * 0x9e3779b97f4a7c15ULL + i",
        "(x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL",
        "(1ULL << (i & 63)) - 1",
        "x & 0xffULL",
        "(x & 0xff00ULL) >> 8",
        "~x - 1ULL",
        "x % 7ULL",
        "x / 1000ULL % 60",
        "l / 10LL + l % 10LL",
        "u * 0x9e3779b9ULL >> 32",
        "(u * 48271ULL + 1) % 2147483647",
        "x < 100ULL",
        "x == 0xffffffffffffffffULL",
        "l >= -5LL",
        "i * 3LL < l",
        "u + 1ULL > x",
        "as_ulong((x >> 11 | 1ULL) * 0x1p-53)",
    ] {
        assert_eq!(result_of(expression), result_of(&expression.replace("LL", "L")), "{expression}");
    }
}

#[test]
fn a_constant_is_narrowed_where_128_bits_are_an_error() {
    accepted("double f(ulong2 v) { return as_double(1ULL << 62) + (v * 3ULL).x + (v > 1 ? 1ULL : 0ULL).y; }", "");
    refused("double f(long long x) { return as_double(x); }", "", "cannot reinterpret 'long long'");
    refused("void f(int2 v, long long x) { v ? x : x; }", "", "invalid operands");
    refused("typedef long long V __attribute__((ext_vector_type(2)));", "", "cannot be a vector's element");
    refused("constant char a[1LL << 64] = {0};", "", "too large");
    refused("_Atomic(long long) *f();", "-cl-std=CL3.0", "32 or 64 bits");
}
