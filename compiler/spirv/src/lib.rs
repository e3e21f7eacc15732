//! Translates OpenCL SPIR-V to IR.

mod annotations;
mod arithmetic;
mod composites;
mod constants;
mod control;
mod debug;
mod enqueue;
mod extended;
mod extension;
mod groups;
mod images;
mod imports;
mod intel_sub_groups;
mod intrinsics;
mod kernels;
mod local_initializers;
mod mangling;
mod memory;
mod modes;
mod odd_widths;
mod pipes;
mod reader;
mod support;
mod synchronization;
mod translator;
mod types;
mod wide_integers;

use oxcl_opencl_c::{Library, Revision};
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

pub use support::{EXTENSIONS, INSTRUCTION_SETS, NEWEST_MINOR_VERSION, Support};

/// The error says what is wrong with the module.
type Result<T> = std::result::Result<T, String>;
type Id = u32;

/// How to translate a module.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// The bytes of specialisation constants, by their ids.
    pub constants: &'a [(u32, Vec<u8>)],
    pub uniform_groups: bool,
    pub library: &'a dyn Library,
    pub revision: Revision,
    /// Whether to describe each function for debuggers, and mark each statement.
    pub describes: bool,
}

impl Settings<'_> {
    /// Whether the module is from a version 1 binary, which must still build: what was ignored then is ignored now.
    fn is_lenient(&self) -> bool {
        self.revision == Revision::First
    }
}

/// Checks a module's outline, and gives the id and size of each specialisation constant.
pub fn inspect(module: &[u8]) -> Result<Vec<(u32, usize)>> {
    let words = reader::words(module)?;
    let instructions = reader::instructions(&words)?;
    let annotations = annotations::Annotations::new(&instructions, false)?;
    let (mut sizes, mut constants) = (FxHashMap::default(), Vec::new());
    for inst in &instructions {
        match inst.op {
            Op::TypeBool => drop(sizes.insert(inst.word(0)?, 1)),
            Op::TypeInt | Op::TypeFloat => drop(sizes.insert(inst.word(0)?, inst.word(1)?.div_ceil(8) as usize)),
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                let size = *sizes.get(&inst.word(0)?).ok_or_else(|| inst.locate("the type is not a scalar"))?;
                constants.extend(annotations.literal(inst.word(1)?, Decoration::SpecId).map(|id| (id, size)));
            }
            _ => {}
        }
    }
    Ok(constants)
}

/// Imports and built-ins are left as symbols, so the module has to go through `oxcl_ir::link`, even alone.
pub fn translate(module: &[u8], settings: Settings<'_>) -> Result<oxcl_ir::Module> {
    let words = reader::words(module)?;
    translator::translate(&reader::instructions(&words)?, settings)
}
