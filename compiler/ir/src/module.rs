//! Modules: the functions, variables and kernels of a translation unit or a linked program.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Function, Space, Type};

/// Names a function or variable. Overloads have different symbols.
pub type Symbol = Arc<str>;

/// Finds definitions by name: in a module, or in the built-in library.
pub trait Symbols: Sync {
    fn function(&self, symbol: &str) -> Option<&Function>;
    fn variable(&self, symbol: &str) -> Option<&Variable>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Linkage {
    Internal,
    Exported,
    /// Exported, and any one of several definitions will do.
    Weak,
}

/// A symbol that is used but not defined comes from another module or from the built-in library.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Module {
    pub functions: BTreeMap<Symbol, (Linkage, Function)>,
    pub variables: BTreeMap<Symbol, (Linkage, Variable)>,
    /// In source order. Linking moves the [children](KernelRole::Child) to the end.
    pub kernels: Vec<Kernel>,
    /// Whether linking has found functions that call themselves, or one another.
    pub has_recursion: bool,
    /// The names that locations refer to.
    pub files: Vec<String>,
    /// The text of source lines by file and number, as far as it has been kept for reports and debuggers.
    pub lines: BTreeMap<(u16, u32), String>,
}

impl Module {
    pub fn keep_text(&mut self, file: u16, text: &str) {
        self.lines.extend((1..).zip(text.lines()).map(|(number, line)| ((file, number), line.to_owned())));
    }
}

impl Symbols for Module {
    fn function(&self, symbol: &str) -> Option<&Function> {
        self.functions.get(symbol).map(|(_, function)| function)
    }

    fn variable(&self, symbol: &str) -> Option<&Variable> {
        self.variables.get(symbol).map(|(_, variable)| variable)
    }
}

/// A variable that is not private. A `Local` one exists once a work-group, the others once a program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub space: Space,
    pub bytes: u64,
    pub align: u32,
    /// The first bytes; the rest are zero.
    pub initial: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

/// Adds the address of `target` to the eight bytes at `offset` of a variable's initial value.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u64,
    pub target: Symbol,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    /// Takes one parameter for each of `params` and returns nothing.
    pub function: Symbol,
    pub params: Vec<KernelParam>,
    pub required_group_size: Option<[u32; 3]>,
    /// How many sub-groups a work-group must have.
    pub required_sub_groups: Option<u32>,
    /// One of [`SUB_GROUP_SIZES`](crate::SUB_GROUP_SIZES).
    pub required_sub_group_size: Option<u16>,
    /// The text of `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
    /// Whether the local size must divide the global size.
    pub uniform_groups: bool,
    pub role: KernelRole,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum KernelRole {
    Plain,
    /// It constructs the program's variables, and runs once before any other kernel.
    Initializer,
    /// A block that only kernels can enqueue. They name it by the address of this variable, its token.
    Child(Symbol),
}

impl Kernel {
    /// A plain one, with no demands on its work-groups.
    pub fn new(name: String, function: Symbol, params: Vec<KernelParam>) -> Self {
        let (required_group_size, required_sub_groups, required_sub_group_size, attributes, uniform_groups) =
            Default::default();
        let role = KernelRole::Plain;
        Self {
            name,
            function,
            params,
            required_group_size,
            required_sub_groups,
            required_sub_group_size,
            attributes,
            uniform_groups,
            role,
        }
    }

    pub fn is_child(&self) -> bool {
        matches!(self.role, KernelRole::Child(_))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelParam {
    pub name: String,
    /// The text of `CL_KERNEL_ARG_TYPE_NAME`.
    pub type_name: String,
    pub kind: ParamKind,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
    /// Set for a parameter that the client does not see. Such parameters come last.
    pub measures: Option<Measure>,
}

impl KernelParam {
    /// With no qualifiers.
    pub fn new(name: String, type_name: String, kind: ParamKind) -> Self {
        Self { name, type_name, kind, is_const: false, is_restrict: false, is_volatile: false, measures: None }
    }
}

/// Has the driver pass the bytes of a buffer as an `i64`, and refuse a launch if they are too few.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Measure {
    /// The index of the buffer's parameter.
    pub buffer: usize,
    pub least_bytes: u64,
}

/// What the client passes, and so what the kernel's function receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParamKind {
    /// A scalar or vector of this type. The client pads three lanes to four, and passes a byte for a `bool`.
    Value(Type),
    /// A struct or union, received as the address of bytes that all work-items share and none may write.
    Aggregate { bytes: u32, align: u32 },
    /// An address in global, constant or local memory.
    Pointer(Space),
    /// The address of the image's descriptor.
    Image(ImageKind, ImageAccess),
    /// The sampler's bits, as an `i32`.
    Sampler,
    /// The address of its header, in global memory.
    Pipe(ImageAccess),
    /// The handle of an on-device queue, as an `i64`.
    Queue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageKind {
    D1,
    D1Array,
    D1Buffer,
    D2,
    D2Array,
    D2Depth,
    D2ArrayDepth,
    D3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageAccess {
    Read,
    Write,
    ReadWrite,
}
