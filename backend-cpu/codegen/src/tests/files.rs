//! The text files in `tests`: what the legaliser and the generators make of small functions.
//!
//! A file's folder names the machine, so no result depends on the host.

use oxcl_filetest::Case;
use oxcl_ir::Function;

use crate::cross::Machine;
use crate::legalize::{UNDEFINED, legalize};

/// Runs the files of each machine that this build has.
fn run(kind: &str, output_of: impl Fn(Machine, &Function) -> String) {
    let machines = [
        #[cfg(target_arch = "x86_64")]
        ("sse2", Machine::Sse2),
        ("avx2", Machine::Avx2),
        ("avx512", Machine::Avx512),
    ];
    for (name, machine) in machines {
        oxcl_filetest::run(format!("{}/tests/{kind}/{name}", env!("CARGO_MANIFEST_DIR")), |case: &Case| {
            let function = case.input.parse().unwrap();
            machine.check(&function).unwrap();
            output_of(machine, &function)
        });
    }
}

#[test]
fn legal_functions_are_as_expected() {
    run("legalize", |machine, function| {
        let text = legalize(function, machine.target(), true).unwrap().function.to_string();
        let mark_undefined = |line: &str| match line.split_once('>') {
            Some((picks, rest)) if picks.contains("shuffle") => {
                format!("{}>{rest}", picks.replace(&UNDEFINED.to_string(), "_"))
            }
            _ => line.into(),
        };
        text.split_inclusive('\n').map(mark_undefined).collect()
    });
}

#[test]
fn assembly_is_as_expected() {
    run("assembly", |machine, function| machine.assembly(function).unwrap());
}
