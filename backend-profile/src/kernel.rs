//! A kernel of the wrapped backend, under the described device's limits.

use std::sync::Arc;

use oxcl_frontend::backend::{
    AccessQualifier, AddressSpace, Argument, DeviceDescription, Kernel, KernelInfo, Launch, LaunchError, Length,
    NdRange, ParameterKind,
};

/// For each work-item. No query gives this, so every GPU gets NVIDIA's limit.
const MOST_PRIVATE_BYTES_ON_GPU: usize = 512 << 10;

#[derive(Clone)]
pub struct Limits {
    pub description: Arc<DeviceDescription>,
    /// The wrapped device's, which do the work of all the compute units.
    pub threads: usize,
}

pub struct LimitedKernel {
    pub inner: Arc<dyn Kernel>,
    pub info: Arc<KernelInfo>,
    pub limits: Limits,
}

impl LimitedKernel {
    fn for_inner<'a>(&self, launch: &Launch<'a>) -> Launch<'a> {
        let launch = Launch { threads: self.limits.threads, ..*launch };
        if launch.range.local.is_some() {
            return launch;
        }
        let wanted = self.inner.suggested_local_size(&launch);
        let mut room = self.max_work_group_size();
        let allowed = [0, 1, 2].map(|axis| {
            let most = wanted[axis].min(room).min(self.limits.description.max_work_item_sizes[axis]);
            let size = (1..=most).rfind(|&size| launch.range.global[axis].is_multiple_of(size)).unwrap_or(1);
            room /= size;
            size
        });
        Launch { range: NdRange { local: (allowed != wanted).then_some(allowed), ..launch.range }, ..launch }
    }

    fn check_resources(&self, arguments: &[Argument]) -> Result<(), LaunchError> {
        use ParameterKind::*;
        let DeviceDescription { max_parameter_size, max_constant_arguments, max_constant_size, images, .. } =
            *self.limits.description;
        let kinds = || self.info.parameters.iter().map(|parameter| parameter.kind);
        let count = |is_it: fn(ParameterKind) -> bool| kinds().filter(|&kind| is_it(kind)).count();
        let bytes = kinds().map(|kind| if let Value(size) = kind { size } else { size_of::<usize>() }).sum();
        let constants = kinds().zip(arguments).filter(|(kind, _)| *kind == Pointer(AddressSpace::Constant));
        let constant_sizes: Vec<_> = constants.map(|(_, it)| it.extent().map_or(0, |extent| extent.len())).collect();
        let largest_constant = constant_sizes.iter().copied().filter(|&size| size != usize::MAX).max().unwrap_or(0);
        let most_private = if self.limits.description.is_gpu() { MOST_PRIVATE_BYTES_ON_GPU } else { usize::MAX };
        for (what, needed, limit) in [
            ("bytes of private memory", self.private_memory_size() as usize, most_private),
            ("bytes of arguments", bytes, max_parameter_size),
            ("constant arguments", constant_sizes.len(), max_constant_arguments as usize),
            ("bytes in a constant argument", largest_constant, max_constant_size as usize),
            ("samplers", count(|kind| kind == Sampler), images.max_samplers as usize),
            (
                "images to read",
                count(|kind| matches!(kind, Image(_, AccessQualifier::ReadOnly))),
                images.max_read_arguments as usize,
            ),
            (
                "images to write",
                count(|kind| matches!(kind, Image(_, AccessQualifier::WriteOnly))),
                images.max_write_arguments as usize,
            ),
        ] {
            if needed > limit {
                return Err(LaunchError(format!("'{}' has {needed} {what}; the limit is {limit}", self.info.name)));
            }
        }
        Ok(())
    }
}

impl Kernel for LimitedKernel {
    unsafe fn launch(&self, launch: &Launch) -> Result<(), LaunchError> {
        // SAFETY: the arguments are the caller's.
        unsafe { self.inner.launch(&self.for_inner(launch)) }
    }

    fn admit(&self, launch: &Launch) -> Result<Length, LaunchError> {
        self.check_resources(launch.arguments)?;
        self.inner.admit(&self.for_inner(launch))
    }

    fn reads_and_writes(&self, index: usize) -> [bool; 2] {
        self.inner.reads_and_writes(index)
    }

    fn has_output(&self) -> bool {
        self.inner.has_output()
    }

    fn abandon(&self) {
        self.inner.abandon();
    }

    fn max_work_group_size(&self) -> usize {
        self.inner.max_work_group_size().min(self.limits.description.max_work_group_size)
    }

    fn suggested_local_size(&self, launch: &Launch) -> [usize; 3] {
        let launch = self.for_inner(launch);
        launch.range.local.unwrap_or_else(|| self.inner.suggested_local_size(&launch))
    }

    fn local_memory_size(&self) -> u64 {
        self.inner.local_memory_size()
    }

    fn private_memory_size(&self) -> u64 {
        self.inner.private_memory_size()
    }

    fn sub_group_size(&self, local: [usize; 3]) -> Option<usize> {
        self.inner.sub_group_size(local).filter(|_| self.limits.description.max_sub_groups > 0)
    }
}
