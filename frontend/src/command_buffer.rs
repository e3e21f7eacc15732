//! `cl_khr_command_buffer`: commands that are validated once, and then enqueued as one, any number of times.
//!
//! They run one after another in the order of recording. That meets every sync-point, since one can only name an
//! earlier command.

mod dispatch;

use std::sync::Arc;

use opencl_sys::*;
use parking_lot::Mutex;

use self::dispatch::Dispatch;
pub(crate) use self::dispatch::UPDATABLE_FIELDS;
pub use self::dispatch::{MutableCommand, Update};
use crate::area::Access;
use crate::backend::Length;
use crate::error::Result;
use crate::info::{Info, answer, unknown_query};
use crate::object::{Kind, Object};
use crate::queue::{Command, Enqueued, Queue};
use crate::scheduler::Profile;
use crate::{ensure, properties, require, trace};

/// `opencl_sys` has another number.
const CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR: u64 = 0x12B7;

pub type CommandBuffer = Object<CommandBufferData>;

pub struct CommandBufferData {
    queue: Arc<Queue>,
    property_list: Vec<u64>,
    is_mutable: bool,
    asserts: cl_mutable_dispatch_asserts_khr,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Shared with pending replays, and copied if one of them would see an update.
    steps: Arc<Vec<Step>>,
    is_finalized: bool,
    /// The handles that the client has been given. They last as long as the buffer.
    mutable_commands: Vec<Arc<MutableCommand>>,
}

#[derive(Clone)]
enum Step {
    Barrier,
    Transfer { length: Length, accesses: Vec<Access>, work: Arc<dyn Fn() -> Result + Send + Sync> },
    Dispatch(Arc<Dispatch>),
}

impl Kind for CommandBufferData {
    const TAG: [u8; 4] = *b"oxCb";
    const INVALID: (cl_int, &str) = (CL_INVALID_COMMAND_BUFFER_KHR, "command buffer");
}

/// Takes the place of a queue for one command.
#[derive(Default)]
pub struct Recorder(std::cell::Cell<Option<Step>>);

impl Recorder {
    pub(crate) fn take_down(
        &self,
        length: Length,
        accesses: Vec<Access>,
        work: impl Fn() -> Result + Send + Sync + 'static,
    ) {
        self.0.set(Some(Step::Transfer { length, accesses, work: Arc::new(work) }));
    }
}

fn check_asserts(asserts: Option<u64>) -> Result<cl_mutable_dispatch_asserts_khr> {
    let asserts = asserts.unwrap_or(0);
    let is_known = asserts & !CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR == 0;
    ensure!(is_known, CL_INVALID_VALUE, "the assertions {asserts:#x} are not valid");
    Ok(asserts)
}

impl State {
    fn is_executable(&self) -> bool {
        self.is_finalized && self.steps.iter().all(|step| !matches!(step, Step::Dispatch(it) if !it.is_complete()))
    }

    /// Checks that a command that waits for these sync-points may be added.
    fn check_open(&self, waits: &[cl_sync_point_khr]) -> Result {
        ensure!(!self.is_finalized, CL_INVALID_OPERATION, "the command buffer has been finalized");
        let are_known = waits.iter().all(|&point| (1..=self.steps.len()).contains(&(point as usize)));
        ensure!(are_known, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "a sync-point is not of this command buffer");
        Ok(())
    }

    fn add(&mut self, step: Step) -> cl_sync_point_khr {
        Arc::make_mut(&mut self.steps).push(step);
        self.steps.len() as cl_sync_point_khr
    }
}

impl CommandBuffer {
    pub fn new(queue: &Queue, list: &[u64]) -> Result<Arc<Self>> {
        queue.context.check_supports("cl_khr_command_buffer")?;
        let names = [CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR];
        let [flags, asserts] = properties::parse(list, names, CL_INVALID_VALUE)?;
        let (flags, known) =
            (flags.unwrap_or(0), CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR);
        ensure!(flags & !known == 0, CL_INVALID_VALUE, "the flags {flags:#x} are not valid");
        Ok(queue.create(CommandBufferData {
            queue: queue.on_host()?.share(),
            property_list: list.to_vec(),
            is_mutable: flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0,
            asserts: check_asserts(asserts)?,
            state: Mutex::default(),
        }))
    }

    /// Records the copy or fill that `enqueue` makes, or a barrier if it makes none.
    pub fn record(
        &self,
        list: &[u64],
        waits: &[cl_sync_point_khr],
        enqueue: impl FnOnce(Command) -> Enqueued,
    ) -> Result<cl_sync_point_khr> {
        let (mut state, recorder) = (self.state.lock(), Recorder::default());
        state.check_open(waits)?;
        properties::parse(list, [], CL_INVALID_VALUE)?;
        enqueue(Command { recorder: Some(&recorder), ..self.queue.marker() })?;
        Ok(state.add(recorder.0.take().unwrap_or(Step::Barrier)))
    }

    pub fn finalize(&self) -> Result {
        let mut state = self.state.lock();
        state.check_open(&[])?;
        state.is_finalized = true;
        Ok(())
    }

    /// The queue of a replay: the given one, or else that of the recording.
    pub fn queue_or_own<'a>(&'a self, given: Option<&'a Queue>) -> Result<&'a Queue> {
        let queue = given.unwrap_or(&self.queue);
        self.queue.context.check_same(&queue.context, "the queue")?;
        ensure!(queue.device == self.queue.device, CL_INVALID_DEVICE, "the queue is of another device");
        Ok(queue)
    }

    /// # Safety
    /// Its kernels run in the client's process: they must keep to their memory, and SVM must stay valid.
    pub unsafe fn enqueue(&self, command: Command) -> Enqueued {
        let steps = Some(self.state.lock()).filter(|state| state.is_executable()).map(|state| state.steps.clone());
        let steps = require!(steps, CL_INVALID_OPERATION, "it is not finalized, or a kernel lacks an argument");
        let mut whole = Profile::of(Length::Brief);
        for step in steps.iter() {
            let part = match step {
                Step::Dispatch(dispatch) if let Some(launch) = dispatch.launch() => launch.admit()?,
                Step::Transfer { length, accesses, .. } => {
                    Profile { accesses: accesses.clone(), ..Profile::of(*length) }
                }
                _ => continue,
            };
            whole.length = whole.length.max(part.length);
            whole.printer = whole.printer.or(part.printer);
            whole.accesses.extend(part.accesses);
        }
        let run = |step: &Step| match step {
            Step::Dispatch(dispatch) if let Some(launch) = dispatch.launch() => {
                // SAFETY: as this function requires.
                trace::span("kernel", dispatch.name(), || unsafe { launch.run() })
            }
            Step::Transfer { work, .. } => work(),
            _ => Ok(()),
        };
        command.submit_named(None, whole, move || steps.iter().try_for_each(run))
    }

    pub fn info(&self, name: cl_command_buffer_info_khr) -> Result<Info> {
        match name {
            CL_COMMAND_BUFFER_QUEUES_KHR => answer(&self.queue),
            CL_COMMAND_BUFFER_NUM_QUEUES_KHR => answer(1u32),
            CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => answer(self.reference_count()),
            CL_COMMAND_BUFFER_STATE_KHR => answer(match self.state.lock() {
                state if state.is_executable() => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
                state if state.is_finalized => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
                _ => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
            }),
            CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => answer(&self.property_list),
            CL_COMMAND_BUFFER_CONTEXT_KHR => answer(&self.queue.context),
            _ => Err(unknown_query(name)),
        }
    }
}
