//! Finds commands that use the same memory with nothing to put them in order.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;

use super::Label;
use super::order::{Order, Ticket};
use super::transfers::Watch;
use crate::area::{Access, Area};
use crate::mem::host_copy;
use crate::queue::Command;

/// For each memory object, and for all other memory together. Older ones are forgotten.
const MOST_PENDING_ACCESSES: usize = 512;

struct Pending {
    ticket: Arc<Ticket>,
    area: Area,
    writes: bool,
    can_conflict: bool,
}

/// The accesses to some memory that the client does not know to have ended.
#[derive(Default)]
pub(crate) struct History {
    pending: VecDeque<Pending>,
    has_forgotten: bool,
}

#[derive(Default)]
struct Commands {
    order: Order,
    /// Of memory that is in no object.
    client: History,
}

static COMMANDS: LazyLock<Mutex<Commands>> = LazyLock::new(Mutex::default);

impl History {
    /// Gives the earlier access that this one conflicts with, if there is one.
    fn add(&mut self, order: &Order, ticket: &Arc<Ticket>, access: &Access) -> Option<(Arc<Label>, bool)> {
        let &Access { area, writes, can_conflict, .. } = access;
        // Whatever conflicts with an earlier access conflicts with a later one that is as wide and as strong.
        let is_covered = |old: &Pending| {
            (old.area, old.can_conflict) == (area, can_conflict) && writes >= old.writes && ticket.follows(&old.ticket)
        };
        self.pending.retain(|old| order.is_pending(&old.ticket) && !is_covered(old));
        let rival = self.pending.iter().rfind(|old| {
            (can_conflict && old.can_conflict && (writes || old.writes))
                && !(ticket.is_gated || old.ticket.is_gated || ticket.follows(&old.ticket))
                && area.overlaps(&old.area)
        });
        let rival = rival.map(|rival| (rival.ticket.label.clone(), rival.writes));
        if self.pending.len() == MOST_PENDING_ACCESSES {
            self.has_forgotten = self.pending.pop_front().is_some();
        }
        self.pending.push_back(Pending { ticket: ticket.clone(), area, writes, can_conflict });
        rival
    }

    /// Whether no pending command has a right to touch the area in a way that matters to `access`.
    fn is_quiet(&self, order: &Order, access: &Access) -> bool {
        let disturbs = |old: &Pending| (old.writes || access.writes) && old.area.overlaps(&access.area);
        !self.has_forgotten && !self.pending.iter().any(|old| order.is_pending(&old.ticket) && disturbs(old))
    }
}

/// Takes note of a command as it is enqueued. Also gives watches on the client's memory that it transfers.
pub(crate) fn enter(command: &Command, label: &Arc<Label>, accesses: &[Access]) -> (Arc<Ticket>, Vec<Watch>) {
    let earlier = command.waits.iter().filter_map(|event| event.ticket.get().cloned()).collect();
    let is_gated = command.waits.iter().any(|event| event.queue().is_none() && !event.has_ended());
    let (mut watched, mut conflicts) = (Vec::new(), Vec::new());
    let ticket = {
        let Commands { order, client } = &mut *COMMANDS.lock();
        client.has_forgotten &= !order.is_idle();
        let ticket = order.add(label.clone(), &mut command.queue.order.lock(), command.placement(), earlier, is_gated);
        let can_watch = !(command.blocking || ticket.is_gated || label.runs_kernels());
        for access in accesses {
            let rival = match &access.owner {
                Some(owner) => owner.history.lock().add(order, &ticket, access),
                None => {
                    watched
                        .extend((can_watch && access.can_conflict && client.is_quiet(order, access)).then_some(access));
                    client.add(order, &ticket, access)
                }
            };
            conflicts.extend(rival.map(|rival| (access, rival)));
        }
        ticket
    };
    let verb = |writes| if writes { "writes" } else { "reads" };
    for (access, (rival, rival_writes)) in conflicts {
        let memory = access.owner.as_ref().map_or("memory outside any buffer".into(), |owner| owner.describe());
        let (own, other) = (verb(access.writes), verb(rival_writes));
        let details = format_args!(
            "{label} {own} {memory}\n{rival} {other} it too, and no event, queue or wait puts one before the other"
        );
        label.report("unordered commands", Some(&rival), details);
    }
    // The driver itself reads and writes shared memory, and the client's copies of objects, at other times.
    let pointers = &command.queue.context.pointers;
    watched.retain(|it| pointers.bytes_from(it.area.place.address).is_none() && !host_copy::backs_object(&it.area));
    // SAFETY: the client keeps the memory of a transfer valid, and no earlier command needs what a target holds.
    (ticket, watched.into_iter().map(|access| unsafe { Watch::start(access) }).collect())
}

pub(crate) fn observe(ticket: &Ticket) {
    COMMANDS.lock().order.observe(ticket);
}

/// For SVM that the client frees.
pub(crate) fn check_unused(area: &Area) {
    let Commands { order, client } = &*COMMANDS.lock();
    let uses = |old: &&Pending| old.area.place.address != 0 && old.area.overlaps(area) && !old.ticket.label.is_unmap();
    if let Some(user) = client.pending.iter().filter(uses).rfind(|old| order.is_pending(&old.ticket)) {
        let label = &user.ticket.label;
        label.report("SVM freed in use", None, format_args!("the host called clSVMFree before waiting for {label}"));
    }
}

/// For addresses that now name other memory.
pub(crate) fn forget(area: &Area) {
    COMMANDS.lock().client.pending.retain(|old| !(old.can_conflict && old.area.overlaps(area)));
}

pub(super) fn report_unawaited_reads() {
    let Some(commands) = COMMANDS.try_lock() else { return };
    for Pending { ticket, writes, .. } in &commands.client.pending {
        let label = &ticket.label;
        if *writes && label.is_read() && commands.order.is_pending(ticket) {
            let details = format_args!("{label} does not block, and the program ended without waiting for it");
            label.report("unfinished read", None, details);
        }
    }
}
