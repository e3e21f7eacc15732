//! Commands on a discrete device: they run late, their memory is apart from the host's, and they may be checked.

use std::sync::Arc;

use opencl_sys::*;

use super::region::Region;
use super::{Command, Enqueued};
use crate::area::{Access, Area};
use crate::backend::Length;
use crate::check::{self, Label, commands};
use crate::context::Context;
use crate::error::Result;
use crate::graph::Work;
use crate::mem::Mem;
use crate::mem::host_copy::HostCopy;
use crate::mem::mapping::Mapping;
use crate::scheduler::{self, Profile};

impl Command<'_> {
    #[inline]
    pub(crate) fn is_discrete(&self) -> bool {
        self.queue.context.description.is_discrete
    }

    #[cold]
    pub(super) fn submit_discrete(self, kernel_name: Option<&str>, profile: Profile, work: Work) -> Enqueued {
        self.submit_labelled(kernel_name, Label::new(self.command_type, kernel_name).into(), profile, work)
    }

    fn submit_labelled(self, kernel_name: Option<&str>, label: Arc<Label>, profile: Profile, work: Work) -> Enqueued {
        self.check_waits()?;
        let Profile { printer, accesses, .. } = profile;
        let (ticket, watches) = check::enabled().then(|| commands::enter(&self, &label, &accesses)).unzip();
        // The worst time for an unmap is the earliest.
        let length = if label.is_unmap() { Length::Brief } else { Length::Long };
        let (context, own_ticket) = (self.queue.context.clone(), ticket.clone());
        let run = move || {
            // The target may be in a stack frame that has gone.
            if label.is_read() && scheduler::is_exiting() || !watches.iter().flatten().all(|watch| watch.end(&label)) {
                return Ok(());
            }
            let _running = context.coarse.begin(&label, &accesses);
            if let Some(ticket) = own_ticket {
                label.claim_findings();
                accesses.iter().try_for_each(|access| check_access(&context, access, &label))?;
                // The client's function can tell the rest of the client how far the queue has come.
                if matches!(label.command_type, CL_COMMAND_NATIVE_KERNEL | CL_COMMAND_SVM_FREE) {
                    commands::observe(&ticket);
                }
            }
            work()
        };
        let profile = Profile { length, printer, accesses: Vec::new() };
        let enqueued = Command { wants_event: true, ..self }.trace_and_run(kernel_name, profile, run);
        if let Some(ticket) = ticket {
            if self.blocking {
                commands::observe(&ticket);
            }
            enqueued.iter().flatten().for_each(|event| _ = event.ticket.set(ticket.clone()));
        }
        self.queue.context.coarse.hide();
        enqueued
    }

    fn submit_mapping(
        self,
        label: &Arc<Label>,
        accesses: Vec<Access>,
        work: impl FnOnce() -> Result + Send + 'static,
    ) -> Enqueued {
        self.submit_labelled(None, label.clone(), Profile { accesses, ..Profile::of(Length::Brief) }, Box::new(work))
    }

    /// Also gives the address of the mapping.
    pub(super) fn map_copy(self, object: &Mem, copy: &HostCopy, mapping: Mapping) -> Result<(usize, Enqueued)> {
        let (label, owner) = (Arc::new(Label::new(self.command_type, None)), object.root().share());
        let host = copy.reserve(&owner, mapping.area, &label)?;
        let on_device = Access::new(Some(object), mapping.area, mapping.shows_content(), mapping.is_writable());
        let enqueued = self.submit_mapping(&label.clone(), vec![on_device, Access::possible(host)], move || {
            owner.host_copy.iter().try_for_each(|copy| copy.map(&owner, mapping, label.clone()))
        });
        Ok((host.place.address, enqueued))
    }

    pub(super) fn unmap_copy(self, object: &Mem, copy: &HostCopy, mapping: Mapping) -> Enqueued {
        let (label, object) = (Arc::new(Label::new(self.command_type, None)), object.share());
        let mut accesses = vec![Access::possible(copy.area_of(&mapping))];
        accesses.extend(mapping.is_writable().then(|| Access::new(Some(&object), mapping.area, false, true)));
        self.submit_mapping(&label.clone(), accesses, move || {
            object.root().host_copy.iter().try_for_each(|copy| copy.unmap(object.root(), mapping, label.clone()))
        })
    }

    pub(super) fn map_coarse(self, region: Region, flags: cl_map_flags) -> Enqueued {
        let (label, context) = (Arc::new(Label::new(self.command_type, None)), self.queue.context.clone());
        let mapping = Mapping { area: region.area(), flags };
        let access = Access::new(None, mapping.area, mapping.shows_content(), mapping.is_writable());
        self.submit_mapping(&label.clone(), vec![access], move || {
            context.map_in_place(mapping.area, mapping.is_writable()).map(|()| context.coarse.map(mapping, label))
        })
    }

    pub(super) fn unmap_coarse(self, address: usize) -> Enqueued {
        let (label, context) = (Arc::new(Label::new(self.command_type, None)), self.queue.context.clone());
        let access = Access::possible(Area::linear(address..address + 1));
        self.submit_mapping(&label, vec![access], move || {
            context.coarse.unmap(address);
            Ok(())
        })
    }
}

fn check_access(context: &Context, access: &Access, label: &Arc<Label>) -> Result {
    let Some(owner) = &access.owner else { return Ok(()) };
    owner.host_copy.iter().try_for_each(|copy| copy.check_access(owner, access, label))?;
    let is_fetch = (label.is_read() || label.is_map()) && !access.writes;
    if is_fetch && context.backend.memory().is_unwritten(access.area.place, access.area.extent) {
        let (size, memory) = (access.area.extent.iter().product::<usize>(), owner.describe());
        let details = format_args!("{label} fetches {size} bytes of {memory}, and nothing has written any of them");
        label.report("read of unwritten memory", None, details);
    }
    Ok(())
}
