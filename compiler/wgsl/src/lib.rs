//! Compiles WGSL compute shaders: naga reads and validates them, and this crate lowers its module to IR.

mod constants;
mod expression;
mod function;
mod math;
mod operator;
mod padding;
mod place;
mod statement;
mod types;
mod zero_vectors;

use naga::back::PipelineConstants;
use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use oxcl_opencl_c::{Library, MacroOption};

/// The error says what is wrong with the program.
type Result<T> = std::result::Result<T, String>;

const LONGEST_SOURCE: usize = 1 << 20;
/// naga recurses along chains of operators, so the stack grows with the source. Only touched pages take memory.
const BASE_STACK: usize = 16 << 20;
const STACK_FOR_EACH_BYTE: usize = 4 << 10;
/// The time to draw an error grows with the cube of its marks.
const MOST_LABELS: usize = 16;
const FILE_NAME: &str = "<source>";

/// Built-ins are left as symbols, so the module has to go through `oxcl_ir::link`. The error is the build log.
pub fn compile(source: &[u8], overrides: &[MacroOption], library: &dyn Library) -> Result<oxcl_ir::Module> {
    if source.len() > LONGEST_SOURCE {
        return Err(log_line(format_args!("a WGSL program may have {LONGEST_SOURCE} bytes at most")));
    }
    let source = str::from_utf8(source).map_err(log_line)?;
    let builder = std::thread::Builder::new().stack_size(BASE_STACK + source.len() * STACK_FOR_EACH_BYTE);
    std::thread::scope(|scope| {
        let thread = builder.spawn_scoped(scope, || translate(source, overrides, library));
        let thread = thread.map_err(|error| log_line(format_args!("cannot get a stack for the compiler: {error}")))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn log_line(reason: impl std::fmt::Display) -> String {
    format!("error: {reason}\n")
}

fn parse(source: &str) -> Result<naga::Module> {
    naga::front::wgsl::parse_str(source).map_err(|error| match error.location(source) {
        Some(at) if error.labels().len() > MOST_LABELS => {
            format!("{FILE_NAME}:{}:{}: {}", at.line_number, at.line_position, log_line(error.message()))
        }
        _ => error.emit_to_string_with_path(source, FILE_NAME),
    })
}

fn translate(source: &str, overrides: &[MacroOption], library: &dyn Library) -> Result<oxcl_ir::Module> {
    // If the changed text does not parse, the error is best shown in the text as it was written.
    let changed = zero_vectors::spell_out(source);
    let (source, mut module) = match changed.as_deref().map(|text| (text, parse(text))) {
        Some((text, Ok(module))) => (text, module),
        _ => (source, parse(source)?),
    };
    module.entry_points.retain(|entry| entry.stage == naga::ShaderStage::Compute);
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::default() | Capabilities::SHADER_FLOAT16);
    let info = validator.validate(&module).map_err(|error| error.emit_to_string_with_path(source, FILE_NAME))?;
    let values = override_values(&module, overrides).map_err(log_line)?;
    let (module, info) = process_overrides(&module, &info, None, &values).map_err(|error| match error {
        PipelineConstantError::ValidationError(error) => error.emit_to_string_with_path(source, FILE_NAME),
        error => log_line(error),
    })?;
    function::lower(source, &module, &info, library).map_err(log_line)
}

fn override_values(module: &naga::Module, options: &[MacroOption]) -> Result<PipelineConstants> {
    // naga knows an override that has an `@id` by that number alone.
    let key = |name: &String| {
        let named = module.overrides.iter().find(|(_, it)| it.name.as_ref() == Some(name));
        named.and_then(|(_, it)| it.id).map_or_else(|| name.clone(), |id| id.to_string())
    };
    let mut values = PipelineConstants::default();
    for option in options {
        match option {
            MacroOption::Undefine(name) => drop(values.remove(&key(name))),
            MacroOption::Define { name, value } => {
                let number = number(value).ok_or_else(|| format!("'{value}' is no value for the override '{name}'"))?;
                values.insert(key(name), number);
            }
        }
    }
    Ok(values)
}

fn number(text: &str) -> Option<f64> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits.trim_end_matches(['i', 'u']), 16).ok().map(f64::from),
        None if let Ok(truth) = text.parse::<bool>() => Some(truth.into()),
        None => text.strip_suffix(['i', 'u', 'f', 'h']).unwrap_or(text).parse().ok(),
    }
}
