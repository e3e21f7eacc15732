//! The generator for every host: Cranelift, with 128-bit vectors.
//!
//! It needs nothing of the CPU, and takes every function that the legaliser does.

mod libcalls;
mod translate;

use std::sync::OnceLock;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::unwind::UnwindInfo;
use cranelift_codegen::isa::{self, OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CompiledCode, Context};
use oxcl_ir::{Function, Value};

use crate::legalize::{Target, legalize};
use crate::outline::Unwinding;
use crate::{Effort, Error, Generator, Image, Outline};

pub fn host(effort: Effort, verifies: bool) -> Result<&'static dyn TargetIsa, Error> {
    type Host = OnceLock<Result<OwnedTargetIsa, String>>;
    static HOSTS: [[Host; 2]; 2] = [const { [const { OnceLock::new() }; 2] }; 2];
    let host = HOSTS[effort as usize][usize::from(verifies)]
        .get_or_init(|| configure(cranelift_native::builder()?, effort, verifies));
    host.as_deref().map_err(|reason| Error::Unsupported(format!("for this CPU: {reason}")))
}

pub fn configure(machine: isa::Builder, effort: Effort, verifies: bool) -> Result<OwnedTargetIsa, String> {
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", if effort == Effort::Full { "speed" } else { "none" }),
        ("enable_verifier", if verifies { "true" } else { "false" }),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("libcall_call_conv", if cfg!(windows) { "system_v" } else { "isa_default" }),
    ] {
        flags.set(name, value).map_err(|error| error.to_string())?;
    }
    machine.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
}

/// `fma` says whether a `MulAdd` rounds once.
pub fn compile(function: &Function, isa: &dyn TargetIsa, fma: bool) -> Result<Image, Error> {
    let (code, legal) = run(function, isa, fma, false)?;
    let mut bytes = code.code_buffer().to_vec();
    libcalls::link(&mut bytes, code.buffer.relocs())?;
    let layout = code.buffer.frame_layout();
    // The return address and the frame pointer lie above the frame.
    let frame_bytes = layout.map_or(0, |layout| layout.frame_to_fp_offset) + 16;
    let slot = layout.and_then(|layout| layout.stackslots.values().next()).map_or(0, |slot| slot.offset);
    let mut windows_unwind_info = Vec::new();
    let unwinding = match code.create_unwind_info(isa).map_err(|error| Error::Failed(error.to_string()))? {
        Some(UnwindInfo::WindowsX64(info)) => {
            windows_unwind_info.resize(info.emit_size(), 0);
            info.emit(&mut windows_unwind_info);
            None
        }
        Some(UnwindInfo::SystemV(info)) => isa.create_systemv_cie().map(|common| Unwinding::Cranelift(common, info)),
        _ => None,
    };
    let slot_offset = i64::from(slot) - i64::from(frame_bytes);
    let mut outline = Outline { code_bytes: bytes.len() as u32, locations: Vec::new(), slot_offset, unwinding };
    for span in code.buffer.get_srclocs_sorted().iter().filter(|span| !span.loc.is_default()) {
        outline.locate(span.start, legal[Value::from_u32(span.loc.bits())].location);
    }
    Ok(Image { bytes, frame_bytes, outline, windows_unwind_info })
}

pub fn assembly(function: &Function, isa: &dyn TargetIsa, fma: bool) -> Result<String, Error> {
    let text = run(function, isa, fma, true)?.0.vcode.unwrap_or_default();
    // Those lines are notes for the unwind tables, not instructions.
    Ok(text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("unwind ")).collect())
}

pub fn target(isa: &dyn TargetIsa, fma: bool) -> Target {
    Target {
        vector_bytes: Generator::Cranelift.vector_bytes(),
        vector_registers: if isa.name() == "x64" { 16 } else { 32 },
        fma,
        lane_shifts: false,
        masked_memory: false,
        half_conversions: false,
        atomic_logic: true,
        narrow_lanes: false,
        complete: false,
    }
}

/// Also gives the legal function, whose values the code's source locations number.
fn run(
    function: &Function,
    isa: &dyn TargetIsa,
    fma: bool,
    with_text: bool,
) -> Result<(CompiledCode, Function), Error> {
    let legal = legalize(function, target(isa, fma), isa.flags().enable_verifier())?;
    let mut context = Context::for_function(translate::translate(&legal.function, isa));
    context.set_disasm(with_text);
    context.compile(isa, &mut ControlPlane::default()).map_err(|error| Error::Failed(format!("{:?}", error.inner)))?;
    Ok((context.take_compiled_code().ok_or_else(|| Error::Failed("Cranelift gave no code".into()))?, legal.function))
}
