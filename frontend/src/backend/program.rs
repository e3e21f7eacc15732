//! Compiling, linking and what the result says about its kernels.

use std::sync::Arc;

use super::{DeviceDescription, ImageKind, Kernel};

/// What a client gave to be compiled.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    Text(&'a [u8]),
    /// A module that passed `Compiler::inspect_il`, with the values of its specialisation constants by id.
    Il {
        module: &'a [u8],
        constants: &'a [(u32, Vec<u8>)],
    },
}

/// A header that `#include` finds by name.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
}

#[derive(Clone)]
pub struct Built {
    pub program: Arc<dyn Program>,
    pub log: String,
}

/// Each variant holds the build log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BuildError {
    InvalidOptions(String),
    Failed(String),
}

pub trait Compiler: Send + Sync {
    /// Makes a compiled object.
    fn compile(&self, source: Source, headers: &[Header], options: &str) -> Result<Built, BuildError>;

    /// Makes an executable, or a library if the options ask for one, from objects and libraries.
    fn link(&self, inputs: &[Arc<dyn Program>], options: &str) -> Result<Built, BuildError>;

    /// Makes an executable in one step.
    fn build(&self, source: Source, options: &str) -> Result<Built, BuildError>;

    /// Makes an executable from what `load` gave.
    fn build_loaded(&self, program: &Arc<dyn Program>, options: &str) -> Result<Built, BuildError>;

    /// Reads what `Program::binary` wrote, or says what is wrong with it.
    fn load(&self, binary: &[u8]) -> Result<Arc<dyn Program>, String>;

    /// A compiler that accepts only what the standard promises on a device that is a part of this one's.
    fn restricted_to(&self, description: &DeviceDescription) -> Box<dyn Compiler>;

    /// The id and size of each specialisation constant in a module, or what is wrong with it.
    /// Only called if the device lists an intermediate language.
    fn inspect_il(&self, _module: &[u8]) -> Result<Vec<(u32, usize)>, String> {
        Err("the device reads no intermediate language".into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryKind {
    Object,
    Library,
    Executable,
}

pub trait Program: Send + Sync + std::any::Any {
    fn kind(&self) -> BinaryKind;

    fn binary(&self) -> &[u8];

    /// Empty unless this is an executable that has been built.
    fn kernels(&self) -> &[Arc<KernelInfo>];

    /// The index in `kernels` of the one with this name. A client may ask for each, so this must not search them all.
    fn find_kernel(&self, name: &str) -> Option<usize>;

    /// The kernel at this index of `kernels`.
    fn kernel(&self, index: usize) -> Arc<dyn Kernel>;

    /// Bytes of the variables in this address space that its kernels can reach.
    fn variable_size(&self, space: AddressSpace) -> usize;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelInfo {
    pub name: String,
    /// The kernel's attributes as written, separated by spaces.
    pub attributes: String,
    pub parameters: Vec<Parameter>,
    /// Whether the client may query the parameters.
    pub has_argument_info: bool,
    pub required_work_group_size: Option<[usize; 3]>,
    /// How many sub-groups a work-group must have.
    pub required_sub_groups: Option<usize>,
    pub required_sub_group_size: Option<usize>,
    /// Whether the local size must divide the global size.
    pub uniform_work_groups: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    pub type_name: String,
    pub kind: ParameterKind,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    /// Passed by value, in this many bytes.
    Value(usize),
    Pointer(AddressSpace),
    Image(ImageKind, AccessQualifier),
    Sampler,
    /// Its argument is a buffer.
    Pipe(AccessQualifier),
    /// Its argument is the bytes of an on-device queue's handle.
    Queue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressSpace {
    Global,
    Constant,
    Local,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessQualifier {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}
