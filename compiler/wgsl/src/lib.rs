//! Compiles WGSL compute shaders: naga reads and validates them, and this crate lowers its module to IR.

mod constants;
mod expression;
mod function;
mod globals;
mod math;
mod mend;
mod operator;
mod padding;
mod panics;
mod place;
mod statement;
mod types;

use std::borrow::Cow;

use naga::back::PipelineConstants;
use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use oxcl_opencl_c::{Library, MacroOption, Revision};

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
pub fn compile(
    source: &[u8],
    overrides: &[MacroOption],
    library: &dyn Library,
    revision: Revision,
) -> Result<oxcl_ir::Module> {
    if source.len() > LONGEST_SOURCE {
        return Err(log_line(format_args!("a WGSL program may have {LONGEST_SOURCE} bytes at most")));
    }
    let source = str::from_utf8(source).map_err(log_line)?;
    let builder = std::thread::Builder::new().stack_size(BASE_STACK + source.len() * STACK_FOR_EACH_BYTE);
    std::thread::scope(|scope| {
        let thread = builder.spawn_scoped(scope, || translate_mended(source, overrides, library, revision));
        let thread = thread.map_err(|error| log_line(format_args!("cannot get a stack for the compiler: {error}")))?;
        thread.join().unwrap_or_else(|panic| Err(panics::log(&*panic)))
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

fn translate_mended(
    source: &str,
    overrides: &[MacroOption],
    library: &dyn Library,
    revision: Revision,
) -> Result<oxcl_ir::Module> {
    let translate = |text: &str| {
        let (module, info) = panics::contain(|| read(text, overrides))?;
        function::lower(text, &module, &info, library).map_err(log_line)
    };
    let error = match mend::mend(source) {
        Ok(None) => return translate(source),
        Ok(Some(text)) => match translate(&text) {
            Ok(module) => return Ok(module),
            Err(error) => error,
        },
        Err(reason) => log_line(reason),
    };
    // An error is best shown in the text as it was written. A unit of version 1 was built from that text, and must build.
    let as_written = translate(source)?;
    if revision == Revision::First { Ok(as_written) } else { Err(error) }
}

/// All that naga does.
fn read(source: &str, overrides: &[MacroOption]) -> Result<(naga::Module, ModuleInfo)> {
    let mut module = parse(source)?;
    module.entry_points.retain(|entry| entry.stage == naga::ShaderStage::Compute);
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::default() | Capabilities::SHADER_FLOAT16);
    let info = validator.validate(&module).map_err(|error| error.emit_to_string_with_path(source, FILE_NAME))?;
    let values = override_values(&module, overrides).map_err(log_line)?;
    let processed = process_overrides(&module, &info, None, &values).map_err(|error| match error {
        PipelineConstantError::ValidationError(error) => error.emit_to_string_with_path(source, FILE_NAME),
        error => log_line(error),
    })?;
    Ok(match processed {
        (Cow::Owned(module), info) => (module, info.into_owned()),
        (Cow::Borrowed(_), Cow::Owned(info)) => (module, info),
        (Cow::Borrowed(_), Cow::Borrowed(_)) => (module, info),
    })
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
