use crate::accepted;
use oxcl_ir::{LinkError, LinkTarget, Module, link};

fn linked(sources: &[&str], target: LinkTarget) -> Result<Module, LinkError> {
    link(sources.iter().map(|source| accepted(source, "")).collect(), target, &Module::default())
}

#[test]
fn internal_symbols_stay_apart_and_unused_ones_go() {
    let sources = [
        "static int own() { return 1; } int other(); kernel void k() { own() + other(); }",
        "static int own() { return 2; } extern constant int n; int other() { return own() + n; } void unused() {}",
    ];
    let library = linked(&sources, LinkTarget::Library).unwrap();
    let modules = vec![library, accepted("constant int n = 3;", "")];
    let executable = link(modules, LinkTarget::Executable, &Module::default()).unwrap();
    assert_eq!((executable.functions.len(), executable.variables.len()), (4, 1));
}

#[test]
fn faults_name_their_symbols() {
    let kernel = "int f(int); kernel void k() { f(1); }";
    for (other, message) in [
        ("", "'k' uses 'f', which is not defined"),
        ("kernel void k() {}", "'k' is defined more than once"),
        ("int f(float x) { return x; }", "'k' calls 'f' with types that its definition does not have"),
    ] {
        assert_eq!(linked(&[kernel, other], LinkTarget::Executable).unwrap_err().to_string(), message);
    }
}

#[test]
fn inline_functions_may_be_defined_in_every_unit() {
    let header = "inline void plain() {} extern inline void shared() {}";
    let sources = ["a", "b"].map(|name| format!("{header} kernel void {name}() {{ plain(); shared(); }}"));
    assert_eq!(linked(&[&sources[0], &sources[1]], LinkTarget::Executable).unwrap().kernels.len(), 2);
}
