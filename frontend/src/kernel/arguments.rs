//! The values that a kernel's arguments have been set to.

use std::sync::{Arc, Weak};

use opencl_sys::*;
use smallvec::SmallVec;

use super::Kernel;
use crate::area::{Access, Area};
use crate::backend::{
    self, AccessQualifier, AddressSpace, Argument, ImageKind, ImageView, Parameter, ParameterKind, Version,
};
use crate::error::Result;
use crate::mem::{Mem, flags};
use crate::sampler::Sampler;
use crate::{ensure, require};

/// An argument as the client gives it, read according to the parameter's kind.
pub enum ArgumentValue<'a> {
    Bytes(&'a [u8]),
    Local(usize),
    Mem(Option<&'a Mem>),
    Sampler(&'a Sampler),
    Queue(&'a crate::queue::Queue),
    Svm(usize),
}

pub type Owners = SmallVec<[Arc<Mem>; 8]>;

#[derive(Clone)]
pub struct Arguments {
    pub values: Vec<Argument>,
    sources: Vec<Source>,
}

#[derive(Clone)]
enum Source {
    Unset,
    Plain,
    /// Setting an argument does not keep an object alive; enqueuing does. A sub-buffer that has gone in between is
    /// harmless while its root is there.
    Mem {
        object: Weak<Mem>,
        root: Option<Weak<Mem>>,
    },
}

impl Source {
    #[inline(always)]
    fn set(&mut self, new: Option<&Mem>) {
        *self = match (&*self, new) {
            (Self::Mem { object, .. }, Some(new)) if std::ptr::eq(object.as_ptr(), new) => return,
            (_, Some(new)) => Self::Mem { object: new.watch(), root: new.parent.as_ref().map(|it| it.root().watch()) },
            (_, None) => Self::Plain,
        };
    }
}

impl Arguments {
    pub fn unset(count: usize) -> Self {
        Self { values: vec![Argument::Local(0); count], sources: vec![Source::Unset; count] }
    }

    #[inline]
    pub fn local_bytes(&self) -> u64 {
        let size = |value: &Argument| if let Argument::Local(size) = *value { size as u64 } else { 0 };
        self.values.iter().map(size).fold(0, u64::saturating_add)
    }

    pub fn are_all_set(&self) -> bool {
        !self.sources.iter().any(|source| matches!(source, Source::Unset))
    }

    /// Owners of the memory objects, for as long as a launch needs them.
    #[inline]
    pub fn owners(&self, must_all_be_set: bool) -> Result<Owners> {
        let mut owners = SmallVec::new();
        for (index, source) in self.sources.iter().enumerate() {
            match source {
                Source::Unset if must_all_be_set => {
                    return Err(crate::error!(CL_INVALID_KERNEL_ARGS, "argument {index} has not been set"));
                }
                Source::Unset | Source::Plain => {}
                Source::Mem { object, root } => owners.push(require!(
                    object.upgrade().or_else(|| root.as_ref()?.upgrade()),
                    CL_INVALID_KERNEL_ARGS,
                    "the memory object of argument {index} has been released"
                )),
            }
        }
        Ok(owners)
    }

    /// What a launch may do with each argument's memory.
    #[cold]
    pub fn accesses(&self, kernel: &Kernel, code: &dyn backend::Kernel) -> Vec<Access> {
        let access = |index: usize| {
            let (value, [reads, writes]) = (&self.values[index], code.reads_and_writes(index));
            let area = Area::linear(value.extent().filter(|extent| !extent.is_empty() && (reads || writes))?);
            let allowed = match (kernel.info.parameters[index].kind, value) {
                (ParameterKind::Image(_, access), _)
                | (ParameterKind::Pointer(_), &Argument::Buffer { access, .. }) => access,
                _ => return None,
            };
            let (reads, writes) =
                (reads && allowed != AccessQualifier::WriteOnly, writes && allowed != AccessQualifier::ReadOnly);
            match &self.sources[index] {
                Source::Mem { object, root } => {
                    let owner = object.upgrade().or_else(|| root.as_ref()?.upgrade())?;
                    Some(Access::new(Some(&owner), area, reads, writes))
                }
                _ if kernel.program.context.coarse.contain(area.place.address) => {
                    Some(Access::new(None, area, reads, writes))
                }
                // Commands may share finer memory.
                _ => Some(Access::possible(area)),
            }
        };
        (0..self.values.len()).filter_map(access).collect()
    }
}

/// One argument of a kernel, about to be set.
#[derive(Clone, Copy)]
pub struct ArgumentSlot<'a> {
    kernel: &'a Kernel,
    index: usize,
    parameter: &'a Parameter,
    pub kind: ParameterKind,
}

impl Kernel {
    #[inline]
    pub fn argument(&self, index: usize) -> Result<ArgumentSlot<'_>> {
        self.parameter(index).map(|parameter| ArgumentSlot { kernel: self, index, parameter, kind: parameter.kind })
    }
}

impl ArgumentSlot<'_> {
    /// Inlined, it keeps only the arms for the kinds that the caller has found.
    #[inline(always)]
    pub fn set(self, value: ArgumentValue) -> Result {
        use {AddressSpace::*, ArgumentValue as Value, ParameterKind::*};
        let (context, parameter) = (&self.kernel.program.context, self.parameter);
        let name = &parameter.name;
        if let Value::Mem(Some(object)) = value {
            ensure!(object.context == *context, CL_INVALID_CONTEXT, "the object for '{name}' is of another context");
        }
        let plain = match (self.kind, value) {
            (ParameterKind::Value(size), Value::Bytes(bytes)) => {
                ensure!(bytes.len() == size, CL_INVALID_ARG_SIZE, "'{name}' has {size} bytes, not {}", bytes.len());
                return self.store(None, |slot| match slot {
                    Argument::Bytes(old) => old.copy_from_slice(bytes),
                    _ => *slot = Argument::Bytes(SmallVec::from_slice(bytes)),
                });
            }
            (Pointer(Global | Constant), Value::Mem(Some(buffer))) => {
                let (address, size, access) =
                    (buffer.buffer_address()?, buffer.size, flags::kernel_access(buffer.flags));
                return self.store(Some(buffer), |slot| *slot = Argument::Buffer { address, size, before: 0, access });
            }
            (Image(kind, access), Value::Mem(image)) => {
                let image = require!(image, CL_INVALID_MEM_OBJECT, "the image for '{name}' is null");
                let view = checked_view(image, kind, access, name)?;
                return self.store(Some(image), |slot| *slot = Argument::Image(*view));
            }
            (Pipe(_), Value::Mem(pipe)) => {
                let pipe = require!(pipe.filter(|it| it.is_pipe()), CL_INVALID_MEM_OBJECT, "'{name}' needs a pipe");
                return self.store(Some(pipe), |slot| *slot = Argument::buffer(pipe.address, pipe.size));
            }
            (Queue, Value::Queue(queue)) => {
                let fits = queue.on_host().is_err() && queue.context == *context;
                ensure!(fits, CL_INVALID_DEVICE_QUEUE, "'{name}' needs an on-device queue of the kernel's context");
                Argument::Bytes(SmallVec::from_slice(&queue.handle().to_ne_bytes()))
            }
            (Pointer(Local), Value::Local(size)) => {
                let may_be_empty = context.description.version >= Version(3, 1, 0);
                ensure!(size > 0 || may_be_empty, CL_INVALID_ARG_SIZE, "the local memory for '{name}' has size 0");
                Argument::Local(size)
            }
            (Pointer(Global | Constant), Value::Mem(None) | Value::Svm(0)) => Argument::buffer(0, 0),
            (Pointer(Global | Constant), Value::Svm(address)) => context.pointer_argument(address)?,
            (ParameterKind::Sampler, Value::Sampler(sampler)) => {
                context.check_same(&sampler.context, "the sampler")?;
                Argument::Sampler(sampler.value)
            }
            _ => {
                let type_name = &parameter.type_name;
                return Err(crate::error!(CL_INVALID_ARG_VALUE, "the value does not suit '{type_name} {name}'"));
            }
        };
        self.store(None, |slot| *slot = plain)
    }

    /// Writing in place is much quicker than moving a value that has just been put together.
    #[inline(always)]
    fn store(self, object: Option<&Mem>, write: impl FnOnce(&mut Argument)) -> Result {
        let mut arguments = self.kernel.arguments.lock();
        let Arguments { values, sources } = match triomphe::Arc::get_mut(&mut arguments) {
            Some(unshared) => unshared,
            None => triomphe::Arc::make_mut(&mut arguments),
        };
        write(&mut values[self.index]);
        sources[self.index].set(object);
        Ok(())
    }
}

fn checked_view<'a>(image: &'a Mem, kind: ImageKind, access: AccessQualifier, name: &str) -> Result<&'a ImageView> {
    let view = image.image()?;
    ensure!(view.kind == kind, CL_INVALID_MEM_OBJECT, "'{name}' needs an {kind:?}, not an {:?}", view.kind);
    let forbidding = match access {
        AccessQualifier::ReadOnly => CL_MEM_WRITE_ONLY,
        AccessQualifier::WriteOnly => CL_MEM_READ_ONLY,
        AccessQualifier::ReadWrite => CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY,
    };
    ensure!(image.flags & forbidding == 0, CL_INVALID_ARG_VALUE, "the image's flags forbid {access:?} '{name}'");
    Ok(view)
}
