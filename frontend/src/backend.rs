//! What the object model asks of a backend. Everything that crosses this boundary is plain data.

mod device;
mod image;
mod kernel;
mod memory;
mod program;

pub use device::{Device, DeviceDescription, HOST_EXTENSIONS, ImageLimits, NamedVersion, SpirvSupport, Version};
pub use image::{Addressing, ChannelOrder, ChannelType, FillColor, Filter, ImageFormat, ImageKind, ImageView, Sampler};
pub use kernel::{Argument, Kernel, Launch, LaunchError, Length, NdRange};
pub use memory::{Allocation, Direction, Memory, MemoryError, Strided};
pub use program::{
    AccessQualifier, AddressSpace, BinaryKind, BuildError, Built, Compiler, Header, KernelInfo, Parameter,
    ParameterKind, Program, Source,
};
