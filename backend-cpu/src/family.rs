//! The launches that belong to one of the client's: the program's initializers before it, and the kernels that it
//! enqueues.
//!
//! Children run after the kernel that enqueued them has ended, which every flag of `enqueue_kernel` allows. They run
//! one at a time, each on all threads. All device queues behave alike, so a queue is only tested for being null.

mod child;
mod events;

use std::sync::Arc;

use oxcl_frontend::backend::{Launch, LaunchError, NdRange};
use oxcl_frontend::{fork, log};
use oxcl_ir::{KernelRole, Service};
use parking_lot::Mutex;

use self::child::Request;
use self::events::Events;
pub(crate) use self::events::MOST_COMMANDS;
use crate::image_descriptor::ImageDescriptor;
use crate::jit::LinkedProgram;

/// Runs the kernel with this index, and no other.
pub(crate) type RunAlone<'a> = &'a dyn Fn(usize, &Launch, Option<&Family>) -> Result<(), LaunchError>;

pub(crate) struct Family<'a> {
    program: &'a Arc<LinkedProgram>,
    root: &'a Launch<'a>,
    events: Mutex<Events>,
    /// A block may have captured their addresses.
    images: Mutex<Vec<Vec<ImageDescriptor>>>,
}

/// Runs a kernel of the client's with all that belongs to it.
pub(crate) fn launch(
    program: &Arc<LinkedProgram>,
    index: usize,
    launch: &Launch,
    run: RunAlone,
) -> Result<(), LaunchError> {
    if let Some(outcome) = &program.initialisation {
        let is_initializer = |&index: &usize| program.module().kernels[index].role == KernelRole::Initializer;
        let initialise = || {
            let _delay = fork::Delay::begin();
            let range = NdRange { dimensions: 1, offset: [0; 3], global: [1; 3], local: None };
            let mut initializers = (0..program.module().kernels.len()).filter(is_initializer);
            initializers
                .try_for_each(|it| with_children(program, it, &Launch { range, arguments: &[], ..*launch }, run))
        };
        // A client that begins with an initializer starts them all itself, and none must run twice.
        outcome.get_or_init(|| if is_initializer(&index) { Ok(()) } else { initialise() }).clone()?;
    }
    with_children(program, index, launch, run)
}

fn with_children(program: &Arc<LinkedProgram>, index: usize, root: &Launch, run: RunAlone) -> Result<(), LaunchError> {
    let family = Family { program, root, events: Mutex::new(Events::new()), images: Mutex::default() };
    run(index, root, Some(&family))?;
    loop {
        let Some(child) = family.events.lock().next().map_err(LaunchError)? else { return Ok(()) };
        run(child.kernel, &Launch { range: child.range, arguments: &child.arguments, ..*root }, Some(&family))?;
    }
}

impl Family<'_> {
    pub fn keep(&self, images: Vec<ImageDescriptor>) {
        self.images.lock().extend(Some(images).filter(|images| !images.is_empty()));
    }

    /// # Safety
    /// The operands must be what the service takes.
    pub unsafe fn serve(&self, service: Service, first: u64, second: u64) -> u64 {
        let draft = first as *mut Vec<u64>;
        match service {
            Service::DefaultQueue => self.root.default_queue as u64,
            Service::Draft => Box::into_raw(Box::new(vec![first])) as u64,
            Service::Append => {
                // SAFETY: a draft is one work-item's, from `Draft` until a service takes it.
                unsafe { (*draft).push(second) };
                first
            }
            Service::Submit | Service::SubGroups => {
                // SAFETY: as above.
                let words = unsafe { Box::from_raw(draft) };
                let answer = Request::new(self.program, &words).and_then(|request| match service {
                    Service::SubGroups => request.sub_groups(self.root),
                    _ => self.events.lock().enqueue(request.child(self.root)?, request.waits, second != 0),
                });
                answer.inspect_err(|reason| log::error(format_args!("a kernel cannot enqueue: {reason}"))).unwrap_or(0)
            }
            Service::GroupSize => self.program.child(first).map_or(0, |child| child.limits().largest_group as u64),
            Service::CreateEvent => self.events.lock().create_user_event().unwrap_or(0),
            Service::IsEvent => self.events.lock().has(first).into(),
            Service::CountReferences | Service::SetStatus | Service::Profile => {
                let mut events = self.events.lock();
                match service {
                    Service::CountReferences => events.count_references(first, second as i64),
                    Service::SetStatus => events.set_user_status(first, second as i32),
                    // SAFETY: the kernel answers for its memory until its children have ended.
                    _ => unsafe { events.profile(first, second as usize) },
                }
                0
            }
        }
    }
}
