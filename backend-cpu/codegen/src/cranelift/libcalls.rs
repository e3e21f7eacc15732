//! The functions that Cranelift calls on x86-64 CPUs without FMA, SSE4.1 or SSSE3.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{ExternalName, LibCall};
use cranelift_codegen::{FinalizedMachReloc, FinalizedRelocTarget};
use oxcl_os::kernel_abi;

use crate::Error;

pub fn link(code: &mut [u8], relocations: &[FinalizedMachReloc]) -> Result<(), Error> {
    for relocation in relocations {
        let address = match (&relocation.target, relocation.kind) {
            (FinalizedRelocTarget::ExternalName(ExternalName::LibCall(call)), Reloc::Abs8) => address(*call),
            _ => None,
        };
        let address = address.ok_or_else(|| Error::Failed(format!("no address for {:?}", relocation.target)))?;
        let patched = (address as u64).wrapping_add_signed(relocation.addend);
        code[relocation.offset as usize..][..8].copy_from_slice(&patched.to_ne_bytes());
    }
    Ok(())
}

fn address(call: LibCall) -> Option<*const ()> {
    macro_rules! function {
        ($ty:ident, $function:path, $($arg:ident),*) => {{
            kernel_abi! {
                fn call($($arg: $ty),*) -> $ty {
                    $function($($arg),*)
                }
            }
            call as *const ()
        }};
    }
    Some(match call {
        LibCall::CeilF32 => function!(f32, f32::ceil, x),
        LibCall::CeilF64 => function!(f64, f64::ceil, x),
        LibCall::FloorF32 => function!(f32, f32::floor, x),
        LibCall::FloorF64 => function!(f64, f64::floor, x),
        LibCall::TruncF32 => function!(f32, f32::trunc, x),
        LibCall::TruncF64 => function!(f64, f64::trunc, x),
        LibCall::NearestF32 => function!(f32, f32::round_ties_even, x),
        LibCall::NearestF64 => function!(f64, f64::round_ties_even, x),
        LibCall::FmaF32 => function!(f32, libm::fmaf, a, b, c),
        LibCall::FmaF64 => function!(f64, libm::fma, a, b, c),
        #[cfg(target_arch = "x86_64")]
        LibCall::X86Pshufb => shuffle_bytes as *const (),
        _ => return None,
    })
}

kernel_abi! {
    #[cfg(target_arch = "x86_64")]
    #[expect(improper_ctypes_definitions, reason = "the C convention passes 128-bit vectors in registers")]
    fn shuffle_bytes(
        bytes: std::arch::x86_64::__m128i,
        picks: std::arch::x86_64::__m128i,
    ) -> std::arch::x86_64::__m128i {
        use std::arch::x86_64::__m128i;
        // SAFETY: a vector is 16 bytes with no invalid values.
        let [bytes, picks] = unsafe { std::mem::transmute::<[__m128i; 2], [[u8; 16]; 2]>([bytes, picks]) };
        let picked = picks.map(|pick| if pick < 0x80 { bytes[usize::from(pick % 16)] } else { 0 });
        // SAFETY: as above.
        unsafe { std::mem::transmute::<[u8; 16], __m128i>(picked) }
    }
}
