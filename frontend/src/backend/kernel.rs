//! Kernels and their launches.

use std::ops::Range;

use smallvec::SmallVec;

use super::{AccessQualifier, ImageView, Sampler};

/// One kernel of an executable program.
pub trait Kernel: Send + Sync {
    /// Runs every work-item and all that they enqueue, and returns when that has ended and its `printf` output is written.
    /// It may be called on a client's thread, and on several threads at once.
    ///
    /// # Safety
    /// The arguments must match the kernel's parameters, and their addresses must stay valid throughout.
    unsafe fn launch(&self, launch: &Launch) -> Result<(), LaunchError>;

    /// Called at the enqueue. Refuses a launch that is known to fail, and says how long any other will take.
    fn admit(&self, launch: &Launch) -> Result<Length, LaunchError>;

    /// Whether it may read, and whether it may write, the memory of this argument.
    fn reads_and_writes(&self, _index: usize) -> [bool; 2] {
        [true; 2]
    }

    /// Whether a launch may print, so that the process should not end without it.
    fn has_output(&self) -> bool;

    /// Says that the process is ending, and no longer waits for a launch that has output.
    fn abandon(&self);

    /// The most work-items in a work-group for which there are resources.
    fn max_work_group_size(&self) -> usize;

    /// The local size that this launch gets when it names none.
    fn suggested_local_size(&self, launch: &Launch) -> [usize; 3];

    /// Bytes of local memory that the kernel itself declares, without its arguments.
    fn local_memory_size(&self) -> u64;

    /// Bytes of private memory for each work-item.
    fn private_memory_size(&self) -> u64;

    /// The work-items in each sub-group of a work-group of this shape, or `None` without sub-groups.
    fn sub_group_size(&self, _local: [usize; 3]) -> Option<usize> {
        None
    }
}

/// How long a command will take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Length {
    /// It is certain to end so soon that a client that did not ask to wait may be made to.
    Brief,
    /// It should end before another thread could wake, but may take any time.
    LikelyBrief,
    Long,
}

/// One validated request to run a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    pub range: NdRange,
    /// One value for each parameter, of the parameter's kind.
    pub arguments: &'a [Argument],
    /// The most threads that may take part, the caller included: the compute units of the queue's device.
    pub threads: usize,
    /// The handle of the default on-device queue, or 0.
    pub default_queue: usize,
}

/// The work-items of a launch. Unused dimensions have offset 0 and size 1. No size is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    /// The size that the client or `reqd_work_group_size` asks for. It divides `global` unless the kernel
    /// allows non-uniform work-groups. With `None` the backend picks a size that divides `global`.
    pub local: Option<[usize; 3]>,
}

/// The value of one kernel argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// A scalar, vector or structure, exactly as long as the parameter.
    Bytes(SmallVec<[u8; 16]>),
    /// A global or constant pointer, and the bytes from it to the end of its object. A null pointer has size 0.
    Buffer {
        address: usize,
        size: usize,
        /// The bytes of its object that lie before it, which only an SVM pointer has.
        before: usize,
        /// What the object's flags allow kernels to do.
        access: AccessQualifier,
    },
    /// This many bytes of local memory for each work-group.
    Local(usize),
    Image(ImageView),
    Sampler(Sampler),
}

impl Argument {
    /// A pointer to the start of an object that kernels may read and write.
    pub fn buffer(address: usize, size: usize) -> Self {
        Self::Buffer { address, size, before: 0, access: AccessQualifier::ReadWrite }
    }

    /// A pointer into memory whose bounds are unknown. Its object is taken to be the whole address space.
    pub fn unbounded(address: usize) -> Self {
        Self::Buffer { address, size: usize::MAX - address, before: address, access: AccessQualifier::ReadWrite }
    }

    /// The addresses that a kernel may reach through it, if it names global memory.
    #[inline]
    pub fn extent(&self) -> Option<Range<usize>> {
        match *self {
            Self::Buffer { address, size, before, .. } => Some(address - before..address + size),
            Self::Image(ref image) => Some(image.address..image.address + image.bytes()),
            Self::Bytes(_) | Self::Local(_) | Self::Sampler(_) => None,
        }
    }
}

/// Why a launch did not run. The client sees `CL_OUT_OF_RESOURCES`, and the text in the log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LaunchError(pub String);
