//! The generators for x86-64 with AVX2 or AVX-512: their own instruction selection, regalloc2, and iced-x86's encoder.

mod address;
mod constants;
mod copies;
mod embed;
mod emit;
mod evex;
mod isolate;
mod logic;
mod machine;
mod masks;
mod memory;
mod opcodes;
mod order;
mod scalar;
mod select;
mod shuffle;
mod vector;
mod windows;

use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};
use oxcl_ir::Function;
use regalloc2::checker::Checker;
use regalloc2::{Algorithm, Output, RegallocOptions, VReg};

use crate::legalize::{Target, legalize};
use crate::{Error, Generator, Image};

pub fn is_supported(generator: Generator) -> bool {
    cfg_select! {
        target_arch = "x86_64" => {
            use std::is_x86_feature_detected as has;
            let has_scalars = has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt");
            let has_avx512 = has!("avx512f") && has!("avx512vl") && has!("avx512dq") && has!("avx512bw") && has!("avx512cd");
            has_scalars && has!("avx2") && has!("fma") && has!("f16c") && (generator == Generator::Avx2 || has_avx512)
        }
        _ => generator == Generator::Cranelift,
    }
}

pub fn assembly(function: &Function, generator: Generator) -> Result<String, Error> {
    let image = generate(function, generator, false)?;
    let (mut formatter, mut text) = (IntelFormatter::new(), String::new());
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_space_after_operand_separator(true);
    for instruction in Decoder::new(64, &image.bytes[..image.outline.code_bytes as usize], DecoderOptions::NONE) {
        _ = write!(text, "{:6x}  ", instruction.ip());
        formatter.format(&instruction, &mut text);
        text.push('\n');
    }
    Ok(text)
}

pub fn target(generator: Generator) -> Target {
    Target {
        vector_bytes: generator.vector_bytes(),
        vector_registers: generator.vector_registers(),
        fma: true,
        lane_shifts: true,
        masked_memory: true,
        half_conversions: true,
        atomic_logic: false,
        narrow_lanes: true,
        complete: generator == Generator::Avx512,
    }
}

pub fn generate(function: &Function, generator: Generator, verifies: bool) -> Result<Image, Error> {
    if !function.slots.is_empty() {
        return Err(Error::Unsupported("a function with slots".into()));
    }
    let mut legal = legalize(function, target(generator), verifies)?;
    let (loops, inner_loops) = order::arrange(&mut legal.function);
    let mut program = select::select(&legal, &loops, inner_loops, generator == Generator::Avx512);
    if program.evex {
        embed::fold(&mut program);
    }
    constants::place(&mut program);
    isolate::isolate_loops(&mut program);
    if program.registers.len() >= VReg::MAX {
        return Err(Error::Unsupported("a function of this size".into()));
    }
    let view = machine::Allocatable::new(&program);
    emit::emit(&view, &allocate(&view, verifies)?).map_err(|error| Error::Failed(error.to_string()))
}

fn allocate(view: &machine::Allocatable, verifies: bool) -> Result<Output, Error> {
    let registers = machine::registers(view.program.evex);
    let options = RegallocOptions { verbose_log: false, validate_ssa: verifies, algorithm: Algorithm::Ion };
    let mut allocation =
        regalloc2::run(view, &registers, &options).map_err(|error| Error::Failed(error.to_string()))?;
    copies::spare(view, &mut allocation);
    // The checker comes last, to see the very moves that are emitted.
    if verifies {
        let mut checker = Checker::new(view, &registers);
        checker.prepare(&allocation);
        checker.run().map_err(|errors| Error::Failed(format!("{errors:?}")))?;
    }
    Ok(allocation)
}
