//! Recorded launches, and the updates of `cl_khr_command_buffer_mutable_dispatch`.

use std::sync::{Arc, Weak};

use opencl_sys::*;

use super::{CommandBuffer, Step, check_asserts};
use crate::error::Result;
use crate::info::{Info, answer, unknown_query};
use crate::kernel::{Kernel, Owners, RangeRequest, ReadyLaunch};
use crate::object::{Kind, Object};
use crate::{ensure, properties, require};

pub(crate) const UPDATABLE_FIELDS: cl_mutable_dispatch_fields_khr = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
    | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

pub(super) struct Dispatch {
    /// A copy that the client cannot reach, with the arguments of this launch.
    kernel: Arc<Kernel>,
    dimensions: u32,
    /// The offset, the global size and the local size, as in a [`RangeRequest`].
    sizes: [Vec<usize>; 3],
    readiness: Readiness,
}

enum Readiness {
    /// It keeps the objects of those that are set.
    LacksArguments { _owners: Owners },
    /// `None` if it has no work-items.
    Complete(Option<ReadyLaunch>),
}

impl Dispatch {
    fn new(buffer: &CommandBuffer, kernel: Arc<Kernel>, request: RangeRequest, may_defer: bool) -> Result<Self> {
        let readiness = match may_defer && !kernel.has_all_arguments() {
            true => Readiness::LacksArguments { _owners: kernel.prepare_without_arguments(&buffer.queue, request)? },
            false => Readiness::Complete(kernel.prepare(&buffer.queue, request)?),
        };
        let sizes = [request.offset, request.global, request.local].map(<[_]>::to_vec);
        let dispatch = Self { kernel, dimensions: request.dimensions, sizes, readiness };
        dispatch.launch().map(ReadyLaunch::admit).transpose()?;
        Ok(dispatch)
    }

    pub fn name(&self) -> &str {
        self.kernel.name()
    }

    pub fn is_complete(&self) -> bool {
        matches!(self.readiness, Readiness::Complete(_))
    }

    pub fn launch(&self) -> Option<&ReadyLaunch> {
        if let Readiness::Complete(launch) = &self.readiness { launch.as_ref() } else { None }
    }

    fn has_uniform_groups(&self) -> bool {
        std::iter::zip(&self.sizes[1], &self.sizes[2]).all(|(global, &local)| global.is_multiple_of(local))
    }
}

pub type MutableCommand = Object<MutableCommandData>;

pub struct MutableCommandData {
    buffer: Weak<CommandBuffer>,
    index: usize,
    kernel: Arc<Kernel>,
    pub dimensions: u32,
    property_list: Vec<u64>,
    fields: cl_mutable_dispatch_fields_khr,
}

impl Kind for MutableCommandData {
    const TAG: [u8; 4] = *b"oxMc";
    const INVALID: (cl_int, &str) = (CL_INVALID_MUTABLE_COMMAND_KHR, "mutable command");
}

/// A change to one launch.
pub struct Update<'a> {
    pub command: &'a MutableCommand,
    /// Its dimensions may be 0, and its arrays empty, for no change.
    pub range: RangeRequest<'a>,
    /// Which of the arguments and the execution information `set` changes.
    pub fields: cl_mutable_dispatch_fields_khr,
    pub set: Box<dyn FnOnce(&Kernel) -> Result + 'a>,
}

fn dispatch_at(steps: &[Step], index: usize) -> &Arc<Dispatch> {
    let Step::Dispatch(dispatch) = &steps[index] else { unreachable!("only launches have handles") };
    dispatch
}

impl CommandBuffer {
    pub fn record_launch(
        &self,
        list: &[u64],
        waits: &[cl_sync_point_khr],
        kernel: &Kernel,
        request: RangeRequest,
    ) -> Result<(cl_sync_point_khr, Arc<MutableCommand>)> {
        let mut state = self.state.lock();
        state.check_open(waits)?;
        let names = [CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_ASSERTS_KHR];
        let [fields, asserts] = properties::parse(list, names, CL_INVALID_VALUE)?;
        let fields = fields.unwrap_or(UPDATABLE_FIELDS);
        ensure!(fields & !UPDATABLE_FIELDS == 0, CL_INVALID_VALUE, "the updatable fields {fields:#x} are not valid");
        let counts_groups = self.asserts | check_asserts(asserts)? != 0;
        ensure!(!counts_groups || !request.local.is_empty(), CL_INVALID_VALUE, "the assertion needs a local size");
        let may_defer = self.is_mutable && fields & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0;
        let dispatch = Dispatch::new(self, kernel.duplicate(), request, may_defer)?;
        let command = self.create(MutableCommandData {
            buffer: self.watch(),
            index: state.steps.len(),
            kernel: kernel.share(),
            dimensions: request.dimensions,
            property_list: list.to_vec(),
            fields,
        });
        state.mutable_commands.push(command.clone());
        Ok((state.add(Step::Dispatch(Arc::new(dispatch))), command))
    }

    /// Makes all of the changes, or none.
    pub fn update(&self, updates: Vec<Update>) -> Result {
        let mut state = self.state.lock();
        ensure!(state.is_finalized, CL_INVALID_OPERATION, "the command buffer has not been finalized");
        ensure!(self.is_mutable, CL_INVALID_OPERATION, "the command buffer lacks CL_COMMAND_BUFFER_MUTABLE_KHR");
        let mut steps = Vec::clone(&state.steps);
        for update in updates {
            let (index, is_ours) = (update.command.index, std::ptr::eq(update.command.buffer.as_ptr(), self));
            ensure!(is_ours, CL_INVALID_MUTABLE_COMMAND_KHR, "the command is of another command buffer");
            steps[index] = Step::Dispatch(Arc::new(self.updated(dispatch_at(&steps, index), update)?));
        }
        // The old steps may hold the last owner of an object, whose destructor may call back.
        let _old = std::mem::replace(&mut state.steps, Arc::new(steps));
        drop(state);
        Ok(())
    }

    fn updated(&self, old: &Dispatch, Update { command, range, fields, set }: Update) -> Result<Dispatch> {
        let (dimensions, given) = (old.dimensions, [range.offset, range.global, range.local]);
        ensure!([0, dimensions].contains(&range.dimensions), CL_INVALID_OPERATION, "work_dim is not {dimensions}");
        let of_sizes = [
            CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR,
            CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR,
            CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR,
        ];
        let changed = (0..3).filter(|&at| !given[at].is_empty()).fold(fields, |all, at| all | of_sizes[at]);
        let fixed = changed & !command.fields;
        ensure!(fixed == 0, CL_INVALID_OPERATION, "the fields {fixed:#x} were not recorded as updatable");
        let kernel = old.kernel.duplicate();
        set(&kernel)?;
        let [offset, global, local] =
            std::array::from_fn(|at| if given[at].is_empty() { &old.sizes[at] } else { given[at] });
        let new = Dispatch::new(self, kernel, RangeRequest { dimensions, offset, global, local }, true)?;
        let is_alike = new.has_uniform_groups() == old.has_uniform_groups();
        ensure!(is_alike, CL_INVALID_OPERATION, "the update changes whether the work-groups are uniform");
        Ok(new)
    }
}

impl MutableCommand {
    pub fn info(&self, name: cl_mutable_command_info_khr) -> Result<Info> {
        let buffer = require!(self.buffer.upgrade(), CL_INVALID_MUTABLE_COMMAND_KHR, "its command buffer has gone");
        let sizes = |which: usize| {
            let mut sizes = dispatch_at(&buffer.state.lock().steps, self.index).sizes[which].clone();
            sizes.resize(self.dimensions as usize, 0);
            answer(sizes)
        };
        match name {
            CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => answer(&buffer.queue),
            CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => answer(&buffer),
            CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => answer(CL_COMMAND_NDRANGE_KERNEL),
            CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => answer(&self.property_list),
            CL_MUTABLE_DISPATCH_KERNEL_KHR => answer(&self.kernel),
            CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => answer(self.dimensions),
            CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => sizes(0),
            CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => sizes(1),
            CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => sizes(2),
            _ => Err(unknown_query(name)),
        }
    }
}
