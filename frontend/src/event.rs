//! Events. What they wait for, and what waits for them, is kept in the scheduler's graph.

use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use opencl_sys::*;
use oxcl_os::clock;

use crate::check::commands;
use crate::check::order::Ticket;
use crate::context::Context;
use crate::error::Result;
use crate::info::{Info, answer, unknown_query};
use crate::object::{Kind, Object};
use crate::queue::Queue;
use crate::{ensure, graph, require, scheduler};

pub type Event = Object<EventData>;

/// Receives the event, and the status that it asked about or the error that ended the command.
pub type Callback = Box<dyn FnOnce(&Event, cl_int) + Send>;

pub struct EventData {
    owner: Owner,
    command_type: cl_command_type,
    status: AtomicI32,
    /// When each status was reached, by status, if the queue profiles.
    times: Option<[AtomicU64; 4]>,
    /// This event's node in the graph, or 0 before it has one.
    pub(crate) node: AtomicU64,
    /// While checking, its command's place in the order that the client has asked for.
    pub(crate) ticket: OnceLock<Arc<Ticket>>,
}

enum Owner {
    User(Arc<Context>),
    Command(Arc<Queue>),
}

impl Kind for EventData {
    const TAG: [u8; 4] = *b"oxEv";
    const INVALID: (cl_int, &str) = (CL_INVALID_EVENT, "event");
}

impl Event {
    pub fn user(context: &Context) -> Arc<Self> {
        context.open_user_events.fetch_add(1, Ordering::Relaxed);
        context.create(EventData {
            owner: Owner::User(context.share()),
            command_type: CL_COMMAND_USER,
            status: AtomicI32::new(CL_SUBMITTED),
            times: None,
            ticket: OnceLock::new(),
            node: AtomicU64::new(0),
        })
    }

    pub(crate) fn command(queue: &Queue, command_type: cl_command_type) -> Arc<Self> {
        queue.create(EventData {
            owner: Owner::Command(queue.share()),
            command_type,
            status: AtomicI32::new(CL_QUEUED),
            times: queue.is_profiling().then(|| [clock::now(); 4].map(AtomicU64::new)),
            ticket: OnceLock::new(),
            node: AtomicU64::new(0),
        })
    }

    pub(crate) fn context(&self) -> &Arc<Context> {
        match &self.owner {
            Owner::User(context) => context,
            Owner::Command(queue) => &queue.context,
        }
    }

    pub(crate) fn queue(&self) -> Option<&Arc<Queue>> {
        match &self.owner {
            Owner::User(_) => None,
            Owner::Command(queue) => Some(queue),
        }
    }

    pub(crate) fn status(&self) -> cl_int {
        self.status.load(Ordering::Acquire)
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    /// The status, for a client that is about to learn it.
    #[inline]
    fn observe(&self) -> cl_int {
        let status = self.status();
        if status <= CL_COMPLETE && self.context().description.is_discrete {
            self.ticket.get().into_iter().for_each(|ticket| commands::observe(ticket));
            self.context().coarse.hide();
        }
        status
    }

    pub(crate) fn await_end(&self) {
        scheduler::wait(self);
        self.observe();
    }

    pub(crate) fn advance(&self, status: cl_int) {
        if let (Some(times), Ok(index)) = (&self.times, usize::try_from(status)) {
            times[index].store(clock::now(), Ordering::Relaxed);
        }
        self.status.store(status, Ordering::Release);
    }

    pub fn set_user_status(&self, status: cl_int) -> Result {
        ensure!(self.queue().is_none(), CL_INVALID_EVENT, "the event is not a user event");
        ensure!(status <= CL_COMPLETE, CL_INVALID_VALUE, "execution_status is neither CL_COMPLETE nor negative");
        ensure!(scheduler::end_user_event(self, status), CL_INVALID_OPERATION, "the status has already been set");
        self.context().open_user_events.fetch_sub(1, Ordering::Relaxed);
        Ok(())
    }

    pub fn add_callback(&self, status: cl_int, callback: Callback) -> Result {
        ensure!(
            matches!(status, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE),
            CL_INVALID_VALUE,
            "command_exec_callback_type is not CL_SUBMITTED, CL_RUNNING or CL_COMPLETE"
        );
        let observing = move |event: &Event, status| {
            event.observe();
            callback(event, status);
        };
        scheduler::add_callback(self, status, Box::new(observing));
        scheduler::hasten();
        Ok(())
    }

    pub fn wait_for_all(events: &[&Event]) -> Result {
        let first = require!(events.first(), CL_INVALID_VALUE, "the list of events is empty");
        events.iter().try_for_each(|event| first.context().check_same(event.context(), "an event"))?;
        if let Some(seed) = first.context().description.late_seed() {
            let mut events = events.to_vec();
            graph::shuffle(&mut events, seed);
            events.iter().rev().for_each(|event| event.await_end());
        }
        events.iter().for_each(|event| event.await_end());
        events.iter().try_for_each(|event| event.outcome())
    }

    pub(crate) fn outcome(&self) -> Result {
        let status = self.status();
        ensure!(status == CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event ended with {status}");
        Ok(())
    }

    pub fn info(&self, name: cl_event_info) -> Result<Info> {
        match name {
            CL_EVENT_COMMAND_QUEUE => answer(self.queue().cloned()),
            CL_EVENT_CONTEXT => answer(self.context()),
            CL_EVENT_COMMAND_TYPE => answer(self.command_type),
            CL_EVENT_COMMAND_EXECUTION_STATUS => {
                let status = self.observe();
                if status > CL_COMPLETE {
                    scheduler::hasten();
                }
                answer(status)
            }
            CL_EVENT_REFERENCE_COUNT => answer(self.reference_count()),
            _ => Err(unknown_query(name)),
        }
    }

    pub fn profiling_info(&self, name: cl_profiling_info) -> Result<Info> {
        let times = require!(&self.times, CL_PROFILING_INFO_NOT_AVAILABLE, "the event is not from a profiling queue");
        let status = match name {
            CL_PROFILING_COMMAND_QUEUED => CL_QUEUED,
            CL_PROFILING_COMMAND_SUBMIT => CL_SUBMITTED,
            CL_PROFILING_COMMAND_START => CL_RUNNING,
            CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => CL_COMPLETE,
            _ => return Err(unknown_query(name)),
        };
        ensure!(self.observe() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE, "the command has not completed");
        answer(times[status as usize].load(Ordering::Relaxed))
    }
}
