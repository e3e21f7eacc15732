//! What OxCL promises where the specification demands less, or nothing.

mod hostile;
mod runtime;

use super::language::Program;
use super::{Check, images};

const PROGRAMS: [Program; 4] = programs!["oxcl";
    extensions: OXCL "Clang's extensions of OpenCL C work",
    gnu: OXCL "GNU C and its built-ins work as in Clang",
    clang: OXCL "what the standard leaves open or reserves is as in Clang",
    latitude: OXCL "where OpenCL C lets a platform do less, it does what a C programmer expects",
];

pub(super) fn checks() -> Vec<Check> {
    let language = PROGRAMS.map(|program| {
        let check = program.check();
        Check { name: format!("language_{}", check.name), ..check }
    });
    let suites = [runtime::checks(), runtime::refusals(), hostile::checks(), language.into(), images::promises()];
    suites.into_iter().flatten().collect()
}
