//! The generator for x86-64 with AVX2: its own instruction selection, regalloc2, and iced-x86's encoder.

mod address;
mod constants;
mod emit;
mod machine;
mod opcodes;
mod order;
mod scalar;
mod select;
mod shuffle;
mod vector;

use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};
use oxcl_ir::Function;
use regalloc2::checker::Checker;
use regalloc2::{Algorithm, RegallocOptions};

use crate::legalize::{Target, legalize};
use crate::{Error, Image};

const TARGET: Target = Target {
    vector_bytes: 32,
    fma: true,
    lane_shifts: true,
    masked_memory: true,
    fast_gather: false,
    half_conversions: true,
    atomic_logic: false,
};

pub fn is_supported() -> bool {
    cfg_select! {
        target_arch = "x86_64" => {
            use std::is_x86_feature_detected as has;
            has!("avx2") && has!("fma") && has!("f16c") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt")
        }
        _ => false,
    }
}

pub fn compile(function: &Function) -> Result<Image, Error> {
    Ok(generate(function)?.0)
}

pub fn assembly(function: &Function) -> Result<String, Error> {
    let (image, code_bytes) = generate(function)?;
    let (mut formatter, mut text) = (IntelFormatter::new(), String::new());
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_space_after_operand_separator(true);
    for instruction in Decoder::new(64, &image.bytes[..code_bytes], DecoderOptions::NONE) {
        _ = write!(text, "{:6x}  ", instruction.ip());
        formatter.format(&instruction, &mut text);
        text.push('\n');
    }
    Ok(text)
}

/// The image, and how many of its bytes are instructions.
fn generate(function: &Function) -> Result<(Image, usize), Error> {
    let mut function = legalize(function, TARGET)?;
    let (loops, inner_loops) = order::arrange(&mut function);
    let mut program = select::select(&function, &loops, inner_loops);
    constants::place(&mut program);
    let (view, registers) = (machine::Allocatable::new(&program), machine::registers());
    let options = RegallocOptions { verbose_log: false, validate_ssa: cfg!(test), algorithm: Algorithm::Ion };
    let allocation = regalloc2::run(&view, &registers, &options).map_err(|error| Error::Failed(error.to_string()))?;
    if cfg!(test) {
        let mut checker = Checker::new(&view, &registers);
        checker.prepare(&allocation);
        checker.run().map_err(|errors| Error::Failed(format!("{errors:?}")))?;
    }
    emit::emit(&view, &allocation).map_err(|error| Error::Failed(error.to_string()))
}
