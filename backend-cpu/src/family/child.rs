//! Checks what a kernel asks to enqueue, and makes a launch of it.

use std::sync::Arc;

use oxcl_frontend::backend::{Argument, Kernel, Launch, NdRange};
use oxcl_ir::{ParamKind, Space};

use crate::device::LOCAL_MEMORY_SIZE;
use crate::jit::{LinkedProgram, Source};
use crate::run::CpuKernel;

pub(super) struct Child {
    pub kernel: usize,
    pub range: NdRange,
    pub arguments: Vec<Argument>,
}

/// The words of a draft; [`oxcl_ir::Service::Draft`] gives their order.
pub(super) struct Request<'a> {
    /// `None` for a marker.
    source: Option<Source<'a>>,
    has_queue: bool,
    range: &'a [u64; 10],
    pub waits: &'a [u64],
    arguments: &'a [u64],
}

fn items(sizes: [usize; 3]) -> usize {
    sizes.into_iter().fold(1, usize::saturating_mul)
}

impl<'a> Request<'a> {
    pub fn new(program: &'a Arc<LinkedProgram>, words: &'a [u64]) -> Result<Self, String> {
        let parse = || {
            let (&[token, queue], rest) = words.split_first_chunk()?;
            let (range, rest) = rest.split_first_chunk()?;
            let (&count, rest) = rest.split_first()?;
            let (waits, arguments) = rest.split_at_checked(count as usize)?;
            Some(Self { source: program.child(token), has_queue: queue != 0, range, waits, arguments })
        };
        parse().ok_or_else(|| "the wait list does not agree with its length".into())
    }

    fn range(&self, source: Source) -> Result<NdRange, String> {
        let dimensions = self.range[0] as usize;
        let sizes = |first: usize, padding| {
            std::array::from_fn(|axis| if axis < dimensions { self.range[first + axis] as usize } else { padding })
        };
        let (offset, global, local) = (sizes(1, 0), sizes(4, 1), sizes(7, 1));
        let local = Some(local).filter(|local| !local.contains(&0));
        let divides = |local: [usize; 3]| (0..3).all(|axis| global[axis].is_multiple_of(local[axis]));
        let ids_fit = items(global) < usize::MAX && (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some());
        match local {
            _ if !(1..=3).contains(&dimensions) || !ids_fit => Err("the ND-range is not valid".into()),
            Some(local) if items(local) > source.limits().largest_group => {
                Err(format!("a work-group of {local:?} exceeds {}", source.limits().largest_group))
            }
            Some(local) if source.kernel.uniform_groups && !divides(local) => {
                Err(format!("{local:?} does not divide {global:?}"))
            }
            _ => Ok(NdRange { dimensions: dimensions as u32, offset, global, local }),
        }
    }

    /// The count of a work-group's sub-groups in the upper half, and their greatest size in the lower.
    pub fn sub_groups(&self, root: &Launch) -> Result<u64, String> {
        let source = self.source.ok_or("there is no block")?;
        let (kernel, mut range) = (CpuKernel::new(source.program.clone(), source.index), self.range(source)?);
        range.global = range.global.map(|size| size.max(1));
        let local = range.local.unwrap_or_else(|| kernel.suggested_local_size(&Launch { range, ..*root }));
        let size = kernel.sub_group_size(local).unwrap_or(1);
        Ok((items(local).div_ceil(size) << 32 | size) as u64)
    }

    /// `None` if there is nothing to run.
    pub fn child(&self, root: &Launch) -> Result<Option<Child>, String> {
        if !self.has_queue {
            return Err("the queue is null; the host makes a default one with CL_QUEUE_ON_DEVICE_DEFAULT".into());
        }
        let Some(source) = self.source else { return Ok(None) };
        if let Some(refusal) = &source.limits().refusal {
            return Err(refusal.0.clone());
        }
        let (range, arguments) = (self.range(source)?, self.arguments(source, root).ok_or("an argument is missing")?);
        let sizes = arguments.iter().filter_map(|it| if let Argument::Local(size) = *it { Some(size) } else { None });
        let local_bytes = sizes.fold(source.needs.local_bytes, |sum, size| sum.saturating_add(size as u64));
        if arguments.contains(&Argument::Local(0)) || local_bytes > LOCAL_MEMORY_SIZE {
            return Err(format!("a local argument is empty, or they exceed {LOCAL_MEMORY_SIZE} bytes"));
        }
        Ok((items(range.global) > 0).then_some(Child { kernel: source.index, range, arguments }))
    }

    fn arguments(&self, source: Source, root: &Launch) -> Option<Vec<Argument>> {
        let mut rest = self.arguments;
        let mut next = |kind| {
            let bytes = match kind {
                ParamKind::Value(ty) => ty.stored().bytes().next_power_of_two() as usize,
                ParamKind::Aggregate { bytes, .. } => bytes as usize,
                _ => 8,
            };
            let words = rest.split_off(..bytes.div_ceil(8))?;
            Some(match kind {
                ParamKind::Pointer(Space::Local) => Argument::Local(words[0] as usize),
                ParamKind::Pointer(_) | ParamKind::Pipe(_) => pointer(words[0] as usize, root),
                _ => Argument::Bytes(words.iter().flat_map(|word| word.to_le_bytes()).take(bytes).collect()),
            })
        };
        source.kernel.params.iter().map(|param| next(param.kind)).collect()
    }
}

/// A pointer has bounds if all of the client's arguments that it could have come from agree on them.
fn pointer(address: usize, root: &Launch) -> Argument {
    let mut sources = root.arguments.iter().filter_map(|argument| match (argument, argument.extent()?) {
        (&Argument::Buffer { access, .. }, extent) if (extent.start..=extent.end).contains(&address) => {
            Some(Argument::Buffer { address, size: extent.end - address, before: address - extent.start, access })
        }
        _ => None,
    });
    match sources.next() {
        _ if address == 0 => Argument::buffer(0, 0),
        Some(first) if sources.all(|other| other == first) => first,
        _ => Argument::unbounded(address),
    }
}
