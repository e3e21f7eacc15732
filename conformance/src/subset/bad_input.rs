//! Programs that are illegal or careless, in ways for which the specification says what happens.

use anyhow::{Result, ensure};
use opencl_sys::CL_BUILD_PROGRAM_FAILURE;

use super::Check;
use crate::client::{Range, Session};
use crate::rule::{self, Source};
use crate::support::require_groups_of;

/// Each has a name, the section and the rule that it breaks, and its source.
#[rustfmt::skip]
pub const ILLEGAL: [(&str, Source, &str, &str); 10] = [
    ("error_directive", rule::PREPROCESSOR, "#error stops a build, as in C99", "#error stop"),
    ("kernel_result", rule::RESTRICTIONS, "a kernel returns void", "kernel int k() { return 0; }"),
    ("private_pointer_argument", rule::RESTRICTIONS, "a kernel takes no private pointer", "kernel void k(int* p) {}"),
    ("variable_length", rule::RESTRICTIONS, "no array has a variable length", "kernel void k(int n) { int a[n]; }"),
    ("mixed_address_spaces", rule::ADDRESS_SPACES, "a pointer does not convert between named address spaces",
        "kernel void k(global int* p) { local int* q = p; }"),
    ("write_to_constant", rule::ADDRESS_SPACES, "constant memory is read-only",
        "kernel void k(constant int* p) { *p = 1; }"),
    ("initialised_local", rule::ADDRESS_SPACES, "a local variable has no initialiser",
        "kernel void k() { local int x = 1; }"),
    ("repeated_component", Source::C("Vector Components"), "an assigned swizzle repeats no component",
        "kernel void k() { float4 v = 0; v.xx = (float2)(1, 2); }"),
    ("missing_component", Source::C("Vector Components"), "a component beyond the vector's length is an error",
        "kernel void k() { float2 v = 0; v.z = 1; }"),
    ("vector_conversion", Source::C("Implicit Conversions"), "vectors do not convert implicitly",
        "kernel void k() { float4 v = (int4)(1); }"),
];

pub(super) fn checks() -> Vec<Check> {
    let check = |(name, section, words, source): (&str, Source, &str, &'static str)| {
        Check::new(name, section.says(words), move |session| {
            let code = session.context.program(source)?.build("").err().map_or(0, |error| error.code);
            ensure!(code == CL_BUILD_PROGRAM_FAILURE, "the build gave {code} for: {source}");
            Ok(())
        })
    };
    let careless = checks![
        division_by_zero: ARITHMETIC "an integer division by zero, or one that overflows, raises no exception",
        struct_argument_is_private: ADDRESS_SPACES "a kernel's arguments are private to each work-item",
    ];
    ILLEGAL.into_iter().map(check).chain(careless).collect()
}

fn division_by_zero(session: &Session) -> Result<()> {
    let source = "kernel void k(global long* out, int zero) {
        size_t i = get_global_id(0);
        T lowest = (T)(1) << (T)(sizeof(out[0]) * 8 - 1), odd = (T)(i & 1), none = (T)(zero);
        volatile T sink = lowest / odd + lowest % odd + odd / none + odd % none + lowest / -odd + lowest % -odd;
        sink = odd / (T)(0);
        out[i] = i;
    }";
    for ty in ["char", "ushort", "int", "uint", "long", "ulong", "char4", "int4", "long2"] {
        let out = session.buffer(&[0i64; 256])?;
        session.run(&session.build(source, &format!("-D T={ty}"))?, "k", &[&out, &0], &Range::items(256))?;
        same!(session.read::<i64>(&out)?, (0..256).collect::<Vec<_>>());
    }
    Ok(())
}

fn struct_argument_is_private(session: &Session) -> Result<()> {
    let source = "typedef struct { int first; int rest[7]; } S;
    kernel void k(global int* out, S s) {
        int i = get_global_id(0);
        s.first += i;
        s.rest[i % 7] += i;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = s.first + s.rest[i % 7] + s.rest[(i + 1) % 7];
    }";
    require_groups_of(session, 32)?;
    let (out, program) = (session.buffer(&[0; 96])?, session.build(source, "")?);
    session.run(&program, "k", &[&out, &&[100, 1, 1, 1, 1, 1, 1, 1][..]], &Range::groups(&[96], &[32]))?;
    same!(session.read::<i32>(&out)?, (0..96).map(|id| 102 + 2 * id).collect::<Vec<_>>());
    Ok(())
}
